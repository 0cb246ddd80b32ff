"""The audit as a page, with excerpts to play."""

import base64
import io

import av
import numpy as np

from voxgender.audio import Audio, load
from voxgender.audit import Suspect
from voxgender.corpus import Clip, Corpus
from voxgender.errors import AudioError
from voxgender.reports import render_page
from voxgender.results import Record

_EXCERPT = 8.0  # seconds
_MOST_EXCERPTS = 300  # about 10 MB


def audit_page(corpus: Corpus, suspects: list[Suspect], balance: list[Record]) -> str:
    wanted = [clip for suspect in suspects for clip in suspect.listen][:_MOST_EXCERPTS]
    sounds = {id(clip): _excerpt(clip) for clip in wanted}
    entries = [
        (s.record, [(clip.path, sounds.get(id(clip))) for clip in s.listen]) for s in suspects
    ]
    return render_page("audit.html", corpus=corpus, entries=entries, balance=balance)


def _excerpt(clip: Clip) -> str | None:
    """The start of the clip as a data URL of MP3, which every browser plays."""
    try:
        end = min(clip.end or np.inf, clip.start + _EXCERPT)
        samples, rate = load(Audio(clip.path, start=clip.start, end=end))
    except AudioError:
        return None
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp3") as container:
        stream = container.add_stream("libmp3lame", rate, layout="mono", bit_rate=32_000)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1)[None], "flt", "mono")
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return f"data:audio/mpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
