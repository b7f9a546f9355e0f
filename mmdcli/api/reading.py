"""Open inputs under a command's settings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mmdcli.columns import load as tables
from mmdcli.columns.dataset import Inputs
from mmdcli.options import Settings
from mmdcli.records import record
from mmdcli.report.errors import worded_errors
from mmdcli.report.sentences import sentence
from mmdcli.results.base import Ignored
from mmdcli.sources.execution.runner import Runner
from mmdcli.sources.options import ReadOptions, RunOptions
from mmdcli.stats.device import Device


@record
class Loaded(Inputs):
    ignored: tuple[Ignored, ...] = ()  # `left_out` in words, as results and refsets hold them


@contextmanager
def open_runner(settings: Settings) -> Iterator[Runner]:
    """All rows are read inside it, so this is where --hide-rows reaches the errors that quote them."""
    Device.named(settings.device)  # a missing GPU is refused before any data is read
    with worded_errors(settings.hide_rows), tables.open_runner(settings.pick(RunOptions)) as runner:
        yield runner


def load(data: Sequence[Any], settings: Settings, runner: Runner, watch: bool = True, **how: Any) -> Loaded:
    inputs = tables.load(data, settings.pick(ReadOptions), runner, watch=watch, **how)
    ignored = tuple(Ignored(reason.columns[0], sentence(reason)) for reason in inputs.left_out)
    return Loaded(**vars(inputs), ignored=ignored)
