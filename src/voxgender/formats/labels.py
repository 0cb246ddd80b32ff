"""Labels as corpora, references and other tools spell them."""

from functools import lru_cache

from voxgender.formats.tables import column_key
from voxgender.results import GENDERS

_SPELLINGS = {
    "female": ("f", "female", "female_feminine", "woman", "women"),
    "male": ("m", "male", "male_masculine", "man", "men"),
    "music": ("music",),
    "noise": ("noise", "nonspeech", "non-speech", "no_speech"),
    "silence": ("silence", "noenergy"),
}
_LABELS = {word: label for label, words in _SPELLINGS.items() for word in words}


@lru_cache(256)
def segment_label(text: str) -> str | None:
    return _LABELS.get(column_key(text).rstrip("."))


def gender_of(text: str) -> str | None:
    """`female` or `male`; None for any other label."""
    label = segment_label(text)
    return label if label in GENDERS else None
