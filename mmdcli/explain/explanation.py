"""From a verdict to what a person reads: histograms, findings, the witness, a warning on repeated rows."""

from functools import cache

from mmdcli.explain.answers import label_table, target_answers, unheeded, with_relation
from mmdcli.explain.columns import beyond_cells, column_findings, likeliest
from mmdcli.explain.histograms import histogram
from mmdcli.explain.reason import with_detail
from mmdcli.explain.segments.listing import listed_segments
from mmdcli.explain.views import View, column_views
from mmdcli.facts import Draft, Fact, draft, fact
from mmdcli.records import record
from mmdcli.results.comparison import ColumnResult, LabelTable, SegmentResult, Target, Witness
from mmdcli.stats.answers import RELATION, Answers
from mmdcli.stats.effects import pair_correlations
from mmdcli.stats.joint import JOINT
from mmdcli.stats.repeats import repeated_rows
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import Verdict
from mmdcli.verdict.signals import OF_CELLS, is_signal

DETAILED = 50  # the worst columns, which get a histogram and findings of their own
PAIRS = 10
WITNESS_COLUMNS, JOINT_COLUMNS, EXAMPLE_COLUMNS = 3, 12, 6
UNMOVED = 0.05  # a column's own p-value
FAINT = 0.1  # an effect
WHOLESALE = 0.95  # a column with this effect tells the tables apart alone, so every region would be about it

Pair = tuple[str, ...]


@record
class Explanation:
    columns: tuple[Draft[ColumnResult] | ColumnResult, ...]  # the verdict's, with histograms
    findings: tuple[Fact, ...]  # the verdict's and those made here, worst first
    witness: Draft[Witness] | None
    warnings: tuple[Fact, ...]
    reason: Fact  # the verdict's, in its column's own units
    segments: tuple[Draft[SegmentResult], ...]
    labels: Draft[LabelTable] | None
    target: Draft[Target] | None


def explain(
    baseline: Summary,
    current: Summary,
    verdict: Verdict,
    seed: int,
    grouped: bool,
    answers: Answers | None = None,
) -> Explanation:
    """Both summaries have the same schema."""
    position = {name: i for i, name in enumerate(baseline.schema.names)}

    @cache
    def views(name: str) -> list[View]:
        return column_views(baseline, current, position[name])

    def change(name: str) -> dict[str, Fact]:
        return likeliest(views(name), (baseline, current)) if name in position else {}

    answers = answers or Answers()
    columns = [
        draft(ColumnResult, **vars(column) | {"histogram": histogram(views(column.name)[0])})
        for column in verdict.columns[:DETAILED]
    ]
    findings, witness = list(verdict.findings), None
    if verdict.drift:
        from mmdcli.explain.pool import Pool
        from mmdcli.explain.segments.findings import Locator

        findings = with_relation(
            Locator(Pool.of(baseline, current, seed), verdict, grouped).findings(), answers
        )
    located = {name for finding in findings if finding.topic == "segment" for name in finding.columns}
    drifted = [column for column in verdict.columns if column.drift and verdict.drift]
    pairs = verdict.pairs[:PAIRS] if verdict.drift else ()
    changes = dict(zip(pairs, pair_correlations(baseline, current, pairs), strict=True)) if pairs else {}
    moves: dict[Pair, float] = {pair: abs(after - before) / 2 for pair, (before, after) in changes.items()}
    if verdict.drift and (spaces := _witness_spaces(verdict, drifted, moves)):
        from mmdcli.explain.regions import find_witness

        shown = list(dict.fromkeys([*spaces[0], *(column.name for column in verdict.columns[:DETAILED])]))
        witness = find_witness(
            [[views(name)[0] for name in names] for names in spaces],
            [views(name)[0] for name in shown[: max(EXAMPLE_COLUMNS, *map(len, spaces))]],
            (baseline.sample.index, current.sample.index),
            generator(seed, "witness"),
        )
    signalled = {name for finding in verdict.findings if is_signal(finding) for name in finding.columns}
    for column in drifted[:DETAILED]:
        if column.name in signalled and column.p_value > UNMOVED:  # its own values would show only noise
            continue
        said = {finding.topic for finding in verdict.findings if column.name in finding.columns}
        said |= {"segment"} if column.name in located else set()
        claims = column_findings(column, views(column.name), (baseline, current), said)
        findings += beyond_cells(claims, verdict.findings)
    told = {frozenset(finding.columns) for finding in verdict.findings if finding.topic == "pair"}
    findings += [
        fact("pair", *pair, before=was, after=now, drift=True)
        for pair, (was, now) in changes.items()
        if frozenset(pair) not in told
    ]
    findings += _others(drifted[DETAILED:]) + _joint(verdict, witness)
    repeats = {} if grouped else repeated_rows(baseline, current)
    ordered, target = _worst_first(findings, verdict, drifted, moves), answers.target
    return Explanation(
        (*columns, *verdict.columns[DETAILED:]),
        ordered,
        witness,
        (*[fact("repeated_rows", copies=repeats)] * bool(repeats), *unheeded(answers, verdict)),
        with_detail(verdict.reason, ordered, change),
        listed_segments(ordered),
        label_table(answers, ordered),
        target_answers(target, answers.alpha, verdict.columns, change(target.column)) if target else None,
    )


