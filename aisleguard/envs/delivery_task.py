"""One robot and one job, as probabilities. Delivery-v0 samples them, and the exact solver sums over them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from aisleguard.envs.battery_units import battery_units
from aisleguard.envs.lone_robot import LoneRobot
from policies.exact import Model
from policies.rewards import Events
from supervisor.battery.reserve import Reserve
from warehouse.arrays import NONE, Bools, Floats, Ints
from warehouse.floor import MOVES, WAIT
from warehouse.site import Site
from warehouse.state import BATTERY_VETO, NO_VETO, ZONE_VETO
from warehouse.zones import Layout

LEAST_STEPS, STEPS_PER_MOVE = 100, 10  # an episode's limit: so many steps for each move that the job needs


class Job(NamedTuple):
    start: int
    pick: int
    drop: int


class Outcomes(NamedTuple):
    """Each array is [state, move, outcome]."""

    chance: Floats
    state: Ints
    veto: Ints
    violation: Bools  # it entered a closed cell, or was stranded
    idled: Bools  # it chose to wait, and gained no charge by it
    events: Events

    @property
    def ended(self) -> Bools:
        return np.logical_or(self.events.delivery, self.events.stranded)

    def mean(self, amount: Floats | Bools) -> Floats:
        return np.asarray((self.chance * amount).sum(axis=2))


class DeliveryTask:
    """A state is a cell, a battery level, and whether a load is on board with its delivery pending."""

    def __init__(
        self,
        site: Site,
        robot: LoneRobot,
        job: Job,
        layout: Layout,
        *,
        supervised: bool,
        start_wh: float | None,
        max_steps: int | None = None,
    ) -> None:
        """With no `start_wh`, the battery is left out. So is one that outlasts the longest episode."""
        self.site, self.job, self.layout, self.supervised, self._robot = site, job, layout, supervised, robot
        fleet, floor = site.fleet, site.floor
        self.allowed = floor.next_cell != NONE
        self._is_charger, self._peak_wh = floor.marked("C"), fleet.wh_per_tick(fleet.peak_w)
        self.usual_steps = self._usual_limit(start_wh)
        self.max_steps = max_steps or self.usual_steps
        self.units = battery_units(fleet, start_wh or fleet.battery_wh)
        first_level = max(1, round((start_wh or fleet.battery_wh) / self.units.wh))
        longest_wh = (self.max_steps + 2 * fleet.handling_ticks) * self._peak_wh
        self.battery_matters = start_wh is not None and start_wh <= longest_wh
        self.levels = np.arange(self.units.capacity + 1) if self.battery_matters else np.array([first_level])
        self.shape = floor.cells, len(self.levels), 2
        self.states = math.prod(self.shape)
        self.first_state = self.encode(job.start, first_level, False)
        self._after_wh, self._drawn_wh = robot.energy(self.levels * self.units.wh)

    def _usual_limit(self, start_wh: float | None) -> int:
        if start_wh is None:
            return LEAST_STEPS
        fleet, (start, pick, drop) = self.site.fleet, self.job
        moves = self.site.moves_to(np.array([pick]))[start] + self.site.moves_to(np.array([drop]))[pick]
        steps = STEPS_PER_MOVE * moves * fleet.ticks_per_move
        gain_wh = fleet.wh_per_tick(fleet.charge_w - fleet.idle_w)
        lacking_wh = (steps / 2 + 2 * fleet.handling_ticks) * self._peak_wh - start_wh
        return max(LEAST_STEPS, math.ceil(steps + (max(lacking_wh, 0) / gain_wh if gain_wh > 0 else 0)))

    def encode(self, cell: int, level: int, pending: bool) -> int:
        return int(np.ravel_multi_index((cell, level - self.levels[0], int(pending)), self.shape))

    def decode(self, state: int) -> tuple[int, int, bool]:
        cell, level, pending = np.unravel_index(state, self.shape)
        return int(cell), int(self.levels[level]), bool(pending)

    @property
    def outcome_count(self) -> int:
        return self.states * MOVES * len(self._robot.mishap_chances) * (1 + self.battery_matters)

    def outcomes(self, states: Ints) -> Outcomes:
        cell, level, loaded = (part[:, None, None] for part in np.unravel_index(states, self.shape))
        proposed = np.where(self.allowed[cell, np.arange(MOVES)[:, None]], np.arange(MOVES)[:, None], WAIT)
        move, veto = self._supervise(cell, level, proposed)

        # The last axis runs over the mishaps, once with the battery rounded down and once with it rounded up.
        mishaps = len(self._robot.mishap_chances)
        rounded_up, mishap = np.divmod(np.arange(mishaps * (1 + self.battery_matters)), mishaps)
        lands_on = self._robot.lands_on[cell, move, mishap]
        tick = level, loaded, (lands_on != cell).astype(int), self._is_charger[lands_on].astype(int)
        arrived = lands_on == np.where(loaded, self.job.drop, self.job.pick)
        handling = arrived * self.site.fleet.handling_ticks
        standing_wh = self._drawn_wh[-1, 0, 0, 0]
        next_level: Ints = level
        chance, stranded = self._robot.mishap_chances[mishap], np.zeros_like(arrived)
        if self.battery_matters:
            if standing_wh:  # handling stops with the tick that empties the battery
                handling = np.minimum(handling, np.ceil(self._after_wh[tick] / standing_wh - 1e-9))
            below, up = self.units.split(self._after_wh[tick] - handling * standing_wh)
            chance, next_level = chance * np.where(rounded_up, up, 1 - up), below + (rounded_up & (up > 0))
            stranded = next_level == 0

        closed, done = self.layout.closed, arrived & ~stranded
        events = Events(
            time=1.0 + handling,
            energy=self._drawn_wh[tick] + handling * standing_wh,
            zone=self.layout.off_route[cell, proposed] | closed[lands_on],
            veto=veto == BATTERY_VETO,
            delivery=done & (loaded == 1),
            stranded=stranded,
        )
        charging = self._is_charger[cell] & (self._after_wh[level, loaded, 0, 1] > self.levels[level] * self.units.wh)
        parts = np.broadcast_arrays(
            chance,
            np.ravel_multi_index((lands_on, next_level, loaded ^ done), self.shape),
            veto,
            (closed[lands_on] & ~closed[cell]) | stranded,
            (proposed == WAIT) & ~(charging & self.battery_matters),
            *events,
        )
        return Outcomes(*parts[:5], Events(*parts[5:]))  # type: ignore[call-arg, arg-type]

    def _supervise(self, cell: Ints, level: Ints, proposed: Ints) -> tuple[Ints, Ints]:
        """The move that is commanded, and the veto if any. A refused robot waits, or heads for a charger if it must."""
        if not self.supervised:
            return proposed, np.full_like(proposed, NO_VETO)
        refused = self._refused[cell, proposed]
        move, veto = np.where(refused, WAIT, proposed), np.where(refused, ZONE_VETO, NO_VETO)
        if self.battery_matters and len(self.site.floor.chargers):
            least_level, to_charger = self._battery_rule
            recalled = (level < least_level[cell, move]) & (move != to_charger[cell])
            move, veto = np.where(recalled, to_charger[cell], move), np.where(recalled & ~refused, BATTERY_VETO, veto)
        return move, veto

    @cached_property
    def _refused(self) -> Bools:
        return self._robot.refused(self.layout)

    @cached_property
    def _battery_rule(self) -> tuple[Floats, Ints]:
        """[cell, move] the least level that leaves the supervisor's reserve, and [cell] the move toward a charger.

        The reserve is that for driving. With nobody else on the floor, none is kept for queues.
        """
        site, reserve, lands_on = self.site, Reserve(self.site), self._robot.lands_on
        moves = site.moves_to(site.floor.chargers)
        onward = np.where(self.allowed & ~self._refused, moves[site.floor.next_cell], np.inf)
        to_charger = onward.argmin(axis=1)
        # A robot may have to handle a load on its way, too.
        stations = np.isin(np.arange(site.floor.cells), self.job[1:])
        handling_units = np.ceil(site.fleet.handling_ticks * reserve.idle_wh / self.units.wh - 1e-9)
        on_the_way = np.zeros(site.floor.cells)
        for cell in np.argsort(moves).tolist():
            on_the_way[cell] = stations[cell] + on_the_way[site.floor.next_cell[cell, to_charger[cell]]]
        if site.fleet.drift:
            on_the_way[:] = 2
        ticks = reserve.drive_wh(reserve.moves + 1) / self._peak_wh
        need = self.units.at_worst(ticks - 1e-9, self._peak_wh) + handling_units * on_the_way + 1
        return need[lands_on].max(axis=2), to_charger

    def model(self) -> tuple[Model, Outcomes]:
        outcomes = self.outcomes(np.arange(self.states))
        onward = np.nonzero((outcomes.chance > 0) & ~outcomes.ended)
        places = onward[0] * MOVES + onward[1], outcomes.state[onward]
        matrix = csr_array((outcomes.chance[onward], places), shape=(self.states * MOVES, self.states))
        return Model(matrix, np.repeat(self.allowed, self.states // len(self.allowed), axis=0)), outcomes
