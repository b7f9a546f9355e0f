"""What `test` does around the verdict when its baseline has periods: mutes, advice and `--update`."""

import os
from dataclasses import replace
from typing import Any

from mmdcli.api import places
from mmdcli.api.logbook import muted_now
from mmdcli.api.periods import filtered_alike
from mmdcli.api.reading import Loaded
from mmdcli.api.recording import commands, recorded
from mmdcli.api.refset import Refset
from mmdcli.api.reshaping import history_of, with_awaited
from mmdcli.api.sides import is_pipe
from mmdcli.api.visit import Visit
from mmdcli.errors import InputError
from mmdcli.facts import Draft, fact
from mmdcli.options import Settings
from mmdcli.results.comparison import Comparison
from mmdcli.sources.execution.runner import Runner
from mmdcli.verdict.decide import Verdict


def file_to_update(baseline: Any) -> places.Place:
    if not (isinstance(baseline, str | os.PathLike) and places.names_refset(baseline)):
        raise InputError(
            "--update records the batch in a saved baseline, so the first input must be such a file; "
            "make one with `mmdcli refset build --by`"
        )
    return baseline


def made_ready(saved: Refset, current: Any, settings: Settings, runner: Runner) -> Refset:
    """With the accepted new columns that the batch has."""
    if settings.update and filtered_alike(saved, settings)[0] is not history_of(saved):
        raise InputError(
            "--update would record only the rows that this filter picks, beside whole periods; "
            "drop one of the two, or give the filter to `mmdcli refset build`"
        )
    return with_awaited(saved, [current], settings, runner)


def concluded(
    result: Draft[Comparison],
    verdict: Verdict,
    visit: Visit,
    inputs: Loaded,
    given: tuple[Any, Any],
    settings: Settings,
) -> tuple[Refset | None, Draft[Comparison]]:
    """The baseline to write, if any, and the result. `given` are the two inputs as the caller gave them."""
    alerts = verdict.alerts
    fields, periods, changed = dict(result.fields), visit.replaces if visit.again else (), None
    fields["muted"] = muted_now(visit.mutes)
    fields["warnings"] += tuple(fact("muted", *m.subjects, left=m.left, reason=m.reason) for m in visit.mutes)
    if settings.update:
        changed, periods = recorded(visit, inputs, alerts, settings)
        fields["warnings"] += (fact("not_recorded"),) * (not periods)
    file, batch = (isinstance(side, str | os.PathLike) and not is_pipe(side) for side in given)
    if file:
        name = visit.batch.name if batch and (visit.periods or not visit.history.calendar.unit) else None
        fields["commands"] = commands(visit, inputs, alerts, places.shown(given[0]), name, bool(periods))
    return changed, replace(result, fields=fields | {"recorded": periods})
