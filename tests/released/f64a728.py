"""Scripts written against release 0.1.0. Add to them, but never edit one to make it pass."""

import numpy as np
import pyarrow as pa

import mmdcli
from tests.released.tables import days, parcels

FORMAT = 1

# How the release saved tests/fixtures/format1_NAME.refset. It saved `days` and `bins` from `orders`.
_BUILT = {
    "plain": "a.csv --size 16",
    "periods": "days.csv --by day:day --exclude driver --keep 15 --sensitivity 1.5 --size 16",
    "categorical": "labels.csv --categorical code --size 16 --select coverage --weights uniform",
    "embeddings": "vectors.parquet --size 16 --weights diffusion --scale none",
    "anisotropic": "a.csv --kernel anisotropic --columns mass,fee --scale rank --size 16 --seed 3",
    "files": "week1.csv week2.csv week3.csv week4.csv --by file --where 'zone < 4' --size 8",
    "groups": "days.csv --group driver --exclude day --where 'driver < 150' --size 8",
}
REFSETS = {name: f"refset build {arguments} -o {{}}" for name, arguments in _BUILT.items()}

_CSV = "--delimiter ';' --decimal , --encoding cp1252 --skip-rows 1 --no-header --na gone"

# The last line of each script is the one whose answer is kept.
ON_TABLES = [
    "test a.csv same.csv --json",
    "test a.parquet moved.csv --format json --precision float64 --threads 1 --no-config",
    "test long.csv moved.csv --json --hide-rows --permutations 199 --alpha 0.01 --seed 4",
    "test a.csv moved.csv --json --tolerance 0.9",
    "test a.csv moved.csv --json --tolerance 0.9 --tolerance mass=0.1 --exit-zero",
    "test a.csv fewer.csv --json",
    "test labels.csv labels_moved.csv --json --categorical code",
    "test vectors.parquet vectors_moved.parquet --json",
    "test days.csv bad_day.csv --json --group driver --exclude day",
    f"test a.txt moved.txt --json {_CSV}",
    "test a.csv moved.csv --json --columns 'm*,depot' --where \"depot != 'east'\"",
    "test a.csv a.csv --json --baseline-where 'mass < 10' --current-where 'mass >= 10'",
    "test a.csv same.csv --json --config exact.toml",
    "test a.csv same.csv --json --method auto --scale rank",
    "test a.csv same.csv --json --method exact --kernel laplacian --estimator biased --bandwidth 1,3",
    "test a.csv same.csv --json --kernel imq --bandwidth median --scale standard",
    "test a.csv moved.csv --json --kernel energy --scale none",
    "test long.csv same.csv --json --method linear --scale standard",
    "test a.csv same.csv --json --method nystrom --size 24 --scale standard",
    "test a.csv same.csv --json --method refset --size 16 --select random --weights diffusion",
    "test a.csv moved.csv --json --select greedy --weights matched --size 16 --scale standard",
    "test a.csv same.csv --json --kernel anisotropic --size 16 --scale standard",
    "test a.csv moved.csv --json --target-error 0.5 --scale standard",
    "test a.csv same.csv --quiet",
    "test a.csv moved.csv -q -o out.json -o out.md -o out.xml --output out.html --plot out.svg",
    "test a.csv moved.csv --format prometheus",
    "test a.csv moved.csv --format junit",
    "test a.csv moved.csv --format markdown",
    "test a.csv moved.csv --format html",
    "test a.csv moved.csv --format table",
    "test a.csv nowhere.csv --exit-zero",
    "test a.csv same.csv --method fused --kernel imq",
    "score a.csv moved.csv --json",
    "score a.csv moved.csv --json --scheduler local --threads 1",
    "score a.csv moved.csv --json --method exact --estimator unbiased --kernel imq --precision float32",
    "score long.csv moved.csv --json --method linear --scale rank --seed 2",
    "score a.csv moved.csv --json --size 24 --bandwidth 2 --exclude depot --categorical zone",
    "score a.csv moved.csv --json --method refset --size 16 --select coverage --weights uniform",
    "score a.csv same.csv moved.csv --json --scale standard --columns mass,fee",
    "score days.csv --json --by day:week --exclude driver --where 'zone > 1' -o out.html",
    "score week1.csv week2.csv week3.csv --format prometheus",
    "bandwidth a.csv --json",
    "bandwidth a.csv moved.csv --json --tune --kernel laplacian --estimator unbiased --scale standard",
    f"bandwidth a.txt moved.txt --json {_CSV} -o out.md",
    "refset build a.csv -o new.refset --json --size 16 --kernel laplacian --bandwidth 2 --seed 1",
    "refset build a.csv -o new.refset -q --size 16 && test new.refset moved.csv --json",
    "refset build a.csv -o new.refset -q --size 16 && test new.refset same.csv --json --method refset",
    f"refset build a.txt -o new.refset -q {_CSV} && test new.refset moved.txt --json {_CSV}",
    f"refset build {_BUILT['periods']} -o new.refset && refset show new.refset --json",
    f"refset build {_BUILT['periods']} -o new.refset && test new.refset bad_day.csv --json",
    f"refset build {_BUILT['periods']} -o new.refset && refset update new.refset day.csv --json --keep 14",
    "refset update periods.refset day.csv -o new.refset --json --by day:day --sensitivity 2 --seed 1",
    "refset update files.refset week5.csv -o new.refset --json --where 'zone < 4'",
    "refset update periods.refset day.csv -o new.refset -q && test new.refset bad_day.csv --json",
    "refset update plain.refset same.csv",
    "refset show a.csv",
    "--version",
    "refset build --help",
]

