"""Right of way: by rank, and within a rank to the robot that has been on its leg longest."""

from supervisor.state import Supervisor, Watch
from warehouse.arrays import NONE
from warehouse.compiled import helper
from warehouse.state import Robot, World

# Least first. A robot in a one-lane stretch goes before one that has room to give way, unless that one is overdue.
STANDING, GOING_HOME, WORKING, PRESSED, LEAVING_POCKET, RECALLED, EVACUATING = range(7)
RANK_SHIFT = 48
SENIORITY = (1 << RANK_SHIFT) - 1


@helper
def ordinary_rank(world: World, robot: Robot, watch: Watch) -> int:
    # Being pushed into a pocket later earns nothing, or two robots could take turns at undoing each other's progress.
    target_number = world.pockets[robot.target, 0]
    watch.leaving = watch.leaving and not world.pockets[robot.cell, 1] <= target_number < world.pockets[robot.cell, 2]
    if watch.leaving:
        return LEAVING_POCKET
    if robot.order == NONE and not robot.needs_charge:
        return GOING_HOME
    return int(WORKING + (world.narrow[robot.cell] | watch.overdue))


@helper
def priority(world: World, robot: Robot, watch: Watch, rank: int) -> int:
    """Priorities are even, which leaves room to lend one that is just above another."""
    return (rank << RANK_SHIFT) + SENIORITY - 1 - 2 * (watch.leg_began * len(world.robots) + robot.index)


@helper
def is_urgent(watch: Watch) -> bool:
    return watch.priority >> RANK_SHIFT >= RECALLED


@helper
def sort_by_priority(supervisor: Supervisor) -> None:
    """Seniority hardly changes from tick to tick, which suits an insertion sort. A counting sort by rank follows."""
    order, watches, starts = supervisor.by_seniority, supervisor.watches, supervisor.rank_starts
    starts[:] = 0
    for end in range(len(order)):
        index, place = order[end], end
        while place and watches[order[place - 1]].priority & SENIORITY < watches[index].priority & SENIORITY:
            order[place] = order[place - 1]
            place -= 1
        order[place] = index
        starts[watches[index].priority >> RANK_SHIFT] += 1
    ahead = 0
    for rank in range(EVACUATING, -1, -1):
        starts[rank], ahead = ahead, ahead + starts[rank]
    for index in order:
        rank = watches[index].priority >> RANK_SHIFT
        supervisor.by_priority[starts[rank]] = index
        starts[rank] += 1
