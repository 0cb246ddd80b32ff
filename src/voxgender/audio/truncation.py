"""Whether a file ends before its own headers say that it should."""

import io
import struct
from typing import IO

import av

_OGG_PAGE_MAX = 65_307  # bytes
_UNSET_SIZE = 0x7FFF_0000  # recorders that write to a pipe put a size from here up, or 0
_SLACK = 0.25  # seconds of encoder padding that a header may count and a decoder drops
# These state their length. For the others FFmpeg guesses it from the bit rate.
_STATED_LENGTH = ("mp3", "flac", "mov", "matroska", "avi", "asf", "wv", "ape", "caf", "au")


def is_cut_short(file: IO[bytes], container: av.container.InputContainer, decoded: float) -> bool:
    """Compare a fully decoded, seekable file with its declared size, last page or duration."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(12)
    if head[:4] in (b"RIFF", b"FORM"):
        (declared,) = struct.unpack("<I" if head[:4] == b"RIFF" else ">I", head[4:8])
        return size < declared < _UNSET_SIZE
    if head[:4] == b"OggS":
        file.seek(max(0, size - _OGG_PAGE_MAX))
        return _ends_inside_a_page(file.read())
    name = container.format.name.split(",")[0]
    if name not in _STATED_LENGTH or (name == "mp3" and not _has_frame_count(file, head)):
        return False
    return decoded < declared_seconds(container) - _SLACK


def _ends_inside_a_page(tail: bytes) -> bool:
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return True
    body = 27 + page[26]
    return len(page) < body + sum(page[27:body])


def _has_frame_count(file: IO[bytes], head: bytes) -> bool:
    """Look for the Xing, Info or VBRI header, in the first frame after any ID3 tag."""
    tag = sum(byte << 7 * (3 - i) for i, byte in enumerate(head[6:10]))
    file.seek(10 + tag if head[:3] == b"ID3" else 0)
    frame = file.read(64)
    return any(mark in frame for mark in (b"Xing", b"Info", b"VBRI"))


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
