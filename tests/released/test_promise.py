"""Scripts and refsets made with a release get the answers that it gave."""

import pytest

from tests.released import tables
from tests.released.answers import RELEASES, answer, differences, recorded, scripts

RECORDED = {name: one for release in RELEASES for name, one in recorded(release).items()}
SCRIPTS = {name: one for release in RELEASES for name, one in scripts(release).items()}

# Every key keeps its type. These may change their value, because a later release may say or see more.
WORDING = (
    r"warnings|reason|advice|(findings|notes|witness|bands|commands)\b.*|.*\.(reason|meaning|values|message)"
    r"|columns\.histogram.*"
)
MORE_FAMILIES = r"columns\.p_value|families\.p_value"
WITHOUT_LIMITS = r"columns\.drift|families\.drift"
NEWER_GATE = (
    r"rule|(columns|families)\.(limit|drift)|families\.(effect|sees)|backtest\.(drift|columns)|detectable_effect"
    r"|(settings\.)?permutations"
)
# The blanks of a watched column now have the figures of any other column's, as the changelog announces.
ANNOUNCED = tuple(f"json.findings.figures.{key} is gone" for key in ("of", "holds", "shares"))
# A gate no longer permutes this family unless asked. The released schema allows a null there.
ANNOUNCED += ("json.families.p_value: 0.001 became None (residuals)",)
# These were the MMD² of Nyström features alone. The first two are of the same rows, and now agree.
CORRECTED_MMD2 = {
    "test bins.refset orders_moved.parquet --json": 0.03863591,
    "test format2_bins.refset orders_moved.parquet --json": 0.03861535,
    "test format2_operated.refset next_heavy_delivery.csv --json": -0.00215039,
}


def free_values(name, released):
    result, free = released["json"] or {}, [WORDING, MORE_FAMILIES]
    if result.get("rule") == "rule":  # the release gave this figure of "no drift" under a broken rule too
        free.append("detectable_effect")
    if result.get("method") == "fused":
        free.append("p_value")
    if result.get("by") or any(family.get("limit") for family in result.get("families", ())):
        free.append(NEWER_GATE)
    if not any(name in release.ON_SAVED_REFSETS for release in RELEASES.values()) or "update" in name:
        free.append("format_version")
    if all(column.get("limit") is None for column in result.get("columns", ())):
        free.append(WITHOUT_LIMITS)
    return rf"json\.(jobs\.result\.)?({'|'.join(free)})"


def with_released_effects(found, released):
    """Ids, times and forms now have bounds too, which are listed among the others."""
    if bounded := (released["json"] or {}).get("equivalence"):
        now = found["json"]["equivalence"]
        effects = {(e["kind"], *e["columns"]): e for e in now["effects"] if not e["aspect"]}
        now["effects"] = [effects.get((e["kind"], *e["columns"])) for e in bounded["effects"]]
    return found


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    tables.write(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", SCRIPTS, ids=lambda name: name[-100:])
def test_a_released_script_gets_its_answer(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    released = RECORDED[name]
    if name in CORRECTED_MMD2:
        released = released | {"json": released["json"] | {"mmd2": CORRECTED_MMD2[name]}}
    found = with_released_effects(answer(SCRIPTS[name]), released)
    changed = differences(released, found, free_values(name, released))
    assert [one for one in changed if not one.startswith(ANNOUNCED)] == []


@pytest.mark.parametrize(
    "change",
    [{"drift": False}, {"mmd2": 0.0}, {"p_value": "0.001"}, {"columns": []}, {"bandwidth": []}, {"rows": {}}],
)
def test_a_changed_answer_is_noticed(change):
    name = "test periods.refset bad_day.csv --json"
    released = RECORDED[name]
    assert list(
        differences(released, released | {"json": released["json"] | change}, free_values(name, released))
    )
