from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxgender.corpus import read_corpus
from voxgender.corpus.splits import folds, split
from voxgender.errors import CorpusError


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def rows(corpus):
    return sorted(
        (Path(clip.path).name, clip.gender, clip.speaker) for clip in corpus.labelled().clips
    )


def test_lagos_nwu(tmp_path, shared):
    names = (shared / "layouts" / "lagos-nwu-files.txt").read_text().split()
    files = {f"data/yoruba/{name}": "" for name in [*names, "female/001/utts.data"]}
    corpus = read_corpus(tree(tmp_path, files))
    assert corpus.summary() == "Lagos-NWU: 4316 rows (2083 female, 2233 male), 33 speakers"


def test_openslr_86(tmp_path, shared):
    names = (shared / "layouts" / "openslr-86-ids.txt").read_text().split()
    corpus = read_corpus(tree(tmp_path, {f"{name[:3]}/{name}.wav": "" for name in names}))
    assert set(corpus.speakers) == {name[:9] for name in names}
    assert corpus.male.sum() == sum(name.startswith("yom") for name in names)


def test_common_voice(tmp_path):
    listing = (
        "client_id\tpath\tsentence\tgender\tlocale\n"
        'a\t1.mp3\t"He said\tfemale_feminine\tyo\nb\t2.mp3\tso\tmale\tyo\n'
        "c\t3.mp3\tno\tnon-binary\tyo\nd\t4.mp3\tno\t\tyo\n"
    )
    corpus = read_corpus(tree(tmp_path, {"yo/validated.tsv": listing, "yo/clips/1.mp3": ""}))
    assert rows(corpus) == [("1.mp3", "female", "a"), ("2.mp3", "male", "b")]
    assert Path(corpus.clips[0].path).exists()
    assert (corpus.labelled().left_out, corpus.column("language")[0]) == (2, "yo")


def test_librispeech(tmp_path):
    readers = "; ID |SEX\n14  | F | dev-clean | 25 | Ann\n60  | M | dev-clean | 20 | |A|B\n"
    tree(
        tmp_path,
        {
            "SPEAKERS.TXT": readers,
            "dev-clean/14/2/14-2-0000.flac": "",
            "dev-clean/60/1/60-1-0001.flac": "",
        },
    )
    for root in (tmp_path, tmp_path / "dev-clean"):
        assert rows(read_corpus(root)) == [
            ("14-2-0000.flac", "female", "14"),
            ("60-1-0001.flac", "male", "60"),
        ]


def test_kaldi(tmp_path):
    files = {
        "wav.scp": "r1\tmy audio/a.wav\n",
        "segments": "u1 r1 0 1.5\nu2 r1 1.5 -1\n",
        "utt2spk": "u1 s1\nu2\ts2\n",
        "spk2gender": "s1 f\ns2 m\n",
    }
    clips = read_corpus(tree(tmp_path, files)).clips
    assert [(c.gender, c.speaker, c.start, c.end) for c in clips] == [
        ("female", "s1", 0, 1.5),
        ("male", "s2", 1.5, None),
    ]
    with pytest.raises(CorpusError, match="shell pipeline"):
        read_corpus(tree(tmp_path, {"wav.scp": f"r1 touch {tmp_path}/ran |\n"}))
    assert not (tmp_path / "ran").exists()


def test_folders(tmp_path):
    corpus = read_corpus(
        tree(tmp_path / "a", {"Female/01/x/a.wav": "", "MALE/01/b.mp3": "", "other/c.wav": ""})
    )
    assert rows(corpus) == [("a.wav", "female", "female/01"), ("b.mp3", "male", "male/01")]
    assert corpus.labelled().left_out == 1
    assert "no speaker ids" in read_corpus(tree(tmp_path / "b", {"female/a.wav": ""})).summary()


