"""A folder of results over many runs, while recordings and results come, go and are edited."""

import contextlib
import json
import os
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

from tests.sounds import MAN, RATE, WOMAN, write_wav
from voxgender.batch.output_dir import OutputDir

FORMS = pytest.mark.parametrize("form", ["csv", "textgrid"])


@pytest.fixture(autouse=True)
def radio(tmp_path):
    write_wav(tmp_path / "radio/coast/news.wav", WOMAN)
    write_wav(tmp_path / "radio/hill/news.wav", MAN)
    return tmp_path / "radio"


@pytest.fixture
def segment(cli):
    def run(*words, form="textgrid", into="out"):
        return cli("segment", *words, "--output-dir", into, "--format", form)

    return run


@pytest.fixture
def shares(cli):
    """Each file's share in the report, or its error."""

    def run(*paths):
        records = cli("report", *(paths or ["out"])).records
        return {r["group"]: r["error"] or r["female_share"] for r in records if r["by"] == "file"}

    return run


BOTH = {"radio/coast/news.wav": 1, "radio/hill/news.wav": 0}


@FORMS
def test_a_renamed_recording_counts_once(segment, shares, radio, form):
    segment("radio", form="jsonl")
    segment("radio", form=form)
    (radio / "coast").rename(radio / "bay")
    assert segment("radio", form=form).status == 0
    assert shares() == {"radio/bay/news.wav": 1, "radio/hill/news.wav": 0}
    assert Path("out/bay/news.jsonl").exists()


@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2], ids=["new times", "times kept"])
def test_a_move_and_new_settings_in_one_run_count_once(segment, shares, copy):
    segment("radio")
    shutil.copytree("radio", "disk", copy_function=copy)
    shutil.rmtree("radio")
    assert segment("disk", "--end", 3).status == 0
    assert shares() == {"disk/coast/news.wav": 1, "disk/hill/news.wav": 0}


def test_a_new_name_and_new_settings_in_one_run_count_once(segment, shares, radio):
    segment("radio", form="csv")
    (radio / "hill/news.wav").rename(radio / "late.wav")
    assert segment("radio", "--end", 3).status == 0
    assert shares() == {"radio/coast/news.wav": 1, "radio/late.wav": 0}


def test_recordings_that_are_nearly_all_silence_stay_two(segment, shares, radio):
    for station, voice in (("coast", WOMAN), ("hill", MAN)):
        samples = np.zeros(60 * RATE)
        samples[RATE : 3 * RATE] = voice[: 2 * RATE]
        os.utime(write_wav(radio / station / "news.wav", samples), (0, 0))
    segment("radio/coast")
    shutil.rmtree(radio / "coast")
    segment("radio/hill")
    assert shares() == BOTH


def test_a_copied_archive_counts_once(segment, shares, radio):
    write_wav(radio / "hill/news.flac", WOMAN[999:])
    segment("radio")
    shutil.copytree("radio", "disk", copy_function=shutil.copy)
    shutil.rmtree("radio")
    segment("disk")
    assert [*shares()] == ["disk/coast/news.wav", "disk/hill/news.flac", "disk/hill/news.wav"]


def test_another_recording_of_the_same_name_size_and_time_is_no_move(segment, shares, radio):
    for path in radio.rglob("*.wav"):
        os.utime(path, (0, 0))
    segment("radio/coast")
    shutil.rmtree(radio / "coast")
    segment("radio/hill")
    assert shares() == BOTH


@pytest.mark.parametrize(("voice", "then"), [(0 * MAN, "bay/news.wav"), (WOMAN, "bay/repeat.wav")])
def test_silence_or_a_repeat_is_no_move(segment, shares, radio, voice, then):
    os.utime(write_wav(radio / "coast/news.wav", voice), (0, 0))
    segment("radio/coast")
    shutil.rmtree(radio / "coast")
    segment(write_wav(radio / then, voice))
    assert len(shares()) == 2


@FORMS
def test_a_deleted_recording_keeps_its_result(segment, shares, radio, form):
    segment(*BOTH, form=form)
    (radio / "coast/news.wav").unlink()
    assert "file not found" in segment(*BOTH, form=form).err
    assert shares() == BOTH


def test_the_report_takes_the_format_that_is_up_to_date(segment, shares, radio):
    segment("radio", form="csv")
    write_wav(radio / "coast/news.wav", MAN)
    segment("radio")
    assert shares() == shares(*Path("out").glob("[!.]*")) == dict.fromkeys(BOTH, 0)
    assert shares("out/coast") == {"radio/coast/news.wav": 0}


def test_files_of_the_users_are_never_replaced(segment, radio):
    (radio / "empty.wav").touch()
    mine = [radio / "coast/news.TextGrid", radio / "empty.TextGrid"]
    for path in mine:
        path.write_text("mine")
    for _ in range(2):
        run = segment("radio", into="radio")
        assert (run.status, run.err.count("move it and run again")) == (1, 2)
        assert [path.read_text() for path in mine] == ["mine"] * 2
        (radio / ".voxgender-journal").unlink()
    assert '"male"' in (radio / "hill/news.TextGrid").read_text()
    mine[0].unlink()
    assert segment("radio/coast", "radio/hill", into="radio").status == 0


