"""Files joined end to end, in the formats of which FFmpeg reads only the first."""

import re
from typing import IO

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


def begins_again(head: bytes, file: IO[bytes], after: int) -> bool:
    """Whether a second file of the same format follows the first `after` bytes."""
    for opening in _OPENINGS:
        if opening.match(head):
            file.seek(after)
            return bool(opening.search(file.read(_REACH)))
    return False
