"""The policies of a finished run."""

from pathlib import Path
from typing import NamedTuple

from aisleguard.pilot.registry import by_hash
from aisleguard.runs import run_folder
from aisleguard.runs.stored_policy import StoredPolicy
from reports.summary import Record, violations
from reports.verdict import NO_GO, unsupervised_note


class Candidate(NamedTuple):
    file: Path
    about: Record


def candidates(run: Path) -> list[Candidate]:
    """Each policy once: a baseline is the same on every seed."""
    results = run_folder.load_results(run)
    agents = [agent["name"] for agent in results["scenario"]["agents"]]
    deployed: dict[tuple[str, int], list[Record]] = {}
    for shift in results["shifts"]:
        if shift["condition"] == "deployed":
            deployed.setdefault((shift["agent"], shift["seed"]), []).append(shift)
    found: dict[tuple[str, str], Candidate] = {}
    for verdict in results["verdicts"]:
        agent = verdict["agent"]
        for seed in range(results["scenario"]["evaluation"]["seeds"]):
            file = run_folder.policy_path(run, agents, agent, seed)
            policy, shifts = StoredPolicy.load(file), deployed.get((agent, seed), [])
            due = sum(shift["due"] for shift in shifts)
            about = {
                "hash": policy.hash,
                "agent": agent,
                "seed": seed,
                "success_rate": sum(shift["on_time"] for shift in shifts) / due if due else None,
                "worst_delay_s": max((shift["worst_delay_s"] for shift in shifts), default=None),
                "violations": violations(shifts),
                "study_verdict": verdict["verdict"],
                "unsupervised": unsupervised_note(verdict),
                "eligible": policy.is_built_in and verdict["verdict"] != NO_GO,
            }
            found.setdefault((agent, policy.hash), Candidate(file, about))
    return list(found.values())


def find_candidate(run: Path, policy: str) -> Candidate:
    """Where two agents trained the same weights, a no-go for either counts."""
    found = sorted(candidates(run), key=lambda candidate: not candidate.about["eligible"])
    file = by_hash(policy, {candidate.about["hash"]: candidate.file for candidate in found}, "this study")
    return next(candidate for candidate in found if candidate.file == file)
