"""Copying, and warnings on a ranking."""

from collections.abc import Sequence

from mmdcli.facts import Fact
from mmdcli.report.sentences.templates import Words, fill

COPIED = "about {share:percent} of current rows are copies or near copies of baseline rows"


def closest(pairs: Sequence[Sequence[int]]) -> str:
    (row, source), *others = pairs[:3]
    return ", ".join([f"row {row:,} copies row {source:,}", *(f"{a:,} copies {b:,}" for a, b in others)])


def _copying(fact: Fact) -> str:
    return fill(COPIED + " (p = {p_value:.2g}); {closest}", fact, closest=closest(fact.figures["pairs"]))


SENTENCES: dict[str, Words] = {
    "copying": _copying,
    "copying.verdict": COPIED + ", beyond what the holdout shows chance to give",
    "holdout.seen": "the holdout has rows of the training table, which hides copies of them; give rows that "
    "the model never saw",
    "holdout.small": "the holdout is so small beside the training table that copies in under {share:percent} "
    "of the rows cannot be shown; give a larger one",
    "holdout.sampled": "copies were looked for among a random {share:percent} of the training rows, and "
    "their share is scaled up from that",
    "ranking.sampled": "used a random {used:,} of the {rows:,} rows of {name}, which the intervals allow "
    "for; --method exact uses all",
    "cmmd.rescaled": "CMMD is defined on vectors of length 1, so these were scaled to that",
}
