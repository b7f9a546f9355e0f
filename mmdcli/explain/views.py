"""One column of both tables, as numbers or as labels: what histograms, findings and regions are made from."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from mmdcli.facts import Fact, fact, rounded
from mmdcli.records import record
from mmdcli.stats.effects import aligned_counts, worth_ordering
from mmdcli.stats.encoding import LARGEST
from mmdcli.stats.frame import Array, Labels
from mmdcli.stats.summary import Summary

CLEAR = 3.0  # standard errors by which two shares must differ before the difference is a finding
FAINT = 2.0  # the z that will do where the test has found drift and nothing clearer accounts for it
CROWD = 10  # the median of fewer values says little, and gives a row away
VECTOR_CELLS = 1 << 20  # of each table, to describe one vector column
SHIFT, LENGTH, DISTANCE = "position along the shift", "length", "distance from the centre"


def share_score(hits_a: Any, total_a: float, hits_b: Any, total_b: float) -> Any:
    """The two-proportion z, positive where b has the larger share; 0 where neither share can differ."""
    total_a, total_b = max(total_a, 1), max(total_b, 1)
    pooled = (hits_a + hits_b) / (total_a + total_b)
    variance = pooled * (1 - pooled) * (1 / total_a + 1 / total_b)
    return (hits_b / total_b - hits_a / total_a) / np.sqrt(np.maximum(variance, 1e-30))


@record
class NumberView:
    name: str
    sides: tuple[Array, Array]  # a value for each of the first rows of the baseline's and the current sample
    missing: tuple[float, float]  # shares of all rows
    measure: str | None = None  # of a vector column: what the values are
    presorted: tuple[Array, Array] | None = None  # the sides

    def fact(self, kind: str, values: dict[str, Any], private: bool = False, **figures: Any) -> Fact:
        """`values` are rounded places on the column's scale: examples if they could give a cell away."""
        if self.measure is not None:
            figures["measure"] = self.measure
        if private or self.gives_away(np.ravel(list(values.values())).tolist()):
            return Fact(kind, (self.name,), figures, values)
        return Fact(kind, (self.name,), figures | values)

    def gives_away(self, values: list[float]) -> bool:
        """Whether one of these is some cell's very value, to more digits than rounding usually leaves."""
        precise = [value for value in values if math.isfinite(value) and rounded(value) != value]
        return any(value in side for value in precise for side in self.ordered)

    @cached_property
    def ordered(self) -> tuple[Array, ...]:
        """Each side's finite values, sorted."""
        return tuple(map(_finite, self.presorted or map(np.sort, self.sides)))

    @property
    def few_rows(self) -> bool:
        return min(map(len, self.ordered)) < CROWD

    def quantiles(self, levels: Any) -> Array:
        """(2, levels). Both sides must have a finite value."""
        return np.array([quantiles(side, levels) for side in self.ordered])

    def between(self, low: float, high: float) -> tuple[float, float, float]:
        """Each side's share of values in [low, high], and the z of their difference."""
        a, b = self.ordered
        x, y = (int(np.searchsorted(side, high, "right") - np.searchsorted(side, low)) for side in (a, b))
        return x / len(a), y / len(b), float(share_score(x, len(a), y, len(b)))


@record
class LabelView:
    name: str
    sides: tuple[Labels, Labels]  # of the two samples
    missing: tuple[float, float]
    rows: tuple[int, int]
    names: list[str]  # of either side, by the larger of their two shares
    tallies: Array  # (2, names) rows, of the whole tables

    @staticmethod
    def of(baseline: Summary, current: Summary, column: int, missing: tuple[float, float]) -> "LabelView":
        names, *counts = aligned_counts(baseline.profile.labels[column], current.profile.labels[column])
        order = np.argsort(-np.maximum(counts[0] / baseline.rows, counts[1] / current.rows), kind="stable")
        return LabelView(
            baseline.schema.categorical[column],
            (baseline.sample.labels[column], current.sample.labels[column]),
            missing,
            (baseline.rows, current.rows),
            [names[i] for i in order.tolist()],
            np.array(counts, float)[:, order],
        )

    @property
    def present(self) -> Array:
        """Each side's rows that have a label."""
        return np.rint(np.array(self.rows) * (1 - np.array(self.missing)))

    def fact(self, kind: str, label: str, **figures: Any) -> Fact:
        """A label is a cell's value, so a withheld one goes by its place among the commonest."""
        if label in self.names:
            figures["place"] = self.names.index(label) + 1
        return fact(kind, self.name, examples={"label": label}, **figures)


