"""What changed in a column that is watched through its measures, and remarks on columns."""

from datetime import timedelta
from functools import partial

from mmdcli.facts import Fact, rounded
from mmdcli.report import text
from mmdcli.report.sentences.templates import Words, fill


def _levels(lead: str, level: str, fact: Fact, blank: str = "none") -> str:
    """Such as "day: the format changed: like 01/02/2024 0% → 100%, like 2024-01-31 100% → 0% of rows"."""
    shares, names = fact.figures["shares"], fact.figures.get("levels") or fact.examples.get("levels")
    if not names:
        return f"{fact.columns[0]}: {lead}, in {text.percent(fact.figures['effect'])} of rows"
    shown = [level.format(text.label(name) if fact.examples else name) if name else blank for name in names]
    moves = [f"{name} {text.share_change(*both)}" for name, both in zip(shown, shares, strict=True)]
    return f"{fact.columns[0]}: {lead}: {', '.join(moves)} of rows"


def _validity(fact: Fact) -> str:
    moves = [
        f"{text.percent(after)} of values are {name} (was {text.percent(before)})"
        for name, (before, after) in zip(fact.figures["levels"], fact.figures["shares"], strict=True)
    ]
    return f"{fact.columns[0]}: {'; '.join(moves)}"


def _zeros(fact: Fact) -> str:
    before, after = fact.figures["shares"][0]
    moved = f"{text.share_change(before, after)} of values have them"
    return f"{fact.columns[0]}: leading zeros were {'lost' if after < before else 'added'} ({moved})"


def _words(noun: str, fact: Fact) -> str:
    if "shared" not in fact.figures:
        return _levels(f"the {noun} changed", "'{}'", fact)
    expected, shared = map(text.percent, fact.figures["shared"])
    names = ", ".join(f"'{text.label(name)}'" for name in fact.examples.get("levels", ()))
    return (
        f"{fact.columns[0]}: the {noun} changed: {shared} of the rare ones occur in both tables, "
        f"where {expected} would by chance" + (f"; new are {names}" if names else "")
    )


def _amount(subject: str, unit: str, fact: Fact) -> str:
    fields = {**fact.figures, **fact.examples}
    subject = subject.format(of=fields["of"], its=f" {fields['of']}" if fields["of"] else "")
    way, shares = "above" if fields["above"] else "below", text.share_change(*fields["shares"])
    if "cut" not in fields:
        return f"{fact.columns[0]}: {subject} {'rose' if fields['above'] else 'fell'} ({shares} of rows)"
    show = partial(_quantity, unit)
    before, after = map(show, fields["medians"])
    middle = f"; the median went from {before} to {after}" if before != after else ""
    return f"{fact.columns[0]}: {subject} is {way} {show(fields['cut'])} in {shares} of rows{middle}"


def _quantity(unit: str, value: float) -> str:
    if unit == "time":
        return _duration(value)
    return text.count(round(value), unit) if unit else text.figure(value)


def _duration(seconds: float) -> str:
    size = abs(seconds)
    if size < 60:
        return f"{text.figure(rounded(seconds))} s"
    clock = (
        str(timedelta(seconds=round(size)))
        if size < 172_800
        else f"{text.figure(rounded(size / 86_400))} days"
    )
    return "-" * (seconds < 0) + clock


def _hours(fact: Fact) -> str:
    words = "{column}: the time of day changed: {shares:shares} of rows lie from {start:02}:00 to {end:02}:00"
    return fill(words, fact, start=fact.figures["hours"][0], end=fact.figures["hours"][1])


def _constant(fact: Fact) -> str:
    before, after = fact.figures["shares"]
    now = "became constant" if after == 1 else f"one value fills {text.percent(after)} of rows"
    return f"{fact.columns[0]}: {now} (the commonest value had {text.percent(before)})"


def _listed(fact: Fact) -> str:
    rest = len(fact.columns) - 8
    return ", ".join(fact.columns[:8]) + (f" and {rest:,} more" if rest > 0 else "")


SENTENCES: dict[str, Words] = {
    "constant.watched": _constant,
    "type.watched": partial(_levels, "the type changed", "{}"),
    "validity.watched": _validity,
    "format.watched": partial(_levels, "the format changed", "like {}"),
    "order.watched": partial(_levels, "the format changed", "{}"),
    "resolution.watched": partial(_levels, "the resolution changed", "{}"),
    "time_of_day.watched": _hours,
    "gap.watched": partial(_amount, "the time since {of}", "time"),
    "duration.watched": partial(_amount, "the duration", "time"),
    "leading_zeros.watched": _zeros,
    "pattern.watched": partial(_levels, "the pattern of characters changed", "'{}'"),
    "affix.watched": partial(_levels, "the prefix or domain changed", "'{}'"),
    "repeats.watched": "{column}: {shares:shares} of rows repeat an earlier value",
    "length.watched": partial(_amount, "the length", "character"),
    "mark.watched": partial(_levels, "the marks on its numbers changed", "'{}'", blank="no mark"),
    "fields.watched": partial(_levels, "the fields changed", "'{}' in"),
    "words.watched": partial(_words, "words"),
    "items.watched": partial(_words, "items"),
    "item_count.watched": partial(_amount, "the length", "item"),
    "item_values.watched": partial(_amount, "the value of an item{its}", ""),
    "case.watched": partial(_levels, "the case changed", "{}"),
    "characters.watched": partial(_levels, "the characters changed", "{} in"),
    "empty_columns": lambda fact: (
        f"{_listed(fact)} {'are' if fact.columns[1:] else 'is'} empty in both tables."
    ),
    "refset.unwatched": lambda fact: (
        f"this baseline was first saved by a release that did not watch columns, so nothing "
        f"in {_listed(fact)} is compared; build it again to have them watched"
    ),
}
