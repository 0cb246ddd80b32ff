"""Keeping users' text as text."""

import re
from pathlib import Path

from voxgender import storage
from voxgender.errors import TableError

_FORMULA = re.compile(r"'*(\s*[=+\-@].|[\t\r])", re.DOTALL)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_text(path: str | Path) -> str:
    """Read a text file as Windows, macOS or a spreadsheet saves it, with \\n for line ends."""
    from bs4.dammit import UnicodeDammit

    try:
        with storage.open_bytes(str(path)) as file:
            data = file.read()
    except OSError as error:
        raise TableError(f"{path}: {storage.explain(error)}") from None
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise TableError(f"{path} is a workbook: save it as CSV")
    if not data:  # the decoder would log a failure
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def guard_cell(text: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def printable(text: str) -> str:
    """Spell out characters that would steer a terminal or break a line."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def clock_seconds(text: str) -> float:
    """A number, or a clock time such as 1:30:00. A timecode with frames is a ValueError."""
    if ":" in text and "-" in text:
        raise ValueError(text)
    parts = reversed(text.split(":", 2))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))
