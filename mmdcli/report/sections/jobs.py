"""The result of `run`: one line for each job."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.comparison import causes
from mmdcli.report.sections.table import Grid, more

if TYPE_CHECKING:
    from mmdcli.results.run import JobResult, Run

STATES = ("error", "drift", "failed", "ok")  # worst first


def job_state(job: JobResult) -> str:
    return "error" if job.result is None else "drift" if job.drift else "ok" if job.passed else "failed"


def worst_first(result: Run) -> list[JobResult]:
    return sorted(result.jobs, key=lambda job: STATES.index(job_state(job)))


def jobs_title(result: Run) -> str:
    counts = Counter(map(job_state, result.jobs))
    words = {"error": "could not run", "drift": "with drift", "failed": "failed a check", "ok": "passed"}
    told = ", ".join(f"{counts[state]:,} {words[state]}" for state in STATES if counts[state])
    return f"{text.count(len(result.jobs), 'job')}: {told}"


def job_reason(job: JobResult) -> str:
    return job.result.reason if job.result else job.error or ""


def job_findings(job: JobResult, most: int) -> list[str]:
    """The worst of those that count as drift, and how many more there are."""
    findings = [lead for lead, _ in causes(job.result.findings)] if job.result and job.drift else []
    told = [f.message for f in findings if f.drift and f.message != job_reason(job)]
    return [*told[:most], *filter(None, [more(len(told) - most, "finding")])]


def jobs(result: Run) -> Grid:
    rows = [
        (job.name, job_state(job), f"{job.result.rows.current:,}" if job.result else "", job_reason(job))
        for job in worst_first(result)
    ]
    return Grid("Jobs", ("job", "verdict", "rows", "why"), rows, "<<><")
