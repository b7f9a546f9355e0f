# Written by python -m docs.make_reference.
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from mmdcli.api.refset import Refset as Refset
from mmdcli.errors import InputError as InputError
from mmdcli.findings import Finding as Finding
from mmdcli.results.base import Bound as Bound
from mmdcli.results.base import Ignored as Ignored
from mmdcli.results.comparison import ColumnResult as ColumnResult
from mmdcli.results.comparison import Comparison as Comparison
from mmdcli.results.comparison import FamilyResult as FamilyResult
from mmdcli.results.comparison import RuleResult as RuleResult
from mmdcli.results.comparison import Witness as Witness
from mmdcli.results.ranking import Ranked as Ranked
from mmdcli.results.ranking import Ranking as Ranking
from mmdcli.results.refset import RefsetDescription as RefsetDescription
from mmdcli.results.sameness import BoundedEffect as BoundedEffect
from mmdcli.results.sameness import Copies as Copies
from mmdcli.results.sameness import Copying as Copying
from mmdcli.results.sameness import Equivalence as Equivalence
from mmdcli.results.score import BandwidthChoice as BandwidthChoice
from mmdcli.results.score import Score as Score
from mmdcli.results.score import ScoreMatrix as ScoreMatrix

__version__: str

def compare(
    baseline: Any,
    current: Any,
    *,
    hide_rows: bool = False,
    alpha: float = 0.05,
    permutations: int | None = None,
    tolerance: float | str | Mapping[str, float] | None = None,
    same_within: float | None = None,
    max_overlap: float | None = None,
    holdout: object | None = None,
    rule: str | Iterable[str] | None = None,
    key: str | Iterable[str | Iterable[str]] | None = None,
    by: str | int | None = None,
    update: bool = False,
    keep: int | None = None,
    rename: str | Mapping[str, str] | None = None,
    sensitivity: float | None = None,
    columns: str | Iterable[str | int] | None = None,
    exclude: str | Iterable[str | int] | None = None,
    categorical: str | Iterable[str | int] | None = None,
    group: str | int | None = None,
    segment: str | int | None = None,
    target: str | int | None = None,
    where: str | None = None,
    baseline_where: str | None = None,
    current_where: str | None = None,
    method: Literal["fused", "auto", "exact", "linear", "refset", "nystrom"] | None = None,
    kernel: Literal["gaussian", "laplacian", "imq", "energy", "anisotropic"] | None = None,
    bandwidth: str | float | Iterable[float] | None = None,
    estimator: Literal["unbiased", "biased"] | None = None,
    scale: Literal["none", "standard", "rank"] | None = None,
    size: int | None = None,
    select: Literal["random", "coverage", "greedy"] | None = None,
    weights: Literal["uniform", "diffusion", "matched"] | None = None,
    target_error: float | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    no_header: bool | None = None,
    na: str | Iterable[str | int] | None = None,
    seed: int = 0,
    precision: Literal["float64", "float32"] | None = None,
    device: Literal["cpu", "cuda"] = "cpu",
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> Comparison: ...
def score(
    a: Any,
    b: Any = None,
    *more: Any,
    holdout: object | None = None,
    by: str | int | None = None,
    columns: str | Iterable[str | int] | None = None,
    exclude: str | Iterable[str | int] | None = None,
    categorical: str | Iterable[str | int] | None = None,
    where: str | None = None,
    baseline_where: str | None = None,
    current_where: str | None = None,
    against: object | None = None,
    metric: Literal["mmd", "kid", "cmmd"] = "mmd",
    method: Literal["auto", "exact", "linear", "refset", "nystrom"] | None = None,
    kernel: Literal["gaussian", "laplacian", "imq", "energy", "anisotropic"] | None = None,
    bandwidth: str | float | Iterable[float] | None = None,
    estimator: Literal["unbiased", "biased"] | None = None,
    scale: Literal["none", "standard", "rank"] | None = None,
    size: int | None = None,
    select: Literal["random", "coverage", "greedy"] | None = None,
    weights: Literal["uniform", "diffusion", "matched"] | None = None,
    target_error: float | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    no_header: bool | None = None,
    na: str | Iterable[str | int] | None = None,
    seed: int = 0,
    precision: Literal["float64", "float32"] | None = None,
    device: Literal["cpu", "cuda"] = "cpu",
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> Score | ScoreMatrix | Ranking: ...
def select_bandwidth(
    a: Any,
    b: Any = None,
    *,
    columns: str | Iterable[str | int] | None = None,
    exclude: str | Iterable[str | int] | None = None,
    categorical: str | Iterable[str | int] | None = None,
    where: str | None = None,
    baseline_where: str | None = None,
    current_where: str | None = None,
    tune: bool = False,
    kernel: Literal["gaussian", "laplacian", "imq"] | None = None,
    estimator: Literal["unbiased", "biased"] | None = None,
    scale: Literal["none", "standard", "rank"] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    no_header: bool | None = None,
    na: str | Iterable[str | int] | None = None,
    seed: int = 0,
    precision: Literal["float64", "float32"] | None = None,
    threads: int | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> BandwidthChoice: ...
def build_refset(
    *data: Any,
    rule: str | Iterable[str] | None = None,
    key: str | Iterable[str | Iterable[str]] | None = None,
    by: str | int | None = None,
    entity: str | Iterable[str | int] | None = None,
    timezone: str | None = None,
    keep: int | None = None,
    holidays: str | os.PathLike | None = None,
    sensitivity: float | None = None,
    columns: str | Iterable[str | int] | None = None,
    exclude: str | Iterable[str | int] | None = None,
    categorical: str | Iterable[str | int] | None = None,
    group: str | int | None = None,
    where: str | None = None,
    kernel: Literal["gaussian", "laplacian", "imq", "energy", "anisotropic"] | None = None,
    bandwidth: str | float | Iterable[float] | None = None,
    scale: Literal["none", "standard", "rank"] | None = None,
    size: int | None = None,
    select: Literal["random", "coverage", "greedy"] | None = None,
    weights: Literal["uniform", "diffusion", "matched"] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    no_header: bool | None = None,
    na: str | Iterable[str | int] | None = None,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> Refset: ...
def load_refset(
    path: str | os.PathLike[str],
) -> Refset: ...
def update_refset(
    refset: Refset | str | os.PathLike[str],
    *data: Any,
    rule: str | Iterable[str] | None = None,
    key: str | Iterable[str | Iterable[str]] | None = None,
    forget_rules: bool | None = None,
    by: str | int | None = None,
    keep: int | None = None,
    holidays: str | os.PathLike | None = None,
    rename: str | Mapping[str, str] | None = None,
    accept: str | Iterable[str | int] | None = None,
    reason: str | None = None,
    sensitivity: float | None = None,
    exclude: str | Iterable[str | int] | None = None,
    where: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    no_header: bool | None = None,
    na: str | Iterable[str | int] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> Refset: ...
def mute_refset(
    refset: Refset | str | os.PathLike[str],
    columns: str | Iterable[str],
    *,
    reason: str | None = None,
    periods: int = 7,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> Refset: ...
def accept_refset(
    refset: Refset | str | os.PathLike[str],
    columns: str | Iterable[str],
    *,
    reason: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> Refset: ...
def change_refset(
    path: str | os.PathLike[str],
    change: Callable[[Refset], Refset | None],
    *,
    attempts: int = 20,
) -> Refset: ...
