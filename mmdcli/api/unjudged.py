"""Open the inputs of a command that gives no verdict."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mmdcli.api.reading import Loaded, load
from mmdcli.api.refset import as_refset
from mmdcli.columns.dataset import Dataset
from mmdcli.columns.inference.choice import SAVED
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.options import Settings
from mmdcli.report.sentences import sentence
from mmdcli.results.base import Ignored
from mmdcli.sources import names
from mmdcli.sources.execution.runner import Runner


def load_tables(command: str, data: Sequence[Any], settings: Settings, runner: Runner) -> Loaded:
    """With no verdict to count in, a column on one side only is named and skipped."""
    _refuse_refsets(command, data)
    inputs = load(data, settings, runner, watch=False, together=settings.by is not None)
    reason = sentence(fact("ignored.mismatch"))
    ignored = {column.name: column for column in inputs.ignored}
    for name in (name for mismatch in inputs.mismatches for name in mismatch.columns):
        ignored.setdefault(name, Ignored(name, reason))
    warnings = inputs.warnings + inputs.mismatches
    return replace(inputs, ignored=tuple(ignored.values()), warnings=warnings)


def load_beside(
    real: Dataset, data: Any, role: str, settings: Settings, runner: Runner
) -> tuple[Dataset, tuple[Fact, ...]]:
    """Read an input with the columns and kinds of `real`. Its other columns go unread."""
    _refuse_refsets("--against or --holdout", [data])
    schema = real.summary.schema
    reading = replace(settings, columns=schema.names, exclude=(), categorical=(), by=None, group=None)
    reading = replace(reading, baseline_where=None, current_where=None)
    try:
        inputs = load([data], reading, runner, watch=False, like=real.summary)
    except InputError as error:
        error.args = (str(error).replace(SAVED, real.name),)
        raise
    dataset = named(inputs.datasets[0], data, role)
    if inputs.schema != schema:
        raise InputError(
            f"{dataset.name} lacks these columns of {real.name}, or holds another kind of value in them: "
            f"{names.listing(name for name in schema.names if name not in inputs.schema.names)}; "
            "mend it, or leave them out with --exclude"
        )
    return dataset, inputs.warnings


def named(dataset: Dataset, data: Any, role: str) -> Dataset:
    """A table in memory goes by its role."""
    return dataset if isinstance(data, str | os.PathLike) else replace(dataset, name=role)


def _refuse_refsets(user: str, data: Sequence[Any]) -> None:
    if any(as_refset(item) is not None for item in data):
        raise InputError(
            f"{user} compares tables, and one input is a saved baseline; give the table that it was built "
            "from, or use `mmdcli test BASELINE CURRENT`, which reports MMD² too"
        )
