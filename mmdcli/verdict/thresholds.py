"""The options that a verdict depends on."""

from dataclasses import replace

from mmdcli.records import record


@record
class Thresholds:
    alpha: float = 0.05
    tolerance: tuple[tuple[str, float], ...] = ()  # (column name or glob, effect); "*" is the overall one
    sensitivity: float = 1.0  # sets the gate's budget of false alerts
    group: str | None = None  # with one, rows are not independent
    same_within: float | None = None
    max_overlap: float | None = None

    @property
    def thorough(self) -> bool:
        """Copies are part of the question, and worth more time and memory."""
        return self.same_within is not None or self.max_overlap is not None

    def with_margin(self) -> "Thresholds":
        """The margin of --same-within is the overall tolerance too."""
        margin = (("*", self.same_within),) if self.same_within is not None else ()
        return replace(self, tolerance=margin + self.tolerance)
