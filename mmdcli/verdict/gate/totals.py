"""Whether a panel's total moved because of who is there, or because of what they report."""

import numpy as np

from mmdcli.metrics.entities import is_own, is_summed, unit_of
from mmdcli.metrics.readings import Measure, Readings
from mmdcli.verdict.gate.alerts import PeriodBands
from mmdcli.verdict.gate.moments import Moment
from mmdcli.verdict.gate.replay import TrackedHistory


def like_for_like(
    tracked: TrackedHistory, now: Readings, moment: Moment, bands: PeriodBands
) -> frozenset[Measure]:
    """The totals that alert, but would not with the entities of the last like period.

    That period's total is moved as the entities that are there on both sides moved.
    """
    if not (totals := [one for one in bands.alerts if is_summed(one.measure)]):
        return frozenset()
    past, members = tracked.readings, dict[tuple[object, ...], list[int]]()
    for i, measure in enumerate(past.measures):
        for segment in ((), *zip(measure.segment)) if is_own(measure) else ():
            members.setdefault((measure.columns, segment), []).append(i)
    units, stayed = np.array([unit_of(m.kind) if is_own(m) or is_summed(m) else 0 for m in past.measures]), []
    for total in totals:
        i, own = past.places[total.measure], members.get((total.measure.columns, total.measure.segment), [])
        learnt = np.flatnonzero(np.isfinite(past.value[:, i]) & ~tracked.skipped[:, i]).tolist()
        if not (learnt and own and total.band):
            continue
        t = max(learnt, key=lambda t: (tracked.moments[t].phases[:1] == moment.phases[:1], t))
        before, after = np.sinh([past.value[t, own], now.value[0, own]]) * units[own]
        both, usual = np.isfinite(before + after), np.sinh(past.value[t, i]) * units[i]
        before, after = before[both], after[both]
        one_sign = before.sum() != 0 and ((before >= 0).all() or (before <= 0).all())
        weight = usual / before.sum() if one_sign else len(own) / max(1, len(before))
        if not both.any() or total.band[0] <= usual + weight * (after - before).sum() <= total.band[1]:
            stayed.append(total.measure)
    return frozenset(stayed)
