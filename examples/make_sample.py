"""Synthesises sample.mp3: a woman, music, then a man. Nobody was recorded for it.

Needs `pip install piper-tts huggingface_hub`. The voices are Piper's ljspeech and john, which
were trained on public-domain recordings.
"""

from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice

RATE = 22_050
LINES = {
    "ljspeech": "Good morning, and welcome to the programme. Today we ask who gets to speak on "
    "the radio, and for how long.",
    "john": "Thank you. We listened to five hundred hours of broadcasts, and the answer may "
    "well surprise some of you.",
}


def speak(name: str) -> np.ndarray:
    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    files = [hf_hub_download("rhasspy/piper-voices", stem + suffix) for suffix in ("", ".json")]
    chunks = PiperVoice.load(*files).synthesize(LINES[name])
    return np.concatenate([chunk.audio_float_array for chunk in chunks])


def music() -> np.ndarray:
    """Four plucked chords."""
    beat, time = RATE // 4, np.arange(RATE) / RATE
    chords = [(0, 7, 12, 16), (-5, 7, 11, 14), (-3, 9, 12, 16), (-7, 5, 9, 12)]
    notes = [chord[step] for chord in chords for step in (0, 1, 2, 3, 2)]
    out = np.zeros(len(notes) * beat + RATE)
    for index, note in enumerate(notes):
        turns = 2 * np.pi * 220 * 2 ** (note / 12) * time
        tone = sum(np.sin(k * turns) * np.exp(-(3 + k) * time) / k for k in range(1, 9))
        out[index * beat :][:RATE] += tone * np.minimum(200 * time, 1)
    return out[: -RATE // 2] / np.abs(out).max()


if __name__ == "__main__":
    samples = 0.7 * np.concatenate([speak("ljspeech"), music(), speak("john")]).astype(np.float32)
    with av.open(str(Path(__file__).with_name("sample.mp3")), "w") as container:
        stream = container.add_stream("libmp3lame", RATE, layout="mono", bit_rate=40_000)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
