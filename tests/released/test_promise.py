"""Scripts and refsets made with a release get the answers that it gave."""

import pytest

from tests.released import f64a728, tables
from tests.released.answers import RELEASES, answer, differences, recorded, scripts

RECORDED = {name: one for release in RELEASES for name, one in recorded(release).items()}
SCRIPTS = {name: one for release in RELEASES for name, one in scripts(release).items()}

# Every key keeps its type. These may change their value, because a later release may say or see more.
WORDING = r"warnings|reason|advice|(findings|witness)\b.*|.*\.(reason|meaning|values)|columns\.histogram.*"
MORE_FAMILIES = r"columns\.p_value|families\.p_value"
WITHOUT_LIMITS = r"columns\.drift|families\.drift"
NEWER_GATE = r"rule|(columns|families)\.(limit|drift)|families\.effect|backtest\.(drift|columns)"


def free_values(name, released):
    result, free = released["json"] or {}, [WORDING, MORE_FAMILIES]
    if result.get("method") == "fused":
        free.append("p_value")
    if name not in f64a728.ON_SAVED_REFSETS and ("refset" in name or "by" in result):
        free += [NEWER_GATE, "format_version"]
    if "--key" in name:  # a note on the paired rows follows the others
        free.append("notes")
    if all(column.get("limit") is None for column in result.get("columns", ())):
        free.append(WITHOUT_LIMITS)
    return rf"json\.({'|'.join(free)})"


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


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_released_script_gets_its_answer(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    released = RECORDED[name]
    found = with_released_effects(answer(SCRIPTS[name]), released)
    assert list(differences(released, found, free_values(name, released))) == []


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
