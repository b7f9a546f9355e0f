"""What a saved baseline holds of each column."""

from collections.abc import Collection

from mmdcli.facts import Draft, Fact, draft, fact
from mmdcli.results.refset import SavedColumn
from mmdcli.stats.effects import all_counted
from mmdcli.stats.frame import Array
from mmdcli.stats.summary import Summary


def saved_columns(
    summary: Summary, limits: Array | None, blind: Collection[str] = ()
) -> tuple[Draft[SavedColumn], ...]:
    schema, profile = summary.schema, summary.profile
    values = [_numbers(*ends) for ends in zip(profile.low.tolist(), profile.high.tolist(), strict=True)]
    for i, counts in enumerate(profile.labels):
        values.append(fact("held.labels" if all_counted(summary, i) else "held.more", count=len(counts)))
    values += [fact("held.vectors", width=width) for width in schema.widths]
    return tuple(
        draft(
            SavedColumn,
            name=name,
            kind=schema.kinds[name],
            missing=float(profile.missing[i] / summary.rows),
            values=values[i],
            limit=None if limits is None else float(limits[i]),
            blind=name in blind,
        )
        for i, name in enumerate(schema.names)
    )


def _numbers(low: float, high: float) -> Fact:
    if low < high:
        return fact("held.numbers", examples={"ends": (low, high)})
    return fact("held.numbers", examples={"value": low}) if low == high else fact("held.none")
