import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sounds import MUSIC, RATE, WOMAN, encode
from voxgender import AudioError
from voxgender.audio.pcm import Pcm

SOUNDS = st.sampled_from([WOMAN[:RATE], MUSIC[:RATE]])
CUTS = st.lists(st.integers(0, 8 * RATE), max_size=4)


def stored(samples, encoding):
    samples = samples.clip(-1, 1)
    return (samples * 32767).astype("<i2") if encoding == "s16le" else samples.astype("<f4")


def read(data, encoding, channels=1, cuts=()):
    pcm, parts = Pcm(encoding, channels), []
    for part in np.split(np.frombuffer(data, np.uint8), sorted(cuts)):
        pcm.held += part.tobytes()
        parts.append(pcm.take())
    return np.concatenate(parts)


@given(
    SOUNDS | st.just(np.sign(np.sin(np.arange(RATE) / 9))),
    st.floats(0, 1) | st.just(50),
    st.sampled_from([0, 0.44]),
    st.sampled_from([[1], [1, 1], [1, 0], [0, 1], [1, -1]]),
    st.sampled_from(["s16le", "f32le"]),
    CUTS,
)
def test_samples_come_through_however_they_are_cut(sound, gain, offset, mix, encoding, cuts):
    samples = stored(np.outer(sound * gain + offset, mix), encoding)
    assert np.array_equal(read(samples.tobytes(), encoding, len(mix), cuts), samples)


@given(SOUNDS, st.floats(0.02, 1), st.permutations(["s16le", "f32le"]), CUTS)
def test_the_other_encoding_is_refused_after_any_silence(sound, gain, encodings, cuts):
    sent, declared = encodings
    data = stored(np.r_[np.zeros(RATE), sound * gain], sent).tobytes()
    with pytest.raises(AudioError, match=f"look like {sent}"):
        read(data, declared, cuts=cuts)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.webm", "libopus"), ("a.flac", "flac"), ("a.m4a", "aac")],
)
def test_a_file_is_not_pcm(tmp_path, name, codec):
    with pytest.raises(AudioError, match="audio file"):
        read(encode(tmp_path / name, WOMAN, codec, 48000).read_bytes(), "s16le")
