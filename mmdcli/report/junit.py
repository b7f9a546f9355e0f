"""JUnit XML: a case for each column, each rule and the whole table. It fails exactly when the run does."""

from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree

from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.report import sections, text
from mmdcli.results.comparison import Comparison
from mmdcli.results.run import JobResult, Run


@record
class _Case:
    name: str
    outcome: str | None  # failure, error, skipped, or None for a pass
    lines: list[str]  # the first is the message


def render(result: Comparison | Run) -> str:
    """A run has a suite for each job."""
    root, every = ElementTree.Element("testsuites", name="mmdcli"), []
    jobs = result.jobs if isinstance(result, Run) else [JobResult("mmdcli", 0, True, result=result)]
    for job, title in zip(jobs, text.distinct(job.name for job in jobs), strict=True):
        cases = _cases(job.result) if job.result else [_Case("(whole table)", "error", [job.error or ""])]
        root.append(_suite(title, cases, job.result.warnings if job.result else ()))
        every += cases
    root.attrib |= _counts(every)
    ElementTree.indent(root)
    # Character references keep the document valid on a stream of any encoding.
    body = ElementTree.tostring(root, encoding="us-ascii").decode("ascii")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _suite(title: str, cases: list[_Case], warnings: tuple[str, ...]) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=title, attrib=_counts(cases))
    # CI systems follow a case by its name, and merge or drop repeats.
    for case, name in zip(cases, text.distinct(case.name for case in cases), strict=True):
        element = ElementTree.SubElement(suite, "testcase", classname=title, name=name)
        lines = [text.printable(line) for line in case.lines]
        detail = ElementTree.SubElement(element, case.outcome or "system-out")
        detail.text = "\n".join(lines)
        if case.outcome:
            detail.set("message", lines[0])
    if warnings:
        ElementTree.SubElement(suite, "system-err").text = "\n".join(map(text.printable, warnings))
    return suite


def _counts(cases: list[_Case]) -> dict[str, str]:
    outcomes = [case.outcome for case in cases]
    names = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    return {"tests": str(len(cases))} | {name: str(outcomes.count(kind)) for name, kind in names.items()}


def _cases(result: Comparison) -> list[_Case]:
    return [*_column_cases(result), *_rule_cases(result), _table_case(result), *_asked_cases(result)]


def _column_cases(result: Comparison) -> list[_Case]:
    tested = {column.name: column for column in result.columns}
    ignored = {column.name: sections.left_out(column, result) for column in result.ignored}
    compared = {*tested, *(column.name for column in result.watched)}
    findings: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(result.findings, key=lambda finding: not finding.drift):
        for name in finding.columns:
            findings[name].append(finding)

    cases = []
    # A column on one side only is named by a finding alone. Sorting keeps a numbered repeat's number.
    for name in sorted({*tested, *findings, *ignored}):
        lines = [finding.message for finding in findings[name]]
        drift = any(finding.drift for finding in findings[name])
        if name in tested:
            lines.append(sections.column_figures(tested[name]))
            drift |= tested[name].drift
        elif name in ignored:
            lines.append(f"left out: {ignored[name]}")
        outcome = "failure" if drift and result.drift else None if name in compared else "skipped"
        cases.append(_Case(name or "(no name)", outcome, lines))
    return cases


def _rule_cases(result: Comparison) -> Iterator[_Case]:
    for rule in result.rules:
        found = [f for f in result.findings if (f.kind, f.figures.get("rule")) == (rule.kind, rule.rule)]
        muted = found and not any(finding.drift for finding in found)
        lines = [finding.message for finding in found] or ["holds"]
        yield _Case(f"({rule.kind}) {rule.rule}", None if rule.holds or muted else "failure", lines)


def _table_case(result: Comparison) -> _Case:
    """Drift need not lie in any one column: rows may be missing, or two columns may have come apart."""
    lines = [result.reason, sections.decided_by(result), sections.figures(result), sections.compared(result)]
    lines += [finding.message for finding in result.findings if not finding.columns]
    lines += [note.message for note in result.notes] + list(map(" ".join, sections.commands(result)))
    return _Case("(whole table)", "failure" if result.drift else None, lines)


def _asked_cases(result: Comparison) -> list[_Case]:
    """One each for --same-within, --max-overlap and --holdout."""

    def said(rule: str, briefly: str) -> list[str]:
        reason = [result.reason] if result.rule == rule else []
        return reason or [note.message for note in result.notes if note.kind == rule] or [briefly]

    cases = []
    if result.equivalence:
        lines = said("sameness", str(result.sameness)) + [
            f"{sections.effect_name(e)}: {sections.effect_bounds(e)}"
            for e in result.equivalence.effects
            if e.answer != "same"
        ]
        cases.append(_Case("(sameness)", None if result.sameness == "same" else "failure", lines))
    if result.copies and result.copies.limit is not None:
        lines = said("overlap", f"the overlap is {text.percent(result.overlap)}")
        cases.append(_Case("(overlap)", "failure" if result.overlap_exceeded else None, lines))
    if result.copying:
        lines = [f.message for f in result.findings if f.kind == "copying"] or ["no copying found"]
        cases.append(_Case("(copying)", "failure" if result.copying.found else None, lines))
    return cases
