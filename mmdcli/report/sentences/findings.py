"""How a column, a pair of columns or the rows as a whole changed."""

from mmdcli.facts import Fact, rounded
from mmdcli.report import text
from mmdcli.report.sentences import phrases, signals
from mmdcli.report.sentences.templates import Words, fill

WEAK = 0.2  # a correlation that nobody would notice
SLIGHT = 0.02  # a change in one that does not tell how the relation changed
FROM_TO = " {before:value} → {after:value}"
LARGE = 1.5  # a factor from which a change of unit is likelier than a rise in prices


def _each(start: str, *ends: str) -> tuple[str, ...]:
    return tuple("{column}: " + start + end for end in ends)


def _unit(fact: Fact) -> str:
    factor, level = (
        fact.figures["factor"],
        "median" if fact.figures["percentile"] == 50 else "90th percentile",
    )
    large, moved = max(factor, 1 / factor) >= LARGE, fill((f" ({level}{FROM_TO})", ""), fact)
    return f"{fact.columns[0]} is {_times(factor)}{moved}" + ", a change of unit?" * large


def _shift(fact: Fact) -> str:
    """As a share of the old median where that means something, and else in the column's units."""
    values = {**fact.figures, **fact.examples}
    if "after" not in values:
        return f"{fact.columns[0]}: the median moved"
    before, after = values["before"], values["after"]
    by = "later" if after > before else "earlier"
    if not isinstance(after, text.Timestamp):
        size = f"{text.figure(rounded(abs(after - before)))} {'higher' if after > before else 'lower'}"
        by = (
            _times(after / before)
            if fact.figures["positive"] and 0.01 <= abs(after / before - 1) < 1e6
            else size
        )
    return fill("{column} is {by} (median" + FROM_TO + ")", fact, by=by)


def _times(factor: float) -> str:
    if max(factor, 1 / factor) < LARGE:
        return f"{text.percent(abs(factor - 1))} {'higher' if factor > 1 else 'lower'}"
    return f"{text.figure(rounded(max(factor, 1 / factor)))}× {'larger' if factor > 1 else 'smaller'}"


def _share(fact: Fact) -> str:
    names = [text.label(name) for name in fact.examples.get("labels", ())]
    names = names or [f"label {place}" for place in fact.figures["places"]]
    moves = map(text.share_change, fact.figures["before"], fact.figures["after"])
    return f"{fact.columns[0]}: " + ", ".join(map("{} {}".format, names, moves))


def related(columns: tuple[str, ...], before: float, after: float) -> str:
    if abs(after - before) < SLIGHT or max(abs(before), abs(after)) < WEAK:
        words = "are related differently"
    elif abs(after) < min(WEAK, abs(before) / 2):
        words = "no longer move together" if before > 0 else "no longer move against each other"
    elif abs(before) < min(WEAK, abs(after) / 2) or before * after < 0:
        words = "now move together" if after > 0 else "now move against each other"
    else:
        words = f"are {'more' if abs(after) > abs(before) else 'less'} closely related"
    return f"{' and '.join(columns)} {words}"


def _pair(fact: Fact) -> str:
    before, after = fact.figures["before"], fact.figures["after"]
    digits = 2 if abs(after - before) >= SLIGHT else 3
    was, now = (f"{round(value, digits) + 0.0:.{digits}f}" for value in (before, after))
    return f"{related(fact.columns, before, after)} (correlation {was} → {now})"


def _joint(fact: Fact) -> str:
    place = (
        fill(", as at {where} ({change:shares} of rows)", fact, where=phrases.where(fact))
        if "after" in fact.figures
        else ""
    )
    return "no one column or pair accounts for the drift: it shows only in the rows as a whole" + place


def signal(fact: Fact) -> str:
    """For every family that has no words of its own."""
    shown = {name: rounded(fact.examples[name]) for name in ("before", "after") if name in fact.examples}
    moved = fill((FROM_TO, " changed"), fact, **shown)
    where = signals.segment(fact)
    return fill(
        "{columns}: {measure}{moved}{where} ({effect:percent} of rows moved)", fact, moved=moved, where=where
    )


def _rounded(fact: Fact) -> str:
    decimals, share = fact.figures["decimals"], text.percent(fact.figures["share"])
    to = text.count(decimals, "decimal") if decimals else "whole numbers"
    return f"{fact.columns[0]} is now rounded to {to} ({share} of its values were before)"


SENTENCES: dict[str, Words] = {
    "unit": _unit,
    "shift": _shift,
    "shift.vectors": _each(
        "the vectors' centre moved by ",
        "{deviations:value} standard deviations in one direction",
        "{distance:value}",
    ),
    "spread": _each(
        "spread ×{factor:value}",
        ", the middle 80% from {before[0]:value} to {before[1]:value} → {after[0]:value} to {after[1]:value}",
        "",
    ),
    "spread.vectors": _each("the vectors' median {measure}", FROM_TO, " moved"),
    "spike": _each("{change:shares} of values are ", "exactly {value:value}", "one and the same number"),
    "shape": _each("{change:shares} of values lie ", "between {low:value} and {high:value}", "in one range"),
    "tail.lower": _each(
        "{change:shares} of values are ", "below {below:value}", "{high:value} or less", "low"
    ),
    "tail.upper": _each(
        "{change:shares} of values are ", "above {above:value}", "{low:value} or more", "high"
    ),
    "rounded": _rounded,
    "constant.began": _each("became constant", ", always {after:value} (was {usual:span})", ""),
    "constant.other": _each(
        "went from one constant value to another", ", always {after:value} (was {before:value})", ""
    ),
    "constant.ended": _each("is no longer constant", " (was always {before:value})", ""),
    "constant.label": _each(
        "became constant, always ", "{label:value} ({change:shares})", "label {place} ({change:shares})"
    ),
    "null_rate.moved": "{column}: {change:shares} of rows are missing",
    "share": _share,
    "distribution": _each(
        "{effect:percent} of rows moved", ", in no one place that stands out; at most, {detail}", ""
    ),
    "pair": _pair,
    "joint": _joint,
}
