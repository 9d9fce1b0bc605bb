"""Approval, rollback, export and re-testing, from the command line."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import aisleguard
from aisleguard.pilot.approval import Approval
from aisleguard.pilot.candidates import candidates
from aisleguard.pilot.registry import LogEntry, Registry, TrialResult, approvals
from aisleguard.runs import storage
from aisleguard.runs.stored_policy import StoredPolicy
from aisleguard.service.jobs import JobQueue
from reports.verdict import judge

WHO = ("--by", "pilot manager", "--reason", "for the night shift")


@pytest.fixture(scope="module")
def studied(kit, tmp_path_factory):
    """A study too small for a go, and a data folder in which its two policies were approved in turn."""

    folder = tmp_path_factory.mktemp("studied")
    (folder / "yard.toml").write_text(kit.yard)
    aisleguard.evaluate(folder / "yard.toml", out=folder / "run", jobs=1)
    hashes = [candidate["hash"] for candidate in candidates(folder / "run")]
    for policy in hashes:
        approval = Approval(Registry(folder / "aisleguard-data"), folder / "run", policy, "pilot manager", "first try")
        approval.decide(1, None, lambda done, total: None)
    return folder, hashes


@pytest.fixture
def hashes(studied, tmp_path):
    shutil.copytree(studied[0], tmp_path, dirs_exist_ok=True)
    return studied[1]


@pytest.fixture
def approve(command):
    return lambda policy, *more, run="run": command("policy", "approve", policy, "--run", run, "--jobs", 1, *WHO, *more)


def listed(command, *arguments):
    return json.loads(command("policy", "list", *arguments, "--json").stdout)


def study(command, tmp_path, text, out="other"):
    (tmp_path / f"{out}.toml").write_text(text)
    assert command("evaluate", f"{out}.toml", "--out", out, "--seeds", 1, "--shifts", 1, "--jobs", 1).returncode == 0
    return listed(command, out)[0]


def test_a_policy_is_approved_on_fresh_shifts_of_its_own(kit, command, hashes, tmp_path):
    shown = command("policy", "list", "run/results.json").stdout
    assert "insufficient-evidence over all seeds. Without the supervisor: 0 violations" in shown
    assert all(policy[:12] in shown for policy in hashes) and len(set(hashes)) == 2

    [site] = listed(command)["sites"]
    approval = site["approval"]
    assert (site["site"], approval["policy"], site["previous"]) == ("yard", hashes[1], hashes[0])
    assert (approval["by"], approval["reason"], approval["evidence"]["verdict"]) == ("pilot manager", "first try", "go")
    assert "Without the supervisor: 0 violations" in command("policy", "list").stdout

    evidence = tmp_path / "aisleguard-data" / "checks" / approval["evidence"]["folder"] / "evidence.json"
    fresh = json.loads(evidence.read_text())["shifts"]
    assert [shift["condition"] for shift in fresh] == ["deployed"] * 100 + ["unsupervised"] * 20
    seen = {(shift["orders"], shift["energy_wh"]) for shift in kit.figures(tmp_path / "run")["shifts"]}
    assert not seen & {(shift["orders"], shift["energy_wh"]) for shift in fresh}


def test_fresh_shifts_deal_a_logs_windows_in_another_order(kit, command, approve, tmp_path):
    rows = "".join(f"{window * 900 + 9 * n},P1,D1\n" for window in range(12) for n in range(40 + window))
    (tmp_path / "orders.csv").write_text("time,pick,drop\n" + rows)
    text = kit.yard.replace("per_hour = 200", 'file = "orders.csv"').replace("seeds = 2\nshifts = 2", "seeds = 1")
    (tmp_path / "log.toml").write_text(text + 'conditions = ["deployed"]\n')
    results = aisleguard.evaluate(tmp_path / "log.toml", out=tmp_path / "run", shifts=12, jobs=1)
    assert approve(listed(command, "run")[0]["hash"]).returncode == 0
    fresh = json.loads(next(tmp_path.glob("aisleguard-data/checks/*/evidence.json")).read_text())["shifts"]
    before, now = ([shift["orders"] for shift in shifts[:12]] for shifts in (results.shifts, fresh))
    assert before != now and sorted(before) == sorted(now) == list(range(40, 52))


def test_approving_twice_changes_nothing(command, approve, hashes):
    before = listed(command)
    assert approve(hashes[1][:8]).returncode == 0 and listed(command) == before


def test_approval_needs_the_policys_own_go_and_a_no_go_is_final(kit, command, approve, tmp_path):
    # The limit is just above the worst delay of the study's one shift. Among 100 fresh ones, some are worse.
    worst_s = study(command, tmp_path, kit.yard, "probe")["worst_delay_s"]
    policy = study(command, tmp_path, f"{kit.yard}[gates]\nmax_delay_s = {worst_s + 0.01}\n")
    assert policy["study_verdict"] == "insufficient-evidence"
    done = approve(policy["hash"], run="other")
    assert done.returncode == 1 and "no-go" in done.stdout and "Without the supervisor" in done.stdout
    done = approve(policy["hash"], "--shifts", 101, run="other")
    assert done.returncode == 1 and "a second try cannot undo that" in done.stdout

    renamed = (tmp_path / "other.toml").read_text().replace('"yard"', '"yard 2"').replace('"normal"', '"usual"')
    (tmp_path / "again.toml").write_text(renamed.replace("seeds = 2\nshifts = 2", "seed = 7\nseeds = 1\nshifts = 1"))
    file = next(tmp_path.glob("other/policies/*.npz"))
    aisleguard.evaluate("again.toml", policy=file, out="again", jobs=1)
    results = json.loads((tmp_path / "again" / "results.json").read_text())
    results["verdicts"][0]["verdict"] = "insufficient-evidence"  # as if its one shift were a lucky one
    (tmp_path / "again" / "results.json").write_text(json.dumps(results))
    assert "a second try cannot undo that" in approve(policy["hash"], run="again").stdout
    assert listed(command)["sites"] == [] and [entry["action"] for entry in listed(command)["log"]] == ["refused"] * 3


def test_too_little_evidence_is_no_approval(kit, command, approve, tmp_path):
    policy = study(command, tmp_path, f"{kit.yard}[gates]\nmin_success_rate = 0.99\n")
    done = approve(policy["hash"], run="other")
    assert done.returncode == 1 and "insufficient-evidence" in done.stdout and listed(command)["sites"] == []


def test_a_site_that_fails_later_in_the_day_is_no_approval(kit, command, approve, tmp_path):
    late = "[[zones]]\nrect = [2, 0, 2, 3]\nclosed = [[900, 1700]]\n"  # longer than the delay limit of 600 s
    policy = study(command, tmp_path, kit.yard + late)
    done = approve(policy["hash"], run="other")
    assert (policy["success_rate"], done.returncode) == (1, 1)
    assert "a closure cuts the way" in done.stdout


def test_every_try_at_an_approval_meets_the_same_runs(kit, command, approve, tmp_path):
    plain = kit.yard.replace("q-learning", "shortest-path")
    for name, text in (("first", plain), ("second", plain.replace('"normal"', '"usual"') + "seed = 7\n")):
        approve(study(command, tmp_path, text, name)["hash"], run=name)
    checks = [json.loads(file.read_text()) for file in tmp_path.glob("aisleguard-data/checks/*/evidence.json")]
    first, second = ([run["energy_wh"] for run in check["long_runs"]] for check in checks)
    assert first == second and len(set(first)) > 60


def test_an_agent_with_no_go_gets_no_second_chance(kit, command, approve, tmp_path):
    policy = study(command, tmp_path, f"{kit.yard}[gates]\nmax_delay_s = 1\n")
    done = approve(policy["hash"], run="other")
    assert (
        not policy["eligible"] and done.returncode == 1 and "The study's verdict on q-learning is no-go" in done.stdout
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("......", "#.....", 'it had "." at x=0, y=2, and this one has "#"'),
        (".XXXX.", ".XXXX.\n......", "it had 6 by 4 cells, and this one has 6 by 5"),
        ("cell_m = 2.0", "cell_m = 1.5", "it had cells of 2 m"),
        ("cell_m = 2.0", "cell_m = 2.0\norigin_m = [5, 5]", "elsewhere in the site's coordinates"),
        ("[300, 400]", "[300, 500]", "the zones or their closures differ"),
    ],
)
def test_approval_is_refused_for_another_floor(kit, command, approve, hashes, tmp_path, old, new, cause):
    (tmp_path / "now.toml").write_text(kit.yard.replace(old, new))
    done = approve(hashes[0], "--floor", "now.toml")
    assert done.returncode == 1 and cause in done.stdout
    assert listed(command)["sites"][0]["approval"]["policy"] == hashes[1]


def test_a_site_keeps_its_floor_until_told_and_never_rolls_back_to_an_old_one(kit, command, approve, hashes, tmp_path):
    policy = study(command, tmp_path, kit.yard.replace("......", "#....."))["hash"]
    done = approve(policy, run="other")
    assert done.returncode == 1 and 'another floor than that of "yard"' in done.stdout
    assert approve(policy, "--floor", "other.toml", run="other").returncode == 0
    assert "No policy is approved now" in command("policy", "rollback", *WHO).stdout


def test_rollback_restores_the_approval_before_and_the_log_only_grows(command, hashes, tmp_path):
    before = listed(command)["log"]
    assert f"Restored {hashes[0][:12]}" in command("policy", "rollback", "yard", *WHO).stdout
    assert listed(command)["sites"][0]["approval"] == before[0]
    assert command("policy", "rollback", *WHO).returncode == 0
    for refused in (("rollback", *WHO), ("export", "--out", "lanes")):
        done = command("policy", *refused)
        assert done.returncode == 2 and "no policy is approved" in done.stderr
    log = listed(command)["log"]
    assert log[:2] == before and [(e["action"], e["policy"]) for e in log[2:]] == [
        ("rolled back", p) for p in hashes[::-1]
    ]
    with closing(sqlite3.connect(tmp_path / "aisleguard-data" / "approvals.sqlite")) as database:
        for change in ("DELETE FROM log", "UPDATE log SET entry = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(change)


@pytest.mark.parametrize(("steps", "kept"), [("abcB", "ac"), ("abBc", "ac"), ("abb", "ab"), ("aba", "ba")])
@pytest.mark.parametrize("refused_at", ["yard", "the same scenario under another name"])
def test_rollback_never_restores_a_policy_with_no_go_or_the_one_that_it_withdraws(steps, kept, refused_at):
    def entry(number, step):
        """A small letter is a policy's approval, and a capital its no-go."""
        action, verdict, site = ("approved", "go", "yard") if step.islower() else ("refused", "no-go", refused_at)
        counts = {"shifts": 100, "unsupervised_violations": 0, "unsupervised_deliveries": 1}
        seen = TrialResult(folder="", study="", floor="", verdict=verdict, reasons=[], unsupervised="", **counts)
        return LogEntry(number=number, action=action, site=site, policy=step.lower(), agent="agent", evidence=seen)

    log = [entry(number, step) for number, step in enumerate(steps, 1)]
    assert "".join(approval.policy for approval in approvals(log)["yard"]) == kept


