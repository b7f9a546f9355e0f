"""What is known of a table after one read: exact counts and ranges, and a uniform sample of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmdcli.records import record
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Array, Frame, Labels, Schema
from mmdcli.stats.names import names_at
from mmdcli.stats.specs import ColumnSpec, Specs
from mmdcli.stats.watch import Contents, Distinct, Watch

PRESENT = "(present)"  # the one label of a stand-in
DIGEST = "digest"  # among a period's sums: that of its rows' hashes
MAX_PERIODS = 2_000  # in one input, and in a refset
MAX_LABELS = 10_000  # counted by name in a column; rarer ones are pooled
Span = tuple[float, float]  # a first and a last time, in seconds


def sample_rows(schema: Schema) -> int:
    """Rows in a table's sample: 65,536 up to 20 columns, then fewer, so that memory stays bounded."""
    width = max(schema.width, 1)
    return min(65_536, max(65_536 * 20 // width, min(4_096, 8_192_000 // width)))


class Sums(NamedTuple):
    """The state of a metric."""

    columns: tuple[str, ...]
    values: Array


def spanning(spans: Sequence[Span]) -> Span:
    return float(np.min(spans)), float(np.max(spans))


def added(a: Mapping[str, Sums], b: Mapping[str, Sums]) -> dict[str, Sums]:
    """The states that both have."""
    both = (name for name, own in a.items() if name in b and b[name].columns == own.columns)
    return {name: Sums(a[name].columns, a[name].values + b[name].values) for name in both}


@record
class Profile:
    """Exact figures over every row: the states of the metrics. Those that others read too have a field."""

    missing: Array  # rows, for each of the schema's names
    infinite: Array  # this and the next two: for each numeric column
    low: Array  # smallest finite value; NaN if there is none
    high: Array
    labels: tuple[dict[str, int], ...]  # rows by label, for each categorical column; at most MAX_LABELS
    # These are added once the reading is done, and do not depend on the schema.
    watched: Mapping[str, Watch] = field(default_factory=dict)
    copies: Distinct | None = None  # of whole rows, ids and times included; only where there are periods
    contents: Contents | None = None  # a refset with periods has none
    census: Census | None = field(default=None, kw_only=True)  # of a panel
    sums: Mapping[str, Sums] = field(default_factory=dict)  # by metric
    times: Span = (np.nan, np.nan)  # of a period: its first and last, on the periods' clock
    stretches: tuple[Span, ...] = ()  # of those, if it came in pieces: there may be more rows between them
    covered: tuple[float, float] = (np.nan, np.nan)  # of a period: where in it the rows begin and end, 0 to 1
    specs: Mapping[str, ColumnSpec] = field(default_factory=dict)  # read them through `Summary.specs`
    drawn: Frame | None = None  # the watched columns of a few uniform rows, as written; never saved

    @staticmethod
    def of(frame: Frame) -> "Profile":
        numbers = frame.numbers
        low, high = numbers.min(axis=1, initial=np.inf), numbers.max(axis=1, initial=-np.inf)
        missing, infinite = np.zeros((2, len(numbers)), np.int64)
        for i in np.flatnonzero(~(np.isfinite(low) & np.isfinite(high))):
            finite = numbers[i][np.isfinite(numbers[i])]
            missing[i] = np.isnan(numbers[i]).sum()
            infinite[i] = len(frame) - len(finite) - missing[i]
            low[i], high[i] = (finite.min(), finite.max()) if len(finite) else (np.nan, np.nan)
        others = [(column.codes < 0).sum() for column in frame.labels]
        others += [np.isnan(vector).all(axis=1).sum() for vector in frame.vectors]
        labels = tuple(map(_counted, frame.labels))
        return Profile(np.concatenate([missing, np.array(others, np.int64)]), infinite, low, high, labels)

    def merge(self, other: "Profile") -> "Profile":
        return Profile(
            self.missing + other.missing,
            self.infinite + other.infinite,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            tuple(map(_added, self.labels, other.labels)),
            sums=added(self.sums, other.sums),
            times=spanning([self.times, other.times]),
        )


@record
class Summary:
    rows: int
    sample: Frame  # uniform and in random order, so that its first k rows are a uniform sample too
    profile: Profile

    @staticmethod
    def of(frame: Frame, rng: np.random.Generator) -> "Summary":
        """Of a table that is held whole."""
        return Summary(len(frame), frame.take(rng.permutation(len(frame))), Profile.of(frame))

    @property
    def schema(self) -> Schema:
        return self.sample.schema

    @cached_property
    def specs(self) -> Specs:
        """Of the columns that it has now. Plain arrays are given none, and are tested as they are."""
        schema, watched = self.schema, self.profile.watched
        widths = dict(zip(schema.vector, schema.widths, strict=True))
        plain = {
            name: ColumnSpec(name, kind, width=widths.get(name, 1)) for name, kind in schema.kinds.items()
        }
        return plain | {
            name: spec
            for name, spec in self.profile.specs.items()
            if spec.read_as == schema.kinds.get(name)
            and (spec.read_as or not spec.watched_as or name in watched)
        }

    def with_specs(self, specs: Mapping[str, ColumnSpec]) -> "Summary":
        return replace(self, profile=replace(self.profile, specs=specs))

    def with_census(self, census: Census | None) -> "Summary":
        return (
            self
            if census is self.profile.census
            else replace(self, profile=replace(self.profile, census=census))
        )

    def at(self, position: float) -> "Summary":
        """As the period at this place in a history."""
        census = self.profile.census
        return self.with_census(census and replace(census, position=position))

    @property
    def whole(self) -> bool:
        """The sample holds every row."""
        return len(self.sample) == self.rows

    @property
    def time_columns(self) -> set[str]:
        """The numeric columns whose numbers are seconds since 1970."""
        return {
            name for name, watch in self.profile.watched.items() if watch.span and name in self.schema.numeric
        }

    @property
    def independent(self) -> float:
        """The share of its rows that count as independent: under --group, one a group."""
        groups = self.sample.groups
        return 1.0 if groups is None else len(np.unique(groups)) / len(groups)

    def select(self, schema: Schema) -> "Summary":
        """The same table, with only the columns of `schema`."""
        if schema == self.schema and type(self) is Summary:
            return self
        numeric, profile = self.schema.positions(schema, "numeric"), self.profile
        return Summary(
            self.rows,
            self.sample.select(schema),
            replace(
                profile,
                missing=profile.missing[self.schema.positions(schema, "names")],
                infinite=profile.infinite[numeric],
                low=profile.low[numeric],
                high=profile.high[numeric],
                labels=tuple(profile.labels[i] for i in self.schema.positions(schema, "categorical")),
            ),
        )


def pooled_specs(summaries: Sequence[Summary]) -> Specs:
    """A column stays what the first of them took it for."""
    specs: Specs = {}
    for summary in summaries:
        if not summary.profile.specs.keys() <= specs.keys():
            specs |= {name: spec for name, spec in summary.profile.specs.items() if name not in specs}
    return specs


def pooled_sample(summaries: list[Summary], rows: int, rng: np.random.Generator) -> Frame:
    """A uniform sample of all tables' rows together, in random order: a fit on it is blind to labels."""
    sizes = np.array([summary.rows for summary in summaries])
    total = int(sizes.sum())
    draws = rng.choice(total, min(rows, total), replace=False)
    owner = np.searchsorted(np.cumsum(sizes), draws, side="right")
    for i, summary in enumerate(summaries):  # stop at the first draw that a sample cannot supply
        beyond = np.flatnonzero(owner == i)[len(summary.sample) :]
        owner = owner[: beyond[0]] if len(beyond) else owner
    counts = np.bincount(owner, minlength=len(sizes))
    pooled = Frame.concat([s.sample.take(slice(count)) for s, count in zip(summaries, counts, strict=True)])
    return pooled.take(rng.permutation(len(pooled)))


def _counted(column: Labels) -> dict[str, int]:
    return _most_counted(column.names, column.tally())


def _added(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
    both = first | second | {name: first[name] + second[name] for name in first.keys() & second.keys()}
    return (
        both if len(both) <= MAX_LABELS else _most_counted(list(both), np.fromiter(both.values(), np.int64))
    )


def _most_counted(names: Sequence[str], counts: Array) -> dict[str, int]:
    """Of equal counts, the earlier stay. To choose by name would take most of a survey's time."""
    kept = np.flatnonzero(counts)
    if len(kept) > MAX_LABELS:
        kept = np.argsort(-counts, kind="stable")[:MAX_LABELS]
    return dict(zip(names_at(names, kept), counts[kept].tolist(), strict=True))
