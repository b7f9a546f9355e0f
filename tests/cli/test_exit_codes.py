"""1 means drift and nothing else, whatever goes wrong around the work."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mmdcli

DRIFTING = ["mmdcli", "test", "january.parquet", "july.csv", "--columns", "dep_delay"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (mmdcli.InputError("no such column"), "no such column"),
        (MemoryError(), "out of memory"),
        (KeyError("x"), "internal fault: KeyError"),
        (BrokenPipeError(32, "a worker went away"), "a worker went away"),
        (EOFError("cut short"), "cut short"),
        (SystemExit(1), "stopped before the work was done"),
        (KeyboardInterrupt(), "interrupted"),
    ],
)
def test_a_fault_is_never_a_verdict(cli, monkeypatch, fault, message):
    def fail(*data, **options):
        raise fault

    monkeypatch.setitem(vars(mmdcli), "compare", fail)
    code, out, err = cli("test a b --exit-zero")
    assert (code, out) == (2, "")
    assert message in err
    assert "Traceback" not in err


def test_the_traceback_can_be_asked_for(cli, monkeypatch):
    monkeypatch.setenv("MMDCLI_TRACEBACK", "1")
    assert "Traceback" in cli("test a b --alpha 2").err


def test_an_error_is_one_printable_line():
    ran = subprocess.run(["mmdcli", "test", "a", "b", "-o", "\x1b[2J\n.pdf"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert ran.stderr.startswith(r"error: cannot tell a format from the name \x1b[2J\n.pdf")
    assert ran.stderr.count("\n") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "code"),
    [
        (["mmdcli", "--help"], 0),
        (DRIFTING, 1),
        (["mmdcli", "test", "july.csv", "july.csv", "--columns", "origin", "--json"], 0),
        (["mmdcli", "test"], 2),
    ],
)
def test_closed_pipes_do_not_change_the_code(line, code):
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(line, stdout=writer, stderr=writer).returncode == code
    os.close(writer)


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_behind_stdout_is_an_error():
    with open("/dev/full", "wb") as full:
        ran = subprocess.run(DRIFTING, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ran.returncode == 2
    assert ran.stderr == "error: cannot write to standard output: No space left on device\n"


def limited(kind, size):
    return {
        "preexec_fn": lambda: resource.setrlimit(kind, (size, size)),
        "stderr": subprocess.PIPE,
        "text": True,
    }


@pytest.mark.slow
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("line", [[*DRIFTING, "--exit-zero"], [*DRIFTING, "--json"], ["mmdcli", "--help"]])
def test_a_report_that_is_cut_off_is_an_error(monkeypatch, unbuffered, line):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    with open("out", "wb") as out:
        ran = subprocess.run(line, stdout=out, **limited(resource.RLIMIT_FSIZE, 50))
    assert ran.returncode == 2
    assert "File too large" in ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("megabytes", "codes"), [(150, {2}), (300, {0, 2}), (400, {0, 2}), (700, {0})])
def test_too_little_memory_gives_the_right_verdict_or_says_so(megabytes, codes):
    line = ["mmdcli", "test", "january.parquet", "january_rest.csv", "--threads", "16", "-q", "-o", "d.prom"]
    ran = subprocess.run(line, timeout=120, **limited(resource.RLIMIT_AS, megabytes << 20))
    assert ran.returncode in codes and ("out of memory" in ran.stderr) == (ran.returncode == 2), ran.stderr
    assert f'mmdcli_error{{file="d.prom"}} {ran.returncode // 2}' in Path("d.prom").read_text()


@pytest.mark.slow
def test_the_limit_that_suffices_would_notice_a_run_that_held_400_mb_more():
    script = (
        "import mmdcli, mmdcli.cli.main as m; compare = mmdcli.compare\n"
        "mmdcli.compare = lambda *a, **k: (bytearray(400 << 20), compare(*a, **k))[1]; m.main()"
    )
    line = [sys.executable, "-c", script, "test", "january.parquet", "january_rest.csv", "-q"]
    assert subprocess.run(line, timeout=120, **limited(resource.RLIMIT_AS, 700 << 20)).returncode == 2


@pytest.mark.slow
def test_under_a_limit_drift_is_still_drift_and_a_pipe_is_still_read():
    line = "ulimit -v 4000000; mmdcli test january.parquet <(cat july.csv) --columns dep_delay"
    assert subprocess.run(["bash", "-c", line], capture_output=True).returncode == 1


@pytest.mark.parametrize("crash", ["os._exit(1)", "os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_under_a_limit_a_librarys_crash_is_no_verdict(crash):
    script = f"import os, mmdcli.cli.main as m, mmdcli; mmdcli.compare = lambda *a, **k: {crash}; m.main()"
    ran = subprocess.run(
        [sys.executable, "-c", script, "test", "a", "b"], **limited(resource.RLIMIT_AS, 1 << 32)
    )
    assert ran.returncode == 2
    assert "crashed" in ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["-t 1", "-S -t 1"])
def test_a_cpu_limit_is_not_taken_for_a_lack_of_memory(limit):
    script = (
        "import mmdcli.cli.main as m, mmdcli; mmdcli.compare = lambda *a, **k: any(iter(int, 1)); m.main()"
    )
    line = ["bash", "-c", f'ulimit -c 0 -v 4000000; ulimit {limit}; exec "$@"', "-", sys.executable, "-c"]
    ran = subprocess.run([*line, script, "test", "a", "b"], capture_output=True, text=True, timeout=120)
    assert ran.returncode == 2
    assert "CPU limit of 1 s" in ran.stderr and "memory" not in ran.stderr


@pytest.mark.slow
def test_an_ascii_locale_does_not_crash_the_report(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    ran = subprocess.run(DRIFTING, capture_output=True)
    assert ran.returncode == 1
    assert b"dep_delay" in ran.stdout


# Work that holds the main thread and a worker in compiled code for many minutes, with a temporary file open.
STUCK = """
import hashlib, tempfile
from concurrent.futures import ThreadPoolExecutor
import mmdcli
from mmdcli.cli.main import main

