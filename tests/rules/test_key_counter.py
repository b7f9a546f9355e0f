"""Keys are counted exactly, however little memory there is."""

import tracemalloc
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdcli.columns.rules.keys import KeyCounter, Keys
from mmdcli.sources.cells.spelling import Spelling
from mmdcli.sources.cells.typed import cells

LONG = "x" * 300  # keys that differ only far inside have one hash
WORDS = st.sampled_from(
    ["a", "b", "a\x1f0b", "b\x1f0a", "a\x1f1b", "é", "007", "7", f"{LONG}1{LONG}", f"{LONG}2{LONG}"]
)


def keys_of(columns, start):
    rows = np.arange(len(columns[0]))
    return Keys.of([cells(pa.array(column), Spelling()) for column in columns], rows, rows + start)


@pytest.mark.slow
@given(st.lists(st.tuples(WORDS, WORDS), max_size=60), st.integers(1, 20), st.sampled_from([1, 500, 10**6]))
def test_repeats_and_their_first_two_rows_are_those_of_a_dictionary(rows, block, budget):
    places, counter = defaultdict(list), KeyCounter(budget)
    for i, row in enumerate(rows):
        places[row].append(i)
    for start in reversed(range(0, len(rows), block)):  # threads finish in any order
        counter.add(keys_of(list(zip(*rows[start : start + block], strict=True)), start))
    found = [
        (tuple(keys.cells(i, 2)), keys.rows[i], keys.first[i], keys.second[i])
        for keys in counter.repeated()
        for i in range(len(keys.rows))
    ]
    assert sorted(found) == sorted((key, len(at), *at[:2]) for key, at in places.items() if len(at) > 1)


@pytest.mark.slow
def test_memory_does_not_follow_the_rows():
    rows, budget = 1_000_000, 1 << 20  # the keys take 34 MB
    counter = KeyCounter(budget)
    keys_of([[1]], 0)
    tracemalloc.start()
    for start in range(0, rows, 10_000):
        counter.add(keys_of([np.arange(start, start + 10_000) % (rows - 3)], start))
    repeated = sorted(key for keys in counter.repeated() for key in keys.text.to_pylist())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert repeated == ["0", "1", "2"]
    assert peak < 8 * budget
