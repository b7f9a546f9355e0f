"""--segment: the fused test on the rows of each label of one column, with the family-wise level held."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.fused import fused_test
from mmdcli.stats.answers import WITHIN, LabelTest
from mmdcli.stats.bins import mix
from mmdcli.stats.effects import column_gaps
from mmdcli.stats.evidence import Evidence, Feature, Signal
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.partition import Partition, Value, equal_to, without
from mmdcli.stats.summary import sample_rows

MAX_LABELS, LABEL_ROWS = 1_000, 5  # a label with fewer rows in either table is listed, but not tested
SAMPLES = 4  # of a large table, rows are held as for this many row samples
FIRST_LOOK = 199  # permutations that settle most labels
NAMED_COLUMNS, NAMED_LABELS = 3, 20


def examine_labels(problem: Problem, column: str, options: MethodOptions) -> list[LabelTest]:
    """Worst first. `options.alpha` is the level for all the labels together."""
    sides = [_by_label(data, column) for data in (problem.baseline, problem.current)]
    labels = list(dict.fromkeys(label for frames, _ in sides for label in frames))
    _check_count(column, len(labels))
    scale = problem.saved.rows / problem.baseline.rows if problem.saved else 1
    tests = [
        LabelTest(
            equal_to(column, label), (round(scale * sides[0][1].get(label, 0)), sides[1][1].get(label, 0))
        )
        for label in labels
    ]
    tested = [
        i for i, label in enumerate(labels) if all(len(f.get(label, ())) >= LABEL_ROWS for f, _ in sides)
    ]
    for done, i in enumerate(tested):
        options.progress(f"Testing each {column}", done, len(tested))
        tests[i] = _examined(tests[i], [frames[labels[i]] for frames, _ in sides], len(tested), options)
    for i, p_value in zip(tested, holm([tests[i].p_value or 1.0 for i in tested]), strict=True):
        tests[i] = replace(tests[i], p_value=p_value)
    return sorted(tests, key=lambda test: (test.p_value or 2, -(test.effect or 0), -sum(test.rows)))


def one_of_many(problem: Problem, tests: int, options: MethodOptions) -> Evidence:
    """Only rows that look changed get the permutations that a share of alpha among so many tests takes."""
    evidence = fused_test(problem, replace(options, permutations=FIRST_LOOK))
    if evidence.p_value > max(2 * options.alpha, 0.1):
        return evidence
    return fused_test(problem, replace(options, permutations=enough_permutations(tests, options)))


def enough_permutations(tests: int, options: MethodOptions) -> int:
    return math.ceil(max(min(5 * tests, 2 * tests + 60) / options.alpha, options.permutations))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment (1979)."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def label_signals(tests: Sequence[LabelTest], alpha: float) -> Iterator[Signal]:
    """A column that changed within most labels is one signal, since no label is to blame for it."""
    tested = sum(test.p_value is not None for test in tests)
    failed = [(test, test.p_value) for test in tests if test.p_value is not None and test.p_value <= alpha]
    effects: dict[str, list[float]] = {}
    for name, effect in (entry for test, _ in failed for entry in test.changed):
        effects.setdefault(name, []).append(effect)
    widespread = {name: own for name, own in effects.items() if len(own) > max(tested / 2, 1)}
    for name, own in widespread.items():
        feature = Feature((name, tests[0].condition.column), "most labels")
        yield Signal(WITHIN, feature, failed[0][1], max(own), 0.0, len(own) / tested)
    for test, p_value in failed[:NAMED_LABELS]:
        for name, effect in test.changed or [("", test.effect or 0.0)]:
            if name not in widespread:
                feature = Feature((name,) if name else (), "label test", (test.condition,))
                yield Signal(WITHIN, feature, p_value, effect, 0.0, 0.0)


def _examined(test: LabelTest, frames: Sequence[Frame], labels: int, options: MethodOptions) -> LabelTest:
    baseline, current = (Dataset.held("label", frame, options.seed) for frame in frames)
    evidence = one_of_many(Problem(baseline, current), labels, options)
    effects = dict(
        zip(
            frames[0].schema.names,
            column_gaps(baseline.summary, current.summary).effect.tolist(),
            strict=True,
        )
    )
    changed = _changed(evidence, effects, options.alpha)
    effect = max([*effects.values(), *changed.values()])
    return replace(
        test, p_value=evidence.p_value, changed=tuple(changed.items())[:NAMED_COLUMNS], effect=effect
    )


def _changed(evidence: Evidence, effects: Mapping[str, float], alpha: float) -> dict[str, float]:
    """The columns that moved by themselves and those that a signal blames, or else those of a pair."""
    moved = [name for name, p in zip(effects, evidence.column_p, strict=True) if p <= alpha]
    changed = {name: effects[name] for name in sorted(moved, key=lambda name: -effects[name])}
    signals = {
        name: s.effect for s in evidence.signals if s.p_value <= alpha for name in s.feature.columns[:1]
    }
    pairs = {name: effects[name] for pair, p in evidence.pair_p.items() if p <= alpha for name in pair}
    return (changed | {name: e for name, e in signals.items() if name not in changed}) or pairs


def _by_label(data: Dataset, column: str) -> tuple[dict[Value, Frame], dict[Value, int]]:
    """Each label's rows without that column, and their number. A large table's common labels are thinned."""
    frame = data.summary.sample
    counts = _counts(Partition.of(frame, column))
    _check_count(column, len(counts))
    if not data.summary.whole:
        most = SAMPLES * sample_rows(frame.schema) / len(counts) * len(frame) / data.rows
        shares = {label: most / count for label, count in counts.items()}
        frames, counts = data.fold(partial(_thinned, column, shares), _merged, "Gathering labels")
        frame = Frame.concat(frames)
        frame = frame.take(np.argsort(frame.index))
    partition, frame = Partition.of(frame, column), frame.select(without(frame.schema, column))
    order = np.argsort(partition.codes, kind="stable")
    runs = np.split(order, np.cumsum(np.bincount(partition.codes, minlength=len(partition.values)))[:-1])
    frames_by_label = zip(partition.values, runs, strict=True)
    return {label: frame.take(rows) for label, rows in frames_by_label if len(rows)}, counts


_Gathered = tuple[list[Frame], dict[Value, int]]


def _thinned(column: str, shares: Mapping[Value, float], frame: Frame) -> _Gathered:
    """A row's fate depends on its position or its group alone, so not on how the table is read."""
    partition = Partition.of(frame, column)
    draws: Array = mix(frame.index if frame.groups is None else frame.groups, 1) / 2.0**64
    kept = draws < np.array([shares.get(label, 1.0) for label in partition.values])[partition.codes]
    return [frame.take(np.flatnonzero(kept))], _counts(partition)


def _merged(a: _Gathered, b: _Gathered) -> _Gathered:
    return a[0] + b[0], a[1] | {label: count + a[1].get(label, 0) for label, count in b[1].items()}


def _counts(partition: Partition) -> dict[Value, int]:
    counts = np.bincount(partition.codes, minlength=len(partition.values)).tolist()
    return {label: count for label, count in zip(partition.values, counts, strict=True) if count}


def _check_count(column: str, labels: int) -> None:
    if labels > MAX_LABELS:
        raise InputError(
            f"--segment tests at most {MAX_LABELS:,} labels, and {column} has {labels:,} or more; "
            "choose a coarser column, or narrow the rows with --where"
        )
