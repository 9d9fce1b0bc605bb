"""What a verdict rests on, and how much of it a study may gather."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reports.bounds import RISK, share
from reports.figures import FIGURES, FORMULAS
from reports.sequential import runs_to_show
from reports.summary import Record

MOST_BAD_RUNS = 0.1  # the share of long runs that may have a violation or break the delay gate, unseen
CLEAN_RUNS = math.ceil(math.log(RISK) / math.log(1 - MOST_BAD_RUNS))
LONG_RUNS_PER_SHIFT = 2


class Evidence(NamedTuple):
    """The flat records that verdicts are judged on."""

    shifts: Sequence[Record]
    long_runs: Sequence[Record]
    training: Sequence[Record]

    def of(self, agent: str) -> "Evidence":
        """One agent's part of it."""
        return Evidence._make([record for record in records if record["agent"] == agent] for records in self)

    def under(self, demand: str) -> tuple[list[Record], list[Record]]:
        """The deployed shifts, and the long runs."""
        shifts = [shift for shift in self.shifts if shift["demand"] == demand and shift["condition"] == "deployed"]
        return shifts, [run for run in self.long_runs if run["demand"] == demand]


def is_gated(demand: Record) -> bool:
    """Saturated demand measures capacity, and a log's twin is judged with the whole log."""
    return not demand["saturated"] and not demand.get("part_of")


def planned_shifts(scenario: Record) -> int:
    """Deployed, for each agent and demand."""
    evaluation = scenario["evaluation"]
    return int(evaluation["seeds"] * evaluation["shifts"]) if "deployed" in evaluation["conditions"] else 0


def least_shifts(gates: Record) -> float:
    """The size from which a study makes long runs: as many shifts as the tightest share would take runs."""
    shares = [FIGURES[name] for name, formula in FORMULAS.items() if formula.bounds is share]
    limits = [(figure, gates[figure.gate]) for figure in shares if gates.get(figure.gate) is not None]
    return runs_to_show(min(1 - limit if figure.more_is_better else limit for figure, limit in limits))


def most_long_runs(scenario: Record) -> int:
    """For each agent and demand. A quick look makes none."""
    planned = planned_shifts(scenario)
    if planned < least_shifts(scenario["gates"]) or not any(map(is_gated, scenario["demand"])):
        return 0
    return max(CLEAN_RUNS, LONG_RUNS_PER_SHIFT * planned)