def test_corrections_to_a_result_stay(segment, shares, radio):
    segment("radio")
    grid = Path("out/hill/news.TextGrid")
    grid.write_text(corrected := grid.read_text().replace('"male"', '"female"'))
    assert segment("radio").status == 0
    assert shares() == dict.fromkeys(BOTH, 1)
    assert segment("radio", "--end", 3).status == 1
    assert grid.read_text() == corrected


def test_a_deleted_journal_starts_afresh(segment, shares, radio):
    segment("radio")
    segment("radio", form="csv")
    Path("out/.voxgender-journal").unlink()
    write_wav(radio / "coast/news.wav", MAN)
    assert segment("radio").status == 0
    assert shares() == dict.fromkeys(BOTH, 0)


@FORMS
def test_a_slip_that_was_put_right_is_no_failure(segment, shares, radio, form):
    (radio / "bay").mkdir()
    segment(*BOTH, "radio/bay", "radio/nws.wav", form=form)
    assert len(shares()) == 4
    segment("radio", form=form)
    assert shares() == BOTH


def test_a_later_run_does_not_hide_an_unfinished_one(segment, shares, tmp_path, monkeypatch):
    def interrupted(self, item, *rest, write=OutputDir._write):
        if "hill" in item.path:
            raise KeyboardInterrupt
        write(self, item, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(OutputDir, "_write", interrupted)
        assert segment("radio").status == 130
    segment(write_wav(tmp_path / "late.wav", MAN))
    assert "did not finish" in shares()[str(tmp_path / "radio/hill/news.wav")]
    segment("radio")
    assert sorted(shares().values()) == [0, 0, 1]


def test_results_without_paths_go_by_their_recordings_names(segment, shares):
    segment("radio")
    assert shares() == shares("radio", "out") == BOTH
    record = Path("out/voxgender-run.json")
    assert json.loads(record.read_text())["recordings"]["hill/news"]["path"] in BOTH


def test_a_report_replaces_only_a_report(cli, segment, shares):
    segment("radio", form="csv")
    for folder, output in (("out", "out/hill/news.csv"), ("radio", "radio/hill/news.wav")):
        assert "would be overwritten" in cli("report", folder, "--output", output).err
    for output in ("out/all.csv", "out/all.jsonl", "out/all.csv"):
        assert cli("report", "out", "--output", output).status == 0
    assert shares() == shares("radio") == BOTH


def test_one_rttm_keeps_recordings_of_one_name_apart(cli, shares):
    cli("segment", "radio", "./radio/hill", "--output", "all.rttm")
    assert sorted(shares("all.rttm").values()) == [0, 1]
    assert len(Path("all.rttm").read_text().splitlines()) == 2


def test_a_mistyped_input_leaves_the_earlier_output(cli, shares):
    cli("segment", "radio/coast/news.wav", "--output", "news.TextGrid")
    assert cli("segment", "radio/coast/nws.wav", "--output", "news.TextGrid").status == 1
    assert shares("news.TextGrid") == {"news": 1}


def test_recordings_typed_alike_from_two_folders_stay_two(segment, shares, radio, monkeypatch):
    (radio / "hill/news.wav").write_bytes(b"")
    for station in ("coast", "hill"):
        with monkeypatch.context() as patch:
            patch.chdir(radio / station)
            segment("news.wav", into=f"../../out/{station}")
    assert [*shares().values()] == ["the file is empty", 1]


def test_renumbered_recordings_count_once(segment, shares, radio):
    segment("radio")
    (radio / "hill/news.wav").rename(radio / "late.wav")
    (radio / "coast/news.wav").rename(radio / "hill/news.wav")
    segment("radio")
    assert shares() == {"radio/hill/news.wav": 1, "radio/late.wav": 0}


def test_a_move_onto_a_file_of_the_users_counts_once(segment, shares, radio):
    segment("radio")
    (radio / "hill/news.wav").rename(radio / "late.wav")
    (mine := Path("out/late.TextGrid")).write_text("mine")
    assert (segment("radio").status, mine.read_text()) == (1, "mine")
    mine.unlink()
    segment("radio")
    assert shares() == {"radio/coast/news.wav": 1, "radio/late.wav": 0}


def test_corrections_follow_a_recording(segment, shares, radio):
    segment("radio", form="csv")
    table = Path("out/hill/news.csv")
    table.write_text(table.read_text().replace(",male,", ",female,"))
    (radio / "hill/news.wav").rename(radio / "late.wav")
    assert segment("radio", form="csv").status == 0
    assert shares() == {"radio/coast/news.wav": 1, "radio/late.wav": 1}


def test_a_folder_from_before_digests_tells_its_own_files(segment, radio):
    for form in ("csv", "audacity"):
        segment("radio", form=form)
    record = Path("out/voxgender-run.json")
    kept = ("format_version", "complete", "format", "problems")
    record.write_text(json.dumps({key: json.loads(record.read_text())[key] for key in kept}))
    with contextlib.closing(sqlite3.connect("out/.voxgender-journal")) as database:
        database.executescript("DROP TABLE files; DROP TABLE awaited; DROP TABLE fingerprints")
    mine = [Path("out/hill/news.txt"), Path("out/late.txt")]
    for path in mine:
        path.write_text("mine")
    write_wav(radio / "coast/news.wav", MAN)
    assert segment("radio", form="csv").status == segment("radio", form="audacity").status == 0
    write_wav(radio / "late.wav", MAN)
    assert segment("radio", form="audacity").status == 1
    assert [path.read_text() for path in mine] == ["mine"] * 2
    assert "\tmale" in Path("out/coast/news.txt").read_text()
