"""The entry point. It owns the exit codes: 1 means drift, and nothing else ever does."""

import atexit
import gc
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from mmdcli.cli import memory, stopping, streams
from mmdcli.cli.command import CommandOutput
from mmdcli.cli.messages import message_for
from mmdcli.cli.stopping import CHILD, ERROR, Stopped


def main() -> NoReturn:
    try:
        stopping.on_failure(lambda: _record_failure(sys.argv[1:]))
        stopping.stop_on_signals()
        _spare_idle_work()
        stopping.use_own_temporary_folder()
        streams.prepare()
        supervising = memory.limit() is not None and CHILD not in os.environ
        stopping.leave(*(memory.supervise() if supervising else run(sys.argv[1:])))
    except (Stopped, Exception) as error:
        stopping.leave(ERROR, message_for(error))


def _spare_idle_work() -> None:
    """A fifth of a short run's time."""
    memory.reuse_freed_blocks()
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    atexit.register(gc.freeze)  # or the exit searches them all once more
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")  # its idle threads spin for 2²⁸ cycles by default


def run(arguments: Sequence[str]) -> tuple[int, str | None]:
    """Run a command line. Gives the exit code and, with code 2, the message if it is still untold."""
    try:
        outcome = _outcome(arguments)
    except SystemExit as stop:
        # Typer and rich exit with 1 when the reader of the help closes the pipe.
        outcome = 0 if isinstance(stop.__context__, BrokenPipeError) else stop.code
    except Stopped:
        raise
    except BaseException as error:
        if os.environ.get("MMDCLI_TRACEBACK"):
            sys.__excepthook__(type(error), error, error.__traceback__)
        return ERROR, _without_passwords(message_for(error), arguments)
    if isinstance(outcome, CommandOutput):
        return outcome.value, None
    if outcome in (0, None):
        return 0, None
    return ERROR, "interrupted" if outcome == 130 else f"stopped before the work was done (status {outcome})"


def _outcome(arguments: Sequence[str]) -> object:
    from mmdcli.cli.job import run_job
    from mmdcli.cli.line import Call, skim

    call: Call | int | None = skim(arguments)
    if not (isinstance(call, Call) and call.is_complete()):
        from mmdcli.cli.app import read

        call = read(arguments)
    return run_job(*call) if isinstance(call, Call) else call


def _record_failure(arguments: Sequence[str]) -> None:
    from mmdcli.cli.job import record_failure
    from mmdcli.cli.line import skim

    if call := skim(arguments):
        record_failure(*call)


def _without_passwords(message: str, arguments: Sequence[str]) -> str:
    """An address in the wrong place, where nothing knows it for one, is quoted whole."""
    for argument in arguments:
        in_uri = re.search(r"://([^/]*:(?!\d+/).*@.*|[^#]*password=.*)", argument, re.DOTALL)
        if secret := in_uri or re.search(r"(?i)(?:^|[ ;])(password=.+)", argument, re.DOTALL):
            message = message.replace(secret[1], "…").replace(repr(secret[1])[1:-1], "…")
    return message
