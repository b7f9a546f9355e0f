"""Values that stand in for a column where a period has none, or has them at a level that no longer holds.

The gate holds a batch against the rows of earlier periods. With stand-ins those rows have every column at
its present level, and what was measured of each period at the time stays as it was.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmdcli.stats.frame import Array, Labels, Schema
from mmdcli.stats.summary import Profile, Summary

MISSED = 5  # rows that a label was due to have; if it has none, it is gone


class Column(NamedTuple):
    """All that a summary holds of one tested column."""

    values: Array | Labels
    missing: int
    infinite: int = 0
    low: float = np.nan
    high: float = np.nan
    counts: dict[str, int] | None = None


def with_stand_ins(
    period: Summary, schema: Schema, donor: Summary, names: Collection[str], rng: np.random.Generator
) -> Summary:
    """The period under `schema`, with values like the donor's in the columns `names`."""
    own, given = _columns(period), _columns(donor)
    columns = {
        name: _like(given[name], donor, own.get(name), period, rng) if name in names else own[name]
        for name in schema.names
    }
    numeric, categorical, vector = (
        [columns[name] for name in group] for group in (schema.numeric, schema.categorical, schema.vector)
    )
    sample = replace(
        period.sample,
        schema=schema,
        numbers=np.array([column.values for column in numeric], float).reshape(-1, len(period.sample)),
        labels=tuple(column.values for column in categorical if isinstance(column.values, Labels)),
        vectors=tuple(np.asarray(column.values) for column in vector),
    )
    profile: Profile = replace(
        period.profile,
        missing=np.array([column.missing for column in columns.values()], np.int64),
        infinite=np.array([column.infinite for column in numeric], np.int64),
        low=np.array([column.low for column in numeric], float),
        high=np.array([column.high for column in numeric], float),
        labels=tuple(column.counts or {} for column in categorical),
        sums={},
    )
    return Summary(period.rows, sample, profile)


def _columns(summary: Summary) -> dict[str, Column]:
    sample, profile = summary.sample, summary.profile
    columns = [
        *(
            Column(v, 0, *rest)
            for v, *rest in zip(sample.numbers, profile.infinite, profile.low, profile.high, strict=True)
        ),
        *(Column(v, 0, counts=counts) for v, counts in zip(sample.labels, profile.labels, strict=True)),
        *(Column(v, 0) for v in sample.vectors),
    ]
    named = zip(summary.schema.names, columns, profile.missing.tolist(), strict=True)
    return {name: column._replace(missing=missing) for name, column, missing in named}


def _like(
    given: Column, donor: Summary, own: Column | None, period: Summary, rng: np.random.Generator
) -> Column:
    """Each row keeps its rank in the column, and so its relations to the other columns."""
    scale, size = period.rows / donor.rows, len(period.sample)
    drawn = np.resize(rng.permutation(len(donor.sample)), size)
    if own and (old := _ranking(own.values)) is not None and (new := _ranking(given.values)) is not None:
        drawn[np.lexsort((rng.random(size), old))] = drawn[np.argsort(new[drawn], kind="stable")]
    values = given.values
    values = Labels(values.codes[drawn], values.names) if isinstance(values, Labels) else values[drawn]
    # One period lacks most rare labels by chance, so those stay known.
    rare = {label: n for label, n in ((own and own.counts) or {}).items() if n < MISSED * scale}
    counts = {label: round(n * scale) for label, n in (given.counts or {}).items() if round(n * scale)}
    rare = {label: n for label, n in rare.items() if label not in counts}
    room = 1 - sum(rare.values()) / period.rows
    counts = rare | {label: max(1, round(n * room)) for label, n in counts.items()}
    missing, infinite = round(given.missing * scale), round(given.infinite * scale)
    return Column(values, missing, infinite, given.low, given.high, counts)


def _ranking(values: Array | Labels) -> Array | None:
    """What to sort the rows by. Labels go by how common they are, and vectors have no order."""
    if isinstance(values, Labels):
        return np.append(np.argsort(np.argsort(-values.tally(), kind="stable")), np.nan)[values.codes]
    return values if values.ndim == 1 else None
