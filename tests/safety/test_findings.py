import pytest

from aisleguard.checks.findings import findings
from aisleguard.checks.workload import workload
from scenarios.builtins import TEMPLATE, builtin_paths
from scenarios.errors import InputError
from scenarios.load import load
from tests.support import begin, finish, scenario

FLOOR = "CP......D HHHH....."
CUT = [{"name": "door", "rect": [5, 0, 5, 1], "closed": [[600, 3000]]}]


def kinds(rows=FLOOR, shift_s=3600, **settings):
    return {finding.kind for finding in findings(scenario(rows, shift_s, **settings))}


@pytest.mark.parametrize("path", [*builtin_paths().values(), TEMPLATE], ids=lambda path: path.stem)
def test_what_comes_with_the_program_has_no_findings(path):
    assert findings(load(path)) == []


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"robots": 4, "charge_w": 300}, "charging-power"),
        ({"rows": "CP" + "." * 300 + "D", "battery_wh": 15}, "job-beyond-battery"),
        ({"rows": "P.D", "battery_wh": 100}, "no-charger"),
        ({"battery_wh": 20, "mtbf_s": 9000, "repair_s": 900}, "small-reserve"),
        ({"battery_wh": 30, "zones": CUT}, "charger-outage"),
        ({"battery_wh": 30, "start_charge": 0.01}, "low-start"),
        ({"zones": CUT}, "floor-cut"),
        ({"zones": CUT, "mtbf_s": 9000}, "breakdown-in-zone"),
        ({"zones": CUT, "shift_s": 500}, "no-closure"),
        ({"zones": [{"rect": [5, 0, 5, 0], "closed": [[100, 130], [4000, 9000]]}]}, "no-closure"),
        ({"zones": [{"rect": [8, 0, 8, 0], "closed": [[300, 3000]]}]}, "station-closed"),
        ({"zones": [{"rect": [8, 0, 8, 0], "closed": [[60, 75], [90, 105]]}], "handling_s": 20}, "short-gap"),
        ({"zones": [{"rect": [0, 0, 6, 1], "closed": [[900, 999]]}], "robots": 4}, "no-room"),
        ({"robots": 10}, "crowded"),
        ({"demand": {"per_hour": 300}}, "over-capacity"),
        ({"sections": {"evaluation": {"seeds": 5, "shifts": 11}}}, "small-study"),
        ({"demand": {"per_hour": 5}}, "small-study"),
        ({"shift_s": 600}, "nothing-due"),
        ({"demand": {"saturated": True}}, "no-verdict"),
    ],
)
def test_each_problem_is_found(settings, kind):
    assert kinds() == set()
    assert kind in kinds(**settings)


def test_a_station_that_drift_makes_unsafe_is_an_error():
    assert kinds("P...D .XXX.") == set()
    with pytest.raises(InputError, match="drift"):
        scenario("P...D .XXX.", drift=0.1)


def test_the_estimate_of_capacity_matches_a_lone_robot_flat_out():
    site = scenario("P.....D P.....D", 20_000, handling_s=4, stall=0.1, demand={"saturated": True})
    measured = finish(begin(site))["delivered"] * 3600 / 20_000
    assert workload(site.site, site.demands["demand 1"]).most_per_hour == pytest.approx(measured, rel=0.02)
