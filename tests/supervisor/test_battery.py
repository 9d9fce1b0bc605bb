"""Jobs that need a charge first, recalls, and the reserve for breakdowns and resets."""

import math

import pytest

from aisleguard.checks.findings import findings
from benchmarks.hostile import supervised_shift
from benchmarks.soak import has_warning, lost_orders, scenario_for
from supervisor.battery.repairs import longest_blockage_s, robots_in_the_way
from supervisor.battery.reserve import Reserve
from tests.support import begin, cell, finish, scenario

# The far drop is 101 moves from the pick and 108 from the charger: with the reserve, more than the 8 Wh at the start.
LANE = "CHHHHHHP.D" + "." * 98 + "D " + "." * 109
FLEET = {"robots": 6, "battery_wh": 40, "start_charge": 0.2, "charge_below": 0.1}
PICK, NEAR, FAR = (7, 0), (9, 0), (108, 0)


def charging(shift):
    return sum(robot.needs_charge for robot in shift.warehouse.robots)


@pytest.mark.parametrize(("chargers", "long_orders", "sent"), [(1, 1, 1), (1, 20, 1), (3, 1, 1), (3, 2, 2), (3, 20, 3)])
def test_one_robot_charges_for_each_long_order_as_far_as_chargers_go(chargers, long_orders, sent):
    rows = LANE.replace(" " + "." * (chargers - 1), " " + "C" * (chargers - 1))
    shift = begin(scenario(rows, 3600, **FLEET), [(0, PICK, FAR)] * long_orders + [(1, PICK, NEAR)])
    shift.run(ticks=15)
    assert charging(shift) == sent
    assert shift.warehouse.book.orders[-1].delivered_s < 1 + 15
    record = finish(shift)
    assert (record["delivered"], record["stranded"]) == (long_orders + 1, 0)


def test_a_short_order_does_not_wait_for_the_long_one_before_it():
    site = scenario(LANE, 1200, robots=6, battery_wh=40, start_charge=0.3)
    shift = begin(site, [(0, PICK, FAR), (1, PICK, NEAR)])
    record = finish(shift)
    assert shift.warehouse.book.orders[1].delivered_s < 1 + 15
    assert (record["delivered"], record["jobs_refused"]) == (2, 1)


def test_asking_whether_a_robot_may_take_a_job_changes_nothing():
    site = scenario(LANE, **FLEET)
    shift = begin(site, [(99, PICK, NEAR)])
    before = shift.warehouse.world.robots.copy()
    assert not shift.battery_rule.may_take(shift.warehouse.robots[0], cell(site, *PICK), cell(site, *FAR))
    assert (shift.warehouse.world.robots == before).all()
    assert shift.battery_rule.jobs_refused == 0


@pytest.mark.parametrize("robots", [1, 2])
def test_a_flood_of_short_orders_does_not_starve_a_long_one(robots):
    orders = [(0, PICK, NEAR)] * 2 + [(1, PICK, FAR)] + [(time, PICK, NEAR) for time in range(2, 1000)]
    shift = begin(scenario(LANE, 1000, **FLEET | {"robots": robots}), orders)
    shift.run()
    # A short order and the way to the charger take under 30 s, charging to 36 Wh under 75 s, and the job 108 s.
    assert shift.warehouse.book.orders[2].delivered_s < 30 + 75 + 108 + 20


def test_an_order_beyond_any_battery_sends_nobody_to_charge():
    shift = begin(scenario(LANE, **FLEET | {"battery_wh": 10, "start_charge": 0.9}), [(0, PICK, FAR), (0, PICK, NEAR)])
    assert charging(shift) == 0
    assert finish(shift)["delivered"] == 1


def test_under_saturated_demand_long_jobs_are_done_and_nobody_queues_for_them():
    site = scenario(LANE, 3600, demand={"saturated": True}, **FLEET)
    shift = begin(site)
    assert charging(shift) == 1
    assert finish(shift)["stranded"] == 0
    assert any(order.drop == cell(site, *FAR) and order.delivered_s for order in shift.warehouse.book.orders)


def test_a_robot_recalled_with_a_load_delivers_it_after_a_short_stay_and_takes_no_other():
    shift = begin(scenario("CHP......D", 1000), [(0, (2, 0), (9, 0)), (10, (2, 0), (9, 0))])
    shift.run(ticks=3)
    shift.warehouse.dispatcher.send_to_charge(shift.warehouse.robots[0])
    shift.warehouse.robots[0].battery_wh = 300
    shift.run()
    # It is 4 moves from the charger, stays 300 s, and is 9 from the drop. The next order takes 7 and 7.
    assert [order.delivered_s for order in shift.warehouse.book.orders] == [316, 330]


