"""WAV and its relatives begin by stating their size, and do not always keep to it."""

import io
from typing import IO, Literal

HEAD = 28  # bytes that hold the size, in any of these formats
# By the first four bytes: where the size is, and its byte order.
_SIZES: dict[bytes, tuple[slice, Literal["little", "big"]]] = {
    b"RIFF": (slice(4, 8), "little"),
    b"FORM": (slice(4, 8), "big"),
    b"RF64": (slice(20, 28), "little"),
    b"BW64": (slice(20, 28), "little"),
    b"riff": (slice(16, 24), "little"),
}
_UNCOUNTED = 8  # bytes before a WAV file's count begins
_SLACK = 4096  # bytes of headers or padding, which writers count in different ways
_NOT_SAMPLES = (b"RIFF", b"RF64", b"LIST", b"ID3", b"id3 ", b"TAG", b"APETAGEX")


def has_size(head: bytes) -> bool:
    return head[:4] in _SIZES


def is_wave(head: bytes) -> bool:
    return has_size(head) and head[8:12] == b"WAVE"


def _stated(head: bytes) -> int | None:
    """A recorder that cannot know the size states next to nothing, or about the most it can."""
    if not has_size(head):
        return None
    place, order = _SIZES[head[:4]]
    size, most = int.from_bytes(head[place], order), 256 ** len(head[place])
    unknown = size < _SLACK or min(abs(size - most // 2), most - size) <= 1 << 16
    return None if unknown else size


def lacks_stated_bytes(head: bytes, size: int) -> bool:
    return size < (_stated(head) or 0)


def has_unstated_bytes(head: bytes, size: int) -> bool:
    """AVI is exempt: it states the size of its first gigabyte alone."""
    return head[8:12] != b"AVI " and size > (_stated(head) or size) + _SLACK


def is_unsized(head: bytes) -> bool:
    return is_wave(head) and _stated(head) is None


def overruns(head: bytes, file: IO[bytes]) -> bool:
    """Whether a WAV file's samples go on past its stated end.

    They do when the recorder was stopped before it could update the header, or passed 4 GB.
    """
    place, sequel = file.tell(), b""
    if is_wave(head) and has_unstated_bytes(head, file.seek(0, io.SEEK_END)):
        file.seek((_stated(head) or 0) + _UNCOUNTED)
        sequel = file.read(HEAD)
    file.seek(place)
    return bool(sequel) and not sequel.lstrip(b"\0").startswith(_NOT_SAMPLES)
