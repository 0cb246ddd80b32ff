import array
import dataclasses
import itertools
import json
import os
import pickle
import subprocess
import sys
import tracemalloc
from collections import deque

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sounds import MAN, MUSIC, RATE, SAMPLE, WHOLE, WOMAN, pcm
from voxgender import AudioError, ModelError, Recognizer, Turn
from voxgender.audio import Audio
from voxgender.model_folder import BUNDLED, ModelFolder
from voxgender.segmentation import Segmenter, Smoothing, evidence_of


def test_the_sample_is_a_woman_music_and_a_man(recognizer):
    timeline = recognizer.segment(SAMPLE)
    assert [segment.label for segment in timeline] == ["female", "music", "male"]
    assert [segment.start for segment in timeline] == pytest.approx([0, 7, 12.5], abs=0.4)
    assert timeline.female_share == pytest.approx(0.5, abs=0.04)
    assert recognizer.predict(SAMPLE).label == "mixed"
    with pytest.raises(dataclasses.FrozenInstanceError):
        timeline[0].label = "male"


def not_speech():
    time, rng = np.arange(5 * RATE) / RATE, np.random.default_rng(0)
    yield "silence", np.zeros(RATE)
    yield "one sample", np.ones(1)
    yield "offset", np.full(RATE, 0.3)
    yield "white noise", rng.normal(0, 0.1, len(time))
    yield "rumble", rng.normal(0, 0.001, len(time)).cumsum()
    yield "music", MUSIC
    for hertz in (50, 120, 220, 1000):
        yield f"{hertz} Hz", 0.3 * np.sin(2 * np.pi * hertz * time)
        yield f"{hertz} Hz buzz", 0.3 * (hertz * time % 1 - 0.5)


@pytest.mark.parametrize(("name", "samples"), list(not_speech()), ids=[n for n, _ in not_speech()])
def test_what_is_not_speech_gets_no_gender(recognizer, name, samples):
    result = recognizer.predict(samples, RATE)
    assert (result.label, result.p_female, result.speech_seconds) == ("no_speech", None, 0)


def test_speech_over_music_is_speech(recognizer):
    assert recognizer.predict(MAN + 0.4 * np.resize(MUSIC, len(MAN)), RATE).label == "male"


def test_level_does_not_matter_even_within_a_file(recognizer):
    loud = recognizer.predict(WOMAN, RATE)
    assert recognizer.predict(WOMAN / 32, RATE).p_female == pytest.approx(loud.p_female, abs=0.002)
    timeline = recognizer.segment(np.concatenate([MAN, WOMAN / 50]), RATE)
    assert timeline.seconds("female") == pytest.approx(loud.speech_seconds, abs=0.5)


@settings(max_examples=12)
@given(st.lists(st.floats(0, 1), max_size=40), st.sampled_from([8000, 16000, 44100]), st.booleans())
def test_any_chunking_gives_the_files_answer(recognizer, cuts, rate, stereo):
    samples = soxr.resample(np.tile(WHOLE, 2), RATE, rate)
    samples = np.column_stack([samples, -samples]) if stereo else samples
    stream, segments = recognizer.listen(rate, 1 + stereo), []
    for chunk in np.split(samples, sorted(int(cut * len(samples)) for cut in cuts)):
        segments += stream.feed(chunk)
    assert segments + stream.finish() == list(recognizer.segment(samples, rate))
    assert stream.prediction == recognizer.predict(samples, rate)


def test_stream_yields_before_the_audio_ends(recognizer):
    chunks = iter(np.array_split(WHOLE, 100))
    first = next(recognizer.stream(chunks, RATE))
    assert first == recognizer.segment(WHOLE, RATE)[0]
    assert len(list(chunks)) > 30


@pytest.mark.parametrize("holder", [list, deque, lambda chunks: dict(enumerate(chunks)).values()])
def test_stream_takes_chunks_in_any_iterable(recognizer, holder):
    chunks = holder(np.split(WHOLE[: 16 * RATE], 32))
    expected = recognizer.segment(WHOLE[: 16 * RATE], RATE)
    assert list(recognizer.stream(chunks, RATE)) == list(expected)


@pytest.mark.parametrize("holder", [bytes, bytearray, memoryview])
def test_bytes_are_not_taken_for_samples(recognizer, holder):
    data = holder(pcm(WOMAN))
    with pytest.raises(AudioError, match="frombuffer"):
        recognizer.listen(RATE).feed(data)
    with pytest.raises(AudioError, match="frombuffer"):
        list(recognizer.stream(iter([data]), RATE))


def test_typed_buffers_are_samples(recognizer):
    eight_bit = (WOMAN * 127 + 128).astype(np.uint8)
    for chunk in (array.array("h", pcm(WOMAN)), memoryview(pcm(WOMAN)).cast("h"), eight_bit):
        stream = recognizer.listen(RATE)
        stream.feed(chunk)
        stream.finish()
        assert stream.prediction.label == "female"


def test_a_chunk_with_other_channels_is_named(recognizer):
    with pytest.raises(AudioError, match=r"\(samples, 1\), got \(1600, 2\)"):
        recognizer.listen(RATE).feed(np.zeros((1600, 2)))


