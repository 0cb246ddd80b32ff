import io
import socket

import av
import numpy as np
import pytest
import soundfile
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.sounds import MAN, RATE, WHOLE, WOMAN, encode, write_wav
from voxgender import AudioError
from voxgender.audio import Audio, Converter, load
from voxgender.audio.joins import Lookout

FILES = [
    ("telephone.wav", "pcm_mulaw", 8000, "mono"),
    ("eight-bit.wav", "pcm_u8", 11025, "mono"),
    ("studio.wav", "pcm_s24le", 96000, "stereo"),
    ("float.wav", "pcm_f64le", 22050, "mono"),
    ("surround.flac", "flac", 48000, "5.1"),
    ("cinema.m4a", "aac", 48000, "7.1"),
    ("show [2024].MP3", "libmp3lame", 44100, "stereo"),
    ("Ọ̀rọ̀ àárọ̀.m4a", "aac", 44100, "stereo"),
    ("browser.webm", "libopus", 48000, "mono"),
    ("note.ogg", "libopus", 48000, "stereo"),
    ("broadcast.ts", "mp2", 48000, "stereo"),
    ("disc.ac3", "ac3", 48000, "5.1"),
    ("mac.aiff", "pcm_s16be", 44100, "mono"),
    ("windows.wma", "wmav2", 44100, "mono"),
    ("capture.nut", "flac", 44100, "mono"),
]


@pytest.mark.parametrize(("name", "codec", "rate", "layout"), FILES)
def test_any_format_gives_the_voices_label(recognizer, tmp_path, name, codec, rate, layout):
    for label, voice in (("female", WOMAN), ("male", MAN)):
        result = recognizer.predict(encode(tmp_path / name, voice, codec, rate, layout))
        assert (result.label, result.warning) == (label, None)
        assert result.duration == pytest.approx(6, abs=0.15)


def test_content_decides_the_format_not_the_name(recognizer, tmp_path):
    video = encode(tmp_path / "a.mp4", MAN, "aac", video=2).rename(tmp_path / "http:a.wav")
    assert recognizer.predict(video).label == "male"


def test_a_tag_that_is_not_utf8_changes_nothing(recognizer, tmp_path):
    plain = encode(tmp_path / "plain.wav", MAN, "pcm_s16le")
    tagged = plain.read_bytes().replace(b"Lavf", "café".encode("latin-1"), 1)
    assert tagged != plain.read_bytes()
    assert recognizer.predict(io.BytesIO(tagged)).p_female == recognizer.predict(plain).p_female


@pytest.mark.parametrize("other", [-1, -0.9, 0, 1])
def test_channels_never_cancel(recognizer, other):
    stereo = np.column_stack([WOMAN, other * WOMAN])
    assert recognizer.predict(stereo, RATE).p_female == pytest.approx(
        recognizer.predict(WOMAN, RATE).p_female, abs=0.002
    )


def test_every_kind_of_source_agrees(recognizer, tmp_path):
    path = write_wav(tmp_path / "a.wav", MAN)
    data, integers = path.read_bytes(), np.frombuffer(path.read_bytes()[44:], "<i2")
    expected = recognizer.predict(path)
    for source in (str(path), data, io.BytesIO(data), integers, integers.tolist(), integers[None]):
        assert recognizer.predict(source, RATE) == expected


