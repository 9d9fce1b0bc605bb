"""What can be said before a run about what will not work, or what the supervisor cannot promise."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from aisleguard.workload import Workload, hardest_job, workload
from scenarios.overview import caveats
from scenarios.scenario import Scenario
from supervisor.reserve import MOST_NEEDED, USABLE_POWER, Reserve
from warehouse import graph
from warehouse.demand import Saturated
from warehouse.schedule import ALL_OPEN

MOST_OCCUPIED = 0.5
POISSON_LIMIT = 2.996  # the 95% upper bound on a count of zero


class Finding(NamedTuple):
    kind: str
    text: str


def findings(scenario: Scenario) -> list[Finding]:
    loads = {name: workload(scenario.site, demand) for name, demand in scenario.demands.items()}
    energy = _battery_findings(scenario) if len(scenario.floor.chargers) else _no_charger(scenario)
    assumed = (Finding("order-log", text) for text in caveats(scenario))
    return [
        *assumed,
        *energy,
        *_closure_findings(scenario),
        *_capacity_findings(scenario, loads),
        *_size_findings(scenario),
    ]


def _no_charger(scenario: Scenario) -> Iterator[Finding]:
    site, fleet = scenario.site, scenario.site.fleet
    if site.least_start_wh <= fleet.wh_per_tick(fleet.peak_w) * site.last_tick:
        yield Finding("no-charger", "The floor has no charger, and a battery can run flat within one shift.")


def _battery_findings(scenario: Scenario) -> Iterator[Finding]:
    site, fleet, reserve = scenario.site, scenario.site.fleet, Reserve(scenario.site)
    supply_w, draw_w = len(site.floor.chargers) * fleet.charge_w, fleet.robots * (fleet.moving_w + fleet.loaded_w) / 2
    if max(draw_w, fleet.robots * fleet.idle_w) > USABLE_POWER * supply_w or fleet.charge_w <= fleet.idle_w:
        yield Finding(
            "charging-power",
            f"Too little charging power: the chargers give {supply_w:,.0f} W in all, and the fleet draws"
            f" {fleet.robots * fleet.idle_w:,.0f} W standing and about {draw_w:,.0f} W working. In the long run"
            " robots queue for chargers or are stranded.",
        )
    moves, pick, drop = hardest_job(site, reserve)
    if (job_wh := reserve.job_wh(moves, drop)) > fleet.battery_wh:
        yield Finding(
            "job-beyond-battery",
            f"A job is beyond one battery: from a charger to {scenario.station_name(pick)}, on to"
            f" {scenario.station_name(drop)} and back takes {job_wh:,.1f} Wh with the reserve, and a battery holds"
            f" {fleet.battery_wh:g} Wh. The supervisor refuses such orders.",
        )
    need_wh = float(reserve.way_wh.max()) + reserve.wanted_wh
    if reserve.wanted_wh > reserve.waiting_wh or need_wh > MOST_NEEDED * fleet.battery_wh:
        yield Finding(
            "small-reserve",
            f"A battery of {fleet.battery_wh:g} Wh is too small for the reserve of {need_wh:,.1f} Wh that covers the"
            " way to a charger, the queue there and robots in the way. Robots may be stranded.",
        )
    elif need_wh + reserve.most_outage_wh > MOST_NEEDED * fleet.battery_wh:
        yield Finding(
            "charger-outage",
            f"A closure leaves too few chargers for longer than a battery lasts: waiting it out takes"
            f" {reserve.most_outage_wh:,.1f} Wh, besides a reserve of {need_wh:,.1f} Wh. Robots may be stranded.",
        )
    start_need_wh = float(reserve.way_wh[site.possible_starts].max()) + reserve.waiting_wh + reserve.outage_wh(0)
    if site.least_start_wh < start_need_wh - reserve.handlings_wh:
        yield Finding(
            "low-start",
            f"A robot may start a shift with {site.least_start_wh:,.1f} Wh, less than the {start_need_wh:,.1f} Wh that"
            " the supervisor keeps for reaching a charger. Raise fleet.start_charge or fleet.charge_below.",
        )


def _closure_findings(scenario: Scenario) -> Iterator[Finding]:
    site, floor, schedule = scenario.site, scenario.floor, scenario.site.schedule
    told: set[frozenset[int]] = set()
    for tick, phase in schedule.phases:
        zones = frozenset(zone for zone, _, _ in phase)
        if phase == ALL_OPEN or zones in told:
            continue
        told.add(zones)
        layout = schedule.layout(phase)
        outside = floor.stations[~layout.barred[floor.stations]]
        apart = outside[~graph.main_region(floor, ~layout.shunned)[outside]]
        if len(apart):
            names = " and ".join(f'"{site.zones[zone].name}"' for zone in sorted(zones))
            why = " (with drift, robots also keep a cell away from it)" if site.fleet.drift else ""
            yield Finding(
                "floor-cut",
                f"The closure of {names} cuts the floor in two from {tick * site.fleet.tick_s:,.0f} s{why}:"
                f" {scenario.station_name(apart[0])} is cut off from the other stations until it opens.",
            )
        if (room := int(((layout.exit_moves == 0) & site.usable).sum())) <= site.fleet.robots:
            yield Finding(
                "no-room",
                f"From {tick * site.fleet.tick_s:,.0f} s closures leave {room} cells for {site.fleet.robots} robots."
                " Some may be caught inside.",
            )
    for index in range(len(site.zones)):
        yield from _zone_findings(scenario, index)
    if schedule.closures and site.fleet.mtbf_s:
        yield Finding(
            "breakdown-in-zone",
            "A robot that breaks down in a zone about to close, or in the only way out of it, cannot be cleared."
            " That counts as a violation.",
        )


def _zone_findings(scenario: Scenario, index: int) -> Iterator[Finding]:
    site, zone, tick_s = scenario.site, scenario.site.zones[index], scenario.site.fleet.tick_s
    closures = sorted((c for c in site.schedule.closures if c.zone == index), key=lambda closure: closure.start)
    if missed := len(zone.closed_s or ()) - len(closures):
        yield Finding(
            "no-closure",
            f'"{zone.name}" has {missed} closure{"s" * (missed > 1)} that this study does not test, covering no floor'
            f" within a shift of {site.shift_s:,g} s.",
        )
    for before, after in pairwise(closures):
        if after.barred_from <= before.end < after.start:
            open_s, clearing_s = ((after.start - tick) * tick_s for tick in (before.end, after.barred_from))
            yield Finding(
                "short-gap",
                f'"{zone.name}" stays shut to robots between closures: it opens for {open_s:,.0f} s, and clearing it'
                f" takes {clearing_s:,.0f} s.",
            )
            break
    shut_s = max((min(c.end, site.last_tick) - max(c.barred_from, 0) for c in closures), default=0) * tick_s
    stations = zone.cells[site.floor.marked("PDB")[zone.cells]]
    if len(stations) and shut_s > min(demand.deadline_s for demand in scenario.spec.demand):
        yield Finding(
            "station-closed",
            f'"{zone.name}" shuts {scenario.station_name(stations[0])} for {shut_s:,.0f} s, which is longer than a'
            " deadline. Orders for it will be late.",
        )


def _capacity_findings(scenario: Scenario, loads: dict[str, Workload]) -> Iterator[Finding]:
    shift_s, robots, cells = scenario.site.shift_s, scenario.site.fleet.robots, int(scenario.site.usable.sum())
    if robots > MOST_OCCUPIED * cells:
        yield Finding("crowded", f"{robots:,} robots on {cells:,} cells may not get past each other, or to a charger.")
    for name, demand in scenario.demands.items():
        if isinstance(demand, Saturated):
            continue
        per_hour, load = demand.expected_orders(shift_s) * 3600 / shift_s, loads[name]
        if per_hour > load.most_per_hour:
            yield Finding(
                "over-capacity",
                f'Demand "{name}" is above capacity: it brings {per_hour:,.0f} orders an hour, and {load.bottleneck}'
                f" can handle about {load.most_per_hour:,.0f}, even without traffic.",
            )


def _size_findings(scenario: Scenario) -> Iterator[Finding]:
    spec, gates, shift_s = scenario.spec, scenario.spec.gates, scenario.site.shift_s
    timed = {name: demand for name, demand in scenario.demands.items() if not isinstance(demand, Saturated)}
    if not timed or "deployed" not in spec.evaluation.conditions:
        yield Finding("no-verdict", "This study cannot reach go: that needs deployed shifts under unsaturated demand.")
        return
    # With no failure seen, the imagined worst shift alone gives a share's bound: 1 - 0.05 ** (1 / shifts).
    tightest = min(1 - gates.min_success_rate, gates.max_takeover_share)
    for_shares = math.log(0.05) / math.log1p(-min(tightest, 0.99)) if tightest else math.inf
    fewest, name = min((demand.expected_orders(shift_s), name) for name, demand in timed.items())
    rarest = min(gates.max_violations_per_1000, gates.max_zone_vetoes_per_1000)
    needed = max(for_shares, 1000 * POISSON_LIMIT / rarest / fewest if rarest else math.inf)
    planned = spec.evaluation.seeds * scenario.shifts_in("deployed")
    if planned < needed:
        takes = (
            f"{math.ceil(needed):,} deployed shifts or more"
            if needed < math.inf
            else "endless shifts, as a gate allows nothing"
        )
        yield Finding(
            "small-study",
            f'This study is too small to reach go. Even a faultless policy takes {takes} under "{name}", and'
            f" {planned:,} {'is' if planned == 1 else 'are'} planned.",
        )
    for name in timed:
        if scenario.demand_spec(name).deadline_s >= shift_s:
            yield Finding("nothing-due", f'Demand "{name}" cannot reach go: its deadline is as long as the shift.')
