"""Scripts written against release 0.2.0. Add to them, but never edit one to make it pass."""

import mmdcli
from tests.released.tables import deliveries

FORMAT = 2

# How the release saved tests/fixtures/format2_NAME.refset. It saved `days` and `bins` from `orders`.
_GATE = "refset build deliveries.csv --by at:day --keep 20 --size 8"
REFSETS = {
    "watched": "refset build deliveries.csv --size 16 --rule 'mass > 0' --key parcel_id -o {}",
    "gate": _GATE + " --rule 'mass > 0' -o {}",
    "operated": _GATE + " -o {0} && test {0} heavy_delivery.csv --update --exit-zero"
    " && refset accept {0} mass,fee --reason pounds && refset mute {0} zone --periods 2 --reason moving",
    "filtered": _GATE + " --where \"depot != 'east'\" -o {}",
    "weeks": "refset build week1.csv week2.csv week3.csv week4.csv --by file --size 8 -o {}",
    "vectors": "refset build vectors.parquet --size 16 -o {}",
}

_NEW = "refset build deliveries.csv --by at:day --size 8 -q -o new.refset && "

# The last line of each script is the one whose answer is kept.
ON_TABLES = [
    "test a.csv same.csv --json --same-within 0.4",
    "test a.csv same.csv --json --same-within 0.02",
    "test a.csv moved.csv --json --same-within 0.1",
    "test a.csv a.parquet --json --max-overlap 0.5",
    "test a.csv same.csv --json --max-overlap 0.5",
    "test a.csv same.csv --json --rule 'mass > 9' --rule 'zone < 9'",
    "test delivery.csv repeated_delivery.csv --json --key parcel_id --exclude at",
    "test long.csv west_moved.csv --json",
    "test long.csv west_moved.csv --json --segment depot",
    "test long.csv dearer.csv --json --target fee",
    "test a.csv stepped.csv --json --by day:day --exclude driver",
    "test deliveries.csv blank_delivery.csv --json",
    "test a.csv gaps.csv --json",
    "test a.csv sentinel.csv --json",
    "test a.csv new_depot.csv --json",
    "test a.csv renamed.csv --json",
    "test a.csv moved.jsonl --json",
    "test a.csv 'parcels.db#moved' --json",
    "test a.csv moved.csv --format prometheus --label team=post",
    "test a.csv same.csv --json --method exact --device cpu",
    "run --config jobs.toml --json",
    "run calm --config jobs.toml -o out.xml",
    _NEW + "test new.refset delivery.csv --update --json",
    _NEW + "test new.refset heavy_delivery.csv --update --json",
    _NEW + "test new.refset delivery.csv --update -q && refset show new.refset --json",
    _NEW + "refset mute new.refset mass,fee -q && test new.refset heavy_delivery.csv --json",
    _NEW + "refset update new.refset --rename mass=weight --json",
    _NEW + "refset update new.refset heavy_delivery.csv --accept mass,fee --reason pounds --json",
]

ON_SAVED_REFSETS = [
    *(f"refset show format2_{name}.refset --json" for name in (*REFSETS, "days", "bins")),
    "test format2_watched.refset delivery.csv --json",
    "test format2_watched.refset blank_delivery.csv --json",
    "test format2_watched.refset repeated_delivery.csv --json",
    "test format2_gate.refset delivery.csv --json",
    "test format2_gate.refset heavy_delivery.csv --json",
    "test format2_gate.refset blank_delivery.csv --json",
    "test format2_gate.refset shouted_delivery.csv --json",
    "test format2_operated.refset next_heavy_delivery.csv --json",
    "test format2_filtered.refset delivery.csv --json",
    "test format2_weeks.refset week5.csv --json",
    "test format2_vectors.refset vectors_same.parquet --json",
    "test format2_vectors.refset vectors_moved.parquet --json",
    "test format2_days.refset orders_day.parquet --json",
    "test format2_days.refset orders_bad_day.parquet --json",
    "test format2_bins.refset orders_moved.parquet --json",
    "refset update format2_gate.refset delivery.csv -o new.refset --json",
]


def mute_and_accept():
    gate = mmdcli.build_refset(deliveries(1, 16), by="at:day", size=8)
    gate.save("new.refset")
    assert mmdcli.compare("new.refset", deliveries(17, 17, 2.2), update=True).drift
    mmdcli.change_refset("new.refset", lambda old: mmdcli.accept_refset(old, ["mass", "fee"], reason="lb"))
    return mmdcli.mute_refset("new.refset", "zone", periods=2).describe()


def read_a_result():
    result = mmdcli.compare("long.csv", "west_moved.csv", rule=["zone > 0"])
    finding, (segment,) = result.findings[0], result.segments
    assert isinstance(finding, mmdcli.Finding)
    assert (finding.kind, finding.columns[0], finding.drift) == ("segment", "mass", True)
    assert isinstance(finding.message, str) and finding.figures["share"] > 0
    assert (segment.column, segment.label, result.rules[0].holds) == ("depot", "west", True)
    return result


CALLS = [mute_and_accept, read_a_result]
