"""Let the families see in which rows an id, a time or a text is blank, though its values are only watched."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mmdcli.columns.dataset import Dataset, Part
from mmdcli.findings import Condition
from mmdcli.stats.blanks import widened
from mmdcli.stats.evidence import Evidence, Signal
from mmdcli.stats.families.segments import MissingPatterns
from mmdcli.stats.frame import Frame, Schema
from mmdcli.stats.summary import PRESENT

OF_VALUES = ("odd pairs", "product")  # measures whose sentences speak of all their columns' values


def with_blanks(data: Dataset, names: tuple[str, ...]) -> Dataset:
    if not names:
        return data
    summary = replace(data.summary, sample=widened(data.summary.sample, names))
    return replace(data, summary=summary, parts=tuple(partial(_read, part, names) for part in data.parts))


def without_blanks(evidence: Evidence, schema: Schema) -> Evidence:
    """For the columns that are tested. Of the others, only the signals are left."""
    tested = np.array([name not in schema.blanks for name in schema.names])
    return replace(
        evidence,
        column_p=evidence.column_p[tested],
        column_score=evidence.column_score[tested],
        signals=tuple(_reworded(signal, schema.blanks) for signal in evidence.signals),
    )


def _reworded(signal: Signal, blanks: tuple[str, ...]) -> Signal:
    """So that it does not seem to speak of a watched column's values."""

    def condition(one: Condition) -> Condition:
        present = one.column in blanks and one.label == PRESENT
        return Condition(one.column, None, -np.inf, np.inf) if present else one

    feature = signal.feature
    feature = feature._replace(segment=feature.segment and tuple(map(condition, feature.segment)))
    if not feature.measure.startswith(OF_VALUES) or set(feature.columns).isdisjoint(blanks):
        return signal._replace(feature=feature)
    blamed, *partners = feature.columns
    if blamed in blanks:
        feature = feature._replace(measure="blanks")
    else:
        watched = (name for name in partners if name in blanks)
        feature = feature._replace(columns=(blamed, *watched), measure="beside blanks")
    return signal._replace(family=MissingPatterns.name, feature=feature)


def _read(part: Part, names: tuple[str, ...]) -> Iterator[Frame]:
    return (widened(frame, names) for frame in part())
