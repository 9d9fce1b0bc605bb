"""Jobs that need a charge first, and the reserve for breakdowns."""

import pytest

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
