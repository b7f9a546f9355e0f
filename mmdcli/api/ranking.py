"""`mmdcli score --against`: rank inputs by their distance from real rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mmdcli.api.beside import load_beside, named
from mmdcli.api.reading import open_runner
from mmdcli.api.unjudged import load_tables
from mmdcli.explain.candidates import copied_share, furthest
from mmdcli.facts import draft
from mmdcli.methods.base import MethodOptions
from mmdcli.methods.copying import CopyingTest
from mmdcli.methods.ranking import measure_against
from mmdcli.options import Settings, repeatable
from mmdcli.report.results import worded
from mmdcli.results.ranking import Ranked, Ranking
from mmdcli.sources.checkpoints import checkpoints

COPYING_ALPHA = 0.01  # strict, since there may be many candidates; fixed, so that none depends on the others


def rank(data: Sequence[Any], settings: Settings) -> Ranking:
    options, holdout = settings.pick(MethodOptions), None
    if len(data) == 1 or settings.by:
        data = [one for item in data for one in checkpoints(item, by_file=bool(settings.by))]
    with open_runner(settings) as runner:
        inputs = load_tables("score", [settings.against], replace(settings, by=None), runner)
        real, warnings = named(inputs.datasets[0], settings.against, "real"), list(inputs.warnings)
        candidates = []
        for place, item in enumerate(data, 1):
            candidate, notices = load_beside(real, item, f"data {place}", settings, runner)
            candidates.append(candidate)
            warnings += notices
        if settings.holdout is not None:
            holdout, notices = load_beside(real, settings.holdout, "holdout", settings, runner)
            warnings += notices

        described, entries, notes = measure_against(real, candidates, settings.metric, options)
        copying_test = holdout and CopyingTest(real, holdout, replace(options, alpha=COPYING_ALPHA))
        ranked = []
        for candidate, entry in zip(candidates, entries, strict=True):
            copying, cautions = copying_test(candidate) if copying_test else (None, [])
            copied = (
                copying.share if copying and copying.found else copied_share(real.summary, candidate.summary)
            )
            off = furthest(real.summary, candidate.summary)
            ranked.append(Ranked(**entry, furthest=off, copying=copying, copied=copied))
            notes += cautions
    result = draft(
        Ranking,
        **described,
        ranking=tuple(sorted(ranked, key=lambda entry: entry.mmd2)),
        against=real.name,
        against_rows=real.rows,
        holdout=holdout and holdout.name,
        metric=settings.metric,
        estimator=settings.estimator,
        scale=settings.scale,
        seed=settings.seed,
        warnings=(*warnings, *notes),
        ignored=inputs.ignored,
        settings=repeatable("score", settings),
    )
    return worded(result)
