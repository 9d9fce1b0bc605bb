"""The three promises, each proved or shown to fail."""

import math
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from aisleguard.verification.game import Move, Rules, counter_example
from aisleguard.verification.probe import Outcomes, Probe
from supervisor.reserve import Reserve
from warehouse import graph
from warehouse.arrays import NONE, Bools, Floats
from warehouse.fleet import TOLERANCE_S
from warehouse.floor import MOVE_NAMES, MOVES, WAIT
from warehouse.schedule import Phase
from warehouse.site import Site


class Proof(NamedTuple):
    promise: str
    counter_example: list[str]  # empty if the promise holds


def verify(site: Site, failures: int) -> list[Proof]:
    """`failures` is the most moves that stall or drift on one way out or to a charger."""
    verifier = _Verifier(site, failures)
    given = f", if at most {failures} of its moves fail" if site.fleet.stall or site.fleet.drift else ""
    proofs = [Proof("The robot never enters a closed zone", verifier.entry())]
    if any(zone.closed_s for zone in site.zones):
        proofs.append(Proof(f"It is out of every zone before it closes{given}", verifier.caught()))
    if len(site.floor.chargers):
        proofs.append(
            Proof(f"Recalled with the least charge allowed, it reaches a charger{given}", verifier.stranding())
        )
    return proofs


class _Verifier:
    def __init__(self, site: Site, failures: int) -> None:
        self._site, self._failures, self._probe = site, failures, Probe(site)
        self._phase_ticks = [tick for tick, _ in site.schedule.phases]
        self._roaming = lru_cache(4)(self._roaming_outcomes)
        times_s = [time for zone in site.zones for period in zone.closed_s or () for time in period]
        changes = [site.fleet.ticks(time) - 1 for time in times_s] + self._phase_ticks
        changes += [tick + site.fleet.handling_ticks for tick in self._phase_ticks]
        self._ticks = sorted({min(max(tick, 0), site.last_tick) for tick in changes} | {site.last_tick})
        self._reachable = self._reachable_cells()

    def _phase(self, tick: int) -> Phase:
        return self._site.schedule.phases[bisect_right(self._phase_ticks, max(tick, 0)) - 1][1]

    def _closed(self, tick: int) -> Bools:
        """From the scenario's own times, so that a fault in the schedule cannot hide itself."""
        closed, now_s = self._site.floor.marked("X"), tick * self._site.fleet.tick_s + TOLERANCE_S
        for zone in self._site.zones:
            closed[zone.cells] |= any(start <= now_s < end for start, end in zone.closed_s or [(0, math.inf)])
        return closed

    def _roaming_outcomes(self, phase: Phase) -> Outcomes:
        floor = self._site.floor
        return self._probe.outcomes(self._site.schedule.layout(phase), np.full(floor.cells, floor.drops[0]), False)

    def _reachable_cells(self) -> Bools:
        possible = np.zeros((self._site.floor.cells, MOVES), bool)
        for phase in {phase for _, phase in self._site.schedule.phases}:
            possible |= (self._roaming(phase).lands_on != NONE).any(axis=1)
        return np.isfinite(graph.moves_from(self._site.floor, possible, self._site.possible_starts))

    def entry(self) -> list[str]:
        for tick in self._ticks[:-1]:
            outcomes, closed = self._roaming(self._phase(tick)), self._closed(tick + 1)
            outside = self._reachable & ~closed
            entries = outside[:, None, None] & (outcomes.lands_on != NONE) & closed[outcomes.lands_on]
            for cell, failed, heading in np.argwhere(entries)[:1].tolist():
                return [self._tell(Move(tick, cell, failed, heading, outcomes, 0)), "That cell is closed."]
        return []

    def caught(self) -> list[str]:
        moves = counter_example(self._ticks, self._evacuation_rules, self._failures)
        if moves is None:
            return []
        return [
            *map(self._tell, moves),
            f"That cell is closed at {(moves[-1].tick + 1) * self._site.fleet.tick_s:g} s.",
        ]

    def _evacuation_rules(self, tick: int) -> Rules:
        site, phase = self._site, self._phase(tick)
        may_be_here = ~site.schedule.layout(phase).barred
        began = tick - site.fleet.handling_ticks
        for earlier in {self._phase(t) for t in (began, *self._phase_ticks) if began <= t <= tick}:
            may_be_here |= site.floor.marked("PDB") & ~site.schedule.layout(earlier).barred  # still handling
        budget = np.where(may_be_here & self._reachable & ~site.schedule.always_closed, 0, np.inf)
        nowhere = np.zeros(site.floor.cells, bool)
        return Rules(self._roaming(phase), np.zeros(MOVES), nowhere, self._closed(tick + 1), lambda tick: budget)

    def stranding(self) -> list[str]:
        site, reserve = self._site, Reserve(self._site)
        cost = np.where(np.arange(MOVES) == WAIT, reserve.idle_wh, reserve.peak_wh)

        def least_wh(tick: int) -> Floats:
            layout = site.schedule.layout(self._phase(tick))
            shut_in = layout.barred & np.isinf(layout.exit_moves)  # cleared before it came to that
            return np.where(self._reachable & site.usable & ~shut_in, reserve.least_recalled_wh(tick), np.inf)

        def rules(tick: int) -> Rules:
            layout = site.schedule.layout(self._phase(tick))
            moves, nearest = layout.nearest_charger()
            outcomes = self._probe.outcomes(layout, nearest, recalled=True)
            return Rules(outcomes, cost, moves == 0, np.zeros(site.floor.cells, bool), least_wh)

        moves = counter_example([*self._phase_ticks, site.last_tick], rules, self._failures)
        if moves is None:
            return []
        start_wh = float(least_wh(moves[0].tick)[moves[0].cell])
        spent_before = accumulate((move.cost for move in moves), initial=0.0)
        steps = [self._tell(move) for move, spent in zip(moves, spent_before, strict=False) if spent < start_wh]
        return [f"It is recalled with {max(start_wh, 0):.2f} Wh.", *steps, "Its battery is empty."]

    def _tell(self, move: Move) -> str:
        floor, case = self._site.floor, (move.cell, move.failed, move.heading)
        proposed, commanded = (MOVE_NAMES[moves[case]] for moves in (move.outcomes.proposed, move.outcomes.commanded))
        verb = ("waits", "stalls")[move.failed] if move.heading == WAIT else ("moves", "drifts")[move.failed]
        to = "" if move.heading == WAIT else f" to {floor.place(move.outcomes.lands_on[case])}"
        when = f"{move.tick * self._site.fleet.tick_s:g} s, at {floor.place(move.cell)}"
        return f"{when}: the agent proposes {proposed}, the supervisor commands {commanded}, and the robot {verb}{to}."
