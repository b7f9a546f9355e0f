"""What is wrong with a batch's times: it is stale, late or empty, or periods were missed."""

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences.gate import period_title
from mmdcli.report.sentences.templates import Words

LISTED = 7  # missed periods that are each named


def _periods(names: list[str]) -> str:
    return period_title(names[0]) + (f" to {period_title(names[-1])}" if names[1:] else "")


def _seen(fact: Fact) -> str:
    names, last = fact.figures["periods"], period_title(fact.figures["last"])
    which = "these periods" if names[1:] else "this period"
    return f"{_periods(names)}: the baseline has {which} already; its newest is {last}"


def _outside(fact: Fact) -> str:
    mostly = f", mostly in {text.label(fact.examples['mostly'])}" if fact.examples else ""
    share, periods = text.percent(fact.figures["share"]), _periods(fact.figures["periods"])
    return f"{share} of rows have times outside {periods}{mostly}"


def _late(fact: Fact) -> str:
    usual = f" (usually {text.percent(fact.figures['usual'])})" if "usual" in fact.figures else ""
    share, mostly = text.percent(fact.figures["share"]), period_title(fact.figures["mostly"])
    return f"{share} of rows came late{usual}, mostly for {mostly}"


def _missed(fact: Fact) -> str:
    names = fact.figures["periods"]
    which = ", ".join(names) if len(names) <= LISTED else f"{names[0]} to {names[-1]}"
    return f"no batch came for {text.count(len(names), 'period')}: {which}"


def _empty(fact: Fact) -> str:
    figures = fact.figures
    when = f"{period_title(figures['period'])}: " if figures["period"] else ""
    rows = f"{when}0 rows" + " pass the filter" * figures["filtered"]
    if "low" in figures:
        return f"{rows}, expected {figures['low']:,} to {figures['high']:,}"
    return rows if figures["due"] else f"{rows}, as is usual then"


SENTENCES: dict[str, Words] = {
    "stale.seen": _seen,
    "stale.twin": lambda fact: (
        f"the rows have the very same values as those of {period_title(fact.figures['twin'])}"
    ),
    "stale.outside": "most rows are dated {dated}, but the baseline runs from {first} to {last}",
    "times.outside": _outside,
    "times.undated": "{share:percent} of rows have no usable time (usually {usual:percent})",
    "times.late": _late,
    "times.missed": _missed,
    "rows.none": _empty,
}
