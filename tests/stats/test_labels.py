import zlib
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mmdcli.stats.frame import Frame, Labels
from mmdcli.stats.labels import LabelLevels, commonest
from mmdcli.stats.names import PackedNames, checksums, names_at


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.dictionaries(st.text(max_size=2), st.integers(0, 3)), st.integers(1, 6))
def test_the_commonest_labels_come_by_count_and_then_by_name(counts, most):
    expected = sorted((+Counter(counts)).items(), key=lambda item: (-item[1], item[0]))[:most]
    assert list(commonest(list(counts), np.array([*counts.values()], int), most).items()) == expected


def test_selections_of_one_column_get_the_levels_of_each_fit_in_turn():
    frame = Frame.of({"label": np.array(["a", "b", None, "c", "a"], object)})
    other = 2 + zlib.crc32(b"c") % 4
    for _ in range(2):
        assert LabelLevels(("a",), 4).levels(frame.take(slice(2, 5)).labels[0]).tolist() == [1, other, 0]
        assert LabelLevels(("c", "b"), 1).levels(frame.take(slice(4)).labels[0]).tolist() == [3, 1, 2, 0]


@given(st.lists(st.text(max_size=3), unique=True))
def test_packed_names_read_and_hash_as_the_names_do(names):
    packed, backwards = PackedNames.of(names), np.arange(len(names))[::-1]
    assert list(packed) == [packed[i] for i in range(len(packed))] == names
    assert packed[1:] == tuple(names[1:])
    assert list(names_at(packed, backwards)) == names[::-1]
    assert checksums(packed).tolist() == [zlib.crc32(name.encode()) for name in names]


def test_a_label_with_the_checksum_of_a_named_one_is_not_taken_for_it():
    assert zlib.crc32(b"plumless") == zlib.crc32(b"buckeroo")
    column = Labels(np.array([0, 1, -1]), PackedNames.of(["buckeroo", "plumless"]))
    assert LabelLevels(("plumless",), 1).levels(column).tolist() == [2, 0, 1]
