import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.utils.datetime import MAC_EPOCH

from mmdcli.errors import InputError

BODY = [["a", 1.5, 1], ["b", 2.5, 2], ["a", 3.5, 1]]
EXPECTED = {"kind": ["a", "b", "a"], "x": [1.5, 2.5, 3.5], "n": [1, 2, 1]}
HEADER = list(EXPECTED)


@pytest.fixture
def book(tmp_path):
    """Write sheets of rows. `edit` changes the workbook, and `xml` replaces text in the saved file."""

    def write(edit=None, xml=(), **sheets):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(made)
        made.save(tmp_path / "draft")
        with zipfile.ZipFile(tmp_path / "draft") as draft, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as final:
            parts = {name: draft.read(name).decode().replace("<v></v>", "<v />") for name in draft.namelist()}
            for old, new in xml:
                assert any(old in text for text in parts.values())
                parts = {name: text.replace(old, new) for name, text in parts.items()}
            for name, text in parts.items():
                final.writestr(name, text)
        return str(tmp_path / "b.xlsx")

    return write


def test_title_rows_and_margins(book, stored, warned):
    rows = [[], ["Sales report"], ["Made on", date(2024, 1, 31)], [], HEADER, *BODY[:2], [], BODY[2]]
    path = book(S=[[None, *row] for row in rows])
    assert stored(path) == stored(path, skip_rows=4) == EXPECTED
    assert "skipped 2 title row(s)" in warned(path)
    assert "changed nothing" not in warned(path, skip_rows=4)


def test_a_header_with_gaps_is_no_title(book, stored):
    assert stored(book(S=[[None, "x"], [0, 1.5], [1, 2.5]])) == {"x": [1.5, 2.5]}
    assert stored(book(S=[["x", "y", "z"], [1], [2], [3, 4]])) == {
        "x": [1, 2, 3],
        "y": [None, None, 4],
        "z": [None] * 3,
    }


def test_no_header(book, stored):
    assert stored(book(S=[[1.5, 2], [3.5, 4]])) == {"column_0": [1.5, 3.5], "column_1": [2, 4]}
    assert list(stored(book(S=BODY), no_header=True).values()) == list(EXPECTED.values())
    assert stored(book(S=[[2023, 2024], [5, 6]])) == {"2023": [5], "2024": [6]}


@pytest.mark.parametrize("edit", [None, lambda made: setattr(made, "epoch", MAC_EPOCH)])
def test_dates_and_times(book, stored, edit):
    columns = {
        "day": [date(2024, 1, 31), date(1999, 12, 31)],
        "moment": [datetime(2024, 1, 31), datetime(2024, 1, 31, 5, 30, 15)],
        "clock": [time(5, 30), time(23, 59, 59)],
    }
    assert stored(book(edit, S=[list(columns), *zip(*columns.values(), strict=True)])) == columns


def test_formulas_give_their_saved_values(book, stored, warned):
    def style_a_gap(made):
        made["S"]["B5"].font = Font(bold=True)

    rows = [["n", "twice"], [1, "=A2*2"], [2, "=A3*2"], [3, "=A4*2"], [4]]
    saved = [(f"A{n + 1}*2</f><v />", f"A{n + 1}*2</f><v>{2 * n}</v>") for n in (1, 2)]
    path = book(style_a_gap, saved, S=rows)
    assert stored(path)["twice"] == [2, 4, None, None]
    assert "1 formula(s) with no saved value count as missing, the first in B4" in warned(path)


def test_error_cells_are_missing_and_counted(book, stored, warned):
    path = book(S=[["x"], [1.5], ["#DIV/0!"], [2.5], ["#REF!"]])
    assert stored(path) == {"x": [1.5, None, 2.5, None]}
    assert "2 error cell(s) such as #DIV/0! count as missing, the first in A3" in warned(path)


def test_a_type_that_changes_late(book, stored):
    found = stored(book(S=[["n", "m"], *[[7, 7]] * 400, [0.5, "seven"]]))
    assert found == {"n": [7] * 400 + [0.5], "m": ["7"] * 400 + ["seven"]}


def test_a_wrong_stated_size_loses_no_rows(book, stored):
    assert stored(book(xml=[('ref="A1:C4"', 'ref="A1:A1"')], S=[HEADER, *BODY])) == EXPECTED


def test_several_sheets(book, stored, warned):
    def hide(made):
        made["Lookup"].sheet_state = "hidden"

    path = book(
        hide, Blank=[], Lookup=[["k"], [1], [2]], Jan=[HEADER, *BODY], **{"Feb #2": [["y"], [1], [2]]}
    )
    assert stored(path) == stored(f"{path}#jan") == EXPECTED
    assert "read the sheet 'Jan' and not Feb #2" in warned(path)
    assert "sheet" not in warned(f"{path}#Jan").replace(path, "")
    assert stored(f"{path}#Feb #2") == {"y": [1, 2]}
    with pytest.raises(InputError, match=r"no such sheet. The sheets are Blank, Lookup, Jan, Feb #2"):
        stored(f"{path}#Mar")


def test_merged_cells_show_their_value_in_every_row(book, stored):
    def merge(made):
        for cells in ("A1:C1", "A2:A3", "B2:B3", "C2:C3", "A4:A6", "B5:C6"):
            made["S"].merge_cells(cells)

    rows = [["Depots"], ["depot", "x", "y", "n"], [], ["Oslo", 1, 2, 1], [None, 7, None, 2], [*[None] * 3, 3]]
    assert stored(book(merge, S=[*rows, [None, 5, 6, 4]])) == {
        "depot": ["Oslo", "Oslo", "Oslo", None],
        "x": [1, 7, 7, 5],
        "y": [2, 7, 7, 6],
        "n": [1, 2, 3, 4],
    }


@pytest.mark.parametrize(
    ("number", "serial", "expected"),
    [
        (31, 45_322, datetime(2024, 1, 31)),
        (57, 45_322.5, datetime(2024, 1, 31, 12)),
        (32, 0.25, time(6)),
        (21, 1.25, timedelta(hours=30)),
        (46, 5.25, timedelta(hours=126)),
        (21, 45_322.5, datetime(2024, 1, 31, 12)),
    ],
)
def test_formats_that_a_workbook_gives_by_number(book, stored, number, serial, expected):
    def mark(made):
        made["S"]["A2"].number_format = "0.00"

    path = book(mark, [('numFmtId="2"', f'numFmtId="{number}"')], S=[["at"], [serial]])
    assert stored(path) == {"at": [expected]}


def test_escaped_characters(book, stored):
    assert stored(book(S=[["a_x000D_b"], ["one_x000D_\ntwo"]])) == {"a\rb": ["one\r\ntwo"]}


def test_another_zip_archive(stored, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "x\n1\n")
    with pytest.raises(InputError, match="zip archive, but not an Excel workbook"):
        stored(tmp_path / "t.zip")
