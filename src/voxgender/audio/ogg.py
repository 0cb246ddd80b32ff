"""What an Ogg file's last page tells, and FFmpeg does not."""

from typing import IO

from voxgender.audio.files import last_bytes

_PAGE_MAX = 65_307  # bytes
_HEADER, _SERIAL = 27, slice(14, 18)  # bytes of a page


def _last_page(file: IO[bytes]) -> bytes:
    tail = last_bytes(file, _PAGE_MAX)
    return tail[tail.rfind(b"OggS\0") :]


def ends_inside_a_page(file: IO[bytes]) -> bool:
    page = _last_page(file)
    if len(page) < _HEADER:
        return True
    body = _HEADER + page[_HEADER - 1]
    return len(page) < body + sum(page[_HEADER:body])


def is_single(file: IO[bytes]) -> bool:
    """Whether it is Ogg, and ends with the stream that it begins with. Keeps the file's place."""
    place = file.tell()
    file.seek(0)
    first = file.read(_HEADER)
    single = first.startswith(b"OggS") and first[_SERIAL] == _last_page(file)[_SERIAL]
    file.seek(place)
    return single
