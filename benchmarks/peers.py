"""Print the robot-steps a CPU-second of one other simulator under random moves. benchmarks/speed.py runs this."""

import sys
import time

import numpy as np

SECONDS = 2


def pogema_env(rows: list[str]):
    from pogema import GridConfig, pogema_v0

    grid = "\n".join("".join("#" if letter == "#" else "." for letter in row) for row in rows)
    return pogema_v0(GridConfig(map=grid, num_agents=192, on_target="restart", max_episode_steps=10**9, seed=0))


def rware_env(robots: int):
    from rware.warehouse import RewardType, Warehouse

    return Warehouse(3, 8, 2, robots, 0, 1, robots, None, None, RewardType.INDIVIDUAL)


if __name__ == "__main__":
    name, robots = sys.argv[1], int(sys.argv[2])
    env = pogema_env(sys.stdin.read().split()) if name == "pogema" else rware_env(robots)
    env.reset()
    random, steps, began = np.random.default_rng(0), 0, time.process_time()
    while time.process_time() - began < SECONDS:
        env.step(random.integers(5, size=robots).tolist())
        steps += robots
    print(steps / (time.process_time() - began))
