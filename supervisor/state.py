"""What the supervisor remembers during a shift."""

from typing import NamedTuple

import numpy as np

from warehouse.arrays import NONE, Floats, Ints, Record, Records, new_records, record
from warehouse.floor import MOVES
from warehouse.routes import Routes
from warehouse.site import Site


@record
class Watch(Record):
    """One robot, as the supervisor sees it."""

    leg: int
    leg_began: int
    leaving: bool  # it is still in the pocket where its leg began, and its target is not
    overdue: bool  # it has been held up for long on this leg
    priority: int  # see supervisor.traffic.priority
    first_choice: int
    guided: bool  # the supervisor's preferences replace its agent's this tick
    recalled: bool

    # The progress rule
    nearest: float  # the least distance to its target on this leg
    nearest_cell: int
    fruitless_ticks: int
    hand_back_at: float  # during a takeover, the distance that ends it
    takeovers: int
    blocked_ticks: int  # traffic vetoes since it last came nearer
    shut_in_ticks: int  # how long it has stood where closures leave it no way on
    jam_cell: int  # as far as it had got, if it was in the first jam

    # The traffic rule
    standing_ticks: int
    placed_for: int  # the robot in whose turn it got its move; NONE until then
    tried: int  # a bit for each move

    # Backing out of a trap
    yields_to: int
    lent_priority: int
    way_back: int  # its first step
    blocked_cell: int  # where the robot that it yields to stood a tick ago
    backing_cell: int
    backed_from: int
    at_junction: bool


@record
class Status(Record):
    enforcing: bool  # off, only the traffic rule is left
    obstacles: int  # a checksum of the layout and the robots that cannot be expected to move
    planned_obstacles: int  # the same, when the detours were planned
    jam_ticks: int  # so many traffic vetoes without coming nearer make a jam
    jammed_at: int


class Supervisor(NamedTuple):
    status: Records  # [1]
    watches: Records  # [robot]
    preference: Floats  # [robot, move] higher is better
    by_seniority: Ints
    by_priority: Ints
    rank_starts: Ints  # scratch
    claimant: Ints  # [cell] who will be there next tick
    chain: Ints  # scratch: each robot here is pushing the next
    detours: Routes  # safe routes round the obstacles
    exit_moves: Floats  # [cell] the way out of barred zones, round the obstacles


def new_supervisor(site: Site, detours: Routes, enforcing: bool) -> Supervisor:
    robots = site.fleet.robots
    cells = site.floor.cells
    longest_queue = 2 * min(robots, 50) * (site.fleet.handling_ticks + 2)
    return Supervisor(
        new_records(Status, enforcing=enforcing, jam_ticks=200 + longest_queue, jammed_at=NONE),
        new_records(Watch, robots, leg=NONE, yields_to=NONE, jam_cell=NONE),
        np.zeros((robots, MOVES)),
        np.arange(robots, dtype=np.int32),
        np.zeros(robots, np.int32),
        np.zeros(8, np.int32),
        np.full(cells, NONE, np.int32),
        np.zeros(robots, np.int32),
        detours,
        np.zeros(cells, np.float32),
    )
