"""The [jobs.NAME] tables of the settings file. A slip in one of them is that job's error alone."""

import glob
import os
from collections.abc import Sequence
from typing import Any

from mmdcli.cli.config import JOBS, checked_tables, find_settings, overridden
from mmdcli.errors import InputError
from mmdcli.options import OPTIONS
from mmdcli.options.checks import suggestion
from mmdcli.records import record

INPUTS = ("baseline", "current")
EXAMPLE = 'write [jobs.NAME] with baseline = "FILE" and current = "FILE" below it'
OF_ONE_TEST = ("output", "plot", "format", "quiet")  # in [test], they are not meant for every job


@record
class JobTable:
    name: str
    entries: dict[str, Any]  # as written
    file: str
    shared: dict[str, dict[str, Any]]  # the file's other tables

    @property
    def inputs(self) -> list[str]:
        """Those that are given as text."""
        return [self._placed(path, True) for path in map(self.entries.get, INPUTS) if isinstance(path, str)]

    @property
    def outputs(self) -> list[str]:
        return self._paths("output")

    @property
    def files_written(self) -> list[str]:
        return self._paths("output") + self._paths("plot")

    def tables(self) -> dict[str, dict[str, Any]]:
        """The file's tables as a test of this job sees them: its own keys are those of [test]."""
        try:
            if len(self.inputs) < len(INPUTS):
                raise InputError(f"it needs two inputs; {EXAMPLE}")
            options = {key: value for key, value in self.entries.items() if key not in INPUTS}
            own = checked_tables("test", options, f"{JOBS}.{self.name}")["test"]
        except InputError as error:
            raise error.at(self.file) from error
        own["output"] = self.outputs
        for key in own.keys() & {"plot", "holdout"}:
            own[key] = self._placed(own[key], may_be_glob=key == "holdout")
        of_tests = {key: v for key, v in self.shared.get("test", {}).items() if key not in OF_ONE_TEST}
        of_run = {key: v for key, v in self.shared.get("run", {}).items() if reaches_jobs(key)}
        return {"": self.shared[""], "test": overridden(of_tests | of_run, own)}

    def _paths(self, key: str) -> list[str]:
        paths = self.entries.get(key)
        return [
            self._placed(p) for p in (paths if isinstance(paths, list) else [paths]) if isinstance(p, str)
        ]

    def _placed(self, path: str, may_be_glob: bool = False) -> str:
        """Relative to the settings file."""
        name, folder = path.partition("#")[0], os.path.dirname(self.file)
        if name in ("", "-") or "://" in name:
            return path
        if may_be_glob and glob.has_magic(name) and not os.path.exists(os.path.join(folder, name)):
            folder = glob.escape(folder)
        return os.path.join(folder, os.path.expanduser(path))


def reaches_jobs(option: str) -> bool:
    """Whether an option of `run` is handed to each job. The others are about the summary."""
    return option in OPTIONS or option == "exit_zero"


def read_jobs(names: Sequence[str], flags: dict[str, Any]) -> list[JobTable]:
    if (found := find_settings(flags)) is None:
        raise InputError(f"there is no settings file to take jobs from; in mmdcli.toml, {EXAMPLE}")
    path, document = found
    jobs = document.get(JOBS)
    if not jobs or not isinstance(jobs, dict):
        raise InputError(f"{path} has no jobs; {EXAMPLE}")
    if stray := next((key for key, entries in jobs.items() if not isinstance(entries, dict)), None):
        raise InputError(f"{path}: {stray!r} in [jobs] is no job; {EXAMPLE}, and put shared keys in [test]")
    if "" in jobs:
        raise InputError(f"{path}: a job has no name; {EXAMPLE}")
    for name in names:
        if name not in jobs:
            hint = suggestion(name, jobs) or f"; its jobs are {', '.join(jobs)}"
            raise InputError(f"{path} has no job {name!r}{hint}")
    shared = checked_tables("", document)
    return [JobTable(name, jobs[name], path, shared) for name in dict.fromkeys(names or jobs)]
