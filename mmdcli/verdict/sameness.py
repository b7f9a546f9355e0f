"""The equivalence test of --same-within: the same, different, or too few rows to tell."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.metrics.forms import aspects, watched_alone, with_forms
from mmdcli.records import record
from mmdcli.results.base import Sides
from mmdcli.results.sameness import BoundedEffect, Equivalence
from mmdcli.stats import bounds
from mmdcli.stats.bounds import Bounds, Confidence
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import normal_bound
from mmdcli.stats.joint import CELLS, JOINT
from mmdcli.stats.paired import Pairing
from mmdcli.stats.rare import open_ended
from mmdcli.stats.summary import Summary, sample_rows
from mmdcli.stats.watch import Watch
from mmdcli.verdict.decide import Verdict
from mmdcli.verdict.paired import paired_effects
from mmdcli.verdict.thresholds import Thresholds
from mmdcli.verdict.tolerance import overall_tolerance, pair_tolerances, tolerances_by_name

MOST_PAIRED = 1_500  # columns, of which every pair is measured
LISTED_PAIRS = 20  # every column and both joint effects are listed
SPARE = 1.5  # times the rows at which the next bound would be expected to touch the margin
ALIKE = 4.0  # over the margin, squared and doubled: the rows at which two samples of one table mostly pass
ANSWERS = ("same", "inconclusive", "different")
UNBOUNDED = Bounds(np.zeros(1), np.zeros(1), np.ones(1))  # the effect could be anything


@record
class Sameness:
    answer: str  # same, different or inconclusive
    reason: Fact
    equivalence: Equivalence


def sameness_of_pairs(
    pairing: Pairing, findings: Sequence[Finding], verdict: Verdict, thresholds: Thresholds
) -> Sameness:
    """Exact. `findings` are the pairs' own, largest first. Equal rows overrule all but a changed schema."""
    margin = overall_tolerance(thresholds)
    effects = paired_effects(pairing, _margins(list(pairing.columns), verdict, thresholds), margin)
    rows = Sides(pairing.rows + pairing.lost.rows, pairing.rows + pairing.added.rows)
    found, over = Equivalence(margin, rows, None, tuple(effects)), [e for e in effects if e.answer != "same"]
    figures: dict[str, Any] = {"count": pairing.total - pairing.rows + pairing.changed, "rows": pairing.total}

    if schema := [finding for finding in verdict.findings if finding.drift and finding.topic == "schema"]:
        return Sameness("different", schema[0], found)
    if over:
        worst = min(over, key=lambda e: e.answer != "different")
        spared = {e.columns for e in effects if e.margin > margin}
        blamed = (
            f for f in findings if (f.columns == worst.columns if worst.columns else f.columns not in spared)
        )
        cause = next(blamed)
        cause = replace(cause, figures={**cause.figures, "briefly": True})
        figures |= {"count": round(worst.lower * pairing.total), "margin": worst.margin}
        return Sameness(worst.answer, fact(f"sameness.pairs_{worst.answer}", finding=cause, **figures), found)
    if findings and verdict.drift:
        return Sameness("different", verdict.reason, found)
    kind = "sameness.pairs_within" if findings else "sameness.pairs_equal"
    own = any(e.effect > margin for e in effects)
    return Sameness("same", fact(kind, *pairing.key, margin=margin, own_margins=own, **figures), found)


def sameness_of_samples(
    baseline: Summary,
    current: Summary,
    copies: Mapping[str, float],
    verdict: Verdict,
    faults: Sequence[Fact],
    thresholds: Thresholds,
) -> Sameness:
    """The tolerances are the margins. `faults` are differences that have no bound, such as a lost column.

    "Same" needs every upper bound to pass, so each may use the whole of alpha (the intersection-union
    principle). "Different" needs only one lower bound to, so they share it. The ordinary `verdict` has a
    veto, because its families see changes that have no bound here.
    """

    def worth_of(*used: int) -> tuple[float, float]:
        sides = zip((baseline, current), ("baseline", "current"), used, strict=True)
        n, m = (bounds.independent_rows(side, copies.get(name, 1), rows) for side, name, rows in sides)
        return n, m

    rows, margin = worth_of(len(baseline.sample), len(current.sample)), overall_tolerance(thresholds)
    margins = _margins([*baseline.schema.names, *baseline.profile.watched], verdict, thresholds)
    effects = _every_effect(baseline, current, worth_of, margins, margin, thresholds.alpha)
    over = sorted((e for e in effects if e.answer == "different"), key=lambda e: e.margin - e.lower)
    unsettled = [e for e in effects if e.answer != "same"]
    pairs = [e for e in effects if e.kind == "pair"][LISTED_PAIRS:]
    listed = tuple(e for e in effects if e.kind != "pair" or e not in pairs)
    found = Equivalence(margin, Sides(*map(round, rows)), None, listed)

    if faults:
        return Sameness("different", faults[0], found)
    if over:
        reason = _about("different", _plainest(over), more=len(over) - 1)
        return Sameness("different", _with_periods(reason, baseline, current), found)
    if not unsettled and verdict.drift:
        return Sameness("different", verdict.reason, found)
    if not unsettled:
        return Sameness("same", _about("same", effects[0], confidence=100 * (1 - thresholds.alpha)), found)

    if len(baseline.schema.names) > MOST_PAIRED:
        return Sameness("inconclusive", fact("sameness.too_wide", most=MOST_PAIRED), found)
    if unsaved := [e for e in unsettled if set(e.columns) & set(_unsaved_times(baseline, current))]:
        return Sameness("inconclusive", fact("sameness.unsaved_times", *unsaved[0].columns), found)
    worth = 2 / (1 / rows[0] + 1 / rows[1])  # the rows of two equal samples that are as precise
    needed = worth * _growth(unsettled, worth)
    per_row = max(len(baseline.sample) / rows[0], len(current.sample) / rows[1])
    most, named = sample_rows(baseline.schema), _plainest([e for e in unsettled if _excess(e)] or unsettled)
    drawn = current.profile.drawn
    if drawn and len(drawn) < current.rows and set(named.columns) & set(drawn.schema.names):
        most = min(most, len(drawn))
    if needed > most:
        return Sameness("inconclusive", _about("unprovable", named, most=most), found)
    needed = _round_up(needed * per_row)
    reason = _about("inconclusive", named, rows=needed)
    return Sameness("inconclusive", reason, replace(found, rows_needed=needed))