ON_SAVED_REFSETS = [
    *(f"refset show {name}.refset --json" for name in (*REFSETS, "days", "bins")),
    "refset show periods.refset --json --sensitivity 4",
    "refset show periods.refset --format markdown -o out.html",
    "test plain.refset same.csv --json",
    "test plain.refset moved.csv --json",
    "test plain.refset same.csv --json --method refset",
    "test plain.refset same.csv --json --method exact",
    "test periods.refset day.csv --json",
    "test periods.refset day.csv --json --sensitivity 8 --tolerance fee=0.5",
    "test periods.refset bad_day.csv --json",
    "test periods.refset bad_day.csv --json --columns fee,zone",
    "test periods.refset empty_day.csv --json",
    "test periods.refset short_day.csv --json",
    "test categorical.refset labels_same.csv --json --method refset",
    "test categorical.refset labels_moved.csv --json",
    "test embeddings.refset vectors_same.parquet --json --method refset",
    "test embeddings.refset vectors_moved.parquet --json",
    "test anisotropic.refset same.csv --json --method refset",
    "test anisotropic.refset moved.csv --json --method refset",
    "test files.refset week5.csv --json --where 'zone < 4'",
    "test groups.refset bad_day.csv --json",
    "test days.refset orders_day.parquet --json",
    "test days.refset orders_bad_day.parquet --json",
    "test bins.refset orders.parquet --json --alpha 0.01",
    "test bins.refset orders_moved.parquet --json",
    "test bins.refset orders.parquet --json --method refset",
]


def compare_frames():
    stages = []
    result = mmdcli.compare(parcels(240, 1), parcels(200, 3, 2), progress=lambda *call: stages.append(call))
    assert stages
    return result


def compare_an_arrow_table_with_a_path():
    table = pa.Table.from_pandas(parcels(240, 1))
    return mmdcli.compare(baseline=table, current="same.csv", method="exact", exclude=["zone"], seed=None)


def compare_arrays():
    rng = np.random.default_rng(0)
    return mmdcli.compare(rng.normal(size=(150, 4)), rng.normal(size=(120, 4)), bandwidth=[1, 2.5])


def compare_with_tolerances():
    return mmdcli.compare("a.csv", "moved.csv", tolerance={"*": 0.9, "mass": 0.1}, hide_rows=True)


def score_two():
    return mmdcli.score(parcels(240, 1), "moved.csv", columns="mass,fee", scale="standard")


def score_three():
    return mmdcli.score("a.csv", "same.csv", "moved.csv")


def select_bandwidth():
    return mmdcli.select_bandwidth(parcels(240, 1), b=parcels(200, 3, 2), tune=True)


def build_save_load_and_compare():
    mmdcli.build_refset(parcels(240, 1), size=16).save("new.refset")
    return mmdcli.compare(mmdcli.load_refset("new.refset"), "same.csv", method="refset")


def update_a_refset():
    old = mmdcli.build_refset(days(1, 4), days(5, 6), by="day:day", exclude="driver", size=8)
    new = mmdcli.update_refset(old, days(7, 7), keep=5)
    assert (len(old.history.periods), new.summary.rows, len(new.reference.points)) == (6, 450, 8)
    return new


CALLS = [
    compare_frames,
    compare_an_arrow_table_with_a_path,
    compare_arrays,
    compare_with_tolerances,
    score_two,
    score_three,
    select_bandwidth,
    build_save_load_and_compare,
    update_a_refset,
]
