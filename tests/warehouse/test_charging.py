"""Who charges when. Unless a test says otherwise, robots draw nothing and gain 0.1 Wh a tick on a charger."""

import pytest

from tests.support import begin, finish, places, scenario
from warehouse.backlog import Backlog
from warehouse.orders import Order

# Low is under 250 Wh, and very low under 125 Wh.
FLEET = {"battery_wh": 1000, "charge_w": 360, "idle_w": 0, "moving_w": 0, "loaded_w": 0}
PICK, DROP = (0, 1), (4, 1)
LONG_FLOOR = "C" + "H" * 12 + "." * 18 + " " + "." * 31 + (" P" + "." * 29 + "D") * 3


def shift_of(rows, order_times, shift_s=2000, supervised=True, **fleet):
    site = scenario(rows, shift_s, **(FLEET | fleet))
    return begin(site, [(time, PICK, DROP) for time in order_times], supervised=supervised)


def picked(shift):
    shift.run()
    return [order.picked_s for order in shift.warehouse.book.orders]


def test_a_low_robot_works_on_while_no_charger_is_vacant():
    # One robot has the charger. The other is 1 or 5 moves from the pick.
    assert picked(shift_of("H.C.H P...D", [10], robots=2, start_charge=0.2))[0] in (11, 15)


@pytest.mark.parametrize(("created_s", "picked_s"), [(10, 305), (500, 563)])
def test_a_robot_leaves_its_charger_after_a_worthwhile_stay_for_an_order_that_has_waited(created_s, picked_s):
    # It plugs in at 2 s, stays at least 300 s, lets an order wait 60 s, and is 3 moves from the pick.
    assert picked(shift_of("H.C.. P...D", [created_s], start_charge=0.2)) == [picked_s]


def test_a_long_drive_to_the_charger_earns_a_longer_stay():
    # A draw of half the charger's power asks for 3 times the drive of 150 moves. The way back is 151.
    rows = "H" + "." * 149 + "C P...D" + "." * 146
    assert picked(shift_of(rows, [10], start_charge=0.2, loaded_w=180)) == [150 + 450 + 151]


def test_a_low_robot_clears_the_pressing_orders_before_it_charges_again():
    # It leaves at 302 s with 230 Wh, which is still low. A round trip is 8 moves.
    shift = shift_of("H.C.. P...D", [10, 11, 12], start_charge=0.2)
    assert picked(shift) == [305, 313, 321]
    assert shift.warehouse.dispatcher.chargers.visits == 2


def test_a_very_low_robot_stays_on_its_charger():
    # From 50 Wh it reaches 125 Wh at 752 s, and is looked at every 60 s from 302 s.
    assert picked(shift_of("H.C.. P...D", [10], start_charge=0.05)) == [782 + 3]


@pytest.mark.parametrize("supervised", [True, False])
def test_a_charger_goes_to_a_very_low_robot_once_its_holder_is_clearly_fuller(supervised):
    # The first robot leads by 125 Wh at 1,252 s, and is next looked at at 302 + 16 * 60 s.
    shift = shift_of("H.C.H P...D", [1999], supervised=supervised, robots=2, start_charge=0.1)
    shift.run(ticks=1300)
    first, second = sorted(shift.warehouse.robots, key=lambda robot: -robot.battery_wh)
    assert first.battery_wh == pytest.approx(100 + 126)
    assert (first.needs_charge, second.needs_charge) == (False, True)


def test_only_under_a_supervisor_does_a_very_low_robot_work():
    settings = {"shift_s": 200, "robots": 2, "start_charge": 0.1}
    assert picked(shift_of("H.C.H P...D", [10], **settings))[0] in (11, 15)
    assert picked(shift_of("H.C.H P...D", [10], supervised=False, **settings)) == [None]


def test_a_robot_whose_charger_closes_goes_back_to_work():
    zones = [{"rect": [2, 0, 2, 0], "closed": [[50, 1900]]}]
    assert picked(shift_of("H.C.. P...D", [100], zones=zones, start_charge=0.2)) == [101]


@pytest.mark.parametrize(
    ("zone", "start_charge"), [([0, 0, 0, 0], 1.0), ([4, 1, 4, 1], 0.2)], ids=["parked", "charging"]
)
@pytest.mark.parametrize(("supervised", "violations"), [(True, 0), (False, 1)])
def test_only_the_supervisor_clears_a_zone(zone, start_charge, supervised, violations):
    site = scenario("H.P.D ....C", 100, [{"rect": zone, "closed": [[50, 90]]}], start_charge=start_charge)
    assert finish(begin(site, [(99, (2, 0), (4, 0))], supervised=supervised))["zone_violations"] == violations


def test_with_the_supervisor_off_a_loaded_robot_stays_in_the_zone_that_holds_its_drop():
    zones = [{"rect": [2, 0, 40, 0], "closed": [[60, 90]]}]
    site = scenario("HP" + "." * 38 + "D", 80, zones)
    shift = begin(site, [(0, (1, 0), (40, 0))], supervised=False)
    assert finish(shift)["zone_violations"] == 1
    assert places(shift) == [(60 - 1 - (39 + 4), 0)]  # where it was when clearing 39 cells would have begun


@pytest.mark.parametrize(("robots", "per_hour"), [(1, 20), (2, 40), (8, 200)])
def test_a_fleet_that_starts_equally_charged_is_on_time_all_day(robots, per_hour):
    record = finish(begin(scenario(LONG_FLOOR, 86_400, robots=robots, handling_s=10, demand={"per_hour": per_hour})))
    assert record["on_time"] >= 0.99 * record["due"]
    assert (record["recalls"], record["stranded"]) == (0, 0)
    assert record["charges"] <= robots * 125 * 24 / (1425 * 300 / 3600)  # a day's energy in stays of 300 s


def test_the_backlog_offers_each_job_once_and_the_oldest_first():
    backlog, orders = Backlog(), [Order(number, 0.0, pick, 9) for number, pick in enumerate([1, 2, 1, 2, 3])]
    for order in orders:
        backlog.add(order)
    offered = []
    for order in backlog.oldest_first():
        offered.append(order.number)
        if order.pick == 2:
            backlog.remove_head(order)
    assert (offered, len(backlog)) == ([0, 1, 3, 4], 3)
    backlog.add(orders[3])
    backlog.add(orders[1])
    assert [order.number for order in backlog.heads] == [0, 1, 4]
