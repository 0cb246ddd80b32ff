import csv
import json
import shutil

import numpy as np
import pytest

from tests.sounds import MAN, MUSIC, SAMPLE, WHOLE, WOMAN, write_wav
from voxgender import Turn
from voxgender.formats.annotations import Annotation
from voxgender.formats.timelines import SUFFIXES
from voxgender.results import cells
from voxgender.shares import Sums, share_interval, share_records

NASTY = "=<img src=x onerror=alert(1)></script>"


@pytest.fixture
def radio(tmp_path):
    write_wav(tmp_path / "radio/one/news.wav", WOMAN)
    write_wav(tmp_path / "radio/two/news.wav", np.tile(MAN, 3))
    (tmp_path / "radio/two/<b>broken.wav").touch()
    (tmp_path / "radio/stations.csv").write_text(
        f"Stations\nFile;Station\none\\news.wav;{NASTY}\ntwo/news;B\n"
    )
    return tmp_path / "radio"


def shares(records, by):
    return {r["group"]: r["female_share"] for r in records if r["by"] == by}


def test_every_grouping_with_failures_first(cli, radio):
    run = cli("report", "radio", "--metadata", radio / "stations.csv", "--stretch", 10)
    failed, overall, *_ = records = run.records
    assert (run.status, failed["error"], overall["failed"], overall["recordings"]) == (
        1,
        "the file is empty",
        1,
        2,
    )
    assert overall["female_share_low"] < overall["female_share"] == pytest.approx(0.25, abs=0.02)
    assert shares(records, "station") == {NASTY: 1, "B": 0, "(not given)": None}
    assert shares(records, "folder") == {"radio/one": 1, "radio/two": 0}
    assert list(shares(records, "time").values()) == pytest.approx([6 / 16, 0], abs=0.02)


@pytest.mark.parametrize("form", SUFFIXES)
def test_saved_results_give_the_recordings_figures(cli, radio, form):
    cli("segment", "radio", "--output-dir", "out", "--format", form)
    cli("segment", "radio", "--output-dir", "out", "--format", form.replace("jsonl", "vtt"))
    saved, fresh = (
        cli("report", p, "--metadata", radio / "stations.csv").records for p in ("out", "radio")
    )
    for name in ("error", "female_seconds", "male_seconds", "failed"):
        assert [record[name] for record in saved[:5]] == [record[name] for record in fresh[:5]]


def test_a_recording_named_twice_counts_once(cli, radio):
    assert cli("report", radio / "one", "radio/one/news.wav").records[0]["recordings"] == 1


def test_an_unfinished_run_is_listed(cli, tmp_path):
    cli("segment", SAMPLE, "--output-dir", "out")
    record = tmp_path / "out" / "voxgender-run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"complete": False}))
    assert "did not finish" in cli("report", "out").records[0]["error"]


@pytest.mark.parametrize(("recordings", "spread"), [(1, 1e6), (30, 1.0)])
def test_intervals_cover_the_true_share(recordings, spread):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        chances = rng.beta(spread, 2 * spread, recordings)
        parts = [
            Sums.of(
                [
                    Turn(0, rng.exponential(8), "female" if rng.random() < p else "male")
                    for _ in range(30)
                ]
            )
            for p in chances
        ]
        low, high = share_interval(parts)
        covered += low <= 1 / 3 <= high
    assert 0.91 <= covered / 400 <= 0.99


def test_stretches_add_up_to_the_whole():
    turns = [Turn(0, 130, "female"), Turn(130, 180, "male"), Turn(180, 200, "music")]
    records = share_records({"a": Annotation(turns)})
    assert [r["female_seconds"] for r in records if r["by"] == "time"] == [60, 60, 10, 0]


