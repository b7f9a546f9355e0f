"""How the process gets its memory. Under a limit such as `ulimit -v`, the work runs in a child process.

OpenBLAS and Arrow do not raise an error when an allocation fails. They end the process, one of them with
status 1, which would pass for drift. So the child adds `OFFSET` to its code, and any other status is a crash.
"""

import ctypes
import os
import signal
import sys
import tempfile

from mmdcli.cli.stopping import CHILD, ERROR, OFFSET, on_stop

THREAD_BYTES = 200 << 20  # of the limit for each thread: its stack, its blocks and an OpenBLAS buffer
FRUGAL = {  # each library would reserve address space for every core, or a gigabyte at once
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_ARENA_MAX": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
# glibc's settings, by their numbers: one heap for all threads, which keeps arrays of a block's size.
HEAP = {-8: 1, -3: 16 << 20, -1: 64 << 20}


def reuse_freed_blocks() -> None:
    """Or each block's arrays go back to the system, and fetching them again takes a tenth of a pass."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in HEAP.items():
            set_option(option, value)


def limit() -> int | None:
    """In bytes."""
    if os.name != "posix":
        return None
    import resource

    limits = {resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)}
    return min(limits - {resource.RLIM_INFINITY}, default=None)


def most_threads() -> int:
    return max(1, (limit() or sys.maxsize) // THREAD_BYTES)


def shortage() -> str:
    most = limit()
    cause = (
        "out of memory;"
        if most is None
        else f"out of memory under a limit of {most >> 20:,} MB; raise it, or"
    )
    return f"{cause} try fewer --threads or --columns"


def supervise() -> tuple[int, str | None]:
    """Run this command line again in a child. Gives the exit code and the message, as `run` does."""
    import subprocess

    environment = FRUGAL | dict(os.environ) | {CHILD: "1", "TMPDIR": tempfile.gettempdir()}
    # An input may be an open pipe, such as /dev/fd/63.
    child = subprocess.Popen([sys.executable, *sys.orig_argv[1:]], env=environment, close_fds=False)
    on_stop(child.kill)
    code = child.wait() - OFFSET
    if code in (0, 1, ERROR):
        return code, None  # the child has told its error, and recorded it
    if seconds := _spent_cpu_limit(child.returncode):
        return (
            ERROR,
            f"stopped by the CPU limit of {seconds:,} s; raise it, or try fewer --columns",
        )
    return ERROR, f"the work crashed with status {child.returncode}, most likely {shortage()}"


def _spent_cpu_limit(status: int) -> int | None:
    """In seconds, if it ended the child. A hard one sends SIGKILL, as a lack of memory does."""
    import resource

    limit, used = resource.getrlimit(resource.RLIMIT_CPU)[0], resource.getrusage(resource.RUSAGE_CHILDREN)
    # The kernel holds the limit against clock ticks, which only roughly add up to the time that it reports.
    spent = status == -signal.SIGKILL and used.ru_utime + used.ru_stime >= 0.8 * limit
    return limit if limit != resource.RLIM_INFINITY and (spent or status == -signal.SIGXCPU) else None
