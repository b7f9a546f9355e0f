"""What `score` and `bandwidth` return."""

from dataclasses import dataclass
from typing import ClassVar

from mmdcli.records import record
from mmdcli.results.base import Result, Statistic


@dataclass(frozen=True, kw_only=True)
class Score(Statistic, Result):
    """MMD² between two inputs."""

    command: ClassVar[str] = "score"
    mmd: float  # 0 where an unbiased estimate is negative
    metric: str = "mmd"
    value: float | None = None  # this and the next: under --metric kid or cmmd, on the published scale
    value_deviation: float | None = None  # over KID's subsets
    seed: int
    names: tuple[str, ...]
    rows: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class ScoreMatrix(Result):
    """MMD² between every two of several inputs or periods."""

    command: ClassVar[str] = "score"
    names: tuple[str, ...]
    rows: tuple[int, ...]
    matrix: tuple[tuple[float, ...], ...]
    matrix_stderr: tuple[tuple[float, ...], ...] | None = None  # where the entries are estimates
    method: str
    kernel: str
    bandwidth: tuple[float, ...]
    estimator: str
    scale: str
    quantity: str
    size: int | None
    seed: int


@record
class SweepPoint:
    bandwidth: float
    mmd2: float
    power: float | None = None  # MMD² over its standard deviation, which tuning maximises


@dataclass(frozen=True, kw_only=True)
class BandwidthChoice(Result):
    command: ClassVar[str] = "bandwidth"
    bandwidth: tuple[float, ...]  # the tuned σ if tuning was asked for, else the median heuristic's
    median: float
    tuned: bool
    advice: str | None  # how to use a tuned σ without breaking the level
    sweep: tuple[SweepPoint, ...]  # empty with one input
    kernel: str
    estimator: str
    scale: str
    seed: int
    names: tuple[str, ...]
    rows: tuple[int, ...]
