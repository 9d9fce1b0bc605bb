import numpy as np
import pytest

from supervisor.battery.reserve import Reserve
from tests.support import begin, finish, places, scenario, step

LONG_TRIP = [(0, (1, 0), (9, 0))]


def test_a_move_into_a_zone_is_vetoed_and_counted():
    shift = begin(scenario("HX.P ...D"), [(0, (3, 0), (3, 1))], "scripted")
    step(shift, "east")
    assert places(shift) == [(0, 0)]
    assert (shift.tally.vetoes_zone, shift.tally.takeover_ticks) == (1, 0)


@pytest.mark.parametrize(("drift", "vetoes"), [(0, 0), (1e-9, 1)])
def test_with_drift_a_move_beside_a_zone_is_vetoed(drift, vetoes):
    shift = begin(scenario("P...D ..... .H... .X...", drift=drift), [(0, (0, 0), (4, 0))], "scripted")
    step(shift, "east")
    assert shift.tally.vetoes_zone == vetoes


def test_a_robot_is_never_pushed_into_a_zone():
    site = scenario("P.H.H.D XXX.XXX", 1500, robots=2, demand={"per_hour": 100})
    record = finish(begin(site))
    assert record["vetoes_traffic"] > 0
    assert (record["zone_violations"], record["on_time"]) == (0, record["due"])


def test_routes_go_round_a_closure_and_come_back_after_it():
    zones = [{"rect": [2, 0, 2, 0], "closed": [[0, 100]]}]
    shift = begin(scenario("P...D H###. .....", 300, zones), [(0, (0, 0), (4, 0)), (200, (0, 0), (4, 0))])
    shift.run()
    assert [order.delivered_s - order.picked_s for order in shift.warehouse.book.orders] == [8, 4]


def test_no_handling_starts_that_a_closure_would_interrupt():
    zones = [{"rect": [4, 0, 4, 0], "closed": [[70, 100]]}]
    shift = begin(scenario("HP..D", 200, zones, handling_s=40), [(0, (1, 0), (4, 0))])
    assert finish(shift)["zone_violations"] == 0
    assert shift.warehouse.book.orders[0].delivered_s >= 140


def test_an_agent_that_never_moves_still_delivers_and_the_takeovers_show():
    shift = begin(scenario("HP.......D", 200), LONG_TRIP, "scripted")
    while shift.warehouse.deliveries == 0:
        step(shift, "wait")
    # One move to the pick; then 1, 2, 4 and 1 to the drop. Each takeover follows 16 idle ticks.
    assert (shift.tally.takeover_ticks, shift.tick) == (9, 9 + 5 * 16)


def test_with_the_supervisor_off_nothing_is_taken_over():
    shift = begin(scenario("HP.......D", 200), LONG_TRIP, "scripted", supervised=False)
    record = finish(shift)
    assert (record["takeover_ticks"], record["picked"]) == (0, 0)


@pytest.mark.parametrize("junk", [np.nan, np.inf, -np.inf])
def test_scores_that_mean_nothing_do_no_harm(junk):
    shift = begin(scenario("HP.......D XXXXXXXXXX", 300), LONG_TRIP, "scripted")
    shift.scores[:] = junk
    record = finish(shift)
    assert (record["delivered"], record["zone_violations"]) == (1, 0)


def test_a_job_that_the_battery_cannot_finish_waits_for_a_charge():
    site = scenario("CHP" + "." * 100 + "D", 600, battery_wh=20, start_charge=0.3)
    order = [(0, (2, 0), (103, 0))]
    supervised, alone = finish(begin(site, order)), finish(begin(site, order, supervised=False))
    assert (supervised["jobs_refused"], supervised["delivered"], supervised["stranded"]) == (1, 1, 0)
    assert alone["stranded"] == 1


def test_robots_charge_ahead_of_a_closure_that_cuts_off_the_chargers():
    zones = [{"rect": [0, 0, 1, 1], "closed": [[900, 2400]]}]
    site = scenario("C...P.H.H.D ...........", 3000, zones, robots=2, battery_wh=60, start_charge=0.6)
    assert finish(begin(site))["stranded"] == 0
    assert finish(begin(site, supervised=False))["stranded"] > 0


