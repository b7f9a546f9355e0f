"""The two sides of a test, once they are read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mmdcli.records import record

if TYPE_CHECKING:  # a test of two tables never imports the modules for refsets
    from mmdcli.api.reading import Loaded
    from mmdcli.api.refset import Refset
    from mmdcli.api.visit import Visit
    from mmdcli.facts import Fact
    from mmdcli.methods.base import SavedFit
    from mmdcli.options import Settings
    from mmdcli.refset.history import History
    from mmdcli.stats.summary import Summary
    from mmdcli.verdict.gate.ruling import Arrival


@record
class Opened:
    inputs: Loaded
    baseline: Summary  # of all its rows, of which a refset's dataset holds only a sample
    fitting: Settings  # for the method, which a refset's own options may fill in
    saved: Refset | None = None
    fit: SavedFit | None = None
    history: History | None = None  # if it decides
    arrival: Arrival | None = None
    visit: Visit | None = None
    warnings: tuple[Fact, ...] = ()
