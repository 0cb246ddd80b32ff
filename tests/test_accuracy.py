"""The bundled model stays ahead of inaSpeechSegmenter's stored output."""

import numpy as np
import pytest

from benchmarks.degraded import MAIN_SETS
from voxgender.batch.runner import Runner
from voxgender.corpus import read_corpus
from voxgender.evaluation import evaluate, predict_corpus


@pytest.fixture(scope="module")
def dev(shared):
    corpus = read_corpus(shared / "corpora" / "dev")
    return corpus, predict_corpus(corpus, None, Runner())


def test_clips(dev):
    errors = {record["group"]: record["balanced_error"] for record in evaluate(*dev, ["set"])}
    assert np.mean([errors[name] for name in MAIN_SETS]) < 0.070


@pytest.mark.parametrize(("pattern", "inas"), [("programme*", 0.155), ("meeting*", 0.270)])
def test_timelines(cli, shared, pattern, inas):
    folder = shared / "corpora" / "timelines"
    total = cli("evaluate", *folder.glob(pattern), "--reference", folder / "reference.csv").records[
        -1
    ]
    assert total["identification_error"] < inas


def test_audit_ranks_flipped_labels_first(dev):
    from benchmarks.audit import flips_found

    assert flips_found(*dev, repeats=20) >= 0.9