def _margins(names: Sequence[str], verdict: Verdict, thresholds: Thresholds) -> dict[str, float]:
    """A tolerance may also name a column that one table lacks, or the key."""
    others = [column.name for column in verdict.columns] + [column.name for column in verdict.watched]
    others += [name for finding in verdict.findings for name in finding.columns]
    return tolerances_by_name(names, thresholds, others)


def _every_effect(
    baseline: Summary,
    current: Summary,
    worth_of: Callable[..., tuple[float, float]],
    margins: Mapping[str, float],
    overall: float,
    alpha: float,
) -> list[BoundedEffect]:
    """Of the tested columns, the stand-ins and the watched measures. A subject keeps its worst bounds.

    Those that seem to be beyond their margins come first, then those that may come nearest to them.
    """

    def among(names: Collection[str], sides: Sequence[Summary]) -> list[BoundedEffect]:
        own = np.array([margins[name] for name in sides[0].schema.names])
        rows = worth_of(*(len(side.sample) for side in sides))
        return bounded_effects(sides[0], sides[1], rows, own, overall, alpha, names)

    def precision(n: int, m: int) -> Confidence:
        return Confidence(
            (n, m), worth_of(n, m), normal_bound(alpha, 1), normal_bound(alpha, 4 * len(margins))
        )

    extended, stand_ins = with_forms(baseline, current, min(margins.values()) / 3)
    times = {name for name, watch in baseline.profile.watched.items() if watch.kind == "time"}
    effects = among(baseline.schema.kinds, (baseline, current))
    for e in among(stand_ins, extended) if extended else ():
        effects.append(replace(e, aspect="form") if e.kind == "column" and e.columns[0] not in times else e)
    for aspect, (old, new) in aspects(extended or (baseline, current), times):
        found, _ = bounds.column_bounds(old, new, precision(old.rows, new.rows))
        for i, name in enumerate(old.schema.names):
            effects.append(replace(_effect("column", (name,), found, i, margins[name]), aspect=aspect))
    for name in set(watched_alone(baseline, current)) - times:
        before, after = baseline.profile.watched[name], current.profile.watched[name]
        found = bounds.watch_bounds(before, after, precision(_measured_rows(before), _measured_rows(after)))
        effects.append(replace(_effect("column", (name,), found, 0, margins[name]), aspect="form"))
    effects += [_effect("column", (n,), UNBOUNDED, 0, margins[n]) for n in _unsaved_times(baseline, current)]
    ranked = sorted(effects, key=lambda e: (e.answer == "different", e.upper))
    worst = {(e.kind, frozenset(e.columns), bool(e.aspect)): e for e in ranked}
    plain = {e.columns: e for e in worst.values() if not e.aspect}
    # An aspect is listed where the column's values have no bound, or a better answer.
    kept = (e for e in worst.values() if not e.aspect or _says_more(e, plain.get(e.columns)))
    return sorted(kept, key=lambda e: (e.margin >= 1, -_excess(e), e.margin - e.upper, e.columns))


def _says_more(aspect: BoundedEffect, values: BoundedEffect | None) -> bool:
    return values is None or ANSWERS.index(aspect.answer) > ANSWERS.index(values.answer)


def _unsaved_times(baseline: Summary, current: Summary) -> list[str]:
    names = [] if baseline.profile.drawn else watched_alone(baseline, current)
    return [name for name in names if baseline.profile.watched[name].kind == "time"]


def _measured_rows(watch: Watch) -> int:
    """Those that were drawn, with the ones that lack a value."""
    filled = max([1, *(tally.rows for tally in watch.tallies.values())])
    return min(watch.rows, round(filled * watch.rows / max(watch.rows - watch.missing, 1)))


