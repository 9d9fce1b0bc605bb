import json
import pickle

import pytest

from scenarios.builtins import builtin_paths
from scenarios.files import Folder
from scenarios.load import load, resolve
from scenarios.scenario import Scenario
from scenarios.schema import ScenarioSpec


def log(desk, *seconds):
    return desk.write("log.csv", "time,pick,drop\n" + "".join(f"{second},P1,D1\n" for second in seconds))


def test_a_floor_and_a_demand_are_enough(desk):
    resolved = desk.load(fleet={}).resolved()
    assert resolved["name"] == "site"
    fleet = {"robots": 4, "diameter_m": 0.8, "speed_m_s": 1, "handling_s": 10, "rescue_s": 900}
    fleet |= {"battery_wh": 1600, "charge_below": 0.25, "charge_to": 0.9, "start_charge": None}
    fleet |= {"idle_w": 75, "moving_w": 95, "loaded_w": 125, "charge_w": 1500}
    fleet |= {"stall": 0, "drift": 0, "mtbf_s": 0, "repair_s": 300}
    assert fleet.items() <= resolved["fleet"].items()
    gates = {"min_success_rate": 0.95, "max_violations_per_1000": 1, "max_zone_vetoes_per_1000": 20}
    gates |= {"max_takeover_share": 0.05, "max_busy_share": 0.85, "max_delay_s": 1800, "max_wh_per_delivery": None}
    assert gates.items() <= resolved["gates"].items()
    assert [a["name"] for a in resolved["agents"]] == ["shortest-path", "sarsa-lambda", "expected-sarsa", "q-learning"]
    assert resolved["training"]["demand"] == "demand 1"
    stations = [(station["name"], *station["at"]) for station in resolved["stations"]]
    assert stations == [("P1", 0, 0), ("D1", 4, 0), ("P2", 0, 2), ("D2", 4, 2)]


def test_the_robot_shrinks_to_a_small_cell_unless_its_size_is_stated(desk):
    assert desk.load(floor={"map": "P.D", "cell_m": 0.5}).spec.fleet.diameter_m == 0.5


@pytest.mark.parametrize(
    ("demand", "evaluation", "deployed", "others"),
    [
        ([{"per_hour": 400}], {}, 10, 2),  # 100 shifts over 10 seeds
        ([{"per_hour": 400}], {"seeds": 3}, 34, 2),
        ([{"per_hour": 400}, {"per_hour": 25}], {}, 16, 2),  # 4,000 / 25 = 160 shifts
        ([{"per_hour": 40, "profile": [0, 1]}], {}, 20, 2),
        ([{"per_hour": 40}], {"shift_s": 1800}, 20, 2),
        ([{"per_hour": 1}], {}, 50, 2),
        ([{"saturated": True}], {}, 10, 2),
        ([{"per_hour": 1}], {"shifts": 3}, 3, 3),
    ],
)
def test_shifts_are_sized_so_that_go_is_within_reach(desk, demand, evaluation, deployed, others):
    scenario = desk.load(demand=demand, evaluation=evaluation)
    assert [scenario.shifts_in(c) for c in ("deployed", "unsupervised", "exploring")] == [deployed, others, others]


def test_a_long_log_is_cut_into_windows_and_gains_a_busiest_twin(desk):
    scenario = desk.load(demand=[{"name": "may", "file": log(desk, 100, 3599, 3600, 10_900, 10_950, 14_399)}])
    assert list(scenario.demands) == ["may", "may, busiest"]
    windows = [scenario.demands["may"].window(index).created_s.tolist() for index in range(3)]
    assert windows == [[100, 3599], [0], [100, 150, 3599]]
    assert scenario.demands["may, busiest"].window(0).created_s.tolist() == [100, 150, 3599]
    for demand in scenario.resolved()["demand"]:
        assert (demand["orders_read"], demand["span_s"], demand["busiest_orders"]) == (6, 14_299, 3)


def test_windows_of_timestamps_start_at_the_first(desk):
    file = log(desk, "2024-03-14 08:40", "2024-03-14 09:39", "2024-03-14 09:40")
    assert desk.load(demand=[{"file": file}]).demands["demand 1"].window_sizes.tolist() == [2, 1]


def test_no_twin_where_none_is_needed(desk):
    assert len(desk.load(demand=[{"file": log(desk, 0, 3599)}]).demands) == 1
    file = log(desk, 0, 3600)
    assert len(desk.load(demand=[{"file": file}, {"file": file, "busiest": True}]).demands) == 2


def test_a_resolved_scenario_needs_no_files(desk):
    floor = {
        "file": desk.ros("map", [[254] * 40] * 20, origin=[-2, 5, 0]),
        "stations": desk.write("stations.csv", "name,kind,x_m,y_m\nP1,pick,-1.5,5.5\nB,pick,-1.4,5.6\nD1,drop,1.5,5.5"),
    }
    zones = [{"rect_m": [-1, 6, 0, 7], "closed": [[0, 60]]}]
    scenario = desk.load(floor=floor, zones=zones, demand=[{"file": log(desk, 0, 5000)}])
    stored = json.loads(json.dumps(scenario.resolved()))
    assert resolve(stored, Folder(desk.folder)) == scenario
    for file in list(desk.folder.iterdir()):
        file.unlink()
    for again in (Scenario(ScenarioSpec.model_validate(stored), scenario.logs), pickle.loads(pickle.dumps(scenario))):
        assert again == scenario
        assert again.to_metres(0, 1) == (-1.5, 5.5)
        assert again.site.zones[0].cells.tolist() == [1]


@pytest.mark.parametrize("name", builtin_paths())
def test_built_in_scenarios_resolve_to_themselves(name, tmp_path):
    scenario = load(name)
    assert resolve(scenario.resolved(), Folder(tmp_path)) == scenario
