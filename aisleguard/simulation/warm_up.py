"""Compiling once, so that workers find the machine code on disk."""

from functools import cache
from pathlib import Path

from aisleguard.simulation.shift import Simulator
from aisleguard.simulation.training import train
from scenarios.files import Folder
from scenarios.load import resolve

SMALLEST_STUDY = {
    "floor": {"map": "P.D"},
    "fleet": {"robots": 1},
    "demand": [{"saturated": True}],
    "agents": [{"algorithm": "sarsa"}],
    "training": {"steps": 1},
}


@cache
def compile_kernels() -> None:
    scenario = resolve(SMALLEST_STUDY, Folder(Path()))
    train(scenario, Simulator(scenario.site), "sarsa", 0)
