"""Whether any of a file's sound went unheard, and why."""

import io
from typing import IO

import av

from voxgender.audio import joins, mp3, ogg, riff, wavpack
from voxgender.audio.files import Pipe, ending

_SLACK = 0.25  # seconds of encoder padding that a header may count and a decoder drops
# These state their length. For the others FFmpeg guesses it from the bit rate.
_STATED_LENGTH = ("flac", "mov", "matroska", "asf", "wv", "ape", "caf", "au")
# An MPEG stream may go on for this long after its sound, and for this many bytes.
_TAIL_SECONDS, _TAIL_BYTES = 10.0, 1 << 17
_JOINED = "it is several files in one"


class Losses:
    """Told of what happens while a file is decoded, and asked for a warning at its end."""

    def __init__(
        self, container: av.container.InputContainer, head: bytes, source: IO[bytes] | Pipe
    ) -> None:
        self._container, self._head, self._source = container, head, source
        self._name = container.format.name.split(",")[0]
        self._damage: str | None = None
        self._tag_left = 0  # bytes
        self.last: av.Packet[av.AudioStream] | None = None
        self.reached = 0  # bytes into the file, at the last packet that tells its place

    def unreadable(self) -> None:
        if self._name == "wv" and self.last:
            size, last = ending(self._source)
            if wavpack.is_only_tags(size - self.reached - self.last.size, last):
                return
        self._damage = "truncated or damaged: the file could not be read to its end"

    def timestamps_went_back(self) -> None:
        if self._name == "nut":  # FFmpeg takes the next file's header for frames
            self._damage = "damaged: its timestamps go back, as in files joined end to end"

    def no_audio_in(self, packet: bytes, failed: bool) -> None:
        """MP3 files joined end to end have tags in their midst, which may fill many packets."""
        self._tag_left = max(self._tag_left, mp3.tag_bytes(packet))
        if failed and packet and not self._tag_left:
            self._damage = "damaged or truncated: some audio could not be decoded"
        self._tag_left = max(0, self._tag_left - len(packet))

    def warning(self, end: float, delay: float) -> str | None:
        """The track began `delay` seconds into the file, and was decoded up to `end`."""
        source = self._source
        size = source.size if isinstance(source, Pipe) else source.seek(0, io.SEEK_END)
        if cause := self._why_unread(size, end):
            return f"only the first {end:.1f} s were read: {cause}"
        if self._is_cut_short(size, end - delay):
            return f"truncated: the audio ends early, at {end:.1f} s"
        return self._damage

    def _is_cut_short(self, size: int, decoded: float) -> bool:
        if riff.has_size(self._head):
            return riff.lacks_stated_bytes(self._head, size)
        if isinstance(file := self._source, Pipe):
            return False
        if self._name == "ogg":
            return ogg.ends_inside_a_page(file)
        if self._name == "mp3":
            rate = self._container.streams.audio[0].codec_context.rate
            return mp3.is_cut_short(file, rate, decoded, bytes(self.last or b""))
        return self._name in _STATED_LENGTH and decoded < declared_seconds(self._container) - _SLACK

    def _why_unread(self, size: int, end: float) -> str | None:
        if self._name in ("mpeg", "mpegts"):
            tail = size - self.reached
            if tail > _TAIL_BYTES and tail * end > self.reached * _TAIL_SECONDS:
                return "the stream goes on without its first audio track"
        elif isinstance(self._source, Pipe):
            if 0 < self.reached < self._source.lookout.latest:
                return _JOINED
            if riff.has_unstated_bytes(self._head, size):
                return "the pipe holds more than its header states"
        elif self.reached and joins.begins_again(self._head, self._source, self.reached):
            return _JOINED
        return None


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
