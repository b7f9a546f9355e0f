"""The order of files and periods, by their names."""

import re
from collections.abc import Collection

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.I)
_DIGITS = re.compile(r"([0-9]{1,99})")
_YEAR_FIRST = re.compile(r"[0-9]{4}(\D.*)?")


def natural_order(name: str) -> tuple[object, ...]:
    """Sort key under which part-2 comes before part-10."""
    return [int(piece) if i % 2 else piece for i, piece in enumerate(_DIGITS.split(name))], name


def in_order_of_time(names: Collection[str]) -> list[str]:
    """Oldest first where the names tell, as 9, 2024-6 and week9 do. Jan or 1/2024 keep the order given."""
    if all(map(_NUMBER.fullmatch, names)):
        return sorted(names, key=float)
    around_numbers = {tuple(_DIGITS.split(name)[::2]) for name in names}
    counted = len(around_numbers) == 1 and len(min(around_numbers)) == 2
    dated = all(map(_YEAR_FIRST.fullmatch, names))
    return sorted(names, key=natural_order) if counted or dated else list(names)
