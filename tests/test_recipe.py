"""The parts of the bundled model's recipe that need no corpus."""

import numpy as np
import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recipes.bundled import debian, effects
from recipes.bundled.bank import Bank
from recipes.bundled.mix import Dice
from recipes.bundled.rap import on_the_beat
from recipes.bundled.voices import Voice
from tests.sounds import MAN, WOMAN
from voxgender.audio import RATE
from voxgender.features.spectrogram import BINS

HERTZ = np.linspace(0, RATE / 2, BINS)


@given(seed=st.integers(0, 1000), formants=st.sampled_from([0.85, 1.18]))
def test_an_accent_moves_a_formant_and_leaves_the_harmonics(seed, formants):
    harmonics = 1e-3 + (np.arange(BINS) % 8 == 0)  # every 200 Hz
    power = (harmonics * (0.02 + np.exp(-(((HERTZ - 3000) / 300) ** 2))))[None].astype(np.float32)
    moved = (power * effects.accent(Dice(seed), power, formants))[0]
    assert HERTZ[moved.argmax()] == pytest.approx(3000 * formants, rel=0.12)
    assert moved.argmax() % 8 == 0


@given(st.lists(st.integers(0, 3), min_size=1).filter(any), st.integers(0, 1000))
def test_dice_never_pick_what_has_no_weight(weights, seed):
    assert weights[Dice(seed).pick(np.cumsum(weights))] > 0


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_bank_keeps_its_clips_in_order_and_is_built_once(tmp_path):
    def ramps(chunk):
        return (np.arange(number, dtype=np.float32) for number in chunk)

    Bank.build(tmp_path / "bank", ramps, 100)
    bank = Bank.build(tmp_path / "bank", None, 100)
    assert [len(bank[number]) for number in range(len(bank))] == list(range(100))
    assert bank[3].tolist() == [0, 16000, 32000]


def test_recordings_are_grouped_by_speaker_without_grunts_or_song(tmp_path):
    names = ["Pirate/Hello.ogg", "Pirate/Ow1.ogg", "Pirate/notes.txt", "Singer/Hello.ogg"]
    paths = [tmp_path / "hedgewars-data" / "Sounds" / "voices" / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    spoken = {"hedgewars-data": debian.SPOKEN["hedgewars-data"]}
    assert debian.recordings(spoken, tmp_path) == {"hedgewars-data/Pirate": paths[:1]}
    assert debian.recordings(debian.SUNG, tmp_path) == {"hedgewars-data/Singer": paths[3:]}


@given(seed=st.integers(0, 1000), step=st.integers(2100, 4200))
def test_rap_sets_uneven_syllables_on_the_beat(seed, step):
    dice, tone = Dice(seed), np.sin(np.arange(2400) * 0.1) * np.hanning(2400)
    words = [np.pad(tone, (0, dice.integers(200, 1500))) for _ in range(20)]
    speech = np.concatenate(words)[: 3 * RATE].astype(np.float32)
    rap = on_the_beat(dice, speech, step)
    pulse = np.exp(2j * np.pi * np.arange(len(rap)) / step)
    assert len(rap) == len(speech)
    assert abs(rap**2 @ pulse) > 0.5 * (rap @ rap)


def test_rap_of_silence_is_silence():
    assert not on_the_beat(Dice(0), np.zeros(RATE, np.float32), 3000).any()


def pitch_of(samples):
    """Per 10 ms, in Hz; 0 where there is none."""
    sound = parselmouth.Sound(samples.astype(float), RATE)
    return sound.to_pitch(0.01, 65, 500).selected_array["frequency"]


def median_pitch(samples):
    pitch = pitch_of(samples)
    return np.median(pitch[pitch > 0])


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), hertz=st.integers(130, 260))
def test_a_repitched_voice_has_the_pitch_asked_for_and_its_length(seed, hertz):
    moved = Voice(WOMAN, "female", Dice(seed)).repitched(hertz, hertz)
    assert len(moved) == len(WOMAN)
    assert median_pitch(moved) == pytest.approx(hertz, rel=0.06)


@settings(max_examples=10)
@given(seed=st.integers(0, 1000), gender=st.sampled_from(["female", "male"]))
def test_a_hesitation_is_long_and_level_at_about_the_speakers_pitch(seed, gender):
    speech = WOMAN if gender == "female" else MAN
    held = Voice(speech, gender, Dice(seed)).hesitation()
    pitch = pitch_of(held)
    low, high = np.quantile(pitch[pitch > 0], [0.25, 0.75]) / median_pitch(speech)
    assert 0.35 < len(held) / RATE < 1.6
    assert 0.6 < low < high < min(1.2, 1.25 * low)


def test_a_sung_voice_depends_on_its_seed_alone():
    first, second = (Voice(WOMAN, "female", Dice(3)).sung() for _ in range(2))
    assert np.array_equal(first, second)
