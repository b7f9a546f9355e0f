"""--hide-rows, tried with marker values in every kind of finding and warning, in every format."""

import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mmdcli
from mmdcli.cli.main import run
from mmdcli.facts import draft, fact
from mmdcli.report import render
from mmdcli.report.formats import supported
from mmdcli.report.results import worded
from mmdcli.results.comparison import ExampleRow

WORD, NUMBER, ROWS = "Xyzzy", 987_654_321, 400
MARKER = re.compile(r"xyzzy|9\.?87,?654,?321", re.IGNORECASE)


def normal(rng):
    return rng.normal(size=ROWS)


def labels(*names, p=None):
    return lambda rng: rng.choice(names, ROWS, p=p)


def planted(share, among=normal):
    return lambda rng: np.where(rng.random(ROWS) < share, NUMBER, among(rng))


def always(value):
    return lambda rng: [value] * ROWS


def near(offset, scale, rows=ROWS):
    """Whole numbers whose median is the marker plus the offset."""
    return lambda rng: NUMBER + offset + np.rint(scale * np.tan(np.linspace(-1, 1, rows + 1)))


def wide(rng):
    return NUMBER * rng.uniform(0.5, 1.5, ROWS)


CASES = {
    "new label": ("new_labels", labels("a", "b"), labels("a", "b", WORD)),
    "lost label": ("lost_labels", labels("a", "b", WORD), labels("a", "b")),
    "label's share": ("share", labels("a", WORD, p=[0.8, 0.2]), labels("a", WORD)),
    "label takes over": ("constant", labels("a", WORD), always(WORD)),
    "other constant label": ("constant", always("a"), always(WORD)),
    "other constant number": ("constant", always(NUMBER), always(1)),
    "becomes constant": ("constant", wide, always(NUMBER)),
    "no longer constant": ("constant", always(NUMBER), wide),
    "sentinel": ("range", normal, planted(0.1)),
    "usual range": ("range", near(-16, 10), lambda rng: near(-16, 10)(rng) * rng.choice([1, 2], ROWS + 1)),
    "default": ("spike", wide, planted(0.4, wide)),
    "few values": ("spike", labels(0, NUMBER, p=[0.8, 0.2]), labels(0, NUMBER)),
    "median": ("shift", near(-5, 4), near(0, 4)),
    "median of a unit": ("unit", near(0, 1e8), lambda rng: near(0, 1e8)(rng) * 1_000),
    "middle 80%": ("spread", near(-10, 3), near(-10, 10)),
    "emptied": ("null_rate", planted(0.5, wide), always(np.nan)),
    "infinite": ("infinities", planted(0.5, wide), labels(np.inf, NUMBER, 1.0)),
    "words for numbers": ("schema", planted(0.5), always(WORD)),
}


def reports(result):
    return "".join(render(result, name) for name in supported("test"))


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_no_format_shows_a_marker(name):
    kind, *draws = CASES[name]
    rng = np.random.default_rng(0)
    before, after = (
        pd.DataFrame({"x": draw(rng)}).assign(y=lambda t: rng.normal(size=len(t))) for draw in draws
    )
    shown, hidden = (mmdcli.compare(before, after, hide_rows=hide, permutations=99) for hide in (False, True))
    assert kind in [finding.kind for finding in hidden.findings]
    assert [(f.kind, f.figures.keys()) for f in shown.findings] == [
        (f.kind, f.figures.keys()) for f in hidden.findings
    ]
    assert not any(finding.examples for finding in hidden.findings)
    assert MARKER.search(reports(shown))
    assert not MARKER.search(reports(hidden))


@pytest.mark.slow
@pytest.mark.parametrize("against", ["table", "refset", "periods"])
def test_warnings_show_no_marker_on_either_stream(tmp_path, capsys, against):
    rng = np.random.default_rng(0)
    old, new, baseline = (str(tmp_path / name) for name in ("old.csv", "new.csv", "old.refset"))
    table = pd.DataFrame({"x": normal(rng), "y": normal(rng), "z": "a", "day": np.arange(ROWS) % 5})
    table.to_csv(old, index=False)
    stray = table.astype(object).assign(y=WORD)
    stray.loc[7, ["x", "z"]] = WORD, "Total"
    stray.to_csv(new, index=False)
    if against == "table":
        baseline = old
    else:
        mmdcli.build_refset(old, by="day" if against == "periods" else None).save(baseline)

    def printed(*flags):
        assert run(["test", baseline, new, "--permutations", "99", *flags])[0] == 1
        return "".join(capsys.readouterr())

    assert f"'{WORD}'" in printed()
    for name in supported("test"):
        assert not re.search(f"{WORD}|Total", printed("--hide-rows", "--format", name))


def printed(capsys, *args, code=1):
    """On both streams and in the error: with the rows, and in every format without them."""

    def once(*flags):
        ended, message = run(["test", *map(str, args), "--permutations", "199", *flags])
        assert ended == code, message
        return "".join([*capsys.readouterr(), message or ""])

    return once("--json"), "".join(once("--hide-rows", "--format", name) for name in supported("test"))


