import pickle

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import aisleguard
from warehouse.floor import EAST, SOUTH

FLOOR = "H.H.H.. P.XXX.D ....... B.....B"


@pytest.fixture
def site(scenario_file):
    return scenario_file(FLOOR, fleet={"robots": 3, "handling_s": 2, "stall": 0.05}, evaluation={"shift_s": 300})


@pytest.mark.parametrize("ranked", [False, True])
@pytest.mark.filterwarnings("error")
def test_pettingzoos_checkers(site, ranked):
    parallel_api_test(aisleguard.parallel_env(site, ranked=ranked), num_cycles=400)
    parallel_seed_test(lambda: aisleguard.parallel_env(site, ranked=ranked))


def play(env, choose):
    observations, _ = env.reset(seed=1)
    while env.agents:
        assert all(env.observation_space(name).contains(seen) for name, seen in observations.items())
        observations, _, _, truncated, infos = env.step(dict(zip(env.agents, choose(env.view), strict=True)))
    assert all(truncated.values())
    return infos["robot_0"]["shift"]


def test_following_the_distances_delivers(site):
    shift = play(aisleguard.parallel_env(site, ranked=True), lambda view: np.where(view.unsafe, -99, -view.distance))
    assert shift["delivered"] >= shift["orders"] - 2 > 3 and shift["zone_violations"] == 0


def test_the_supervisor_can_be_on_or_off(site):
    on, off = (
        play(aisleguard.parallel_env(site, supervised=supervised), lambda view: view.rng.integers(5, size=3))
        for supervised in (True, False)
    )
    assert on["zone_violations"] == 0 < on["vetoes_zone"] and off["zone_violations"] > 0 == off["vetoes_zone"]


def test_it_can_be_sent_to_another_process(site):
    env = aisleguard.parallel_env(site, ranked=True)
    copy = pickle.loads(pickle.dumps(env))
    with pytest.raises(RuntimeError, match="call reset"):
        copy.state()
    assert np.array_equal(copy.reset(seed=3)[0]["robot_1"], env.reset(seed=3)[0]["robot_1"])


def test_rewards_by_hand(scenario_file):
    path = scenario_file("H.PD X...", reward={"zone": 7, "delivery": 10, "energy": 0.5})
    path.write_text(path.read_text().replace("per_hour = 120", "saturated = true"))
    env = aisleguard.parallel_env(path)
    env.reset()
    steps = [env.step({"robot_0": move}) for move in (SOUTH, EAST, EAST)]
    assert [step[1]["robot_0"] for step in steps] == [-8.5, -1.5, 8.5]
    assert [step[4]["robot_0"]["veto"] for step in steps] == ["zone", "", ""]
    for actions in ({}, {"robot_0": 5}, {"robot_0": 1.5}, {"robot_0": 1, "robot_9": 1}):
        with pytest.raises(aisleguard.InputError):
            env.step(actions)
