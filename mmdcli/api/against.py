"""Open a test's two sides where the baseline is a refset."""

import os
from dataclasses import replace
from typing import Any

from mmdcli.api import places
from mmdcli.api.gate import made_ready
from mmdcli.api.opened import Opened
from mmdcli.api.periods import every_row, filtered_alike
from mmdcli.api.refset import Refset
from mmdcli.api.sides import load_against, saved_fit
from mmdcli.api.visit import decisions_on, visit_of
from mmdcli.columns.dataset import Dataset
from mmdcli.methods.base import SavedFit
from mmdcli.options import Settings
from mmdcli.sources.execution.runner import Runner
from mmdcli.verdict.gate.forecast import forecast


def open_against(saved: Refset, baseline: Any, current: Any, settings: Settings, runner: Runner) -> Opened:
    name = places.shown(baseline) if isinstance(baseline, str | os.PathLike) else "baseline"
    saved = made_ready(saved, current, settings, runner)
    inputs = load_against(saved, name, current, settings, runner)
    old, new = inputs.datasets
    if visit := visit_of(saved, new, settings):
        saved = visit.baseline
    fit, fitting = saved_fit(saved, old, settings)
    history, warnings = (None, ()) if settings.same_within else filtered_alike(saved, settings)
    made = (
        forecast(history, new.summary, new.periods, settings.sensitivity, every_row(new)) if history else None
    )
    before = (visit.before if visit else saved.summary).select(inputs.schema)
    if history and saved.history and history.periods is not saved.history.periods:
        # Under a filter, the p-value and the findings hold a segment against itself, as the limits do.
        before = history.summary().select(inputs.schema)
        inputs = replace(inputs, datasets=(Dataset.held(name, before.sample, settings.seed), new))
        fit = SavedFit(before.rows)
    opened = Opened(
        inputs,
        before,
        fitting,
        saved,
        fit,
        history,
        made,
        visit,
        warnings + (history.warnings if history else ()),
    )
    if not (visit and made):
        return opened
    stale = () if any(finding.topic == "stale" for finding in made.timing) else visit.stale
    return replace(opened, stale=stale, decisions=decisions_on(visit, settings))
