"""Open a test's two sides where the baseline is a refset."""

import os
from dataclasses import replace
from typing import Any

from mmdcli.api import places
from mmdcli.api.gate import PlacedBatch, place_batch
from mmdcli.api.opened import Opened
from mmdcli.api.refset import Refset
from mmdcli.api.reshaping import with_awaited
from mmdcli.api.sides import every_row, filtered_alike, history_of, load_against, saved_fit
from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.methods.base import SavedFit
from mmdcli.options import Settings
from mmdcli.refset.acceptance import as_learnt
from mmdcli.sources.execution.runner import Runner
from mmdcli.verdict.gate.forecast import forecast


def open_against(saved: Refset, baseline: Any, current: Any, settings: Settings, runner: Runner) -> Opened:
    name = places.shown(baseline) if isinstance(baseline, str | os.PathLike) else "baseline"
    if settings.update and filtered_alike(saved, settings)[0] is not history_of(saved):
        raise InputError(
            "--update would record only the rows that this filter picks, beside whole periods; "
            "drop one of the two, or give the filter to `mmdcli refset build`"
        )
    saved = with_awaited(saved, [current], settings, runner)
    inputs = load_against(saved, name, current, settings, runner)
    if saved.history and not settings.same_within:
        return _at_gate(place_batch(saved, inputs, settings), settings)
    fit, fitting = saved_fit(saved, inputs.datasets[0], settings)
    return Opened(inputs, saved.summary.select(inputs.schema), fitting, saved, fit)


def _at_gate(batch: PlacedBatch, settings: Settings) -> Opened:
    saved, inputs, (old, new) = batch.baseline, batch.inputs, batch.inputs.datasets
    (fit, fitting), (history, warnings) = saved_fit(saved, old, settings), filtered_alike(saved, settings)
    judged, timing = batch.placement.judged, batch.placement.findings
    made = forecast(history, new.summary, judged, settings.sensitivity, every_row(new), timing)
    before = as_learnt(history_of(saved)).select(inputs.schema)
    if history.periods is not history_of(saved).periods:
        # Under a filter, the p-value and the findings hold a segment against itself, as the limits do.
        before = history.summary().select(inputs.schema)
        inputs = replace(inputs, datasets=(Dataset.held(old.name, before.sample, settings.seed), new))
        fit = SavedFit(before.rows)
    warnings += history.warnings
    return Opened(
        inputs, before, fitting, saved, fit, history, made, batch, warnings, batch.decisions(settings)
    )
