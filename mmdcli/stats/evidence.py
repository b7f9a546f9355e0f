"""What a two-sample test found, before any verdict."""

from dataclasses import field
from typing import NamedTuple

from mmdcli.findings import Condition
from mmdcli.records import record
from mmdcli.stats.frame import Array


class Feature(NamedTuple):
    """The name of one number that a family computes from each row."""

    columns: tuple[str, ...]  # the one to blame first, then those that it is judged by
    measure: str
    segment: tuple[Condition, ...] | None = None  # only the rows that meet them all count
    value: float | None = None  # the number that the measure speaks of


class Signal(NamedTuple):
    """One of a family's strongest features."""

    family: str
    feature: Feature
    p_value: float  # adjusted for the family's other features
    effect: float  # the share of rows that moved, 0 to 1
    before: float  # the feature's mean in the baseline
    after: float


@record
class Evidence:
    p_value: float
    column_p: Array  # adjusted for the number of columns; in the order of the schema's names
    column_score: Array  # the standardised statistics behind them, which order columns whose p-values tie
    family_p: dict[str, float] = field(default_factory=dict)
    pair_p: dict[tuple[str, str], float] = field(default_factory=dict)  # adjusted; the strongest pairs only
    signals: tuple[Signal, ...] = ()  # strongest first
    sees: dict[str, str] = field(default_factory=dict)  # what kind of change each family is for
