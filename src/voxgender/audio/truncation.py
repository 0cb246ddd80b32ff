"""Whether a file ends before its own headers say that it should."""

import io
from typing import IO, Literal

import av

from voxgender.audio import ogg

_BYTE_ORDERS: dict[bytes, Literal["little", "big"]] = {b"RIFF": "little", b"FORM": "big"}
_UNSET_SIZE = 0x7FFF_0000  # recorders that write to a pipe put a size from here up, or 0
_SLACK = 0.25  # seconds of encoder padding that a header may count and a decoder drops
_MP3_KILOBITS = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)
# These state their length. For the others FFmpeg guesses it from the bit rate.
_STATED_LENGTH = ("mp3", "flac", "mov", "matroska", "avi", "asf", "wv", "ape", "caf", "au")


def lacks_declared_bytes(head: bytes, size: int) -> bool:
    """WAV, AIFF and AVI files begin by stating their size."""
    order = _BYTE_ORDERS.get(head[:4])
    return order is not None and size < int.from_bytes(head[4:8], order) < _UNSET_SIZE


def is_cut_short(
    file: IO[bytes], container: av.container.InputContainer, decoded: float, last: bytes
) -> bool:
    """Compare a fully decoded, seekable file with its declared size, last page or duration.

    `last` is its last packet.
    """
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    head = file.read(12)
    if head[:4] in _BYTE_ORDERS:
        return lacks_declared_bytes(head, size)
    if head[:4] == b"OggS":
        return ogg.ends_inside_a_page(file)
    name = container.format.name.split(",")[0]
    if name == "mp3" and not _has_frame_count(file, head):
        return _is_part_of_a_frame(last, container.streams.audio[0].codec_context.rate)
    if name not in _STATED_LENGTH:
        return False
    return decoded < declared_seconds(container) - _SLACK


def _is_part_of_a_frame(packet: bytes, rate: int) -> bool:
    """A layer III frame's header gives its bit rate, and so its size."""
    if len(packet) < 4 or packet[0] != 0xFF or packet[1] & 0xE6 != 0xE2:
        return False
    first_version = bool(packet[1] & 0x08)
    kilobits = _MP3_KILOBITS[first_version][packet[2] >> 4]
    return len(packet) < (144_000 if first_version else 72_000) * kilobits // rate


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