def test_an_approved_policy_that_then_gets_no_go_is_not_exported(command, approve, hashes, tmp_path, monkeypatch):
    monkeypatch.setattr("aisleguard.pilot.approval.judge", lambda *given: [{**judge(*given)[0], "verdict": "no-go"}])
    assert 'It is the approved policy of "yard": roll that back.' in approve(hashes[1]).stdout
    done = command("policy", "export", "--out", "lanes")
    assert done.returncode == 2 and not (tmp_path / "lanes").exists()
    warning = f"Policy {hashes[1][:12]} has since got no-go, in entry 3. Roll it back."
    assert warning in done.stderr and warning in command("policy", "list").stdout
    assert listed(command)["sites"][0]["warning"] == warning
    command("policy", "rollback", *WHO)
    assert hashes[0][:12] in command("policy", "export", "--out", "lanes").stdout


def test_a_later_release_opens_what_this_one_stored(command, approve, hashes, tmp_path, monkeypatch):
    # To today's code, these files lack a setting, and come from another version.
    for file in tmp_path.rglob("scenario.npz"):
        about, arrays = storage.load_arrays(file)
        del about["spec"]["fleet"]["repair_s"]
        storage.save_arrays(file, about, arrays)
    policy = StoredPolicy.load(next(tmp_path.glob("run/policies/*-seed-0.npz")))
    older = replace(policy, reward={key: value for key, value in policy.reward.items() if key != "stranded"})
    older.save(tmp_path / "older.npz")
    for module in ("runs.run_folder", "study.runner.work_queue", "pilot.approval"):
        monkeypatch.setattr(f"aisleguard.{module}.CODE_VERSION", "a later one")

    for arguments in (("report", "run"), ("replay", "run"), ("compare", "run", "run")):
        assert command(*arguments).returncode == 0
    assert command("policy", "export", "--out", "lanes").returncode == 0
    assert command("evaluate", "yard.toml", "--policy", "older.npz", "--out", "again", "--jobs", 1).returncode == 0
    assert [policy["hash"] for policy in listed(command, "again")] == [older.hash]
    assert approve(hashes[0]).returncode == 0
    assert len(list(tmp_path.glob("aisleguard-data/checks/*"))) == 3  # the old version's shifts were not reused
    assert f"Restored {hashes[1][:12]}" in command("policy", "rollback", *WHO).stdout


