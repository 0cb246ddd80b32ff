import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sounds import SAMPLE, WOMAN, write_wav
from voxgender.errors import TableError
from voxgender.formats.annotations import read_annotations
from voxgender.formats.records import write_records
from voxgender.formats.tables import read_table
from voxgender.formats.text import clock_seconds, guard_cell, unguard_cell
from voxgender.formats.timelines import SUFFIXES
from voxgender.names import NameIndex, match_names


@pytest.fixture
def saved(cli, tmp_path):
    def write(form):
        assert cli("segment", SAMPLE, "--output-dir", form, "--format", form).status == 0
        return tmp_path / form / f"sample{SUFFIXES[form]}"

    return write


@pytest.fixture
def segments(recognizer):
    return [(s.start, s.end, s.label) for s in recognizer.segment(SAMPLE)]


@pytest.mark.parametrize("form", SUFFIXES)
def test_we_read_what_we_write(saved, segments, form):
    (found,) = read_annotations(saved(form)).values()
    expected = [s for s in segments if form != "rttm" or s[2] != "music"]
    assert [(t.start, round(t.end, 3), t.speaker) for t in found.turns] == expected


def test_praatio_reads_the_textgrid(saved, segments):
    from praatio import textgrid

    (tier,) = textgrid.openTextgrid(saved("textgrid"), includeEmptyIntervals=True).tiers
    assert [tuple(entry) for entry in tier.entries] == segments


def test_pyannote_reads_the_rttm(saved, segments):
    from pyannote.database.util import load_rttm

    tracks = load_rttm(saved("rttm"))["sample"].itertracks(yield_label=True)
    assert [(s.start, round(s.end, 3), label) for s, _, label in tracks] == segments[::2]


def test_inas_table(cli, tmp_path):
    out = cli("segment", write_wav(tmp_path / "a.wav", 0 * WOMAN), "--format", "ina").out
    assert out == "labels\tstart\tstop\nnoEnergy\t0.0\t6.0\n"


@given(st.text("'=+-@ \t\ra1,\"", max_size=6))
def test_cells_never_run_and_always_come_back(text):
    written = io.StringIO()
    write_records([{"a": text, "b": -1.5}], ["a", "b"], "csv", written)
    cell, number = list(csv.reader(io.StringIO(written.getvalue(), newline="")))[1]
    assert cell == guard_cell(text)
    assert len(cell.strip()) < 2 or cell.lstrip()[0] not in "=+-@"
    assert (unguard_cell(cell), number) == (text, "-1.5")


CLEAN = "path,start\ncafé.wav,1.5\nb.wav,1234.25\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        "sep=;\nPath; Start;\ncafé.wav;1,5;\n;;\nb.wav;1.234,25;\n".encode(),
        'My corpus, 2024\n\n"path","start"\n café.wav ,0:01.5\nb.wav,"1,234.25"'.encode(),
        (CLEAN + "path,start\n").encode(),
        '"Aired\non",path,"My\nnote",start\n1,café.wav,,1.5\n2,b.wav,,1234.25\n'.encode(),
        'path\ttext\tstart\ncafé.wav\t"Well,\t1.5\n"b.wav"\tyes."\t1234.25\n'.encode(),
        'path\tstart\ttext\ncafé.wav\t1.5\t"Two\nlines"\nb.wav\t1234.25\n'.encode(),
    ],
)
def test_tables_as_they_are_saved(tmp_path, data):
    (path := tmp_path / "a.csv").write_bytes(data)
    table = read_table(path, ("path",))
    assert [row["path"] for row in table.rows] == ["café.wav", "b.wav"]
    assert table.numbers("start") == [1.5, 1234.25]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("file_id,start\na,1\n", "no column named path; it has: file_id, start"),
        ('path,start\na,"1,234"\n', "line 2: the comma"),
        ("path,start\na,1\nb,soon\n", "line 3: start is 'soon'"),
        ("path,start\na,1,5\n", "line 2: more cells"),
        ('path,start\n"a,1\nb,2\n', "quotation marks"),
        ('path\ttext\tstart\na\t"Well\t1\nb\tyes"\n', "opens on line 2"),
        ("path,start,Start\n", "two columns"),
        ("PK\3\4", "workbook"),
    ],
)
def test_unclear_tables_name_the_cause(tmp_path, text, cause):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(TableError, match=cause):
        read_table(path, ("path",)).numbers("start")


@given(st.integers(0, 10**8))
def test_clock_times_count_in_seconds(milliseconds):
    minutes, rest = divmod(milliseconds, 60_000)
    text = f"{minutes // 60}:{minutes % 60:02}:{rest / 1000:06.3f}"
    assert clock_seconds(text) == pytest.approx(milliseconds / 1000)
    with pytest.raises(ValueError, match="-"):
        clock_seconds(f"-{text}")


def test_names_match_by_their_endings():
    index = NameIndex(["a\\news.wav", "b/news.wav", "My Show", "C:/x/y/late.mp3"], "table")
    assert index.find("/radio/a/news.wav") == "a\\news.wav"
    assert index.find("c/news.wav") is None
    assert index.find("c/my_show.MP3") == "My Show"
    assert index.find("y/late") == "C:/x/y/late.mp3"
    with pytest.raises(TableError, match="could mean"):
        index.find("news.wav")
    with pytest.raises(TableError, match="could mean both"):
        match_names(["a/news.wav", "b/news.wav"], ["news"], "table")


def test_a_name_goes_to_the_paths_that_fit_it_best():
    index = NameIndex(["radio/a/news.wav", "late.mp3", "show"], "table")
    paths = ["a/news.wav", "news.wav", "late.mp3", "late.wav", "a/show.wav", "b/show"]
    assert [*index.find_all(paths).values()] == [
        *("radio/a/news.wav", None, "late.mp3", None, "show", "show")
    ]


def short_textgrid(*tiers):
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        9,
        "<exists>",
        len(tiers),
    ]
    for labels in tiers:
        lines += ['"IntervalTier"', '"tier"', 0, 9, len(labels)]
        lines += [part for n, label in enumerate(labels) for part in (n, n + 1, f'"{label}"')]
    return "\n".join(map(str, lines))


def test_a_textgrid_with_a_transcript_and_no_last_line_end(tmp_path):
    (path := tmp_path / "a.TextGrid").write_text(short_textgrid(["a", "tall", "man"], ["F", "M"]))
    assert [turn.speaker for turn in read_annotations(path)["a"].turns] == ["female", "male"]


def test_a_textgrid_with_an_exponent(saved):
    path = saved("textgrid")
    path.write_text(path.read_text().replace("xmin = 0.0\n", "xmin = 6.25e-05\n"))
    assert read_annotations(path)["sample"].turns[0].start == 6.25e-05


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.rttm", "SPEAKER my show 1 0.5 6 <NA> <NA> ann <NA> <NA>", "no spaces"),
        ("a.rttm", "SPEAKER show 1 0.5 6 <NA> <NA> Speaker 1 <NA> <NA>", "no spaces"),
        ("a.csv", "speaker,start,end\nann,00:00:00:00,00:00:06:22", "not a number"),
        ("a.csv", "speaker,start,end\nann,0,3\n,3,6", "line 3: speaker is empty"),
        ("a.vtt", "WEBVTT\n\n00:00.0 --> 00:03.0\n[ANN]: Hello", "subtitles"),
        ("a.TextGrid", short_textgrid(["speech"], ["", "speech"]), "several tiers"),
    ],
)
def test_unclear_turns_name_the_cause(tmp_path, name, text, cause):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(TableError, match=cause):
        read_annotations(path, speakers=True)
