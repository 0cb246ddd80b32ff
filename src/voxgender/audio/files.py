"""Python files as FFmpeg should see them."""

import io
import select
from typing import IO

from voxgender.audio.joins import Lookout
from voxgender.audio.wavpack import LAST

_AHEAD = 1 << 17  # bytes; more than FFmpeg holds back, so a burst's end is always seen coming
_TAGS = 1 << 22  # bytes; room for a cover picture


class Pipe:
    """Hands over what has arrived without waiting for more, and tells when it is running dry."""

    def __init__(self, head: bytes, file: IO[bytes]) -> None:
        self._file, self._held, self._ended = file, bytearray(head), False
        self.size, self.last = len(head), head[-LAST:]
        self.drained = True
        self.lookout = Lookout(head)

    def read(self, size: int) -> bytes:
        while len(self._held) < _AHEAD and not self._ended and (not self._held or self._ready()):
            data = getattr(self._file, "read1", self._file.read)(size)
            self._held += data
            self.size, self._ended = self.size + len(data), not data
            self.last = (self.last + data[-LAST:])[-LAST:]
            self.lookout.see(data, self.size)
        self.drained = len(self._held) < _AHEAD and not self._ended
        data = bytes(self._held[:size])
        del self._held[:size]
        return data

    def _ready(self) -> bool:
        try:
            return bool(select.select([self._file], [], [], 0.001)[0])
        except OSError, TypeError, ValueError:  # it has no descriptor that can be asked
            return False


def last_bytes(file: IO[bytes], count: int) -> bytes:
    file.seek(max(0, file.seek(0, io.SEEK_END) - count))
    return file.read()


def ending(source: IO[bytes] | Pipe) -> tuple[int, bytes]:
    """The size and the last bytes. A pipe may never end, so it is read only as far as tags go."""
    if isinstance(source, Pipe):
        limit = source.size + _TAGS
        while source.size < limit and source.read(_AHEAD):
            pass
        return source.size, source.last
    last = last_bytes(source, LAST)
    return source.tell(), last


class Nameless:
    """Hides a file's name, so that its content alone decides the format."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read, self.tell, self._seek = file.read, file.tell, file.seek

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._seek(offset, whence)
        except OSError, ValueError, OverflowError:  # a damaged header points outside the file
            return -1
