"""Estimates from the floor plan alone: how much the fleet can carry, and which job takes most energy."""

from typing import NamedTuple

import numpy as np

from supervisor.battery.reserve import Reserve
from warehouse import graph
from warehouse.demand import Demand
from warehouse.site import Site

SAMPLED_JOBS = 2000
MOST_SEARCHES = 128  # keeps `check` quick on a large floor
SEARCHED_CELLS = 600_000


class Workload(NamedTuple):
    most_per_hour: float
    bottleneck: str


def _searches(site: Site) -> int:
    return min(MOST_SEARCHES, max(4, SEARCHED_CELLS // site.floor.cells))


def workload(site: Site, demand: Demand) -> Workload:
    """With a backlog, each job is a drive from the last drop to the oldest order's pick, and on to its drop."""
    fleet, floor = site.fleet, site.floor
    picks, drops = demand.draw_jobs(floor, SAMPLED_JOBS, np.random.default_rng(0))
    sample = _searches(site) // 2
    stations = np.union1d(picks[:sample], drops[:sample]).tolist()
    to = {cell: site.moves_to(np.array([cell])) for cell in stations}
    carry = np.mean([to[drop][pick] for pick, drop in zip(picks, drops, strict=True) if drop in to])
    fetch = np.mean([to[pick][drop] for pick, drop in zip(picks[1:], drops, strict=False) if pick in to])
    job_s = ((carry + fetch) * fleet.ticks_per_move + 2 * fleet.handling_ticks) * fleet.tick_s

    available = fleet.in_service
    if len(floor.chargers) and fleet.charge_w:
        gain_w = fleet.charge_w - fleet.idle_w
        available *= max(gain_w, 0) / max(gain_w + fleet.working_w, 1e-9)
    busiest_share = np.bincount(np.concatenate([picks, drops])).max() / SAMPLED_JOBS
    return min(
        Workload(float(3600 * fleet.robots * available / job_s), "the fleet"),
        Workload(float(3600 / (busiest_share * (fleet.handling_ticks + 1) * fleet.tick_s)), "its busiest station"),
    )


def hardest_job(site: Site, reserve: Reserve) -> tuple[float, int, int]:
    """The moves from a charger through a pick to a drop, that pick and that drop. Of many drops, the remotest."""
    floor = site.floor
    from_charger = graph.moves_from(floor, ~site.open_layout.off_route, floor.chargers)[floor.picks]
    jobs = []
    for drop in floor.drops[np.argsort(-reserve.moves[floor.drops])[: _searches(site)]].tolist():
        moves = np.where(floor.picks == drop, 0, from_charger + site.moves_to(np.array([drop]))[floor.picks])
        jobs.append((float(moves.max()), int(floor.picks[moves.argmax()]), drop))
    return max(jobs, key=lambda job: reserve.job_wh(job[0], job[2]))