def test_a_recognizer_can_go_to_another_process(recognizer):
    assert pickle.loads(pickle.dumps(recognizer.predict))(SAMPLE) == recognizer.predict(SAMPLE)


@pytest.mark.parametrize("method", ["predict", "segment", "stream"])
def test_one_answer_is_of_one_channel(recognizer, method):
    with pytest.raises(AudioError, match="give a number"):
        getattr(recognizer, method)(SAMPLE, channel="each")


@pytest.mark.parametrize(("voice", "label"), [(WOMAN, "female"), (MAN, "male")], ids=["f", "m"])
def test_a_provisional_label_comes_within_a_second(recognizer, voice, label):
    stream = recognizer.listen(RATE)
    stream.feed(np.zeros(3 * RATE))
    assert stream.provisional.label == "no_speech"
    stream.feed(voice[:RATE])
    assert stream.provisional.label == label


def test_threads_change_nothing_and_memory_is_flat():
    def run(threads, repeats):
        samples = np.tile(WHOLE, repeats)
        tracemalloc.start()
        timeline = Recognizer(threads=threads).segment(samples, RATE)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return timeline, peak

    (_, short), (timeline, long) = run(1, 8), run(1, 40)
    assert long < 1.2 * short
    assert run(3, 40)[0] == timeline
    assert all(a.end == b.start and a.label != b.label for a, b in itertools.pairwise(timeline))
    assert timeline.duration == pytest.approx(40 * len(WHOLE) / RATE, abs=0.001)


def test_times_stay_those_of_the_file(recognizer):
    timeline = recognizer.segment(SAMPLE, start=13, end=17.5)
    assert [(s.start, s.end, s.label) for s in timeline] == [(13, 17.5, "male")]


def test_speakers_are_judged_where_they_speak_alone(recognizer):
    turns = [Turn(0, 6, "a"), Turn(13, 19, "b"), Turn(2, 3, "c"), Turn(8, 12, "d")]
    found = recognizer.predict_speakers(SAMPLE, turns)
    labels = {speaker: result.label for speaker, result in found.items()}
    assert labels == {"a": "female", "b": "male", "c": "no_speech", "d": "no_speech"}
    assert (found["a"].duration, found["a"].warning) == (5, None)


@pytest.mark.parametrize(("start", "end"), [(6, 1), (0, np.nan), (np.nan, 1), (0, np.inf)])
def test_a_turn_is_a_stretch_of_time(recognizer, start, end):
    with pytest.raises(AudioError, match="not a stretch of time"):
        recognizer.predict_speakers(SAMPLE, [Turn(0, 7, "a"), Turn(start, end, "a")])


def test_turns_past_the_end_are_pointed_out(recognizer):
    turns = [Turn(0, 6, "a"), Turn(13, 40, "b")]
    assert "run to 40.0 s" in recognizer.predict_speakers(SAMPLE, turns)["a"].warning
    assert recognizer.predict_speakers(Audio(SAMPLE, end=18), turns)["a"].warning is None


@given(st.integers(0, 2**32 - 1), st.integers(1, 6), st.integers(1, 6))
def test_the_segmenter_finds_the_best_of_all_paths(seed, frames, chunks):
    rng, smoothing = np.random.default_rng(seed), Smoothing(0.4, 0.3, 0.1, 0.2)
    sounds = np.log(rng.dirichlet([0.5] * 4, frames) + 1e-9)
    scores = np.hstack([sounds, rng.normal(0, 3, (frames, 2))]).astype(np.float32)
    segmenter = Segmenter(smoothing=smoothing)
    spans = [span for part in np.array_split(scores, chunks) for span in segmenter.push(part)]
    found = [s.state for s in spans + segmenter.finish() for _ in range(s.first, s.last)]
    gains, edges = segmenter._gains(scores, evidence_of(scores)), np.array(segmenter._edges)

    def worth(paths):
        changes = (edges[paths[:, 1:]] + edges[paths[:, :-1]]) * (np.diff(paths) != 0)
        ends = np.array(segmenter._end_costs)[paths[:, [0, -1]]]
        return gains[np.arange(frames), paths].sum(1) - changes.sum(1) - ends.sum(1)

    every = np.array(list(itertools.product(range(5), repeat=frames)))
    assert worth(np.array([found]))[0] == pytest.approx(worth(every).max())


def test_the_bundled_model_is_small_and_names_no_machine():
    graph = (BUNDLED / "model.onnx").read_bytes()
    assert len(graph) <= 3_000_000
    assert b"site-packages" not in graph


def test_a_damaged_or_later_model_is_named(tmp_path):
    with pytest.raises(ModelError, match="not a model folder"):
        Recognizer(tmp_path)
    ModelFolder(ModelFolder.read().config, b"junk").write(tmp_path)
    with pytest.raises(ModelError, match=r"model\.onnx is damaged"):
        Recognizer(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="upgrade"):
        Recognizer(tmp_path)


def test_telemetry_is_off_before_onnxruntime_loads():
    code = (
        "import os, sys\n"
        "seen = lambda event, args: event == 'import' and args[0] == 'onnxruntime' "
        "and print(os.environ['ORT_DISABLE_TELEMETRY'])\n"
        "sys.addaudithook(seen)\n"
        "import voxgender.model\n"
    )
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [b"1"]
