"""The tests that --segment and --target add, and one p-value for them and the main test together."""

from dataclasses import replace

from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.records import record
from mmdcli.stats.answers import RELATION, WITHIN, Answers, LabelTest, TargetTests
from mmdcli.stats.evidence import Evidence, Feature, Signal
from mmdcli.stats.frame import Schema
from mmdcli.stats.partition import without


@record
class Questions:
    segment: str | None = None
    target: str | None = None


def ask(
    problem: Problem, evidence: Evidence, questions: Questions, options: MethodOptions
) -> tuple[Evidence, Answers]:
    """The main test, the labels and the relation each get an equal part of alpha."""
    parts = 1 + (questions.segment is not None) + (questions.target is not None)
    if parts == 1:
        return evidence, Answers()
    from mmdcli.methods.by_label import examine_labels, label_signals

    _check_level(parts, options)
    labels, target, family_p, sees = list[LabelTest](), None, {}, {}
    if column := questions.segment:
        labels = examine_labels(problem, column, replace(options, alpha=options.alpha / parts))
        family_p[WITHIN] = labels[0].p_value or 1.0
        sees[WITHIN] = f"any change within one label of {column}"
    if column := questions.target:
        target = _examine_target(problem, column, options)
        family_p[RELATION], sees[RELATION] = target.relation.p_value, f"how {column} depends on the inputs"

    overall = min(parts * min(evidence.p_value, *family_p.values()), 1.0)
    labels = [replace(test, p_value=test.p_value and max(test.p_value, overall)) for test in labels]
    signals = list(label_signals(labels, options.alpha))
    if target:
        relation = target.relation._replace(p_value=max(target.relation.p_value, overall))
        target = TargetTests(
            target.column, max(target.inputs, overall), max(target.target, overall), relation
        )
        signals.append(Signal(RELATION, Feature((target.column,), RELATION), *relation[:2], 0.0, 0.0))
    joined = replace(
        evidence,
        p_value=overall,
        family_p=evidence.family_p | family_p,
        signals=(*signals, *evidence.signals),
        sees=evidence.sees | sees,
    )
    return joined, Answers(options.alpha, tuple(labels), target)


def _examine_target(problem: Problem, column: str, options: MethodOptions) -> TargetTests:
    from mmdcli.methods.fused import fused_test
    from mmdcli.methods.relation import examine_relation

    def p_value(schema: Schema) -> float:
        samples = (data.summary.sample.select(schema) for data in (problem.baseline, problem.current))
        baseline, current = (Dataset.held(column, sample, options.seed) for sample in samples)
        return fused_test(Problem(baseline, current), options).p_value

    schema = problem.current.summary.schema
    inputs = without(schema, column)
    relation = examine_relation(problem, column, options)
    return TargetTests(column, p_value(inputs), p_value(without(schema, *inputs.names)), relation)


def _check_level(parts: int, options: MethodOptions) -> None:
    if parts / (1 + options.permutations) > options.alpha:
        raise InputError(
            f"--segment and --target share alpha with the main test, which {options.permutations:,} "
            f"permutations cannot reach; use --permutations {int(parts / options.alpha)} or more"
        )