def break_down(shift, robot):
    robot.broken = True
    shift.warehouse._review(robot)


def test_a_recalled_robot_goes_to_the_further_charger_when_a_breakdown_blocks_the_nearer():
    rows = "C.H.H" + "." * 20 + "PD.C"
    site = scenario(rows, 1500, robots=2, battery_wh=100, start_charge=0.3, charge_below=0.01, mtbf_s=1e9, repair_s=300)
    shift = begin(site, [(1499, (25, 0), (26, 0))])
    blocker, robot = sorted(shift.warehouse.robots, key=lambda robot: robot.cell)
    break_down(shift, blocker)
    blocker.battery_wh = 100
    # The reserve is over 12.5 Wh, for two repairs. So it is recalled by 840 s, and full 24 + 200 s later.
    shift.run(ticks=1100)
    assert shift.battery_rule.recalls == 1
    assert robot.battery_wh > 75


def test_the_robots_in_the_way_are_those_that_fit_in_the_longest_single_lane():
    assert robots_in_the_way(scenario("P.... ....D C....", robots=8).site) == 2 + 1  # a corner
    assert robots_in_the_way(scenario("P...#### .......C D...####", robots=8).site) == 2 + 4
    assert robots_in_the_way(scenario("P...#### .......C D...####", robots=3).site) == 3


def test_the_allowance_for_repairs_grows_with_the_chance_that_they_overlap():
    def allowance_s(mtbf_s):
        return longest_blockage_s(scenario("CP....D", robots=4, mtbf_s=mtbf_s, repair_s=300).site.fleet, 4)

    assert allowance_s(0) == 0
    assert allowance_s(1e9) == 2 * 300
    # With one breakdown for each repair's length, the decay is 1. There are 4 * 86,400 / 1,500 breakdowns a day.
    assert allowance_s(1200) == pytest.approx(300 * (1 + math.log(230.4 / 0.001)))


def test_check_names_breakdowns_that_no_battery_can_wait_out():
    site = scenario("C....P.H.H.H.D #####.........", 3600, robots=6, battery_wh=200, mtbf_s=7200, repair_s=1800)
    [text] = [finding.text for finding in findings(site) if finding.kind == "small-reserve"]
    assert "breakdowns" in text
    assert "fleet.repair_s = 1800" in text


def test_the_reserve_for_an_outage_ends_at_a_reset():
    zones = [{"rect": [0, 0, 0, 0], "closed": [[0, 3600]]}]
    reserve = Reserve(scenario("CP..D .H...", 3600, zones).long_site)
    assert [reserve.outage_wh(tick) for tick in (0, 1800, 3599, 3600)] == pytest.approx([75, 37.5, 0, 75], abs=0.1)


@pytest.mark.parametrize("run", ["day", "breakdowns"])
def test_a_day_on_a_generated_floor_loses_no_order_and_no_robot(run):
    sites = (scenario_for(run, number) for number in range(100))
    shift = supervised_shift(next(site for site in sites if not has_warning(site)), "shortest-path")
    record = finish(shift)
    assert (record["stranded"], record["zone_violations"], lost_orders(shift.warehouse)) == (0, 0, 0)


def test_robots_go_to_charge_before_a_large_reserve_has_to_recall_them():
    # Two repairs take 75 Wh, which is more than the 50 Wh of charge_below.
    site = scenario("C.HH P..D", 14_400, robots=2, battery_wh=200, mtbf_s=1e9, repair_s=1800)
    record = finish(begin(site))
    assert record["charges"] >= 4  # each robot draws over 300 Wh, and has at most 125 Wh to spend at a time
    assert record["recalls"] == 0


def test_recalled_robots_swap_chargers_that_they_would_have_to_cross_for():
    site = scenario("C.H.H.C.P.D", 100, robots=2, battery_wh=100)
    shift = begin(site, [(99, (8, 0), (10, 0))])
    warehouse = shift.warehouse
    left, right = sorted(warehouse.robots, key=lambda robot: robot.cell)
    for robot, x in ((left, 6), (right, 0)):
        robot.battery_wh = 0.5
        warehouse.dispatcher.send_to_charge(robot, charger=cell(site, x, 0))
        shift.supervisor.watches["recalled"][robot.index] = True
    shift.battery_rule._find_charger(left)
    shift.run(ticks=10)
    assert (left.cell, right.cell) == (cell(site, 0, 0), cell(site, 6, 0))
