"""What ends a WavPack file. FFmpeg takes it for damaged sound, above all on a pipe."""

_FOOTER, _ID3 = 32, 128  # bytes: of an APE tag, and of a whole ID3 tag of version 1
_HAS_HEADER = 0x80  # a flag, for a copy of the footer before the tag
_TRAILER = 1024  # bytes; a checksum and a WAV file's last chunks may follow the sound
LAST = _FOOTER + _ID3


def is_only_tags(unread: int, last: bytes) -> bool:
    """Whether there is no sound in the `unread` bytes of a file whose last bytes are these."""
    tags = _ID3 * last[-_ID3:].startswith(b"TAG")
    footer = last[-_FOOTER - tags :][:_FOOTER]
    if len(footer) == _FOOTER and footer.startswith(b"APETAGEX"):
        tags += int.from_bytes(footer[12:16], "little") + _FOOTER * (footer[23] >= _HAS_HEADER)
    return 0 < tags <= unread < tags + _TRAILER
