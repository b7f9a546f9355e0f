"""Text files as Spark, PostgreSQL and other tools write them."""

import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mmdcli.errors import InputError
from mmdcli.sources.options import Sizes

WITH_FILES = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
TEXTS = [
    'a "b", c',
    "plain",
    'ends in "',
    '"starts',
    "two\nlines",
    '"whole"',
    "C:\\dir, \\",
    "tab\tbed",
    None,
]
TABLE = "n,city\n" + "".join(f"{i}.5,{'Oslo' if i % 2 else 'Bern'}\n" for i in range(30))


def spark(text):
    if text is None or not set(text) & set(',"\n'):
        return text or ""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def copy(text):
    return "\\N" if text is None else text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n")


def written(write, delimiter, texts, last):
    rows = [("n", "c"), *((f"{i}.5", write(text)) for i, text in enumerate(texts))]
    return "".join(delimiter.join(row if last else row[::-1]) + "\n" for row in rows)


def expected(texts):
    return {"n": [i + 0.5 for i in range(len(texts))], "c": [(text or "").strip() or None for text in texts]}


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(("write", "delimiter"), [(spark, ","), (copy, "\t")])
def test_every_row_and_character_arrives(read, save, columns, small_blocks, write, delimiter, last):
    path = save("a.txt", written(write, delimiter, TEXTS * 100, last))
    assert columns(read(path, categorical=("c",))) == expected(TEXTS * 100)


@pytest.mark.parametrize(("write", "delimiter"), [(spark, ","), (copy, "\t"), (str, "|")])
@pytest.mark.parametrize("texts", [['"open', "x", 'close"'], ['say "hi"', '"hi" she said'], ['"', "x", "y"]])
def test_the_first_quote_may_come_late(read, save, columns, small_blocks, write, delimiter, texts):
    texts = ["plain"] * 900 + texts
    assert columns(read(save("a.txt", written(write, delimiter, texts, True)))) == expected(texts)


@pytest.mark.slow
@WITH_FILES
@given(st.lists(st.text('ab,"\n\\ ', max_size=6), max_size=20), st.integers(40, 90), st.booleans())
def test_any_text_from_spark(read, save, columns, texts, size, last):
    texts = [TEXTS[0], "x", *texts]
    path = save("a.csv", written(spark, ",", texts, last))
    sizes = Sizes(chunk_bytes=size, bytes_a_column=0)
    assert columns(read(path, categorical=("c",), sizes=sizes)) == expected(texts)


@pytest.mark.slow
@WITH_FILES
@given(st.lists(st.text('ac,"\n\\|\t', max_size=6), min_size=2, max_size=20), st.sampled_from(",\t|"))
def test_backslashes_in_a_standard_file_stay(read, save, columns, texts, delimiter):
    texts, text = ["C:\\dir\\", *texts], io.StringIO()
    rows = [("n", "c", "m"), *((i + 0.5, text, 1) for i, text in enumerate(texts))]
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    assert columns(
        read(save("a.csv", text.getvalue()), categorical=("c",), exclude=("m",), delimiter=delimiter)
    ) == expected(texts)


def test_paths_in_a_tab_separated_file_stay(read, save, columns):
    for texts in (["C:\\new", "C:\\temp"], ["\\\\host\\new", "\\\\host\\share"], ["\\\\a\\b", "\\\\a\\new"]):
        assert columns(read(save("a.tsv", written(str, "\t", texts, True)))) == expected(texts)


def test_a_stray_quote_swallows_no_rows(read, save):
    with pytest.raises(
        InputError, match="line 3: a quote opens a field that would swallow the rows to line 5"
    ):
        read(save("a.csv", 'n,c\n1,a\n2,"b\n3,c\n4,"d"\n5,e\n'))


def test_a_quoted_file_that_was_cut_short_is_not_taken_for_an_unquoted_one(read, save):
    with pytest.raises(InputError, match="never closed"):
        read(save("a.tsv", "n\tc\n" + '1\t"abc"\n' * 30 + '2\t"ab'))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "footer",
    ["(30 rows)\n", "\n(30 rows affected)\n\n", "30 rows selected.", "Exported on 3 May by Ann\n", "# end\n"],
)
def test_a_footer_is_skipped_with_a_warning(read, save, columns, footer, pack):
    inputs = read(save("a.csv", pack((TABLE + footer).encode())))
    assert columns(inputs) == columns(read(save("b.csv", TABLE)))
    (warning,) = inputs.warnings
    assert f"skipped the footer {footer.strip()!r}" in warning


