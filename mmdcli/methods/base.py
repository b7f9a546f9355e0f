"""What every method takes and gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from mmdcli.columns.dataset import Dataset
from mmdcli.facts import Fact
from mmdcli.records import record
from mmdcli.results.base import Statistic
from mmdcli.stats.device import Device
from mmdcli.stats.evidence import Evidence
from mmdcli.stats.families.held import HeldBins
from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import Kernel
from mmdcli.stats.reference.options import PointOptions
from mmdcli.stats.strips import Tiling

if TYPE_CHECKING:
    from mmdcli.stats.reference.fit import Reference


@record
class MethodOptions(PointOptions):
    method: str = "fused"
    estimator: str = "unbiased"
    target_error: float | None = None
    alpha: float = 0.05
    permutations: int = 999
    precision: str = "float64"
    device: str | Device = "cpu"
    threads: int = 1
    progress: Callable[[str, int, int | None], None] = lambda stage, done, total: None

    @property
    def on(self) -> Device:
        return Device.named(self.device) if isinstance(self.device, str) else self.device

    def tiling(self, stage: str, rows: int) -> Tiling:
        return Tiling(
            self.threads, None, lambda share: self.progress(stage, round(share * rows), rows), self.on
        )

    def statistic(
        self, mmd2: float, kernel: Kernel, size: int | None = None, stderr: float | None = None
    ) -> Statistic:
        return Statistic(
            mmd2=mmd2,
            mmd2_stderr=stderr,
            method=self.method,
            kernel=kernel.name,
            bandwidth=kernel.bandwidths,
            estimator=self.estimator,
            scale=self.scale,
            size=size,
        )


class SavedFit(NamedTuple):
    """What a refset has beyond the row sample that stands for its baseline."""

    rows: int  # of the whole baseline
    bins: HeldBins | None = None
    reference: Reference | None = None  # None where the options ask for another
    rest: Dataset | None = None  # the sample without the rows that the reference was fitted on


class Problem(NamedTuple):
    baseline: Dataset
    current: Dataset
    test: bool = True  # a p-value is wanted
    saved: SavedFit | None = None
    brief: bool = False  # the p-value decides nothing, so a few families will do


class Outcome(NamedTuple):
    statistic: Statistic
    p_value: float | None
    warnings: list[Fact]
    evidence: Evidence | None = None  # on columns and families, if the method has any of its own


class Scores(NamedTuple):
    """MMD² between every two tables."""

    matrix: Array
    statistic: Statistic  # how it was computed
    warnings: list[Fact]
    stderr: Array | None = None  # of each entry, where they are estimates
