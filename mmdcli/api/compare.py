"""The `test` command: did the distribution change, and where?"""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mmdcli.api import places
from mmdcli.api.holdout import check_copying
from mmdcli.api.opened import Opened
from mmdcli.api.questions import questions_on
from mmdcli.api.reading import load, open_runner
from mmdcli.api.rules import check_rules, match_rows, pairs_decide
from mmdcli.api.timeline import follow, period_tests, sharing_alpha
from mmdcli.errors import InputError, NoRowsError
from mmdcli.explain.cautions import empty_columns, too_few, unscaled
from mmdcli.explain.explanation import explain
from mmdcli.facts import Draft, draft
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.questions import Questions, ask
from mmdcli.methods.run import weigh_evidence, weigh_samples
from mmdcli.options import Settings, repeatable, resolve
from mmdcli.options.keywords import takes_options
from mmdcli.report.results import worded
from mmdcli.results.base import Sides
from mmdcli.results.comparison import Comparison
from mmdcli.sources.execution.runner import Runner
from mmdcli.verdict.assurance import assure
from mmdcli.verdict.causes import abridged
from mmdcli.verdict.decide import Verdict, decide
from mmdcli.verdict.rules import idle_rules, rule_findings, rule_results
from mmdcli.verdict.thresholds import Thresholds

if TYPE_CHECKING:
    from mmdcli.api.refset import Refset

BRIEF_PERMUTATIONS = 199  # at a gate, whose forecast decides. Asking for more brings every family too
MOST_FINDINGS = 400  # in a result, which bounds it on a wide table


@takes_options("test")
def compare(baseline: Any, current: Any, **options: Any) -> Comparison:
    """Test whether two tables come from the same distribution, and say what changed.

    Each is a path, a pandas DataFrame, an Arrow table or a NumPy array; `baseline` may be a saved refset.
    The options are the flags of `mmdcli test`, with underscores.
    """
    if resolve("test", options).update:
        from mmdcli.api.changing import rewrite
        from mmdcli.api.recording import file_to_update

        return rewrite(
            file_to_update(baseline), lambda old: _judge(old, baseline, current, options), [current]
        )
    return _judge(_saved(baseline), baseline, current, options)[1]


def _saved(data: Any) -> "Refset | None":
    """Two files are compared without the modules for saved baselines, which are slow to import."""
    if isinstance(data, str | os.PathLike) and not places.names_refset(data):
        return None
    from mmdcli.api.refset import as_refset

    return as_refset(data)


def _judge(
    saved: "Refset | None", baseline: Any, current: Any, options: dict[str, Any]
) -> tuple["Refset | None", Comparison]:
    """The baseline to write under --update, and the result."""
    remembered = ("group", "sensitivity", *["keep"] * bool(options.get("update")))
    settings = resolve("test", saved.remembered(options, remembered) if saved else options)
    if _saved(current):
        raise InputError("the second input is a saved baseline; give the baseline first, then the table")
    if "sensitivity" in settings.given and not (saved and saved.history):
        raise InputError("--sensitivity applies to learnt limits; test against a baseline built with --by")

    with open_runner(settings) as runner:
        if saved:
            from mmdcli.api.against import open_against

            try:
                sides = open_against(saved, baseline, current, settings, runner)
            except NoRowsError as error:
                if not saved.history or settings.same_within:
                    raise
                from mmdcli.api.empty import judge_empty

                changed, result = judge_empty(saved, baseline, error, settings)
                return changed, worded(result, settings.hide_rows)
        else:
            inputs = load([baseline, current], settings, runner)
            sides = Opened(inputs, inputs.datasets[0].summary, settings)
        changed, (verdict, result) = None, _compared(sides, settings, runner)
        if sides.batch:
            from mmdcli.api.recording import concluded

            changed, result = concluded(result, verdict.alerts, sides.batch, (baseline, current), settings)
    return changed, worded(result, settings.hide_rows, sides.baseline.time_columns)


def _compared(sides: Opened, settings: Settings, runner: Runner) -> tuple[Verdict, Draft[Comparison]]:
    """Measure, decide and explain."""
    if sides.forecast and "permutations" not in settings.given and settings.alpha > 1 / BRIEF_PERMUTATIONS:
        settings = replace(settings, permutations=BRIEF_PERMUTATIONS)
    checks = check_rules(sides.inputs, settings, sides.saved)
    copying, copied, on_holdout = check_copying(sides, settings, runner)
    inputs, before, history, (old, new) = sides.inputs, sides.baseline, sides.history, sides.inputs.datasets
    brief = sides.forecast is not None and settings.permutations <= BRIEF_PERMUTATIONS
    problem = Problem(old, new, saved=sides.fit, brief=brief)
    method = replace(sides.fitting.pick(MethodOptions), permutations=settings.permutations)
    matched = match_rows(inputs, settings)
    weigh = weigh_samples if pairs_decide(matched, settings) else weigh_evidence
    (statistic, _, notes, _), evidence = weigh(problem, method)
    questions = questions_on(inputs, settings.pick(Questions))
    evidence, answers = ask(problem, evidence, questions, settings.pick(MethodOptions))
    tests = period_tests(problem, history, settings)
    evidence, thresholds = sharing_alpha(evidence, tests), settings.pick(Thresholds).with_margin()

    schema = (replace(mismatch, rule="schema") for mismatch in inputs.mismatches)
    given = [*schema, *rule_findings(checks)]
    verdict = decide(before, new.summary, evidence, sides.forecast, given, thresholds, sides.decisions)
    followed = follow(before, new, verdict, tests, history, sides.forecast, settings)
    explanation = explain(
        before,
        followed.shown,
        followed.verdict,
        settings.seed,
        new.summary.sample.groups is not None,
        answers,
    )
    verdict = replace(explanation.verdict, reason=followed.reason(explanation.verdict.reason))
    verdict, assurance, cautions = assure(
        before,
        new.summary,
        verdict,
        statistic,
        thresholds,
        history is not None,
        matched,
        copied,
    )
    findings = tuple(abridged(verdict.findings)[:MOST_FINDINGS])
    if history is None and not verdict.drift:  # why the p-value may have missed a change
        notes += too_few(before, new.summary, settings.alpha)
        if statistic.scale == "none" and all(note.kind != "dominant_column" for note in notes):
            notes += unscaled(verdict.columns, evidence.p_value, settings.alpha)
    return verdict, draft(
        Comparison,
        **vars(statistic),
        **assurance,
        drift=verdict.drift,
        rule=verdict.rule,
        reason=verdict.reason,
        **{"p_value": evidence.p_value} | followed.fields,
        alpha=settings.alpha,
        permutations=0 if statistic.method == "linear" else settings.permutations,
        seed=settings.seed,
        inputs=Sides(old.name, new.name),
        rows=Sides(before.rows, new.rows),
        columns=explanation.drawn(verdict.columns),
        families=verdict.families,
        findings=findings,
        copying=copying,
        rules=rule_results(checks),
        witness=explanation.witness,
        segments=explanation.segments,
        labels=explanation.labels,
        target=explanation.target,
        bands=sides.bands(findings),
        watched=verdict.watched,
        warnings=(
            *inputs.warnings,
            *notes,
            *sides.warnings,
            *empty_columns(before, new.summary),
            *cautions,
            *on_holdout,
            *idle_rules(checks),
            *explanation.warnings,
        ),
        ignored=inputs.ignored,
        settings=repeatable("test", settings),
    )
