"""What the databases share: from the text after the # to a query."""

import re
from collections.abc import Sequence

from mmdcli.errors import InputError
from mmdcli.sources import names

_QUERY = re.compile(
    r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:select|with|values|from|table|(?:un)?pivot)[\s(*\"']", re.I | re.S
)
TableName = tuple[str, ...]
"""With its schema before it, unless it is found without one."""


def is_query(text: str) -> bool:
    return _QUERY.match(text) is not None


def query_for(name: str, part: str | None, tables: Sequence[TableName]) -> str:
    """A table's name is looked up and quoted, so it never runs as SQL."""
    if table := find_table(name, part, tables):
        return "select * from " + ".".join('"' + word.replace('"', '""') + '"' for word in table)
    return (part or "").strip().rstrip(";")


def find_table(name: str, part: str | None, tables: Sequence[TableName]) -> TableName | None:
    """None for a query. With nothing after the #, a database's only table."""
    written = {".".join(table): table for table in tables}
    short = [text for text, table in written.items() if len(table) == 1]
    listed = short + [text for text, table in written.items() if table[-1] not in short]
    if not part and len(listed) == 1:
        return written[listed[0]]
    if part and (found := part if part in written else names.exact(part, written)):
        return written[found]
    if part and is_query(part):
        return None
    known = f"The tables are {names.listing(listed)}" if listed else "It has no tables"
    if not part:
        raise InputError(f"{name} is a database: add #table, or #select followed by a query. {known}")
    raise InputError(f"{name}: there is no such table, and a query must begin with select or with. {known}")


def failure(name: str, error: Exception) -> InputError:
    """The first line gives the cause. Those below it repeat the query. What it quotes may be a cell."""
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return InputError(f"cannot read {name}: {cause}", cells=re.findall(r"\".*\"?|'.*'?", cause))
