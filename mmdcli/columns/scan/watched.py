"""What a survey keeps of the watched columns: a few rows as text, and exact counts of gaps and repeats."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mmdcli.columns.rules.keys import key_text
from mmdcli.columns.scan import sample
from mmdcli.columns.scan.contents import Pile, row_hashes, time_hashes
from mmdcli.columns.scan.parts import Block
from mmdcli.columns.scan.plan import Plan
from mmdcli.columns.scan.sample import Sample
from mmdcli.metrics.panels import census_of
from mmdcli.metrics.watched.kinds import KINDS
from mmdcli.records import record
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.typed import Cells, absent, cells, value_hashes, written_labels
from mmdcli.stats.census import BETWEEN, Census
from mmdcli.stats.frame import Array, Frame, Labels, Schema, rows_by_label
from mmdcli.stats.specs import at_precision
from mmdcli.stats.watch import MAX_LEVELS, Distinct

WATCHED_ROWS = 8_192
PERIOD_VALUES = 1_024  # whose repeats are counted in each period


@record
class Exact:
    """Over every row of a table or a period."""

    missing: dict[str, int]
    distinct: dict[str, Distinct]
    copies: Distinct | None  # of whole rows
    most: int
    census: Census | None
    digest: int = 0  # the sum of the rows' hashes, cut to 32 bits each

    def merge(self, other: "Exact") -> "Exact":
        def both(a: Distinct, b: Distinct) -> Distinct:
            return Distinct.pooled([a, b]).thinned(self.most)

        return Exact(
            {name: count + other.missing[name] for name, count in self.missing.items()},
            {name: both(values, other.distinct[name]) for name, values in self.distinct.items()},
            self.copies and other.copies and both(self.copies, other.copies),
            self.most,
            other.census if self.census is None or other.census is None else self.census.merge(other.census),
            self.digest + other.digest,
        )


@record
class WatchedSample:
    sample: Sample
    exact: dict[str | None, Exact]  # by period, and under None for the whole
    pile: Pile | None  # of the rows' contents

    @staticmethod
    def of(
        plan: Plan, block: Block, read: Mapping[str, Cells], keys: Array, frame: Frame, at_least: int
    ) -> "WatchedSample":
        columns, periods = {name: read[name] for name in plan.watched}, rows_by_label(frame.periods)
        rows = sample.candidates(keys, WATCHED_ROWS, at_least) if columns else np.arange(0)
        rows = rows[sample.smallest(keys[rows], WATCHED_ROWS)]
        if columns and periods:
            quota = sample.period_rows(WATCHED_ROWS, len(periods))
            rows = np.union1d(
                rows, np.concatenate([r[sample.smallest(keys[r], quota)] for r in periods.values()])
            )
        drawn_cells = (cells(arrow.take(block.columns[name], rows), block.piece.style) for name in columns)
        drawn = Frame(
            Schema(categorical=tuple(columns)),
            np.empty((0, len(rows))),
            tuple(map(written_labels, drawn_cells)),
            (),
            frame.index[rows],
            periods=frame.periods and Labels(frame.periods.codes[rows], frame.periods.names),
        )
        missing = {name: absent(column) for name, column in columns.items()}
        counted = [name for name, kind in plan.watched.items() if KINDS[kind].repeats]
        hashes = {name: _cell_hashes(columns[name]) for name in counted}
        whole_rows = whole_row_hashes(plan, read, frame, hashes) if plan.copies else None
        pile = None
        if plan.contents:
            held = _content_hashes(plan, at_precision(frame, plan.specs), columns, missing, hashes)
            pile = Pile.of(held, keys, at_least, plan.hashes)

        names = None if plan.census is None else _entities([read[name] for name in plan.census.entity])

        def census(rows: Array | slice) -> Census | None:
            if plan.census is None or names is None:
                return None
            return census_of(plan.census, arrow.take(names, np.arange(len(frame))[rows]), frame.take(rows))

        def exact(rows: Array | slice, most: int) -> Exact:
            return Exact(
                {name: int(np.count_nonzero(flags[rows])) for name, flags in missing.items()},
                {
                    name: Distinct.of(hashes[name][rows][~missing[name][rows]]).thinned(most)
                    for name in counted
                },
                None if whole_rows is None else Distinct.of(whole_rows[rows]).thinned(most),
                most,
                census(rows),
                0 if whole_rows is None else int((whole_rows[rows] >> np.uint64(32)).sum()),
            )

        by_period: dict[str | None, Exact] = {
            name: exact(own, PERIOD_VALUES) for name, own in periods.items()
        }
        return WatchedSample(
            Sample(WATCHED_ROWS, (drawn,), (keys[rows],)),
            {None: exact(slice(None), MAX_LEVELS), **by_period},
            pile,
        )

    def merge(self, other: "WatchedSample") -> "WatchedSample":
        exact = {n: self.exact[n].merge(e) if n in self.exact else e for n, e in other.exact.items()}
        return WatchedSample(
            self.sample.merge(other.sample),
            self.exact | exact,
            self.pile and other.pile and self.pile.merge(other.pile),
        )

    def beside(self, other: "WatchedSample") -> "WatchedSample":
        """With the columns of another finished sample of the same rows."""
        ours, theirs = self.frame, other.frame
        if ours.labels:
            labels = dict(
                zip(ours.schema.names + theirs.schema.names, ours.labels + theirs.labels, strict=True)
            )
            theirs = replace(theirs, schema=Schema(categorical=tuple(labels)), labels=tuple(labels.values()))
        exact = {
            name: replace(e, missing=e.missing | more.missing, distinct=e.distinct | more.distinct)
            for name, e in self.exact.items()
            if (more := other.exact[name])
        }
        return WatchedSample(replace(other.sample, frames=(theirs,)), exact, self.pile)

    @property
    def frame(self) -> Frame:
        """Of a finished sample. The first rows are uniform, as are the first of each period."""
        return self.sample.frames[0]


def whole_row_hashes(
    plan: Plan, read: Mapping[str, Cells], frame: Frame, known: Mapping[str, Array]
) -> Array:
    """A row is the same however its times are stored. `known` are some columns' hashes."""

    def hashes(name: str, kind: str) -> Array:
        if kind in ("time", "span"):
            return time_hashes(read[name])
        return known[name] if name in known else _cell_hashes(read[name])

    watched = {
        name: hashes(name, kind)
        for name, kind in plan.watched.items()
        if KINDS[kind].repeats or name not in plan.converted
    }
    return row_hashes(frame, frame.schema.names, watched)


def _cell_hashes(column: Cells) -> Array:
    return np.where(absent(column), np.uint64(0), value_hashes(column))


def _entities(columns: list[Cells]) -> pa.Array:
    """Each row's name. A part that is missing is empty."""
    blank, between = arrow.strings(["", BETWEEN])
    parts = (pc.if_else(arrow.from_flags(own.missing()), blank, key_text(own)) for own in columns)
    return pc.binary_join_element_wise(*parts, between)


def _content_hashes(
    plan: Plan,
    frame: Frame,
    columns: Mapping[str, Cells],
    missing: Mapping[str, Array],
    hashed: Mapping[str, Array],
) -> Array:
    def hashes(name: str, how: str) -> Array:
        if how == "written" and name in hashed:
            return hashed[name]
        return np.where(
            missing[name], np.uint64(0), (time_hashes if how == "time" else value_hashes)(columns[name])
        )

    others = {name: hashes(name, how) for name, how in plan.contents.items() if how != "read"}
    return row_hashes(frame, plan.contents.keys() - others.keys(), others)
