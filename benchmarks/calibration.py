"""How often does the verdict say go, on made-up shifts whose true success rate is known?

Run: python benchmarks/calibration.py [STUDIES]
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reports.gates import Status, status_of
from reports.summary import estimate

GATE, JUST_BELOW, GOOD = 0.95, 0.949, 0.99
ORDERS = 100  # due in an average shift
LOOKS = (100, 200, 400, 800)  # shifts

Counts = NDArray[np.int64]
Draw = Callable[[np.random.Generator, int, float], tuple[Counts, Counts]]  # to orders due, and orders late


def scattered(random: np.random.Generator, shifts: int, failing: float) -> tuple[Counts, Counts]:
    due = random.poisson(ORDERS, shifts)
    return due, random.binomial(due, failing)


def jams(lost: float) -> Draw:
    """All failures come in jammed shifts, which lose this share of their orders."""

    def draw(random: np.random.Generator, shifts: int, failing: float) -> tuple[Counts, Counts]:
        due = random.poisson(ORDERS, shifts)
        return due, random.binomial(due, lost * (random.random(shifts) < failing / lost))

    return draw


def jams_when_busy(random: np.random.Generator, shifts: int, failing: float) -> tuple[Counts, Counts]:
    """One shift in five has four times the orders of the rest, so half of all orders. Only those shifts jam."""
    busy = random.random(shifts) < 0.2
    due = random.poisson(np.where(busy, 4, 1) * ORDERS / 1.6)
    return due, due * (busy & (random.random(shifts) < 2 * failing))


def busiest_twin(random: np.random.Generator, shifts: int, failing: float) -> tuple[Counts, Counts]:
    """The busy shifts of `jams_when_busy` alone: the second demand that every long order log gains."""
    return jams(1.0)(random, shifts, 2 * failing)


class Case(NamedTuple):
    name: str
    demands: tuple[Draw, ...]  # go needs all of them to pass


CASES = (
    Case("scattered over all orders", (scattered,)),
    Case("in jams that lose 10% of a shift", (jams(0.1),)),
    Case("in jams that lose 25% of a shift", (jams(0.25),)),
    Case("in jams that lose half a shift", (jams(0.5),)),
    Case("in jams that lose a whole shift", (jams(1.0),)),
    Case("in whole-shift jams in a log's busy shifts", (jams_when_busy, busiest_twin)),
    Case("the same, if the log had no busiest twin", (jams_when_busy,)),
)


def _status(due: Counts, late: Counts) -> Status:
    records = [{"due": count, "on_time": count - lost} for count, lost in zip(due.tolist(), late.tolist(), strict=True)]
    return status_of("success_rate", estimate("success_rate", records), GATE)


def share_that_pass(demands: tuple[Draw, ...], truth: float, shifts: int, studies: int) -> float:
    """Only the success gate is on. The other gates can only take a go away."""
    random = np.random.default_rng(1)
    passed = sum(all(_status(*draw(random, shifts, 1 - truth)) == "holds" for draw in demands) for _ in range(studies))
    return passed / studies


def share_that_pass_in_the_end(draw: Draw, truth: float, studies: int) -> float:
    """A user who doubles the shifts while the gate is open. A longer study keeps the shifts of the shorter one."""
    random, passed = np.random.default_rng(1), 0
    for _ in range(studies):
        due, late = draw(random, LOOKS[-1], 1 - truth)
        statuses = (_status(due[:shifts], late[:shifts]) for shifts in LOOKS)
        passed += next((status for status in statuses if status != "open"), "open") == "holds"
    return passed / studies


def main(studies: int = 2000) -> None:
    columns = [(JUST_BELOW, shifts) for shifts in (10, 60, 100, 300)] + [(GOOD, shifts) for shifts in (100, 300)]
    print("| Failures come |", *(f"{truth}, {shifts} shifts |" for truth, shifts in columns))
    print("| --- " * (len(columns) + 1) + "|")
    for name, demands in CASES:
        print(f"| {name} |", *(f"{share_that_pass(demands, *column, studies):.1%} |" for column in columns), flush=True)
    for truth in (JUST_BELOW, GOOD):
        share = share_that_pass_in_the_end(jams(1.0), truth, studies)
        print(f"{truth}, whole-shift jams, doubling the shifts up to {LOOKS[-1]} until it is settled: {share:.1%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
