"""What happened to one column that drifted, in its own units."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from mmdcli.explain.labels import label_claims
from mmdcli.explain.numbers import constant_claims, number_claims, vector_claims
from mmdcli.explain.views import CLEAR, FAINT, LabelView, NumberView, View, share_score
from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.stats.summary import Summary

OF_VALUES = ("distribution", "forecast", "range")  # findings that say that values moved, and hardly how
OF_DIGITS = ("ties", "digits")  # findings that a rounding accounts for
EMPTIED = 0.1  # of the rows


def in_own_units(own: Sequence[Finding], views: list[View], both: tuple[Summary, Summary]) -> list[Finding]:
    """A column's findings, with an account of its change, which is an alert if one of them agrees."""
    said, told = {finding.topic for finding in own}, [one for one in own if one.topic != "distribution"]
    alerts = [one for one in own if one.drift and one.topic in OF_VALUES and not one.segment]
    claims = [] if "constant" in said else _claims(views, both, said, CLEAR)
    if views[0].missing[1] > views[0].missing[0] + EMPTIED:  # the other values are missing, not replaced
        claims = [claim for claim in claims if claim.topic != "constant"]
    forecast = [one for one in alerts if one.kind.endswith(".band")]
    if forecast and not all(_is_news(claim, forecast) for claim in claims):
        claims = [claim for claim in claims if claim.topic in ("rounded", "constant")]
    if any(claim.topic == "rounded" for claim in claims):
        alerts += [one for one in own if one.drift and one.topic in OF_DIGITS]
    if not told:
        claims += _missing(views[0], both, CLEAR)
        claims = claims or _missing(views[0], both, FAINT) or _claims(views, both, said, FAINT)
        claims = claims or [fact("distribution", views[0].name, **likeliest(views, both))]
    note = Finding("", period=own[0].period, strength=0.0)
    accounts = [retold(alerts[0] if alerts else note, claim) for claim in claims]
    if "distribution" in said and not accounts:  # its other findings tell it, so the test vouches for those
        told = [
            one if one.excuse or one.rests_on else replace(one, drift=True, rule=alerts[0].rule)
            for one in told
        ]
    return [*accounts, *told]


def retold(finding: Finding, account: Fact) -> Finding:
    """With the evidence that it has, in the words and figures of the account."""
    values = {**account.figures, **account.examples}
    before, after = (
        value if isinstance(value := values.get(when), float) else None for when in ("before", "after")
    )
    return replace(
        finding,
        kind=account.kind,
        columns=account.columns,
        figures=account.figures,
        examples=account.examples,
        measure=account.kind.rpartition(".")[2],
        observed=after,
        expected=before,
        in_cells=not account.examples.keys().isdisjoint(("before", "after")),
    )


def _is_news(claim: Fact, alerts: Sequence[Finding]) -> bool:
    """Claims are made against all of a gate's history, which a trend or a season leaves behind.

    So a new level counts only if the level also left its forecast, and by about as much.
    """
    told = retold(alerts[0], claim)
    if claim.topic not in ("unit", "shift") or told.observed is None or told.expected is None:
        return True

    def agrees(observed: float, expected: float, after: float, before: float) -> bool:
        if claim.topic == "unit" and observed * expected > 0 and after * before > 0:
            forecast, claimed = math.log(observed / expected), math.log(after / before)
            return abs(forecast - claimed) < min(abs(claimed) / 2, math.log(2))
        return (observed - expected) * (after - before) >= (after - before) ** 2 / 2

    levels = (one for one in alerts if one.measure in ("size", "mean"))
    return all(one.measure == "effect" for one in alerts) or any(
        agrees(one.observed or 0, one.expected or 0, told.observed, told.expected) for one in levels
    )


def likeliest(views: list[View], both: tuple[Summary, Summary]) -> dict[str, Any]:
    """The column's clearest change, however faint, as the `detail` of another fact."""
    for evidence in (CLEAR, 0.0):
        if claims := _claims(views, both, (), evidence) + _missing(views[0], both, max(evidence, FAINT)):
            return {"detail": claims[0]}
    return {}


def _claims(
    views: list[View], both: tuple[Summary, Summary], said: Collection[str], evidence: float
) -> list[Fact]:
    view = views[0]
    if isinstance(view, LabelView):
        return label_claims(view, "new_labels" in said or "lost_labels" in said, evidence)
    if view.measure is not None:
        return vector_claims([view for view in views if isinstance(view, NumberView)])
    i = both[0].schema.numeric.index(view.name)
    before, after = ((side.profile.low[i].item(), side.profile.high[i].item()) for side in both)
    claims = number_claims(view, evidence)
    constant = constant_claims(view.name, before, after) if claims else []
    if "range" in said:  # which has told of the far values
        claims = [claim for claim in claims if claim.topic not in ("tail", "spike")]
    # That a constant column now varies says nothing of how, so the rest stays.
    return constant + claims if after[0] < after[1] else constant or claims


def _missing(view: View, both: tuple[Summary, Summary], evidence: float) -> list[Fact]:
    (before, after), (n, m) = view.missing, (side.rows for side in both)
    if abs(share_score(before * n, n, after * m, m)) < evidence:
        return []
    return [fact("null_rate.moved", view.name, before=before, after=after)]
