"""Whether a file ends where its own headers say that it should."""

import io
from typing import IO

import av

from voxgender.audio import mp3, ogg, riff

_SLACK = 0.25  # seconds of encoder padding that a header may count and a decoder drops
# These state their length. For the others FFmpeg guesses it from the bit rate.
_STATED_LENGTH = ("flac", "mov", "matroska", "asf", "wv", "ape", "caf", "au")


def is_cut_short(
    file: IO[bytes], container: av.container.InputContainer, decoded: float, last: bytes
) -> bool:
    """Compare a fully decoded, seekable file with its declared size, last page or duration.

    `last` is its last packet.
    """
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(riff.HEAD)
    if riff.has_size(head):
        return riff.lacks_stated_bytes(head, size)
    if head[:4] == b"OggS":
        return ogg.ends_inside_a_page(file)
    name = container.format.name.split(",")[0]
    if name == "mp3":
        return mp3.is_cut_short(file, container.streams.audio[0].codec_context.rate, decoded, last)
    return name in _STATED_LENGTH and decoded < declared_seconds(container) - _SLACK


def declared_seconds(container: av.container.InputContainer) -> float:
    stream = container.streams.audio[0]
    begins = float((stream.start_time or 0) * (stream.time_base or 0))
    if clock := stream.metadata.get("DURATION"):  # Matroska's way, as H:M:S
        parts = reversed(clock.split(":"))
        return sum(float(part) * 60**place for place, part in enumerate(parts)) - begins
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration and len(container.streams) == 1:
        return container.duration / av.time_base - begins
    return 0.0
