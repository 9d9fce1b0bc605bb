"""Random streams: one for each purpose, so that changing the agent never changes the demand."""

import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from warehouse.compiled import helper

Stream = NDArray[np.uint64]  # a kernel's generator: one word of SplitMix64 state


class ShiftKey(NamedTuple):
    """Names one shift's randomness. Nothing in it depends on the agent or the condition."""

    study_seed: int
    stage: str  # "training" or "evaluation"
    demand: str
    seed: int
    shift: int

    def _sequence(self, purpose: str, *more: int) -> np.random.SeedSequence:
        words = [zlib.crc32(text.encode()) for text in (self.stage, self.demand, purpose)]
        return np.random.SeedSequence(self.study_seed, spawn_key=(*words, self.seed, self.shift, *more))

    def generator(self, purpose: str, *more: int) -> np.random.Generator:
        return np.random.default_rng(self._sequence(purpose, *more))

    def stream(self, purpose: str) -> Stream:
        return np.asarray(self._sequence(purpose).generate_state(1, np.uint64), np.uint64)


@helper
def random_bits(stream: Stream) -> np.uint64:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits: np.uint64 = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def uniform(stream: Stream) -> float:
    """Draw from [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53
