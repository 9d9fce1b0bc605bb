"""Robot-steps a CPU-second on one core, SimPy and supervisor included, beside other tools in the same run.

Run from the project's root: python -m benchmarks.speed. The first run installs the peers into .peers.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

from aisleguard.simulation.evaluator import Evaluator, shifts_of
from aisleguard.simulation.shift import Simulator
from aisleguard.simulation.training import train
from aisleguard.simulation.warm_up import compile_kernels
from benchmarks.public_floors import MISSION_LEARNERS, shared
from scenarios.load import load
from scenarios.scenario import Scenario

RUNS = 3
PEERS = Path(os.environ.get("AISLEGUARD_PEERS", ".peers"))


def rate(work: Callable[[], int]) -> float:
    began = time.process_time()
    return work() / (time.process_time() - began)


def cliff_walking(steps: int = 200_000) -> int:
    env, q, random = gymnasium.make("CliffWalking-v1"), np.zeros((48, 4)), np.random.default_rng(0)
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        action = int(random.integers(4) if random.random() < 0.1 else np.argmax(q[state]))
        after, reward, ended, _, _ = env.step(action)
        q[state, action] += 0.5 * (reward + (0 if ended else np.max(q[after])) - q[state, action])
        state = env.reset()[0] if ended else after
    return steps


def peer(name: str, robots: int, floor: str = "") -> float:
    if not PEERS.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([PEERS / "bin/pip", "install", "--quiet", "pogema==1.4.0", "rware==2.0.0"], check=True)
    command = [PEERS / "bin/python", Path(__file__).with_name("peers.py"), name, str(robots)]
    return float(subprocess.run(command, input=floor, capture_output=True, text=True, check=True).stdout)


def warehouse(robots: int, **overrides: object) -> Scenario:
    return load(shared("scenarios/pogema-warehouse.toml"), {"fleet.robots": robots, **overrides})


def training_rate(scenario: Scenario, agent: str) -> float:
    return rate(lambda: sum(row["steps"] for row in train(scenario, Simulator(scenario.site), agent, 0).rounds))


def evaluation_rate(scenario: Scenario) -> float:
    simulator = Simulator(scenario.site)
    evaluator = Evaluator(scenario, simulator, train(scenario, simulator, "q-learning", 0))
    shifts = list(shifts_of(scenario, "q-learning", 0))
    return rate(lambda: sum(evaluator.measure(s, evaluator.simulate(s)).record["driving_ticks"] for s in shifts))


def show(work: str, ours: Callable[[], float], name: str, theirs: Callable[[], float]) -> None:
    """Take turns, since a shared machine's speed drifts, and give the median of each side."""
    runs = np.array([(ours(), theirs()) for _ in range(RUNS)])
    (our_rate, their_rate), ratios = np.median(runs, axis=0), runs[:, 0] / runs[:, 1]
    spread = f"{our_rate / their_rate:.0f}× ({ratios.min():.0f}–{ratios.max():.0f})"
    print(f"| {work} | {our_rate / 1e6:.2f} million | {name} | {their_rate:,.0f} | {spread} |", flush=True)


if __name__ == "__main__":
    compile_kernels()
    crowded = warehouse(192, **{"evaluation.shifts": 64})
    for learner in MISSION_LEARNERS:
        training = partial(training_rate, crowded, learner)
        show(f"Training {learner}, 192 robots", training, "NumPy loop", partial(rate, cliff_walking))
    pogema = partial(peer, "pogema", 192, str(crowded.spec.floor.map))
    show("Evaluation, 192 robots", partial(evaluation_rate, crowded), "pogema", pogema)
    for fleet in (4, 16):
        small = warehouse(fleet, **{"evaluation.shift_s": 3600, "evaluation.shifts": 400 // fleet})
        show(f"Evaluation, {fleet} robots", partial(evaluation_rate, small), "rware", partial(peer, "rware", fleet))
