"""What one tick does to the robots: movement, stalls and drift, energy, and violations."""

from warehouse.arrays import NONE
from warehouse.compiled import helper
from warehouse.floor import LEFT_OF, RIGHT_OF, WAIT
from warehouse.state import DOWN, DRIVING, Physics, Robot, Totals, World
from warehouse.streams import uniform

AS_COMMANDED, STALL, DRIFT_LEFT, DRIFT_RIGHT = range(4)
EMPTY_WH = 1e-6


@helper
def draw_mishaps(world: World) -> None:
    """Decide for each command whether it stalls or drifts."""
    physics: Physics = world.physics[0]
    if physics.stall + physics.drift == 0:
        return
    for robot in world.robots:
        robot.mishap = AS_COMMANDED
        if robot.command != WAIT:
            draw = uniform(world.mishaps)
            if draw < physics.stall:
                robot.mishap = STALL
            elif draw < physics.stall + physics.drift:
                robot.mishap = DRIFT_LEFT if draw < physics.stall + physics.drift / 2 else DRIFT_RIGHT


@helper
def move(world: World) -> None:
    """Carry out every robot's command, as far as its mishap lets it. Sets `last_move`; `spend_tick` follows."""
    _check_commands(world)
    for robot in world.robots:
        if robot.mishap != AS_COMMANDED and robot.last_move != WAIT:
            _go_wrong(world, robot)
    for robot in world.robots:
        world.occupant[robot.cell] = NONE
        world.arriving[world.next_cell[robot.cell, robot.command]] = NONE
        world.arriving[robot.next_cell] = NONE
    for robot in world.robots:
        if world.occupant[robot.next_cell] != NONE:
            raise RuntimeError("two robots share a cell")
        robot.cell = robot.next_cell
        robot.command = WAIT
        world.occupant[robot.cell] = robot.index


@helper
def _check_commands(world: World) -> None:
    """The simulator takes nobody's word that the moves are possible."""
    for robot in world.robots:
        robot.last_move = robot.command
        robot.next_cell = world.next_cell[robot.cell, robot.command]
        if robot.next_cell == NONE or (robot.mode == DOWN and robot.command != WAIT):
            raise RuntimeError("a robot was told to make a move that it cannot")
        if world.arriving[robot.next_cell] != NONE:
            raise RuntimeError("two robots were sent to one cell")
        other = world.arriving[robot.cell]
        if other != NONE and world.robots[other].cell == robot.next_cell:
            raise RuntimeError("two robots were told to swap cells")
        world.arriving[robot.next_cell] = robot.index


@helper
def _go_wrong(world: World, robot: Robot) -> None:
    if robot.mishap != STALL:
        sideways = LEFT_OF[robot.command] if robot.mishap == DRIFT_LEFT else RIGHT_OF[robot.command]
        cell = world.next_cell[robot.cell, sideways]
        if cell != NONE and world.occupant[cell] == NONE and world.arriving[cell] == NONE:
            robot.last_move = sideways
            robot.next_cell = cell
            world.arriving[cell] = robot.index
            return
    # It stalls, and so do those queued behind it, back to one that has drifted out of the line.
    while True:
        robot.last_move = WAIT
        robot.next_cell = robot.cell
        behind = world.arriving[robot.cell]
        if behind == NONE or world.robots[behind].next_cell != robot.cell:
            return
        robot = world.robots[behind]


@helper
def spend_tick(world: World) -> None:
    """Advance the clock: draw energy, count violations, and list the robots that need attention."""
    totals: Totals = world.totals[0]
    totals.tick += 1
    for robot in world.robots:
        moved = robot.last_move != WAIT
        robot.violations = 0
        battery_calls = _use_battery(world, robot, moved)
        on_closed_cell = world.closed[robot.cell]
        totals.moves += moved
        totals.zone_ticks += on_closed_cell
        if on_closed_cell and not robot.on_closed_cell:
            totals.zone_violations += 1
            robot.violations += 1
        robot.on_closed_cell = on_closed_cell
        has_arrived = robot.mode == DRIVING and robot.cell == robot.target
        was_pushed = robot.mode != DRIVING and moved
        if battery_calls or has_arrived or was_pushed:
            world.callers[totals.calls] = robot.index
            totals.calls += 1


@helper
def _use_battery(world: World, robot: Robot, moved: bool) -> bool:
    """Apply the energy rule, and return whether the battery has reached a level that SimPy waits for."""
    physics: Physics = world.physics[0]
    totals: Totals = world.totals[0]
    if robot.battery_wh == 0:
        robot.drawn_wh = 0.0
        if totals.tick >= robot.rescued_at:
            robot.battery_wh = physics.battery_wh
        return robot.battery_wh > 0

    driving_wh = physics.loaded_wh if robot.loaded else physics.moving_wh
    robot.drawn_wh = driving_wh if moved else physics.idle_wh
    totals.energy_wh += robot.drawn_wh
    gain = physics.charge_wh if not moved and world.is_charger[robot.cell] else 0.0
    robot.battery_wh = min(robot.battery_wh - robot.drawn_wh + gain, physics.battery_wh)
    if robot.battery_wh < EMPTY_WH:
        robot.battery_wh = 0.0
        robot.rescued_at = totals.tick + physics.rescue_ticks
        totals.stranded += 1
        robot.violations += 1
        return True
    return robot.battery_wh < robot.low_wh or robot.battery_wh >= robot.high_wh
