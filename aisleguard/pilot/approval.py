"""Approving one trained policy. A study's verdict pools many trainings, so the policy must earn a go of its own."""

import hashlib
import json
import math
from dataclasses import dataclass
from pathlib import Path

from aisleguard.pilot.candidates import find_candidate
from aisleguard.pilot.registry import FORMAT, Entry, Registry, TrialResult, approvals, later_no_go, stated
from aisleguard.runs import run_folder
from aisleguard.runs.keys import CODE_VERSION, digest
from aisleguard.runs.storage import whole_file
from aisleguard.runs.stored_policy import StoredPolicy, map_difference
from aisleguard.study.evaluate import open_runner
from aisleguard.study.running import Progress
from reports.verdict import GO, NO_GO, judge, unsupervised_note
from scenarios import limits
from scenarios.defaults import DELIVERIES, DEPLOYED_SHIFTS
from scenarios.scenario import Scenario
from scenarios.schema import READING_KEYS, Section
from warehouse.demand import Saturated
from warehouse.errors import InputError

# Starts, orders and faults that no training or study has had. They are the same for every approval, whatever the
# study's seed, so that a second try goes on from the first and is no second chance.
STAGE, SEED = "approval", 0
MOST_SHIFTS_BY_DEFAULT = 500
DEPLOYED_PER_UNSUPERVISED = 5


@dataclass(frozen=True)
class Request:
    run: Path
    policy: str  # its hash, or the start of it
    by: str
    reason: str
    site: str | None = None  # default: the scenario's name
    floor: Scenario | None = None  # the site as it is now; default: as in the site's standing approval
    shifts: int | None = None


class Approval:
    def __init__(self, registry: Registry, request: Request) -> None:
        """Bad input raises here, before any shift is run."""
        self._registry, self._floor = registry, request.floor
        self._candidate = find_candidate(request.run, request.policy)
        self._policy = StoredPolicy.load(self._candidate.file)
        studied = run_folder.load_scenario(request.run)
        self._entry = Entry(
            action="refused",
            site=stated("site", request.site or str(studied.spec.name)),
            policy=self._policy.hash,
            agent=self._policy.trained.agent,
            by=stated("by", request.by),
            reason=stated("reason", request.reason),
        )
        least = _least_shifts(studied)
        self._shifts = least if request.shifts is None else request.shifts
        if not least <= self._shifts <= limits.SHIFTS:
            raise InputError(f"should be between {least:,} and {limits.SHIFTS:,}, not {self._shifts:,}", "shifts")
        self.trial, self._trained = self._policy.on_trial(
            studied,
            seed=SEED,
            shifts=self._shifts,
            other_shifts=self._shifts // DEPLOYED_PER_UNSUPERVISED,
            conditions=["deployed", "unsupervised"],
        )

    def decide(self, jobs: int | None, cluster: str | None, progress: Progress) -> Entry:
        """Log the decision, whichever it is, and return it."""
        entry = self._entry
        entry.outcome = self._objection(self._registry.log())
        if not entry.outcome:
            entry.evidence = self._run_fresh_shifts(jobs, cluster, progress)
        with self._registry.appending() as log:
            entry.outcome = entry.outcome or self._objection(log) or _shortfall(entry)
            if not entry.outcome:
                entry.action = "approved"
                for current in approvals(log).get(entry.site, [])[-1:]:
                    if current.evidence == entry.evidence and not later_no_go(log, current):
                        return current
            elif entry.evidence:
                for site, (*_, current) in approvals(log).items():
                    if entry.overturns(current):
                        entry.outcome += f' It is the approved policy of "{site}": roll that back.'
            log.append(entry)
        return entry

    def _objection(self, log: list[Entry]) -> str:
        entry, about, study = self._entry, self._candidate.about, _test_key(self.trial)
        if about["study_verdict"] == NO_GO:
            return f"The study's verdict on {entry.agent} is no-go. {about['unsupervised']}"
        for old in log:
            seen = old.evidence
            if (
                seen
                and seen.study == study
                and _is_no_easier(self.trial, seen)
                and (old.policy, seen.verdict) == (entry.policy, NO_GO)
            ):
                return f"It got no-go in entry {old.number}, and a second try cannot undo that. {seen.unsupervised}"
        if self._floor is not None:
            difference = floor_difference(self.trial, self._floor)
            return difference and f"It was evaluated on another floor than that of {self._floor.source}: {difference}."
        for current in approvals(log).get(entry.site, [])[-1:]:
            site = run_folder.load_scenario(self._registry.policy_file(current).parent)
            if difference := floor_difference(self.trial, site):
                return (
                    f'It was evaluated on another floor than that of "{entry.site}": {difference}. If the site has'
                    " changed, give its floor as it is now. If this is another site, give it another name."
                )
        return ""

    def _run_fresh_shifts(self, jobs: int | None, cluster: str | None, progress: Progress) -> TrialResult:
        policy, trial = self._policy, self.trial
        folder = self._registry.check_folder(f"{policy.short_hash}-{digest(trial.fingerprint, CODE_VERSION)[:12]}")
        with open_runner(trial, folder, policy, jobs, cluster, progress) as runner:
            outcome = runner.run(trial, [self._trained], stage=STAGE)
            [verdict] = judge(trial.resolved(), outcome.evidence)
            long_runs = outcome.evidence.long_runs
            run_folder.save_scenario(folder, trial)
            policy.save(folder / "policy.npz")
            with whole_file(folder / "evidence.json") as file:
                whole = {"format": FORMAT, "policy": policy.hash, "code": CODE_VERSION, "verdict": verdict}
                file.write(json.dumps({**whole, "shifts": outcome.shifts, "long_runs": long_runs}).encode())
        return TrialResult(
            folder=folder.name,
            study=_test_key(trial),
            floor=_floor_key(trial),
            timetable=_timetable_key(trial),
            shifts=self._shifts,
            long_runs=len(long_runs),
            nonstop_s=trial.nonstop_s,
            unsupervised=unsupervised_note(verdict),
            **{
                key: verdict[key]
                for key in ("verdict", "reasons", "unsupervised_violations", "unsupervised_deliveries")
            },
        )


