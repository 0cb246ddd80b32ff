import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from tests.sounds import SAMPLE
from voxgender import Turn
from voxgender.metrics import score_clips, score_timeline


@given(st.integers(0, 2**32 - 1))
def test_clip_scores_agree_with_scikit_learn(seed):
    male, p_female = np.arange(60) < 25, np.random.default_rng(seed).uniform(0.01, 0.99, 60)
    scores, said = score_clips(male, p_female), p_female < 0.5
    expected = {
        "accuracy": metrics.accuracy_score(male, said),
        "balanced_error": 1 - metrics.balanced_accuracy_score(male, said),
        "precision": metrics.precision_score(male, said),
        "recall": metrics.recall_score(male, said),
        "f1": metrics.f1_score(male, said),
        "specificity": metrics.recall_score(~male, ~said),
        "cross_entropy": metrics.log_loss(male, 1 - p_female),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert [scores[k] for k in ("tn", "fp", "fn", "tp")] == list(
        metrics.confusion_matrix(male, said).ravel()
    )


def test_no_answer_is_wrong_and_overconfidence_is_measured():
    scores = score_clips(
        np.array([False, False, True, True]), np.array([0.95, np.nan, 0.95, np.nan])
    )
    assert (scores["accuracy"], scores["calibration_error"]) == (0.25, 0.45)


def test_intervals_widen_when_errors_share_a_speaker():
    male, p_female = np.ones(200, bool), (np.arange(200) < 40).astype(float)
    together = score_clips(male, p_female, [str(row // 20) for row in range(200)])
    apart = score_clips(male, p_female, [str(row) for row in range(200)])
    assert together["accuracy_low"] < apart["accuracy_low"] - 0.1 < apart["accuracy_high"]


def turns(labels):
    steps = st.tuples(st.integers(0, 20), st.integers(1, 50), st.sampled_from(labels))

    def place(drawn):
        time = 0
        for gap, length, label in drawn:
            yield Turn((time + gap) / 10, (time := time + gap + length) / 10, label)

    return st.lists(steps, min_size=1, max_size=8).map(place).map(list)


@given(turns(["female"]), turns(["male"]), turns(["female", "male"]))
def test_identification_error_agrees_with_pyannote(women, men, found):
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.identification import IdentificationErrorRate

    def annotation(turns):
        result = Annotation()
        for track, turn in enumerate(turns):
            result[Segment(turn.start, turn.end), track] = turn.speaker
        return result

    metric = IdentificationErrorRate(collar=0.3, skip_overlap=True)
    parts = metric.compute_components(
        annotation(women + men), annotation(found), uem=Timeline([Segment(0, 99)])
    )
    ours = score_timeline(women + men, found)
    expected = [parts[name] for name in ("total", "false alarm", "missed detection", "confusion")]
    assert [ours.speech, ours.false_alarm, ours.miss, ours.confusion] == pytest.approx(
        expected, abs=1e-6
    )


def test_evaluate_a_corpus_by_column(cli, corpus):
    whole, women, men = cli("evaluate", corpus, "--by", "Gender").records
    assert (whole["clips"], whole["speakers"], whole["accuracy"], whole["tp"]) == (24, 8, 1, 12)
    assert (women["group"], women["sensitivity"], men["sensitivity"]) == ("female", None, 1)
    assert "1.0000 (1.000-1.000)" in cli("evaluate", corpus, "--format", "table").out
    assert "no column 'age'" in cli("evaluate", corpus, "--by", "age").err


def test_evaluate_timelines_from_audio_or_saved_results(cli, tmp_path):
    (tmp_path / "truth.csv").write_text("start,end,label\n0,7,Male\n7,12.5,music\n12.5,19.4,M\n")
    cli("segment", SAMPLE, "--output", "saved.csv")
    records = cli("evaluate", SAMPLE, "--reference", "truth.csv").records
    assert records == cli("evaluate", "saved.csv", "--reference", "truth.csv").records
    assert records[-1]["confusion"] == pytest.approx(0.5, abs=0.03)
    assert records[-1]["share_error"] == pytest.approx(0.5, abs=0.03)
    (tmp_path / "truth.csv").write_text("start,end,label\n0,7,Anna\n")
    assert "line 2: 'Anna'" in cli("evaluate", SAMPLE, "--reference", "truth.csv").err
