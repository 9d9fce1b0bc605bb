"""How often is the verdict wrong on sites near their limits?

Run from the project's root: python -m benchmarks.verdicts [--sites N]

The truth comes from days that share no random numbers with the study, and none of its code for long runs or gates.
A site *fails* if a ratio misses its gate over those days, or if over 10% of them have a violation or break the delay
gate. It has *room to spare* if at 1.2 times the demand the ratios hold and no day does that.
"""

import argparse
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np

from aisleguard.runs.work_store import Store
from aisleguard.simulation.shift import Shift, Simulator
from aisleguard.simulation.warm_up import compile_kernels
from aisleguard.study.runner.pools import open_pool
from aisleguard.study.running import Runner
from benchmarks.near_limits import DAY_S, KINDS, Document, draw_site
from policies.fleet.agent import Agent
from reports.verdict import GO, judge
from scenarios.files import Folder
from scenarios.load import resolve
from scenarios.overrides import with_more_demand, with_overrides
from scenarios.scenario import Scenario
from warehouse.streams import ShiftKey

DAYS = 100
DEADLINE_S, MOST_DELAY_S = 600, 1800
FAILS, CLOSE, ROOM = "fails", "passes narrowly", "has room to spare"
GROWTH = (None, 20, 40, 80)  # --shifts: the default, then grown three times


class Case(NamedTuple):
    kind: str
    truth: str
    verdicts: list[str]  # as the study grew


def _day(scenario: Scenario, simulator: Simulator, key: ShiftKey) -> Counter[str]:
    fleet = scenario.site.fleet
    [recipe], demand = scenario.recipes.values(), next(iter(scenario.demands.values()))
    shift = Shift(simulator, Agent(scenario.site, recipe), demand, key, supervised=True)
    shift.run(ticks=fleet.ticks(DAY_S))
    busy = shift.warehouse.dispatcher.busy_ticks / (fleet.robots * shift.tick)
    shift.run()
    delays_s = np.array([(order.delivered_s or np.inf) - order.created_s for order in shift.warehouse.book.orders])
    return Counter(
        days=1,
        bad_days=int(shift.tally.violations > 0 or delays_s.max() > MOST_DELAY_S),
        orders=len(delays_s),
        late=int((delays_s > DEADLINE_S).sum()),
        busy=busy,
        driving=shift.tally.driving_ticks,
        takeovers=shift.tally.takeover_ticks,
        vetoes=shift.tally.vetoes_zone,
    )


def _misses(total: Counter[str], most_bad_days: int) -> bool:
    """Whether the site is sure to miss over `DAYS` days, which for the ratios is judged once all are in."""
    if total["bad_days"] > most_bad_days:
        return True
    # So far beyond a gate, more days would change nothing.
    is_hopeless = total["days"] >= 10 and (
        total["late"] > 0.15 * total["orders"] or total["busy"] > 0.9 * total["days"]
    )
    if total["days"] < DAYS:
        return is_hopeless
    return (
        total["late"] > 0.05 * total["orders"]
        or total["busy"] > 0.85 * total["days"]
        or total["takeovers"] > 0.05 * total["driving"]
        or total["vetoes"] > 0.02 * total["orders"]
    )


def _misses_over_days(scenario: Scenario, stage: str, most_bad_days: int) -> bool:
    simulator, total = Simulator(scenario.site), Counter[str]()
    for day in range(DAYS):
        total.update(_day(scenario, simulator, ShiftKey(0, stage, "", 0, day)))
        if _misses(total, most_bad_days):
            return True
    return False


def truth(document: Document, folder: Folder) -> str:
    """From single shifts that last a day, and then as long as an order may wait."""
    as_written = resolve(document, folder).spec
    changes: dict[str, object] = {"evaluation.shift_s": DAY_S + MOST_DELAY_S + 10}
    if as_written.zones:
        changes["zones.repeats_s"] = as_written.zones[0].repeats_s
    if as_written.demand[0].per_hour:
        changes["demand.lasts_s"] = DAY_S
    scenario = resolve(with_overrides(document, changes), folder)
    if not _misses_over_days(with_more_demand(scenario, 1.2), "truth, busier", 0):
        return ROOM
    return FAILS if _misses_over_days(scenario, "truth", DAYS // 10) else CLOSE


def verdicts(document: Document, folder: Folder, grow: bool) -> list[str]:
    found: list[str] = []
    with closing(open_pool(1)) as pool, closing(Store()) as store:
        for shifts in GROWTH if grow else GROWTH[:1]:
            scenario = resolve(with_overrides(document, {"evaluation.shifts": shifts} if shifts else {}), folder)
            outcome = Runner(pool, store, lambda done, total: None).run(scenario)
            found.append(judge(scenario.resolved(), outcome.evidence)[0]["verdict"])
            if found[-1] == GO:
                break
    return found


def run_case(number: int) -> Case:
    with tempfile.TemporaryDirectory() as scratch:
        kind, document = draw_site(number, Path(scratch))
        true = truth(document, Folder(Path(scratch)))
        case = Case(kind, true, verdicts(document, Folder(Path(scratch)), grow=true == FAILS))
    print(f"site {number}, {kind}: {true}; {', '.join(case.verdicts)}", flush=True)
    return case


def _row(name: str, cases: list[Case]) -> str:
    cells = []
    for true in (FAILS, CLOSE, ROOM):
        such = [case for case in cases if case.truth == true]
        cells.append(f"{sum(GO in case.verdicts for case in such)} of {len(such)}")
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=210)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    compile_kernels()
    cases = joblib.Parallel(arguments.jobs)(joblib.delayed(run_case)(number) for number in range(arguments.sites))
    print(f"| Sites that get go | {FAILS} | {CLOSE} | {ROOM} |\n| --- | --- | --- | --- |")
    for kind in KINDS:
        print(_row(kind.__name__, [case for case in cases if case.kind == kind.__name__]))
    print(_row("all", cases))


if __name__ == "__main__":
    main()
