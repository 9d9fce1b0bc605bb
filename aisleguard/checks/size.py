"""Findings on studies that cannot reach go."""

import math
from collections.abc import Iterator

from aisleguard.checks.finding import Finding
from scenarios.scenario import Scenario
from warehouse.demand import Saturated

POISSON_LIMIT = 2.996  # the 95% upper bound on a count of zero


def size_findings(scenario: Scenario) -> Iterator[Finding]:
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
