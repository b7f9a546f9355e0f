"""A column's kind and role are decided once, and a refset keeps them."""

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.refset import container, format2
from mmdcli.refset.summaries import table_parts


def day(number, rows=120):
    rng = np.random.default_rng(number)
    return pd.DataFrame(
        {
            "at": pd.Timestamp("2024-03-01") + pd.to_timedelta(number + rng.random(rows), "D").round("s"),
            "order_id": number * rows + np.arange(rows) // 3,
            "price": rng.lognormal(size=rows),
            "dose": np.where(rng.random(rows) < 0.2, "<0.1", rng.random(rows).round(2).astype(str)),
            "zip": rng.choice(["01234", "98765", "00501"], rows),
            "note": [f"the parcel came on day {n}" for n in rng.integers(10**6, size=rows)],
        }
    )


DECIDED = {
    "at": ("dates", "by", "time"),
    "order_id": ("key", "watched", "id"),
    "price": ("numeric", "tested", None),
    "dose": ("numeric", "tested", "marked"),
    "zip": ("categorical", "tested", "code"),
    "note": ("text", "watched", "text"),
}


def decided(summary):
    return {name: (spec.kind, spec.role, spec.watched_as) for name, spec in summary.specs.items()}


@pytest.fixture(scope="module")
def saved():
    return mmdcli.build_refset(pd.concat(map(day, range(3))), by="at:day", keep=3, size=4)


def test_specs_outlive_the_periods_that_they_were_decided_on(saved, tmp_path):
    later = pd.concat(map(day, range(3, 6))).assign(zip="12345", order_id=np.arange(360))
    mmdcli.update_refset(saved, later).save(tmp_path / "a.refset")
    assert decided(mmdcli.load_refset(tmp_path / "a.refset").summary) == DECIDED


def test_specs_follow_a_rename_a_drop_and_an_addition(saved):
    batch = day(3).rename(columns={"dose": "amount"}).drop(columns="note").assign(post=day(4).zip)
    changed = mmdcli.update_refset(saved, batch, rename="dose=amount", accept="note,post")
    kept = {name: spec for name, spec in DECIDED.items() if name not in ("dose", "note")}
    assert decided(changed.summary) == kept | {"amount": DECIDED["dose"], "post": DECIDED["zip"]}
    assert all(spec.name == name for name, spec in changed.summary.specs.items())


@pytest.mark.parametrize(
    "columns", [["order_id", "price", "dose", "zip", "note", "at"], ["note", "order_id"]]
)
def test_a_file_without_specs_gets_those_that_it_would_have_had(columns):
    saved = mmdcli.build_refset(day(0)[columns], size=4)
    tree = container.unpack(saved.to_bytes())
    del tree["table"]["columns"]
    migrated = format2.from_tree(tree, table_parts(tree["table"]))["content"]
    assert decided(migrated) == decided(saved.summary)
    assert [migrated.specs[n].read_as for n in columns] == [saved.summary.specs[n].read_as for n in columns]
