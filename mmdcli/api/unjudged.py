"""Open the inputs of a command that gives no verdict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mmdcli.api.reading import Loaded, load
from mmdcli.api.refset import as_refset
from mmdcli.errors import InputError
from mmdcli.facts import fact
from mmdcli.options import Settings
from mmdcli.report.sentences import sentence
from mmdcli.results.base import Ignored
from mmdcli.sources.execution.runner import Runner


def load_tables(command: str, data: Sequence[Any], settings: Settings, runner: Runner) -> Loaded:
    """With no verdict to count in, a column on one side only is named and skipped."""
    refuse_refsets(command, data)
    inputs = load(data, settings, runner, watch=False, together=settings.by is not None)
    reason = sentence(fact("ignored.mismatch"))
    ignored = {column.name: column for column in inputs.ignored}
    for name in (name for mismatch in inputs.mismatches for name in mismatch.columns):
        ignored.setdefault(name, Ignored(name, reason))
    warnings = inputs.warnings + inputs.mismatches
    return replace(inputs, ignored=tuple(ignored.values()), warnings=warnings)


def refuse_refsets(user: str, data: Sequence[Any]) -> None:
    if any(as_refset(item) is not None for item in data):
        raise InputError(
            f"{user} compares tables, and one input is a saved baseline; give the table that it was built "
            "from, or use `mmdcli test BASELINE CURRENT`, which reports MMD² too"
        )
