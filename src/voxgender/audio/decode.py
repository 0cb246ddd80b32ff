"""Media files to raw blocks, through FFmpeg's libraries."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

import av
import numpy as np

from voxgender.audio import ogg, riff
from voxgender.audio.clock import Clock
from voxgender.audio.convert import Samples, check_rate, to_float
from voxgender.audio.files import Nameless, Pipe
from voxgender.audio.losses import Losses, declared_seconds
from voxgender.errors import AudioError

Block = tuple[Samples, int]  # (channels, samples) and their rate

# Playlists and the like name other files and hosts. Only self-contained formats are opened, and
# no protocol is allowed, so FFmpeg can read nothing but the bytes that it is handed.
_OPTIONS = {
    "format_whitelist": (
        "aac,ac3,aiff,amr,amrnb,amrwb,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,ircam,loas,"
        "matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,rm,shn,sox,truehd,tta,voc,"
        "w64,wav,wtv,wv"
    ),
    "protocol_whitelist": "none",
}
_FOLLOW_TRACK = {"merge_pmt_versions": "1"}  # when a broadcast moves its sound to another PID
# By default FFmpeg holds back seconds of a pipe, and searches a WAV file for another format hidden
# in its samples, which costs more than analysing a clip.
_QUICK_START = {"analyzeduration": "200000", "max_probe_packets": "1"}
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]")
_BLOCK = 1 << 18  # samples, over all channels
_PIPE_BLOCKS_PER_SECOND = 5
_SEEK_FROM = 60.0  # seconds; decoding up to an earlier start is as quick as seeking


class Decoder(contextlib.ExitStack):
    """The first audio track of an open media file."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self.position = 0.0  # seconds, where the next block begins
        self.warning: str | None = None
        try:
            self._open(file)
        except BaseException:
            self.close()
            raise

    def _open(self, file: IO[bytes]) -> None:
        if isinstance(file.read(0), str):
            raise AudioError("the file is open in text mode: open it with 'rb'")
        self.piped = not (hasattr(file, "seekable") and file.seekable())
        if not self.piped:
            file.seek(0)
        head = file.read(riff.HEAD)
        if not head:
            raise AudioError("the file is empty")
        if self.piped and head[4:8] == b"ftyp":  # MP4 may keep its index at the very end
            piped, file = file, self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            file.write(head)
            shutil.copyfileobj(piped, file)
            self.piped = False
        overruns = not self.piped and riff.overruns(head, file)
        # If it can seek, FFmpeg takes silence past a WAV file's stated end for millions of chunks.
        self._seekable = not (self.piped or overruns)
        if self._seekable:
            file.seek(0)
        quick, endless = self.piped or riff.is_wave(head), overruns or riff.is_unsized(head)
        self._file, self._pipe = file, Pipe(head, file)
        try:
            container = av.open(
                Nameless(file) if self._seekable else self._pipe,
                "r",
                container_options=_OPTIONS | (_QUICK_START if quick else {}),
                # PyAV warns of container options that a format lacks, but not of these.
                options=_FOLLOW_TRACK | {"ignore_length": str(int(endless))},
                buffer_size=1 << 16,
            )
        except av.FFmpegError:
            raise AudioError(_why_unreadable(head, self.piped)) from None
        self._container = self.enter_context(container)
        if not container.streams.audio:
            raise AudioError("the file has no audio track")
        self._stream = container.streams.audio[0]
        if self._stream.codec_context is None:
            raise AudioError("the audio track uses an unknown codec")
        self._stream.codec_context.thread_count = 1
        self._clock = Clock(container)
        self._losses = Losses(container, head, self._pipe if self.piped else file)

    @property
    def live(self) -> bool:
        """Whether reading has caught up with whatever is writing to the pipe."""
        return self.piped and self._pipe.drained

    @property
    def declared_seconds(self) -> float:
        """What the headers say, or 0. For a bare stream of frames this is only a guess."""
        guessed = self._container.format.name in ("mp3", "aac", "mpeg", "mpegts")
        return 0.0 if guessed else declared_seconds(self._container)

    def skip_towards(self, seconds: float) -> None:
        """Move to shortly before a time, if the file allows it; `position` tells where."""
        stream = self._stream
        if not self._seekable or seconds < _SEEK_FROM or not stream.time_base:
            return
        if self._clock.may_reset and not ogg.is_single(self._file):
            return  # in recordings joined end to end, a timestamp may come round again
        with contextlib.suppress(av.FFmpegError):
            origin = stream.start_time or 0
            if self._container.streams.video:  # a late track may claim to start with the picture
                origin = max(origin, next(self._container.demux(stream)).pts or 0)
            origin -= round(self._clock.delay(origin) / stream.time_base)
            self._container.seek(origin + int((seconds - 2) / stream.time_base), stream=stream)
            first = next(self._container.demux(stream))
            if first.pts is not None and first.duration is not None:
                due = first.pts + first.duration
                if (position := float((due - origin) * stream.time_base)) <= seconds:
                    self.position = position
                    self._clock.resume(float(due * stream.time_base))
                    return
            self._container.seek(0)  # it landed at an unknown time, or beyond a hole in the track

    def blocks(self) -> Iterator[Block]:
        """Yield blocks to the end of the file, then note in `warning` if any is missing."""
        began = self.position
        for block, rate in self._pooled():
            yield block, rate
            self.position += block.shape[1] / rate
        if self.position == began == 0:
            raise AudioError("no audio could be decoded: the file is empty or damaged")
        if self._clock.went_back:
            self._losses.timestamps_went_back()
        delay = self._clock.delay(self._stream.start_time)
        self.warning = self._losses.warning(self.position, delay)

    def _pooled(self) -> Iterator[Block]:
        """Gather frames in C: a call into NumPy for each would cost more than decoding it.

        This loop runs 140,000 times for an hour of MP3, and sets the pace of the whole program.
        """
        pool, size = av.AudioFifo(), 0
        decode = self._stream.codec_context.decode
        may_have_gaps, missing_before = self._clock.may_have_gaps, self._clock.missing_before
        vorbis = self._stream.codec_context.name == "vorbis"
        for packet in self._packets():
            if vorbis and packet.has_sidedata("new_extradata"):
                decode = _next_vorbis_decoder(packet).decode
            try:
                frames = decode(packet)
            except av.FFmpegError:
                self._losses.no_audio_in(bytes(packet), failed=True)
                continue
            if not frames:
                self._losses.no_audio_in(bytes(packet), failed=False)
            for frame in frames:
                if may_have_gaps and (missing := missing_before(frame)):
                    yield from _drain(pool)
                    yield from _silence(missing, frame)
                frame.pts = None
                try:
                    pool.write(frame)
                except ValueError:  # broadcasts and joined files change rate or layout midway
                    yield from _drain(pool)
                    pool, size = av.AudioFifo(), 0
                    pool.write(frame)
                if not size:
                    rate, channels = check_rate(frame.rate), frame.layout.nb_channels
                    size = rate // _PIPE_BLOCKS_PER_SECOND if self.piped else _BLOCK // channels
            if size and pool.samples >= size:
                yield from _drain(pool)
        yield from _drain(pool)

    def _packets(self) -> Iterator[av.Packet[av.AudioStream]]:
        losses = self._losses
        try:
            for packet in self._container.demux(self._stream):
                if packet.size:
                    losses.last, losses.reached = packet, packet.pos or losses.reached
                yield packet
        except av.FFmpegError:
            losses.unreadable()


