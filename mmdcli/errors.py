"""The one kind of exception that the package raises on purpose."""

from collections.abc import Sequence

from mmdcli.facts import Fact


class InputError(ValueError):
    """Bad usage or bad input. The message names the cause and the cure.

    `cells` are the pieces of the message that quote the data, which --hide-rows blanks out. `causes` are
    facts that bear out its first sentence. `report.errors` sees to both.
    """

    def __init__(self, message: str, cells: Sequence[str] = (), causes: Sequence[Fact] = ()) -> None:
        super().__init__(message)
        self.cells, self.causes = cells, causes

    def at(self, place: str) -> "InputError":
        """The same error, after where it happened."""
        return InputError(f"{place}: {self}", self.cells, self.causes)


class NoRowsError(InputError):
    """A table was read, and has no rows. A gate gives that a verdict."""

    def __init__(self, message: str, table: str, filtered: bool) -> None:
        super().__init__(message)
        self.table, self.filtered = table, filtered
