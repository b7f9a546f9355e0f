"""The answers of --same-within, what "no drift" is worth, and the notes on copies."""

from dataclasses import replace
from functools import partial

from mmdcli.facts import Fact
from mmdcli.report import text
from mmdcli.report.sentences.templates import Words, fill

ASPECTS = {
    None: "{column}",
    "form": "the form of {column}",
    "whole": "whether {column} is a whole number",
    "weekday": "the weekday of {column}",
    "clock": "the time of day of {column}",
    "combinations": "the combinations of {columns}",
}
OPEN = "{subject} {moved} of rows, and the margin is {allowed}; "
DIFFERENT = (
    "{subject} moved in {effect:.{digits}%} of rows (at least {lower:.{digits}%}), beyond the margin "
    "of {allowed}"
)


def _bounded(template: str, fact: Fact) -> str:
    """Effects are shares of the rows, with as many digits as tell the deciding bound from the margin."""
    aspect = fact.figures["aspect"]
    subjects = (
        "the columns together",
        ASPECTS[aspect],
        ASPECTS[aspect] if aspect else "the relation of {columns}",
    )
    figures, more = fact.figures, fact.figures.get("more", 0)
    bound = figures["lower" if fact.kind.startswith("sameness.different") else "upper"]
    digits = next((d for d in range(4) if round(bound, d + 2) not in (0, figures["margin"])), 4)
    moved = "moved in {lower:.0%} to" if figures["lower"] > 0.005 else "may have moved in up to"
    template = template.replace("{moved}", moved + " {upper:.{digits}%}")
    allowed = f"{100 * figures['margin']:g}%"
    said = fill(
        template.replace("{subject}", subjects[len(fact.columns)]), fact, digits=digits, allowed=allowed
    )
    return said + (f", as did {text.count(more, 'more effect')}" if more else "")


def _different_times(fact: Fact) -> str:
    periods = [" to ".join(ends) for ends in fact.examples.get("periods", ())]
    said = _bounded(DIFFERENT, replace(fact, figures={**fact.figures, "more": 0}))
    said += f"; add --exclude {fact.columns[0]} if the periods are meant to differ"
    return said + (f" ({periods[0]}, then {periods[1]})" if periods else "")


def _limit(fact: Fact, beyond: str = "") -> str:
    if (limit := fact.figures["limit"]) is None:
        return ""
    said = "that is above the limit of" if fact.figures["over"] else "the limit is"
    return f"; {said} {100 * limit:g}%{beyond}"


def _shared_groups(fact: Fact) -> str:
    said = "{share:percent} of current rows have a {column} that the baseline has too"
    return ("" if fact.figures["exact"] else "about ") + fill(said, fact) + _limit(fact)


def _overlap(fact: Fact) -> str:
    share, exact = fact.figures["share"], fact.figures["exact"]
    if share:
        said = ("" if exact else "about ") + "{share:percent} of current rows are copies of baseline rows"
    else:
        said = f"no current row {'' if exact else 'that was checked '}is a copy of a baseline row"
    if share or fact.figures["by_chance"]:
        said += ", where chance would give {by_chance:percent}"
    return fill(said, fact) + _limit(fact, " beyond chance" if fact.figures["by_chance"] else "")


def _detectable(fact: Fact) -> str:
    if fact.figures["effect"] >= 0.995:
        return "the test could have missed a change of any size"
    return fill("the test would probably have found a change in {effect:percent} of one column's rows", fact)


def _weak_test(fact: Fact) -> str:
    cure = "more rows" if fact.figures["method"] == "fused" else "more rows or the default method"
    return fill(
        '"no drift" says little here: with {rows:#independent row} on the smaller side, the test could '
        "miss a change in {effect:percent} of the rows; use {cure}, and --same-within to show that "
        "tables are alike",
        fact,
        cure=cure,
    )


def _row_counts(fact: Fact) -> str:
    ratio = fact.figures["ratio"]
    size = (
        "{ratio:percent} of" if ratio < 1 else "{ratio:,.1f} times" if ratio >= 1.1 else "{ratio:.2f} times"
    )
    return fill("the current table has " + size + " the baseline's rows", fact)


SENTENCES: dict[str, Words] = {
    "sameness.same": partial(
        _bounded,
        "with {confidence:g}% confidence, {subject} moved in at most {upper:.{digits}%} of rows, within the "
        "margin of {allowed}, and no other effect comes nearer to its margin",
    ),
    "sameness.different": partial(_bounded, DIFFERENT),
    "sameness.different_times": _different_times,
    "sameness.unsaved_times": "{column} has no bound, because a saved baseline keeps no values of a time "
    "column; give the table itself, or --exclude {column} if the periods are meant to differ",
    "sameness.too_wide": "the relations of more than {most:,} columns have no bound; choose fewer with "
    "--columns, or pair the rows with --key",
    "sameness.inconclusive": partial(
        _bounded, OPEN + "about {rows:,} rows in each table would probably settle it"
    ),
    "sameness.unprovable": partial(
        _bounded, OPEN + "a full sample of {most:,} rows would hardly settle it, so try another margin"
    ),
    "rare_labels": "{column}: its rare labels are bounded by their form and in groups; one by one, they "
    "could differ in up to {upper:percent} of rows",
    "detectable": _detectable,
    "weak_test": _weak_test,
    "overlap": _overlap,
    "overlap.groups": _shared_groups,
    "overlap.dependent": "the tables are not independent samples: the copied rows make them look alike, and "
    "may hide a change in the other rows; remove the copies, or fail on them with --max-overlap",
    "overlap.rough": "the overlap is a rough estimate from {rows:#current row}, because the baseline is so "
    "much larger; for a better one, test against a table and not a saved baseline, or in slices with --where",
    "overlap.sampled": "this baseline holds no hashes of rows with these columns, so the overlap comes from "
    "its {rows:,} saved rows of {of:,}, without times and text; build it again without --by, or give "
    "the table",
    "near_copies": "{share:percent} of current rows are near copies of a baseline row, where chance would "
    "give {by_chance:percent}",
    "repeats.rows": "{after:percent} of current rows repeat an earlier row, and {before:percent} of baseline "
    "rows do",
    "row_counts": _row_counts,
}
