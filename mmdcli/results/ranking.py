"""What `score --against` returns."""

from dataclasses import dataclass
from typing import ClassVar

from mmdcli.records import record
from mmdcli.results.base import Result
from mmdcli.results.sameness import Copying


@record
class Furthest:
    """A column, or the relation of two, in which a candidate is off by more than chance."""

    columns: tuple[str, ...]
    effect: float  # as in a test, from 0 to 1


@dataclass(frozen=True, kw_only=True)
class Ranked:
    """One candidate."""

    name: str
    rows: int
    rows_used: int
    mmd2: float
    interval: tuple[float, float]  # with 95% confidence
    p_worse: float  # for "further from the real rows than the closest", allowing for the number of candidates
    tied_with: tuple[str, ...]  # the candidates that it cannot be told apart from
    value: float | None  # this and the next: under --metric kid or cmmd, on the published scale
    value_deviation: float | None  # over KID's subsets
    precision: float
    recall: float
    density: float
    coverage: float
    furthest: tuple[Furthest, ...]
    copying: Copying | None  # under --holdout
    copied: float | None  # the share of rows that are copies or near copies, if that is beyond chance


@dataclass(frozen=True, kw_only=True)
class Ranking(Result):
    """Several inputs, by their distance from the real one."""

    command: ClassVar[str] = "score"
    ranking: tuple[Ranked, ...]  # closest first
    against: str
    against_rows: int
    against_rows_used: int
    holdout: str | None
    metric: str
    method: str
    kernel: str
    bandwidth: tuple[float, ...]
    bandwidth_weights: tuple[float, ...]
    estimator: str
    scale: str
    neighbours: int
    seed: int
