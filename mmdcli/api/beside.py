"""Read a candidate or a holdout beside the real table, whose columns and kinds it cannot change."""

import os
from dataclasses import replace
from typing import Any

from mmdcli.api.reading import load
from mmdcli.api.unjudged import refuse_refsets
from mmdcli.columns.dataset import Dataset
from mmdcli.columns.inference.choice import SAVED
from mmdcli.errors import InputError
from mmdcli.facts import Fact
from mmdcli.options import Settings
from mmdcli.sources import names
from mmdcli.sources.execution.runner import Runner


def load_beside(
    real: Dataset, data: Any, role: str, settings: Settings, runner: Runner
) -> tuple[Dataset, tuple[Fact, ...]]:
    """With its warnings. Columns that `real` does not use go unread."""
    refuse_refsets("--against or --holdout", [data])
    schema = real.summary.schema
    reading = replace(settings, columns=schema.names, exclude=(), categorical=(), by=None, group=None)
    # Under one seed both samples would be of the same positions, where a copier's rows match too often.
    reading = replace(reading, baseline_where=None, current_where=None, seed=settings.seed + 1)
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
