"""The options for reference points and landmarks. Every method takes them, and few need the fit."""

from mmdcli.records import record


@record
class PointOptions:
    kernel: str = "gaussian"
    bandwidth: tuple[float, ...] = ()  # empty: the median heuristic
    scale: str = "none"
    size: int | None = None  # None, here and in the next two: the default
    select: str | None = None
    weights: str | None = None
    seed: int = 0
