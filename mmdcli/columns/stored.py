"""An input as it is stored, before any column is left out or given a kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # which import pyarrow
    from mmdcli.columns.scan.parts import Piece
    from mmdcli.sources.execution.runner import Runner
    from mmdcli.sources.source import Source


class Stored(NamedTuple):
    source: Source
    pieces: Sequence[Piece]
    runner: Runner
