"""The two sides of a test, once they are read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from typing import TYPE_CHECKING

from mmdcli.facts import Draft, Fact
from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.results.comparison import Band
from mmdcli.verdict.excuses import Decisions

if TYPE_CHECKING:  # a test of two tables never imports the modules for refsets
    from mmdcli.api.gate import PlacedBatch
    from mmdcli.api.reading import Loaded
    from mmdcli.api.refset import Refset
    from mmdcli.methods.base import SavedFit
    from mmdcli.options import Settings
    from mmdcli.refset.history import History
    from mmdcli.stats.summary import Summary
    from mmdcli.verdict.gate.forecast import Forecast


@record
class Opened:
    inputs: Loaded
    baseline: Summary  # of all its rows, of which a refset's dataset holds only a sample
    fitting: Settings  # for the method, which a refset's own options may fill in
    saved: Refset | None = None
    fit: SavedFit | None = None
    history: History | None = None  # if it decides
    forecast: Forecast | None = None
    batch: PlacedBatch | None = None  # at a gate
    warnings: tuple[Fact, ...] = ()
    decisions: Decisions = field(default_factory=Decisions)

    def bands(self, findings: Sequence[Finding]) -> tuple[Draft[Band], ...]:
        if not self.forecast:
            return ()
        from mmdcli.verdict.gate.bands import band_charts

        return band_charts(self.forecast, findings)
