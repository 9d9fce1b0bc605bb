import json

import numpy as np
import pytest

from aisleguard.study.sweep import parse_vary, plan_sweep
from reports.sweep import Sweep, conclusions, point_of, slices
from scenarios.load import load, study_size
from scenarios.overrides import with_more_demand, with_overrides

DOCUMENT = {
    "demand": [{"name": "v1.2", "per_hour": 10}, {"saturated": True}, {"per_hour": 30}],
    "agents": [{"algorithm": "shortest-path"}, {"algorithm": "sarsa"}, {"algorithm": "sarsa", "name": "bold"}],
}


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("demand.per_hour", [7, None, 7]),
        ("demand.deadline_s", [7, 7, 7]),
        ("demand.v1.2.per_hour", [7, None, 30]),
        ("demand.demand 3.per_hour", [10, None, 7]),
        ("demand[3].per_hour", [10, None, 7]),
        ("agents.alpha", [None, 7, 7]),
        ("agents.sarsa.alpha", [None, 7, None]),
        ("agents.bold.alpha", [None, None, 7]),
    ],
)
def test_a_key_reaches_the_right_entries(key, expected):
    section, last = key.replace("[", ".").split(".")[0], key.rpartition(".")[2]
    assert [entry.get(last) for entry in with_overrides(DOCUMENT, {key: 7})[section]] == expected
    assert "7" not in str(DOCUMENT)


def test_the_default_agents_can_be_varied():
    agents = load("parts-depot", {"agents.lambda": 0.9}).resolved()["agents"]
    assert {agent["name"]: agent["lambda"] for agent in agents}["sarsa-lambda"] == 0.9


@pytest.mark.parametrize(("factor", "orders"), [(1.2, 12), (0.5, 5), (3, 30)])
def test_more_demand_scales_every_window_of_a_log(tmp_path, factor, orders):
    (tmp_path / "log.csv").write_text("time,pick,drop\n" + "".join(f"{360 * n},P1,D1\n" for n in range(30)))
    (tmp_path / "site.toml").write_text('[floor]\nmap = "P.HHHH.D"\n[[demand]]\nname = "log"\nfile = "log.csv"')
    scenario = load(tmp_path / "site.toml")
    scaled = with_more_demand(scenario, factor)
    assert np.bincount((scaled.logs["log"].created_s // 3600).astype(int)).tolist() == [orders] * 3
    assert len(scenario.logs["log"].pick) == 30


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("12,4, 8,4,", [4, 8, 12]),
        (".5,0.1,1e-2", [0.01, 0.1, 0.5]),
        ("table,lanes", ["table", "lanes"]),
        ('"a, b","c"', ["a, b", "c"]),
        ("[1,2,1],[1]", [[1, 2, 1], [1]]),
        ("true,false", [False, True]),
    ],
)
def test_values_as_people_type_them(text, values):
    assert parse_vary(f"a.b = {text}") == ("a.b", values)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("fleet.robots", "such as fleet.robots=4,8,12"),
        ("fleet.robot=1,2", 'Did you mean "robots"?'),
        ("fleet.robots=2,many", "with fleet.robots = many"),
        ("fleet.robots=2,5000", "with fleet.robots = 5000"),
        ("fleet.robots.x=1", "robots is not a table"),
        ("agents.q-lerning.alpha=0.1", 'Did you mean "q-learning"?'),
        ("agents[9].alpha=0.1", "the scenario has 3"),
        ("agents.gamma=0.9", "gamma applies only"),
        ("demand.factor=0", "should be a number from 0.01 to 100"),
        ("evaluation.seed=" + ",".join(map(str, range(201))), "the limit is 200"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(site, command, tmp_path, vary, message):
    done = command("sweep", site, "--vary", vary)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.said


def test_a_sweep_records_the_command_that_runs_it_again():
    plan = plan_sweep("textbook", ["fleet.robots=1"], study_size(2, 3))
    assert plan.command == "aisleguard sweep textbook --vary fleet.robots=1 --seeds 2 --shifts 3"


def test_a_sweep_finds_the_smallest_fleet_and_keeps_to_its_own_folder(site, command, tmp_path):
    fixed = ["--vary", 'agents=[{algorithm="shortest-path"}]', "--jobs", 1, "--out", "swept"]
    done = command("sweep", site, "--vary", "fleet.robots=4,1", *fixed)
    assert done.returncode == 0
    assert "The smallest fleet that gets go is 4 robots." in done.said
    stored = (tmp_path / "swept" / "sweep.json").read_bytes()
    for point in json.loads(stored)["points"]:
        results = json.loads((tmp_path / "swept" / point["folder"] / "results.json").read_bytes())
        assert results["scenario"]["fleet"]["robots"] == point["settings"]["fleet.robots"]
        assert results["run"]["command"].startswith("aisleguard sweep")

    assert command("sweep", site, "--vary", "fleet.robots=4,1", *fixed).returncode == 0
    assert command("sweep", site, "--vary", "fleet.stall=0", *fixed).returncode == 2
    assert command("sweep", site, "--vary", "fleet.stall=0", "--out", ".").returncode == 2
    assert (tmp_path / "swept" / "sweep.json").read_bytes() == stored


@pytest.mark.parametrize(
    ("key", "on_time", "told"),
    [
        ("fleet.robots", [50, 96, 100, 50], "gets go is 3 robots. The evidence is too thin at 2. More is not always"),
        ("fleet.robots", [100, 100], "is 1 robot, the fewest tried."),
        ("fleet.robots", [50, 50], "No fleet that was tried gets go."),
        ("demand.factor", [100, 96, 50, 100], "go up to 1× the demand. It breaks at 3× the demand (day: success"),
        ("demand.per_hour", [100, 100], "all the way to 2 orders an hour"),
        ("agents.alpha", [100, 100], "Go at every value. Against 1, on single shifts: no clear difference."),
        (
            "agents.alpha",
            [100, 80, 50],
            "Go at 1. No-go at 2 and 3. Against 1, on single shifts: success rate worsens, 100.0% to 50.0% at 3.",
        ),
    ],
)
def test_conclusions(made_up, key, on_time, told):
    studies = {value: made_up(lambda _, count=count: {"on_time": count}) for value, count in enumerate(on_time, 1)}
    sweep = Sweep("", "", {key: list(studies)}, [point_of({key: v}, "", results) for v, results in studies.items()])
    [part] = slices(sweep)
    assert told in conclusions(sweep, part)["shortest-path"]
