"""`score` for many inputs and for periods."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import mmdcli
from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.methods.base import MethodOptions
from mmdcli.methods.run import measure_all
from mmdcli.methods.tables import Tables
from mmdcli.options import resolve
from mmdcli.stats.frame import Frame

RNG = np.random.default_rng(0)
TABLES = [RNG.normal(shift, 1, (rows, 2)) for shift, rows in ((0, 300), (0.3, 40), (1, 170), (0, 90))]


def pairwise(statistic):
    return np.array([[0 if x is y else statistic(x, y) for y in TABLES] for x in TABLES])


def gaussian(x, y):
    return np.exp(-cdist(x, y, "sqeuclidean") / 2)


def textbook(k, estimator):
    def within(x):
        return k(x, x).mean() if estimator == "biased" else k(x, x)[~np.eye(len(x), dtype=bool)].mean()

    return pairwise(lambda x, y: within(x) + within(y) - 2 * k(x, y).mean())


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
@pytest.mark.parametrize("method", ["exact", "nystrom"])
def test_entries_are_the_textbook_statistic(method, estimator):
    result = mmdcli.score(*TABLES, method=method, estimator=estimator, bandwidth=1)
    assert np.allclose(result.matrix, textbook(gaussian, estimator), atol=1e-6)
    assert (result.rows, result.quantity) == ((300, 40, 170, 90), "MMD²(k)")


def test_energy_entries_are_the_energy_distance_in_bandwidths():
    result = mmdcli.score(*TABLES, kernel="energy", estimator="unbiased")
    expected = textbook(lambda x, y: -cdist(x, y) / result.bandwidth[0], "unbiased")
    assert np.allclose(result.matrix, expected)


def test_refset_entries_are_the_mean_squared_witness_over_all_rows():
    z = np.vstack(TABLES)
    full = pairwise(lambda x, y: np.mean((gaussian(x, z).mean(axis=0) - gaussian(y, z).mean(axis=0)) ** 2))
    result = mmdcli.score(*TABLES, method="refset", bandwidth=1)
    assert np.allclose(result.matrix, full, rtol=0.02)
    assert (result.size, result.quantity) == (64, "MMD²(K)")


def test_auto_names_the_method_that_it_chose():
    assert mmdcli.score(*TABLES).method == "exact"
    assert mmdcli.score(*np.random.default_rng(0).normal(size=(3, 21_000, 1))).method == "nystrom"
    with pytest.raises(InputError, match="at most 600,000 rows in all, not 600,003; use --method auto"):
        mmdcli.score(*np.zeros((3, 200_001, 1)), method="exact")


@pytest.mark.parametrize("method", ["exact", "nystrom", "refset"])
def test_periods_score_like_separate_tables(method):
    days = np.repeat(pd.date_range("2024-01-01", periods=4), [len(table) for table in TABLES])
    table = (
        pd.DataFrame(np.vstack(TABLES), columns=["x", "y"]).assign(when=days).sample(frac=1, random_state=0)
    )
    result = mmdcli.score(table, by="when:day", method=method, bandwidth=1)
    assert result.names == ("2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04")
    assert np.allclose(result.matrix, mmdcli.score(*TABLES, method=method, bandwidth=1).matrix, rtol=0.03)


@pytest.mark.parametrize("method", ["exact", "nystrom", "refset"])
def test_each_input_is_read_once_after_its_survey(method):
    settings, reads = resolve("score", {"method": method}), Counter()

    def counted(name, values):
        rows = Frame.of({"v": values})
        held = Dataset.held(name, rows, settings.seed)
        summary = replace(held.summary, sample=held.summary.sample.take(slice(20)))
        return replace(held, summary=summary, parts=(lambda: reads.update([name]) or iter([rows]),))

    datasets = tuple(counted(str(i), TABLES[i % 4]) for i in range(8))
    result = measure_all(Tables(datasets), settings.pick(MethodOptions))
    assert reads == dict.fromkeys("01234567", 1)
    assert result.matrix[0][4] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "linear"}, "compares two inputs"), ({"target_error": 0.1}, "audits one pair")],
)
def test_flags_for_one_pair_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        mmdcli.score(*TABLES, **options)


def test_one_period_is_refused():
    table = pd.DataFrame({"x": TABLES[0][:, 0], "batch": "only"})
    with pytest.raises(InputError, match="period"):
        mmdcli.score(table, by="batch")
