"""Findings on batteries and chargers."""

from collections.abc import Iterator

from aisleguard.checks.finding import Finding
from aisleguard.checks.workload import hardest_job
from scenarios.scenario import Scenario
from supervisor.reserve import MOST_NEEDED, USABLE_POWER, Reserve


def energy_findings(scenario: Scenario) -> Iterator[Finding]:
    return _battery_findings(scenario) if len(scenario.floor.chargers) else _no_charger(scenario)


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
