"""Findings on zones that close at times."""

from collections.abc import Iterator
from itertools import pairwise

from aisleguard.checks.finding import Finding
from scenarios.scenario import Scenario
from warehouse import graph
from warehouse.schedule import ALL_OPEN


def closure_findings(scenario: Scenario) -> Iterator[Finding]:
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