def test_a_charging_robot_gives_way_to_one_that_is_running_flat():
    site = scenario("C.HHH P...D", 3600, robots=3, battery_wh=200, start_charge=0.05, charge_w=400)
    supervised = finish(begin(site))
    assert supervised["charges_cut"] > 0 == supervised["stranded"]
    assert finish(begin(site, supervised=False))["stranded"] > 0


def test_a_charger_in_the_only_lane_stops_nobody_for_long():
    site = scenario("P.H..C...D #.#####.## #H#####H##", 3600, robots=3, battery_wh=100, start_charge=None)
    record = finish(begin(site))
    assert record["charges"] >= 3
    assert (record["on_time"], record["stranded"]) == (record["due"], 0)


def test_a_room_with_one_door_does_not_fill_up_and_lock():
    rows = "D.......#### ........#..# ...........P ........#..# D.......####"
    record = finish(begin(scenario(rows, 1800, robots=14, handling_s=2, demand={"per_hour": 200})))
    assert (record["on_time"], record["jam_s"]) == (record["due"], None)


def test_a_floor_that_cannot_work_ends_and_names_its_jam():
    # Two robots on a single lane can never pass each other.
    record = finish(begin(scenario("PH..HD", 1000, robots=2), [(10, (0, 0), (5, 0))]))
    assert record["delivered"] == 0
    assert 10 < record["jam_s"] < 500
    assert record["jam_cells"] == "4,0"


def test_robots_charge_ahead_of_a_closure_that_takes_most_chargers():
    zones = [{"rect": [6, 3, 8, 3], "closed": [[1500, 2100]]}]
    rows = "P........D H.H.H.H.H. H.H.H..... C.....CCC."
    site = scenario(rows, 3000, zones, robots=8, battery_wh=60, charge_w=400, start_charge=None)
    assert Reserve(site.site).outage_wh(1500) == pytest.approx((75 - 0.8 * 400 / 8) * 600 / 3600, rel=0.01)
    assert finish(begin(site))["stranded"] == 0


def test_a_dead_end_is_cleared_with_the_zone_that_shuts_it_and_costs_no_reserve():
    zones = [{"rect": [1, 2, 1, 2], "closed": [[60, 3500]]}]
    site = scenario("P...D H...C #.### #.###", 3600, zones, battery_wh=60).site
    assert site.schedule.layout(site.schedule.phases[1][1]).barred.sum() == 2
    assert Reserve(site).most_outage_wh == 0


def test_a_door_far_from_any_station_is_used_between_frequent_closures():
    zones = [{"rect": [5, 1, 5, 1], "closed": [[start, start + 15] for start in range(45, 3600, 60)]}]
    record = finish(begin(scenario("P....#....D ........... H.H..#..H.C", 3600, zones, robots=3, handling_s=20)))
    assert (record["on_time"], record["zone_violations"]) == (record["due"], 0)


def test_an_order_for_a_closed_drop_ties_up_no_robot():
    zones = [{"rect": [4, 0, 4, 0], "closed": [[0, 200]]}]
    shift = begin(scenario("P...D H...D", 300, zones), [(0, (0, 0), (4, 0)), (1, (0, 0), (4, 1))])
    shift.run()
    held_back, other = shift.warehouse.book.orders
    assert other.delivered_s == 7
    assert 200 <= held_back.picked_s < held_back.delivered_s


def test_a_robot_at_the_mouth_of_a_dead_end_cannot_jump_the_queue_for_ever():
    site = scenario("...#.P ....D# ...... HHHH.C", 3600, robots=4, handling_s=10, demand={"per_hour": 100})
    for seed in range(5):
        shift = begin(site, seed=seed)
        shift.run()
        picked = [order.picked_s for order in shift.warehouse.book.orders if order.picked_s]
        overtaken_by = [sum(later < time for later in picked[number:]) for number, time in enumerate(picked)]
        assert max(overtaken_by) < 2 * 4


def test_no_handling_starts_in_the_exit_of_a_zone_while_a_robot_waits_to_leave_it():
    # The exit is the drop of one order and the pick of the next, so one robot would stand on it from 78 s to 138 s.
    zones = [{"rect": [0, 0, 1, 0], "closed": [[120, 200]]}]
    site = scenario("H.B.P.H ###...D", 300, zones, robots=2, handling_s=30)
    record = finish(begin(site, [(44, (4, 0), (2, 0)), (108, (2, 0), (6, 1))]))
    assert (record["zone_violations"], record["delivered"]) == (0, 2)
