"""From the families' strongest statistics to signals, less those that only echo a stronger change."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mmdcli.stats.evidence import Feature, Signal
from mmdcli.stats.families.base import Gap
from mmdcli.stats.families.columns import Columns
from mmdcli.stats.families.fusion import TIE
from mmdcli.stats.families.strays import Strays
from mmdcli.stats.families.units import Units
from mmdcli.stats.frame import Array

STRONGEST = 10  # statistics of a family that are looked at
UNREMARKABLE = 0.5  # larger p-values are not reported
CHANGED = 0.05  # a column with such a p-value may explain a signal
MAX_CHANGED = 32
SECOND_OPINION = 5  # beside another finding, each family that gives signals is one more chance to err
A_CLAUSE = 0.87  # of the evidence, is what an account keeps for each condition that it needs
PLAINEST = ("missing", "one value", "about one value")  # measures that count as a clause less
LOOSE = 1.5  # an echo may be this much larger than its correlation with the cause would make it
ECHO = 3.0  # standard errors that must be left of a signal once the changed columns are allowed for


class Lead(NamedTuple):
    signal: Signal
    deviate: float  # its gap in standard errors, by the scatter within each table
    scatter: Array  # (units,), of length 1


def leads(units: Units, name: str, observed: Array, largest: Array) -> Iterator[Lead]:
    """Of one family, strongest first. `largest` has the family's largest statistic in every split."""
    family, features = units.features.families[name], units.features
    strongest = np.argsort(-observed, kind="stable")[:STRONGEST].tolist()
    p_values = {family.feature_of(i): float(np.mean(largest >= observed[i] - TIE)) for i in strongest}
    if not (at := [feature for feature, p_value in p_values.items() if p_value <= UNREMARKABLE]):
        return
    names, means = family.named(features.schema, at), features.split(units.means)[name]
    for feature, title, gap, scatter in zip(at, names, *_gaps(units, name, at), strict=True):
        before, after, effect = family.describe(feature, means, gap)
        yield Lead(Signal(name, title, p_values[feature], effect, before, after), gap.deviate, scatter)


def unexplained(
    found: list[Lead], units: Units, column_p: Array, family_p: Mapping[str, float]
) -> list[Signal]:
    """One fault moves many features: its column's residual, its partners', and each of them in every segment.

    So the strongest is kept, and whatever shares a column with it or moves along with it is dropped. A signal
    must also say more than the columns that changed by themselves do.
    """
    changed, best = _changed_columns(units, column_p) if found else {}, min(family_p.values())
    votes, kept = _votes(found), list[Lead]()
    for signal, deviate, scatter in sorted(found, key=lambda f: (f.signal.p_value > CHANGED, -_weight(f))):
        signal = _blaming(signal, votes, changed.keys())
        blamed, *partners = signal.feature.columns or ("",)
        if blamed not in changed and changed.keys() & partners:
            continue
        others = [lead for lead in kept if not _siblings(signal.feature, lead.signal.feature)]
        own = max((changed[name][0] for name in _involved(signal.feature) if name in changed), default=0)
        # Strays move their own column's tail, and say more exactly how.
        moved = [cause for name, cause in changed.items() if (name, signal.family) != (blamed, Strays.name)]
        causes = [*moved, *((LOOSE * lead.deviate, lead.scatter) for lead in others)]
        echo = max((size * abs(scatter @ other) + ECHO for size, other in causes), default=0)
        shared = any(_involved(signal.feature).intersection(lead.signal.feature.columns) for lead in others)
        if deviate < max(own, echo) or shared:
            continue
        if causes and family_p[signal.family] > best:
            signal = signal._replace(p_value=min(signal.p_value * SECOND_OPINION, 1.0))
        kept.append(Lead(signal, deviate, scatter))
    return [lead.signal for lead in kept]


def _weight(lead: Lead) -> float:
    """The simpler account of a change wins, unless the other is clearly stronger."""
    feature = lead.signal.feature
    clauses = len(feature.segment or ()) + (len(feature.columns) > 2) - (feature.measure in PLAINEST)
    return lead.deviate * A_CLAUSE**clauses


def _votes(found: list[Lead]) -> Counter[str]:
    """A faulty column disagrees with all its partners, and each of them with it alone."""
    relations: dict[frozenset[str], float] = {}
    for lead in found:
        if lead.signal.p_value <= CHANGED and not lead.signal.feature.segment:
            columns = frozenset(lead.signal.feature.columns)
            relations[columns] = max(relations.get(columns, 0), lead.deviate)
    votes = Counter[str]()
    for columns, deviate in relations.items():
        votes.update(dict.fromkeys(columns, round(deviate)))
    return votes


def _blaming(signal: Signal, votes: Counter[str], changed: Container[str]) -> Signal:
    """With the likeliest culprit first, where the measure says the same of its columns in any order."""
    feature = signal.feature
    if feature.measure == "residual":
        return signal
    columns = sorted(feature.columns, key=lambda name: (name not in changed, -votes[name]))
    return signal._replace(feature=feature._replace(columns=tuple(columns)))


def _involved(feature: Feature) -> set[str]:
    return {*feature.columns, *(condition.column for condition in feature.segment or ())}


def _siblings(new: Feature, old: Feature) -> bool:
    """One column within two labels of another, which makes two findings."""
    if new.columns[:1] != old.columns[:1] or not new.segment or not old.segment:
        return False
    labels = {one for one in (*new.segment, *old.segment) if one.low == one.high}
    return len(new.segment) == len(old.segment) == len({one.column for one in labels}) == len(labels) - 1 == 1


def _changed_columns(units: Units, column_p: Array) -> dict[str, tuple[float, Array]]:
    """For each, the deviate and the scatter of its feature that moved most."""
    schema, changed = units.features.schema, {}
    family = units.features.families[Columns.name]
    assert isinstance(family, Columns)
    starts = family.starts(schema)
    for column in np.argsort(column_p, kind="stable")[:MAX_CHANGED].tolist():
        if column_p[column] <= CHANGED:
            gaps, scatters = _gaps(units, Columns.name, list(range(starts[column], starts[column + 1])))
            top = max(range(len(gaps)), key=lambda i: gaps[i].deviate)
            changed[schema.names[column]] = gaps[top].deviate, scatters[top]
    return changed


def _gaps(units: Units, name: str, at: list[int]) -> tuple[list[Gap], Array]:
    """Of these features, with their units' scatter about their own table's mean."""
    family, split = units.features.families[name], units.features.split
    rows, size = np.bincount(units.current, units.counts), units.counts.mean()
    pooled = split(units.pooled_means)[name]
    sums, means = (family.tested_sums(split(part)[name], pooled)[:, at] for part in (units.sums, units.means))
    centres = (means - np.average(means, axis=0, weights=rows))[units.current.astype(int)]
    scatter = (sums - centres * (units.counts / size)[:, None]).T
    variances = np.maximum(np.mean(scatter**2, axis=1) * size, 1 / rows.sum())
    gaps = [
        Gap(
            math.sqrt(max(square - variance * np.sum(1 / rows), 0)),
            variance,
            math.sqrt(square / variance / np.sum(1 / rows)),
        )
        for square, variance in zip(((means[1] - means[0]) ** 2).tolist(), variances.tolist(), strict=True)
    ]
    return gaps, scatter / (np.linalg.norm(scatter, axis=1, keepdims=True) + 1e-30)