def test_a_setting_from_a_later_release_is_refused_clearly(command, approve, hashes, tmp_path):
    about, arrays = storage.load_arrays(file := tmp_path / "run" / "scenario.npz")
    about["spec"]["fleet"]["wings"] = 2
    storage.save_arrays(file, about, arrays)
    policy = StoredPolicy.load(next(tmp_path.glob("run/policies/*.npz")))
    replace(policy, reward={**policy.reward, "wings": 2}).save(tmp_path / "later.npz")
    for done in (approve(hashes[0]), command("evaluate", "yard.toml", "--policy", "later.npz")):
        assert done.returncode == 2 and "wings" in done.stderr and "upgrade aisleguard" in done.stderr


def test_bad_requests_are_bad_input(command, approve, hashes):
    before = listed(command)
    for done, cause in (
        (approve("0123456789"), "no policy in this study begins with 0123456789"),
        (approve("q-learning"), "name it by its hash"),
        (approve(hashes[0], "--by", " "), "by: give 1 to 200 characters"),
        (approve(hashes[0], "--shifts", 5), "should be between 100 and"),
        (approve(hashes[0], run="nowhere"), "not the folder of a finished run"),
        (command("policy", "rollback", "yart", *WHO), 'Did you mean "yard"?'),
        (command("policy", "export", "--out", "run"), "never overwrites"),
        (command("evaluate", "yard.toml", "--policy", "yard.toml"), "not written by aisleguard"),
        (command("evaluate", "yard.toml", "--policy", "run/scenario.npz"), "it is not a policy"),
    ):
        assert done.returncode == 2 and cause in done.stderr
    assert listed(command) == before


