import pickle
from dataclasses import FrozenInstanceError, dataclass, field, replace
from itertools import product

import pytest

from mmdcli.records import record
from mmdcli.results.base import Ignored


def defined(decorator):
    @decorator
    class Row:
        name: str
        notes: dict = field(default_factory=dict, hash=False)
        cache: int = field(default=0, compare=False, repr=False)

    return Row


def test_a_record_compares_hashes_and_prints_as_a_frozen_dataclass():
    ours, theirs = defined(record), defined(dataclass(frozen=True))
    for a, b in product(product("ab", [{}, {"k": 1}], [0, 1]), repeat=2):
        assert (ours(*a) == ours(*b)) == (theirs(*a) == theirs(*b))
        assert (hash(ours(*a)), repr(ours(*a))) == (hash(theirs(*a)), repr(theirs(*a)))
        assert ours(*a) != theirs(*a)


def test_a_record_is_frozen_and_can_be_copied():
    row = Ignored("id", "a key")
    with pytest.raises(FrozenInstanceError):
        row.reason = "none"
    assert pickle.loads(pickle.dumps(row)) == row != replace(row, reason="none")