def compare(*data, **options):
    work = hashlib.pbkdf2_hmac, "sha512", b"", b"", 2**31 - 1
    tempfile.mkstemp()
    ThreadPoolExecutor().submit(*work)
    print("busy", flush=True)
    work[0](*work[1:])

mmdcli.compare = compare
main()
"""


@pytest.fixture
def start(folder, monkeypatch):
    """Start a process whose temporary files can be seen, and check that it leaves no file anywhere."""
    (folder / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder / "tmp"))
    before, started = set(folder.rglob("*")), []

    def popen(*line):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # A shell starts background jobs, perhaps these tests, with SIGINT ignored.
        started.append(subprocess.Popen(line, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL), **pipes))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()
    assert set(folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("number", "message"), [(signal.SIGINT, b"interrupted"), (signal.SIGTERM, b"stopped by SIGTERM")]
)
def test_a_signal_does_not_wait_for_busy_threads(start, number, message):
    process = start(sys.executable, "-c", STUCK, "test", "a", "b", "-o", "report.json")
    assert process.stdout.readline() == b"busy\n"
    process.send_signal(number)
    assert process.wait(timeout=60) == 2
    assert process.stderr.read() == b"error: " + message + b"\n"


def test_ctrl_c_in_the_middle_of_a_pipe(start):
    process = start("mmdcli", "test", "january.parquet", "-", "-o", "report.html")
    header, _, rows = Path("july.csv").read_bytes().partition(b"\n")
    process.stdin.write(header + b"\n" + rows * 10)  # more than a pipe holds, so the reading has begun
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 2
    assert (process.stdout.read(), process.stderr.read()) == (b"", b"error: interrupted\n")
