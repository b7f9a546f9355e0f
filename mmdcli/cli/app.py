"""The Typer application, made from the commands and the table of options. It only reads a line."""

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from mmdcli import __version__
from mmdcli.cli.brief import brief_help
from mmdcli.cli.command import Command, paragraphs
from mmdcli.cli.flags import flags_of
from mmdcli.cli.line import COMMANDS, Call
from mmdcli.cli.streams import print_result
from mmdcli.options.entry import COMMAND_NAMES, Option

SWITCH = " "  # as a metavar: Typer would show <bool>, as if a switch took a value
EXAMPLES = {
    "Did the data change, and where": "mmdcli test january.parquet july.csv",
    "Learn what is usual": "mmdcli refset build history.parquet --by time_hour:day -o flights.refset",
    "Then alert only beyond that": "mmdcli test flights.refset today.csv",
}


def _printing(text: Callable[[typer.Context], str], *flags: str, help: str) -> Any:
    """A switch that prints something and exits."""

    def callback(context: typer.Context, wanted: bool) -> None:
        if wanted and not context.resilient_parsing:
            print_result(f"{text(context)}\n")
            raise typer.Exit

    return Annotated[bool, typer.Option(*flags, callback=callback, is_eager=True, metavar=SWITCH, help=help)]


Help: Any = _printing(typer.Context.get_help, "--help", "-h", help="Show this message and exit.")
Version: Any = _printing(lambda _: f"mmdcli {__version__}", "--version", help="Show the version and exit.")


def mmdcli(version: Version = False, help: Help = False) -> None:
    """Tell whether two tables came from the same distribution, and if not, what changed.

    An input is a CSV, TSV, Parquet, JSON Lines, Arrow, NumPy or Excel file, a folder or glob of them, a URI,
    or - for standard input. It may also be a Delta Lake or Iceberg folder, a sheet as book.xlsx#Sheet, or a
    table or query of SQLite, DuckDB or PostgreSQL, as in shop.db#orders or postgresql://host/shop#orders.

    The exit code is 0 when done, 1 when test or run finds drift, and 2 on any error.
    """


def refset(help: Help = False) -> None:
    """Save, inspect and roll a baseline for test."""


def read(words: Sequence[str]) -> Call | int:
    """What the line asks for; or Typer's status, if it has answered the line itself."""
    app = typer.Typer(
        callback=mmdcli, epilog=_epilog(EXAMPLES), no_args_is_help=True, rich_markup_mode="rich"
    )
    groups = {"": app, "refset": typer.Typer(callback=refset, no_args_is_help=True)}
    app.add_typer(groups["refset"], name="refset")
    for command in COMMANDS:
        group, _, name = COMMAND_NAMES[command.name].rpartition(" ")
        # Typer's own panel of arguments would show each as <str>.
        arguments = "\n".join(f"[bold]{term}[/]: {text}" for term, text in command.arguments.items())
        text = "\n\n".join([*paragraphs(command.run), arguments])
        groups[group].command(name, help=text, epilog=_epilog(command.examples))(_reader(command))
    program: Any = typer.main.get_command(app)
    for option in program.params:  # those for completion are Typer's
        option.metavar = SWITCH
    # Their default is None, which Typer would import Pydantic to check.
    defaults = {"install_completion": False, "show_completion": False}
    return program(list(words), "mmdcli", standalone_mode=False, default_map=defaults)


def _reader(command: Command) -> Callable[..., Call]:
    def reader(**values: Any) -> Call:
        words: list[str] = []
        for value in (values.pop(argument.name) for argument in arguments):
            words += [value] if isinstance(value, str) else value or []
        return Call(command, words, {name: texts for name, texts in values.items() if texts})

    arguments = [_argument(place, term) for place, term in enumerate(command.arguments)]
    flags = [_flag(option, command.name) for option in flags_of(command.name)]
    helps = {
        "brief": _printing(lambda _: brief_help(command), "-h", help="Show the everyday flags and exit."),
        "help": _printing(typer.Context.get_help, "--help", help="Show this message and exit."),
    }
    switches = (_parameter(name, kind, False) for name, kind in helps.items())
    reader.__dict__["__signature__"] = Signature([*arguments, *flags, *switches])
    return reader


def _argument(place: int, term: str) -> Parameter:
    declared = typer.Argument(None if term.startswith("[") else ..., metavar=term.strip("[]."), hidden=True)
    return _parameter(f"argument_{place}", list[str] if term.endswith("...") else str, declared)


def _flag(option: Option, command: str) -> Parameter:
    metavar, choices = option.value.metavar, option.choices_for(command)
    declared = typer.Option(
        ... if option.required_by == command else None if metavar else False,
        *option.flags,
        help=option.help_for(command),
        metavar=metavar or SWITCH,
        rich_help_panel=option.panel,
        show_default=False,
        autocompletion=(lambda: choices) if choices else None,
    )
    return _parameter(option.name, list[str] if metavar else bool, declared)  # a list, so that repeats show


def _parameter(name: str, kind: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _epilog(examples: dict[str, str]) -> str:
    return "\n\n".join(["[bold]Examples[/]", *(f"{why}:\n  {line}" for why, line in examples.items())])
