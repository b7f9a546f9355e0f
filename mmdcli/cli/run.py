"""`mmdcli run`"""

from __future__ import annotations

import os
import traceback
from itertools import product
from typing import TYPE_CHECKING, Any

from mmdcli.cli.command import CommandOutput, command
from mmdcli.cli.config import Config, settings_for
from mmdcli.cli.flags import FLAGS
from mmdcli.cli.job import carry_out, has_limits, record_failure
from mmdcli.cli.jobs_file import JobTable, reaches_jobs, read_jobs
from mmdcli.cli.messages import message_for
from mmdcli.cli.output import Destination, check_outputs, reads
from mmdcli.cli.streams import say
from mmdcli.cli.test import test
from mmdcli.errors import InputError

if TYPE_CHECKING:
    from mmdcli.results.run import JobResult


@command(
    arguments={"[JOB]...": "The names of the jobs to run. Default: all, in the order of the file."},
    examples={
        "Check every table, with a page to share": "mmdcli run -o index.html",
        "Check one, for CI": "mmdcli run flights -o drift.xml",
    },
)
def run(job: Destination, *names: str) -> CommandOutput:
    """Run the tests that the settings file describes as jobs.

    One job's error does not stop the rest. The exit code is the worst of theirs.
    """
    from mmdcli.results.run import Run

    flags = {name: value for name, value in job.given.items() if reaches_jobs(name)}
    flags |= {"quiet": True} if job.flags.quiet else {}
    tables = read_jobs(names, job.given)
    every_job = read_jobs((), job.given)
    check_outputs("run", [path for table in every_job for path in table.inputs], job.flags)
    _check_targets(tables, every_job, job)
    job.before_printing()  # each job shows its own progress
    jobs = tuple(_run_one(table, flags) for table in tables)
    result = Run(
        exit_code=max(done.exit_code for done in jobs),
        drift=any(done.drift for done in jobs),
        jobs=jobs,
        warnings=tuple(f"{done.name}: {w}" for done in jobs if done.result for w in done.result.warnings),
        settings={name: value for name, value in job.options.items() if name == "hide_rows"},
    )
    job.deliver(result, alert=not all(done.passed for done in jobs))
    for done in jobs:
        if done.error:
            say("error", f"job {done.name}: {done.error}")
    return CommandOutput(result.exit_code)


def _run_one(table: JobTable, flags: dict[str, Any]) -> JobResult:
    from mmdcli.results.run import JobResult

    delivered: list[tuple[Any, bool]] = []
    labels = {"job": table.name}
    try:
        values = settings_for(
            "test", table.file, table.tables(), flags, lambda: has_limits(table.inputs[0])
        ).values
        labels = dict(FLAGS["label"].parse(values.get("label", []))) | labels
        config = Config(values | {"label": labels})
        outcome = carry_out(test, table.inputs, config, flags, lambda *both: delivered.append(both))
    except Exception as error:
        if os.environ.get("MMDCLI_TRACEBACK"):
            traceback.print_exception(error)
        record_failure(test, table.inputs, {"no_config": True, "output": table.outputs, "label": labels})
        return JobResult(
            table.name, CommandOutput.ERROR.value, passed=False, error=message_for(error), labels=labels
        )
    ((result, alert),) = delivered
    return JobResult(table.name, outcome.value, not alert, result.drift, result=result, labels=labels)


def _check_targets(tables: list[JobTable], every_job: list[JobTable], job: Destination) -> None:
    if "job" in dict(job.flags.label):
        raise InputError("run sets the label job to each job's name; give --label another name")
    paths = [*job.flags.output, *(path for table in tables for path in table.files_written)]
    real = [os.path.realpath(path) for path in paths]
    for path, target in zip(paths, real, strict=True):
        if real.count(target) > 1:
            raise InputError(f"{path} would be written more than once; give each job a file of its own")
    for writer, reader in product(tables, every_job):
        for path, source in product(writer.files_written, reader.inputs):
            if writer.name != reader.name and reads(source, path):  # with its own inputs, it fails alone
                raise InputError(
                    f"job {writer.name} would write {path}, an input of job {reader.name}; rename one"
                )
