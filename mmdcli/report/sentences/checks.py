"""Findings on missing, infinite and far-out values, on labels that one table lacks, and on constants."""

from functools import partial

from mmdcli.facts import Fact, rounded
from mmdcli.report import text
from mmdcli.report.sentences.templates import Words, fill

FAR = "{column}: {share:percent} of rows lie far outside the usual"


def _labels(template: str, fact: Fact) -> str:
    count = fact.figures["count"]
    names = [text.label(name) for name in fact.examples.get("labels", ())]
    if len(names) < count:
        names.append(f"{count - len(names):,} more" if names else text.count(count, "label"))
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return fill(template, fact, labels=f"{listed} {'is' if count == 1 else 'are'}")


def _range(fact: Fact) -> str:
    far = {name: v if v.is_integer() else rounded(v) for name, v in fact.examples.items() if name != "usual"}
    templates = (
        "{column}: {value:value} in {share:percent} of rows, far outside the usual {usual:span}",
        FAR + " {usual:span}, as far as {furthest:value}",
        FAR + " range",
    )
    return fill(templates, fact, **far)


SENTENCES: dict[str, Words] = {
    "new_labels": partial(_labels, "{column}: {labels} new ({share:percent} of rows)"),
    "lost_labels": partial(_labels, "{column}: {labels} gone (was {share:percent})"),
    "new_labels.rare": "{column}: rare labels are new ({share:percent} of rows, where chance alone gives "
    "{by_chance:percent})",
    "lost_labels.rare": "{column}: rare labels are gone (was {share:percent}, where chance alone gives "
    "{by_chance:percent})",
    "range": _range,
    "constant": (
        "{column}: always {after:value} (was always {before:value})",
        "{column}: one value in every row, but not the baseline's",
    ),
}
