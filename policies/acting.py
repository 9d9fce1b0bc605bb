"""A policy's two turns in a tick: `rank` the moves before it, and `observe` what came of them.

An episode is one leg. Reaching the target ends it; any other interruption bootstraps.
"""

import numpy as np

from policies import baselines, lanes, table, td, traces
from policies.state import EXTERNAL, LANES, RANDOM, TABLE, Lessons, Policy, Settings, Step
from warehouse.arrays import NONE, Floats
from warehouse.compiled import helper, kernel
from warehouse.floor import MOVES
from warehouse.state import AGENT, BATTERY_VETO, DRIVING, TRAFFIC_VETO, Robot, World
from warehouse.streams import random_bits, uniform

TRACE_CUTOFF = 0.01
TIE_BREAK = 1e-7 / 4096  # times twelve random bits
NEIGHBOUR_ALPHA = 0.02  # times alpha: every robot updates the same few weights


@helper
def rank(world: World, policy: Policy, scores: Floats) -> None:
    """Score the moves of every driving robot, and learn from each one's last step."""
    settings: Settings = policy.settings[0]
    if settings.form == EXTERNAL:
        return
    for index in range(len(world.robots)):
        robot: Robot = world.robots[index]
        step: Step = policy.steps[index]
        if step.pending and (robot.mode != DRIVING or robot.leg != step.leg):
            _cut_short(world, policy, index)
        if robot.mode != DRIVING:
            continue
        chosen = _choose(world, policy, robot, robot.target)
        noise = random_bits(policy.ties)
        for move in range(MOVES):
            scores[index, move] = policy.values[move] + TIE_BREAK * np.int64(noise & np.uint64(4095))
            noise >>= np.uint64(12)
        scores[index, chosen] = np.inf
        if settings.learning:
            _learn_and_remember(world, policy, robot, chosen)


@helper
def observe(world: World, policy: Policy) -> None:
    """Give each step its reward. A vetoed move is learned as proposed, with the cell where the robot really is."""
    settings: Settings = policy.settings[0]
    if not settings.learning:
        return
    lessons: Lessons = policy.lessons[0]
    for index in range(len(world.robots)):
        robot: Robot = world.robots[index]
        step: Step = policy.steps[index]
        if not step.pending:
            continue
        if robot.driver != AGENT or robot.veto == BATTERY_VETO:  # what happened says nothing about the proposal
            _end_episode(policy, index)
            continue
        arrived, stranded = robot.cell == step.target, robot.battery_wh == 0
        step.reward = settings.delivery * arrived - settings.time - settings.energy * robot.drawn_wh
        step.reward -= settings.zone * (step.penalised or world.closed[robot.cell])
        step.reward -= settings.veto * (robot.veto == TRAFFIC_VETO) + settings.stranded * stranded
        lessons.reward += step.reward
        if arrived or (stranded and settings.form == TABLE):
            lessons.legs += 1
            _update(policy, index, 0.0)
            _end_episode(policy, index)


@kernel
def cut_all_short(world: World, policy: Policy) -> None:
    """Bootstrap every step that is still open: the shift is over, or the plan is about to change."""
    for index in range(len(world.robots)):
        if policy.steps[index].pending:
            _cut_short(world, policy, index)


@kernel
def _cut_short(world: World, policy: Policy, index: int) -> None:
    settings: Settings = policy.settings[0]
    chosen = _choose(world, policy, world.robots[index], policy.steps[index].target)
    _update(policy, index, td.bootstrap(settings.rule, policy.values, chosen, settings.epsilon))
    _end_episode(policy, index)


@helper
def _choose(world: World, policy: Policy, robot: Robot, target: int) -> int:
    """Fill `policy.values` and pick a move."""
    settings: Settings = policy.settings[0]
    if settings.form == LANES:
        lanes.fill_values(world, policy, robot, target)
    elif settings.form == TABLE and policy.target_slot[target] != NONE:
        table.fill_values(world, policy, robot, target)
    elif settings.form == RANDOM:
        baselines.fill_random(world, policy, robot)
    else:
        baselines.fill_shortest_path(world, policy, robot, target)
    explore_draw = uniform(policy.exploration) if settings.epsilon else 1.0
    return td.epsilon_greedy(policy.values, settings.epsilon, explore_draw, uniform(policy.ties))


@helper
def _learn_and_remember(world: World, policy: Policy, robot: Robot, chosen: int) -> None:
    settings: Settings = policy.settings[0]
    step: Step = policy.steps[robot.index]
    if step.pending:
        _update(policy, robot.index, td.bootstrap(settings.rule, policy.values, chosen, settings.epsilon))
        if settings.rule == td.BEST and policy.values[chosen] < td.best_value(policy.values):
            traces.clear(policy.traces, robot.index)  # Watkins: what follows is not the greedy policy's doing
    step.leg, step.target, step.penalised = robot.leg, robot.target, policy.shunned[robot.cell, chosen]
    if settings.form == LANES:
        lanes.describe(world, policy, robot, chosen, step)
        step.pending = step.given > -np.inf
    else:
        step.pending = policy.target_slot[robot.target] != NONE
        if step.pending:
            table.describe(world, policy, robot, chosen, step)


@helper
def _update(policy: Policy, index: int, next_value: float) -> None:
    settings: Settings = policy.settings[0]
    step: Step = policy.steps[index]
    value = policy.live[step.weight] + step.given
    if step.neighbour_weight != NONE:
        value += policy.live[step.neighbour_weight]
    error = td.td_error(step.reward, settings.gamma, next_value, value)
    traces.mark(policy.traces, index, step.weight, 1.0, True)
    traces.reinforce(policy.traces, index, policy.live, settings.alpha * error, settings.decay, TRACE_CUTOFF)
    if step.neighbour_weight != NONE:
        policy.live[step.neighbour_weight] += NEIGHBOUR_ALPHA * settings.alpha * error
    policy.visited[step.weight] = True
    policy.lessons[0].updates += 1
    policy.lessons[0].error += abs(error)


@helper
def _end_episode(policy: Policy, index: int) -> None:
    policy.steps[index].pending = False
    traces.clear(policy.traces, index)
