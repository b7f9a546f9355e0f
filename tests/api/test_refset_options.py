"""What a refset remembers of how it was built: how to read new rows, and how to fit reference points."""

import os
import threading

import numpy as np
import pandas as pd
import pytest

import mmdcli
from tests.released.tables import FIXTURES, days, parcels

QUICK = {"permutations": 99}
OLD, NEW = days(1, 4).drop(columns="driver"), days(5, 5).drop(columns="driver")


def csv(table, **style):
    return table.to_csv(index=False, **style).encode()


# An option, and how to write a table that is misread without it.
READINGS = {
    "na": ({"na": "-999"}, lambda table: csv(table, na_rep="-999")),
    "delimiter": ({"delimiter": "~"}, lambda table: csv(table, sep="~")),
    "decimal": ({"decimal": ","}, lambda table: csv(table, sep="\t", decimal=",", float_format="%.3f")),
    "encoding": ({"encoding": "cp437"}, lambda table: table.to_csv(index=False).encode("cp437")),
    "skip_rows": ({"skip_rows": 1}, lambda table: b"a,b,c,d,e\n" + csv(table)),
    "no_header": ({"no_header": True}, lambda table: b"?,?,?,?,?\n" + csv(table, header=False)),
    "where": ({"where": "zone < 3"}, csv),
    "categorical": ({"categorical": "zone"}, lambda t: csv(t.assign(zone=t.zone.map("{:03}".format)))),
    "columns": ({"columns": "mass,depot"}, csv),
    "exclude": ({"exclude": "f*,day"}, csv),
}


def figures(summary):
    profile = summary.profile
    return summary.schema, summary.rows, profile.missing.tolist(), profile.low.tolist(), profile.labels


@pytest.mark.slow
@pytest.mark.parametrize(("options", "write"), READINGS.values(), ids=READINGS)
def test_new_rows_are_read_as_the_baseline_was(options, write, tmp_path):
    files = [tmp_path / f"{i}.csv" for i in range(4)]
    for file, (_, table) in zip(files, OLD.groupby("day"), strict=True):
        file.write_bytes(write(table))
    mmdcli.build_refset(files[0], size=4, **options).save(path := tmp_path / "saved.refset")
    own = mmdcli.compare(path, files[0], **QUICK)
    assert not own.drift and own.rows.baseline == own.rows.current
    assert {column.effect for column in own.columns} == {0}

    mmdcli.build_refset(*files[:3], by="file", size=4, **options).save(path)
    rolled = mmdcli.update_refset(path, files[3])
    at_once = mmdcli.build_refset(*files, by="file", size=4, **options)
    assert figures(rolled.summary) == figures(at_once.summary) and rolled.options == at_once.options


def test_options_for_text_leave_other_tables_alone_and_na_does_not(tmp_path):
    (tmp_path / "old.csv").write_bytes(b"Export\n" + csv(OLD, sep=";", decimal=",", na_rep="-999"))
    NEW.fillna(-999).to_parquet(tmp_path / "new.parquet")
    saved = mmdcli.build_refset(tmp_path / "old.csv", delimiter=";", decimal=",", skip_rows=1, na="-999")
    for batch in (tmp_path / "new.parquet", NEW.fillna(-999), NEW):
        result = mmdcli.compare(saved, batch, **QUICK)
        assert (result.drift, result.warnings) == (False, ())


def test_an_option_given_anew_wins_for_that_run_and_an_error_names_the_saved_ones(tmp_path):
    (tmp_path / "old.csv").write_bytes(csv(OLD, sep=";"))
    (batch := tmp_path / "new.csv").write_bytes(csv(NEW))
    saved = mmdcli.build_refset(tmp_path / "old.csv", by="day:day", delimiter=";", where="zone < 3", size=4)
    with pytest.raises(mmdcli.InputError, match="baseline's --delimiter"):
        mmdcli.compare(saved, batch)
    for option in ("where", "current_where"):
        result = mmdcli.compare(saved, batch, delimiter=",", **{option: "zone > 1"}, **QUICK)
        assert result.rows.current == (NEW.zone > 1).sum()
    assert mmdcli.update_refset(saved, batch, delimiter=",", where="zone > 1").options == saved.options


