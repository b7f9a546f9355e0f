"""A wide array is one vector column, unless its columns are named or are in unlike units."""

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.errors import InputError

X, Y = np.random.default_rng(0).normal(size=(2, 60, 128)).astype(np.float32)


def columns(*sides, **options):
    return {column.name: column.kind for column in mmdcli.compare(*sides, permutations=19, **options).columns}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1"])
def test_an_array_a_file_and_a_list_column_give_one_answer(tmp_path, dtype, order):
    sides = [np.array(20 * side, dtype, order=order) for side in (X, Y)]
    for name, side in zip("xy", sides, strict=True):
        np.save(tmp_path / name, side)
    lists = [pd.DataFrame({"vector": list(side.astype(float))}) for side in sides]
    expected = mmdcli.compare(*lists, permutations=19)
    for pair in sides, (tmp_path / "x.npy", tmp_path / "y.npy"), (tmp_path / "x.npy", sides[1]):
        result = mmdcli.compare(*pair, permutations=19)
        assert [(column.name, column.kind) for column in result.columns] == [("vector", "vector")]
        assert result.mmd2 == pytest.approx(expected.mmd2, abs=1e-6)


def test_it_takes_the_name_of_the_other_input_or_of_the_refset():
    named = pd.DataFrame({"embedding": list(X)})
    assert columns(named, Y) == columns(mmdcli.build_refset(named), Y) == {"embedding": "vector"}
    assert columns(mmdcli.build_refset(X), Y) == {"vector": "vector"}


@pytest.mark.parametrize(
    "options", [{"exclude": ["column_3"]}, {"where": "column_3 > -9"}, {"tolerance": {"column_3": 0.1}}]
)
def test_options_that_name_its_columns_keep_them(options):
    assert columns(X, Y, **options)["column_7"] == "numeric"


@pytest.mark.slow
def test_narrow_arrays_unlike_units_and_refsets_of_columns_stay_tables():
    units = np.r_[1_000, np.ones(127)]
    as_columns = mmdcli.build_refset(pd.DataFrame(X))
    for pair in (X[:, :127], Y[:, :127]), (X * units, Y * units), (as_columns, Y), (pd.DataFrame(X), Y):
        assert columns(*pair)["column_7"] == "numeric"


def test_one_entry_of_a_vector_that_moves_is_found():
    x, y = np.random.default_rng(1).normal(size=(2, 200, 512))
    y[:, 7] += 0.6
    assert mmdcli.compare(x, y, permutations=99).columns[0].p_value <= 0.02


def test_version_3_is_read_with_its_names_and_refused_if_damaged(tmp_path):
    records, path = np.rec.fromarrays(X.T[:2], names=["größe", "重さ"]), tmp_path / "three.npy"
    with path.open("wb") as file:
        np.lib.format.write_array(file, records, version=(3, 0))
    assert columns(path, records).keys() == {"größe", "重さ"}
    path.write_bytes(path.read_bytes().replace(b"shape", b"sh(pe"))
    with pytest.raises(InputError, match="header is damaged"):
        columns(path, records)
