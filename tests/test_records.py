import pickle
from dataclasses import FrozenInstanceError, dataclass, field, replace
from itertools import combinations, product

import pytest

from mmdcli.records import keyword_record, record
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


@pytest.mark.parametrize(("ours", "kw_only"), [(record, False), (keyword_record, True)])
def test_a_record_takes_and_refuses_the_arguments_that_a_dataclass_does(ours, kw_only):
    def made(kind, arguments, names):
        try:
            return list(vars(kind(*arguments, **dict.fromkeys(names, "named"))).items())
        except TypeError:
            return None

    kinds = defined(ours), defined(dataclass(frozen=True, kw_only=kw_only))
    choices = [names for count in range(5) for names in combinations(["name", "notes", "cache", "x"], count)]
    for count, names in product(range(5), choices):
        assert made(kinds[0], range(count), names) == made(kinds[1], range(count), names)
    assert kinds[0](name="a").notes is not kinds[0](name="a").notes