@pytest.mark.parametrize("batch", [NEW, NEW.drop(columns="day")], ids=["no row passes", "no such column"])
def test_a_filter_that_only_chose_the_baseline_leaves_a_later_batch_whole(batch):
    saved = mmdcli.build_refset(OLD, where="day < '2024-03-04'", size=4)
    result = mmdcli.compare(saved, batch, **QUICK)
    assert result.rows.current == len(NEW) and "all of it was tested" in result.warnings[0]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_that_the_saved_filter_empties_is_an_error(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[csv(NEW)], daemon=True).start()
    with pytest.raises(mmdcli.InputError, match=r"0 rows.*baseline's --where"):
        mmdcli.compare(mmdcli.build_refset(OLD, where="day < '2024-03-04'", size=4), pipe)


def test_an_update_never_adds_rows_that_the_saved_filter_rejects():
    saved = mmdcli.build_refset(OLD, by="day:day", where="zone < 3", size=4)
    with pytest.raises(mmdcli.InputError, match=r"0 rows.*baseline's --where"):
        mmdcli.update_refset(saved, NEW[NEW.zone >= 3])


def test_format_1_filters_an_update_and_a_test():
    path, batch = FIXTURES / "format1_files.refset", parcels(90, 25)
    result = mmdcli.compare(path, batch, **QUICK)
    assert result.rows.current == (batch.zone < 4).sum() and "to rows where zone < 4" in result.warnings[0]
    assert mmdcli.update_refset(path, batch).summary.profile.high[2] == 3


def test_a_late_period_that_keep_has_no_room_for_is_said():
    saved = mmdcli.build_refset(days(2, 4), by="day:day", keep=3, exclude="driver", size=4)
    rolled = mmdcli.update_refset(saved, days(1, 1))
    assert list(rolled.history.periods) == list(saved.history.periods)
    assert "--keep 3 dropped 1 period" in rolled.warnings[0]


def test_files_roll_in_the_order_given(tmp_path):
    files = [tmp_path / f"2024-{month}.csv" for month in range(6, 13)]
    for seed, file in enumerate(files):
        file.write_bytes(csv(parcels(30, seed)))
    saved = mmdcli.build_refset(*files[:5], by="file", keep=4, size=4)
    assert list(mmdcli.update_refset(saved, *files[5:]).history.periods) == [file.name for file in files[3:]]


BUILT = {"kernel": "laplacian", "scale": "rank", "size": 12, "select": "random", "weights": "uniform"}


@pytest.fixture(scope="module")
def fitted():
    return mmdcli.build_refset(OLD, bandwidth=2.5, **BUILT)


@pytest.mark.parametrize("options", [{"target_error": 1e-3}, {"columns": "depot,fee,mass,zone"}])
def test_the_saved_points_serve_while_the_columns_are_the_same(fitted, options):
    plain, other = (mmdcli.compare(fitted, NEW, method="refset", **QUICK, **more) for more in ({}, options))
    assert (other.mmd2, other.size) == (pytest.approx(plain.mmd2), 12)


@pytest.mark.parametrize(
    ("options", "keeps_bandwidth"),
    [
        ({"columns": "mass,fee"}, True),
        ({"exclude": "depot"}, True),
        ({"size": 6}, True),
        ({"scale": "none"}, False),
        ({"kernel": "energy"}, False),
    ],
)
def test_new_points_are_fitted_as_the_saved_ones_were(fitted, options, keeps_bandwidth):
    result = mmdcli.compare(fitted, NEW, method="refset", **QUICK, **options)
    assert {name: getattr(result, name) for name in BUILT} == {n: options.get(n, v) for n, v in BUILT.items()}
    assert (result.bandwidth == (2.5,)) == keeps_bandwidth


def test_fewer_columns_do_not_lose_the_default_scale_and_with_it_the_drift():
    def table(seed, shift):
        return pd.DataFrame(np.random.default_rng(seed).normal([0, shift, 0], [1e4, 1, 1], (300, 3)))

    saved = mmdcli.build_refset(table(0, 0))
    result = mmdcli.compare(saved, table(1, 1), method="refset", columns="column_0,column_1", **QUICK)
    assert (result.drift, result.scale) == (True, "standard")