View = NumberView | LabelView


def quantiles(ordered: Array, levels: Any) -> Array:
    """Of sorted values. The mean of two neighbours where a level falls between them, as a median is."""
    places = np.asarray(levels) * (len(ordered) - 1)
    low, high = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    return (low + high) / 2


def column_views(baseline: Summary, current: Summary, position: int) -> list[View]:
    """Of the column at this position in the schema. A vector column has several, the most telling first."""
    schema, both = baseline.schema, (baseline, current)
    name = schema.names[position]
    before, after = (float(side.profile.missing[position] / side.rows) for side in both)
    missing, a, b = (before, after), baseline.sample, current.sample
    if (i := position) < len(schema.numeric):
        presorted = (a.ordered[i], b.ordered[i]) if worth_ordering(*both) else None
        return [NumberView(name, (a.numbers[i], b.numbers[i]), missing, presorted=presorted)]
    if (i := i - len(schema.numeric)) < len(schema.categorical):
        return [LabelView.of(baseline, current, i, missing)]
    i -= len(schema.categorical)
    measures = _vector_measures(a.vectors[i], b.vectors[i])
    views = [NumberView(name, sides, missing, measure) for measure, sides in measures.items()]
    return [*sorted(views, key=_separation, reverse=True)]


def _finite(ordered: Array) -> Array:
    finite = ordered[np.searchsorted(ordered, -np.inf, "right") : np.searchsorted(ordered, np.inf)]
    return finite.clip(-LARGEST, LARGEST)


def _separation(view: NumberView) -> float:
    """Roughly the Kolmogorov distance, to one digit, so that on a near tie the simpler measure leads."""
    a, b = view.ordered
    if not len(a) or not len(b):
        return 0.0
    cuts = view.quantiles(np.linspace(0, 1, 21)).ravel()
    gaps = np.searchsorted(a, cuts, "right") / len(a) - np.searchsorted(b, cuts, "right") / len(b)
    return round(float(np.abs(gaps).max()), 1)


def _vector_measures(x: Array, y: Array) -> dict[str, tuple[Array, Array]]:
    """Three numbers for each row. Entries that are not finite count as 0, unless the row has no others."""
    most = max(512, VECTOR_CELLS // x.shape[1])
    split = min(len(x), most)
    rows = np.concatenate([x[:most], y[:most]], dtype=float)
    absent = ~np.isfinite(rows)
    present = np.asarray(~absent.all(axis=1))
    rows[absent] = 0
    unit = min(float(max(rows.max(), -rows.min())), LARGEST) or 1.0  # or squares could overflow
    rows /= unit
    lengths = _lengths(rows)
    rows -= present @ rows / max(present.sum(), 1)
    measures = {SHIFT: _along_shift(rows, present, split), LENGTH: lengths, DISTANCE: _lengths(rows)}
    # Vectors that were normalised differ in length by rounding alone, which is no change.
    if present.any() and np.ptp(lengths[present]) < 1e-4 * lengths.max():
        del measures[LENGTH]
    with np.errstate(over="ignore"):
        scaled = {name: np.where(present, values * unit, np.nan) for name, values in measures.items()}
    return {name: (values[:split], values[split:]) for name, values in scaled.items()}


def _lengths(rows: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _along_shift(rows: Array, present: Array, split: int) -> Array:
    """Each row's position on the line from the baseline's mean to the current one.

    With many dimensions that line separates the very rows it was fitted on, drift or not. So even rows are
    placed on the line of the odd ones, and the other way round.
    """
    place, positions = np.arange(len(rows)), np.zeros(len(rows))
    for parity in (0, 1):
        fitted = present & (place % 2 != parity)
        before, after = fitted & (place < split), fitted & (place >= split)
        line = (after / max(after.sum(), 1) - before / max(before.sum(), 1)) @ rows
        positions[parity::2] = rows[parity::2] @ (line / (np.linalg.norm(line) or 1.0))
    return positions
