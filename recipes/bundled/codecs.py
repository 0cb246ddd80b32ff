"""Round trips through real codecs, by the ffmpeg command."""

import subprocess

import numpy as np

from voxgender.audio import RATE, Samples, load

TELEPHONE = "-ar 8000 -c:a libgsm_ms -f wav"
CODECS = [
    TELEPHONE,
    "-ar 8000 -c:a g726 -b:a 16k -f wav",
    "-ar 8000 -c:a pcm_mulaw -f wav",
    "-ar 8000 -c:a libspeex -cbr_quality 3 -f ogg",
    "-ar 8000 -c:a libmp3lame -b:a 8k -f mp3",
    "-c:a libopus -b:a 8k -compression_level 0 -f ogg",
    "-c:a libmp3lame -b:a 16k -f mp3",
    "-c:a libmp3lame -b:a 32k -f mp3",
    "-c:a aac -aac_coder fast -b:a 16k -f adts",
    "-c:a mp2 -b:a 24k -f mp2",
]


def through_codec(clips: list[Samples], codec: str) -> list[Samples]:
    """Encode and decode the clips in one go. A codec may delay them by up to 70 ms."""
    joined = np.concatenate([clip * (0.7 / np.abs(clip).max(initial=1e-6)) for clip in clips])
    command = f"ffmpeg -v error -f f32le -ar {RATE} -i - {codec} -".split()
    data = joined.astype(np.float32).tobytes()
    decoded = load(subprocess.run(command, input=data, capture_output=True, check=True).stdout)[0]
    decoded = np.pad(decoded, (0, max(0, len(joined) - len(decoded))))
    return np.split(decoded, np.cumsum([len(clip) for clip in clips]))[:-1]
