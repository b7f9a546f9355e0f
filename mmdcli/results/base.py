"""What the results of all commands share."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

from mmdcli.records import record

SCHEMA_VERSION = 1


def plain(value: Any) -> Any:
    """Turn dataclasses, tuples and NumPy values into strict JSON values: NaN and infinity become null."""
    if dataclasses.is_dataclass(value):
        head = (
            {"schema_version": SCHEMA_VERSION, "command": value.command} if isinstance(value, Result) else {}
        )
        return head | {f.name.rstrip("_"): plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


@record
class Ignored:
    """A column left out."""

    name: str
    reason: str


@record
class Watched:
    """A column whose values are left out, and which was compared through what should stay the same."""

    name: str
    kind: str  # id, time, text, list, object or period
    measures: tuple[str, ...]  # such as null_rate, repeats and length
    drift: bool = False  # a finding says which of them changed
    muted: bool = False


@record
class Bound:
    """How far the reference-set statistic can be from the full one."""

    flatness: float | None  # None, here and below, where a term does not apply to the kernel
    weight_norm: float
    lambda_: float | None
    epsilon: float | None
    tau: float | None
    value: float | None
    centred_value: float | None
    exact: bool  # False: the terms are estimates from a sample, and guarantee nothing
    mmd2_full: float
    mmd2_full_stderr: float
    meaning: str = ""  # one plain sentence on what the terms say about this result


@dataclass(frozen=True, kw_only=True)
class Statistic:
    """An MMD² and how it was computed."""

    mmd2: float
    mmd2_stderr: float | None = None  # where it is an estimate: of its distance from the exact figure
    method: str
    kernel: str
    bandwidth: tuple[float, ...]
    estimator: str
    scale: str
    quantity: str = "MMD²(k)"  # or MMD²(K), the random-walk kernel's, under the refset method
    mmd2_unnormalised: float | None = None
    size: int | None = None
    select: str | None = None
    weights: str | None = None
    bound: Bound | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    command: ClassVar[str]
    warnings: tuple[str, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)  # options that repeat the run

    def to_dict(self) -> dict[str, Any]:
        return plain(self)


@record
class Sides:
    """A row count or a name for each of the two tables."""

    baseline: Any
    current: Any


@record
class Muted:
    columns: tuple[str, ...]  # the export's own alerts are named in brackets, as (rows) is
    periods: int  # new ones that it still covers
    reason: str
