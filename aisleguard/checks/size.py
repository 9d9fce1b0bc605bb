"""Findings on studies that cannot reach go."""

import math
from collections.abc import Iterator

from aisleguard.checks.finding import Finding
from reports.evidence import least_shifts, most_long_runs, planned_shifts
from reports.gates import can_fail
from reports.words import counted, duration
from scenarios.scenario import Scenario

POISSON_LIMIT = 2.996  # the 95% upper bound on a count of zero


def size_findings(scenario: Scenario) -> Iterator[Finding]:
    resolved = scenario.resolved()
    if not scenario.gated_demands or not planned_shifts(resolved):
        yield Finding("no-verdict", "This study cannot reach go: that needs deployed shifts under unsaturated demand.")
        return
    if why := _why_too_small(scenario):
        yield Finding("small-study", f"This study is too small to reach go. {why}")
    for demand in resolved["demand"]:
        if demand["name"] in scenario.gated_demands and not can_fail(resolved["evaluation"], demand):
            yield Finding(
                "nothing-due",
                f'Demand "{demand["name"]}" cannot reach go: its delay limit of {demand["max_delay_s"]:,g} s could not'
                f" fail in the {duration(scenario.nonstop_s)} for which the site runs.",
            )


def _why_too_small(scenario: Scenario) -> str:
    resolved = scenario.resolved()
    gates = scenario.spec.gates
    least = least_shifts(resolved["gates"])
    planned = planned_shifts(resolved)
    rarest = min(gates.max_violations_per_1000, gates.max_zone_vetoes_per_1000)
    if math.isinf(least) or not rarest:
        return "A gate allows nothing, and no number of runs can show that."
    if planned < least:
        return f"Its long runs begin at {least:,} deployed shifts, and it has {planned:,}."
    name = min(scenario.gated_demands, key=scenario.orders_in_a_long_run)
    needed = math.ceil(1000 * POISSON_LIMIT / rarest / scenario.orders_in_a_long_run(name))
    if (most := most_long_runs(resolved)) < needed:
        return (
            f'Even a faultless policy takes {needed:,} long runs or more under "{name}",'
            f" and {counted(planned, 'deployed shift')} allow {most:,}."
        )
    return ""