def test_a_manifest_from_a_spreadsheet(tmp_path):
    text = "\ufeffMy corpus;;\r\nPath;Gender;Speaker\r\n"
    text += "clips\\a.wav;F;007\r\n;;\r\nclips\\b.wav; Male ;7\r\n"
    corpus = read_corpus(tree(tmp_path, {"list.csv": text}))
    assert rows(corpus) == [("a.wav", "female", "007"), ("b.wav", "male", "7")]
    assert corpus.clips[0].path == str(tmp_path / "clips" / "a.wav")
    assert rows(corpus.where("speaker!=7")) == [("a.wav", "female", "007")]


def test_a_manifest_gives_folders_their_speakers(tmp_path):
    files = {"female/a.wav": "", "male/b.wav": "", "texts.csv": "file,text\na,hello\n"}
    files["list.csv"] = "path,gender,speaker\nfemale/a.wav,f,1\nmale/b.wav,m,2\n"
    assert read_corpus(tree(tmp_path, files | {"male/c.wav": ""})).speakers == ["1", "2", ""]
    corpus = read_corpus(tree(tmp_path, {"male/d.wav": ""}))
    assert corpus.speakers == [""] * 4
    assert str(tmp_path / "list.csv") in corpus.sources


def test_values_as_they_are_typed(tmp_path):
    text = "Gender, age and speakers\npath,gender,speaker,language\n"
    text += "a.wav,F,NA,Yorùbá\nb.wav,M,1,Yoru\u0300ba\u0301\nc.wav,M,#N/A,Hausa\n"
    corpus = read_corpus(tree(tmp_path, {"list.csv": text}))
    assert corpus.speakers == ["", "1", ""]
    assert len(corpus.where("language=Yorùbá").clips) == 2
    assert len(corpus.where("language=Yoru\u0300ba\u0301, Hausa").clips) == 3
    assert rows(corpus.where("gender!=M")) == [("a.wav", "female", "")]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("start\nf,a.wav,2", [(2, None)]),
        ("end\nf,a.wav,2", [(0, 2)]),
        ("start_time,end_time\nf,a.wav,1,2\nm,a.wav,1,3", [(1, 2), (1, 3)]),
        ("start_time,end_time\nf,a.wav,1,2\nm,b.wav,2,3", [(0, None), (0, None)]),
    ],
)
def test_a_manifests_times(tmp_path, text, times):
    corpus = read_corpus(tree(tmp_path, {"list.csv": f"gender,path,{text}\n"}))
    assert [(clip.start, clip.end) for clip in corpus.clips] == times


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        ("path,gender\na.wav,f\n", (), "only one class"),
        ("path,gender\na.wav,f\nx.wav,m\n", (), "audio is missing for 1 of the 2"),
        ("path,gender,speaker\na.wav,f,1\nb.wav,m,2\n", (), "too few speakers"),
        ("path,gender\na.wav,0\nb.wav,1\n", (), "it has '0', '1'"),
        ("path,voice\na.wav,f\n", (), "no column named gender"),
        ("clip,gender\na.wav,f\n", (), "neither a column named path"),
        ("clip,gender,age,duration\na.wav,f,30,2\n", (), "neither a column named path"),
        ("path,gender\na.wav,f\n", ("--where", "age=1"), "no column 'age'"),
    ],
)
def test_problems_are_named_before_training(cli, tmp_path, text, more, cause):
    tree(tmp_path, {"a.wav": "", "b.wav": "", "list.csv": text})
    run = cli("train", "list.csv", "--arch", "mlp", "--out", "model", *more)
    assert run.status == 2
    assert cause in run.err
    assert not (tmp_path / "model").exists()


@given(st.lists(st.integers(0, 30)), st.integers(0, 99))
def test_splits_share_no_speaker_and_have_both_genders(more, seed):
    numbers = np.array([*range(1, 7), *more])
    male, speakers = numbers % 2 == 0, [str(number or "") for number in numbers]
    parts = split(male, speakers, (0.7, 0.15, 0.15), seed)
    assert sorted(np.concatenate(parts)) == list(range(len(numbers)))
    assert sum(len(set(numbers[part])) for part in parts) == len(set(numbers))
    assert all(set(male[part]) == {False, True} for part in parts)
    assert 0 not in numbers[np.concatenate(parts[1:])]
    assert np.array_equal(np.sum(folds(male, speakers, seed), axis=0), numbers > 0)
