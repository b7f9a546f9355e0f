"""Where an id, a time or a text is blank, as a column of labels. Its values are only watched."""

from dataclasses import replace

import numpy as np

from mmdcli.stats.frame import Array, Frame, Labels, Schema
from mmdcli.stats.summary import PRESENT


def presence(blank: Array) -> Labels:
    """With one label, which says that a row has a value."""
    return Labels(-blank.astype(np.int32), (PRESENT,))


def shared_blanks(baseline: Frame, current: Frame) -> tuple[str, ...]:
    return tuple(name for name in baseline.blanks if name in current.blanks)


def widened_schema(schema: Schema, names: tuple[str, ...]) -> Schema:
    return replace(schema, categorical=schema.categorical + names, blanks=names)


def widened(frame: Frame, names: tuple[str, ...]) -> Frame:
    """With these watched columns as the last of its labels."""
    labels = (*frame.labels, *(presence(frame.blanks[name]) for name in names))
    return replace(frame, schema=widened_schema(frame.schema, names), labels=labels, blanks={})
