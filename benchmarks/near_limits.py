"""Small sites that run near one of their limits, each with the `shortest-path` agent and the default gates.

Their robots are few and slow, so that hundreds of days are quick to simulate.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from aisleguard.simulation.shift import Shift, Simulator
from policies.fleet.agent import Agent
from scenarios.files import Folder
from scenarios.load import resolve
from warehouse.streams import ShiftKey

DAY_S = 86_400
Document = dict[str, Any]
Random = np.random.Generator


def _hall(random: Random, robots: int, *, drops: int = 3, wall: int = 0, **fleet: float) -> Document:
    """Picks on the left, drops on the right. A wall so many cells thick leaves one lane between them."""
    width = int(random.integers(14, 20))
    grid = np.full((6, width), ".")
    grid[0, :robots] = "H"
    grid[0, -1] = "C"
    grid[2:5, 0] = "P"
    grid[2 : 2 + drops, -1] = "D"
    grid[[0, 1, 2, 4, 5], 7 : 7 + wall] = "#"
    return {
        "floor": {"map": "\n".join(map("".join, grid))},
        "fleet": {"robots": robots, "speed_m_s": 0.25, "handling_s": random.uniform(30, 90), **fleet},
        "agents": [{"algorithm": "shortest-path"}],
        "evaluation": {"conditions": ["deployed"]},
    }


def _capacity(document: Document) -> float:
    """Deliveries an hour over a day of saturated demand."""
    scenario = resolve({**document, "demand": [{"saturated": True}], "evaluation": {"shift_s": DAY_S}}, Folder(Path()))
    [recipe], [demand] = scenario.recipes.values(), scenario.demands.values()
    key = ShiftKey(0, "capacity", "", 0, 0)
    shift = Shift(Simulator(scenario.site), Agent(scenario.site, recipe), demand, key, supervised=True)
    shift.run()
    return max(shift.warehouse.deliveries / 24, 5)


def _loaded(document: Document, share: float) -> Document:
    return {**document, "demand": [{"per_hour": share * _capacity(document)}]}


def fleet(random: Random, folder: Path) -> Document:
    return _loaded(_hall(random, int(random.integers(2, 5))), random.uniform(0.3, 0.95))


def charger(random: Random, folder: Path) -> Document:
    robots = int(random.integers(2, 5))
    document = _hall(random, robots, battery_wh=random.uniform(400, 1600))
    document = _loaded(document, random.uniform(0.25, 0.6))
    document["fleet"]["charge_w"] = robots * random.uniform(60, 300)
    return document


def station(random: Random, folder: Path) -> Document:
    return _loaded(_hall(random, 5, drops=1, handling_s=random.uniform(70, 110)), random.uniform(0.3, 0.95))


def lane(random: Random, folder: Path) -> Document:
    return _loaded(_hall(random, 4, wall=int(random.integers(3, 6))), random.uniform(0.3, 0.95))


def closure(random: Random, folder: Path) -> Document:
    document = _loaded(_hall(random, int(random.integers(2, 5))), random.uniform(0.2, 0.5))
    start_s = random.uniform(1800, 6 * 3600)
    return {**document, "zones": [{"rect": [9, 0, 9, 5], "closed": [[start_s, start_s + random.uniform(100, 1300)]]}]}


def breakdowns(random: Random, folder: Path) -> Document:
    document = _loaded(_hall(random, int(random.integers(2, 5))), random.uniform(0.2, 0.5))
    document["fleet"] |= {"mtbf_s": DAY_S * 10 ** random.uniform(0, 1.5), "repair_s": random.uniform(300, 2400)}
    return document


def waves(random: Random, folder: Path) -> Document:
    document = _hall(random, int(random.integers(2, 5)))
    period_s, swing = 3600 * random.uniform(1, 8), random.uniform(0.3, 1)
    peak_per_hour = _capacity(document) * random.uniform(0.2, 0.65) * (1 + swing)
    times_s = np.sort(random.uniform(0, DAY_S, random.poisson(24 * peak_per_hour)))
    height = (1 + swing * np.sin(2 * np.pi * times_s / period_s)) / (1 + swing)
    kept_s = times_s[random.random(len(times_s)) < height]
    rows = (f"{int(time_s)},P{random.integers(1, 4)},D{random.integers(1, 4)}\n" for time_s in kept_s)
    (folder / "waves.csv").write_text("time,pick,drop\n" + "".join(rows), encoding="utf-8")
    return {**document, "demand": [{"file": "waves.csv"}]}


KINDS: list[Callable[[Random, Path], Document]] = [fleet, charger, station, lane, closure, breakdowns, waves]


def draw_site(number: int, folder: Path) -> tuple[str, Document]:
    """The kind of its limit, and its scenario. Any file that it names is written to the folder."""
    kind = KINDS[number % len(KINDS)]
    return kind.__name__, kind(np.random.default_rng(number), folder)
