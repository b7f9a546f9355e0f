"""What `run` returns."""

from dataclasses import dataclass, field
from typing import ClassVar

from mmdcli.records import record
from mmdcli.results.base import Result
from mmdcli.results.comparison import Comparison


@record
class JobResult:
    name: str
    exit_code: int
    passed: bool  # it ran, and found neither drift nor a failed check
    drift: bool | None = None  # None, as is the result, after an error
    error: str | None = None
    labels: dict[str, str] = field(default_factory=dict)  # of its Prometheus series
    result: Comparison | None = None


@dataclass(frozen=True, kw_only=True)
class Run(Result):
    """The jobs of a settings file."""

    command: ClassVar[str] = "run"
    exit_code: int  # the worst of the jobs'
    drift: bool  # in any of them
    jobs: tuple[JobResult, ...]  # in the order in which they ran
