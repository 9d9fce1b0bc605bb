"""The policies of a finished run."""

from operator import itemgetter
from pathlib import Path

from aisleguard.pilot.registry import whole_hash
from aisleguard.runs import run_folder
from aisleguard.runs.result_files import read_results
from reports.summary import Record, figure_of, grouped, violations
from reports.verdict import NO_GO, unsupervised_note


def candidates(run: Path) -> list[Record]:
    """What `policy list` shows of each policy, once: a baseline is the same on every seed."""
    results = read_results(run)
    groups = grouped(results.shifts, itemgetter("agent", "seed", "condition"))
    found: dict[tuple[str, str], Record] = {}
    for verdict in results.verdicts:
        agent = verdict["agent"]
        for seed in range(results.scenario["evaluation"]["seeds"]):
            policy = run_folder.load_policy(run, results.agents, agent, seed)
            shifts = groups.get((agent, seed, "deployed"), [])
            about = {
                "hash": policy.hash,
                "agent": agent,
                "seed": seed,
                "success_rate": figure_of("success_rate", shifts),
                "worst_delay_s": max((shift["worst_delay_s"] for shift in shifts), default=None),
                "violations": violations(shifts),
                "study_verdict": verdict["verdict"],
                "unsupervised": unsupervised_note(verdict),
                "eligible": policy.is_built_in and verdict["verdict"] != NO_GO,
            }
            found.setdefault((agent, policy.hash), about)
    return list(found.values())


def find_candidate(run: Path, policy: str) -> Record:
    """Where two agents trained the same weights, a no-go for either counts."""
    found = sorted(candidates(run), key=lambda candidate: not candidate["eligible"])
    known = {candidate["hash"]: candidate for candidate in found}
    return known[whole_hash(policy, known, "this study")]
