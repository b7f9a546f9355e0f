"""From a verdict to what a person reads: findings in their columns' units, histograms and the witness."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from mmdcli.explain.answers import label_table, target_answers, unheeded, with_relation
from mmdcli.explain.columns import in_own_units, likeliest
from mmdcli.explain.histograms import histogram
from mmdcli.explain.segments.listing import listed_segments
from mmdcli.explain.views import View, column_views
from mmdcli.facts import Draft, Fact, draft, fact
from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.results.comparison import ColumnResult, LabelTable, SegmentResult, Target, Witness
from mmdcli.stats.answers import Answers
from mmdcli.stats.joint import JOINT
from mmdcli.stats.repeats import repeated_rows
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import Verdict, with_findings

DETAILED = 50  # the worst columns, which get a histogram and an account of their own
WITNESS_COLUMNS, JOINT_COLUMNS, EXAMPLE_COLUMNS = 3, 12, 6
OF_VECTORS = ("distribution", "forecast", "neighbours")
FAINT = 0.1  # an effect
WHOLESALE = 0.95  # a column with this effect tells the tables apart alone, so every region would be about it

Views = Callable[[str], list[View]]


@record
class Explanation:
    verdict: Verdict  # with the findings as they are told
    witness: Draft[Witness] | None
    warnings: tuple[Fact, ...]
    segments: tuple[Draft[SegmentResult], ...]
    labels: Draft[LabelTable] | None
    target: Draft[Target] | None
    views: Views

    def drawn(self, columns: tuple[ColumnResult, ...]) -> tuple[Draft[ColumnResult] | ColumnResult, ...]:
        """The first of these columns with their histograms."""
        first = (vars(c) | {"histogram": histogram(self.views(c.name)[0])} for c in columns[:DETAILED])
        return (*(draft(ColumnResult, **fields) for fields in first), *columns[DETAILED:])


def explain(
    baseline: Summary,
    current: Summary,
    verdict: Verdict,
    seed: int,
    grouped: bool,
    answers: Answers = Answers(),  # noqa: B008
) -> Explanation:
    """Both summaries have the same schema. Findings may be retold, but there is drift after as before."""
    position, both, witness = (
        {name: i for i, name in enumerate(baseline.schema.names)},
        (baseline, current),
        None,
    )
    views = cache(lambda name: column_views(baseline, current, position[name]))
    if verdict.drift:
        from mmdcli.explain.pool import Pool
        from mmdcli.explain.segments.findings import Locator

        locator = Locator(Pool.of(baseline, current, seed), verdict, grouped)
        findings, witness = _of_vectors(with_relation(locator.findings(), answers), both)
        findings = _retold(findings, verdict, views, both)
        witness = witness or _witness(verdict, views, both, seed)
        verdict = with_findings(
            verdict, [_placed(one, witness) if one.kind == "joint" else one for one in findings]
        )
    repeats, target = (
        {} if grouped or current.profile.census else repeated_rows(baseline, current),
        answers.target,
    )
    return Explanation(
        verdict,
        witness,
        (*[fact("repeated_rows", copies=repeats)] * bool(repeats), *unheeded(answers, verdict)),
        listed_segments(verdict.findings),
        label_table(answers, verdict.findings),
        target_answers(target, answers.alpha, verdict.columns, likeliest(views(target.column), both))
        if target
        else None,
        views,
    )


def _of_vectors(
    findings: list[Finding], both: tuple[Summary, Summary]
) -> tuple[list[Finding], Draft[Witness] | None]:
    """Where a vector column's values moved, its new norm or its clusters tell how."""
    witness = None
    for name in both[0].schema.vector:
        own = [one for one in findings if one.drift and one.columns == (name,) and one.topic in OF_VECTORS]
        if len({one.period for one in own}) != 1:
            continue
        from mmdcli.explain.clusters import vector_changes

        changes, drawn = vector_changes(*both, name)
        told = [replace(one, rule=own[0].rule, family="neighbours", period=own[0].period) for one in changes]
        kept = [one for one in findings if not told or one not in own or one.period]
        findings, witness = [*told, *kept], witness or drawn
    return findings, witness


def _retold(
    findings: list[Finding], verdict: Verdict, views: Views, both: tuple[Summary, Summary]
) -> list[Finding]:
    """A column that only a signal blames gets no account, as its own values would show only noise."""
    own: dict[str, list[Finding]] = {c.name: [] for c in verdict.columns[:DETAILED] if c.drift}
    others, periods = list[Finding](), {one.period for one in findings if one.drift}
    for one in findings:
        own.get(one.subjects[0], others).append(one)
    for name, found in own.items():
        # Of a gate's several periods, all rows together would dilute the change.
        moved = len(periods - {None}) < 2 and any(
            one.drift and one.family in ("", "columns") for one in found
        )
        others += in_own_units(found, views(name), both) if moved else found
    return others


def _witness(
    verdict: Verdict, views: Views, both: tuple[Summary, Summary], seed: int
) -> Draft[Witness] | None:
    if not (spaces := _witness_spaces(verdict)):
        return None
    from mmdcli.explain.regions import find_witness

    shown = list(dict.fromkeys([*spaces[0], *(column.name for column in verdict.columns[:DETAILED])]))
    return find_witness(
        [[views(name)[0] for name in names] for names in spaces],
        [views(name)[0] for name in shown[: max(EXAMPLE_COLUMNS, *map(len, spaces))]],
        (both[0].sample.index, both[1].sample.index),
        generator(seed, "witness"),
    )


def _witness_spaces(verdict: Verdict) -> list[list[str]]:
    """The sets of columns in which to look. Few, since each column that did not change blurs the function."""
    many, drifted = [c.name for c in verdict.columns[:JOINT_COLUMNS]], [c for c in verdict.columns if c.drift]
    if any(one.topic == "joint" and not one.echo for one in verdict.alerts):
        return [many]
    pairs = [one for one in verdict.alerts if one.measure == "relation" and one.columns[1:]]
    moves = {one.columns: one.effect or 0.0 for one in sorted(pairs, key=lambda one: -(one.effect or 0))}
    sizes = {(column.name,): column.effect for column in drifted if column.effect < WHOLESALE}
    if max([0.0, *sizes.values(), *moves.values()]) < FAINT:  # nothing else is worth a region
        sizes = {(column.name,): column.effect for column in drifted}
    largest = max([*sizes.values(), *moves.values()], default=1.0)
    # The first pair leads if it moved more than any column, so that its two columns make the picture.
    groups = [*list(moves)[:1], *sizes] if largest in moves.values() else [*sizes, *list(moves)[:1]]
    few = list(dict.fromkeys(name for group in groups for name in group))[:WITNESS_COLUMNS]
    joint = any(family.drift and family.name in JOINT for family in verdict.families)
    # Faint changes in columns may be the shadows of one that is plain among many of them.
    return [few, many] if joint and largest < FAINT and len(many) > len(few) else [few] if few else []


def _placed(joint: Finding, witness: Draft[Witness] | None) -> Finding:
    """With the region in which the rows as a whole differ most."""
    if not witness:
        return joint
    region = (witness.fields["over"] or witness.fields["under"]).fields
    before, after = region["baseline_share"], region["current_share"]
    figures = {**region["description"].figures, "before": before, "after": after}
    return replace(joint, figures=figures, expected=before, observed=after)