def _only_joint(verdict: Verdict) -> bool:
    """The tables differ, though no column, pair, signal or direct check does."""
    if not verdict.drift or verdict.pairs or any(one.drift for one in verdict.columns + verdict.watched):
        return False
    failed = {finding.kind for finding in verdict.findings if finding.drift}
    families = {family.name for family in verdict.families if family.drift}
    return not failed or (bool(families) and families.isdisjoint(failed))


def _witness_spaces(
    verdict: Verdict, drifted: list[ColumnResult], moves: dict[Pair, float]
) -> list[list[str]]:
    """The sets of columns in which to look. Few, since each column that did not change blurs the function."""
    many = [column.name for column in verdict.columns[:JOINT_COLUMNS]]
    if _only_joint(verdict):
        return [many]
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


def _others(columns: list[ColumnResult]) -> list[Fact]:
    if not columns:
        return []
    largest = max(column.effect for column in columns)
    return [fact("more", *(column.name for column in columns), count=len(columns), effect=largest)]


def _joint(verdict: Verdict, witness: Draft[Witness] | None) -> list[Fact]:
    if not _only_joint(verdict):
        return []
    if not witness:
        return [fact("joint")]
    region = (witness.fields["over"] or witness.fields["under"]).fields
    return [
        fact(
            "joint",
            **region["description"].figures,
            before=region["baseline_share"],
            after=region["current_share"],
        )
    ]


def _worst_first(
    findings: list[Fact], verdict: Verdict, drifted: list[ColumnResult], moves: dict[Pair, float]
) -> tuple[Fact, ...]:
    """Faults of the whole table, then drift in the order of the columns, then what is only of note."""
    rank = {column.name: i for i, column in enumerate(verdict.columns)}
    moved = {column.name for column in drifted}
    # A fault in few rows has a small effect, and still comes before the pairs that it upsets.
    placed = [rank.get(f.columns[0], -1) for f in findings if f.figures.get("elsewhere") == "unchanged"]

    def order(finding: Fact) -> tuple[bool, int, int]:
        places = [rank.get(name, -1) for name in finding.columns]
        if finding.kind == "pair":  # after the columns that moved more, and after its own
            larger = [rank[column.name] for column in drifted if column.effect > moves[finding.columns]]
            larger += [place for place in placed if place < len(drifted)]
            return False, max([-1, *larger, *(rank[name] for name in moved.intersection(finding.columns))]), 4
        counts = finding.drift or finding.kind == "joint" or not moved.isdisjoint(finding.columns)
        aside = not finding.drift and finding in verdict.findings
        if finding.topic == "paired":  # exact, and with examples
            within = -2
        elif "elsewhere" in finding.figures:  # a segment accounts for the column's other findings
            within = -1
        elif finding.topic in ("unit", "constant"):  # a change of unit is the cause of the range finding
            within = 0
        elif finding.kind in OF_CELLS:  # ahead of the notes, which tell the same less exactly
            within = 3
        elif is_signal(finding) and finding.kind != RELATION:  # own values and pairs say more
            within = 5
        elif aside or finding.kind == "mix":
            within = 3
        else:
            within = 1 if finding.drift else 2
        nameless = len(rank) if is_signal(finding) else -1  # a label in which no one column changed
        return not counts, min(places, default=nameless), within

    return tuple(sorted(findings, key=order))
