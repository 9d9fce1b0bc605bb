"""The control loop: the ticks between two SimPy events, in compiled code."""

from aisleguard.simulation.recorder import Recorder, record_tick, trace_is_full
from policies.fleet.acting import observe, rank
from policies.fleet.state import Policy
from supervisor.decide import supervise
from supervisor.state import Supervisor
from warehouse.arrays import Floats
from warehouse.compiled import helper, kernel
from warehouse.floor import WAIT
from warehouse.motion import draw_mishaps, move, spend_tick
from warehouse.state import DRIVING, NO_VETO, NOBODY, Totals, World


@kernel
def drive(
    world: World, policy: Policy, supervisor: Supervisor, recorder: Recorder, scores: Floats, until: int, steps: int
) -> None:
    """Run to the tick `until`, or until a robot needs SimPy, or the shift has had so many robot-steps."""
    totals: Totals = world.totals[0]
    active = _anyone_may_move(world, supervisor)
    while True:
        if active:
            rank(world, policy, scores)
            supervise(world, supervisor, scores)
            draw_mishaps(world)
            move(world)
        spend_tick(world)
        if active:
            observe(world, policy)
        record_tick(world, recorder, active)
        if totals.tick >= until or totals.calls or recorder.tally[0].steps >= steps or trace_is_full(recorder):
            return


@helper
def _anyone_may_move(world: World, supervisor: Supervisor) -> bool:
    """If not, nobody will until SimPy has had its turn, and the last tick's decisions are wiped."""
    for robot in world.robots:
        if robot.mode == DRIVING or world.barred[robot.cell] or supervisor.watches[robot.index].yields_to >= 0:
            return True
    for robot in world.robots:
        robot.last_move = WAIT
        robot.proposed = WAIT
        robot.veto = NO_VETO
        robot.driver = NOBODY
        robot.giving_way = False
    return False
