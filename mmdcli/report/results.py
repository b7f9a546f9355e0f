"""From a draft to the result that a caller gets: first cell values are withheld, then facts are worded."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeVar

from mmdcli.facts import Draft, Fact
from mmdcli.findings import Finding
from mmdcli.report.facts import hidden, spelled
from mmdcli.report.sentences import sentence, sentences
from mmdcli.report.sentences.bound import meaning
from mmdcli.report.times import timed
from mmdcli.results.base import plain

T = TypeVar("T")


def worded(result: Draft[T], hide_rows: bool = False, time_columns: Collection[str] = ()) -> T:
    return _in_words(timed(hidden(result) if hide_rows else spelled(result), time_columns))


def finding(fact: Fact) -> Finding:
    """As a result gives it: of a kind without its variant, in plain values, and with its message."""
    own = fact if isinstance(fact, Finding) else Finding(fact.kind, fact.columns, strength=0.0)
    message = f"({own.excuse}) " * bool(own.excuse) + sentence(fact)
    figures, examples = plain(fact.figures), plain(fact.examples)
    return replace(own, kind=fact.topic, figures=figures, examples=examples, message=message)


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
