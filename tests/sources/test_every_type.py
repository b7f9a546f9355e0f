"""A table of every type, written by each source's own library, equals its Parquet copy."""

import itertools
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from random import Random

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import mmdcli

ROWS, START = 150, datetime(2024, 1, 1)
WORDS = ["red", "green tea", 'blü "e"', "a,b", "{c}", "two\nlines", "back\\slash"]
TYPES = {
    "int": (pa.int64(), lambda r: r.randrange(-50, 50)),
    "huge_id": (pa.uint64(), lambda r: r.randrange(2**62, 2**64)),
    "real": (pa.float32(), lambda r: r.random()),
    "double": (pa.float64(), lambda r: round(r.gauss(0, 1), 9)),
    "decimal": (pa.decimal128(9, 2), lambda r: Decimal(r.randrange(9_999)) / 100),
    "flag": (pa.bool_(), lambda r: r.random() < 0.3),
    "label": (pa.string(), lambda r: r.choice(WORDS)),
    "nothing": (pa.string(), lambda r: None),
    "day": (pa.date32(), lambda r: date(2024, 1, 1) + timedelta(r.randrange(90))),
    "moment": (pa.timestamp("us"), lambda r: START + timedelta(seconds=r.randrange(10**7))),
    "zoned": (
        pa.timestamp("us", "UTC"),
        lambda r: START.replace(tzinfo=UTC) + timedelta(r.randrange(999) / 8),
    ),
    "clock": (pa.time64("us"), lambda r: time(r.randrange(24), r.randrange(60))),
    "wait": (pa.duration("us"), lambda r: timedelta(minutes=r.randrange(-999, 9_999))),
    "term": (pa.duration("us"), lambda r: timedelta(days=r.randrange(1, 60))),
    "token": (pa.uuid(), lambda r: uuid.UUID(int=r.getrandbits(128)).bytes),
    "plan_id": (pa.uuid(), lambda r: uuid.UUID(int=r.randrange(3)).bytes),
    "bytes": (pa.binary(), lambda r: bytes([255, r.randrange(4)])),
    "vector": (pa.list_(pa.float64()), lambda r: [round(r.random(), 4) for _ in range(3)]),
    "tags": (pa.list_(pa.string()), lambda r: r.sample(WORDS, r.randrange(1, 4))),
    "flags": (pa.list_(pa.bool_()), lambda r: [r.random() < 0.5 for _ in range(r.randrange(1, 4))]),
    "grid": (pa.list_(pa.list_(pa.int64())), lambda r: [[r.randrange(2), 1], [2, r.randrange(2)]]),
    "record": (
        pa.struct({"age": pa.int64(), "plan": pa.string()}),
        lambda r: {"age": r.randrange(20, 60), "plan": r.choice("ab")},
    ),
    "votes": (
        pa.map_(pa.string(), pa.int64()),
        lambda r: {name: r.randrange(5) for name in r.sample(["ann", "bo", "cy", "di", "ed", "flo"], 2)},
    ),
}
LACKING = {
    "jsonl": {"bytes"},
    "arrow": set(),
    "xlsx": {"bytes", "huge_id"},
    "db": {"huge_id"},
    "duckdb": set(),
    "postgres": set(),
    "copy": set(),
    "delta": {"huge_id", "clock", "wait", "term", "token", "plan_id"},
    "iceberg": {"huge_id", "wait", "term"},
}
"""For each source, the types that its format does not have."""
NAMES = (f"t{i}" for i in itertools.count())


@pytest.mark.slow
@pytest.mark.parametrize("kind", LACKING)
@settings(
    max_examples=3, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(seed=st.integers(0, 2**32), gaps=st.sampled_from([0.1, 0.0, 0.3]))
def test_no_drift_and_full_overlap(store, kind, seed, gaps):
    random, name = Random(seed), next(NAMES)
    table = pa.table(
        {
            column: pa.array([None if random.random() < gaps else draw(random) for _ in range(ROWS)], type_)
            for column, (type_, draw) in TYPES.items()
            if column not in LACKING[kind]
        }
    )
    inputs = [store("parquet", table, name), store(kind, table, name)]
    random.shuffle(inputs)
    result = mmdcli.compare(*inputs, permutations=99)
    assert [finding.message for finding in result.findings] == []
    assert not result.drift
    assert result.overlap == 1
