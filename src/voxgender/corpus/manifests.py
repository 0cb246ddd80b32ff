"""Corpora that are one table: manifests, Common Voice's lists, and tables of features."""

import math
import os
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from voxgender.corpus.corpus import Clip, Corpus
from voxgender.errors import CorpusError, TableError
from voxgender.features import short_term, specan
from voxgender.formats.annotations import PATH_COLUMNS
from voxgender.formats.labels import gender_of
from voxgender.formats.tables import MISSING, Table, column_key, read_table

_GENDER = ("gender", "sex", "label")
_SPEAKER = ("speaker", "speaker_id", "client_id")
_NOT_FEATURES = frozenset(
    ("age", "duration", "seconds", "length", "start", "end", "offset", "start_time", "end_time")
) | {"sample_rate", "sampling_rate", "channels", "year"}
_FEATURES = {column_key(name): name for name in (*specan.NAMES, *short_term.STATISTICS)}


def read_manifest(path: Path) -> Corpus:
    table = read_table(path, _GENDER, likes=PATH_COLUMNS)
    audio, gender, speaker = (table.find(*names) for names in (PATH_COLUMNS, _GENDER, _SPEAKER))
    assert gender
    known = [column for column in table.columns if column in _FEATURES]
    if audio is None or len(known) >= len(specan.NAMES):
        return _feature_table(table, known, gender, speaker)
    common_voice = speaker == "client_id"
    clips_folder = path.parent / "clips"
    folder = clips_folder if common_voice and clips_folder.is_dir() else path.parent
    starts, ends = _times(table, audio)
    clips = []
    for index, (row, start, end) in enumerate(zip(table.rows, starts, ends, strict=True)):
        if not row[audio]:
            if gender_of(row[gender]):
                raise table.fail(index, f"{audio} is empty")
            continue  # a note under the table
        facts = row | ({"language": row["locale"]} if common_voice and "locale" in row else {})
        clips.append(
            Clip(
                _locate(folder, row[audio]),
                row[gender],
                _speaker(row, speaker),
                0.0 if math.isnan(start) else start,
                None if math.isnan(end) else end,
                facts,
            )
        )
    return Corpus(
        str(path), "Common Voice" if common_voice else "manifest", clips, sources=(str(path),)
    )


def _times(table: Table, audio: str) -> list[list[float]]:
    """The starts and the ends. Where each row has a file to itself, `start_time` and `end_time`
    tell where that was cut from.
    """
    columns = ["start", "end"]
    if not table.find(*columns) and {"start_time", "end_time"} <= {*table.columns}:
        rows = {(row[audio], (row["start_time"], row["end_time"])) for row in table.rows}
        if len(dict(rows)) < len(rows):
            columns = ["start_time", "end_time"]
    return [table.numbers(c) if table.find(c) else [math.nan] * len(table.rows) for c in columns]


def _speaker(row: dict[str, str], column: str | None) -> str:
    name = row[column] if column else ""
    missing = name.lower() in MISSING and name not in ("Na", "Nan")  # those are people
    return "" if missing else unicodedata.normalize("NFC", name)


def _locate(folder: Path, name: str) -> str:
    """Windows writes backslashes, and macOS spells accented letters in two parts."""
    if name.isascii() and "\\" not in name:
        return os.path.join(folder, name)
    forward = name.replace("\\", "/")
    spellings = (name, forward, *(unicodedata.normalize(form, forward) for form in ("NFC", "NFD")))
    paths = [os.path.join(folder, spelling) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[1])


def _feature_table(table: Table, known: list[str], gender: str, speaker: str | None) -> Corpus:
    """The papers' columns if there are any; otherwise every column of numbers."""
    candidates = known or [c for c in table.columns if c not in (gender, speaker, "id", "index")]
    columns: dict[str, list[float]] = {}
    for column in candidates:
        try:
            columns[column] = table.numbers(column)
        except TableError:
            digits = Counter(row[column][:1] in "-.0123456789" for row in table.rows if row[column])
            if known or digits[True] > 9 * digits[False]:  # numbers, but for a slip
                raise
    columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
    if len(columns) < 2 or _NOT_FEATURES.issuperset(columns):
        raise CorpusError(
            f"{table.path} has neither a column named path nor columns of features; "
            f"it has: {', '.join(table.columns)}"
        )
    facts = [column for column in table.columns if column not in columns]
    clips = [
        Clip("", row[gender], _speaker(row, speaker), facts={name: row[name] for name in facts})
        for row in table.rows
    ]
    names = tuple(_FEATURES.get(column, column) for column in columns)
    return Corpus(
        table.path, "feature table", clips, np.array(list(columns.values())).T, names, (table.path,)
    )
