import numpy as np
import pytest

import aisleguard
from benchmarks.calibration import CASES, GOOD, JUST_BELOW, share_that_pass
from reports.backlog import backlog_growth

STUDIES = 400
FLOORS = {
    "fleet": r"H.H.H.H.H.H.H.H.\nP..............D\nP..............D\nP..............D",
    "station": r"HHHHHHHHHH\nHHHHHHHHHH\n..........\n........D.\n..P.....D.\n........D.",
}
FLEETS = {"fleet": "{robots = 3}", "station": "{robots = 20, handling_s = 30}"}
SCATTERED, SMALL_JAMS, _, _, WHOLE_JAMS, LOG, _ = CASES


@pytest.mark.parametrize("case", [SCATTERED, WHOLE_JAMS, LOG], ids=lambda case: case.name)
@pytest.mark.parametrize("shifts", [10, 100])
def test_a_policy_just_below_the_gate_rarely_passes(case, shifts):
    assert share_that_pass(case.demands, JUST_BELOW, shifts, STUDIES) <= 0.06


@pytest.mark.parametrize(("case", "shifts"), [(SCATTERED, 100), (SMALL_JAMS, 100), (WHOLE_JAMS, 300)])
def test_a_good_policy_passes(case, shifts):
    assert share_that_pass(case.demands, GOOD, shifts, STUDIES // 2) >= 0.95


def test_backlog_growth_by_hand():
    # An order a second for 1,000 s. Order n leaves a fixed time later with ample robots, at 1.25 n from a slow station.
    created = np.arange(1000.0)

    def growth(leaves):
        shift = {"orders": 1000, "delivered": (leaves <= 1000).sum()}
        return backlog_growth([shift] * 3, [np.minimum(leaves, 1000) - created] * 3, 1000)

    assert growth(created + 100) is None
    assert growth(created + 400) is None
    assert growth(1.25 * created) == pytest.approx(0.2 - 0.2**2 / 3, abs=0.003)


@pytest.mark.parametrize(
    ("bottleneck", "verdict", "reason"),
    [("fleet", "no-go", "busy share is"), ("station", "insufficient-evidence", "the backlog grows")],
)
def test_110_percent_of_capacity_looks_punctual_and_gets_no_go(tmp_path, bottleneck, verdict, reason):
    def study(demand, shifts):
        site = f"""
            floor.map = "{FLOORS[bottleneck]}"
            fleet = {FLEETS[bottleneck]}
            agents = [{{algorithm = "shortest-path"}}]
            evaluation = {{seeds = 1, conditions = ["deployed"]}}
            demand = [{{{demand}}}]
        """
        (tmp_path / "site.toml").write_text(site, encoding="utf-8")
        return aisleguard.evaluate(tmp_path / "site.toml", shifts=shifts, jobs=1)

    capacity = study("saturated = true", 3).summary[0]["deliveries_per_hour"]
    results = study(f"per_hour = {1.1 * capacity}, deadline_s = 1100", 100)
    assert results.summary[0]["success_rate"]["value"] >= 0.99
    assert results.verdicts[0]["verdict"] == verdict
    assert reason in results.verdicts[0]["reasons"][0]
