"""One recording's segments, written for other tools."""

import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePath

from voxgender.errors import VoxgenderError
from voxgender.formats.records import write_records
from voxgender.formats.text import printable
from voxgender.results import GENDERS, Record

SEGMENT_COLUMNS = ("path", "start", "end", "label", "p_female", "warning", "error")
SUFFIXES = {
    "csv": ".csv",
    "jsonl": ".jsonl",
    "textgrid": ".TextGrid",
    "rttm": ".rttm",
    "audacity": ".txt",
    "vtt": ".vtt",
    "ina": ".csv",
}
ONE_CHANNEL = ("audacity", "vtt", "ina")


def rttm_ids(paths: Sequence[str]) -> dict[str, str]:
    """RTTM names a recording by one word: its stem, or its path where stems are shared."""

    def word(text: str) -> str:
        return printable(re.sub(r"\s", "_", text))

    stems = {path: word(PurePath(path).stem) for path in paths}
    uses = Counter(stems.values())
    return {path: stem if uses[stem] == 1 else word(path) for path, stem in stems.items()}


def _textgrid(records: Sequence[Record]) -> list[str]:
    tiers: dict[int | None, list[Record]] = {}
    for record in records:
        tiers.setdefault(record.get("channel"), []).append(record)
    bounds = [f"xmin = {records[0]['start']}", f"xmax = {max(r['end'] for r in records)}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *bounds]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (channel, tier) in enumerate(tiers.items(), 1):
        name = "voxgender" if channel is None else f"channel {channel}"
        head = ['class = "IntervalTier"', f'name = "{name}"', *bounds]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head)]
        lines.append(f"        intervals: size = {len(tier)}")
        for index, record in enumerate(tier, 1):
            lines += [
                f"        intervals [{index}]:",
                f"            xmin = {record['start']}",
                f"            xmax = {record['end']}",
                f'            text = "{record["label"]}"',
            ]
    return lines


def _rttm(records: Sequence[Record]) -> list[str]:
    path = records[0]["path"]
    name = records[0].get("id") or rttm_ids([path])[path]
    return [
        f"SPEAKER {name} {r.get('channel', 0) + 1} {r['start']:.3f} {r['end'] - r['start']:.3f} "
        f"<NA> <NA> {r['label']} <NA> <NA>"
        for r in records
        if r["label"] in GENDERS
    ]


def _audacity(records: Sequence[Record]) -> list[str]:
    return [f"{r['start']:.6f}\t{r['end']:.6f}\t{r['label']}" for r in records]


def _vtt(records: Sequence[Record]) -> list[str]:
    def clock(seconds: float) -> str:
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"

    cues = (f"\n{clock(r['start'])} --> {clock(r['end'])}\n{r['label']}" for r in records)
    return ["WEBVTT", *cues]


def _ina(records: Sequence[Record]) -> list[str]:
    rows = (
        f"{r['label'].replace('silence', 'noEnergy')}\t{r['start']}\t{r['end']}" for r in records
    )
    return ["labels\tstart\tstop", *rows]


WRITERS: dict[str, Callable[[Sequence[Record]], list[str]]] = {
    "textgrid": _textgrid,
    "rttm": _rttm,
    "audacity": _audacity,
    "vtt": _vtt,
    "ina": _ina,
}


def render(records: Sequence[Record], form: str, columns: Sequence[str] = SEGMENT_COLUMNS) -> str:
    """The text of one recording's result file."""
    if form in WRITERS:
        return "".join(f"{line}\n" for line in WRITERS[form](records))
    if form not in SUFFIXES:
        raise VoxgenderError(f"unknown format {form!r}: choose from {', '.join(SUFFIXES)}")
    text = io.StringIO()
    write_records(records, columns, form, text)
    return text.getvalue()