def bounded_effects(
    baseline: Summary,
    current: Summary,
    rows: tuple[float, float],
    margins: Array,
    overall: float,
    alpha: float,
    among: Collection[str],
) -> list[BoundedEffect]:
    """Of the columns `among` these, of their pairs, and of all columns together."""
    schema, samples = baseline.schema, (baseline.sample, current.sample)
    too_wide = len(schema.names) > MOST_PAIRED
    pairs = [] if too_wide else bounds.candidate_pairs(*samples, among)
    allowed = dict(zip(pairs, pair_tolerances(schema, margins, pairs).tolist(), strict=True))
    # The columns and the joint effects share one half of alpha, and the many pairs the other.
    lower_z, pair_z = (normal_bound(alpha / 2, n) for n in (len(schema.names) + len(JOINT), 3 * len(pairs)))
    precision = Confidence((len(samples[0]), len(samples[1])), rows, normal_bound(alpha, 1), lower_z)

    columns, unpooled = bounds.column_bounds(baseline, current, precision)
    effects = [_effect("column", (name,), columns, i, margins[i]) for i, name in enumerate(schema.names)]
    effects = [
        replace(e, unpooled_upper=unpooled.get(e.columns[0])) for e in effects if e.columns[0] in among
    ]
    effects += [_effect("pair", (), UNBOUNDED, 0, overall)] * too_wide
    if pairs:
        endless, of_pairs = open_ended(baseline, current), replace(precision, lower_z=pair_z)
        closed = [pair for pair in pairs if endless.isdisjoint(pair)]
        for aspect, (own, found) in (
            (None, bounds.pair_bounds(*samples, allowed, endless, of_pairs)),
            ("combinations", bounds.combination_bounds(*samples, closed, of_pairs)),
        ):
            effects += [
                replace(_effect("pair", pair, found, i, allowed[pair]), aspect=aspect)
                for i, pair in enumerate(own)
            ]
    # A column with a wider margin of its own may move the joint shape by as much.
    if held := {name for name, own in zip(schema.names, margins, strict=True) if own <= overall}:
        before, after = (sample.select(schema.subset(held)) for sample in samples)
        joint = bounds.joint_bounds(before, after, precision)
        effects += [_effect(name, (), joint, i, overall) for i, name in enumerate(JOINT)]
    return effects


def _effect(kind: str, columns: tuple[str, ...], found: Bounds, i: int, margin: float) -> BoundedEffect:
    effect, lower, upper = (float(values[i]) for values in (found.effect, found.lower, found.upper))
    answer = "same" if upper < margin or margin == 1 else "different" if lower > margin else "inconclusive"
    return BoundedEffect(kind, columns, effect, lower, upper, float(margin), answer)


def _excess(e: BoundedEffect) -> float:
    """By how much an effect that is more than chance exceeds its margin."""
    return max(e.effect - e.margin, 0.0) if e.lower > 0 else 0.0


def _plainest(effects: Sequence[BoundedEffect]) -> BoundedEffect:
    """A column makes a plainer reason than a pair or the joint shape, which it may well have moved."""
    return next((e for e in effects if e.kind == "column"), effects[0])


def _about(kind: str, e: BoundedEffect, **figures: Any) -> Fact:
    return fact(
        f"sameness.{kind}",
        *e.columns,
        effect=e.effect,
        lower=e.lower,
        upper=e.upper,
        margin=e.margin,
        aspect=e.aspect,
        **figures,
    )


def _with_periods(reason: Fact, baseline: Summary, current: Summary) -> Fact:
    """Times may be meant to differ, so the reason tells what each table covers."""
    watches = (side.profile.watched.get(name) for side in (baseline, current) for name in reason.columns[:1])
    spans = [watch.span for watch in watches if watch and watch.span]
    if len(spans) < 2 or len(reason.columns) > 1 or reason.figures["aspect"]:
        return reason
    periods = [[str(np.datetime64(int(end), "s")).replace("T", " ")[:16] for end in span] for span in spans]
    return replace(reason, kind="sameness.different_times", examples={"periods": periods})


def _growth(unsettled: Sequence[BoundedEffect], rows: float) -> float:
    """How many times the rows would probably settle the matter, as bounds close in with their root.

    An effect that chance could give is taken for none. Any other is taken to be as large as it looks.
    """

    def to_reach(bound: float, effect: float, margin: float) -> float:
        return SPARE * ((bound - effect) / max(abs(margin - effect), 1e-9)) ** 2

    if beyond := [e for e in unsettled if _excess(e)]:
        return min(to_reach(e.lower, e.effect, e.margin) for e in beyond)
    alike = 2 * (ALIKE / max(min(e.margin for e in unsettled), 1e-9)) ** 2 / rows
    if rows < 10 * CELLS:  # bounds are cut off at 1, and the joint effect has fewer cells than it will have
        return max(alike, SPARE)
    return max(alike, *(to_reach(e.upper, e.effect * (e.lower > 0), e.margin) for e in unsettled))


def _round_up(rows: float) -> int:
    """To two digits."""
    step = 10 ** max(0, math.floor(math.log10(rows)) - 1)
    return int(math.ceil(rows / step - 1e-9) * step)
