from itertools import pairwise

import numpy as np
import pytest

from tests.support import begin, finish, places, scenario
from warehouse.demand import Poisson


def test_the_oldest_order_goes_to_the_nearest_free_robot():
    shift = begin(scenario("H.P....H ....D...", robots=2), [(0, (2, 0), (4, 1)), (0, (2, 0), (4, 1))])
    shift.run()
    first, second = shift.warehouse.book.orders
    assert (first.picked_s, first.delivered_s, second.picked_s) == (2, 5, 5)
    assert places(shift) == [(0, 0), (7, 0)]


def test_creation_times_and_deadlines_are_not_rounded():
    # Created at 0.5 s, seen at tick 1, delivered at tick 5.
    site, order = scenario("H.P.D", shift_s=10), [(0.5, (2, 0), (4, 0))]
    records = [finish(begin(site, order), deadline_s) for deadline_s in (4.4, 4.5, 9.6)]
    assert [(record["due"], record["on_time"]) for record in records] == [(1, 0), (1, 1), (0, 0)]


def test_an_undelivered_order_counts_with_its_age():
    record = finish(begin(scenario("H.P......D", shift_s=6), [(1, (2, 0), (9, 0))]), 2)
    assert [record[key] for key in ("picked", "delivered", "due", "on_time", "worst_delay_s")] == [1, 0, 1, 0, 5]


def test_profile_and_skew_shape_the_arrivals():
    floor = scenario("PPPD").floor
    orders = Poisson(10_000, (1, 3), skew=1).draw(floor, 7200, np.random.default_rng(0))
    assert np.histogram(orders.created_s, [0, 3600, 7200])[0] == pytest.approx([10_000, 30_000], rel=0.03)
    assert np.bincount(orders.pick) / len(orders.pick) == pytest.approx([6 / 11, 3 / 11, 2 / 11], abs=0.01)


def test_saturated_demand_never_leaves_a_robot_free_or_picks_under_it():
    shift = begin(scenario("B.B.B", shift_s=400, demand={"saturated": True}))
    record, orders = finish(shift), shift.warehouse.book.orders
    assert record["busy_ticks"] == 400
    assert all(a.drop != b.pick != b.drop and a.delivered_s == b.created_s for a, b in pairwise(orders))


def test_a_low_robot_charges_to_its_level_and_the_next_one_waits():
    # Each gains 1 Wh a tick on the charger and needs 80: the second waits for the first one's 2 moves and 80 ticks.
    fleet = {"battery_wh": 100, "start_charge": 0.1, "charge_w": 3600, "idle_w": 0, "moving_w": 0, "loaded_w": 0}
    shift = begin(scenario("H.C.H P...D", 300, robots=2, **fleet), [(299.5, (0, 1), (4, 1))], supervised=False)
    record = finish(shift)
    assert (record["charges"], record["charger_wait_s"]) == (2, 82)
    assert [robot.battery_wh for robot in shift.warehouse.robots] == [90, 90]


def test_a_robot_is_broken_for_its_share_of_the_time():
    record = finish(begin(scenario("HPD", 400_000, idle_w=0, mtbf_s=300, repair_s=100), [(0, (1, 0), (2, 0))]))
    assert record["breakdowns"] == pytest.approx(1000, rel=0.08)
    assert record["busy_ticks"] / 400_000 == pytest.approx(0.25, rel=0.08)


@pytest.mark.parametrize(("breaks_at", "picked_s", "delivered_s"), [(3, 28, 34), (9, 6, 32)])
def test_a_breakdown_restarts_a_pick_and_pauses_a_drop(breaks_at, picked_s, delivered_s):
    shift = begin(scenario("HPD", handling_s=5), [(0, (1, 0), (2, 0))])
    warehouse, [robot] = shift.warehouse, shift.warehouse.robots
    for ticks, broken in ((breaks_at, True), (20, False)):
        shift.run(ticks=ticks)
        robot.broken = broken
        warehouse._review(robot)
    shift.run()
    assert (warehouse.book.orders[0].picked_s, warehouse.book.orders[0].delivered_s) == (picked_s, delivered_s)


def test_every_agent_gets_the_same_starts_orders_and_breakdowns():
    site = scenario("P....D ...... P....D", 2000, robots=3, mtbf_s=500, repair_s=20, start_charge=None)
    seen = []
    for algorithm, supervised in (("shortest-path", True), ("random", False)):
        shift = begin(site, algorithm=algorithm, supervised=supervised)
        starts = [(robot.cell, robot.battery_wh) for robot in shift.warehouse.robots]
        breakdowns = finish(shift)["breakdowns"]
        seen.append((starts, breakdowns, [(o.created_s, o.pick, o.drop) for o in shift.warehouse.book.orders]))
    assert seen[0] == seen[1]
    assert all(seen[0])
