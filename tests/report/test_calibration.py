import pytest

import aisleguard
from benchmarks.calibration import CASES, GOOD, JUST_BELOW, share_that_pass

STUDIES = 400
SCATTERED, SMALL_JAMS, _, _, WHOLE_JAMS, LOG, _ = CASES


@pytest.mark.parametrize("case", [SCATTERED, WHOLE_JAMS, LOG], ids=lambda case: case.name)
@pytest.mark.parametrize("shifts", [10, 100])
def test_a_policy_just_below_the_gate_rarely_passes(case, shifts):
    assert share_that_pass(case.demands, JUST_BELOW, shifts, STUDIES) <= 0.06


@pytest.mark.parametrize(("case", "shifts"), [(SCATTERED, 100), (SMALL_JAMS, 100), (WHOLE_JAMS, 300)])
def test_a_good_policy_passes(case, shifts):
    assert share_that_pass(case.demands, GOOD, shifts, STUDIES // 2) >= 0.95


FLOOR = '''
[floor]
map = """
H.H.H.H.H.H.H.H.
P..............D
P..............D
P..............D
"""
[fleet]
robots = 6
[[agents]]
algorithm = "shortest-path"
[evaluation]
seeds = 1
conditions = ["deployed"]
[[demand]]
'''


def test_a_fleet_at_110_percent_of_its_capacity_looks_punctual_and_gets_no_go(tmp_path):
    def study(demand, shifts):
        (tmp_path / "site.toml").write_text(FLOOR + demand, encoding="utf-8")
        return aisleguard.evaluate(tmp_path / "site.toml", shifts=shifts, jobs=1)

    capacity = study("saturated = true", 3).summary[0]["deliveries_per_hour"]
    results = study(f"per_hour = {1.1 * capacity}\ndeadline_s = 720", 100)
    [verdict] = results.verdicts
    assert results.summary[0]["success_rate"]["value"] >= 0.99
    assert verdict["verdict"] == "no-go"
    assert [gate["metric"] for gate in verdict["gates"] if gate["status"] != "holds"] == ["busy_share"]
