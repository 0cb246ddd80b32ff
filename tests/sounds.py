"""Audio for tests, made from the repository's sample."""

import wave
from pathlib import Path

import av
import numpy as np
import soxr

from voxgender.audio import RATE, load

SAMPLE = Path(__file__).parents[1] / "examples" / "sample.mp3"
WHOLE = load(SAMPLE)[0]
WOMAN, MUSIC, MAN = WHOLE[: 6 * RATE], WHOLE[8 * RATE : 12 * RATE], WHOLE[13 * RATE : 19 * RATE]


def write_wav(path, samples, rate=RATE):
    """16-bit, from (samples,) or (samples, channels)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((np.size(samples[0]), 2, rate, 0, "NONE", ""))
        file.writeframes(pcm(samples))
    return path


def pcm(samples):
    return (np.clip(samples, -1, 1) * 32767).round().astype("<i2").tobytes()


def encode(
    path, samples, codec, rate=RATE, layout="mono", container=None, video=0, delay=0, **options
):
    """Write 16 kHz samples, the same in every channel; None makes a video without sound.

    `video` is the seconds of picture, and the sound starts `delay` seconds after it.
    """
    bits = 96_000 if codec == "libmp3lame" else 128_000  # PyAV 19.2 cannot flush MP3 at 128 kb/s
    with av.open(str(path), "w", container, options=options) as out:
        audio = (
            None if samples is None else out.add_stream(codec, rate, layout=layout, bit_rate=bits)
        )
        if video:
            pictures = out.add_stream("mpeg4", 5, width=32, height=32)
            for _ in range(5 * video):
                out.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))))
            out.mux(pictures.encode(None))
        if audio:
            packed = np.repeat(
                soxr.resample(samples, RATE, rate), av.AudioLayout(layout).nb_channels
            )
            frame = av.AudioFrame.from_ndarray(packed[None], "flt", layout)
            frame.sample_rate, frame.pts = rate, delay * rate
            out.mux([*audio.encode(frame), *audio.encode(None)])
    return path


def speakers_tree(root, speakers=4, clips=3):
    """female/ and male/ with a folder per speaker: the sample's voices at different speeds."""
    for gender, voice in (("female", WOMAN), ("male", MAN)):
        for speaker in range(speakers):
            altered = soxr.resample(voice, RATE * (0.97 + 0.02 * speaker), RATE)
            for clip in range(clips):
                part = altered[clip * RATE :][: 5 * RATE // 2]
                write_wav(root / gender / f"s{speaker}" / f"{clip}.wav", part)
    return root
