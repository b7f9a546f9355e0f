"""What the gate needs of the rows beyond their summary: the periods' sums, and a history filtered alike."""

from contextlib import suppress
from dataclasses import replace

from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.options import Settings
from mmdcli.refset.calendar import time_column
from mmdcli.refset.history import History
from mmdcli.refset.ledger import EveryRow
from mmdcli.refset.narrowing import narrowed, without_filter
from mmdcli.refset.saved import Saved
from mmdcli.stats.summary import Sums, added


def every_row(table: Dataset) -> EveryRow:
    return lambda meter: table.fold(meter.sums_by_period, _merged, "Measuring")


def undated_share(table: Dataset) -> float:
    return 1 - sum(period.rows for period in table.periods.values()) / table.rows


def filtered_alike(saved: Saved, settings: Settings) -> tuple[History | None, tuple[Fact, ...]]:
    """The history of the rows that the batch's filter picks, so that a segment is held against itself."""
    history = saved.history
    given = {"--where": settings.where, "--current-where": settings.current_where}
    texts = {flag: text for flag, text in given.items() if text not in (None, saved.options.get("where"))}
    if history is None or not texts:
        return history, ()
    from mmdcli.sources.filter import expression, held, where  # imports pyarrow

    named = {
        name
        for flag, text in texts.items()
        for name in expression.columns_of(expression.parse(text or "", flag))
    }
    if {name.casefold() for name in named} == {(time_column(history.by) or "").casefold()}:
        return history, ()  # it picks the batch's periods, not a segment
    with suppress(InputError):  # the filter's columns are not among the saved ones, or too few rows match
        row_filter = where.Filter.of(texts, history.schema.numeric + history.schema.categorical, "")
        assert row_filter is not None
        return narrowed(history, lambda frame: held.matching_rows(frame, row_filter)), ()
    return replace(history, ledger=without_filter(history.ledger, named)), (fact("gate.unnarrowed"),)


def _merged(a: dict[str, dict[str, Sums]], b: dict[str, dict[str, Sums]]) -> dict[str, dict[str, Sums]]:
    return a | b | {period: added(a[period], b[period]) for period in a.keys() & b.keys()}
