import math

import numpy as np
import pytest
from scipy import stats

from reports import bounds
from reports.differences import difference
from reports.figures import shown, shown_bound, shown_change, shown_limit
from reports.summary import delay_tail


@pytest.mark.parametrize(("shifts", "lost"), [(10, 0), (100, 0), (100, 3), (40, 20)])
def test_all_or_nothing_shifts_give_clopper_pearson_bounds(shifts, lost):
    due = np.full(shifts, 80.0)
    found = bounds.share(due * (np.arange(shifts) >= lost), due)
    exact = stats.binomtest(shifts - lost, shifts).proportion_ci(0.9)
    assert found.value == 1 - lost / shifts
    assert (1 - found.low, 1 - found.high) == pytest.approx((1 - exact.low, 1 - exact.high), rel=0.05)


def test_a_share_is_a_sum_over_a_sum():
    assert bounds.share(np.array([1.0, 90.0]), np.array([10.0, 90.0])).value == 0.91


def test_no_event_in_n_is_bounded_by_three_over_n():
    assert bounds.rare_events(np.zeros(30), np.full(30, 100.0)) == pytest.approx((0, 0, -math.log(0.05) / 3000))


def test_events_in_one_cluster_are_bounded_more_widely_than_scattered_ones():
    delivered = np.full(50, 100.0)
    scattered, clustered = np.ones(50), np.append(50.0, np.zeros(49))
    poisson = stats.chi2.ppf([0.05, 0.95], [100, 102]) / 2 / 5000
    assert bounds.rare_events(scattered, delivered)[1:] == pytest.approx(poisson)
    # One such shift in 50 could be 4.74 in 50.
    assert bounds.rare_events(clustered, delivered).high == pytest.approx(4.74 * 50 / 5000, rel=0.06)


def test_a_steady_cost_is_bounded_by_the_imagined_shift():
    found = bounds.cost(np.full(20, 400.0), np.full(20, 100.0))
    assert found == pytest.approx((4, 4 * 0.05 ** (1 / 20), 4 / 0.05 ** (1 / 20)), rel=0.01)


@pytest.mark.parametrize("bound", [bounds.share, bounds.cost, bounds.rare_events])
def test_nothing_under_the_line_is_unknown(bound):
    assert bound(np.zeros(3), np.zeros(3)) == (None, None, None)


def test_the_tail_of_1_to_200():
    tail = delay_tail([np.arange(101.0, 201), np.arange(1.0, 101)])
    assert tail == {"p50": 100, "p95": 190, "p99": 198, "worst_5_percent": 195.5, "max": 200}
    assert set(delay_tail([np.empty(0)]).values()) == {None}


def test_paired_differences_by_hand():
    # Differences 1, 2, 3: mean 2, standard error 1/√3, and t(2) = 4.303.
    found = difference("p95_delay_s", [10, 50, 90], [11, 52, 93])
    assert found[1:] == pytest.approx((50, 52, 2, 2 - 2.484, 2 + 2.484), abs=1e-3)
    assert found.outcome == "unclear"


def test_unequal_numbers_of_seeds_get_welchs_interval():
    a, b = [1.0, 2.0, 4.0], [9.0, 12.0, 10.0, 17.0, 11.0]
    expected = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert difference("p95_delay_s", a, b)[4:] == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("figure", "first", "second", "outcome"),
    [
        ("success_rate", [0.5, 0.6, 0.7], [0.7, 0.81, 0.9], "better"),
        ("busy_share", [0.5, 0.6, 0.7], [0.7, 0.81, 0.9], "worse"),
        ("busy_share", [0.5, 0.6], [0.5, 0.6], "unclear"),
        ("busy_share", [0.3, 0.3], [0.1 + 0.2, 0.1 + 0.2], "unclear"),
        ("busy_share", [0.1], [0.9], "unclear"),
    ],
)
def test_outcomes(figure, first, second, outcome):
    assert difference(figure, first, second).outcome == outcome


def test_rounding_never_flatters():
    assert shown("success_rate", 0.9996) == "99.9%"
    assert shown_bound("success_rate", 0.94999) == "94.9%"
    assert shown_bound("success_rate", 0.57) == "57.0%"
    assert shown_bound("violations_per_1000", 1.0001) == "1.01"
    assert shown("worst_delay_s", 1800.2) == "1,801 s"
    assert shown_limit("success_rate", 0.9995) == "99.95%"
    assert shown_change("success_rate", -0.0002) == "−0.02 points"
