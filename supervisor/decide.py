"""One tick of supervision: from the agent's scores to a command for every robot. Start reading here."""

import numpy as np

from supervisor import progress
from supervisor.detours import bring_up_to_date, detour_row, note_obstacles
from supervisor.state import Supervisor, Watch
from supervisor.traffic import give_commands
from supervisor.traps import keep_backing_out
from supervisor.zone import forbidden
from warehouse.arrays import NONE, Floats
from warehouse.compiled import helper
from warehouse.floor import MOVES, WAIT
from warehouse.state import (
    AGENT,
    BATTERY_VETO,
    DOWN,
    DRIVING,
    HANDLING,
    NO_VETO,
    NOBODY,
    SUPERVISOR,
    TRAFFIC_VETO,
    ZONE_VETO,
    Robot,
    World,
)

# Right of way, least first. Among equals it goes to the robot that has been on its leg longest.
STANDING, GOING_HOME, WORKING, LEAVING_DEAD_END, RECALLED, EVACUATING = range(6)
RANK = 1 << 48


@helper
def supervise(world: World, supervisor: Supervisor, scores: Floats) -> None:
    """Set each robot's `proposed`, `command`, `veto` and `driver`. Nothing is assumed about the scores."""
    note_obstacles(world, supervisor)
    for index in range(len(world.robots)):
        robot: Robot = world.robots[index]
        watch: Watch = supervisor.watches[index]
        _read_scores(world, supervisor, robot, scores)
        progress.track(world, robot, watch)
        rank = _apply_rules(world, supervisor, robot, watch)
        watch.priority = rank * RANK - 2 * (watch.leg_began * len(world.robots) + index)
        if watch.yields_to != NONE:
            keep_backing_out(world, supervisor, robot, watch)
    give_commands(world, supervisor)
    for index in range(len(world.robots)):
        robot = world.robots[index]
        _log_decision(world, supervisor, robot)
        if robot.mode == DRIVING:
            progress.judge(world, supervisor, robot, supervisor.watches[index])


@helper
def _read_scores(world: World, supervisor: Supervisor, robot: Robot, scores: Floats) -> None:
    robot.proposed, robot.veto = WAIT, NO_VETO
    robot.driver = AGENT if robot.mode == DRIVING else NOBODY
    best = -np.inf
    for move in range(MOVES):
        cell = world.next_cell[robot.cell, move]
        score = scores[robot.index, move]
        if cell != NONE and robot.mode != DRIVING:
            # If it is pushed, it should disturb as little as possible.
            score = -1.0 * (world.occupant[cell] != NONE) - 2.0 * world.unsafe[robot.cell, move]
        elif cell == NONE or np.isnan(score):
            score = -np.inf
        elif score > best:
            robot.proposed, best = move, score
        supervisor.preference[robot.index, move] = score


@helper
def _apply_rules(world: World, supervisor: Supervisor, robot: Robot, watch: Watch) -> int:
    """Overrule the agent where a rule calls for it, and return the robot's right of way."""
    watch.guided = False
    watch.recalled = watch.recalled and robot.needs_charge
    if robot.mode in (HANDLING, DOWN):
        return STANDING
    if supervisor.status[0].enforcing and world.barred[robot.cell]:
        bring_up_to_date(world, supervisor)
        _guide(world, supervisor, robot, supervisor.exit_moves)
        robot.driver = SUPERVISOR
        return EVACUATING
    if robot.mode != DRIVING:
        return STANDING

    first_choice = robot.proposed
    if watch.recalled or watch.hand_back_at >= 0:
        distance = supervisor.detours.distance[detour_row(world, supervisor, robot.target)]
        first_choice = _guide(world, supervisor, robot, distance)
        if watch.recalled:
            robot.veto = NO_VETO if first_choice == robot.proposed else BATTERY_VETO
            return RECALLED
        robot.driver = SUPERVISOR
    if world.next_cell[robot.cell, first_choice] == world.way_out[robot.cell]:
        return LEAVING_DEAD_END
    return WORKING if robot.order != NONE or robot.needs_charge else GOING_HOME


@helper
def _guide(world: World, supervisor: Supervisor, robot: Robot, distance: Floats) -> int:
    """Prefer the moves that bring the distance down; the agent only breaks ties. Return the best."""
    supervisor.watches[robot.index].guided = True
    preference, best = supervisor.preference[robot.index], WAIT
    for move in range(MOVES):
        cell = world.next_cell[robot.cell, move]
        preference[move] = -np.inf
        if not forbidden(world, supervisor, robot.cell, move):
            onward = 1.0 if move == WAIT else supervisor.detours.cost[robot.cell, move]
            preference[move] = 0.1 * (move == robot.proposed) - onward - distance[cell]
        if preference[move] > preference[best]:
            best = move
    return best


@helper
def _log_decision(world: World, supervisor: Supervisor, robot: Robot) -> None:
    if robot.driver == SUPERVISOR or robot.command == robot.proposed:
        robot.veto = NO_VETO
    elif forbidden(world, supervisor, robot.cell, robot.proposed):
        robot.veto = ZONE_VETO
    elif robot.veto == NO_VETO:
        robot.veto, robot.driver = TRAFFIC_VETO, AGENT
