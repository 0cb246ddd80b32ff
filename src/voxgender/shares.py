"""Speaking time and women's share, for any grouping of recordings."""

import math
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from voxgender.errors import TableError
from voxgender.formats.annotations import PATH_COLUMNS, Annotation
from voxgender.formats.tables import Table, column_key
from voxgender.formats.text import clock
from voxgender.names import NameIndex
from voxgender.results import GENDERS, Record, Turn

COLUMNS = (
    *("by", "group", "recordings", "failed", "duration", "speech_seconds"),
    *(
        f"{name}{end}"
        for name in ("female_share", "female_seconds", "male_seconds")
        for end in ("", "_low", "_high")
    ),
    *("warning", "error"),
)
NO_VALUE = "(not given)"
_Z = 1.96
_ENOUGH_RECORDINGS = 10
_STRETCHES = (60, 300, 600, 900, 1800, 3600, 7200, 21600, 86400)  # seconds
_MOST_STRETCHES = 24


@dataclass(frozen=True)
class Sums:
    """One recording's part in a group, in seconds."""

    duration: float = 0.0
    female: float = 0.0
    speech: float = 0.0
    squares: float = 0.0  # of the turns' lengths
    failed: bool = False

    @classmethod
    def of(cls, turns: list[Turn]) -> Sums:
        female = speech = squares = 0.0
        for turn in turns:
            if turn.speaker in GENDERS:
                length = turn.end - turn.start
                female += length * (turn.speaker == "female")
                speech += length
                squares += length**2
        span = max(t.end for t in turns) - min(t.start for t in turns) if turns else 0.0
        return cls(span, female, speech, squares)


def share_interval(parts: list[Sums]) -> tuple[float, float]:
    """Wilson's 95% interval, on the effective number of independent turns. See docs/report.md."""
    parts = [part for part in parts if part.speech]
    speech = sum(part.speech for part in parts)
    share = sum(part.female for part in parts) / speech
    count = speech**2 / sum(part.squares for part in parts)
    if len(parts) >= _ENOUGH_RECORDINGS:  # one recording's turns are alike, so they count for less
        residuals = sum((part.female - share * part.speech) ** 2 for part in parts)
        variance = residuals / speech**2 * len(parts) / (len(parts) - 1)
        if not 0 < share < 1:
            count = min(count, len(parts))
        elif variance:
            count = min(count, share * (1 - share) / variance)
    centre = share + _Z**2 / (2 * count)
    reach = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)


def _record(by: str, group: str, parts: list[Sums]) -> Record:
    speech, failed = sum(part.speech for part in parts), sum(part.failed for part in parts)
    record: Record = dict.fromkeys(COLUMNS) | {
        "by": by,
        "group": group,
        "recordings": len(parts) - failed,
        "failed": failed,
    }
    if failed < len(parts):
        record |= {"female_seconds": 0.0, "male_seconds": 0.0, "speech_seconds": round(speech, 3)}
        record["duration"] = round(sum(part.duration for part in parts), 3)
    if speech:
        share, (low, high) = sum(part.female for part in parts) / speech, share_interval(parts)
        for end, own, other in (("", share, share), ("_low", low, high), ("_high", high, low)):
            record[f"female_share{end}"] = round(own, 6)
            record[f"female_seconds{end}"] = round(own * speech, 3)
            record[f"male_seconds{end}"] = round((1 - other) * speech, 3)
    return record


def metadata_columns(table: Table, by: Iterable[str]) -> list[str]:
    key = table.find(*PATH_COLUMNS)
    columns = [column_key(name) for name in by] or [c for c in table.columns if c != key]
    if unknown := [name for name in columns if name not in table.columns]:
        raise TableError(
            f"{table.path} has no column {unknown[0]}; it has: {', '.join(table.columns)}"
        )
    return columns


def metadata_groups(
    table: Table, paths: Iterable[str], by: Iterable[str] = ()
) -> dict[str, dict[str, str]]:
    """For each column (all of them unless `by` names some), each recording's value."""
    key = table.find(*PATH_COLUMNS)
    columns = metadata_columns(table, by)
    assert key
    rows: dict[str, dict[str, str]] = {}
    for index, row in enumerate(table.rows):
        if row[key] and rows.setdefault(row[key], row) != row:
            raise table.fail(index, f"{row[key]} is listed twice, with different values")
    names = NameIndex(rows, table.path).find_all(paths)
    matched = {path: rows.get(name or "", {}) for path, name in names.items()}
    if not any(matched.values()):
        raise TableError(
            f"no {key} in {table.path} matches a recording, such as {next(iter(matched))}"
        )
    return {c: {path: _tidy(row.get(c, "")) for path, row in matched.items()} for c in columns}


def _tidy(value: str) -> str:
    """Values that look the same are one group."""
    return " ".join(unicodedata.normalize("NFC", value).split()) or NO_VALUE


def share_records(
    recordings: Mapping[str, Annotation],
    metadata: Mapping[str, Mapping[str, str]] | None = None,
    stretch: float | None = None,
) -> list[Record]:
    """The failed files first; then overall, by metadata, folder, stretch of time and file."""
    sums = {
        path: Sums(failed=True) if found.error else Sums.of(found.turns)
        for path, found in recordings.items()
    }
    files = [
        _record("file", path, [sums[path]]) | {"warning": found.warning, "error": found.error}
        for path, found in recordings.items()
    ]
    records = [record for record in files if record["error"]]
    records.append(_record("overall", "all", list(sums.values())))
    taken = ("overall", "folder", "time", "file")
    groupings = {f"{c} (metadata)" if c in taken else c: v for c, v in (metadata or {}).items()}
    groupings["folder"] = {path: posixpath.dirname(path) or "." for path in sums}
    for by, values in groupings.items():
        groups = defaultdict(list)
        for path, part in sums.items():
            groups[values[path]].append(part)
        records += [_record(by, group, parts) for group, parts in sorted(groups.items())]
    records += _by_time([found.turns for found in recordings.values() if not found.error], stretch)
    return records + [record for record in files if not record["error"]]


def _by_time(recordings: list[list[Turn]], stretch: float | None) -> Iterator[Record]:
    """Stretches are counted from each recording's start, and pooled over the recordings."""
    longest = max((turn.end for turns in recordings for turn in turns), default=0)
    fitting = (seconds for seconds in _STRETCHES if seconds * _MOST_STRETCHES >= longest)
    size = stretch or next(fitting, longest / _MOST_STRETCHES)
    groups = defaultdict(list)
    for turns in recordings:
        pieces = defaultdict(list)
        for turn in turns:
            first, last = int(turn.start // size), math.ceil(turn.end / size)
            if last == first + 1:
                pieces[first].append(turn)
                continue
            for index in range(first, last):
                start, end = max(turn.start, index * size), min(turn.end, (index + 1) * size)
                pieces[index].append(Turn(start, end, turn.speaker))
        for index, within in pieces.items():
            groups[index].append(Sums.of(within))
    for index, parts in sorted(groups.items()):
        yield _record("time", f"{clock(index * size)} to {clock((index + 1) * size)}", parts)
