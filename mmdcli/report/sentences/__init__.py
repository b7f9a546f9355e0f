"""The words for every kind of fact. Each module has a table from a kind to templates or a function."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mmdcli.facts import Fact
from mmdcli.report.facts import hidden, spelled
from mmdcli.report.sentences import (
    batches,
    checks,
    findings,
    gate,
    methods,
    operating,
    paired,
    phrases,
    ranking,
    reading,
    refset,
    rules,
    sameness,
    segments,
    signals,
    timeline,
    vectors,
    verdict,
    watch,
)
from mmdcli.report.sentences.templates import Words, fill

SENTENCES: dict[str, Words] = {
    kind: words
    for topic in (
        batches,
        checks,
        findings,
        gate,
        methods,
        operating,
        paired,
        phrases,
        ranking,
        reading,
        refset,
        rules,
        sameness,
        segments,
        signals,
        timeline,
        vectors,
        verdict,
        watch,
    )
    for kind, words in topic.SENTENCES.items()
}


def sentence(fact: Fact, hide_rows: bool = False) -> str:
    shown = hidden(fact) if hide_rows else spelled(fact)
    shown = replace(shown, figures={name: _inner(name, part, shown) for name, part in shown.figures.items()})
    words = SENTENCES.get(shown.kind) or SENTENCES.get(shown.kind.removeprefix(shown.topic), findings.signal)
    if callable(words):
        return words(shown)
    return fill(words, shown, **{k: sentence(v) for k, v in shown.figures.items() if isinstance(v, Fact)})


def _inner(name: str, part: object, of: Fact) -> object:
    """A `finding` or a `detail` within a fact is worded first. A detail does not repeat the column's name."""
    if not isinstance(part, Fact) or name not in ("finding", "detail"):
        return part
    return (
        re.sub(f"^{re.escape(of.columns[0])}(: | is )", "", sentence(part))
        if name == "detail"
        else sentence(part)
    )


def sentences(facts: Iterable[Fact], hide_rows: bool = False) -> tuple[str, ...]:
    return tuple(dict.fromkeys(sentence(fact, hide_rows) for fact in facts))