@pytest.mark.parametrize("footer", ["Page 1 of 1", "- page 3 -", "Seite 1 von 2"])
def test_a_page_line_under_rows_of_text(read, save, columns, footer):
    assert columns(read(save("a.csv", f"city,n\nOslo,1\nBern,2\n{footer}\n")))["n"] == [1, 2]
    assert columns(read(save("b.csv", "city,n\nOslo,1\nBern,2\nPage 1,3\n")))["n"] == [1, 2, 3]


def test_a_footer_that_counts_other_rows_is_reported(read, save, columns):
    inputs = read(save("a.csv", "x\n1\n2\n(1,300 rows)\n"), delimiter=";")
    assert columns(inputs) == {"x": [1, 2]}
    assert "counts 1,300 rows, but it holds 2" in inputs.warnings[0]


@pytest.mark.parametrize("text", [f"{TABLE}30.", "city,n\nOslo,1\nBern,2\nNew York"])
def test_a_last_row_that_was_cut_short_is_no_footer(read, save, text):
    with pytest.raises(InputError, match=r"last line: .*footer.*cut short"):
        read(save("a.csv", text))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("209 1.598 1.076 2.475 1.005 1.400", [209, 1598, 1076, 2475, 1005, 1400]),
        ("1.598 12.345.678 2.001", [1598, 12345678, 2001]),
    ],
)
@pytest.mark.parametrize("delimiter", ",;")
def test_points_that_mark_thousands(read, save, columns, cells, numbers, delimiter):
    inputs = read(save("a.csv", "".join(f"{cell}{delimiter}a\n" for cell in ["x", *cells.split()])))
    assert columns(inputs)["x"] == numbers and "--decimal ." in inputs.warnings[0]


@pytest.mark.parametrize("whole", [-999, -200, -1, 4, 99, 100, 999])
def test_a_cap_or_a_stand_in_does_not_turn_fractions_into_thousands(read, save, columns, whole):
    cells = [str(whole), "1.598", "1.076", "2.475", "1.005", "1.400"]
    inputs = read(save("a.csv", "".join(f"{cell},a\n" for cell in ["x", *cells])))
    assert columns(inputs)["x"] == list(map(float, cells)) and "--decimal ," in inputs.warnings[0]


def test_commas_that_mark_thousands(read, save, columns):
    numbers = [209, 1598, 1076, 2475, 1005, 1400]
    inputs = read(save("a.csv", "x,c\n" + "".join(f'"{number:,}",a\n' for number in numbers)))
    assert columns(inputs)["x"] == numbers and "--decimal ," in inputs.warnings[0]


def test_a_stray_nul_is_not_utf_16(read, save):
    assert read(save("a.csv", TABLE.replace("Bern", "Be\0rn", 1))).datasets[0].rows == 30


def test_three_decimals_throughout_are_fractions(read, save, columns):
    values = [1.598, 1.076, 2.475, 1.005, 1.4, 0]
    inputs = read(save("a.csv", "x,y\n" + "".join(f"{value:.3f},1\n" for value in values)))
    assert columns(inputs)["x"] == values and not inputs.warnings


@pytest.mark.parametrize(
    "row",
    [
        "{i},{city},2024-01-{d},1.5",
        "name{i},{d}.25",
        "{city},{i}",
        "{word},{d},{d}.5",
        "{city},{colour}",
        "{i}\t\\N\t{word}",
    ],
)
def test_a_file_of_mixed_types_without_a_header(read, save, row):
    cells = (
        {"i": i, "d": i + 10, "city": "OB"[i % 2], "colour": "rgb"[i % 3], "word": "w" * (i + 1)}
        for i in range(18)
    )
    inputs = read(save("a.csv", "".join(row.format(**values) + "\n" for values in cells)))
    assert inputs.datasets[0].rows == 18 and "read as data" in inputs.warnings[0]


@pytest.mark.parametrize(("header", "row"), [("shop,38,40", "{label},{i},{i}"), ("A,B", "{label},{label}")])
def test_a_header_may_look_like_the_labels_or_numbers_below_it(read, save, columns, header, row):
    rows = "".join(row.format(label="AB"[i % 2], i=30 + i % 9) + "\n" for i in range(18))
    assert sorted(columns(read(save("a.csv", f"{header}\n{rows}")))) == sorted(header.split(","))


@pytest.mark.parametrize(
    "header",
    ["country,2019,2020,2021", "gene,0,1,2", "dose,1000,2000,3000", "c1,x,2019,2020", "name,0.5,1,2"],
)
def test_a_header_may_hold_numbers(read, save, header):
    rows = "".join(f"{'w' * (i + 1)},{2000 + i},{2100 - i},{1000 + i}\n" for i in range(18))
    assert read(save("a.csv", f"{header}\n{rows}")).datasets[0].rows == 18
