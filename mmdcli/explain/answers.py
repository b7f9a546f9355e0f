"""The table of labels under --segment, and the three answers under --target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from mmdcli.explain.segments.listing import label_of
from mmdcli.facts import Draft, Fact, draft, fact
from mmdcli.findings import Finding
from mmdcli.results.base import Sides
from mmdcli.results.comparison import Answer, ColumnResult, LabelResult, LabelTable, Target
from mmdcli.stats.answers import ASKED, RELATION, Answers, LabelTest, TargetTests
from mmdcli.verdict.decide import Verdict

NAMED_INPUTS = 3


def label_table(answers: Answers, findings: Sequence[Finding]) -> Draft[LabelTable] | None:
    """A label counts as drift if the verdict kept a finding on it, or on its columns in most labels."""
    if not answers.labels:
        return None
    failed = [finding for finding in findings if finding.drift]
    named = {finding.segment for finding in failed}
    widespread = {f.columns[0] for f in failed if f.measure == "most labels"}

    def row(test: LabelTest) -> Draft[LabelResult]:
        changed = test.p_value is not None and test.p_value <= answers.alpha
        columns = tuple(name for name, _ in test.changed) if changed else ()
        return draft(
            LabelResult,
            {"label": label_of(test.condition)},
            missing=label_of(test.condition) is None,
            rows=Sides(*test.rows),
            p_value=test.p_value,
            effect=test.effect,
            drift=changed and ((test.condition,) in named or not widespread.isdisjoint(columns)),
            columns=columns,
        )

    return draft(
        LabelTable, column=answers.labels[0].condition.column, labels=tuple(map(row, answers.labels))
    )


def unheeded(answers: Answers, verdict: Verdict) -> list[Fact]:
    """Learnt limits decide without the tests' p-values, which the user who asked for them should know."""
    heeded = any(family.name in ASKED for family in verdict.families)
    return [fact("questions.limits")] if (answers.labels or answers.target) and not heeded else []


def with_relation(findings: list[Finding], answers: Answers) -> list[Finding]:
    """The relation's finding gets the change in the target's units."""
    detail = {"detail": answers.target.relation.change} if answers.target else {}
    return [
        replace(one, figures={**one.figures, **detail}, examples={}, observed=None, expected=None)
        if one.kind == RELATION
        else one
        for one in findings
    ]


def target_answers(
    tests: TargetTests, alpha: float, columns: Sequence[ColumnResult], own: Mapping[str, Any]
) -> Draft[Target]:
    """`own` has the `detail` of how the target's own values changed."""
    name, relation = tests.column, tests.relation
    inputs = [column.name for column in columns if column.name != name and column.p_value <= alpha]
    facts = {
        "inputs": fact("answer.inputs", *inputs[:NAMED_INPUTS], more=max(len(inputs) - NAMED_INPUTS, 0)),
        "target": fact("answer.target", name, **own),
        "relation": fact("answer.relation", name, detail=relation.change),
    }
    p_values = {"inputs": tests.inputs, "target": tests.target, "relation": relation.p_value}
    said = {part: facts[part] if p <= alpha else fact("answer.same") for part, p in p_values.items()}
    if relation.change is None:
        said["relation"] = fact("answer.untested")
    answers = {
        part: draft(Answer, p_value=p, moved=p <= alpha, message=said[part]) for part, p in p_values.items()
    }
    return draft(Target, column=name, shared=relation.shared, **answers)