def test_the_page_shows_text_as_text_and_fits_a_phone(cli, radio, tmp_path, browse):
    outputs = [word for suffix in ("html", "csv", "json") for word in ("--output", f"r.{suffix}")]
    cli("report", "radio", "--metadata", radio / "stations.csv", *outputs)
    page = browse((tmp_path / "r.html").as_uri(), width=360)
    text = page.inner_text("main")
    assert (
        text.index("<b>broken.wav: the file is empty")
        < text.index("sounds female")
        < text.index(NASTY)
    )
    assert page.locator("canvas").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.click("#csv")
    assert download.value.path().read_text() == (tmp_path / "r.csv").read_text()
    with page.expect_download() as download:
        page.click("#json")
    assert json.loads(download.value.path().read_text()) == json.loads(
        (tmp_path / "r.json").read_text()
    )
    assert f"'{NASTY}" in (tmp_path / "r.csv").read_text()


def test_the_page_draws_thousands_of_recordings_a_few_at_a_time(cli, tmp_path, browse):
    rows = (f"r/{number}.wav,0,60,female\n" for number in range(5000))
    (tmp_path / "saved.csv").write_text("".join(["path,start,end,label\n", *rows]))
    cli("report", "saved.csv", "--output", "r.html")
    page = browse((tmp_path / "r.html").as_uri())
    assert page.locator("canvas").count() == 50
    page.get_by_label("Recordings: find").fill("4999")
    assert page.locator("canvas").count() == 1


def test_audit_finds_each_kind_of_suspect(cli, corpus, tmp_path, browse):
    root = shutil.copytree(corpus, tmp_path / "corpus")
    (root / "male/s0").rename(root / "female/<i>flipped")
    write_wav(root / "male/s1/0.wav", WOMAN)
    write_wav(root / "male/s2/0.wav", MUSIC)
    write_wav(root / "male/s3/0.wav", WHOLE)
    run = cli("audit", root, "--html", "audit.html", "--estimates", "estimates.csv")
    assert [(record["speaker"], record["reason"]) for record in run.records] == [
        ("female/<i>flipped", "label_mismatch"),
        ("male/s1", "two_people"),
        ("male/s2", "no_speech"),
        ("male/s3", "several_voices"),
    ]
    assert run.records[2]["clips"] == str(root / "male/s2/0.wav")
    first = next(csv.DictReader((tmp_path / "estimates.csv").read_text().splitlines()))
    assert (first["gender"], first["model_label"]) == ("female", "male")
    (balance,) = cli("audit", root, "--balance").records
    assert (balance["female_speakers"], balance["male_speakers"]) == (5, 3)
    assert balance["female_hours"] == pytest.approx(15 * 2.5 / 3600, abs=1e-4)
    page = browse((tmp_path / "audit.html").as_uri(), width=360)
    assert "1. female/<i>flipped" in page.inner_text("main")
    played = page.locator("audio").first.evaluate(
        "a => { a.muted = true; return a.play().then(() => a.duration) }"
    )
    assert played == pytest.approx(2.5, abs=0.2)


def test_audit_never_writes_over_the_labels(cli, tmp_path):
    (manifest := tmp_path / "manifest.csv").write_text(text := f"path,gender\n{SAMPLE},f\n")
    assert "would be overwritten" in cli("audit", ".", "--estimates", manifest).err
    assert manifest.read_text() == text


def test_audit_judges_each_stretch_of_a_file_without_ids_alone(cli, tmp_path):
    rows = (f"{SAMPLE},{row}\n" for row in ("f,0,3", "m,3,6.8", "m,12.5,19"))
    (tmp_path / "manifest.csv").write_text("".join(["path,gender,start,end\n", *rows]))
    (suspect,) = cli("audit", ".").records
    assert (suspect["speaker"], suspect["reason"]) == (f"{SAMPLE} from 3 s", "label_mismatch")


def test_a_drawn_timeline_shows_the_speech_of_every_channel():
    left = [Turn(0, 1, "female"), Turn(1, 2, "music"), Turn(2, 4, "silence")]
    right = [Turn(0, 3, "silence"), Turn(3, 4, "male")]
    assert cells(left + right, 4) == ["female", "music", "silence", "male"]
