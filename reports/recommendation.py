"""Which agent to pilot. Learning has a price, so it must beat shortest paths clearly and by enough to matter."""

from statistics import fmean

from reports.differences import Difference, across_demands, between_agents
from reports.figures import FIGURES, listed, shown
from reports.results import Results
from reports.summary import Record
from reports.verdict import GO

# In order of importance.
MERITS = (
    ("unsupervised", "violations_per_1000"),
    ("deployed", "success_rate"),
    ("deployed", "deliveries_per_hour"),
    ("deployed", "p95_delay_s"),
    ("deployed", "wh_per_delivery"),
)
LEAST_POINTS, LEAST_SHARE = 0.01, 0.05  # a smaller gain in the success rate, or in another figure, does not matter


def recommend(results: Results) -> Record | None:
    passed = [verdict["agent"] for verdict in results.verdicts if verdict["verdict"] == GO]
    if not passed:
        return None
    if len(passed) == 1:
        only = "It is the only agent that passes" if len(results.verdicts) > 1 else "It passes"
        return {"agent": passed[0], "reason": f"{only} every gate under every demand."}
    ranked = sorted(passed, key=lambda agent: _rank(results, agent))
    plain = next((agent for agent in ranked if results.agents[agent]["algorithm"] == "shortest-path"), None)
    if plain is None:
        best, runner_up = ranked[:2]
        gains = _gains(results, runner_up, best)
        lead = f"It beats {runner_up} on {gains}" if gains else f"There is no clear difference from {runner_up}"
        return {"agent": best, "reason": f"It ranks first of the {len(passed)} agents that pass. {lead}."}
    for agent in ranked:
        if agent != plain and (gains := _gains(results, plain, agent)):
            return {"agent": agent, "reason": f"It passes every gate, and beats plain shortest paths on {gains}."}
    if results.scenario["evaluation"]["seeds"] == 1:
        return {
            "agent": plain,
            "reason": "Plain shortest paths pass, and one seed cannot show that any agent is better.",
        }
    reason = "Plain shortest paths are as good here: no other agent is clearly better, and they need no training."
    return {"agent": plain, "reason": reason}


def _rank(results: Results, agent: str) -> list[float]:
    ranks = []
    for condition, figure in MERITS:
        known = [value for value in across_demands(results, agent, condition, figure) if value is not None]
        mean = fmean(known) if known else 0.0
        mean = round(mean / LEAST_POINTS) if figure == "success_rate" else mean
        ranks.append(-mean if FIGURES[figure].more_is_better else mean)
    return ranks


def _gains(results: Results, rival: str, agent: str) -> str:
    """Where an agent beats its rival, down to the first merit on which it loses."""
    gains = []
    for condition, figure in MERITS:
        found = between_agents(results, rival, agent, condition, figure)
        if found is None or not _matters(found):
            continue
        if found.outcome == "worse":
            break
        where = "" if condition == "deployed" else " without the supervisor"
        values = f"{shown(figure, found.second)} against {shown(figure, found.first)}"
        gains.append(f"{FIGURES[figure].label}{where} ({values})")
    return listed(gains)


def _matters(found: Difference) -> bool:
    least = LEAST_POINTS if found.figure == "success_rate" else LEAST_SHARE * found.first
    return found.outcome != "unclear" and abs(found.change) >= least
