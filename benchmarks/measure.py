"""Timing, peak memory and table printing, shared by the benchmarks."""

import os
import platform
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

DATA = Path(__file__).parent / "data"
MMDCLI = [sys.executable, "-m", "mmdcli"]
UNSET = ("PYTHONDONTWRITEBYTECODE", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")

# A child's peak memory starts at its parent's, so commands are started from a small process.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
wall = time.perf_counter() - start
print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def older_mmdcli(folder):
    """The command of the package that this folder holds."""
    return ["env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "mmdcli"]


def command_costs(*commands, rounds=5, cpu=False):
    """Each command's median wall time, or CPU time, and largest peak memory.

    They take turns, so that a slow spell of the machine falls on all alike.
    """
    runs = zip(*([_run(command, cpu) for command in commands] for _ in range(rounds)), strict=True)
    return [
        Cost(statistics.median(run.seconds for run in own), max(run.megabytes for run in own)) for own in runs
    ]


def _run(command, cpu):
    """Only `mmdcli` may exit with 1."""
    allowed = (0, 1) if "mmdcli" in command else (0,)
    # An installed package has its bytecode, and every library chooses its own number of threads.
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    done = subprocess.run(
        [sys.executable, "-c", LAUNCHER, *map(str, command)], capture_output=True, text=True, env=environment
    )
    wall, busy, peak, code = map(float, done.stdout.split())
    if code not in allowed:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return Cost(busy if cpu else wall, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def call_seconds(*calls, repeats):
    """Each call's median time. They take turns too."""

    def seconds(call):
        call()  # untimed: JAX stays busy after it returns, which would be charged to the next in turn
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    rounds = [[seconds(call) for call in calls] for _ in range(repeats)]
    return [statistics.median(own) for own in zip(*rounds, strict=True)]


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next((line.split(":")[1].strip() for line in lines if "model name" in line), platform.processor())
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"


def print_table(header, rows):
    """As Markdown, row by row, so that a long run shows what it has so far."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def trial_map(trial, problem, trials):
    """`trial(problem, seed)` for every seed, on all cores."""
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        return list(pool.map(trial, [problem] * trials, range(trials)))
