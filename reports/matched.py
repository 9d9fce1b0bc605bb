"""On-policy against off-policy learning, in pairs of agents. Every sentence follows from the figures."""

from itertools import product
from operator import itemgetter
from typing import NamedTuple

from reports.differences import BySeed, Difference, between_agents, difference
from reports.figures import FIGURES, shown
from reports.results import Results
from reports.summary import Record, grouped, ratio
from reports.words import listed

ON_POLICY = ("expected-sarsa", "sarsa", "sarsa-lambda")
OFF_POLICY = ("q-learning", "q-lambda")
MOST_PAIRS = 4
PERFORMANCE = ("violations_per_1000", "success_rate", "deliveries_per_hour", "p95_delay_s", "wh_per_delivery")
RELIANCE = ("zone_vetoes_per_1000", "vetoes_per_1000", "takeover_share")
SETTINGS = {
    "exploring": "Exploring, supervisor off",
    "unsupervised": "Greedy, supervisor off",
    "deployed": "Deployed",
}
WHILE_LEARNING = {
    "violations_per_1000": "violations",
    "zone_vetoes_per_1000": "vetoes_zone",
    "vetoes_per_1000": "vetoes",
}


class Aspect(NamedTuple):
    """One respect in which a pair is compared."""

    title: str
    sentence: str
    differences: list[Difference]  # the on-policy agent's figure less the off-policy agent's


class Pair(NamedTuple):
    on: str
    off: str
    confounds: list[str]  # what else differs between the two
    aspects: list[Aspect]


def pairs(results: Results) -> list[Pair]:
    """Matched pairs first. An agent that has no match is set against the nearest there is."""
    by_algorithm = grouped(results.agents.values(), itemgetter("algorithm"))
    sides = ([agent for name in side for agent in by_algorithm.get(name, [])] for side in (ON_POLICY, OFF_POLICY))
    chosen: list[Pair] = []
    for on, off in sorted(product(*sides), key=lambda pair: len(_confounds(*pair))):
        names = on["name"], off["name"]
        confounds = _confounds(on, off)
        paired = {name for pair in chosen for name in (pair.on, pair.off)}
        if len(chosen) < MOST_PAIRS and not (confounds and paired.issuperset(names)):
            chosen.append(Pair(on["name"], off["name"], confounds, _aspects(results, *names)))
    return chosen


def _confounds(on: Record, off: Record) -> list[str]:
    traces = [agent["lambda"] if agent["algorithm"].endswith("-lambda") else 0 for agent in (on, off)]
    settings = {"values": "the form of their values", "alpha": "α", "epsilon": "ε", "gamma": "γ"}
    differing = [label for key, label in settings.items() if on[key] != off[key]]
    return differing if traces[0] == traces[1] else ["traces", *differing]


def _aspects(results: Results, on: str, off: str) -> list[Aspect]:
    found = {
        title: [between_agents(results, off, on, condition, figure) for figure in PERFORMANCE]
        for condition, title in SETTINGS.items()
    }
    found["Leaning on the supervisor"] = [between_agents(results, off, on, "deployed", figure) for figure in RELIANCE]
    found["While learning"] = [
        difference(figure, _while_learning(results, off, field), _while_learning(results, on, field))
        for figure, field in WHILE_LEARNING.items()
    ]
    known = {title: [each for each in differences if each] for title, differences in found.items()}
    return [Aspect(title, sentence(on, off, each), each) for title, each in known.items() if each]


def _while_learning(results: Results, agent: str, field: str) -> BySeed:
    seeds = grouped(results.evidence.of(agent).training, itemgetter("seed"))
    return [ratio(seeds[seed], [field], "deliveries", 1000) for seed in sorted(seeds)]


def sentence(second: str, first: str, differences: list[Difference]) -> str:
    parts = []
    for winner, outcome in ((second, "better"), (first, "worse")):
        if wins := [_win(each) for each in differences if each.outcome == outcome]:
            parts.append(f"{winner} does better on {listed(wins)}.")
    if not parts:
        lone = all(each.low is None for each in differences)
        return "There is no clear difference" + (": one seed cannot show one." if lone else ".")
    if unclear := [FIGURES[each.figure].label for each in differences if each.outcome == "unclear"]:
        parts.append(f"There is no clear difference in {listed(unclear, 'or')}.")
    return " ".join(parts)


def _win(found: Difference) -> str:
    values = (found.b, found.a) if found.outcome == "better" else (found.a, found.b)
    winner, loser = (shown(found.figure, value) for value in values)
    return f"{FIGURES[found.figure].label} ({'by a hair' if winner == loser else f'{winner} against {loser}'})"
