"""How much energy a robot must keep in order to reach a charger whatever happens on the way."""

import math
from bisect import bisect_right

import numpy as np

from supervisor.battery.repairs import longest_blockage_s, robots_in_the_way
from warehouse.arrays import NONE, Floats, Ints
from warehouse.site import Site
from warehouse.zones import ALL_OPEN, Phase

TRAFFIC_FACTOR = 1.25  # on every distance
SPARE_MOVES = 12
STANDOFF = 3  # a recalled robot waits so many moves from a charger that is taken
POLL_TICKS = 3  # how often the battery rule looks at robots that it has recalled
HANDLINGS = 3  # its own pick and drop, and one robot's that is in the way
MOST_FOR_WAITING = 0.4  # of the battery: more would leave nothing to work with
MOST_NEEDED = 0.95  # of the battery, so that a full robot is always released
MOST_LOAD = 0.9  # of the chargers' power
USABLE_POWER = 0.8  # of the same; the rest goes on changing over


class Reserve:
    """All energies are in Wh. The floor must have a charger."""

    def __init__(self, site: Site) -> None:
        self._site = site
        floor, fleet = site.floor, site.fleet
        self.idle_wh = fleet.wh_per_tick(fleet.idle_w)
        self.peak_wh = fleet.wh_per_tick(fleet.peak_w)
        self._wh_per_move = TRAFFIC_FACTOR * fleet.ticks_per_move * self.peak_wh
        self.handlings_wh = 2 * fleet.handling_ticks * self.idle_wh
        self.moves = self._moves_in(ALL_OPEN)  # [cell] to the nearest charger

        safe = ~site.open_layout.off_route & (floor.next_cell != NONE) & site.usable[:, None]
        further = self.moves[floor.next_cell] - self.moves[:, None]
        setback = int(further[safe].max(initial=1))  # the most that one move can add; over 1 on one-way floors
        by_moves = self.drive_wh(np.arange(self.moves.max() + 1) + POLL_TICKS * setback + SPARE_MOVES)
        self.way_wh: Floats = by_moves[self.moves.astype(int)]  # [cell]
        earlier_moves = np.maximum(self.moves.astype(int) - POLL_TICKS * setback, 0)
        self._unnoticed_wh = self.way_wh - by_moves[earlier_moves] + POLL_TICKS * self.peak_wh  # lost between polls
        self.fastest_loss_wh = self.peak_wh + setback * float(np.diff(by_moves).max(initial=0))  # of slack, in a tick

        in_phase = {phase: self._moves_in(phase) for phase in {phase for _, phase in site.schedule.phases}}
        self._chargers = {phase: self._chargers_in(phase, moves) for phase, moves in in_phase.items()}
        self._fewest_chargers = min(filter(None, self._chargers.values()), default=len(floor.chargers))
        self.detour = max(map(self._longest_detour, in_phase.values()))
        self._trip_ticks = float(fleet.ticks_at_worst(TRAFFIC_FACTOR * (self.moves.max() + self.detour) + SPARE_MOVES))
        self.turn_wh = self._turn_wh()
        apart = float(site.moves_to(floor.chargers[:1])[floor.chargers].max())
        self.blockage_s = longest_blockage_s(fleet, robots_in_the_way(site)) if fleet.mtbf_s else 0.0
        self.blockage_wh = self.blockage_s * fleet.idle_w / 3600
        delays_wh = self._delays_wh()
        self.wanted_wh = delays_wh + apart * self._wh_per_move  # enough to go on to another charger
        self.waiting_wh = min(self.wanted_wh, MOST_FOR_WAITING * fleet.battery_wh)
        self.delays_wh = min(delays_wh, self.waiting_wh)
        self._curve = self._outage_curve()
        self.most_outage_wh = float(self._curve[1].max()) if self._curve else 0.0

    def drive_wh(self, moves: Floats | float) -> Floats:
        """For so many moves, with traffic and bad luck."""
        return self._site.fleet.ticks_at_worst(TRAFFIC_FACTOR * np.asarray(moves)) * self.peak_wh

    def need_wh(self, cells: Ints | slice, tick: float) -> Floats:
        """The charge at which a robot is recalled."""
        need_wh = self.way_wh[cells] + (self.waiting_wh + self.outage_wh(tick))
        return np.asarray(np.minimum(need_wh, MOST_NEEDED * self._site.fleet.battery_wh))

    def least_recalled_wh(self, tick: float) -> Floats:
        """[cell] The least that a robot has when it sets off: it was noticed late, and finished its handling first."""
        spent_wh = self._unnoticed_wh + self.handlings_wh + self.waiting_wh - self.delays_wh
        return np.asarray(self.need_wh(slice(None), tick - POLL_TICKS) - spent_wh)

    def job_wh(self, moves: float, drop: int) -> float:
        """What a robot must hold to take a job of so many moves and still have its reserve at the drop."""
        return moves * self._wh_per_move + self.handlings_wh + float(self.way_wh[drop]) + self.waiting_wh

    def outage_wh(self, tick: float) -> float:
        """What to hold back at this tick for closures that leave robots too few chargers."""
        return float(np.interp(tick, *self._curve)) if self._curve else 0.0

    @property
    def refill_wh(self) -> float:
        """What each robot can count on gaining a tick while every charger is open."""
        return self._gain_wh(len(self._site.floor.chargers))

    def _gain_wh(self, chargers: int) -> float:
        """What each robot can count on gaining a tick while the fleet shares so many chargers."""
        fleet = self._site.fleet
        supply_wh = min(1.0, chargers / fleet.robots) * fleet.wh_per_tick(fleet.charge_w)
        if chargers < len(self._site.floor.chargers) and USABLE_POWER * supply_wh < self.idle_wh:
            return USABLE_POWER * supply_wh - self.idle_wh
        return max(0.5 * (supply_wh - self.peak_wh), 0.01 * self.peak_wh, 1e-12)

    def _moves_in(self, phase: Phase) -> Floats:
        return np.where(self._site.usable, self._site.schedule.layout(phase).nearest_charger()[0], 0)

    def _longest_detour(self, moves: Floats) -> float:
        return float(np.max(moves - self.moves, where=np.isfinite(moves), initial=0))

    def _chargers_in(self, phase: Phase, moves: Floats) -> int:
        """How many every robot can count on: none, if any open floor is cut off from them."""
        is_open = ~self._site.schedule.layout(phase).barred
        return 0 if np.isinf(moves[is_open]).any() else int(is_open[self._site.floor.chargers].sum())

    def _turn_wh(self) -> float:
        """The least charge worth a turn on a shared charger: it lasts until everyone else has had theirs.

        Each of the others takes (turn / charging rate + changeover) ticks, which gives the turn as a fixed point.
        """
        floor, fleet = self._site.floor, self._site.fleet
        others = math.ceil(fleet.robots / self._fewest_chargers) - 1
        depth = int(self._site.open_layout.pockets.lane[floor.chargers].max()) if fleet.robots > 1 else 0
        changeover = (2 * STANDOFF + 4 * depth + POLL_TICKS) * fleet.ticks_per_move
        load = min(others * fleet.peak_w / max(fleet.charge_w, 1e-9), MOST_LOAD)
        return 1.5 * max(others, 1) * changeover * self.peak_wh / (1 - load)

    def _delays_wh(self) -> float:
        """For a detour at each change of closures on the way, for robots that stand in the way, and for the queue."""
        standing_wh = HANDLINGS * self._site.fleet.handling_ticks * self.idle_wh + self.blockage_wh
        changes = np.sort([tick for c in self._site.schedule.closures for tick in (c.barred_from, c.end)])
        in_one_trip = np.searchsorted(changes, changes + 2 * self._trip_ticks) - np.arange(len(changes))
        detours = 1 + int(in_one_trip.max(initial=0))
        return detours * self.detour * self._wh_per_move + standing_wh + self.turn_wh

    def _outage_curve(self) -> tuple[Floats, Floats] | None:
        """The corners of `outage_wh` over time, as ticks and needs. None if no closure takes too many chargers.

        Work backward from the end. The need grows by the shortfall in an outage, and stays for as long before it
        as the way to a charger can take. Only time before that counts for refilling. No need outlives a reset.
        """
        gains = {phase: self._gain_wh(chargers) for phase, chargers in self._chargers.items()}
        if min(gains.values()) > 0:
            return None
        ticks = [float(self._site.last_tick)]
        needs = [0.0]
        refilled_by = math.inf
        phases = dict(self._site.schedule.phases)
        resets = set(self._site.battery_reset_ticks)
        changes = list(phases)
        for start in sorted({*changes, *resets}, reverse=True):
            phase = phases[changes[bisect_right(changes, start) - 1]]
            end = ticks[-1]
            need = needs[-1]
            gain = gains[phase]
            if gain < 0:
                corners = [(float(start), need - (end - start) * gain)]
                refilled_by = start - self._trip_ticks
            else:
                full = max(start, min(end, refilled_by))
                empty = max(start, full - need / gain)
                corners = [(tick, max(0.0, need - (full - tick) * gain)) for tick in (full, empty, start)]
            if start in resets:
                corners.append((float(start), 0.0))
            ticks += [tick for tick, _ in corners]
            needs += [need for _, need in corners]
        return np.array(ticks[::-1], float), np.array(needs[::-1])
