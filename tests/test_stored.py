"""What users stored with version 1 of each format still opens. Never rewrite tests/stored."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from tests.sounds import MAN, RATE, WOMAN, write_wav
from voxgender import Recognizer

STORED = Path(__file__).parent / "stored" / "v1"


def test_a_model_folder():
    recognizer = Recognizer(STORED / "model")
    assert [recognizer.predict(voice, RATE).label for voice in (WOMAN, MAN)] == ["female", "male"]


def test_a_folder_of_results(cli):
    failed, overall, *_ = cli("report", STORED / "results").records
    assert (failed["group"], failed["error"]) == ("radio/empty.wav", "the file is empty")
    assert overall["female_share"] == pytest.approx(0.5, abs=0.04)


def restored(stored, out):
    shutil.copytree(stored / "results", out)
    with contextlib.closing(sqlite3.connect(out / ".voxgender-journal")) as database:
        database.executescript((stored / "journal.sql").read_text())
    return out


def test_a_journal_with_digests_keeps_what_is_outdated(cli, tmp_path):
    out = restored(STORED.with_name("v1-with-digests"), tmp_path / "out")
    cli("segment", write_wav(tmp_path / "news.wav", MAN), "--output-dir", out)
    files = [r for r in cli("report", out).records if r["by"] == "file"]
    shares = {r["group"]: r["female_share"] for r in files}
    assert shares == {"radio/news.wav": 1, str(tmp_path / "news.wav"): 0}


def test_a_journal_keeps_its_names_and_failures(cli, tmp_path):
    out = restored(STORED, tmp_path / "out")
    cli("segment", write_wav(tmp_path / "news.wav", MAN), "--output-dir", out)
    assert (out / "news.csv").read_bytes() == (STORED / "results" / "news.csv").read_bytes()
    assert (out / "news.wav.csv").exists()
    assert len(json.loads((out / "voxgender-run.json").read_text())["problems"]) == 1
