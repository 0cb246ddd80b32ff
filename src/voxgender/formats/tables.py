"""CSV and TSV files as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from voxgender.errors import TableError
from voxgender.formats.text import clock_seconds, read_text, unguard_cell

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_GROUPED = r"-?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d+)?"  # 1,234.5 or 1.234,5
_BY_COMMAS, _BY_POINTS = (re.compile(_GROUPED.format(*marks)) for marks in (",.", ".,"))
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}


def column_key(name: str) -> str:
    """Column names match whatever their case and spacing."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Table:
    path: str
    columns: list[str]  # as `column_key` spells them
    rows: list[dict[str, str]]
    lines: list[int]
    delimiter: str = ","
    unit: str = "line"  # what `lines` count

    def find(self, *names: str) -> str | None:
        """The first of these that is a column."""
        return next((name for name in names if name in self.columns), None)

    def fail(self, index: int, problem: str) -> TableError:
        return TableError(f"{self.path}, {self.unit} {self.lines[index]}: {problem}")

    def numbers(self, column: str) -> list[float]:
        """A column as numbers, with NaN for gaps. A clock time (1:02.5) counts in seconds."""
        cells = [row[column] for row in self.rows]
        try:
            return [float(cell) for cell in cells]
        except ValueError:
            cells = [re.sub(r"[\s'’]", "", cell).replace("−", "-") for cell in cells]
        commas = [index for index, cell in enumerate(cells) if "," in cell]
        decimal_comma = any(not _BY_COMMAS.fullmatch(cells[index]) for index in commas)
        if commas and not decimal_comma and not any("." in cell for cell in cells):
            if self.delimiter != ";":
                raise self.fail(
                    commas[0],
                    f"the comma in {cells[commas[0]]!r} may mark decimals or thousands: "
                    "use a decimal point and no thousands mark",
                )
            decimal_comma = True
        numbers = []
        for index, cell in enumerate(cells):
            try:
                numbers.append(_number(cell, decimal_comma))
            except ValueError:
                raise self.fail(index, f"{column} is {cell!r}, which is not a number") from None
        return numbers


def _number(cell: str, decimal_comma: bool) -> float:
    if cell.lower() in MISSING:
        return math.nan
    if decimal_comma:
        cell = (cell.replace(".", "") if _BY_POINTS.fullmatch(cell) else cell).replace(",", ".")
    return clock_seconds(cell.replace(",", ""))


def read_table(path: str | Path, *needs: tuple[str, ...], likes: tuple[str, ...] = ()) -> Table:
    """Read the table whose header has one name from each of `needs`, under any title lines.

    Of two such lines, the one with a name from `likes` is the header.
    """
    text = read_text(path)

    def merit(header: tuple[int, str, list[str]]) -> tuple[int, bool, bool]:
        found = {*header[2]} - {""}
        met = sum(not found.isdisjoint(names) for names in needs)
        return met, not found.isdisjoint(likes), len(found) > 1

    if not text.strip():
        raise TableError(f"{path} is empty")
    above, delimiter, columns = max(_headers(text), key=merit)
    for names in needs:
        if set(names).isdisjoint(columns):
            found = ", ".join(filter(None, columns))[:300]
            raise TableError(f"{path} has no column named {' or '.join(names)}; it has: {found}")
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise TableError(f"{path} has two columns named {twice[0]}: rename one")
    table = Table(str(path), [name for name in columns if name], [], [], delimiter)
    lines = io.StringIO(text).readlines()[above:]
    for line, cells in _rows(lines, above, delimiter, columns, path):
        if any(cells[len(columns) :]):
            raise TableError(
                f"{path}, line {line}: more cells than the header has columns; "
                f"put quotation marks round any value that holds {delimiter!r}"
            )
        cells += [""] * (len(columns) - len(cells))
        if any(cells) and not (
            column_key(cells[-1]) == columns[-1] != "" and _same(cells, columns)
        ):
            table.rows.append({k: v for k, v in zip(columns, cells, strict=False) if k})
            table.lines.append(line)
    return table


def _headers(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each way to read a header near the top: the lines to its end, its delimiter, its columns."""
    top = io.StringIO(text[:100_000]).readlines()[:_HEADER_WITHIN]
    for first in range(len(top)):
        for delimiter in _DELIMITERS:
            reader = csv.reader(top[first:], delimiter=delimiter, skipinitialspace=True)
            columns = [column_key(unguard_cell(cell)) for cell in next(reader)]
            yield first + reader.line_num, delimiter, columns


def _same(cells: list[str], columns: list[str]) -> bool:
    """Files that were joined together repeat their header."""
    return [column_key(cell.lstrip("\ufeff")) for cell in cells] == columns


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', cell) else cell


def _rows(
    lines: list[str], above: int, delimiter: str, columns: list[str], path: str | Path
) -> Iterator[tuple[int, list[str]]]:
    # Transcripts in a TSV hold bare quotation marks, which must not swallow the next rows.
    tabs = len(columns) - 1
    bare = delimiter == "\t" and (
        {"client_id", "sentence"} <= {*columns}  # Common Voice
        or all(line.count("\t") == tabs > 0 for line in lines if line.strip())
    )
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
        strict=True,
    )
    try:
        done = 0
        for cells in reader:
            if bare:
                cells = [_unquoted(cell) if cell[:1] == '"' else cell for cell in cells]
            elif delimiter == "\t" and any("\n" in c and c.count("\t") >= tabs > 0 for c in cells):
                raise csv.Error(f"one that opens on line {above + done + 1} takes in other rows")
            done = reader.line_num
            yield above + done, [unguard_cell(cell).strip() for cell in cells]
    except csv.Error as error:
        line = above + reader.line_num
        raise TableError(f"{path}, line {line}: unbalanced quotation marks ({error})") from None
