"""Reads timelines: saved results, references and diarisations, in any format that we write."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from voxgender.errors import TableError
from voxgender.formats.labels import segment_label
from voxgender.formats.tables import Table, read_table
from voxgender.formats.text import read_text
from voxgender.results import SEGMENT_LABELS, Turn

PATH_COLUMNS = ("path", "file", "filename", "file_name", "audio", "recording")
_START = ("start", "begin", "onset", "start_time")
_END = ("end", "stop", "offset", "end_time", "duration")
_LABEL = ("label", "labels", "gender", "speaker")
_EXPONENT = re.compile(r"^( *xm(?:in|ax) = )(\d[\d.]*e[-+]\d+)", re.MULTILINE)
_CUE = re.compile(r"^([\d:.]+) --> ([\d:.]+).*\n(.*)", re.MULTILINE)


@dataclass
class Annotation:
    """One recording's labelled stretches. A turn's `speaker` holds its label."""

    turns: list[Turn] = field(default_factory=list)
    warning: str | None = None
    error: str | None = None


def read_annotations(
    path: str | Path, unnamed: str | None = None, *, speakers: bool = False
) -> dict[str, Annotation]:
    """Return the recordings by name. A file that names none is about `unnamed`, or its own stem.

    Labels must be those of segments, however spelled, unless they name `speakers`.
    """
    reader = _READERS.get(Path(path).suffix.lower(), _delimited)
    if speakers and reader is _vtt:
        raise TableError(f"{path} holds subtitles: give speakers' turns as RTTM")
    table = _textgrid(str(path), speakers) if reader is _textgrid else reader(str(path))
    name, start, end, label = (table.find(*names) for names in (PATH_COLUMNS, _START, _END, _LABEL))
    label = (speakers and table.find("speaker")) or label
    assert start and end and label
    unnamed = unnamed or Path(path).stem
    found: dict[str, Annotation] = {} if table.rows or name else {unnamed: Annotation()}
    rows = zip(table.rows, table.numbers(start), table.numbers(end), strict=True)
    for index, (row, first, last) in enumerate(rows):
        if name and not row[name]:
            raise table.fail(index, f"{name} is empty")
        recording = row[name] if name else unnamed
        annotation = found.get(recording) or found.setdefault(recording, Annotation())
        annotation.warning = row.get("warning") or annotation.warning
        annotation.error = row.get("error") or annotation.error
        if row.get("error"):
            continue
        last += first if end == "duration" else 0
        if not 0 <= first <= last < math.inf:
            raise table.fail(index, f"{row[start]!r} to {row[end]!r} is not a stretch of time")
        if (text := row[label] if speakers else segment_label(row[label])) is None:
            raise table.fail(index, f"{row[label]!r} is not one of {', '.join(SEGMENT_LABELS)}")
        if not text:
            raise table.fail(index, f"{label} is empty")
        annotation.turns.append(Turn(first, last, text))
    return found


def _table(path: str, columns: list[str], rows: dict[int, list[str]]) -> Table:
    for line, cells in rows.items():
        if len(cells) != len(columns):
            raise TableError(f"{path}, line {line}: expected {', '.join(columns)}")
    records = [dict(zip(columns, cells, strict=True)) for cells in rows.values()]
    return Table(path, columns, records, list(rows), delimiter=";")


def _lines(path: str) -> list[tuple[int, str]]:
    return [(n, line) for n, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]


def _delimited(path: str) -> Table:
    return read_table(path, _START, _END, _LABEL)


def _rttm(path: str) -> Table:
    lines = {number: line.split() for number, line in _lines(path) if line.lstrip()[0] not in ";#"}
    for number, words in lines.items():
        if len(words) > 10 and (words[7] == "<NA>" or words[8] != "<NA>") and ";;" not in words:
            raise TableError(f"{path}, line {number}: too many fields; RTTM's names hold no spaces")
    rows = {n: [*w[1:2], *w[3:5], *w[7:8]] for n, w in lines.items() if w[0].upper() == "SPEAKER"}
    if lines and not rows:
        raise TableError(f"{path} is not RTTM: it has no SPEAKER lines")
    columns = ["path", "start", "duration", "label"]
    return _table(path, columns if rows else columns[1:], rows)


def _jsonl(path: str) -> Table:
    columns, rows = ["path", "start", "end", "label", "warning", "error"], {}
    for number, line in _lines(path):
        try:
            record = json.loads(line)
            values = [record[key] for key in columns[:4]] + [record.get(k) for k in columns[4:]]
        except ValueError, KeyError, TypeError:
            raise TableError(f"{path}, line {number}: not a record of `segment`") from None
        rows[number] = ["" if value is None else str(value) for value in values]
    return _table(path, columns, rows)


def _audacity(path: str) -> Table:
    lines = [(number, line) for number, line in _lines(path) if not line.startswith("\\")]
    if lines and not re.match(r"[\d.,]+\t", lines[0][1]):
        return _delimited(path)
    return _table(path, ["start", "end", "label"], {n: line.split("\t") for n, line in lines})


def _vtt(path: str) -> Table:
    cues = enumerate(map(list, _CUE.findall(read_text(path))), 1)
    return _table(path, ["start", "end", "label"], dict(cues))


def _textgrid(path: str, speakers: bool = False) -> Table:
    from praatio.utilities.textgrid_io import parseTextgridStr

    # praatio reads no exponents, nor a last line without its end.
    text = _EXPONENT.sub(lambda m: f"{m[1]}{float(m[2]):.9f}", read_text(path)) + "\n"
    try:
        grid = parseTextgridStr(text)["tiers"]
    except Exception:  # praatio raises whatever the text leads it into
        raise TableError(f"{path} is not a TextGrid that can be read") from None
    tiers = [
        filled
        for tier in grid
        if tier["class"] == "IntervalTier"
        and (filled := [entry for entry in tier["entries"] if entry[2].strip()])
    ]
    if speakers and len(tiers) > 1:
        raise TableError(f"{path} has several tiers: give speakers' turns as RTTM, or in one tier")
    # A transcript's tier may say "man" or "m" too, but not most of the time.
    labelled = [t for t in tiers if 2 * sum(bool(segment_label(e[2])) for e in t) >= len(t)]
    entries = (list(map(str, entry)) for tier in labelled or tiers for entry in tier)
    table = _table(path, ["start", "end", "label"], dict(enumerate(entries, 1)))
    return replace(table, unit="labelled interval")


_READERS: dict[str, Callable[[str], Table]] = {
    ".rttm": _rttm,
    ".jsonl": _jsonl,
    ".txt": _audacity,
    ".vtt": _vtt,
    ".textgrid": _textgrid,
}
SUFFIXES = (".csv", ".tsv", *_READERS)