@given(st.lists(st.integers(0, 30_000), max_size=8), st.sampled_from([8000, 16000, 44100]))
def test_conversion_ignores_chunking(cuts, rate):
    block = np.stack([WOMAN[:30_000], np.concatenate([WOMAN[:9000], -WOMAN[9000:30_000]])])

    def convert(parts):
        converter = Converter()
        return np.concatenate([*(converter.push(p, rate) for p in parts), converter.flush()])

    assert np.array_equal(convert(np.split(block, sorted(cuts), axis=1)), convert([block]))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp3", "libmp3lame", {}),
        ("a.wav", "pcm_s16le", {}),
        ("long.wav", "pcm_s16le", {"rf64": "always"}),
        ("a.w64", "pcm_s16le", {}),
        ("a.flac", "flac", {}),
        ("a.ogg", "libopus", {}),
        ("a.mka", "libopus", {}),
        ("a.m4a", "aac", {"movflags": "faststart"}),
        ("bare.mp3", "libmp3lame", {"write_xing": "0"}),
        ("bare.aac", "aac", {}),
    ],
)
def test_a_file_cut_in_half_is_analysed_and_flagged(recognizer, tmp_path, name, codec, options):
    data = encode(tmp_path / name, WOMAN, codec, **options).read_bytes()
    assert recognizer.predict(data).warning is None
    result = recognizer.predict(data[: len(data) // 2 + 7])
    assert result.label == "female"
    assert 1.5 < result.duration < 4
    assert "truncated" in result.warning


def test_a_change_of_format_midway_is_followed(recognizer, tmp_path):
    first = encode(tmp_path / "a.aac", WOMAN, "aac", 44100, "stereo").read_bytes()
    second = encode(tmp_path / "b.aac", MAN, "aac", 22050).read_bytes()
    timeline = recognizer.segment(first + second)
    assert timeline.seconds("female") == pytest.approx(6, abs=0.5)
    assert timeline.seconds("male") == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "libmp3lame"), ("a.flac", "flac")]
)
def test_a_late_start_finds_the_same_samples_as_reading_through(tmp_path, name, codec):
    path = encode(tmp_path / name, np.tile(WHOLE, 4), codec)
    expected = load(path)[0][70 * RATE : 72 * RATE]
    assert np.abs(load(Audio(path, start=70, end=72))[0] - expected).max() < 1e-3


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mp2"), ("a.ogg", "libopus")])
def test_a_late_start_counts_through_joined_recordings(tmp_path, name, codec):
    parts = np.resize(WOMAN, 70 * RATE), np.resize(MAN, 70 * RATE)
    joined = b"".join(encode(tmp_path / name, part, codec, 48000).read_bytes() for part in parts)
    whole = load(joined)[0]
    for start in (65, 100):
        late = load(Audio(joined, start=start))[0]
        assert np.abs(late - whole[start * RATE :])[RATE:].max() < 1e-3


