"""The recipes that compare two tables pass a good one and fail each bad one, run as they are written."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mmdcli.cli.main import run

PAGE = (Path(__file__).parents[2] / "docs" / "sameness.md").read_text(encoding="utf-8")
ROWS = 4_000
NUMBERS = ["total", "rating", "weight", "distance"]


def orders(seed):
    rng = np.random.default_rng(seed)
    numbers = (rng.normal(size=(4, ROWS)) + rng.normal(size=ROWS) + 10).round(2)
    return pd.DataFrame(
        {
            "id": np.arange(ROWS) + seed * ROWS,
            "customer": [f"C{seed}{n:05}" for n in rng.integers(50_000, size=ROWS)],
            "at": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 126e6, ROWS), "s"),
            "area": rng.choice(["north", "south", "west"], ROWS),
            **dict(zip(NUMBERS, numbers, strict=True)),
        }
    )


OLD, FRESH = orders(0), orders(1)
TENTH = OLD.id % 10 == 0
RENAMED = OLD.assign(id=FRESH.id, customer=FRESH.customer)
MIGRATION = {
    "reordered": (OLD[::-1], None),
    "wrong ids": (OLD.assign(id=np.roll(OLD.id, 1)), "other rows' values"),
    "five hours": (OLD.assign(at=OLD["at"] + pd.Timedelta(hours=5)), "all 5 hours later"),
    "floored": (OLD.assign(rating=OLD.rating.mask(OLD.area == "north", OLD.rating // 1)), "area is north"),
    "a year lost": (OLD[OLD["at"].dt.year != 2021], "only where at is from 2021-01-01"),
    "one cell": (OLD.assign(total=OLD.total + 0.01 * (OLD.id == 7)), "1 of 4,000 paired rows differs"),
    "one row lost": (OLD[1:], "1 of 4,000 baseline rows has no partner"),
    "loaded twice": (pd.concat([OLD, OLD]), "id: the key is repeated in 4,000"),
    "a column lost": (OLD.drop(columns="customer"), "DIFFERENT"),
}
SPLIT = {
    "honest": (FRESH, None),
    "leaked rows": (FRESH.mask(TENTH, RENAMED), "10% of current rows are copies"),
    "leaked customers": (FRESH.assign(customer=FRESH.customer.mask(TENTH, OLD.customer)), "have a customer"),
    "by time": (FRESH.assign(at=FRESH["at"] + pd.Timedelta(days=1_461)), "--exclude at"),
    "one area missing": (FRESH[FRESH.area != "west"], "area moved"),
}
SYNTHETIC = {
    "faithful": (FRESH, None),
    "copied": (RENAMED, "are copies"),
    "memorised": (
        RENAMED.assign(**{name: OLD[name] + FRESH[name] / 1_000 for name in NUMBERS}),
        "near copies",
    ),
    "columns drawn apart": (FRESH.assign(total=np.roll(FRESH.total, 1)), "DIFFERENT"),
    "a mode lost": (FRESH[FRESH.area != "west"], "area moved"),
}
RECIPES = {
    "Sign off a migration": MIGRATION,
    "Check a train/test split": SPLIT,
    "Check synthetic data": SYNTHETIC,
}


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "case"), [(name, case) for name in RECIPES for case in RECIPES[name]])
def test_a_recipe(tmp_path, monkeypatch, capsys, recipe, case):
    monkeypatch.chdir(tmp_path)
    new, complaint = RECIPES[recipe][case]
    line = re.search(rf"^## {recipe}\n.*?^mmdcli (.*?)\n", PAGE, re.M | re.S)[1]
    for name, rows in zip(re.findall(r"\w+\.parquet", line), (OLD, new, orders(2)), strict=False):
        rows.to_parquet(name, index=False)
    code, message = run(shlex.split(line))
    said = " ".join(capsys.readouterr().out.split())
    assert code == (1 if complaint else 0), message or said
    assert (complaint or "SAME") in said
