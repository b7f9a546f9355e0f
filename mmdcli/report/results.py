"""From a draft to the result that a caller gets: first cell values are withheld, then facts are worded."""

from dataclasses import replace
from typing import Any, TypeVar

from mmdcli.facts import Draft, Fact
from mmdcli.findings import Finding
from mmdcli.report.hiding import hidden
from mmdcli.report.sentences import sentence, sentences
from mmdcli.report.sentences.bound import meaning
from mmdcli.results.base import plain

T = TypeVar("T")


def worded(result: Draft[T], hide_rows: bool = False) -> T:
    return _in_words(hidden(result) if hide_rows else result)


def finding(fact: Fact) -> Finding:
    silenced = "".join(f"({why}) " for why in ("muted", "accepted") if fact.figures.get(why))
    return Finding(
        fact.topic,
        fact.columns,
        plain(fact.figures),
        plain(fact.examples),
        fact.drift,
        message=silenced + sentence(fact),
    )


def _in_words(value: Any) -> Any:
    if isinstance(value, Fact):
        return sentence(value)
    if isinstance(value, tuple):
        return tuple(map(_in_words, value))
    if not isinstance(value, Draft):
        return value
    fields = {name: _field(name, item, value) for name, item in value.fields.items()}
    return value.of(**fields, **value.examples)


def _field(name: str, value: Any, of: Draft[Any]) -> Any:
    if name in ("findings", "notes"):
        return tuple(map(finding, value))
    if name == "warnings":
        return sentences(value)
    if name == "bound" and value:
        return replace(value, meaning=meaning(of.fields["mmd2"], value))
    return _in_words(value)