def test_export_gives_a_router_all_that_it_needs(command, hashes, tmp_path):
    weights = np.load(next(tmp_path.glob("run/policies/*-seed-1.npz")))["weights"]
    shutil.rmtree(tmp_path / "run")
    done = command("policy", "export", "--out", "lanes")
    assert "Without the supervisor: 0 violations" in done.stdout
    assert "gate: 300 to 400" in done.stdout
    document = json.loads((tmp_path / "lanes" / "lanes.json").read_text())
    assert (document["format"], document["policy"], document["unsupervised_violations"]) == (1, hashes[1], 0)
    gate = {"x": 3, "y": 2, "x_m": 7.0, "y_m": 3.0}
    assert document["closures"] == [{"name": "gate", "closed_s": [[300, 400]], "repeats_s": 900, "cells": [gate]}]

    lanes = {((lane["from_x"], lane["from_y"]), (lane["to_x"], lane["to_y"])): lane for lane in document["lanes"]}
    assert len(lanes) == 2 * (5 * 4 + 6 * 3)
    for (start, (x, y)), lane in lanes.items():
        assert lane["forbidden"] == (y == 3 and 1 <= x <= 4) == (lane["cost"] is None), (start, x, y)
        assert lane["closed_s"] == ([[300, 400]] if (x, y) == (3, 2) else [])
    east = lanes[(0, 1), (1, 1)]  # the seventh cell, and the third of its five moves
    assert (east["from_x_m"], east["from_y_m"], east["to_x_m"], east["to_y_m"]) == (1, 5, 3, 5)
    assert east["cost"] == pytest.approx(-weights[6 * 5 + 2], abs=1e-6) and east["cost"] != 1

    rows = list(csv.DictReader((tmp_path / "lanes" / "lanes.csv").read_text().splitlines()))
    assert [float(row["cost"]) for row in rows] == [lane["cost"] or np.inf for lane in document["lanes"]]
    assert {row["closed_s"] for row in rows} == {"", "300 to 400"}
    assert listed(command)["log"][-1]["action"] == "exported"


