"""Findings on batteries and chargers, for as long as the site runs without a break."""

from collections.abc import Iterator

from aisleguard.checks.finding import Finding
from aisleguard.checks.workload import hardest_job
from reports.words import duration
from scenarios.scenario import Scenario
from supervisor.battery.reserve import MOST_NEEDED, USABLE_POWER, Reserve
from warehouse.site import Site


def energy_findings(scenario: Scenario) -> Iterator[Finding]:
    site = scenario.long_site
    if not len(site.floor.chargers):
        yield from _no_charger(scenario)
        return
    reserve = Reserve(site)
    yield from _charging_power(site)
    yield from _job_beyond_battery(scenario, reserve)
    yield from _reserve_beyond_battery(site, reserve)
    yield from _low_start(site, reserve)


def _no_charger(scenario: Scenario) -> Iterator[Finding]:
    site = scenario.long_site
    fleet = scenario.long_site.fleet
    ticks = min(site.battery_reset_ticks, default=site.last_tick)
    if site.least_start_wh > fleet.wh_per_tick(fleet.peak_w) * ticks:
        return
    if site.battery_reset_s or not scenario.gated_demands:
        until = f"within one shift of {duration(scenario.site.duration_s)}."
    else:
        until = (
            f"while the site runs for {duration(scenario.nonstop_s)} without a break. If it stops sooner, set"
            " evaluation.nonstop_s."
        )
    lasts = duration(3600 * site.least_start_wh / fleet.peak_w)
    yield Finding("no-charger", f"The floor has no charger, and a battery can run flat after {lasts}, {until}")


def _charging_power(site: Site) -> Iterator[Finding]:
    fleet = site.fleet
    supply_w = len(site.floor.chargers) * fleet.charge_w * fleet.in_service
    draw_w = fleet.robots * fleet.working_w
    if max(draw_w, fleet.robots * fleet.idle_w) > USABLE_POWER * supply_w or fleet.charge_w <= fleet.idle_w:
        blocked = (
            f", as breakdowns block them {1 - fleet.in_service:.0%} of the time" if fleet.in_service < 0.995 else ""
        )
        yield Finding(
            "charging-power",
            f"Too little charging power: the chargers give {supply_w:,.0f} W in all{blocked}, and the fleet draws"
            f" {fleet.robots * fleet.idle_w:,.0f} W standing and about {draw_w:,.0f} W working. In the long run"
            " robots queue for chargers or are stranded.",
        )


def _job_beyond_battery(scenario: Scenario, reserve: Reserve) -> Iterator[Finding]:
    battery_wh = scenario.site.fleet.battery_wh
    moves, pick, drop = hardest_job(scenario.site, reserve)
    if (job_wh := reserve.job_wh(moves, drop)) > battery_wh:
        yield Finding(
            "job-beyond-battery",
            f"A job is beyond one battery: from a charger to {scenario.station_name(pick)}, on to"
            f" {scenario.station_name(drop)} and back takes {job_wh:,.1f} Wh with the reserve, and a battery holds"
            f" {battery_wh:g} Wh. The supervisor refuses such orders.",
        )


def _reserve_beyond_battery(site: Site, reserve: Reserve) -> Iterator[Finding]:
    battery_wh = site.fleet.battery_wh
    need_wh = float(reserve.way_wh.max()) + reserve.wanted_wh
    if reserve.wanted_wh > reserve.waiting_wh or need_wh > MOST_NEEDED * battery_wh:
        yield Finding("small-reserve", f"{_why_too_small(site, reserve, need_wh)} Robots may be stranded.")
    elif need_wh + reserve.most_outage_wh > MOST_NEEDED * battery_wh:
        yield Finding(
            "charger-outage",
            f"Closures leave too few chargers for longer than a battery lasts: waiting them out takes"
            f" {reserve.most_outage_wh:,.1f} Wh, besides a reserve of {need_wh:,.1f} Wh. Robots may be stranded.",
        )


def _why_too_small(site: Site, reserve: Reserve, need_wh: float) -> str:
    fleet = site.fleet
    too_small = f"A battery of {fleet.battery_wh:g} Wh is too small"
    breakdowns = f"breakdowns (fleet.mtbf_s = {fleet.mtbf_s:g}, fleet.repair_s = {fleet.repair_s:g})"
    if reserve.blockage_wh > fleet.battery_wh:
        return (
            f"{too_small} to wait out {breakdowns}: one repair after another can block a charger, or the way to it, for"
            " longer than a battery lasts."
        )
    text = (
        f"{too_small} for the reserve of {need_wh:,.1f} Wh that covers the way to a charger, the queue there and robots"
        " in the way."
    )
    if reserve.blockage_wh:
        text += (
            f" Of that, {reserve.blockage_wh:,.1f} Wh is for {breakdowns}: one repair after another can block a"
            f" charger, or the way to it, for {duration(reserve.blockage_s)}."
        )
    return text


def _low_start(site: Site, reserve: Reserve) -> Iterator[Finding]:
    """A reset can find a robot anywhere."""
    at_start_wh = float(reserve.way_wh[site.possible_starts].max()) + reserve.outage_wh(0)
    at_resets_wh = [float(reserve.way_wh.max()) + reserve.outage_wh(tick) for tick in site.battery_reset_ticks]
    need_wh = reserve.waiting_wh + max([at_start_wh, *at_resets_wh])
    if site.least_start_wh < need_wh - reserve.handlings_wh:
        repairs = " and waiting out breakdowns" if reserve.blockage_wh else ""
        yield Finding(
            "low-start",
            f"A robot may start a shift with {site.least_start_wh:,.1f} Wh, less than the {need_wh:,.1f} Wh that the"
            f" supervisor keeps for reaching a charger{repairs}. Raise fleet.start_charge or fleet.charge_below.",
        )