class Piped(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("opened", [io.BytesIO, Piped])
def test_each_link_of_a_vorbis_chain_is_decoded_with_its_own_settings(opened):
    links = []
    for voice, level in ((WOMAN, 0.9), (MAN, 0.1)):
        link = io.BytesIO()
        soundfile.write(link, voice, RATE, format="OGG", compression_level=level)
        links.append(link.getvalue())
    chain = load(opened(b"".join(links)))[0]
    assert np.abs(chain[-len(MAN) :] - load(links[1])[0][-len(MAN) :]).max() < 1e-4


@pytest.mark.parametrize("opened", [io.BytesIO, Piped])
def test_a_broadcast_whose_sound_moves_is_followed_or_flagged(recognizer, tmp_path, opened):
    def broadcast(voice, **options):
        return encode(tmp_path / "a.ts", np.tile(voice, 3), "mp2", 48000, **options).read_bytes()

    first, moved = broadcast(WOMAN), {"mpegts_start_pid": "512"}
    timeline = recognizer.segment(opened(first + broadcast(MAN, **moved)))
    assert (timeline.seconds("male"), timeline.warning) == (pytest.approx(18, abs=1), None)
    another = broadcast(MAN, **moved, mpegts_service_id="7", mpegts_pmt_start_pid="4200")
    assert "only the first 18.0 s" in recognizer.predict(opened(first + another)).warning


def stating(wav, size):
    """A WAV file whose header claims `size` bytes of samples."""
    outer, inner = (min(n, 2**32 - 1).to_bytes(4, "little") for n in (size + 36, size))
    return wav[:4] + outer + wav[8:40] + inner + wav[44:]


@given(st.integers(0, 90_000))
def test_a_wav_header_that_was_left_behind_loses_nothing(tmp_path_factory, samples):
    wav = write_wav(tmp_path_factory.getbasetemp() / "stale.wav", WOMAN).read_bytes()
    audio = Audio(stating(wav, 2 * samples))
    assert np.array_equal(load(audio)[0], load(wav)[0])
    assert audio.warning is None


def test_silence_past_a_wav_header_is_not_searched_for_chunks(tmp_path):
    class Counting(io.BytesIO):
        seeks = 0

        def seek(self, *place):
            self.seeks += 1
            return super().seek(*place)

    wav = write_wav(tmp_path / "a.wav", np.r_[WOMAN, np.zeros(60 * RATE), MAN]).read_bytes()
    file = Counting(stating(wav, 2 * len(WOMAN)))
    assert np.array_equal(load(Audio(file, start=65))[0], load(wav)[0][65 * RATE :])
    assert file.seeks < 100


@pytest.mark.parametrize("size", [0, 0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF])
@pytest.mark.parametrize("opened", [io.BytesIO, Piped])
def test_a_wav_of_unknown_length_is_not_truncated(recognizer, tmp_path, opened, size):
    wav = write_wav(tmp_path / "a.wav", WOMAN).read_bytes()
    assert recognizer.predict(opened(stating(wav, size))) == recognizer.predict(wav)


def test_a_wav_of_3_gb_cut_short_is_flagged(recognizer, tmp_path):
    wav = write_wav(tmp_path / "a.wav", WOMAN).read_bytes()
    assert "truncated" in recognizer.predict(stating(wav, 3 * 10**9)).warning


@pytest.mark.parametrize(
    ("name", "codec", "opened"),
    [
        ("a.wav", "pcm_s16le", io.BytesIO),
        ("a.wav", "pcm_s16le", Piped),
        ("a.aiff", "pcm_s16be", io.BytesIO),
        ("a.aiff", "pcm_s16be", Piped),
        ("a.m4a", "aac", io.BytesIO),
        ("a.m4a", "aac", Piped),
        ("a.w64", "pcm_s16le", io.BytesIO),
        ("a.caf", "pcm_s16le", io.BytesIO),
        ("a.caf", "pcm_s16le", Piped),
        ("a.flv", "aac", io.BytesIO),
        ("a.flv", "aac", Piped),
        ("a.wma", "wmav2", io.BytesIO),
        ("a.wma", "wmav2", Piped),
        ("a.tta", "tta", io.BytesIO),
        ("a.voc", "pcm_s16le", io.BytesIO),
    ],
)
def test_joined_files_that_are_not_read_whole_are_flagged(
    recognizer, tmp_path, name, codec, opened
):
    one = encode(tmp_path / name, WOMAN, codec).read_bytes()
    assert recognizer.predict(opened(one)).warning is None
    assert recognizer.predict(opened(one + one)).warning.startswith("only the first 6.")


@pytest.mark.parametrize("old_tag", [b"", b"TAG" + bytes(125)])
@pytest.mark.parametrize("opened", [io.BytesIO, Piped])
def test_the_tags_that_end_a_wavpack_file_are_no_damage(recognizer, tmp_path, opened, old_tag):
    one = encode(tmp_path / "a.wv", WOMAN, "wavpack").read_bytes() + old_tag
    assert b"APETAGEX" in one
    assert recognizer.predict(opened(one)).warning is None
    assert "damaged" in recognizer.predict(opened(one + one)).warning
    assert "truncated" in recognizer.predict(opened(one[:-2000])).warning


def test_damage_in_a_wavpack_stream_is_told_before_the_stream_ends(recognizer, tmp_path):
    pipe = Piped(encode(tmp_path / "a.wv", WOMAN, "wavpack").read_bytes() + bytes(20_000_000))
    assert "damaged" in recognizer.predict(pipe).warning
    assert pipe.tell() < 10_000_000


def test_wavpack_that_cannot_be_piped_says_so(tmp_path):
    rare = encode(tmp_path / "a.wv", WOMAN, "wavpack", 20_000).read_bytes()
    assert load(rare)[0].size == pytest.approx(len(WOMAN), abs=50)
    with pytest.raises(AudioError, match="name the file"):
        load(Piped(rare))


@pytest.mark.parametrize("opened", [io.BytesIO, Piped])
def test_joined_nut_files_are_flagged(recognizer, tmp_path, opened):
    one = encode(tmp_path / "a.nut", WOMAN, "pcm_s16le").read_bytes()
    assert recognizer.predict(opened(one)).warning is None
    assert "joined end to end" in recognizer.predict(opened(one + one)).warning


@pytest.mark.parametrize("piece", [1, 3, 7, 100])
def test_a_join_is_seen_however_a_pipe_divides_it(piece):
    one = b"caff\0\x01\0\0" + bytes(50)
    data, lookout = one + one, Lookout(one[:28])
    for start in range(28, len(data), piece):
        lookout.see(data[start : start + piece], min(start + piece, len(data)))
    assert lookout.latest == len(one)


def test_a_piped_avi_file_may_go_on_past_its_stated_size(recognizer, tmp_path):
    one = encode(tmp_path / "a.avi", WOMAN, "pcm_s16le").read_bytes()
    result = recognizer.predict(Piped(one + one))
    assert (result.duration, result.warning) == (pytest.approx(12, abs=0.1), None)


def id3(size):
    """A tag that holds a picture's worth of random bytes."""
    length = bytes(size >> shift & 127 for shift in (21, 14, 7, 0))
    return b"ID3\3\0\0" + length + np.random.default_rng(0).bytes(size)


def test_a_tag_after_a_wav_file_is_not_sound(recognizer, tmp_path):
    wav = write_wav(tmp_path / "a.wav", WOMAN).read_bytes()
    assert recognizer.predict(wav + id3(50_000)) == recognizer.predict(wav)


@pytest.mark.parametrize("old_tag", [b"", b"TAG" + bytes(125)], ids=["id3v2", "id3v1-too"])
def test_joined_mp3_files_are_whole_until_damaged(recognizer, tmp_path, old_tag):
    first = encode(tmp_path / "a.mp3", WOMAN, "libmp3lame", 8000).read_bytes()
    second = encode(tmp_path / "b.mp3", MAN, "libmp3lame", id3v2_version="0").read_bytes()
    joined = first + old_tag + id3(100_000) + second
    timeline = recognizer.segment(joined)
    assert timeline.warning is None
    assert timeline.seconds("male") == pytest.approx(6, abs=0.5)
    assert "damaged" in recognizer.predict(joined[:-30_000] + b"?" * 999 + joined[-30_000:]).warning


@pytest.mark.parametrize(
    ("name", "delay"), [("a.mkv", 3), ("a.mkv", 30), ("a.mp4", 3), ("a.mp4", 30), ("a.ts", 3)]
)
def test_sound_that_starts_after_the_picture_keeps_its_time(recognizer, tmp_path, name, delay):
    path = encode(tmp_path / name, np.tile(WHOLE, 4), "aac", 48000, video=40, delay=delay)
    timeline = recognizer.segment(path)
    silence, woman, *_, man = timeline.segments
    assert (silence.label, woman.label, timeline.warning) == ("silence", "female", None)
    assert woman.start == pytest.approx(delay, abs=0.2)
    assert man.end == pytest.approx(delay + 4 * len(WHOLE) / RATE, abs=0.1)
    assert recognizer.segment(Piped(path.read_bytes())).segments == timeline.segments
    last = recognizer.segment(path, start=65).segments[-1]
    assert (last.start, last.end) == pytest.approx((man.start, man.end), abs=0.1)


def test_frames_without_a_time_are_not_a_gap(recognizer, tmp_path):
    """In a pipe, only the first frame in each of a transport stream's packets may have one."""
    large = {"max_delay": "700000", "pes_payload_size": "16000"}
    path = encode(tmp_path / "a.ts", WOMAN, "aac", 48000, video=2, delay=1, **large)
    assert recognizer.predict(Piped(path.read_bytes())).duration == pytest.approx(7, abs=0.1)


def test_a_late_track_cut_short_is_flagged(recognizer, tmp_path):
    data = encode(tmp_path / "a.mkv", WOMAN, "aac", video=2, delay=4).read_bytes()
    assert "truncated" in recognizer.predict(data[: len(data) * 2 // 3]).warning


def without(path, lost):
    """A copy that lacks the packets at whose times `lost` is true."""
    holed = io.BytesIO()
    with av.open(str(path)) as source, av.open(holed, "w", "matroska") as out:
        track = out.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size and not lost(packet.pts * packet.time_base):
                packet.stream = track
                out.mux(packet)
    return holed.getvalue()


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("call") / "a.mka", np.tile(WHOLE, 4), "libopus")


@settings(max_examples=8)
@example(seed=0, share=0, hole=20, start=65)
@example(seed=0, share=0.2, hole=20, start=0)
@given(st.integers(0, 2**32 - 1), st.floats(0, 0.3), st.floats(0, 30), st.sampled_from([0, 65]))
def test_lost_packets_leave_later_sound_at_its_time(call, seed, share, hole, start):
    rng = np.random.default_rng(seed)
    holed = without(call, lambda time: 1 < time < 70 and (time > 70 - hole or rng.random() < share))
    audio = Audio(holed, start=start)
    assert -0.21 < start + (len(load(audio)[0]) - 4 * len(WHOLE)) / RATE < 0.01
    assert audio.warning is None


def test_playlists_open_nothing(recognizer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "secret.wav", WOMAN)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        for name, text in {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{url}\n#EXT-X-ENDLIST\n",
            "b.wav": "ffconcat version 1.0\nfile secret.wav\n",
        }.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(AudioError, match="playlist"):
                recognizer.predict(name)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"source": WOMAN}, "sample rate"),
        ({"source": WOMAN, "rate": 16}, "outside"),
        ({"source": WOMAN[:0], "rate": RATE}, "empty"),
        ({"source": WOMAN, "rate": RATE, "start": 50}, "no audio from 50 s"),
        ({"source": WOMAN, "rate": RATE, "start": 2, "end": 1}, "before the end"),
        ({"source": WOMAN, "rate": RATE, "channel": 1}, "no channel 1"),
        ({"source": io.StringIO("text")}, "text mode"),
        ({"source": io.TextIOWrapper(io.BytesIO(b"\xff"), "utf-8")}, "text mode"),
        ({"source": ["a.wav", "b.wav"]}, "list is not one recording"),
        ({"source": (WOMAN, RATE)}, "tuple is not one recording"),
        ({"source": {"array": WOMAN}, "rate": RATE}, "dict is not one recording"),
    ],
)
def test_mistakes_are_named(recognizer, arguments, cause):
    with pytest.raises(AudioError, match=cause):
        recognizer.predict(**arguments)


def test_samples_that_are_not_numbers_are_flagged(recognizer):
    damaged = WOMAN.copy()
    damaged[[5000, 9000]] = np.nan, np.inf
    result = recognizer.predict(damaged, RATE)
    assert result.label == "female"
    assert "not numbers" in result.warning


@given(st.sampled_from(["pcm_s16le", "flac", "libmp3lame"]), st.integers(0, 2**32 - 1))
def test_damage_gives_a_result_or_an_audio_error(recognizer, tmp_path_factory, codec, seed):
    suffix = {"pcm_s16le": "wav", "libmp3lame": "mp3"}.get(codec, codec)
    path = encode(tmp_path_factory.getbasetemp() / f"damaged.{suffix}", WOMAN[:RATE], codec)
    data, rng = np.fromfile(path, np.uint8), np.random.default_rng(seed)
    data[rng.integers(0, rng.choice([60, len(data)]), 4)] = rng.integers(0, 256, 4)
    try:
        assert recognizer.predict(data.tobytes()).duration > 0
    except AudioError as error:
        assert str(error)