def _shortfall(entry: Entry) -> str:
    assert entry.evidence
    return "" if entry.evidence.verdict == GO else "It did not get go on fresh shifts and long runs."


def _least_shifts(scenario: Scenario) -> int:
    """As many as the study gave all seeds together, and enough to put go within reach."""
    evaluation = scenario.spec.evaluation
    timed = [demand for demand in scenario.demands.values() if not isinstance(demand, Saturated)]
    fewest = min((demand.expected_orders(evaluation.shift_s) for demand in timed), default=math.inf)
    enough = math.ceil(min(max(DEPLOYED_SHIFTS, DELIVERIES / fewest), MOST_SHIFTS_BY_DEFAULT))
    return min(max(enough, evaluation.seeds * scenario.shifts_in("deployed")), limits.SHIFTS)


def floor_difference(evaluated: Scenario, other: Scenario) -> str:
    floors = evaluated.spec.floor.model_dump(), other.spec.floor.model_dump()
    if difference := map_difference(*floors):
        return difference
    if floors[0] != floors[1]:
        return "the map lies elsewhere in the site's coordinates"
    return "the zones or their closures differ" if _zones(evaluated) != _zones(other) else ""


def _test_key(scenario: Scenario) -> str:
    """What a policy has to pass. Other names, another seed or another training make it no other test."""
    spec = scenario.spec
    demands = [
        (
            _settings(demand, *READING_KEYS, "lasts_s", "part_of"),
            log and [hashlib.sha256(column.tobytes()).hexdigest() for column in log],
        )
        for demand in spec.demand
        for log in [scenario.logs.get(str(demand.name))]
    ]
    rest = _settings(spec.fleet), _settings(spec.gates), spec.evaluation.shift_s
    return digest(_floor_key(scenario), sorted(map(digest, demands)), *rest)


def _timetable_key(scenario: Scenario) -> str:
    """What repeats or ends while the site runs."""
    peaks = [demand for demand in scenario.spec.demand if demand.lasts_s != scenario.nonstop_s]
    demands = sorted(_settings(demand, *READING_KEYS, "part_of") for demand in peaks)
    return digest(scenario.spec.evaluation.reset_batteries, demands, _zones(scenario))


def _is_no_easier(scenario: Scenario, seen: TrialResult) -> bool:
    """Than an earlier test with the same key. Evidence from single shifts was the easiest of all."""
    if seen.nonstop_s is None:
        return True
    return seen.timetable == _timetable_key(scenario) and scenario.nonstop_s >= seen.nonstop_s


def _floor_key(scenario: Scenario) -> str:
    return digest(_settings(scenario.spec.floor), _zones(scenario, "repeats_s"))


def _zones(scenario: Scenario, *left_out: str) -> list[str]:
    """Their names and their order make no difference to a robot."""
    return sorted(_settings(zone, *left_out) for zone in scenario.spec.zones)


def _settings(section: Section, *left_out: str) -> str:
    """Without defaults, so that the log's keys stay the same when a later version adds a setting."""
    return json.dumps(
        section.model_dump(mode="json", exclude={"name", *left_out}, exclude_defaults=True), sort_keys=True
    )
