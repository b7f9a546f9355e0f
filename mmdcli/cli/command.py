"""What a command is: its arguments, its examples, and a function of the job and the arguments."""

import enum
import inspect
from collections.abc import Callable, Sequence
from typing import NamedTuple


class CommandOutput(enum.Enum):
    """What a command may return. Libraries exit with a plain 1 too, which must not pass for a verdict."""

    DONE = 0
    DRIFT = 1
    ERROR = 2  # of some jobs of `run`, which has reported on all of them


class Command(NamedTuple):
    name: str  # its key in `COMMAND_NAMES`
    run: Callable[..., CommandOutput | None]  # its docstring is the help
    arguments: dict[str, str]  # A, or [A] for an optional one, or A... for one or more; and the help of each
    examples: dict[str, str]  # purpose to command line

    def accepts(self, words: Sequence[str]) -> bool:
        """Whether there are as many arguments as it takes."""
        fewest = sum(not name.startswith("[") for name in self.arguments)
        endless = any(name.endswith("...") for name in self.arguments)
        return len(words) >= fewest and (endless or len(words) <= len(self.arguments))


def command(*, arguments: dict[str, str], examples: dict[str, str]) -> Callable[[Callable], Command]:
    return lambda function: Command(function.__name__, function, arguments, examples)


def paragraphs(function: Callable) -> list[str]:
    return [" ".join(text.split()) for text in (inspect.getdoc(function) or "").split("\n\n")]
