import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sounds import MAN, MUSIC, RATE, WOMAN
from voxgender.murmur import REACH, MurmurFilter
from voxgender.scoring import SILENCE, SPEECH

CLEAR = np.resize([0, 0, 0, -40], 100)  # dB: syllables and gaps
BLURRED = np.resize([0, 0, 0, -10], 100)


def speech_at(*levels):
    levels = np.concatenate(levels)
    scores = np.tile([*np.log([0.9, 0.04, 0.01, 0.05]), 2, -5], (len(levels), 1))
    return np.column_stack([scores, levels]).astype(np.float32)


def filtered(parts):
    murmurs = MurmurFilter()
    return np.vstack([out for part in parts for out in murmurs.push([part])] + murmurs.push([], 1))


@pytest.mark.parametrize("order", [1, -1], ids=["after", "before"])
@pytest.mark.parametrize(
    ("other", "voice", "heard"),
    [
        (BLURRED - 70, BLURRED - 70, 1),
        (BLURRED - 10, BLURRED - 50, 1),
        (BLURRED - 30, BLURRED - 60, 0),
        (BLURRED - 30, CLEAR - 60, 0.76),
    ],
    ids=["all quiet", "not faint", "faint and blurred", "faint and clear"],
)
def test_a_faint_voice_is_a_murmur_only_beside_far_louder_sound(other, voice, heard, order):
    speech = filtered([speech_at(other, voice)[::order]])[::order, SPEECH] > np.log(0.5)
    assert speech[:100].all()
    assert speech[100:].mean() == pytest.approx(heard, abs=0.05)


def test_a_loud_sound_is_forgotten():
    speech = filtered([speech_at([-20], np.full(2 * REACH, -70))])[:, SPEECH] > np.log(0.5)
    assert not speech[10:REACH].any()
    assert speech[REACH + 1 :].all()


def test_a_murmur_becomes_noise_or_silence():
    chances = np.exp(filtered([speech_at(BLURRED - 30, BLURRED - 60)])[-1, : SILENCE + 1])
    assert chances == pytest.approx([0, 0.04, 0.16, 0.8], abs=1e-6)


@given(st.integers(0, 2**32 - 1), st.integers(1, 300))
def test_chunking_changes_nothing(seed, chunks):
    rng = np.random.default_rng(seed)
    stretches = [rng.normal(rng.uniform(-85, -35), 3, rng.integers(1, 200)) for _ in range(12)]
    scores = speech_at(*stretches)
    assert np.array_equal(filtered(np.array_split(scores, chunks)), filtered([scores]))


def test_only_faint_speech_is_held_back():
    assert len(MurmurFilter().push([speech_at(CLEAR[:99] - 30)])[0]) == 99
    assert len(MurmurFilter().push([speech_at(np.full(REACH + 7, -70))])[0]) == 7


@pytest.mark.parametrize("decibels", [-40, -60])
def test_a_quiet_recording_over_music_keeps_its_speech(recognizer, decibels):
    mixed = np.concatenate([WOMAN, MAN]) + 0.3 * np.resize(MUSIC, len(WOMAN) + len(MAN))
    loud, quiet = (recognizer.segment(mixed * 10 ** (n / 20), RATE) for n in (0, decibels))
    for gender in ("female", "male"):
        assert quiet.seconds(gender) == pytest.approx(loud.seconds(gender), abs=0.3)
        assert quiet.seconds(gender) > 5
