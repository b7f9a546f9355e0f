"""Readings and the gate's alerts: what was observed, what was expected, and for which period."""

import math
from collections.abc import Callable
from datetime import datetime
from functools import partial

from mmdcli.facts import Fact, rounded
from mmdcli.findings import Finding
from mmdcli.report import text
from mmdcli.report.sentences import checks, findings, signals
from mmdcli.report.sentences.templates import Words, fill

# For each measure: how a chart is titled, and how a reading is told. {} is the reading.
MEASURES = {
    "rows": ("rows", "{} rows"),
    "repeats": ("repeated rows", "{} of rows repeat another"),
    "starts": ("where the rows begin in the period", "the rows begin {} of the way through the period"),
    "ends": ("where the rows end in the period", "the rows end {} of the way through the period"),
    "missing": ("missing values", "missing in {} of rows"),
    "infinite": ("infinite values", "infinite in {} of rows"),
    "far": ("values far outside the usual range", "{} of rows lie far outside the usual range"),
    "new": ("new labels", "new labels in {} of rows"),
    "size": ("typical size", "typical size {}"),
    "mean": ("mean", "mean {}"),
    "length": ("mean length", "mean length {}"),
    "zero": ("zeros", "zero in {} of rows"),
    "negative": ("negative values", "negative in {} of rows"),
    "share": ("share of {label}", "{label} in {} of rows"),
    "rare": ("rare labels", "rare labels in {} of rows"),
    "commonest": ("the commonest value's share", "one value fills {} of rows"),
    "pile": ("rows that pile up on one value", "one value has gained {} of rows or more"),
    "traded": ("labels that traded places", "two labels have traded places"),
    "spread": ("spread", "values lie {} from their median on average"),
    "upper_tail": ("the highest tenth", "the highest tenth averages {}"),
    "lower_tail": ("the lowest tenth", "the lowest tenth averages {}"),
    "whole": ("whole numbers", "whole numbers in {} of rows"),
    "unseen": ("values not seen before", "{} of values were not seen before"),
    "effect": ("rows that moved", "{} of rows moved"),
    "relation": ("correlation", "their correlation is {}"),
    "lost": ("lost labels", "labels that are gone fill {} of rows"),
    "zero_vectors": ("vectors of zeros", "all zeros in {} of rows"),
    "agreement": ("agreement", "rows with the same {first} have the same {second} in {} of cases"),
    "missing_alone": ("missing alone", "{first} is missing but {second} is not in {} of rows"),
    "zero_alone": ("zero alone", "{first} is zero but {second} is not in {} of rows"),
    "above": ("out of order", "{first} is above {second} in {} of rows"),
    "gone": ("entities that are gone", "{} of entities are gone"),
    "absent": ("entities that were due", "{} of the entities that were due are gone"),
    "emptied": ("entities that lost their value", "{} of entities have lost their value"),
    "joined": ("new entities", "{} of entities are new"),
    "twice": ("repeated entities", "{} of entities are there more than once"),
    "changed": ("entities whose value changed", "changed for {} of entities"),
    "updated": ("entities that changed", "{} of entities changed since the period before"),
    "total": ("total", "total {}"),
    "subtotal": ("total", "total {}"),
    "own": ("value", "{}"),
    "wide": ("all columns together", "the columns together moved {} of rows"),
    "topic": ("one cluster of vectors", "{} of rows entered or left one cluster"),
    "local": ("clusters of rows", "{} of rows moved between clusters"),
}


def period_title(name: str) -> str:
    """Such as Tuesday 9 April 2013. A week, or a name that is no date, stays as it is."""
    forms = {
        10: "{0:%A} {0.day} {0:%B} {0.year}",
        13: "{0:%A} {0.day} {0:%B} {0.year}, {0:%H}:00",
        7: "{0:%B} {0.year}",
    }
    try:
        return forms[len(name)].format(datetime.fromisoformat(name + "-01" * (len(name) == 7)))
    except (KeyError, ValueError):
        return text.label(name)


def band(fact: Fact) -> str:
    """Also for the features of any family, whose kinds end in `.band`."""
    fields = {**fact.figures, **fact.examples}
    if fact.topic == "traded":
        told = _traded(fact)
    elif "observed" not in fields:  # withheld
        side = "above" if fields["above"] else "below"
        told = f"{_subject(fact)}{_words(fact)[0]} is {side} its expected range"
    else:
        told = against_band(fact, partial(_reading, fact))
    return dated(fact, told)


def against_band(fact: Fact, reading: Callable[[str], str] = str) -> str:
    (observed, expected), figures = _figures(fact), fact.figures
    rhythm = _rhythm(figures.get("period")) if figures["rhythmic"] else ""
    return f"{reading(observed)}, expected {expected}{' on a holiday' if figures.get('holiday') else rhythm}"


