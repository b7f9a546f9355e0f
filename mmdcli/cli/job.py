"""What every command does around its one API call: merge settings, check the outputs, show progress."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from mmdcli.cli.command import Command, CommandOutput
from mmdcli.cli.config import Config, overridden, read_config, unchecked
from mmdcli.cli.flags import FLAGS, Delivery
from mmdcli.cli.memory import most_threads
from mmdcli.cli.output import Destination, check_outputs, check_target
from mmdcli.cli.progress import ProgressBar
from mmdcli.errors import InputError
from mmdcli.files import write_whole
from mmdcli.options import OPTIONS, resolve
from mmdcli.options.keywords import runtime_warnings_hidden
from mmdcli.options.values import EXPRESSION
from mmdcli.report.formats import format_for
from mmdcli.results.base import Result


def run_job(command: Command, inputs: Sequence[str], typed: dict[str, Any]) -> CommandOutput:
    given = _given(typed)
    config = read_config(command.name, given, has_limits=lambda: has_limits(inputs[0]))
    return carry_out(command, inputs, config, given)


def carry_out(
    command: Command,
    inputs: Sequence[str],
    config: Config,
    given: dict[str, Any],
    collect: Callable[[Result, bool], None] | None = None,
) -> CommandOutput:
    """Everything that can be refused without reading the data is refused here, before the work."""
    values = overridden(config.values, given)
    options = {name: value for name, value in values.items() if name in OPTIONS}
    try:
        if resolve(command.name, options).threads > (most := most_threads()) and FLAGS["threads"].serves(
            command.name
        ):
            options["threads"] = most
        flags = Delivery(**{name: FLAGS[name].parse(values[name]) for name in values if name not in OPTIONS})
        tables = [str(options[name]) for name in options if OPTIONS[name].value.is_table]
        check_outputs(command.name, [*inputs, *tables], flags)
        if "label" in given and "prometheus" not in (flags.format, *map(format_for, flags.output)):
            raise InputError("--label is for Prometheus; add -o FILE.prom or --format prometheus")
        with ProgressBar(enabled=not flags.quiet) as bar, runtime_warnings_hidden():
            job = Destination(
                options | {"progress": bar.update}, flags, config.note, bar.close, given, collect
            )
            return command.run(job, *inputs) or CommandOutput.DONE
    except InputError as error:
        if config.note is None:
            raise
        raise InputError(f"{error} ({config.note})") from error


def record_failure(command: Command, inputs: Sequence[str], typed: dict[str, Any]) -> None:
    """Replace each Prometheus file's old verdict with the error metric. Any part of the line may be wrong."""
    if "prometheus" not in FLAGS["format"].choices_for(command.name):
        return
    values, labels = {}, {}
    with suppress(InputError):
        source = _given({name: typed[name] for name in ("config", "no_config") if name in typed})
        values = unchecked(command.name, source)
    values |= typed
    with suppress(InputError):
        labels = dict(FLAGS["label"].parse(values.get("label", [])))
    paths = values.get("output")
    for path in map(str, paths if isinstance(paths, list) else [paths]):
        with suppress(InputError):
            if format_for(path) == "prometheus":
                from mmdcli.report.prometheus import render_error

                check_target(path, inputs)
                write_whole(path, render_error(labels, path).encode(errors="replace"))


def has_limits(baseline: str) -> bool:
    from mmdcli.api.refset import as_refset

    saved = as_refset(baseline)
    return saved is not None and saved.history is not None


def _given(typed: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed, as the values that a settings file would hold."""
    given = {name: _one_value(name, texts) for name, texts in typed.items()}
    if given.pop("json", False) and given.setdefault("format", "json").lower() != "json":
        raise InputError(f"--json and --format {given['format']} disagree; drop one, or write a file with -o")
    return given


def _one_value(name: str, texts: Any) -> Any:
    option = FLAGS[name]
    if texts is True:
        return True
    if option.value.gather:
        return option.value.gather(texts)
    if len(texts) > 1:
        cure = "join the conditions with 'and'" if option.value is EXPRESSION else "it takes one value"
        raise InputError(f"{option.flags[0]} is given twice; {cure}")
    return texts[0]
