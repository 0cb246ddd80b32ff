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
from voxgender.formats.text import read_text, unguard_cell

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_GROUPED = r"-?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d+)?"  # 1,234.5 or 1.234,5
_BY_COMMAS, _BY_POINTS = (re.compile(_GROUPED.format(*marks)) for marks in (",.", ".,"))
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}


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

    def find(self, *names: str) -> str | None:
        """The first of these that is a column."""
        return next((name for name in names if name in self.columns), None)

    def fail(self, index: int, problem: str) -> TableError:
        return TableError(f"{self.path}, line {self.lines[index]}: {problem}")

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
    if cell.lower() in _MISSING:
        return math.nan
    if decimal_comma:
        cell = (cell.replace(".", "") if _BY_POINTS.fullmatch(cell) else cell).replace(",", ".")
    parts = reversed(cell.replace(",", "").split(":"))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))


def read_table(path: str | Path, *needs: tuple[str, ...]) -> Table:
    """Read the table whose header has one name from each of `needs`, under any title lines."""
    text = read_text(path)
    top = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    headers = [
        (number, delimiter, [column_key(unguard_cell(cell)) for cell in cells])
        for number, line in enumerate(top)
        for delimiter in _DELIMITERS
        for cells in csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)
    ]

    def met(columns: list[str]) -> int:
        return sum(not set(names).isdisjoint(columns) for names in needs)

    if not text.strip():
        raise TableError(f"{path} is empty")
    number, delimiter, columns = max(headers, key=lambda h: (met(h[2]), len({*h[2]} - {""}) > 1))
    for names in needs:
        if set(names).isdisjoint(columns):
            found = ", ".join(filter(None, columns))[:300]
            raise TableError(f"{path} has no column named {' or '.join(names)}; it has: {found}")
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise TableError(f"{path} has two columns named {twice[0]}: rename one")
    table = Table(str(path), [name for name in columns if name], [], [], delimiter)
    # Common Voice's sentences hold bare quotation marks, which must not swallow the next rows.
    quoted = not (delimiter == "\t" and "client_id" in columns and "sentence" in columns)
    for line, cells in _rows(text, number + 1, delimiter, quoted, path):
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


def _same(cells: list[str], columns: list[str]) -> bool:
    """Files that were joined together repeat their header."""
    return [column_key(cell.lstrip("\ufeff")) for cell in cells] == columns


def _rows(
    text: str, skip: int, delimiter: str, quoted: bool, path: str | Path
) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text)
    for _ in range(skip):
        lines.readline()
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    try:
        for cells in reader:
            yield skip + reader.line_num, [unguard_cell(cell).strip() for cell in cells]
    except csv.Error as error:
        line = skip + reader.line_num
        raise TableError(f"{path}, line {line}: unbalanced quotation marks ({error})") from None
