import bz2
import csv
import gzip
import io
import os
import re
import sys
import threading
from datetime import datetime

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mmdcli.errors import InputError
from mmdcli.sources.options import Sizes

CLEAN = "size,count,city\n1.5,10,Oslo\n2.25,2000,São Paulo\n-0.5,,Oslo\n"
EXPECTED = {"size": [1.5, 2.25, -0.5], "count": [10, 2000, None], "city": ["Oslo", "São Paulo", "Oslo"]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED_AS = {
    "clean": CLEAN,
    "semicolon": CLEAN.replace(",", ";"),
    "tab": CLEAN.replace(",", "\t"),
    "pipe": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "decimal commas and thousands": EUROPEAN.replace("2000", "2.000"),
    "quoted decimal commas": 'size,count,city\n"1,5",10,Oslo\n"2,25",2000,São Paulo\n"-0,5",,Oslo\n',
    "thousands": CLEAN.replace("2000", '"2,000"'),
    "currency and a typographic minus": CLEAN.replace("1.5", "$1.50").replace("-", "−"),
    "an accountant's minus": CLEAN.replace("-0.5", "(0.5)"),
    "a trailing minus": CLEAN.replace("-0.5", "0.5-"),
    "split accents and no-break spaces": CLEAN.replace("ão ", "a\u0303o\xa0"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "bom and quotes": "\ufeff" + CLEAN.replace("size", '"size"'),
    "no last line break": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": re.sub(r",(\w[\w ]*)", r', "\1"', CLEAN).replace("2000", "2,000"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "rows of delimiters": CLEAN.replace("\n", "\n,,\n"),
    "title": "Sales report\nExported today, by Ann\n\n" + CLEAN,
    "padded title": "Sales report,,\n,,\n" + CLEAN,
    "excel's separator line": "sep=;\n" + EUROPEAN,
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    **{f"bzip2 -{level}": bz2.compress(CLEAN.encode(), level) for level in (1, 5, 9)},
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, save, columns, form):
    assert columns(read(save("a.csv", SAVED_AS[form]))) == EXPECTED


def test_skipped_rows_are_reported(read, save):
    assert "2 title row(s)" in read(save("a.csv", SAVED_AS["title"])).warnings[0]
    assert "4 blank row(s)" in read(save("a.csv", SAVED_AS["rows of delimiters"])).warnings[0]
    assert "1 blank row(s)" in read(save("a.csv", "x\n1\n\n2\n")).warnings[0]
    assert read(save("a.csv", CLEAN)).warnings == ()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("quoted", ["\n", "\r"])
def test_a_quoted_line_break_hides_no_blank_row(read, save, columns, newline, quoted):
    lines = ["a,b", f'1.5,"x{quoted}y"', "2.5,u", ",", "3.5,v", ",", "4.5,w", ""]
    assert columns(read(save("a.csv", newline.join(lines).encode())))["a"] == [1.5, 2.5, 3.5, 4.5]


def test_doubtful_readings_are_queried(read, save):
    assert "--decimal ," in read(save("a.csv", "x\n209\n1.598\n1.076\n2.475\n1.005\n1.401\n")).warnings[0]
    assert "'Total'" in read(save("a.csv", "c,x\na,1\nb,2\nTotal,3\n")).warnings[0]


def test_a_late_word_among_fractions_is_reported(read, save, columns, small_blocks):
    inputs = read(save("a.csv", "x,y\n" + "1.5,1\n" * 3_000 + "oops,1\nNA,1\n2.5,1\n"))
    assert columns(inputs)["x"] == [1.5] * 3_000 + [None, None, 2.5]
    assert "1 cell(s)" in inputs.warnings[0] and "'oops'" in inputs.warnings[0]


def test_a_row_of_delimiters_is_data_where_every_column_has_gaps(read, save, columns):
    assert columns(read(save("a.csv", "a,b\n1,\n,\n,2\n"))) == {"a": [1, None, None], "b": [None, None, 2]}


def test_flags_override_what_is_detected(read, save, columns):
    path = save("a.csv", "x:y\nmore:notes\na:b\n1,5:?\n2,5:-999\n3,5:4\n".encode("utf-16"))
    options = {"encoding": "utf-16", "delimiter": ":", "decimal": ",", "skip_rows": 2, "na": ("?", "-999")}
    inputs = read(path, **options)
    assert columns(inputs) == {"a": [1.5, 2.5, 3.5], "b": [None, None, 4]}
    assert inputs.warnings == ()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_flag(read, save, columns, encoding):
    path = save("a.csv", CLEAN.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert columns(read(path, encoding=encoding)) == EXPECTED


def test_a_bad_byte_far_into_the_file_names_the_flag(read, save, small_blocks):
    with pytest.raises(InputError, match="--encoding"):
        read(save("a.csv", b"a,b\n" + b"1,x\n" * 5_000 + b"2,\xe9\n"))


def test_a_comma_that_could_be_either_mark_needs_the_flag(read, save, columns):
    path = save("a.csv", "a;b\n1,234;1\n5,678;2\n")
    with pytest.raises(InputError, match=r"1,234 could be 1\.234 or 1234.*--decimal"):
        read(path)
    assert columns(read(path, decimal=","))["a"] == [1.234, 5.678]
    assert columns(read(path, decimal="."))["a"] == [1234, 5678]


@pytest.mark.parametrize("text", ["1.5,2\n3.5,4\n", "1,5;2\n3,5;4\n"])
def test_a_first_row_of_numbers_is_data(read, save, columns, text):
    assert columns(read(save("a.csv", text))) == {"column_0": [1.5, 3.5], "column_1": [2, 4]}


def test_a_bom_before_a_first_row_of_data(read, save, columns):
    assert columns(read(save("a.csv", "\ufeff1.5,2\n3.5,4\n"))) == {
        "column_0": [1.5, 3.5],
        "column_1": [2, 4],
    }


def test_a_file_with_no_header_borrows_the_other_files_names(read, save, columns):
    inputs = read(save("a.csv", "x,y\n1,2\n3,4\n"), save("b.csv", "5,6\n7,8\n"))
    assert columns(inputs) == {"x": [5, 7], "y": [6, 8]}
    assert "matched by position" in inputs.warnings[0]


def test_a_first_row_of_text_and_numbers_is_queried(read, save, columns):
    path = save("a.csv", "a,1.5\nb,2.5\nc,3.5\n")
    assert "--no-header" in read(path).warnings[0]
    assert columns(read(path, no_header=True))["column_1"] == [1.5, 2.5, 3.5]


def test_one_column_of_decimal_commas(read, save, columns):
    assert columns(read(save("a.csv", "x\n1,5\n2,5\n"))) == {"x": [1.5, 2.5]}


@pytest.mark.parametrize("row", ["1", "1,2,3"])
def test_a_ragged_row_is_named_by_file_and_line(read, save, small_blocks, row):
    text = 'a,b\n1,"two\nlines"\n\n' + "1,x\n" * 3_000 + row + "\n1,x\n"
    with pytest.raises(InputError, match=r"a\.csv, line 3,005: \d field\(s\) where the header has 2"):
        read(save("a.csv", text))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2,3\n4,5,6\n", "line 2"),
        ("a,b, a\n1,2,3\n4,5,6\n", r"a\.csv: the column name 'a' is repeated"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a quote is never closed"),
        ("", "0 rows"),
        ("\n\n", "0 rows"),
        ("a,b\n", "0 rows"),
        ("a,b\n1,2\n", "1 row, and at least 2"),
        (gzip.compress(CLEAN.encode() * 50, mtime=0)[:-20], r"cannot read .*a\.csv"),
        (b"PK\x03\x04rest", "Excel"),
        ('[{"a": 1}]\n', "JSON"),
    ],
)
def test_bad_files_are_refused(read, save, content, message):
    with pytest.raises(InputError, match=message):
        read(save("a.csv", content))


def test_a_field_may_be_long_but_not_over_16_mib(read, save, columns):
    assert columns(read(save("a.csv", f'a,b\n1,"{"x" * (5 << 20)}"\n2,y\n')))["a"] == [1, 2]
    with pytest.raises(InputError, match=r"line 2: .* limit of 16 MiB"):
        read(save("a.csv", f"a,b\n1,{'x' * (16 << 20)}y\n2,y\n"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_rows_are_whole_wherever_a_block_ends(read, save, columns, newline):
    for longest in (2, 500):
        labels = [f"{'x' * (longest if i == 700 else i % 3)}a{newline}b" for i in range(900)]
        rows = ["x,label", *(f'{i}.5,"{label}"' for i, label in enumerate(labels))]
        found = columns(
            read(save("a.csv", newline.join(rows)), sizes=Sizes(parse_bytes=101, bytes_a_column=1))
        )
        assert found == {"x": [i + 0.5 for i in range(900)], "label": labels}


def test_too_many_columns_are_refused_unless_fewer_are_chosen(read, save):
    path = save("a.csv", ",".join(f"c{i}" for i in range(20_001)) + ("\n" + "1," * 20_000 + "1") * 2)
    with pytest.raises(InputError, match=r"20,001 columns.*limit is 20,000"):
        read(path)
    assert read(path, columns=("c7",)).schema.names == ("c7",)


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab,"\n;é|', max_size=6), min_size=2, max_size=40), st.integers(5, 60))
def test_chunks_never_cut_a_quoted_field(read, save, columns, words, size):
    text = io.StringIO()
    csv.writer(text).writerows([("word", "n"), *((word, 1) for word in words)])
    inputs = read(
        save("a.csv", text.getvalue()), categorical=("word",), sizes=Sizes(chunk_bytes=size, bytes_a_column=0)
    )
    assert columns(inputs)["word"] == [word.strip() or None for word in words]


def test_an_inch_mark_is_not_a_quote(read, save, columns, small_blocks):
    inputs = read(save("a.csv", "n,item\n" + '1,5" disk\n2,"a\nb"\n' * 701))
    assert columns(inputs)["item"] == ['5" disk', "a\nb"] * 701


@pytest.mark.parametrize("form", ["clean", "gzip", "parquet"])
def test_standard_input(read, save, columns, monkeypatch, form):
    content = save("a.parquet", EXPECTED).read_bytes() if form == "parquet" else SAVED_AS[form]
    content = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    inputs = read("-")
    assert (inputs.datasets[0].name, columns(inputs)) == ("standard input", EXPECTED)
    with pytest.raises(InputError, match="only once"):
        read("-", "-")


@pytest.mark.slow
def test_a_pipe_can_be_read_again(read, columns, small_blocks):
    source, sink = os.pipe()

    def feed():
        with open(sink, "w") as pipe:
            pipe.write("x,y\n" + "1,2\n" * 30_000 + "2.5,007\n")

    threading.Thread(target=feed).start()
    found = columns(read(f"/dev/fd/{source}"))
    os.close(source)
    assert found == {"x": [1] * 30_000 + [2.5], "y": ["2"] * 30_000 + ["007"]}


def test_a_spaced_quote_inside_a_quoted_field_stays(read, save, columns):
    assert columns(read(save("a.csv", 'a,b\n1,"x, ""y"""\n2, "z"\n')))["b"] == ['x, "y"', "z"]


def test_the_decimal_flag_holds_for_every_file(read, save, columns):
    inputs = read(
        save("a.csv", "x;y\n1,234;1\n5,678;2\n"), save("b.csv", "x;y\n1.234;1\n725;2.5\n"), decimal=","
    )
    assert columns(inputs.datasets[0])["x"] == [1.234, 5.678]
    assert columns(inputs)["x"] == [1234, 725]


def test_a_repeated_header_is_named_once(read, save):
    (warning,) = read(save("a.csv", CLEAN + CLEAN)).warnings
    assert "the header is repeated" in warning


def test_text_flags_with_no_text_input_are_reported(read, save):
    table, options = (
        save("a.parquet", {"size": [1.5, 2.5]}),
        {"skip_rows": 0, "given": frozenset(["skip_rows"])},
    )
    assert "--skip-rows changed nothing" in read(table, **options).warnings[0]
    assert read(table, save("b.csv", CLEAN), **options).warnings == ()


def test_skipping_every_row_names_the_flag(read, save):
    with pytest.raises(InputError, match="--skip-rows 9"):
        read(save("a.csv", CLEAN), skip_rows=9)


@pytest.mark.parametrize("written", ["2024-01-31", "2024-01-31 00:00:00", "2024-01-31T00:00:00.000"])
def test_a_timestamp_is_one_label_however_it_is_written(read, save, columns, written):
    typed = save("a.parquet", {"t": [datetime(2024, 1, 31), datetime(2024, 1, 31, 5, 0, 0, 250_000)]})
    inputs = read(typed, save("b.csv", f"t\n{written}\n2024-01-31T05:00:00.25\n"), categorical=("t",))
    assert columns(inputs.datasets[0]) == columns(inputs) == {"t": ["2024-01-31", "2024-01-31 05:00:00.25"]}
