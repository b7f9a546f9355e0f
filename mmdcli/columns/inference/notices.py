"""What reading found, as facts."""

from collections.abc import Iterator

from mmdcli.columns.scan.plan import Plan
from mmdcli.columns.scan.survey import Survey
from mmdcli.facts import Fact, fact
from mmdcli.sources import names

MAX_STRAY_WARNINGS = 10
TOTALS = ("Total", "TOTAL", "Totals", "Grand Total")


def reading_warnings(name: str, survey: Survey, plan: Plan) -> Iterator[Fact]:
    strays = []
    for column, spec in plan.converted.items():
        seen = survey.seen[column]
        count = seen.present - (seen.lists if spec.read_as == "vector" else seen.numbers)
        if not count or spec.read_as == "categorical" or spec.source != "values":
            continue
        words, file = [word for word, _ in seen.examples], seen.examples[0][1] if seen.examples else name
        if list(map(names.folded, words)) == [names.folded(column)]:
            yield fact("read.repeated_header", file=name)
        else:
            examples = {"words": ", ".join(repr(word[:40]) for word in words[:3])} if words else {}
            strays.append(fact("read.strays", column, examples=examples, file=file, count=count))
    yield from strays[:MAX_STRAY_WARNINGS]
    if more := [stray.columns[0] for stray in strays[MAX_STRAY_WARNINGS:]]:
        yield fact("read.more_strays", *more, file=name, listed=names.listing(more))
    if nans := {n: survey.seen[n].nans for n in plan.schema.numeric if survey.seen[n].nans}:
        yield fact(
            "read.nans", *nans, file=name, listed=names.listing(f"{n} ({c:,})" for n, c in nans.items())
        )
    if total := _total_label(survey):
        yield fact("read.total", examples={"label": total}, file=name)
    yield from survey.warnings
    if survey.blank_rows:
        yield fact("read.blank_rows", file=name, count=survey.blank_rows)
    if plan.by and (loose := survey.summary.rows - sum(count.rows for count in survey.periods.values())):
        yield fact("read.no_period", str(plan.by.column), file=name, count=loose)


def _total_label(survey: Survey) -> str | None:
    """The label of a spreadsheet's last row, alone among labels, numbers or dates."""
    lone = {word for seen in survey.seen.values() if seen.words == 1 for word, _ in seen.examples}
    labels = survey.summary.profile.labels
    return next((word for word in TOTALS if word in lone or any(c.get(word) == 1 for c in labels)), None)
