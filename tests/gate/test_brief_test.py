"""At a gate the forecast decides, so the p-value is had cheaply unless the user asks for more."""

import numpy as np
import pandas as pd
import pytest

import mmdcli


def days(first, count, seed):
    rng, rows = np.random.default_rng(seed), 60 * count
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(first + np.arange(rows) // 60, "D")
    return pd.DataFrame({"day": day, "x": rng.normal(size=rows), "shop": rng.choice(list("abc"), rows)})


@pytest.fixture(scope="module")
def gate():
    return mmdcli.build_refset(days(0, 14, 0), by="day:day", size=8)


def test_the_result_says_what_was_used_and_its_settings_repeat_the_run(gate):
    brief = mmdcli.compare(gate, days(14, 1, 1))
    assert brief.permutations == 199
    assert mmdcli.compare(gate, days(14, 1, 1), **brief.settings).p_value == brief.p_value


@pytest.mark.slow
@pytest.mark.parametrize("more", [{"permutations": 999}, {"alpha": 0.002}])
def test_asking_for_more_changes_the_p_value_and_not_the_verdict(gate, more):
    batch = days(14, 1, 1).assign(x=lambda table: table.x + 3)
    brief, full = mmdcli.compare(gate, batch), mmdcli.compare(gate, batch, **more)
    assert (brief.p_value, brief.drift, full.drift) == (1 / 200, True, True)
    assert full.p_value <= 1 / 1000


@pytest.mark.slow
def test_false_alarms_of_the_brief_p_value(assert_level):
    def p_value(seed):
        saved = mmdcli.build_refset(days(0, 8, 2 * seed), by="day:day", size=8)
        return mmdcli.compare(saved, days(8, 1, 2 * seed + 1), seed=seed).p_value

    assert_level([p_value(seed) for seed in range(100)])
