"""How often each thing happens in a training scene, and the dice that decide."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Mix:
    words: float = 0.18
    screamed: float = 0.05
    child: float = 0.07
    invented: float = 0.4
    hesitant: float = 0.3
    creaky: float = 0.15
    repitched: float = 0.4
    raised_men: float = 0.15  # of the raised copies that are drawn, the share that is used
    acted_men: float = 0.6
    shifted: float = 0.3
    accent: float = 0.5
    coded: float = 0.25
    room: float = 0.3
    noise: float = 0.4
    music: float = 0.33
    paced: float = 0.4
    studio: float = 0.15


class Dice(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return bool(self.random() < probability)

    def pick(self, cumulative: np.ndarray) -> int:
        """An index, given the running sum of the weights."""
        return int(np.searchsorted(cumulative, self.random() * cumulative[-1], "right"))
