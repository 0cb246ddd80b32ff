"""Files joined end to end, in the formats of which FFmpeg reads only the first."""

import re
from typing import IO

from voxgender.audio import riff

_OPENINGS = [
    re.compile(opening, re.S)
    for opening in (
        rb"RIFF....WAVE",
        rb"RF64....WAVE",
        rb"riff\x2e\x91\xcf\x11",  # Wave64
        rb"FORM....AIF[FC]",
        rb"\0\0\0.ftyp",  # MP4 and its relatives
        rb"FLV\x01.\0\0\0\x09",
        rb"caff\0\x01\0\0",
        rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",  # Windows Media
        rb"TTA1[\x01\x02]\0",
        rb"Creative Voice File",
    )
]
_REACH = 1 << 24  # bytes; an index, tags and pictures may lie between one file's sound and the next
_LONGEST = 32  # bytes; more than any opening


def _opening(head: bytes) -> re.Pattern[bytes] | None:
    return next((opening for opening in _OPENINGS if opening.match(head)), None)


def begins_again(head: bytes, file: IO[bytes], after: int) -> bool:
    """Whether a second file of the same format follows the first `after` bytes."""
    if not (opening := _opening(head)):
        return False
    file.seek(after)
    return bool(opening.search(file.read(_REACH)))


class Lookout:
    """A pipe cannot be searched afterwards, so this watches its bytes as they pass."""

    def __init__(self, head: bytes) -> None:
        # WAV and its relatives are bulky to search, and their stated size gives a join away.
        self._opening = None if riff.has_size(head) else _opening(head)
        self._tail = b""
        self.latest = 0  # bytes into the pipe, where the last file began
        self.see(head, len(head))

    def see(self, data: bytes, end: int) -> None:
        if self._opening:
            data = self._tail + data
            for found in self._opening.finditer(data):
                self.latest = end - len(data) + found.start()
            self._tail = data[-_LONGEST:]
