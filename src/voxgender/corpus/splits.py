"""Dealing rows into parts, with both genders in each."""

from collections.abc import Sequence

import numpy as np

from voxgender.errors import CorpusError


def speaker_numbers(speakers: Sequence[str]) -> np.ndarray:
    """Number the speakers from 0. A row without an id counts as a speaker of its own."""
    numbers: dict[str | int, int] = {}
    rows = enumerate(speakers)
    return np.array([numbers.setdefault(name or row, len(numbers)) for row, name in rows], int)


def _shuffled(
    male: np.ndarray, speakers: Sequence[str], least: int, seed: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each row's speaker, and for each gender the speakers who may be held out.

    Where only some rows have ids, the others are never held out: they may be anyone's. Where none
    has, each row counts as a speaker.
    """
    numbers, rng = speaker_numbers(speakers), np.random.default_rng(seed)
    is_male = np.bincount(numbers, male) > np.bincount(numbers) / 2
    named = np.bincount(numbers, [bool(name) for name in speakers]) > 0
    pools = [np.flatnonzero((is_male == side) & (named | ~named.any())) for side in (False, True)]
    if min(map(len, pools)) < least:
        raise CorpusError(
            f"too few {'speakers' if named.any() else 'rows'}: {len(pools[0])} female and "
            f"{len(pools[1])} male; at least {least} of each are needed, to hold some out"
        )
    return numbers, [rng.permutation(pool) for pool in pools]


def split(
    male: np.ndarray, speakers: Sequence[str], shares: Sequence[float], seed: int
) -> list[np.ndarray]:
    """Return the row numbers of each part, the first for training. No speaker is in two parts."""
    numbers, pools = _shuffled(male, speakers, len(shares), seed)
    part_of = np.zeros(numbers.max() + 1, int)
    for pool in pools:
        sizes = [max(1, round(share * len(pool))) for share in shares[1:]]
        part_of[pool[: sum(sizes)]] = np.repeat(np.arange(1, len(shares)), sizes)
    return [np.flatnonzero(part_of[numbers] == part) for part in range(len(shares))]


def folds(male: np.ndarray, speakers: Sequence[str], seed: int, most: int = 5) -> list[np.ndarray]:
    """Masks of held-out rows for cross-validation over speakers."""
    numbers, pools = _shuffled(male, speakers, 2, seed)
    count = min(most, *map(len, pools))
    return [np.isin(numbers, np.concatenate([p[i::count] for p in pools])) for i in range(count)]


def describe(speakers: Sequence[str]) -> str:
    return (
        "speaker-disjoint"
        if any(speakers)
        else "random rows: no speaker ids, so not speaker-disjoint"
    )
