"""All of --hide-rows. It runs before any wording, so no sentence or format can show what it removes."""

import re
from dataclasses import replace
from typing import Any

from mmdcli.facts import Draft, Fact

# The value in a folder such as area=north/ is a cell. A date there only names a period.
_PARTITION = re.compile(
    r"((?:^[^/\\=\s]+|[/\\][^/\\=]+)=)(?!(?:\d{4}(?:-\d\d)*|\d\d?)[/\\])([^/\\]+)(?=[/\\])"
)


def hidden(value: Any, folders: dict[str, int] | None = None) -> Any:
    """Without the examples of any fact or draft in it, however deep, and with numbers for values in paths."""
    numbers = {} if folders is None else folders
    if isinstance(value, Fact):
        return replace(value, figures=hidden(value.figures, numbers), examples={})
    if isinstance(value, Draft):
        return replace(value, fields=hidden(value.fields, numbers), examples={})
    if isinstance(value, dict):
        return {key: hidden(item, numbers) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(hidden(item, numbers) for item in value)
    if type(value) is str:
        return _PARTITION.sub(
            lambda at: f"{at[1]}(value {numbers.setdefault(at[2], len(numbers) + 1)})", value
        )
    return value
