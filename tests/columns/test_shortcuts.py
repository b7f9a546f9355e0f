"""The quick ways to read very many labels or columns give what the plain ways give."""

import re
from itertools import product

import numpy as np
import pyarrow.compute as pc
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mmdcli.errors import InputError
from mmdcli.sources.cells import arrow, marks, spelling, text
from mmdcli.sources.csv import delimited, wide
from mmdcli.sources.options import Sizes
from mmdcli.stats.names import PackedNames

PIECES = ["True", "FALSE", "7", "-", ".0", "0", "2024-01-02", "T", " ", "00:00:00", "e\u0301", "\xa0", "x"]
CELLS = ["1.5", "-2", "1e3", "007", "", "NA", "nan", "NULL", "inf", " 3", "word", "São", "0x1F", "+4", "1_0"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join))
def test_every_label_that_is_respelled_is_looked_at(word):
    if spelling.label(word) != word:
        assert arrow.matches(arrow.strings([word]), spelling.RESPELLABLE)[0]
        assert not word.isascii() or ord(word[0]) in spelling.RESPELLED


@pytest.mark.slow
@settings(max_examples=200)
@given(st.from_regex(re.compile(spelling.TIME, re.ASCII), fullmatch=True))
def test_every_time_starts_with_an_expected_byte(written):
    assert written.encode()[0] in spelling.STARTS_A_TIME


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize(
    ("odd", "packed"),
    [([], True), ([None, "", "NULL"], True), ([" p7 "], False), (["7.0", "7", "TRUE", "e\u0301"], False)],
)
def test_packed_labels_are_the_plain_ones(read, save, columns, name, odd, packed):
    words = [f"p{i}" for i in np.random.default_rng(0).integers(5_000, size=15_000)] + odd * 3
    path = save(name, {"product": words, "x": np.linspace(0, 1, len(words))})
    quick, plain = (read(path, categorical=("product",), sizes=s) for s in (Sizes(), Sizes(block=2_000)))
    assert columns(quick) == columns(plain)
    assert quick.datasets[0].summary.profile.labels == plain.datasets[0].summary.profile.labels
    cells = text.TextCells(arrow.strings([word or "" for word in words]), spelling.Spelling())
    assert isinstance(cells.labels().names, PackedNames) == packed


def outcome(read, columns, path):
    try:
        inputs = read(path, columns=("x", "y", "z0", "z1"))
    except InputError as error:
        return str(error)
    return columns(inputs), inputs.warnings


@pytest.mark.slow
@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), max_size=3),
    st.sampled_from([[], [], [[""]], [["", "", ""]], [["1", "2"]], [list("1234")], [["1", "\udcff", "a"]]]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(",\t"),
)
def test_a_wide_file_reads_as_it_does_with_a_quote_in_it(read, save, columns, rows, odd, end, delimiter):
    """One quote sends the rows to the usual reader."""
    header = ["x", "y", *(f"z{i}" for i in range(delimited.WIDE))]
    usual = [[str(i / 4), str(i % 3), "ab"[i % 2]] for i in range(8)]

    def read_with(cell):
        table = [*usual, *odd, *rows, *usual, [cell, "1", "a"]]
        lines = [header, *(row + row[:1] * (delimited.WIDE - 1) for row in table)]
        content = end.join(map(delimiter.join, lines)) + end
        return outcome(read, columns, save("rows.csv", content.encode(errors="surrogateescape")))

    assert read_with("0.5") == read_with('"0.5"')


def test_plain_rows_take_the_wide_way():
    found = wide.split_columns(b"1.5;a;9\r\n;b;8\r\n2;NA;7", ";", 3, [1, 0], frozenset([0]), ["", "NA"])
    assert [column.to_pylist() for column in found] == [["a", "b", None], [1.5, None, 2]]


def test_marks_in_ascii_text_are_found_as_in_any_text():
    parts = ["", "<", "$", "R$ ", "USD", "kg", " m/s2", "%", "_", "@", "(a)", "z."]
    words = arrow.strings([a + number + b for a, number, b in product(parts, ["7", "1,5", "x"], parts)])
    quick, full = (pc.extract_regex(words, f"^{own}$") for own in (marks.pattern_for(words), marks.MARKED))
    assert marks.pattern_for(words) != marks.MARKED == marks.pattern_for(arrow.strings(["7", "7 €"]))
    assert quick == full and 0 < full.null_count < len(full)
