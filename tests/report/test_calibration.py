import numpy as np
import pytest

import aisleguard
from benchmarks.calibration import CASES, GOOD, JUST_BELOW, share_that_pass
from reports.overload import backlog_growth, queue_left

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


def test_the_queue_left_by_hand():
    def left(created, service_s):
        leaves = np.zeros(len(created))
        for number, at in enumerate(created):  # one station, first come first served
            leaves[number] = max(at, leaves[number - 1]) + service_s
        shift = {"orders": len(created), "delivered": (leaves <= 1000).sum()}
        return queue_left([shift] * 3, [np.minimum(leaves, 1000) - created] * 3, 1000)

    early, late = np.linspace(0, 500, 1000), np.append(np.linspace(0, 980, 500), np.linspace(980, 999, 500))
    assert left(early, 0.9) is None  # a long queue, which clears
    assert left(early, 1.25) == pytest.approx(0.2, abs=0.003)  # 800 are served
    assert left(late, 0.5) is None  # a burst in the last 20 s
    assert left(np.empty(0), 1) is None


def study(folder, bottleneck, demand, shifts):
    site = f"""
        floor.map = "{FLOORS[bottleneck]}"
        fleet = {FLEETS[bottleneck]}
        agents = [{{algorithm = "shortest-path"}}]
        evaluation = {{seeds = 1, conditions = ["deployed"]}}
        demand = [{{{demand}}}]
    """
    (folder / "site.toml").write_text(site, encoding="utf-8")
    return aisleguard.evaluate(folder / "site.toml", shifts=shifts, jobs=1)


def capacity(folder, bottleneck):
    return study(folder, bottleneck, "saturated = true", 3).summary[0]["deliveries_per_hour"]


@pytest.mark.parametrize(
    ("bottleneck", "verdict", "reason"),
    [("fleet", "no-go", "busy share is"), ("station", "insufficient-evidence", "the backlog grows")],
)
def test_110_percent_of_capacity_looks_punctual_and_gets_no_go(tmp_path, bottleneck, verdict, reason):
    results = study(tmp_path, bottleneck, f"per_hour = {1.1 * capacity(tmp_path, bottleneck)}, deadline_s = 1100", 40)
    assert results.summary[0]["success_rate"]["value"] >= 0.99
    assert results.verdicts[0]["verdict"] == verdict
    assert reason in results.verdicts[0]["reasons"][0]


@pytest.mark.parametrize(("source", "load"), [("profile", 1.1), ("log", 1.1), ("log", 0.7)])
def test_an_overloaded_station_shows_under_uneven_demand_too(tmp_path, source, load):
    per_hour, hours = load * capacity(tmp_path, "station"), 12
    times = np.sort(np.random.default_rng(0).integers(3600 * hours, size=int(per_hour * hours)))
    (tmp_path / "log.csv").write_text("time,pick,drop\n" + "".join(f"{at},P1,D{at % 3 + 1}\n" for at in times))
    demand = 'file = "log.csv"' if source == "log" else f"per_hour = {per_hour}, profile = [1.5, 0.5]"
    [found] = study(tmp_path, "station", f"{demand}, deadline_s = 2500", hours).verdicts
    assert found["verdict"] == "insufficient-evidence"
    assert ("still queued" in found["reasons"][0]) == (found["more_shifts"] is None) == (load > 1)
