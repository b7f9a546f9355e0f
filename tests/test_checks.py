"""The checks that other tests rely on fail on a planted defect."""

import numpy as np
import pytest


def share_passing(assert_level, false_alarms, trials):
    """Of 200 runs of a test whose p-values are at most 0.05 so often."""
    passed = 0
    for run in np.random.default_rng(0).random((200, trials)):
        try:
            assert_level(np.ceil(100 * run ** (np.log(0.05) / np.log(false_alarms))) / 100)
            passed += 1
        except AssertionError:
            pass
    return passed / 200


def test_the_level_check_passes_an_exact_test_and_fails_one_with_three_times_the_false_alarms(assert_level):
    assert share_passing(assert_level, 0.05, 100) >= 0.98
    assert share_passing(assert_level, 0.16, 100) <= 0.1


def test_the_level_check_refuses_too_few_trials(assert_level):
    with pytest.raises(AssertionError, match="50 trials"):
        assert_level([0.5] * 50)
