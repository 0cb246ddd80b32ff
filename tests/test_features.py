import csv
import warnings

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from tests.sounds import MAN, RATE, WOMAN, write_wav
from voxgender import AudioError
from voxgender.features import short_term, specan
from voxgender.features.denoise import denoise
from voxgender.features.spectrogram import MARGIN, power_spectrogram
from voxgender.training.relief import relieff


def oracle(samples, rate):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from pyAudioAnalysis.ShortTermFeatures import feature_extraction

        values, names = feature_extraction(
            samples * 32768.0, rate, 0.05 * rate, 0.025 * rate, deltas=False
        )
    assert tuple(names) == short_term.NAMES
    return values.T


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_short_term_matches_pyaudioanalysis(rate):
    samples = soxr.resample(np.concatenate([WOMAN[:RATE], MAN[: 2 * RATE]]), RATE, rate).astype(
        float
    )
    samples = np.round(samples * 32767) / 32768
    assert np.abs(short_term.short_term(samples, rate) - oracle(samples, rate)).max() < 1e-6


@pytest.mark.parametrize("lead", [np.zeros(0), WOMAN[:RATE]], ids=["alone", "after speech"])
def test_short_term_matches_on_digital_silence(lead):
    samples = np.concatenate([lead, np.zeros(RATE)])
    difference = np.abs(short_term.short_term(samples, RATE) - oracle(samples, RATE))
    assert difference.max() < 1e-6


def test_statistics_in_blocks_of_two_are_half_the_mean_change():
    frames = short_term.short_term(MAN, RATE)[:100]
    assert short_term.statistics(frames) == pytest.approx([*frames.mean(0), *frames.std(0)])
    changes = np.abs(frames[1::2] - frames[::2]).mean(0) / 2
    assert short_term.statistics(frames, block=2)[34:] == pytest.approx(changes)


def test_specan_matches_the_original_extraction(cli, shared):
    folder = shared / "papers" / "specan-oracle"
    expected = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    files = [folder / row.pop("file") for row in expected]
    found = cli("features", *files, "--set", "specan", "--rate", "native").records
    for row, record in zip(expected, found, strict=True):
        assert [record[name] for name in row] == pytest.approx(
            list(map(float, row.values())), abs=1e-9
        )


def test_by_default_the_files_rate_hardly_matters(cli, tmp_path):
    files = [
        write_wav(tmp_path / f"{r}.wav", soxr.resample(MAN, RATE, r), r) for r in (16000, 48000)
    ]
    low, high = cli("features", *files, "--set", "specan").records
    assert low["meanfun"] == pytest.approx(high["meanfun"], rel=0.05)
    (record,) = cli("features", files[0], "--set", "short-term").records
    assert list(record) == ["path", *short_term.STATISTICS, "error"]


@pytest.mark.parametrize(
    ("function", "samples", "cause"),
    [
        (specan.specan, np.zeros(RATE), "silence"),
        (specan.specan, MAN[:100], "shorter"),
        (short_term.short_term, MAN[:100], "shorter"),
    ],
)
def test_unusable_audio_is_named(function, samples, cause):
    with pytest.raises(AudioError, match=cause):
        function(samples, RATE)


def test_denoising_brings_noisy_speech_nearer_the_clean():
    clean = np.concatenate([np.zeros(RATE), MAN])
    noisy = clean + np.random.default_rng(0).normal(0, 0.03, len(clean))
    assert np.std(denoise(noisy, RATE) - clean) < 0.6 * np.std(noisy - clean)


def test_a_tones_power_lands_in_its_bin():
    tone = np.sin(2 * np.pi * 1000 * np.arange(RATE + 2 * MARGIN) / RATE).astype(np.float32)
    power = power_spectrogram(tone)
    assert set(power.argmax(1)) == {40}
    assert power.sum(1) == pytest.approx([0.5] * 50, abs=1e-4)


def test_relieff_matches_skrebate(shared):
    from skrebate import ReliefF

    from voxgender.corpus import read_corpus

    table = read_corpus(shared / "papers" / "voice.csv")
    features, male = table.features[::7][:400], table.male[::7][:400]
    expected = ReliefF(n_neighbors=10).fit(features, male.astype(int)).feature_importances_
    assert np.abs(relieff(features, male) - expected).max() < 1e-6


@given(st.integers(0, 2**32 - 1))
def test_relieff_finds_the_telling_column_whatever_its_scale(seed):
    rng, male = np.random.default_rng(seed), np.arange(80) < 30
    features = np.column_stack([rng.normal(size=80), male + rng.normal(0, 0.2, 80), np.ones(80)])
    weights = relieff(features, male)
    assert (weights.argmax(), weights[2]) == (1, 0)
    assert relieff(features * [1e3, 1e-3, 5], male) == pytest.approx(weights)
