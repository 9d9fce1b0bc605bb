import pytest

from aisleguard.checks.findings import findings
from aisleguard.checks.workload import workload
from scenarios.builtins import TEMPLATE, builtin_paths
from scenarios.load import load
from tests.support import begin, finish, scenario
from warehouse.errors import InputError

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
        ({"zones": CUT, "sections": {"evaluation": {"shift_s": 200, "nonstop_s": 200}}}, "no-closure"),
        ({"zones": [{"rect": [5, 0, 5, 0], "closed": [[100, 130], [90_000, 95_000]]}]}, "no-closure"),
        ({"zones": [{"rect": [8, 0, 8, 0], "closed": [[300, 3000]]}]}, "station-closed"),
        ({"zones": [{"rect": [8, 0, 8, 0], "closed": [[60, 75], [90, 105]]}], "handling_s": 20}, "short-gap"),
        ({"zones": [{"rect": [0, 0, 6, 1], "closed": [[900, 999]]}], "robots": 4}, "no-room"),
        ({"robots": 10}, "crowded"),
        ({"demand": {"per_hour": 300}}, "over-capacity"),
        ({"sections": {"evaluation": {"seeds": 5, "shifts": 11}}}, "small-study"),
        ({"demand": {"per_hour": 0.1}}, "small-study"),
        ({"sections": {"evaluation": {"nonstop_s": 1800}}}, "nothing-due"),
        ({"demand": {"saturated": True}}, "no-verdict"),
    ],
)
def test_each_problem_is_found(settings, kind):
    assert kinds() == set()
    assert kind in kinds(**settings)


@pytest.mark.parametrize(
    ("evaluation", "found"),
    [
        ({"reset_batteries": False}, True),
        ({"reset_batteries": False, "nonstop_s": 12 * 3600}, False),
        ({"reset_batteries": True}, False),
        ({"reset_batteries": True, "shift_s": 13 * 3600}, True),
    ],
)
def test_without_a_charger_a_battery_must_last_until_the_break_or_a_reset(evaluation, found):
    # 1,600 Wh last 12.8 h at 125 W.
    assert ("no-charger" in kinds("P.D", sections={"evaluation": evaluation})) == found


def test_closures_that_repeat_can_outlast_a_battery_unless_it_is_reset():
    # Each hour takes 74 Wh from a robot, and leaves under a minute in which to charge.
    zones = [{"rect": [0, 0, 0, 0], "closed": [[60, 3600]]}]
    assert "charger-outage" in kinds(zones=zones, sections={"evaluation": {"reset_batteries": False}})
    assert not {"charger-outage", "low-start"} & kinds(zones=zones)


def test_breakdowns_count_against_the_power_of_the_chargers():
    # The fleet draws 440 W. That is under 80% of 600 W, but over 80% of the 500 W that are left.
    assert "charging-power" not in kinds(robots=4, charge_w=600)
    assert "charging-power" in kinds(robots=4, charge_w=600, mtbf_s=500, repair_s=100)


def test_a_station_that_drift_makes_unsafe_is_an_error():
    assert kinds("P...D .XXX.") == set()
    with pytest.raises(InputError, match="drift"):
        scenario("P...D .XXX.", drift=0.1)


def test_the_estimate_of_capacity_matches_a_lone_robot_flat_out():
    site = scenario("P.....D P.....D", 20_000, handling_s=4, stall=0.1, demand={"saturated": True})
    measured = finish(begin(site))["delivered"] * 3600 / 20_000
    assert workload(site.site, site.demands["demand 1"]).most_per_hour == pytest.approx(measured, rel=0.02)