def dated(fact: Fact, told: str) -> str:
    if not (period := fact.figures.get("period")):
        return told
    if not fact.columns:
        return f"{period_title(period)}: {told}"
    return f"{told} ({period_title(period)})" if fact.figures["several"] else told


def compared(fact: Fact) -> str:
    """A reading of any metric, beside the baseline's."""
    fields = {**fact.figures, **fact.examples}
    if "observed" not in fields:  # withheld
        return f"{_subject(fact)}{_words(fact)[0]} changed"
    shown = text.percent if "after" in fields else lambda value: text.figure(rounded(value))
    return f"{_reading(fact, shown(fields['observed']))} (was {shown(fields['expected'])})"


def _reading(fact: Fact, observed: str) -> str:
    if (found := fact.figures.get("found")) and found.kind in checks.SENTENCES:
        words = checks.SENTENCES[found.kind]
        return words(found) if callable(words) else fill(words, found)
    if fact.topic == "lost_labels":
        return f"{_subject(fact)}{_label(fact)} is gone"
    if fact.figures["measure"] == "missing" and fact.figures.get("observed") == 1:
        return f"{_subject(fact)}every value is missing"
    if fact.figures["measure"] == "relation":
        related = findings.related(fact.columns, fact.figures["expected"], fact.figures["observed"])
        return f"{related}: correlation {observed}"
    return _subject(fact) + _words(fact, observed)[1]


def _words(fact: Fact, observed: str = "") -> tuple[str, str]:
    measure = fact.figures["measure"]
    if isinstance(fact, Finding) and (family := fact.family) == fact.topic:
        return f"{measure} ({family})", f"{measure} ({family}) averages {observed}"
    names = dict(zip(("first", "second"), fact.columns, strict=False)) | {"label": _label(fact)}
    title, reading = MEASURES.get(measure.partition(":")[0]) or (
        measure,
        measure.replace("{", "{{").replace("}", "}}") + " in {} of rows",
    )
    return title.replace("{label}", names["label"]), reading.format(observed, **names)


def _label(fact: Fact) -> str:
    return text.label(fact.examples["label"]) if "label" in fact.examples else "one label"


def _subject(fact: Fact) -> str:
    return f"{' and '.join(fact.columns)}{signals.segment(fact)}: " if fact.columns else ""


def _figures(fact: Fact) -> tuple[str, str]:
    fields = {**fact.figures, **fact.examples}
    observed, low, high, measure = (fields[name] for name in ("observed", "low", "high", "measure"))
    gap = min(abs(observed - (high if fields["above"] else low)), high - low or math.inf) * 10
    if measure == "rows":
        shown = [f"{x:,.0f}" for x in (observed, math.ceil(low), math.floor(min(high, 1e15)))]
    elif not fields["share"]:
        shown = [text.figure(rounded(x, gap) if math.isfinite(x) else x) for x in (observed, low, high)]
    else:
        shown = [text.percent(x) for x in (observed, low, high)]
        if shown[0] in shown[1:]:
            shown = [f"{100 * x:.4g}%" for x in (observed, low, high)]
        if fields["side"] > 0 or low == 0:
            return shown[0], f"at most {shown[2]}"
        if fields["side"] < 0 or high == 1:
            return shown[0], f"at least {shown[1]}"
    return shown[0], shown[1] if shown[1] == shown[2] else f"{shown[1]} to {shown[2]}"


def _rhythm(period: str | None) -> str:
    if not period:
        return ""
    if len(period) == 10:
        return f" on a {period_title(period).split()[0]}"
    return " at this hour" if len(period) == 13 else " at this time of year"


def _traded(fact: Fact) -> str:
    labels = fact.figures["found"].examples.get("labels", ()) if "found" in fact.figures else ()
    which = " and ".join(map(text.label, labels)) or "two labels"
    return (
        f"{_subject(fact)}{which} seem to have traded places: the rows of each are like the other's past rows"
    )


def _blind(fact: Fact) -> str:
    names = ", ".join(fact.columns[:5]) + (f" and {len(fact.columns) - 5:,} more" if fact.columns[5:] else "")
    return (
        f"even a large change in the values of {names} could pass: they move too much from period to "
        "period, or there are too few periods or rows"
    )


SENTENCES: dict[str, Words] = {
    ".band": band,
    ".reading": compared,
    "band.title": lambda fact: _subject(fact) + _words(fact)[0],
    "pile": (
        "{column}: {after:percent} of values are exactly {value:value} (was {before:percent})",
        "{column}: one value fills {after:percent} of rows (was {before:percent})",
    ),
    "gate.within": "every measure is within its expected range",
    "gate.learning": "too early to judge",
    "gate.blind": _blind,
    "gate.no_roster": "the baseline cannot tell which of its entities the filter picks, so the roster and "
    "the totals were not judged; build a baseline with the same --where",
    "gate.unnarrowed": "the baseline's rows cannot be filtered like the batch, so the row count and the "
    "filter's columns were not judged; build a baseline with the same --where",
}
