"""What an entry of the table holds. An entry is a dataclass field, so type checkers know it too."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal

from mmdcli.errors import InputError
from mmdcli.options.values import Value, either, native

COMMAND_NAMES = {
    "test": "test",
    "run": "run",
    "score": "score",
    "bandwidth": "bandwidth",
    "build": "refset build",
    "show": "refset show",
    "update": "refset update",
    "mute": "refset mute",
    "accept": "refset accept",
}
"""The table's word for each command, and what is typed for it."""

EVERY_COMMAND = " ".join(COMMAND_NAMES)


@dataclass
class Option:
    panel: str  # its heading in the help
    default: Any
    value: Value
    commands: str  # those that take it, with spaces between
    help: str  # {choices} and {default} are filled in for each command
    helps: Mapping[str, str] = field(default_factory=dict)  # for commands where it reads otherwise
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for commands with another default
    lacks: Mapping[str, Iterable[str]] = field(default_factory=dict)  # the choices that a command refuses
    flags: tuple[str, ...] = ()  # unless the only one is its name
    reported: Literal["always", "given", "never"] = "given"  # in a result's `settings`
    follows: bool = False  # left out, it follows the method, the machine or the saved baseline
    required_by: str = ""  # the command that cannot do without it
    name: str = ""  # that of its field

    def __set_name__(self, table: type, name: str) -> None:
        self.name, self.flags = name, self.flags or (flag(name),)
        setattr(table, name, field(default=self.default, metadata={"option": self}))

    def serves(self, command: str) -> bool:
        return command in self.commands.split()

    def parse(self, value: Any) -> Any:
        try:
            return self.value.parse(value if self.value.is_table else native(value))
        except ValueError as error:
            raise InputError(f"{self.flags[0]} must be {error}, not {value!r}") from None

    def default_for(self, command: str) -> Any:
        return self.defaults.get(command, self.default)

    def choices_for(self, command: str) -> list[str]:
        return [choice for choice in self.value.choices if choice not in self.lacks.get(command, ())]

    def help_for(self, command: str, flag: bool = True) -> str:
        default = self.default_for(command)
        choices = [f"{word} (default)" if word == default else word for word in self.choices_for(command)]
        text = self.helps.get(command, self.help).format(default=default, choices=either(choices or [""]))
        return f"{text} Repeatable." if flag and self.value.gather else text


def panel(heading: str, **common: Any) -> Any:
    """Makes the entries under one heading: `entry(default, value, commands, help, **the rest)`."""
    return partial(Option, heading, **common)


def entries(table: Any) -> dict[str, Option]:
    return {entry.name: entry.metadata["option"] for entry in fields(table) if entry.metadata}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
