import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from tests.sounds import MAN, MUSIC, RATE, SAMPLE, WHOLE, WOMAN
from voxgender import ModelError, Recognizer
from voxgender.architectures import ARCHITECTURES, Settings
from voxgender.batch.runner import Runner
from voxgender.corpus import read_corpus
from voxgender.dataset import load_dataset
from voxgender.features.spectrogram import BINS
from voxgender.model_folder import ModelFolder
from voxgender.scoring import CHILD, CONTEXT, FEMALE, NOISE, SILENCE, STRIDE
from voxgender.training import experiment
from voxgender.training.frame_network import FrameNetwork
from voxgender.training.networks import build
from voxgender.training.workshop import train_into


@pytest.fixture
def table(tmp_path):
    """Twelve columns, of which the last tells."""
    rng = np.random.default_rng(0)
    lines = [",".join([*(f"x{n}" for n in range(12)), "label", "speaker"])]
    for row in range(200):
        values = [*rng.normal(size=11), 100 + row % 2 * 9 + rng.normal()]
        lines.append(",".join(map(str, [*values, "fm"[row % 2], row % 20])))
    (tmp_path / "table.csv").write_text("\n".join(lines))
    return tmp_path / "table.csv"


@pytest.mark.parametrize(("arch", "count"), [("attention-bilstm", 193_510), ("mlp", 25_602)])
def test_parameters_are_as_published(arch, count):
    assert sum(parameter.numel() for parameter in build(arch, 68).parameters()) == count


def test_the_frame_network_sees_no_further_than_its_context():
    torch.manual_seed(0)
    network, power = FrameNetwork(16).eval(), torch.rand(1, 100 * STRIDE, BINS)
    altered = power.clone()
    altered[:, 50 * STRIDE : 51 * STRIDE] *= 1e4
    changed = (network(power)[0] != network(altered)[0]).any(2)[0].nonzero()
    assert 50 - CONTEXT <= changed.min() < changed.max() <= 50 + CONTEXT


def test_the_frame_network_takes_faint_noise_for_silence():
    torch.manual_seed(0)
    network, power = FrameNetwork(16).eval(), torch.rand(1, 20 * STRIDE, BINS)
    network.sound.bias.data[NOISE] = 8
    assert (network(power)[0][..., : SILENCE + 1].argmax(2) == NOISE).all()
    assert (network(power * 1e-10)[0][..., : SILENCE + 1].argmax(2) == SILENCE).all()


