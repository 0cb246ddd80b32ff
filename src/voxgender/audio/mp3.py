"""What an MP3 file's tags and headers tell, and FFmpeg does not."""

import re
from typing import IO

_KILOBITS = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)
_FRAME_COUNT = re.compile(
    rb"(?:(?:Xing|Info)...[\x01\x03\x05\x07\t\x0b\r\x0f]|VBRI.{10})(....)", re.S
)
_PADDING = 4  # frames that a header may count and a decoder drops


def tag_bytes(data: bytes) -> int:
    """The size of the ID3 tags that the data begins with: of version 1, 2, or one of each."""
    old = 128 * data.startswith(b"TAG")
    if not data.startswith(b"ID3", old):
        return old
    return old + 10 + sum(byte << 7 * (3 - i) for i, byte in enumerate(data[old + 6 : old + 10]))


def is_cut_short(file: IO[bytes], rate: int, decoded: float, last: bytes) -> bool:
    """By the count of frames in its first frame, or else by its last packet.

    FFmpeg's own duration will not do: it is a guess once anything follows the counted frames.
    """
    file.seek(0)
    file.seek(tag_bytes(file.read(10)))
    if not (count := _FRAME_COUNT.search(file.read(64))):
        return _is_part_of_a_frame(last, rate)
    frames = int.from_bytes(count[1], "big") - _PADDING
    return decoded * rate < frames * (1152 if rate >= 32_000 else 576)


def _is_part_of_a_frame(packet: bytes, rate: int) -> bool:
    """A layer III frame's header gives its bit rate, and so its size."""
    if len(packet) < 4 or packet[0] != 0xFF or packet[1] & 0xE6 != 0xE2:
        return False
    first_version = bool(packet[1] & 0x08)
    kilobits = _KILOBITS[first_version][packet[2] >> 4]
    return len(packet) < (144_000 if first_version else 72_000) * kilobits // rate