def write_objects(path, objects):
    rows = [{"x": i % 7, "votes": own} for i, own in enumerate(objects)]
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif path.suffix == ".csv":
        pd.DataFrame(rows).assign(votes=list(map(json.dumps, objects))).to_csv(path, index=False)
    else:
        kind = pa.map_(pa.string(), pa.int64()) if path.suffix == ".pq" else None
        pq.write_table(pa.table({"x": [row["x"] for row in rows], "votes": pa.array(objects, kind)}), path)
    return path


KEYED = {
    "one address": lambda user, n: {f"{WORD}@mail.example": n},
    "names": lambda user, n: {f"{WORD}{user}": n},
    "records by name": lambda user, n: {f"{WORD}{user}": {"up": n, "why": "fair"}},
    "within a record": lambda user, n: {"round": user % 2, "by": {f"{WORD}{user}": n}},
    "within a list": lambda user, n: [{f"{WORD}{user}": n}],
}


@pytest.mark.parametrize(
    ("shape", "suffix"),
    [
        *((shape, suffix) for shape in KEYED for suffix in ("jsonl", "csv")),
        ("names", "parquet"),
        ("names", "pq"),
    ],
)
@pytest.mark.slow
def test_keys_that_are_data_are_no_names(tmp_path, capsys, shape, suffix):
    rng = np.random.default_rng(0)
    old, same, higher = (
        write_objects(
            tmp_path / f"{i}.{suffix}",
            [KEYED[shape](user, n + more) for user, n in rng.integers(0, 5, (ROWS, 2)).tolist()],
        )
        for i, more in enumerate([0, 0, 3])
    )
    saved = mmdcli.build_refset(old, size=20)
    assert not mmdcli.compare(saved, same, permutations=199).drift
    for baseline in (old, saved):
        result = mmdcli.compare(baseline, higher, hide_rows=True, permutations=199)
        assert result.drift
        assert all(finding.columns[0].startswith("votes") for finding in result.findings)
        assert not MARKER.search(reports(result))
    assert capsys.readouterr() == ("", "")


def test_keys_that_begin_late(tmp_path):
    path = write_objects(tmp_path / "t.jsonl", [None] * 2_000 + [{f"{WORD}{n % 5}": 1} for n in range(ROWS)])
    assert not MARKER.search(reports(mmdcli.compare(path, path, hide_rows=True, permutations=19)))


@pytest.mark.slow
def test_new_keys_are_shown_only_with_the_rows(tmp_path, capsys):
    old, new = (
        write_objects(tmp_path / f"{i}.jsonl", [{f"{name}{n % 5}": 1} for n in range(ROWS)])
        for i, name in enumerate(["ann", WORD])
    )
    shown, hidden = printed(capsys, old, new)
    assert MARKER.search(shown)
    assert not MARKER.search(hidden)


@pytest.mark.slow
def test_the_label_of_a_segment(tmp_path, capsys):
    rng = np.random.default_rng(0)
    for name, shift in (("old", 0), ("new", 3)):
        area = rng.choice([WORD, "b", "c", "d"], 4 * ROWS)
        rows = pd.DataFrame({"area": area, "x": rng.normal(size=len(area)) + shift * (area == WORD)})
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    shown, hidden = printed(capsys, tmp_path / "old.csv", tmp_path / "new.csv")
    assert any(WORD in finding["message"] for finding in json.loads(shown)["findings"])
    assert not MARKER.search(hidden)


@pytest.mark.parametrize(
    ("last_line", "flags", "code"), [("(7 rows)", [], 1), ("1,2,3", [], 2), ("", ["--by", "file"], 1)]
)
@pytest.mark.slow
def test_the_values_in_the_names_of_folders(tmp_path, capsys, last_line, flags, code):
    rng = np.random.default_rng(0)
    for folder in ("old/area=a", "old/area=b", "new/area=a", f"new/area={WORD} b"):
        (tmp_path / folder).mkdir(parents=True)
        rows = pd.DataFrame({"x": normal(rng) + (WORD in folder), "y": normal(rng)}).to_csv(index=False)
        (tmp_path / folder / "part.csv").write_text(rows + last_line * (WORD in folder))
    shown, hidden = printed(capsys, tmp_path / "old", tmp_path / "new", *flags, code=code)
    assert MARKER.search(shown)
    assert not MARKER.search(hidden)


def test_examples_are_withheld_at_any_depth():
    condition = fact("where.label", "x", place=2, examples={"label": WORD})
    row = draft(ExampleRow, {"values": {"x": WORD}}, row=7)
    result = draft(
        dict, findings=(fact("joint", conditions=(condition,), before=0.1, after=0.5),), rows=(row,)
    )
    assert repr(worded(result)).count(WORD) == 3
    assert WORD not in repr(worded(result, hide_rows=True))
    assert "as at x label 2 (10% → 50% of rows)" in worded(result, hide_rows=True)["findings"][0].message