def test_export_forbids_moves_that_could_drift_into_a_zone(kit, command, approve, tmp_path):
    text = kit.yard.replace("robots = 2", "robots = 2\ndrift = 0.01").replace("......\n", "......\n......\n")
    text = text.replace("q-learning", "shortest-path").replace("[3, 2, 3, 2]", "[3, 3, 3, 3]")
    assert approve(study(command, tmp_path, text)["hash"], run="other").returncode == 0
    command("policy", "export", "--out", "lanes")
    lanes = json.loads((tmp_path / "lanes" / "lanes.json").read_text())["lanes"]
    costs = {(lane["from_x"], lane["from_y"], lane["to_x"], lane["to_y"]): lane["cost"] for lane in lanes}
    assert (costs[1, 3, 2, 3], costs[1, 1, 2, 1]) == (None, 1)


def test_a_stored_policy_is_retested_on_new_demand_without_training(kit, command, hashes, tmp_path):
    busier = kit.yard.replace("per_hour = 200", "per_hour = 400").replace("q-learning", "sarsa")
    (tmp_path / "busier.toml").write_text(busier)
    assert command("evaluate", "busier.toml", "--policy", hashes[1][:12], "--out", "again", "--jobs", 1).returncode == 0
    assert not kit.events(tmp_path / "again", "trained")
    assert [policy["hash"] for policy in listed(command, "again")] == [hashes[1]]
    deployed = [shift for shift in kit.figures(tmp_path / "again")["shifts"] if shift["condition"] == "deployed"]
    assert [shift["agent"] for shift in deployed] == ["q-learning"] * 4 and min(s["orders"] for s in deployed) > 70

    file = next(tmp_path.glob("run/policies/*-seed-0.npz"))
    same = aisleguard.evaluate("yard.toml", policy=file, jobs=1)
    assert same.shifts[:2] == kit.figures(tmp_path / "run")["shifts"][:2]

    (tmp_path / "walled.toml").write_text(kit.yard.replace("......", "#....."))
    done = command("evaluate", "walled.toml", "--policy", file)
    assert done.returncode == 2 and "trained on another floor" in done.stderr


def test_a_policy_file_is_plain_arrays_and_tells_when_it_was_changed(hashes, tmp_path):
    file = next(tmp_path.glob("run/policies/*-seed-0.npz"))
    about, arrays = storage.load_arrays(file)
    assert about["format"] == 1 and arrays["weights"].dtype == np.float64

    storage.save_arrays(file, about, {"weights": arrays["weights"] * 1.01})
    with pytest.raises(aisleguard.InputError, match="changed after training"):
        StoredPolicy.load(file)
    storage.save_arrays(file, about, {"weights": np.array([{"a": "pickle"}])})
    with pytest.raises(aisleguard.InputError, match="not written by aisleguard"):
        StoredPolicy.load(file)


def test_weights_that_do_not_fit_never_reach_the_kernels(command, hashes, tmp_path):
    policy = StoredPolicy.load(next(tmp_path.glob("run/policies/*.npz")))
    cut = replace(policy, trained=replace(policy.trained, weights=policy.trained.weights[:-1]))
    cut.save(tmp_path / "cut.npz")
    assert "other weights than this version learns" in command("evaluate", "yard.toml", "--policy", "cut.npz").stderr


def test_newer_formats_are_refused(command, hashes, tmp_path):
    def refused(*arguments):
        done = command(*arguments)
        return done.returncode == 2 and "it is in format 2, and this aisleguard knows formats up to 1" in done.stderr

    file = next(tmp_path.glob("run/policies/*.npz"))
    about, arrays = storage.load_arrays(file)
    storage.save_arrays(tmp_path / "newer.npz", {**about, "format": 2}, arrays)
    assert refused("evaluate", "yard.toml", "--policy", "newer.npz")
    (tmp_path / "run" / "results.json").write_text('{"format": 2}')
    assert refused("policy", "list", "run")

    (tmp_path / "served").mkdir()
    JobQueue(tmp_path / "served").unfinished()
    for path, arguments in (
        ("aisleguard-data/approvals.sqlite", ("policy", "list")),
        ("run/work.sqlite", ("evaluate", "yard.toml", "--out", "run")),
        ("served/service.sqlite", ("serve", "--port", 0, "--data", "served")),
    ):
        with closing(sqlite3.connect(tmp_path / path)) as database:
            database.execute("PRAGMA user_version = 2")
        assert refused(*arguments)
