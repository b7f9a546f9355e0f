"""One column under two spellings, or under two names."""

import numpy as np
import pandas as pd
import pytest

import mmdcli

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"net share": RNG.normal(size=200), "size": RNG.normal(50, 5, 200)})


def baselines(table=TABLE, **options):
    return table, mmdcli.build_refset(table, size=4, **options)


def schema_findings(result):
    return {finding.columns for finding in result.findings if finding.kind == "schema"}


@pytest.mark.parametrize("spelled", ["net_share", "Net-Share", "NetShare", "net  share", "net_-_share"])
def test_other_separators_match_with_a_notice(spelled):
    for baseline in baselines():
        result = mmdcli.compare(baseline, TABLE.rename(columns={"net share": spelled}), permutations=19)
        assert not result.drift and result.overlap == 1
        assert any(f"{spelled} as net share" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["a b", "a_b"], ["a-b"]),
        (["a b"], ["a_b", "a-b"]),
        (["x_1_1"], ["x_11"]),
        (["-1"], ["1"]),
    ],
)
def test_an_ambiguous_name_matches_nothing(read, before, after):
    inputs = read(*(TABLE.assign(**dict.fromkeys(names, 1.5)) for names in (before, after)))
    assert inputs.schema.names == tuple(TABLE)


def test_an_exact_name_goes_first(read):
    before, after = (TABLE.assign(**{"a b": 1.5, name: 2.5}) for name in ("a_b", "a-b"))
    inputs = read(before, after)
    assert not inputs.mismatches and inputs.datasets[1].summary.profile.low[-2:].tolist() == [1.5, 2.5]


def test_flags_and_saved_exclusions_take_either_spelling():
    respelled = TABLE.rename(columns={"net share": "net_share"})
    assert len(mmdcli.compare(TABLE, respelled, exclude="net_share", permutations=19).columns) == 1
    saved = mmdcli.build_refset(TABLE, exclude="net share", size=4)
    assert not mmdcli.compare(saved, respelled, permutations=19).drift


@pytest.mark.parametrize("rename", [{"size": "area"}, {"size": "net share", "net share": "size"}])
def test_a_renamed_column_is_compared_under_its_old_name(rename):
    moved = TABLE.assign(size=TABLE["size"] + 5).rename(columns=rename)
    for baseline in baselines():
        same = mmdcli.compare(baseline, TABLE.rename(columns=rename), rename=rename, permutations=19)
        assert not same.drift and same.overlap == 1
        result = mmdcli.compare(baseline, moved, rename=rename, permutations=99)
        assert [c.name for c in result.columns if c.drift] == ["size"] and not schema_findings(result)


@pytest.mark.parametrize(
    ("rename", "message"),
    [
        ("sise=area", "the baseline has no column 'sise'. Did you mean 'size'"),
        ("size=aera", "has no column 'aera'. Did you mean 'area'"),
        ("net share=area", "two columns of .* the name 'net share'"),
    ],
)
def test_a_wrong_rename_is_refused(rename, message):
    with pytest.raises(mmdcli.InputError, match=message):
        mmdcli.compare(TABLE, TABLE.rename(columns={"size": "area"}), rename=rename)


def test_the_flag_does_no_harm_once_a_refset_has_followed_the_column():
    saved = mmdcli.build_refset(TABLE.assign(week=np.arange(200) // 50), by="week", size=4)
    followed, batch = mmdcli.update_refset(saved, rename="size=area"), TABLE.rename(columns={"size": "area"})
    for baseline in (saved, followed):
        assert not schema_findings(mmdcli.compare(baseline, batch, rename="size=area", permutations=19))
