"""Run a pass over the parts of an input. One function summarises a part and one merges, wherever they run."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, Generic, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from mmdcli.records import record
from mmdcli.sources.options import Progress

T = TypeVar("T")
MAX_OPEN_PARTS = 4  # each holds a reader's buffers


@record
class Job(Generic[T]):
    """A pass. Its functions travel to workers, so they must pickle."""

    read: Callable[[Any], Iterable[Any]]  # a part to its blocks, each with a len() in rows
    summarise: Callable[[Any], T]  # a block to its summary
    merge: Callable[[T, T], T]  # called in the order of the input


class Runner(Protocol):
    remote: bool  # workers may be on other machines, where local temporary files do not exist
    local: "ThreadRunner"  # for rows that are in this process already

    def run(self, job: Job[T], parts: Sequence[Any], stage: str, rows: int | None) -> Iterator[T | None]:
        """Each part's summary, in order; None for a part with no rows."""


def merged(job: Job[T], summaries: Iterable[T | None]) -> T | None:
    total = None
    for summary in summaries:
        if summary is not None:
            total = summary if total is None else job.merge(total, summary)
    return total


def summarise_part(job: Job[T], part: Any, apply: Callable[..., Iterable[T]] = map) -> T | None:
    return merged(job, apply(job.summarise, (block for block in job.read(part) if len(block))))


def ordered_map(
    pool: ThreadPoolExecutor, ahead: int, f: Callable[[Any], T], items: Iterable[Any]
) -> Iterator[T]:
    """`pool.map` that takes only `ahead` items early, which bounds memory."""
    pending: deque[Future[T]] = deque()
    for item in items:
        pending.append(pool.submit(f, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class ThreadRunner:
    """Some threads read parts while the others summarise the blocks already read."""

    remote = False

    def __init__(self, threads: int = 1, progress: Progress | None = None) -> None:
        self.threads, self.progress = threads, progress or (lambda stage, done, rows: None)
        self.local = self

    def run(self, job: Job[T], parts: Sequence[Any], stage: str, rows: int | None) -> Iterator[T | None]:
        open_parts = max(1, min(len(parts), self.threads // 2, MAX_OPEN_PARTS))
        readers, workers = ThreadPoolExecutor(open_parts), ThreadPoolExecutor(self.threads)
        stopped, lock, done = threading.Event(), threading.Lock(), 0

        def counted(blocks: Iterable[Any]) -> Iterator[Any]:
            nonlocal done
            for block in blocks:
                if stopped.is_set():
                    raise CancelledError
                yield block
                with lock:
                    done += len(block)
                    self.progress(stage, done, rows)

        def apply(f: Callable[[Any], T], blocks: Iterable[Any]) -> Iterator[T]:
            return ordered_map(workers, -(-self.threads // open_parts), f, counted(blocks))

        try:
            with threadpool_limits(1):
                yield from ordered_map(
                    readers, open_parts - 1, lambda p: summarise_part(job, p, apply), parts
                )
        finally:
            stopped.set()
            for pool in (readers, workers):
                pool.shutdown(wait=False, cancel_futures=True)
