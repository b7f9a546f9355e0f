"""Prometheus text for the node exporter's textfile collector: gauges, with no timestamps."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from mmdcli.report import text
from mmdcli.results.base import Result, Watched
from mmdcli.results.comparison import ColumnResult, Comparison, FamilyResult
from mmdcli.results.ranking import Ranking
from mmdcli.results.run import Run
from mmdcli.results.score import Score, ScoreMatrix

METRICS = {
    "mmdcli_error": "1 if the job, or the last run that was to write this file, failed, else 0.",
    "mmdcli_drift": "1 if the verdict is drift, else 0.",
    "mmdcli_passed": "1 if there is no drift and every check that was asked for passed, else 0.",
    "mmdcli_detectable_effect": "With no drift, the smallest effect that would probably have been found.",
    "mmdcli_sameness": "1 for the answer of --same-within, and 0 for the other two.",
    "mmdcli_sameness_margin": "Margin of --same-within.",
    "mmdcli_sameness_upper_bound": "Largest upper confidence bound of an effect.",
    "mmdcli_sameness_rows_needed": "Rows in each table that would probably settle an inconclusive answer.",
    "mmdcli_overlap": "Share of current rows that are copies of baseline rows.",
    "mmdcli_overlap_by_chance": "Overlap that new rows from the baseline's source would have.",
    "mmdcli_overlap_limit": "Limit of --max-overlap.",
    "mmdcli_near_copies": "Share of current rows that are near copies of a baseline row.",
    "mmdcli_copying": "Share of current rows that copy baseline rows, beyond what the holdout shows.",
    "mmdcli_copying_p_value": "P-value of the copying test.",
    "mmdcli_repeated_rows": "Share of each table's rows that repeat an earlier row of it.",
    "mmdcli_info": "Always 1; the labels name the method and the rule that decided.",
    "mmdcli_p_value": "P-value of the whole table.",
    "mmdcli_alpha": "Level of the test.",
    "mmdcli_mmd2": "Squared maximum mean discrepancy.",
    "mmdcli_rows": "Rows in each table.",
    "mmdcli_findings": "Findings reported.",
    "mmdcli_warnings": "Warnings reported.",
    "mmdcli_column_drift": "1 if the column drifted, else 0.",
    "mmdcli_column_effect": "Share of the column's rows that moved.",
    "mmdcli_column_limit": "Limit or tolerance that the column's effect is held against.",
    "mmdcli_column_p_value": "P-value of the column, adjusted for the number of columns.",
    "mmdcli_muted_periods": "New periods for which the column is still muted.",
    "mmdcli_family_drift": "1 if the family of tests found drift, else 0.",
    "mmdcli_family_effect": "Effect that the family of tests measured.",
    "mmdcli_family_limit": "Limit that the family's effect is held against.",
    "mmdcli_family_p_value": "P-value of the family of tests.",
    "mmdcli_rule_holds": "1 if the rule or key holds in every row, else 0.",
    "mmdcli_rule_failing_rows": "Rows that fail the rule or key.",
    "mmdcli_score_mmd2": "Squared maximum mean discrepancy between two data sets.",
    "mmdcli_score_value": "KID or CMMD between two data sets, on its published scale.",
    "mmdcli_score_p_worse": "P-value for being further from the real data than the closest input is.",
    "mmdcli_score_precision": "Share of the input's rows that lie among the real ones.",
    "mmdcli_score_recall": "Share of the real rows that lie among the input's.",
    "mmdcli_score_density": "How densely real rows surround the input's; 1 is as they surround each other.",
    "mmdcli_score_coverage": "Share of the real rows that have a row of the input nearby.",
    "mmdcli_score_copied": "Share of the input's rows that copy real ones, if that is beyond chance.",
}

Sample = tuple[str, dict[str, str], float | None]


def render(result: Result, labels: Mapping[str, str] | None = None, path: str | None = None) -> str:
    """`labels` go on every series. A file at `path` also says that its run did not fail."""
    if isinstance(result, Run):
        samples = _jobs(result)
    elif isinstance(result, Ranking):
        samples = _ranking(result)
    else:
        assert isinstance(result, Comparison | Score | ScoreMatrix)
        samples = _comparison(result) if isinstance(result, Comparison) else _scores(result)
    return _exposition([*samples, *([_error(path, False)] if path else [])], labels or {})


def render_error(labels: Mapping[str, str], path: str) -> str:
    """What takes the place of an earlier verdict when a run fails."""
    return _exposition([_error(path, True)], labels)


def _error(path: str, failed: bool) -> Sample:
    # A failed run may not know its baseline, but it knows the file, whose name is unique in its folder.
    return "mmdcli_error", {"file": os.path.basename(path)}, failed


def _exposition(samples: Iterable[Sample], shared: Mapping[str, str]) -> str:
    lines: dict[str, list[str]] = {}  # the format wants each metric's samples together
    for name, labels, value in samples:
        if value is not None:
            pairs = ",".join(
                f'{label}="{_quoted(content)}"' for label, content in {**labels, **shared}.items()
            )
            group = lines.setdefault(name, [f"# HELP {name} {METRICS[name]}", f"# TYPE {name} gauge"])
            group.append(f"{name}{{{pairs}}} {float(value)!r}")
    return "".join(f"{line}\n" for group in lines.values() for line in group)


def _jobs(result: Run) -> Iterator[Sample]:
    for job in result.jobs:
        yield "mmdcli_error", job.labels, job.result is None
        for name, labels, value in _comparison(job.result) if job.result else ():
            yield name, labels | job.labels, value


def _comparison(result: Comparison) -> Iterator[Sample]:
    # The baseline's name tells one check from another. The current file's would start new series every day.
    check = {"baseline": text.printable(result.inputs.baseline)}
    yield "mmdcli_drift", check, result.drift
    yield "mmdcli_info", check | {"method": result.method, "rule": result.rule}, 1
    yield "mmdcli_p_value", check, result.p_value
    yield "mmdcli_alpha", check, result.alpha
    yield "mmdcli_mmd2", check, result.mmd2
    yield "mmdcli_rows", check | {"table": "baseline"}, result.rows.baseline
    yield "mmdcli_rows", check | {"table": "current"}, result.rows.current
    yield "mmdcli_findings", check, len(result.findings)
    yield "mmdcli_warnings", check, len(result.warnings)
    tested = {column.name for column in result.columns}
    yield from _parts(
        "column", [*result.columns, *(c for c in result.watched if c.name not in tested)], check
    )
    yield from _assurance(result, check)
    yield from _parts("family", result.families, check)
    muted = sorted((name, mute.periods) for mute in result.muted for name in mute.columns)
    for (_, periods), name in zip(muted, text.distinct(name for name, _ in muted), strict=True):
        yield "mmdcli_muted_periods", check | {"column": name}, periods
    names = text.distinct(f"key {r.rule}" if r.kind == "key" else r.rule for r in result.rules)
    for rule, name in zip(result.rules, names, strict=True):
        yield "mmdcli_rule_holds", check | {"rule": name}, rule.holds
        yield "mmdcli_rule_failing_rows", check | {"rule": name}, rule.failing


def _assurance(result: Comparison, check: dict[str, str]) -> Iterator[Sample]:
    yield "mmdcli_passed", check, result.passed
    yield "mmdcli_detectable_effect", check, result.detectable_effect
    if found := result.equivalence:
        for answer in ("same", "different", "inconclusive"):
            yield "mmdcli_sameness", check | {"sameness": answer}, result.sameness == answer
        yield "mmdcli_sameness_margin", check, found.margin
        yield "mmdcli_sameness_upper_bound", check, max(effect.upper for effect in found.effects)
        yield "mmdcli_sameness_rows_needed", check, found.rows_needed
    if copying := result.copying:
        yield "mmdcli_copying", check, copying.share
        yield "mmdcli_copying_p_value", check, copying.p_value
    if copies := result.copies:
        yield "mmdcli_overlap", check, result.overlap
        yield "mmdcli_overlap_by_chance", check, copies.by_chance
        yield "mmdcli_overlap_limit", check, copies.limit
        yield "mmdcli_near_copies", check, copies.near
        for side, share in vars(copies.repeated).items():
            yield "mmdcli_repeated_rows", check | {"table": side}, share


def _parts(
    label: str, parts: Sequence[ColumnResult | FamilyResult | Watched], check: dict[str, str]
) -> Iterator[Sample]:
    parts = sorted(parts, key=lambda part: part.name)
    for part, name in zip(parts, text.distinct(part.name for part in parts), strict=True):
        for figure in ("drift", "effect", "limit", "p_value"):
            yield f"mmdcli_{label}_{figure}", check | {label: name}, getattr(part, figure, None)


def _scores(result: Score | ScoreMatrix) -> Iterator[Sample]:
    names = text.distinct(result.names)
    for i, j in combinations(range(len(names)), 2):
        value = result.mmd2 if isinstance(result, Score) else result.matrix[i][j]
        yield "mmdcli_score_mmd2", {"a": names[i], "b": names[j]}, value
    if isinstance(result, Score):
        yield "mmdcli_score_value", {"a": names[0], "b": names[1]}, result.value


def _ranking(result: Ranking) -> Iterator[Sample]:
    for entry, name in zip(result.ranking, text.distinct(e.name for e in result.ranking), strict=True):
        for figure in ("mmd2", "value", "p_worse", "precision", "recall", "density", "coverage", "copied"):
            yield (
                f"mmdcli_score_{figure}",
                {"a": text.printable(result.against), "b": name},
                getattr(entry, figure),
            )


def _quoted(label: str) -> str:
    return label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
