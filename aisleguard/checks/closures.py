"""Findings on zones that close at times."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from aisleguard.checks.finding import Finding
from reports.words import counted
from scenarios.scenario import Scenario
from warehouse import graph
from warehouse.site import Site
from warehouse.zones import ALL_OPEN, Closure, Phase


def closure_findings(scenario: Scenario) -> Iterator[Finding]:
    """What the closures do at any time in a run without a break."""
    site = max(scenario.site, scenario.long_site, key=lambda site: site.last_tick)
    told = {ALL_OPEN}
    for tick, phase in site.schedule.phases:
        all_closed = tuple((zone, 0, True) for zone, _, _ in phase)
        if all_closed not in told:
            told.add(all_closed)
            yield from _phase_findings(scenario, site, phase, tick * site.fleet.tick_s)

    by_zone: list[list[Closure]] = [[] for _ in site.zones]
    for closure in site.schedule.closures:
        by_zone[closure.zone].append(closure)
    for index, closures in enumerate(by_zone):
        yield from _zone_findings(scenario, site, index, closures)
    if site.schedule.closures and site.fleet.mtbf_s:
        yield Finding(
            "breakdown-in-zone",
            "A robot that breaks down in a zone about to close, or in the only way out of it, cannot be cleared."
            " That counts as a violation.",
        )


def _phase_findings(scenario: Scenario, site: Site, phase: Phase, from_s: float) -> Iterator[Finding]:
    layout = site.schedule.layout(phase)
    zones = [site.zones[zone] for zone, _, _ in phase]
    outside = np.setdiff1d(site.floor.stations, np.concatenate([zone.cells for zone in zones]))
    in_main_part = graph.main_region(site.floor, ~layout.off_route & ~layout.barred[:, None]) & ~layout.barred
    apart = outside[~in_main_part[outside]]
    if len(apart) and len(outside) > 1:
        names = " and ".join(f'"{zone.name}"' for zone in zones)
        why = " (with drift, robots also keep a cell away from it)" if site.fleet.drift else ""
        yield Finding(
            "floor-cut",
            f"The closure of {names} cuts the floor in two from {from_s:,.0f} s{why}:"
            f" {scenario.station_name(apart[0])} is cut off from the other stations until it opens.",
        )
    room = np.count_nonzero((layout.exit_moves == 0) & site.usable)
    if room <= site.fleet.robots:
        yield Finding(
            "no-room",
            f"From {from_s:,.0f} s closures leave {room} cells for {site.fleet.robots} robots."
            " Some may be caught inside.",
        )


def _zone_findings(scenario: Scenario, site: Site, index: int, closures: list[Closure]) -> Iterator[Finding]:
    zone = site.zones[index]
    tick_s = site.fleet.tick_s
    periods = [(site.fleet.ticks(from_s), site.fleet.ticks(to_s)) for from_s, to_s in zone.closed_s or ()]
    met = [closes for closes, opens in periods if len(zone.cells) and closes <= site.last_tick and closes != opens]
    if missed := len(periods) - len(met):
        yield Finding(
            "no-closure",
            f'"{zone.name}" has {counted(missed, "closure")} that this study does not test, covering no floor'
            f" within a run of {site.duration_s:,.0f} s.",
        )
    for before, after in pairwise(closures):
        if after.barred_from <= before.end < after.start:
            open_s = (after.start - before.end) * tick_s
            clearing_s = (after.start - after.barred_from) * tick_s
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