def _next_vorbis_decoder(packet: av.Packet[av.AudioStream]) -> av.AudioCodecContext:
    """Each of a chain of Ogg files has its own codebooks, but FFmpeg keeps to the first."""
    decoder = av.AudioCodecContext.create("vorbis", "r")
    decoder.extradata = bytes(packet.get_sidedata("new_extradata"))
    return decoder


def _silence(seconds: float, like: av.AudioFrame) -> Iterator[Block]:
    rate, channels = check_rate(like.rate), like.layout.nb_channels
    for left in range(round(seconds * rate), 0, -_BLOCK):
        yield np.zeros((channels, min(left, _BLOCK)), np.float32), rate


def _drain(pool: av.AudioFifo) -> Iterator[Block]:
    if (frame := pool.read()) is None:
        return
    channels = frame.layout.nb_channels
    if frame.format.is_planar and channels >= 8:  # PyAV misreads this many planes
        (frame,) = av.AudioResampler("flt").resample(frame)
    samples = frame.to_ndarray()
    yield (
        to_float(samples if frame.format.is_planar else samples.reshape(-1, channels).T),
        frame.rate,
    )


def _why_unreadable(head: bytes, piped: bool) -> str:
    if head.startswith(_PLAYLISTS):
        return "a playlist, not audio: name the recordings themselves"
    if head[4:8] == b"ftyp":
        return "an MP4 file without its index: it is truncated or damaged"
    if piped and head.startswith(b"wvpk"):
        return "WavPack with over two channels or a rare rate cannot be piped: name the file"
    return "not audio or video in a known format, or damaged"
