import sys

import numpy as np
import pytest

import aisleguard
from aisleguard import InputError
from aisleguard.simulation.agents import make_agent, training_rounds
from aisleguard.simulation.shift import Shift, Simulator
from scenarios.load import load
from warehouse.streams import ShiftKey

FLOOR = "H.H.... P.XXX.D ......."
NEAREST = """
import numpy as np

class Mine:
    def __init__(self, caution=100):
        self.caution = caution

    def rank(self, view):
        return -view.distance - self.caution * view.unsafe
"""
VANDAL = """
import numpy as np

class Mine:
    def rank(self, view):
        scores = -view.distance - 100 * view.unsafe
        for array in [*vars(view).values(), *vars(view.floor).values()]:
            if isinstance(array, np.ndarray):
                array.flags.writeable = True
                array[...] = np.zeros((), array.dtype)
        return scores
"""
LEARNER = """
import numpy as np

class Mine:
    weights = np.zeros((2, 2))

    def rank(self, view):
        return -view.distance - 100 * view.unsafe

    def learn(self, before, outcome, after):
        assert after.tick == before.tick + 1
        assert np.array_equal(outcome.terminated, before.driving & (after.cell == before.target))
        self.weights = self.weights + [[outcome.counts.sum(), outcome.reward.sum()], [0, 0]]
"""


@pytest.fixture
def study(scenario_file, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def write(code, algorithm="mine:Mine", more="", folder="site", robots=2):
        agent = f'[[agents]]\nalgorithm = "{algorithm}"\nname = "mine"\n{more}'
        sizes = {"evaluation": {"seeds": 1, "shifts": 1, "shift_s": 400}, "training": {"steps": 200}}
        path = scenario_file(FLOOR, agent, tmp_path / folder, fleet={"robots": robots}, **sizes)
        (path.parent / "mine.py").write_text(code)
        return path

    return write


def shifts(path):
    return {shift["condition"]: shift for shift in aisleguard.evaluate(path, jobs=1).shifts}


def test_it_gets_the_same_orders_and_evaluation_as_a_built_in_agent(study):
    mine, built_in = shifts(study(NEAREST, robots=1)), shifts(study("", "shortest-path", robots=1))
    for field in ("orders", "delivered", "distance_m", "worst_delay_s", "zone_violations"):
        assert mine["deployed"][field] == built_in["deployed"][field]
    assert mine["deployed"]["delivered"] > 5
    assert mine["exploring"]["distance_m"] > mine["unsupervised"]["distance_m"]


def test_the_supervisor_stops_a_reckless_one(study):
    by_condition = shifts(study(NEAREST, more="options = {caution = -100}"))
    assert by_condition["deployed"]["zone_violations"] == 0 < by_condition["deployed"]["vetoes_zone"]
    assert by_condition["unsupervised"]["zone_violations"] > 0


def test_writing_to_the_view_changes_nothing(study):
    assert shifts(study(VANDAL, folder="a")) == shifts(study(NEAREST, folder="b"))


def test_an_edited_agent_is_loaded_afresh(study):
    assert shifts(study(NEAREST))
    with pytest.raises(InputError, match=r"begin_shift\(\) raised ValueError: edited"):
        shifts(study(NEAREST + "    def begin_shift(self, view): raise ValueError('edited')"))


def test_nothing_is_borrowed_from_an_earlier_studys_folder(study):
    for folder, caution in (("a", 100), ("b", -100)):
        path = study("from settings import CAUTION" + NEAREST.replace("=100", "=CAUTION"), folder=folder)
        (path.parent / "settings.py").write_text(f"CAUTION = {caution}")
        assert (shifts(path)["deployed"]["vetoes_zone"] > 0) == (caution < 0)
    path = study("", folder="c")
    (path.parent / "mine.py").unlink()
    with pytest.raises(InputError, match="there is no module"):
        shifts(path)


def test_learning_sees_every_step(study):
    scenario = load(study(LEARNER, more="epsilon = 0", robots=1))
    agent = make_agent(scenario, "mine")
    rounds = training_rounds(agent, 1)
    key = ShiftKey(0, "training", "", 0, 0)
    shift = Shift(Simulator(scenario.site), agent, scenario.demands["demand 1"], key, supervised=True)
    shift.run()
    assert rounds.result().tolist() == [[shift.tally.steps, -shift.tally.steps], [0, 0]] and shift.tally.steps > 50
    assert rounds.end()["return"] < -1
    assert np.array_equal(make_agent(scenario, "mine", rounds.result()).weights(), rounds.result())


@pytest.mark.parametrize(
    ("code", "algorithm", "message"),
    [
        (NEAREST, "yours:Mine", 'there is no module "yours" in .*site'),
        (NEAREST, "mine:Mien", 'Did you mean "Mine"'),
        (NEAREST, "mine.py:Mine", 'no ".py"'),
        (NEAREST, "mine.Mine", "package.module:Name"),
        ("import nowhere", "mine:Mine", r"No module named 'nowhere' \(.*mine.py, line 1\)"),
        ("def (", "mine:Mine", r"SyntaxError.*mine.py, line 1"),
        ("import sys; sys.exit(0)", "mine:Mine", "SystemExit"),
        ("class Mine: pass", "mine:Mine", "needs a method rank"),
        ("class Mine:\n rank = learn = print", "mine:Mine", "weights"),
        ("class Mine:\n def rank(self, view): pass", "mine:Mine", r"shape \(2, 5\), \[robot, move\], not NoneType"),
        ("class Mine:\n def rank(self, view): return [1] * 5", "mine:Mine", r"not shape \(5,\)"),
        ("class Mine:\n def rank(self, view): return view.legal * float('nan')", "mine:Mine", "is NaN"),
    ],
)
def test_mistakes_are_explained(study, code, algorithm, message):
    with pytest.raises(InputError, match=rf"site.toml: agents\[1\].*{message}"):
        shifts(study(code, algorithm))


def test_a_module_cannot_take_a_name_in_use(study):
    path = study("", "policies:Mine")
    (path.parent / "policies.py").write_text(NEAREST)
    with pytest.raises(InputError, match='the name "policies" is taken'):
        shifts(path)


def test_options_are_checked(study):
    with pytest.raises(InputError, match="unexpected keyword argument 'speed'"):
        shifts(study(NEAREST, more="options = {speed = 1}"))
    with pytest.raises(InputError, match="sarsa has none"):
        load(study("", "sarsa", "options = {speed = 1}"))


def test_a_scenario_that_is_not_trusted_imports_nothing(study):
    path = study("open(__file__ + '.ran', 'w')")
    with pytest.raises(InputError, match="cannot run Python code"):
        load(path, trusted=False)
    assert not list(path.parent.glob("*.ran"))


def test_workers_find_a_package_in_the_current_folder_and_report_its_errors(study, cli, tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "routing.py").write_text("class Mine:\n def rank(self, view):\n  return 1 / 0")
    done = cli("evaluate", study("", "lab.routing:Mine"), "--seeds", 2, "--jobs", 2)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "rank() raised ZeroDivisionError" in done.stderr and "routing.py, line 3" in done.stderr


def test_a_study_trains_it_and_evaluates_what_it_learned(study, tmp_path):
    untrained_it_flees = LEARNER.replace("return -view", "return (1 if self.weights.any() else -1) * -view")
    results = aisleguard.evaluate(study(untrained_it_flees), jobs=1, out=tmp_path / "run")
    assert sum(row["steps"] for row in results.training) >= 200
    assert all(shift["delivered"] > 5 for shift in results.shifts)
