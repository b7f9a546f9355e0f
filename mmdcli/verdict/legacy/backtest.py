"""Which past periods would have alerted."""

from mmdcli.facts import Draft, draft, fact
from mmdcli.refset.history import History
from mmdcli.results.refset import PastPeriod
from mmdcli.stats.checks import CHECKS
from mmdcli.verdict.legacy.by_limits import rule_by_limits
from mmdcli.verdict.legacy.limits import teaching_periods
from mmdcli.verdict.ruling import blamed
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import column_tolerances


def backtest(history: History, thresholds: Thresholds) -> tuple[Draft[PastPeriod], ...]:
    """Each period against the others' rows, under limits learnt from the others' movement."""
    schema, old = history.schema, history.limits_for(history.schema)
    teaching = teaching_periods(old.past.rows)
    tolerances, judged = column_tolerances(schema, thresholds), []
    for i, (name, period) in enumerate(history.periods.items()):
        batch, past = old.past.take(i), old.past.take(teaching[teaching != i])
        ruling = rule_by_limits(batch, past, schema, old.pairs, tolerances, thresholds)
        short = [finding for finding in ruling.findings if finding.drift]
        flagged, paired = ruling.flagged, {name for pair in ruling.pairs for name in pair}
        order = blamed(ruling, schema)
        columns = tuple(schema.names[c] for c in order if flagged[c] or schema.names[c] in paired)
        reason = short[0] if short else ruling.reason
        shares = (batch.checks.share * ruling.alerts)[:, order[0]]
        if shares.any() and not short and ruling.yields_to_check(columns[0]):
            reason = fact(CHECKS[shares.argmax()], columns[0], share=shares.max())
        drift = bool(ruling.drift or short or columns)
        judged.append(
            draft(PastPeriod, period=name, rows=period.rows, drift=drift, columns=columns, reason=reason)
        )
    return tuple(judged)
