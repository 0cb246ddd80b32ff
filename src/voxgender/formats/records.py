"""Records as a table for people, or as CSV or JSON Lines for programs."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import IO

from voxgender.formats.text import guard_cell, printable
from voxgender.results import Record

FORMATS = ("table", "csv", "jsonl")
_MEASURED = 200  # records read ahead to set a table's column widths
_NOTES = ("protocol", "recipe", "tested_on")  # the same in every record, and long
_TIMES = ("start", "end", "duration", "speech_seconds", "female_seconds", "male_seconds")


def write_records(
    records: Iterable[Record], columns: Sequence[str], form: str, file: IO[str], live: bool = False
) -> None:
    """Write as the records arrive; with `live`, flush each one."""
    if live and isinstance(file, io.TextIOWrapper):
        file.reconfigure(line_buffering=True)
    if form == "jsonl":
        for record in records:
            row = {column: record.get(column) for column in columns}
            file.write(json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n")
    elif form == "csv":
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(guard_cell, columns))
        for record in records:
            cells = map(record.get, columns)
            writer.writerow([guard_cell(c) if isinstance(c, str) else c for c in cells])
    else:
        _write_table(records, columns, file, 1 if live else _MEASURED)


def write_scores(records: Sequence[Record], file: IO[str]) -> None:
    """For people: a column for each record, and a line for each measure with its interval."""
    notes = [key for key in _NOTES if key in records[0]]
    keys = [k for k in records[0] if k not in (*notes, "by") and not k.endswith(("_low", "_high"))]

    def cell(record: Record, key: str) -> str:
        low, high = record.get(f"{key}_low"), record.get(f"{key}_high")
        return _cell(key, record[key]) + ("" if low is None else f" ({low:.3f}-{high:.3f})")

    across = 4 if any(key.endswith("_low") for key in records[0]) else 8
    for first in range(0, len(records), across):
        rows = [[key, *(cell(r, key) for r in records[first : first + across])] for key in keys]
        _write_rows(rows, rows, [False] * len(rows[0]), file)
        file.write("\n" * (first + across < len(records)))
    file.writelines(f"{key}: {printable(records[0][key])}\n" for key in notes)


def _write_table(
    records: Iterable[Record], columns: Sequence[str], file: IO[str], measured: int
) -> None:
    records = iter(records)
    first = list(islice(records, measured))
    header = [printable(column) for column in columns]
    sample = [header, *([_cell(c, record.get(c)) for c in columns] for record in first)]
    if measured == 1:
        sample.append([" " * 7] * len(columns))  # room for the values to come
    numeric = [any(isinstance(record.get(c), int | float) for record in first) for c in columns]
    rows = ([_cell(c, record.get(c)) for c in columns] for record in chain(first, records))
    _write_rows(chain([header], rows), sample, numeric, file)


def _write_rows(
    rows: Iterable[list[str]], sample: list[list[str]], numeric: list[bool], file: IO[str]
) -> None:
    widths = [max(map(_width, cells)) for cells in zip(*sample, strict=True)]
    for row in rows:
        pads = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, pads, numeric, strict=True)
        line = "  ".join(pad + cell if right else cell + pad for cell, pad, right in cells)
        file.write(line.rstrip() + "\n")


def _cell(column: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if column in _TIMES else f"{value:.4f}"
    return "" if value is None else printable(str(value))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in shown)
