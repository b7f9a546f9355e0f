"""Saved baselines as a user meets them: build, save, open, test against, and roll."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli import InputError
from mmdcli.api.refset import as_refset
from mmdcli.refset.envelope import seal
from mmdcli.refset.fit import fitted
from mmdcli.stats.reference.fit import PointOptions


def days(first, count, rows=60):
    rng = np.random.default_rng(first)
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2024-03-01")
            + pd.to_timedelta(np.repeat(first + np.arange(count), rows), "D"),
            "price": rng.gamma(3, 10, count * rows),
            "weight": rng.normal(5, 1, count * rows),
            "shop": rng.choice(["north", "south"], count * rows),
        }
    )


@pytest.fixture(scope="module")
def history():
    return mmdcli.build_refset(days(0, 15), by="time:day", sensitivity=1.5)


@pytest.fixture
def saved(history, tmp_path):
    history.save(tmp_path / "days.refset")
    return tmp_path / "days.refset"


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fused", "refset", "nystrom"])
def test_a_saved_baseline_needs_none_of_its_files(sample_data, tmp_path, method):
    source, path = tmp_path / "january.parquet", tmp_path / "baseline"
    source.write_bytes((sample_data / "flights_january.parquet").read_bytes())
    built = mmdcli.build_refset(source)
    built.save(path)
    source.unlink()
    quiet = mmdcli.compare(path, sample_data / "flights_january_rest.csv", method=method)
    loud = mmdcli.compare(path, sample_data / "flights_july.csv", method=method)
    assert not quiet.drift and loud.drift
    assert loud.p_value == mmdcli.compare(built, sample_data / "flights_july.csv", method=method).p_value
    assert mmdcli.load_refset(path).to_dict() == built.to_dict() | {"suggested_rules": []}


@pytest.mark.parametrize("options", [{}, {"by": "time:day"}, {"kernel": "anisotropic", "scale": "rank"}])
def test_the_same_input_and_seed_give_the_same_bytes(tmp_path, options):
    content = mmdcli.build_refset(days(0, 8), **options, threads=1).to_bytes()
    assert mmdcli.build_refset(days(0, 8), **options, threads=2).to_bytes() == content
    assert mmdcli.build_refset(days(0, 8), **options, seed=1).to_bytes() != content
    (tmp_path / "f").write_bytes(content)
    assert mmdcli.load_refset(tmp_path / "f").to_bytes() == content


def test_several_inputs_are_one_table_and_a_quarter_is_held_out():
    refset = mmdcli.build_refset(days(0, 4), days(4, 6))
    assert (refset.summary.rows, refset.held_out, refset.history) == (600, 150, None)
    reference = refset.reference
    encoded = reference.encoder(refset.summary.sample.take(slice(refset.held_out)))
    np.testing.assert_array_equal(encoded[reference.positions], reference.points)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"exclude": "w*"}, {"columns": "price,shop"}])
def test_columns_left_out_stay_out(options):
    def table(first):
        return days(first, 5).assign(**{"id[0]": [f"row-{first}-{i}" for i in range(300)]})

    refset = mmdcli.build_refset(table(0), **options)
    for batch in (table(5).assign(weight=-1.0), table(5).head(8), table(5).drop(columns="weight")):
        result = mmdcli.compare(refset, batch)
        assert not result.drift and {column.name for column in result.columns} == {"price", "shop"}
    # The id and the time are watched, unless --columns passed them over.
    assert mmdcli.compare(refset, table(5)[["price", "shop"]]).drift == ("exclude" in options)
    assert mmdcli.compare(refset, table(5).assign(extra=1.5)).drift == ("exclude" in options)


def test_excluding_a_column_that_neither_side_knows_is_an_error():
    refset, batch = mmdcli.build_refset(days(0, 5), exclude="weight"), days(5, 5).drop(columns="weight")
    assert not mmdcli.compare(refset, batch, exclude="weight").drift
    with pytest.raises(mmdcli.InputError, match=r"no column matches 'prise'. Did you mean 'price'"):
        mmdcli.compare(refset, batch, exclude="prise")


def test_a_column_left_out_by_a_glob_may_be_excluded_by_name():
    refset, batch = mmdcli.build_refset(days(0, 5), exclude="wei*"), days(5, 5).drop(columns="weight")
    assert not mmdcli.compare(refset, batch, exclude="weight").drift


def test_describe_tells_what_the_file_holds():
    table = pd.DataFrame(
        {"n": [17, 4983, None, 20], "c": list("abca"), "v": [[1.0, 2.0, i] for i in range(4)]}
    )
    description = mmdcli.build_refset(pd.concat([table] * 10)).describe()
    assert [(c.name, c.kind, c.missing, c.values) for c in description.columns] == [
        ("n", "numeric", 0.25, "17 to 4,983"),
        ("c", "categorical", 0, "3 labels"),
        ("v", "vector", 0, "3 numbers"),
    ]
    assert (description.rows, description.sample_rows, description.scale) == (40, 40, "standard")
    assert description.backtest is None


def test_the_back_test_names_the_bad_day():
    table = days(0, 20)
    table.loc[table.time == "2024-03-08", "weight"] += 4
    refset = mmdcli.build_refset(table, by="time:day")
    description = refset.describe()
    assert len(description.backtest) == 20 and not any(column.blind for column in description.columns)
    assert mmdcli.compare(refset, days(20, 1).assign(weight=lambda t: t.weight + 2)).drift
    assert [(p.period, p.columns) for p in description.backtest if p.drift] == [("2024-03-08", ("weight",))]


def test_the_rows_of_a_history_are_stored_once(history):
    price = np.float64(history.summary.sample.numbers[0, -1]).tobytes()
    assert history.to_bytes().count(price) == 1


def test_a_long_table_of_20_columns_fits_in_20_mb():
    refset = mmdcli.build_refset(np.random.default_rng(0).normal(size=(140_000, 20)))
    assert refset.bins is not None and len(refset.summary.sample) == 65_536
    assert len(refset.to_bytes()) < 20_000_000


@pytest.mark.slow
@pytest.mark.parametrize("by", [None, "time:day"])
def test_long_labels_cost_sampled_rows_not_bytes(by):
    rng = np.random.default_rng(0)
    labels = [rng.bytes(400).hex() for _ in range(1_500)]

    def table(first):
        return days(first, 10, 400).assign(text=rng.choice(labels, 4_000))

    whole = mmdcli.build_refset(table(0), categorical="text", by=by, size=8)
    within = partial(fitted, partial(replace, whole), whole.content, PointOptions(size=8))
    refset = within(limit=300_000)
    assert len(refset.to_bytes()) <= 300_000 and "keeps only" in refset.describe().warnings[0]
    assert refset.summary.rows == 4_000 and 50 < len(refset.summary.sample) < 1_000
    result = mmdcli.compare(refset, table(10).head(400))
    assert not any("text" in finding.columns for finding in result.findings)  # uncounted labels are not new
    with pytest.raises(InputError, match="does not fit"):
        within(limit=1_000)


def test_update_rolls_and_remembers(saved):
    before = saved.read_bytes()
    mmdcli.update_refset(saved, days(15, 2), keep=10).save(saved.with_name("next"))
    assert saved.read_bytes() == before
    rolled = mmdcli.update_refset(saved.with_name("next"), days(17, 1).assign(price=lambda t: t.price + 500))
    assert list(rolled.history.periods) == [f"2024-03-{day:02}" for day in range(9, 19)]
    assert (rolled.options["keep"], rolled.options["sensitivity"]) == (10, 1.5)
    assert rolled.summary.rows == 600 and rolled.summary.profile.high[0] > 500
    encoded = rolled.reference.encoder(rolled.summary.sample.take(slice(rolled.held_out)))
    np.testing.assert_array_equal(encoded[rolled.reference.positions], rolled.reference.points)


def test_update_can_split_another_way(saved, tmp_path):
    days(15, 1).drop(columns="time").to_csv(tmp_path / "today.csv", index=False)
    rolled = mmdcli.update_refset(saved, tmp_path / "today.csv", by="file")
    assert len(rolled.history.periods) == 16 and rolled.options["by"] == "time:day"


def test_the_saved_sensitivity_sets_the_limits_until_another_is_given(history):
    def limit(**options):
        return history.describe(**options).columns[0].limit

    assert limit(sensitivity=3) < limit() == limit(sensitivity=1.5) < limit(sensitivity=1)


@pytest.mark.parametrize(
    "change, word",
    [
        (lambda t: t.drop(columns="weight"), "weight"),
        (lambda t: t.assign(colour=t.price), "colour"),
        (lambda t: t.assign(price=t.shop), "price"),
        (lambda t: t.drop(columns="time"), "time"),
    ],
)
def test_update_refuses_other_columns(history, change, word):
    with pytest.raises(InputError, match=word):
        mmdcli.update_refset(history, change(days(15, 1)))


def test_clear_refusals(saved, tmp_path):
    plain = mmdcli.build_refset(days(0, 2))
    (tmp_path / "odd.refset").write_bytes(seal(b"not packed"))
    for call, words in [
        (lambda: mmdcli.update_refset(plain, days(2, 1)), "without --by"),
        (lambda: plain.describe(sensitivity=2), "--by"),
        (lambda: mmdcli.update_refset(saved), "needs data"),
        (lambda: mmdcli.build_refset(saved), "is a saved baseline"),
        (lambda: mmdcli.load_refset(tmp_path / "absent"), "cannot read"),
        (lambda: mmdcli.load_refset(tmp_path / "odd.refset"), "does not hold"),
        (lambda: plain.save(tmp_path / "absent" / "f"), "cannot write"),
    ]:
        with pytest.raises(InputError, match=words):
            call()


def test_a_damaged_file_is_not_read_as_a_table(saved):
    saved.write_bytes(saved.read_bytes()[:5_000])
    with pytest.raises(InputError, match="cut off"):
        mmdcli.compare(saved, days(15, 1))


def test_as_refset_leaves_tables_and_pipes_alone(history, sample_data, tmp_path):
    os.mkfifo(tmp_path / "pipe.refset")  # opening it would wait for ever
    others = [
        tmp_path / "pipe.refset",
        "-",
        tmp_path,
        "*.csv",
        sample_data / "penguins.csv",
        days(0, 1),
        np.eye(3),
    ]
    assert [as_refset(data) for data in others] == [None] * len(others)
    assert as_refset(history) is history


# A limit on file size stops the write midway: by a signal that kills, or by an error like a full disk's.
UPDATE = """
import resource, signal, sys
import mmdcli
rolled = mmdcli.update_refset(sys.argv[1], sys.argv[2])
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[3]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
rolled.save(sys.argv[1])
"""


@pytest.mark.slow
@pytest.mark.parametrize("handler", ["SIG_DFL", "SIG_IGN"], ids=["killed", "disk full"])
def test_a_write_that_stops_midway_leaves_the_old_file_whole(saved, tmp_path, handler):
    before, today = saved.read_bytes(), tmp_path / "today.parquet"
    days(15, 1).to_parquet(today)
    done = subprocess.run(
        [sys.executable, "-c", UPDATE, saved, today, handler], capture_output=True, text=True
    )
    drafts = [path.stat().st_size for path in tmp_path.glob(".*.tmp")]
    if handler == "SIG_DFL":
        assert done.returncode == -signal.SIGXFSZ and drafts == [4096]
    else:
        assert "InputError: cannot write" in done.stderr and not drafts
    assert saved.read_bytes() == before
    assert len(mmdcli.update_refset(saved, today).history.periods) == 16


@pytest.mark.slow
def test_groups_that_a_sample_would_split_are_refused_at_the_build():
    table = days(0, 3, 22_000).assign(user=np.arange(66_000) // 3)[["time", "price", "user"]]
    with pytest.raises(InputError, match=r"65,536 of the 66,000 rows.*--group user.*add --by"):
        mmdcli.build_refset(table, group="user")
    for usable in (
        mmdcli.build_refset(table[:300], group="user", size=8),
        mmdcli.build_refset(table, group="user", by="time:day", size=8),
    ):
        assert mmdcli.compare(usable, table[-60:], permutations=99).settings["group"] == "user"
