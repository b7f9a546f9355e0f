"""Run a pass on Dask distributed. Workers read their own parts, and only summaries travel."""

import logging
import pkgutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from mmdcli import __version__
from mmdcli.errors import InputError
from mmdcli.sources.execution.runner import Job, ThreadRunner, summarise_part

try:
    import dask
    from distributed import Client, KilledWorker, LocalCluster
except ImportError as error:
    raise InputError("--scheduler needs Dask; install mmdcli with its `dask` extra") from error

T = TypeVar("T")
CONNECT_SECONDS = 10
WORKER_SECONDS = 120
PARTS_A_THREAD = 4  # in flight: enough to keep workers busy, and a bound on the summaries that wait
LOOPBACK_WORKERS = {
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
}


class ClusterRunner:
    remote = True

    def __init__(self, client: Client, local: ThreadRunner) -> None:
        self.client, self.local = client, local

    def run(self, job: Job[T], parts: Sequence[Any], stage: str, rows: int | None) -> Iterator[T | None]:
        _check_versions(self.client)  # for every pass, because workers come and go
        ahead = PARTS_A_THREAD * max(1, sum(self.client.nthreads().values()))
        # A task, not scattered data: the scheduler can make it again if the worker that holds it dies.
        shared = self.client.submit(_Parcel(job).open, pure=False)
        pending: deque[Any] = deque()
        submitted = done = 0
        while pending or submitted < len(parts):
            for part in parts[submitted : submitted + ahead - len(pending)]:
                pending.append(self.client.submit(_summarise, shared, _Parcel(part), pure=False))
                submitted += 1
            summary, part_rows = pending.popleft().result()
            done += part_rows
            self.local.progress(stage, done, rows)
            yield summary


def _check_versions(client: Client) -> None:
    """A worker that cannot unpickle a task never reports back, so each is asked with the standard library."""
    question = pkgutil.resolve_name, "mmdcli:__version__"
    answers = {f"worker at {place}": told for place, told in client.run(*question, on_error="return").items()}
    try:
        answers["scheduler"] = client.run_on_scheduler(*question)
    except ImportError as error:
        answers["scheduler"] = error
    for place, version in answers.items():
        if version != __version__:
            has = f"has mmdcli {version}" if isinstance(version, str) else f"cannot import mmdcli ({version})"
            raise InputError(f"the Dask {place} {has}. Install mmdcli {__version__} on the whole cluster")


class _Parcel:
    """Keeps Dask from searching a value for tasks, or taking it apart."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _summarise(job: Job[T], part: _Parcel) -> tuple[T | None, int]:
    rows = 0

    def counting_map(f: Callable[[Any], T], blocks: Iterator[Any]) -> Iterator[T]:
        nonlocal rows
        for block in blocks:
            rows += len(block)
            yield f(block)

    with threadpool_limits(1), np.errstate(all="ignore"):
        return summarise_part(job, part.open(), counting_map), rows


@contextmanager
def open_cluster(
    address: str, local: ThreadRunner, seconds: float = CONNECT_SECONDS
) -> Iterator[ClusterRunner]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}))
        if address == "local":
            # Dask's setting makes each NumPy temporary fetch fresh pages, which slows a pass by half.
            stack.enter_context(
                dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})
            )
            cluster = LocalCluster(
                n_workers=local.threads,
                **LOOPBACK_WORKERS,
                local_directory=stack.enter_context(tempfile.TemporaryDirectory(prefix="mmdcli-")),
            )
            address = stack.enter_context(cluster).scheduler_address
        try:
            client = stack.enter_context(Client(address, timeout=seconds, set_as_default=False))
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(
                f"found no Dask scheduler with workers at {address} ({error}); "
                "check the address, or use --scheduler local"
            ) from error
        try:
            yield ClusterRunner(client, local)
        except KilledWorker as error:
            raise InputError(
                "every Dask worker that took one part died; give the workers more memory"
            ) from error