@pytest.mark.parametrize(("child", "moved"), [(-10, 0), (15, 2)])
def test_the_layer_for_children_moves_only_a_childs_gender(child, moved):
    torch.manual_seed(0)
    network, power = FrameNetwork(16).eval(), torch.rand(1, 20 * STRIDE, BINS)
    network.voice.bias.data[CHILD - FEMALE] = child
    expected = network(power)[0].detach()
    expected[..., FEMALE] += moved
    network.young.bias.data += 2
    torch.testing.assert_close(network(power)[0], expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_every_architecture_learns_and_then_labels_audio(cli, corpus, tmp_path, arch):
    run = cli("train", corpus, "--arch", arch, "--out", "model", "--epochs", 40, "--workers", 1)
    assert run.records[0]["accuracy"] >= 0.8
    assert "speaker-disjoint" in run.records[0]["protocol"]
    assert "unfit for authentication" in (tmp_path / "model" / "README.md").read_text()
    recognizer = Recognizer(tmp_path / "model")
    assert recognizer.predict(WOMAN[: 5 * RATE // 2], RATE).p_female > 0.5
    assert recognizer.predict(MAN[: 5 * RATE // 2], RATE).p_female < 0.5
    assert recognizer.predict(MUSIC, RATE).label == "no_speech"
    assert len(recognizer.segment(SAMPLE)) == 3
    with pytest.raises(ModelError, match="whole clips"):
        recognizer.listen(RATE)
    if arch == "attention-bilstm-frames":
        weights = [r["weight"] for r in cli("attention", SAMPLE, "--model", "model").records]
        assert (len(weights), sum(weights)) == (len(WHOLE) // 400 - 1, pytest.approx(1, abs=1e-4))
        assert (tmp_path / "figures" / "attention.png").exists()


def test_a_trained_model_needs_neither_torch_nor_scikit_learn(cli, corpus):
    cli("train", corpus, "--arch", "svm", "--out", "model", "--denoise", "--pca", 4)
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'scipy', 'onnx']));"
        "import voxgender.__main__"
    )

    def run(*words):
        return subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)

    assert (
        json.loads(run("evaluate", corpus, "--model", "model", "--format", "jsonl").stdout)[
            "accuracy"
        ]
        > 0.8
    )
    assert "male" in run("predict", SAMPLE, "--model", "model", "--start", "13").stdout
    assert "'.[train]'" in run("train", corpus, "--arch", "svm", "--out", "other").stderr


def test_a_model_is_never_overwritten_unasked(cli, table):
    words = ("train", table, "--arch", "lda", "--out", "model")
    assert cli(*words).status == 0
    assert "--overwrite" in cli(*words).err
    assert cli(*words, "--overwrite").status == 0
    assert cli("evaluate", table, "--model", "model").records[0]["accuracy"] == 1
    assert (
        "cannot be computed from audio"
        in cli("predict", SAMPLE, "--model", "model").records[0]["error"]
    )


def test_train_leaves_the_users_files(cli, table, tmp_path):
    (tmp_path / ".checkpoint").mkdir()  # as a killed run leaves it
    (mine := tmp_path / "history.csv").write_text("mine")
    assert "--overwrite" in cli("train", table, "--arch", "lda", "--out", ".").err
    assert mine.read_text() == "mine"


def test_no_output_replaces_a_clip_or_the_model(cli, tmp_path):
    ModelFolder.read().write(tmp_path / "model")
    shutil.copy(SAMPLE, "a.mp3")
    for command, output in (("attention", "a.mp3"), ("report", "model/config.json")):
        assert "overwritten" in cli(command, "a.mp3", "--model", "model", "--output", output).err


def test_a_model_that_cannot_tell_is_not_scored_as_decided(cli, tmp_path):
    noise = np.random.default_rng(0).random((600, 2))
    rows = (f"{a},{b},{'fm'[n % 2]}\n" for n, (a, b) in enumerate(noise))
    (tmp_path / "alike.csv").write_text("".join(["a,b,label\n", *rows]))
    (scores,) = cli("train", "alike.csv", "--arch", "logistic", "--out", "model").records
    assert scores["decided"] == 0


def test_lda_names_the_least_rows(cli, tmp_path):
    rows = (f"{n},{n * n},{'fm'[n % 2]}\n" for n in range(6))
    (tmp_path / "few.csv").write_text("".join(["a,b,label\n", *rows]))
    assert "too few rows" in cli("train", "few.csv", "--arch", "lda", "--out", "model").err


def test_compare_says_when_the_test_corpus_shares_speakers(cli, corpus):
    words = ("--paper", "kabir-2025", "--models", "knn", "--test", corpus)
    (record,) = cli("compare", corpus, *words).records
    assert "24 test row(s) share a speaker" in record["protocol"]


def test_compare_says_when_a_table_was_made_from_the_test_corpus(cli, corpus, tmp_path):
    cli("features", corpus, "--set", "specan", "--output", "table.csv")
    header, *rows = (tmp_path / "table.csv").read_text().splitlines()
    rows = [f"{row},{'female' if '/female/' in row else 'male'}" for row in rows]
    (tmp_path / "table.csv").write_text("\n".join([f"{header},gender", *rows]))
    words = ("--paper", "kabir-2025", "--models", "knn", "--test", corpus)
    (record,) = cli("compare", "table.csv", *words).records
    assert "24 test row(s) share" in record["protocol"]


def test_no_curves_outlast_their_model(cli, corpus, table, tmp_path):
    cli("train", table, "--arch", "mlp", "--epochs", 1, "--out", "model")
    cli("compare", table, "--paper", "sefara-2019", "--models", "mlp", "--epochs", 1)
    assert len([*tmp_path.glob("*/curves.png")]) == 2
    cli("adapt", corpus, "--out", "model", "--overwrite")
    cli("compare", table, "--paper", "kabir-2025", "--models", "knn")
    assert not [*tmp_path.glob("*/curves.png"), *tmp_path.glob("*/history.csv")]


def test_a_resumed_run_gives_the_same_model(table, tmp_path):
    arguments, said = (read_corpus(table), Settings("mlp", epochs=5), Runner()), []

    def die(message):
        if message.startswith("epoch 3"):
            raise KeyboardInterrupt

    whole = train_into(tmp_path / "whole", *arguments)
    with pytest.raises(KeyboardInterrupt):
        train_into(tmp_path / "cut", *arguments, say=die)
    assert not (tmp_path / "cut" / "config.json").exists()
    resumed = train_into(tmp_path / "cut", *arguments, say=said.append)
    assert said[1].startswith("epoch 4")
    assert resumed.folder.graph == whole.folder.graph
    assert (tmp_path / "cut" / "curves.png").exists()


@pytest.mark.parametrize(("protocol", "leaks"), [("speakers", False), ("paper", True)])
def test_only_the_papers_protocol_lets_test_rows_shape_the_model(table, protocol, leaks):
    settings, corpus = Settings("logistic", protocol), read_corpus(table)
    dataset = load_dataset(corpus, experiment.wanted_front_end(settings), Runner())
    before = experiment.train(dataset, settings).folder
    for index in experiment.parts_of(corpus, settings)[2]:
        dataset.rows[index] = dataset.rows[index] * 50
    assert (experiment.train(dataset, settings).folder.graph != before.graph) == leaks
    assert before.config.training["selected"][0] == "x11"


def test_compare_prints_paper_twos_table(cli, shared, tmp_path):
    run = cli("compare", shared / "papers" / "voice.csv", "--paper", "kabir-2025", "--epochs", 10)
    found = {record["model"]: record for record in run.records}
    assert list(found) == ["tree", "lda", "logistic", "svm", "knn", "lstm-lstm", "bilstm-lstm"]
    assert min(record["accuracy"] for record in run.records) > 0.94
    gap = found["bilstm-lstm"]["accuracy"] - found["tree"]["accuracy"]
    assert found["tree"]["accuracy_difference"] == pytest.approx(gap, abs=1e-5)
    assert "not speaker-disjoint" in found["svm"]["protocol"]
    assert len(list((tmp_path / "figures").glob("*.png"))) == 5


def test_the_printed_recipe_does_not_converge(cli, shared):
    words = (
        "--paper",
        "kabir-2025",
        "--models",
        "bilstm-lstm",
        "--recipe",
        "paper",
        "--protocol",
        "paper",
    )
    (record,) = cli("compare", shared / "papers" / "voice.csv", *words).records
    assert record["accuracy"] < 0.9
    assert record["protocol"].startswith("kabir-2025")


def test_compare_across_corpora(cli, table, tmp_path):
    flipped = table.read_text().replace(",f,", ",male,").replace(",m,", ",female,")
    (tmp_path / "flipped.csv").write_text(flipped)
    words = ("--paper", "sefara-2019", "--models", "mlp", "--repeats", 2, "--test", "flipped.csv")
    (record,) = cli("compare", table, *words, "--epochs", 30).records
    assert record["accuracy"] < 0.1 < 0.9 < record["own_accuracy"]
    assert record["accuracy_sd"] is not None


def test_explore(cli, table, tmp_path):
    assert cli("explore", table).records[0]["feature"] == "x11"
    assert (tmp_path / "figures" / "pca.png").read_bytes().startswith(b"\x89PNG")


def test_adapt_says_when_it_did_not_help_and_its_model_still_streams(
    cli, corpus, tmp_path, recognizer
):
    assert "did not help" in cli("adapt", corpus, "--out", "model").err
    adapted = Recognizer(tmp_path / "model")
    stream = adapted.listen(RATE)
    assert stream.feed(WHOLE) + stream.finish() == list(adapted.segment(WHOLE, RATE))
    assert [s.label for s in adapted.segment(SAMPLE)] == [
        s.label for s in recognizer.segment(SAMPLE)
    ]


def test_adapt_learns_voices_that_the_bundled_model_gets_wrong(cli, corpus, tmp_path):
    rows = [f"{path},female,{path.parent}" for path in corpus.glob("male/*/*.wav")]
    rows += [f"{path},male,{path.parent}" for path in corpus.glob("female/*/*.wav")]
    (tmp_path / "list.csv").write_text("\n".join(["path,gender,speaker", *rows]))
    run = cli("adapt", "list.csv", "--out", "model", "--anchor", 0.01)
    assert [record["accuracy"] for record in run.records] == [0, 1]
    assert "It helped" in run.err
    assert Recognizer(tmp_path / "model").predict(MAN, RATE).p_female > 0.5
