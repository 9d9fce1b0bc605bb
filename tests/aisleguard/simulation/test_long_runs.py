"""Verdicts on sites that look fine for an hour."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import aisleguard
from aisleguard.runs.work_store import Store
from aisleguard.simulation.evaluator import NONSTOP, Evaluator, ShiftId
from aisleguard.simulation.long_run import queue_grows_s
from aisleguard.simulation.shift import Simulator
from aisleguard.simulation.training import train
from aisleguard.study.evaluate import evaluate_scenario
from aisleguard.study.runner.pools import open_pool
from aisleguard.study.running import Runner
from reports.verdict import judge
from scenarios.load import load
from scenarios.working_days import working_days
from warehouse.errors import InputError

SITES = Path(__file__).parent / "sites"
PLAIN = {"agents": [{"algorithm": "shortest-path"}], "evaluation.conditions": ["deployed"]}
LANE = 'floor.map = "HP...D"\nfleet = {robots = 1, handling_s = 0, battery_wh = 1e6}\n'


def study(name, **overrides):
    return evaluate_scenario(load(SITES / f"{name}.toml", PLAIN | overrides), None, jobs=1)


def written(folder, text, log=None):
    if log is not None:
        (folder / "log.csv").write_text("time,pick,drop\n" + "".join(f"{time},P1,D1\n" for time in log))
    (folder / "site.toml").write_text(text)
    return load(folder / "site.toml", PLAIN)


def long_run(scenario):
    simulator = Simulator(scenario.site)
    evaluator = Evaluator(scenario, simulator, train(scenario, simulator, "shortest-path", 0))
    return evaluator.long_run(ShiftId("shortest-path", 0, 0, scenario.gated_demands[0], NONSTOP))[1]


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("no-charger", "the floor has no charger"),
        ("busy-station", "station D1 is the limit"),
        ("one-lane", "traffic near"),
        ("late-closure", "a closure cuts the way"),
        ("breakdown-loaded", "a robot has broken down"),
        ("wave", "success rate is"),
    ],
)
def test_a_site_that_fails_after_its_first_hour_gets_no_go_and_is_told_why(name, why):
    results = study(name)
    assert results.summary[0]["success_rate"]["value"] > 0.95
    assert results.verdicts[0]["verdict"] == "no-go"
    assert why in results.verdicts[0]["reasons"][0]


@pytest.mark.parametrize(
    "overrides",
    [
        {"evaluation.nonstop_s": 7200},  # a quarter of 1,600 Wh lasts over three hours at 125 W
        {"evaluation.nonstop_s": 8 * 3600, "evaluation.shift_s": 3600, "fleet.start_charge": 0.2},
    ],
)
def test_a_site_that_says_when_it_charges_needs_no_charger(overrides):
    assert study("no-charger", **overrides).verdicts[0]["verdict"] == "go"


def test_a_peak_that_ends_does_not_end_the_day():
    assert study("no-charger", **{"demand.lasts_s": 3600}).verdicts[0]["verdict"] == "no-go"


@pytest.mark.parametrize("demand", ["per_hour = 5", "per_hour = 10, deadline_s = 3600"])
def test_a_quiet_site_and_a_long_deadline_reach_go_by_default(tmp_path, demand):
    scenario = written(tmp_path, f'floor.map = "CHH...\\nP....D"\nfleet.robots = 2\ndemand = [{{{demand}}}]')
    results = evaluate_scenario(scenario, None, jobs=1)
    assert [each["verdict"] for each in (*results.verdicts, *results.margins)] == ["go"] * 3


def test_the_last_orders_are_followed_past_the_end(tmp_path):
    # Ten orders at 99 s. The first takes 5 s, and each further one 8: they leave after 5, 13, ... 77 s.
    text = LANE + 'demand = [{file = "log.csv", deadline_s = 30}]\nevaluation = {shift_s = 100, nonstop_s = 100}'
    record = long_run(written(tmp_path, text, [99] * 10)).record
    assert (record["due"], record["delivered"], record["on_time"], record["worst_delay_s"]) == (10, 10, 4, 77)


@pytest.mark.parametrize("nonstop_s", [1000, 200])
def test_a_log_is_run_whole_and_no_break_clears_a_queue_in_it(tmp_path, nonstop_s):
    text = LANE + f'demand = [{{file = "log.csv"}}]\nevaluation = {{shift_s = 100, nonstop_s = {nonstop_s}}}'
    record = long_run(written(tmp_path, text, [0] + [195] * 10 + [201] * 10)).record
    assert (record["delivered"], record["worst_delay_s"]) == (21, 195 + 5 + 19 * 8 - 201)


def test_closures_stay_on_the_clock_of_a_log_that_is_longer_than_the_day(tmp_path):
    zones = "zones = [{rect = [3, 0, 3, 0], closed = [[43_200, 46_800]]}]\n"
    text = LANE + zones + 'demand = [{file = "log.csv"}]\nevaluation.nonstop_s = 28_800'
    assert long_run(written(tmp_path, text, [28_800, 43_300, 57_000])).record["worst_delay_s"] > 3500


@pytest.mark.parametrize(("nonstop_s", "stranded"), [(8 * 3600, False), (None, True)])
def test_batteries_are_charged_in_a_logs_nights_only_if_the_site_stops(tmp_path, nonstop_s, stranded):
    text = LANE.replace("1e6", "700, start_charge = 1") + 'demand = [{file = "log.csv"}]\n'  # 9 h at 75 W
    text += f"evaluation.nonstop_s = {nonstop_s}" if nonstop_s else ""
    log = [day * 86_400 + hour * 3600 for day in (0, 1, 4) for hour in range(8, 16)]
    assert bool(long_run(written(tmp_path, text, log)).record["stranded"]) == stranded


def test_idle_hours_do_not_flatter_the_busy_share(tmp_path):
    record = long_run(written(tmp_path, LANE + 'demand = [{file = "log.csv"}]', [7300, 9000, 40_000])).record
    assert record["robot_ticks"] == 2 * 3600


def test_the_busiest_window_alone_goes_on_all_day(tmp_path):
    record = long_run(written(tmp_path, LANE + 'demand = [{file = "log.csv", busiest = true}]', [0, 4000, 5000])).record
    assert record["orders"] == 2 * 24


def test_the_timeline_by_hand(tmp_path):
    text = LANE.replace("1e6", "2400, start_charge = 1, idle_w = 50, moving_w = 50, loaded_w = 50")
    timeline = long_run(written(tmp_path, text + 'demand = [{file = "log.csv"}]', [0, 2000, 2000, 2000])).timeline
    assert timeline[:3, :2].tolist() == [[1, 5], [3, 21], [0, 0]]
    assert timeline[:, 2] == pytest.approx(1 - np.arange(1, 49) / 96)  # half the battery in 48 half hours


def test_a_queue_grows_only_if_it_stays():
    created_s = np.arange(1000.0)
    assert queue_grows_s(created_s, np.full(1000, 0.5), robots=1) is None
    assert queue_grows_s(created_s, 0.5 + np.maximum(created_s - 400, 0), robots=1) == 401
    assert queue_grows_s(created_s, np.where(created_s < 500, 500.5 - created_s, 0.5), robots=1) is None


def test_breaks_are_real_gaps():
    # With a day of 100 s and gaps of over 20 s: a day from 5, one from 110 that has no gap until 230, and one from 500.
    created_s = np.array([5.0, 50, 60, 110, 125, 140, 155, 170, 185, 200, 215, 230, 500])
    assert working_days(created_s, 100, 20) == ([0, 5, 105, 110, 250, 350, 450, 500], 600)
    assert working_days(created_s, 500, 20) == ([], 500)


def test_the_defaults(tmp_path):
    zones = "zones = [{rect = [3, 0, 3, 0], closed = [[10, 20], [7200, 7300]]}]\n"
    spec = written(tmp_path, LANE + zones + 'demand = [{per_hour = 5}, {file = "log.csv"}]', [0, 100_000]).spec
    assert (spec.evaluation.nonstop_s, spec.evaluation.reset_batteries) == (100_000, False)
    assert [demand.lasts_s for demand in spec.demand] == [100_000, None, 3600]
    assert spec.zones[0].repeats_s == 10_800


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('demand = [{file = "log.csv", lasts_s = 60}]', "A log is judged whole"),
        ('demand = [{file = "log.csv", busiest = true, part_of = "x"}]', "names no demand"),
        ("demand = [{per_hour = 5, lasts_s = 90_000}]", "Raise evaluation.nonstop_s"),
        ("demand = [{per_hour = 5, profile = [1, 9], lasts_s = 1800}]", "with the rest untested"),
        ("demand = [{per_hour = 5}]\nevaluation.nonstop_s = 1e9", "limit of 100,000,000 ticks"),
        ("demand = [{per_hour = 5}]\nevaluation.reset_batteries = true", "give fleet.start_charge"),
        ("demand = [{per_hour = 5}]\nzones = [{rect = [3, 0, 3, 0], closed = [[5, 9]], repeats_s = 8}]", "must end by"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        written(tmp_path, LANE + text, [0, 10])


def test_a_grown_study_keeps_its_runs_and_its_failure(tmp_path, command):
    site = tmp_path / "site.toml"
    plain = '[[agents]]\nalgorithm = "shortest-path"\n[evaluation]\nconditions = ["deployed"]\n'
    site.write_text((SITES / "breakdown-loaded.toml").read_text() + plain)
    first = aisleguard.evaluate(site, out=tmp_path / "run", seeds=3, shifts=21, jobs=1)
    grown = aisleguard.evaluate(site, out=tmp_path / "run", seeds=4, shifts=21, jobs=1)
    assert first.verdicts[0]["verdict"] == grown.verdicts[0]["verdict"] == "no-go"
    assert [run["worst_delay_s"] for run in grown.long_runs] == [run["worst_delay_s"] for run in first.long_runs]

    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Over 24 h without a break", "Lowest battery", "--long-run="))
    clips = [moment["clip"] for moment in json.loads((tmp_path / "run" / "scenes.json").read_text())["moments"]]
    assert all(clip["exact"] for clip in clips)
    done = command("replay", "run", "--long-run", 1)
    assert (done.returncode, "Every figure came out as in the run" in done.said) == (0, True)


def test_a_failed_shift_counts_after_the_study_has_dropped_it(tmp_path):
    # Only the last of the log's windows holds a burst, and one shift a seed misses it where three did not.
    text = LANE + 'demand = [{file = "log.csv", max_delay_s = 30}]'
    scenario = written(tmp_path, text, [0, 3600, *[7200] * 10])
    scenario.spec.demand.pop()  # the twin, which would always show the burst
    store, found = Store(), []
    for shifts in (3, 1):
        sized = replace(scenario, spec=scenario.spec.model_copy(deep=True))
        sized.spec.evaluation.seeds, sized.spec.evaluation.shifts = 1, shifts
        outcome = Runner(open_pool(1), store, lambda done, total: None).run(sized)
        found.append((max(shift["orders"] for shift in outcome.shifts), judge(sized.resolved(), outcome.evidence)))
    assert [(most, verdicts[0]["verdict"]) for most, verdicts in found] == [(10, "no-go"), (1, "no-go")]
