"""A year of a real table through the one cron line."""

from pathlib import Path

import pytest

import mmdcli
from benchmarks import year


@pytest.mark.slow
def test_a_gate_that_lived_through_a_year_is_as_sharp_as_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exports = year.TUNED["bikes"]().exports()
    nights = year.replay(exports)

    def alerts_on(column, weeks):
        return [column in nights[week].alerted for week in weeks]

    assert all(alerts_on("hum", year.INCIDENT))
    assert [week for week, night in enumerate(nights) if "missing" in night.measures] == [*year.INCIDENT]
    planned = {*year.INCIDENT, year.NEW_UNIT, year.NEW_UNIT + 1, year.RENAMED}
    assert sum(bool(night.alerted) for week, night in enumerate(nights) if week not in planned) <= 3
    assert alerts_on("temp", range(year.NEW_UNIT, year.NEW_UNIT + 4)) == [True, True, False, False]
    assert alerts_on("total", [year.RENAMED, year.RENAMED + 1]) == [True, False]
    assert not any(alerts_on("casual", [*year.MUTED, year.MUTED.stop]))
    assert nights[year.KILLED].killed and not list(Path().glob("*.lock"))
    assert len({name for night in nights for name in night.recorded}) == year.WEEKS
    assert max(night.size for night in nights) < 1.25 * nights[0].size

    shown = mmdcli.load_refset("bikes.refset").describe()
    assert not shown.muted and {entry.kind for entry in shown.log} == {"alert", "accept", "rename", "mute"}
    lived, fresh = year.sharpness(exports)
    assert lived.keys() == fresh.keys()
    # A column that was muted has fewer weeks to go by, which may cost it a rung.
    behind = {(fault, name): lived[fault, name] - rung for (fault, name), rung in fresh.items()}
    assert not {key: rungs for key, rungs in behind.items() if rungs > (key[1] == "casual")}
