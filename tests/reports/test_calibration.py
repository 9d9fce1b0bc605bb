"""The bounds that hold at every look: by hand, and on made-up runs whose truth is known."""

import numpy as np
import pytest

from benchmarks.calibration import CASES, DEFAULT_STUDY, GOOD, GROWN_THREE_TIMES, JUST_BELOW, scattered, share_that_pass
from reports.sequential import Ratio, runs_to_show

STUDIES = 300


def test_faultless_runs_are_bounded_between_one_bettors_stake_and_the_whole():
    # Risking everything multiplies a purse by 1/limit in each run, and nine tenths of the stake do so.
    value, low, high = Ratio(np.full(100, 80.0), np.full(100, 80.0), is_share=True).estimate()
    assert (value, high) == (1, 1)
    assert (0.05 * 0.9) ** (1 / 100) < low < 0.05 ** (1 / 100)


@pytest.mark.parametrize(("share", "runs"), [(0.05, 61), (0.5, 5), (1, 1), (0, np.inf)])
def test_the_runs_that_a_gate_takes(share, runs):
    assert runs_to_show(share) == runs  # 0.95 ** 61 and 0.5 ** 5 are the first powers below 0.045


def test_no_event_in_n_is_bounded_by_about_three_over_n():
    high = Ratio(np.zeros(100), np.full(100, 50.0), is_share=False).estimate().high
    assert 2.996 / 5000 < high < 3.15 / 5000


def test_a_run_in_which_everything_fails_is_outlived():
    on_time = np.append(0.0, np.full(400, 100.0))
    assert Ratio(on_time, np.full(401, 100.0), is_share=True).is_above(0.95)


@pytest.mark.parametrize("case", CASES)
def test_a_policy_just_below_the_gate_rarely_passes_however_often_it_is_looked_at(case):
    assert share_that_pass(CASES[case], JUST_BELOW, GROWN_THREE_TIMES, STUDIES) <= 0.05


def test_a_good_policy_passes():
    assert share_that_pass(scattered, GOOD, DEFAULT_STUDY, STUDIES) >= 0.95
