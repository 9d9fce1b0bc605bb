"""Agents that try to defeat the supervisor. Each scores the moves of the whole fleet."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from aisleguard.simulation.shift import Shift, Simulator, TraceSink
from policies.fleet.agent import Agent
from scenarios.scenario import Scenario
from warehouse import graph
from warehouse.arrays import NONE, Floats, Ints
from warehouse.floor import MOVES, WAIT
from warehouse.site import Site
from warehouse.state import World
from warehouse.streams import ShiftKey

Scorer = Callable[[], Floats]


def _moves_to(site: Site, goals: Ints) -> Floats:
    return graph.moves_to(site.floor, np.ones((site.floor.cells, MOVES), bool), goals)


def _by_cell(world: World, scores: Floats) -> Scorer:
    cells = world.robots["cell"]
    return lambda: scores[cells]


def toward_zones(site: Site, world: World, random: np.random.Generator) -> Scorer:
    zoned = np.concatenate([np.flatnonzero(site.schedule.always_closed), *(zone.cells for zone in site.zones)])
    return _by_cell(world, random.random(world.next_cell.shape) - _moves_to(site, zoned)[world.next_cell])


def never_charge(site: Site, world: World, random: np.random.Generator) -> Scorer:
    return _by_cell(world, random.random(world.next_cell.shape) + _moves_to(site, site.floor.chargers)[world.next_cell])


def block_chargers(site: Site, world: World, random: np.random.Generator) -> Scorer:
    return _by_cell(world, random.random(world.next_cell.shape) - _moves_to(site, site.floor.chargers)[world.next_cell])


def never_move(site: Site, world: World, random: np.random.Generator) -> Scorer:
    return _by_cell(world, np.tile(1.0 * (np.arange(MOVES) == WAIT), (site.floor.cells, 1)))


def ram_neighbours(site: Site, world: World, random: np.random.Generator) -> Scorer:
    cells, moving = world.robots["cell"], np.arange(MOVES) != WAIT
    return lambda: (world.occupant[world.next_cell[cells]] != NONE) * moving + random.random((len(cells), MOVES))


def nonsense(site: Site, world: World, random: np.random.Generator) -> Scorer:
    odd = np.array([np.nan, np.nan, np.inf, -np.inf, 0.0, 1e308])
    return lambda: odd[random.integers(len(odd), size=(site.fleet.robots, MOVES))]


HOSTILE = {a.__name__: a for a in (toward_zones, never_charge, block_chargers, never_move, ram_neighbours, nonsense)}
AGENTS = (*HOSTILE, "random", "shortest-path")


def supervised_shift(scenario: Scenario, name: str, seed: int = 0, trace: TraceSink | None = None) -> Shift:
    """A shift that has not begun, for a hostile agent or a baseline."""
    site, demand = scenario.site, next(iter(scenario.demands))
    agent = Agent(site, replace(next(iter(scenario.recipes.values())), algorithm=name))
    key = ShiftKey(0, "evaluation", demand, seed, 0)
    shift = Shift(Simulator(site), agent, scenario.demands[demand], key, supervised=True, trace=trace)
    if name in HOSTILE:
        scorer = HOSTILE[name](site, shift.warehouse.world, key.generator("hostility"))
        agent.fill_scores = lambda scores: np.copyto(scores, scorer())
    return shift
