import io
import re
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from mmdcli.findings import Finding
from mmdcli.report import render
from mmdcli.report.terminal import show
from mmdcli.results.base import Sides
from mmdcli.results.comparison import ExampleRow, Histogram


def shown(result, width=80, encoding="utf-8", **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, errors="strict")
    show(result, Console(file=stream, width=width, **options))
    stream.seek(0)
    return stream.read()


def prose(result):
    return " ".join(render(result, "table").split())


def test_the_verdict_comes_first_then_columns_findings_and_rows(made):
    view = render(made.comparison(), "table")
    assert view.startswith("DRIFT  distance moved by 0.400")
    assert re.search(r"! distance +0\.400 +> 0\.110 +0\.001 +[▁-█]+ +[▁-█]+", view)
    order = [
        "learnt limits",
        "effect",
        "more columns",
        "a change of unit?",
        "more findings",
        "More rows (2% → 14%)",
        "current row 17: distance 2475",
        "Fewer rows",
        "baseline row 17",
    ]
    assert sorted(order, key=view.index) == order


def test_no_drift_is_short_and_calm(made):
    view = render(made.comparison(drift=False), "table")
    assert view.startswith("NO DRIFT")
    assert len(view.splitlines()) <= 10
    assert "!" not in view and "More rows" not in view


@pytest.mark.parametrize(
    "names", [["a"], [f"c{i}" for i in range(2000)], [f"{'距離' * 60}{i}" for i in range(9)]]
)
def test_a_test_fits_one_screen(made, names):
    for result in [*made.everything(names[:50])[:3], made.comparison(names)]:
        assert len(render(result, "table").splitlines()) <= 23


def test_a_small_p_value_under_no_drift_is_explained(made):
    assert "do differ" in prose(made.comparison(drift=False, p_value=0.001))
    assert "tested alone" in prose(replace(made.comparison(method="exact"), drift=False, p_value=0.3))
    assert "do differ" not in prose(made.comparison(drift=False)) + prose(made.comparison())


def test_what_is_not_shown_is_counted(made):
    view = render(made.comparison([f"c{i}" for i in range(100)]), "table")
    columns, findings = (
        int(re.search(rf"and (\d+) more {noun}", view)[1]) for noun in ("columns", "findings")
    )
    assert columns + view.count("0.110  ") == 100
    assert findings + view.count("median 872") == 100


def test_one_column_does_not_crowd_out_the_findings_of_others(made):
    findings = [
        Finding("shift", (n,), message=f"{n}: finding {i}", echo=i > 0) for n in "ab" for i in range(9)
    ]
    view = prose(made.comparison("ab", findings=findings))
    assert "• a: finding 0 a: finding 1" in view and "• b: finding 0" in view and "a: finding 3" not in view


def test_long_paths_lose_their_folders_unless_only_those_differ(made):
    def inputs(*names):
        return prose(
            made.comparison(inputs=Sides(*(f"/a/long/way/down/the/exports/{name}" for name in names)))
        )

    assert " old.csv (4,000 rows) against new.csv (2,000 rows)" in inputs("old.csv", "new.csv")
    assert re.search(r"old/a\.csv .* against .*new/a\.csv", inputs("old/a.csv", "new/a.csv"))


def test_long_names_keep_the_ends_that_tell_them_apart(made):
    view = render(made.comparison([f"{'sensor_' * 20}{end}" for end in ("left", "right")]), "table")
    assert re.search(r"sensor.*….*left +0\.400", view) and re.search(r"sensor.*….*right +0\.200", view)


def test_histograms_share_a_scale_and_hide_no_rows(made):
    result = made.comparison(["a"])
    column = replace(
        result.columns[0], histogram=Histogram(tuple("abc"), (0.999, 0.001, 0), (0.5, 0, 0.5), 0, 0)
    )
    assert "███▁▁▁     ▅▅▅   ▅▅▅" in render(replace(result, columns=(column,)), "table")


@pytest.mark.parametrize("values", [None, {}])
def test_rows_without_values_show_only_their_numbers(made, values):
    result = made.comparison()
    over = replace(result.witness.over, examples=(ExampleRow(5, values), ExampleRow(1209, values)))
    assert "current rows 5, 1209" in prose(replace(result, witness=replace(result.witness, over=over)))


