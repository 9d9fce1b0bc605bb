"""One shift of a stored run, simulated again."""

from collections.abc import Mapping
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from aisleguard import run_folder
from aisleguard.evaluation import Evaluator
from aisleguard.reporting.moments import figures_that_differ, shift_id, slowest_order
from aisleguard.reporting.recording import Recording, tick_at
from aisleguard.reporting.stored import read_results, write_page, writing_to
from aisleguard.shift import Simulator
from aisleguard.trace_files import simulate_traced, trace_folder
from reports.pages.render import replay_page
from reports.summary import Record, violations
from scenarios.errors import InputError, suggestion

PAGE = "replay.html"
PAGE_ROBOT_TICKS = 4_000_000


class Replayed(NamedTuple):
    shift: Record
    folder: Path
    differing: list[str]  # the figures that did not come out as stored
    span_s: tuple[float, float]  # what the page shows
    is_whole: bool


def replay(run: Path, wanted: Mapping[str, object], out: Path | None = None, from_s: float = 0) -> Replayed:
    """`wanted` holds any of a shift's agent, demand, condition, seed and number."""
    results = read_results(run)
    record = choose_shift(results.shifts, wanted)
    scenario, which = run_folder.load_scenario(run), shift_id(record)
    site = scenario.site
    if not 0 <= from_s < site.shift_s:
        raise InputError(f"should be from 0 to under {site.shift_s:g}, the length of a shift", "--from")
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("it is in use. Choose a new or empty folder", file=out)
    folder = out or run / "replays" / trace_folder(scenario, which).removeprefix("traces/")

    evaluator = Evaluator(scenario, Simulator(site), run_folder.load_policy(run, scenario, which.agent, which.seed))
    ticks = range(min(tick_at(site, from_s), site.last_tick), site.last_tick + 1)[
        : PAGE_ROBOT_TICKS // site.fleet.robots
    ]
    recording = Recording(site, ticks)
    shift = evaluator.simulate(which, recording)
    differing = figures_that_differ(record, evaluator.measure(which, shift).record)
    clip = {**recording.clip(shift, ticks, ticks.start, slowest_order(shift)), "exact": not differing}
    write_page(folder / PAGE, replay_page(results, {"kind": "shift", "shift": record, "clip": clip}))
    with writing_to(folder):
        simulate_traced(evaluator, which, site.floor, folder)
    span_s = ticks[0] * site.fleet.tick_s, ticks[-1] * site.fleet.tick_s
    return Replayed(record, folder, differing, span_s, len(ticks) > site.last_tick)


def choose_shift(shifts: list[Record], wanted: Mapping[str, object]) -> Record:
    """The worst that fits: deployed before the other conditions, then by violations, then by delay."""
    for key, value in wanted.items():
        known = list(dict.fromkeys(map(itemgetter(key), shifts)))
        if value not in known:
            advice = suggestion(value, known) if isinstance(value, str) else f"They run from 0 to {max(known)}."
            raise InputError(f'the run has no {key} "{value}". {advice}', f"--{key}")
        shifts = [shift for shift in shifts if shift[key] == value]
    return max(shifts, key=lambda s: (s["condition"] == "deployed", violations([s]), s["worst_delay_s"]))
