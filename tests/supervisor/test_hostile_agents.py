"""The promises, checked from the trace alone, on generated floors."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aisleguard.checks.findings import findings
from benchmarks.hostile import AGENTS, supervised_shift
from benchmarks.random_sites import random_scenario

ENERGY_FINDINGS = {"charging-power", "small-reserve", "charger-outage", "low-start"}


def with_enough_energy(scenario):
    """The supervisor promises no stranding only where `check` has no finding on energy. Mend the site until then."""
    for _ in range(20):
        kinds = ENERGY_FINDINGS & {finding.kind for finding in findings(scenario)}
        if not kinds:
            return scenario
        spec = scenario.spec.model_copy(deep=True)
        if "charging-power" in kinds:
            spec.fleet.charge_w *= 1.5
        else:
            spec.fleet.battery_wh *= 1.5
        scenario = replace(scenario, spec=spec)
    raise AssertionError(f"more energy does not mend {kinds}")


def closed_cells(scenario, x, y):
    """[tick, robot]"""
    closed = np.array([list(row) for row in scenario.floor.rows])[y, x] == "X"
    seconds = np.arange(len(x))[:, None]
    for zone in scenario.spec.zones:
        x0, y0, x1, y1 = zone.rect
        for start, end in zone.closed or [(0, math.inf)]:
            closed |= (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1) & (start <= seconds) & (seconds < end)
    return closed


@pytest.mark.parametrize("agent", AGENTS)
@settings(derandomize=True, deadline=None, max_examples=8, database=None)
@given(site=st.integers(0, 10**6))
def test_no_agent_causes_a_collision_a_zone_violation_or_a_stranding(agent, site):
    scenario, chunks = with_enough_energy(random_scenario(site, shift_s=1500)), []
    supervised_shift(scenario, agent, trace=lambda rows: chunks.append(rows.copy())).run()
    trace = np.concatenate(chunks)
    cells = trace["cell"]
    x, y = scenario.floor.x[cells], scenario.floor.y[cells]

    assert (np.diff(np.sort(cells), axis=1) > 0).all()
    takes_its_place = cells[1:, :, None] == cells[:-1, None, :]
    assert not np.triu(takes_its_place & takes_its_place.transpose(0, 2, 1), 1).any()
    assert (abs(np.diff(x, axis=0)) + abs(np.diff(y, axis=0)) <= 1).all()
    assert not closed_cells(scenario, x, y).any()
    assert trace["battery_wh"].min() > 0
