"""The findings for one column that drifted, whatever its kind."""

from collections.abc import Collection
from typing import Any

from mmdcli.explain.labels import label_claims
from mmdcli.explain.numbers import constant_claims, number_claims, vector_claims
from mmdcli.explain.views import CLEAR, FAINT, LabelView, NumberView, View, share_score
from mmdcli.facts import Fact, fact
from mmdcli.results.comparison import ColumnResult
from mmdcli.stats.summary import Summary
from mmdcli.verdict.signals import OF_CELLS

AS_LARGE = 2.5  # times a signal's effect: a change of no more is the same one, seen more roughly


def column_findings(
    column: ColumnResult, views: list[View], both: tuple[Summary, Summary], said: Collection[str]
) -> list[Fact]:
    """`said` holds the kinds of the findings that name this column already. If none do, this gives one."""
    claims = [] if "constant" in said else _claims(views, both, said, CLEAR)
    if not said:
        claims += _missing(views[0], both, CLEAR)
        claims = claims or _missing(views[0], both, FAINT) or _claims(views, both, said, FAINT)
        claims = claims or [fact("distribution", column.name, effect=column.effect, **likeliest(views, both))]
    return claims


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


def beyond_cells(claims: list[Fact], findings: Collection[Fact]) -> list[Fact]:
    """Less those that a finding on their column's single cells tells more exactly."""

    def told(claim: Fact) -> bool:
        change = abs(claim.figures["after"] - claim.figures["before"])
        own = (one for one in findings if one.kind in OF_CELLS and one.columns == claim.columns)
        return any(change <= AS_LARGE * one.figures["effect"] for one in own)

    return [claim for claim in claims if claim.topic not in ("shape", "spike", "tail") or not told(claim)]