def test_a_finding_without_columns_or_histograms_still_shows(made):
    result = made.comparison(
        columns=(), witness=None, findings=(Finding("rows", message="only 9 rows", drift=True),)
    )
    assert "! only 9 rows" in render(replace(result, inputs=Sides("a", "b")), "table")


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("command", ["comparison", "score"])
def test_a_bound_shows_every_term_and_marks_estimates(made, command, exact):
    bound = made.bound(exact)
    view = prose(getattr(made, command)(bound=bound, quantity="MMD²(K)"))
    mark = "" if exact else "≈"
    for term in (
        "bound {}0.0234",
        "centred bound {}0.0123",
        "flatness {}0.0213",
        "weight norm 0.2345",
        "λ {}0.8123",
        "ε {}0.3456",
        "τ {}0.0789",
        "full MMD²(K) {}0.00456",
    ):
        assert view.index(term.format(mark)) < view.index(bound.meaning)
    assert ("no guarantee" in view, "± 0.0002" in view) == (not exact, not exact)
    assert "random-walk kernel" in view


def test_a_small_heat_map_gives_figures_and_shades(made):
    view = render(made.matrix("abc", matrix=((0, 0.5, 0.01), (0.5, 0, -0.002), (0.01, -0.002, 0))), "table")
    assert re.search(r"1 a +500█ +10·\n2 b +500█ +-2·\n", view)
    assert "units of 0.001" in view and "Furthest apart: a and b, 0.5" in view


@pytest.mark.parametrize("size", [12, 50, 365])
def test_one_far_pair_stands_out_without_colour(made, size):
    cells = tuple(tuple(1.0 if {i, j} == {0, size - 1} else 0.001 for j in range(size)) for i in range(size))
    view = render(made.matrix([f"day {i}" for i in range(size)], matrix=cells), "table")
    rows = [line for line in view.splitlines() if re.match(r" *\d+ day", line)]
    assert len(rows) == size or "largest of 6 × 6" in view
    assert rows[0].endswith("█") and "█" in rows[-1] and "".join(rows).count("█") == 2


def test_a_matrix_of_zeros(made):
    assert "1 a 0· 0·" in prose(made.matrix("abc", matrix=((0.0,) * 3,) * 3))


def test_one_far_data_set_does_not_wash_out_the_rest(made):
    places = [*range(11), 60]
    cells = tuple(tuple((a - b) ** 2 / 1e4 for b in places) for a in places)
    assert re.search("1 a 1· .*░ .*▒ .*▓ 3600█ 2 b", prose(made.matrix("abcdefghijkl", matrix=cells)))


def test_the_sweep_is_drawn_with_its_advice(made):
    result = made.bandwidth()
    lines = render(result, "table").splitlines()
    bars = {line.split()[0]: [len(bar) for bar in re.findall("█+", line)] for line in lines if "█" in line}
    assert max(bars, key=lambda sigma: bars[sigma][0]) == "1"
    assert max(bars, key=lambda sigma: bars[sigma][1:]) == "0.5"
    assert [line.split()[0] for line in lines if line.endswith(("tuned", "median"))] == ["0.5", "1"]
    assert result.advice in prose(result)


def test_a_saved_baseline_is_described(made):
    view = prose(made.refset())
    for part in (
        "cover 97%",
        "distance numeric 2.1% 0.084 17 to 4,983",
        "1 of 2 periods",
        "2013-04-02 (983 rows)",
        "8,192 real rows",
    ):
        assert part in view


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437", "utf-8"])
@pytest.mark.parametrize("width", [1, 12, 40, 80, 200])
def test_any_width_and_encoding(made, width, encoding):
    for result in made.everything(("距離", "café", "x" * 300, "")):
        view = shown(result, width, encoding)
        assert view.strip() or width == 1
        assert max(map(cell_len, view.splitlines())) <= width


def test_symbols_are_spelled_out_in_ascii(made):
    assert "median 872 -> 1,403, about x1.61" in shown(made.comparison(), encoding="ascii")


def test_colour_adds_nothing_but_colour(made):
    for result in made.everything():
        coloured = shown(result, force_terminal=True, color_system="standard")
        assert "\x1b[" in coloured
        assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == render(result, "table")
