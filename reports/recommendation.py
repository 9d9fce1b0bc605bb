"""Which agent to pilot. Learning has a price, so it must beat shortest paths clearly and by enough to matter."""

from statistics import fmean

from reports.differences import Difference, across_demands, between_agents
from reports.figures import FIGURES, shown
from reports.results import Results
from reports.summary import Record
from reports.verdict import GO
from reports.words import listed

Merit = tuple[str, str]  # a condition and a figure

MERITS = {  # in order of importance
    ("unsupervised", "violations_per_1000"): "violations if the supervisor fails",
    ("deployed", "success_rate"): "orders on time",
    ("exploring", "violations_per_1000"): "violations if the supervisor fails and robots make random moves",
    ("deployed", "deliveries_per_hour"): "deliveries an hour",
    ("deployed", "p95_delay_s"): "p95 delay",
    ("deployed", "wh_per_delivery"): "Wh per delivery",
}
LEAST_POINTS = 0.01  # a smaller gain in the success rate does not matter
LEAST_SHARE = 0.05  # nor does a smaller share of another figure


def recommend(results: Results) -> Record | None:
    """Merit by merit, the agents that the best one beats drop out. Shortest paths win if they are still in."""
    passed = [verdict["agent"] for verdict in results.verdicts if verdict["verdict"] == GO]
    if not passed:
        return None
    left = passed
    for merit in MERITS:
        best = min(left, key=lambda agent: _cost(results, agent, merit))
        left = [agent for agent in left if not _gain(results, best, agent, merit)]
    plain = next((agent for agent in passed if results.agents[agent]["algorithm"] == "shortest-path"), None)
    best = min(left, key=lambda agent: [_cost(results, agent, merit) for merit in MERITS])
    chosen = plain if plain and plain in left else best
    return {"agent": chosen, "reason": _reason(results, chosen, passed, plain)}


def _reason(results: Results, chosen: str, passed: list[str], plain: str | None) -> str:
    if len(passed) == 1:
        only = "It is the only agent that passes" if len(results.verdicts) > 1 else "It passes"
        return f"{only} every gate under every demand."
    if results.scenario["evaluation"]["seeds"] == 1:
        return f"{len(passed)} agents pass every gate, and one seed cannot show that any of them is better."
    if chosen == plain:
        return "Plain shortest paths are as good here as any agent that passes, and they need no training."
    for rival in [plain] if plain else passed:
        if gains := _gains(results, chosen, rival):
            name = "plain shortest paths" if plain else rival
            text = f"It passes every gate, and beats {name} on {listed(list(gains.values()), 'and on')}."
            if losses := _gains(results, rival, chosen):
                return f"{text} The other is ahead on {listed(list(losses.values()))}."
            is_level = plain and all(condition != "deployed" for condition, _ in gains)
            return f"{text} With the supervisor on, plain shortest paths are as good." if is_level else text
    return f"It ranks first of the {len(passed)} agents that pass, with no clear difference that matters."


def _gains(results: Results, agent: str, rival: str) -> dict[Merit, str]:
    found = {merit: _gain(results, agent, rival, merit) for merit in MERITS}
    return {merit: f"{MERITS[merit]} ({_values(gain)})" for merit, gain in found.items() if gain}


def _cost(results: Results, agent: str, merit: Merit) -> float:
    known = [value for value in across_demands(results, agent, *merit) if value is not None]
    return fmean(known or [0]) * (-1 if FIGURES[merit[1]].more_is_better else 1)


def _gain(results: Results, agent: str, rival: str, merit: Merit) -> Difference | None:
    found = between_agents(results, rival, agent, *merit)
    if found is None or found.outcome != "better":
        return None
    least = LEAST_POINTS if found.figure == "success_rate" else LEAST_SHARE * found.a
    return found if abs(found.change) >= least else None


def _values(gain: Difference) -> str:
    if gain.figure == "violations_per_1000":
        return f"{gain.b:,.1f} against {gain.a:,.1f} per 1,000 deliveries"
    return f"{shown(gain.figure, gain.b)} against {shown(gain.figure, gain.a)}"
