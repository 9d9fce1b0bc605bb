"""How often does a gate pass, on made-up long runs whose true success rate is known?

Run: python benchmarks/calibration.py [STUDIES]
"""

import sys
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from reports.sequential import Ratio

GATE, JUST_BELOW, GOOD = 0.95, 0.949, 0.99
ORDERS = 100  # in an average run
DEFAULT_STUDY = range(4, 201, 4)  # the numbers of runs at which it is looked at
GROWN_THREE_TIMES = range(4, 1601, 12)

Counts = NDArray[np.int64]
Draw = Callable[[np.random.Generator, int, float], tuple[Counts, Counts]]  # to orders due, and orders late


def scattered(random: np.random.Generator, runs: int, failing: float) -> tuple[Counts, Counts]:
    due = random.poisson(ORDERS, runs)
    return due, random.binomial(due, failing)


def jams(lost: float) -> Draw:
    """All failures come in jammed runs, which lose this share of their orders."""

    def draw(random: np.random.Generator, runs: int, failing: float) -> tuple[Counts, Counts]:
        due = random.poisson(ORDERS, runs)
        return due, random.binomial(due, lost * (random.random(runs) < failing / lost))

    return draw


def jams_when_busy(random: np.random.Generator, runs: int, failing: float) -> tuple[Counts, Counts]:
    """One run in five has four times the orders of the rest, so half of all orders. Only those runs jam."""
    busy = random.random(runs) < 0.2
    due = random.poisson(np.where(busy, 4, 1) * ORDERS / 1.6)
    return due, due * (busy & (random.random(runs) < 2 * failing))


CASES = {
    "scattered over all orders": scattered,
    "in jams that lose a quarter of a run": jams(0.25),
    "in jams that lose a whole run": jams(1.0),
    "in whole-run jams, in large runs only": jams_when_busy,
}


def share_that_pass(draw: Draw, truth: float, looks: Sequence[int], studies: int) -> float:
    """At any look. Only the success gate is on: the other gates can only take a go away."""
    random, passed = np.random.default_rng(1), 0
    for _ in range(studies):
        due, late = draw(random, looks[-1], 1 - truth)
        on_time, due_orders = (due - late).astype(float), due.astype(float)
        passed += any(Ratio(on_time[:runs], due_orders[:runs], is_share=True).is_above(GATE) for runs in looks)
    return passed / studies


def main(studies: int = 2000) -> None:
    sizes = {"default": DEFAULT_STUDY, "grown three times": GROWN_THREE_TIMES}
    columns = [(truth, size) for truth in (JUST_BELOW, GOOD) for size in sizes]
    print("| Failures come |", *(f"{truth}, {size} |" for truth, size in columns))
    print("| --- " * (len(columns) + 1) + "|")
    for name, draw in CASES.items():
        shares = (share_that_pass(draw, truth, sizes[size], studies) for truth, size in columns)
        print(f"| {name} |", *(f"{share:.1%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
