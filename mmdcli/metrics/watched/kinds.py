"""The kinds of watched column. A new kind is one file, one line here, and a rule for each new measure."""

from collections.abc import Callable
from typing import NamedTuple

from mmdcli.metrics.watched.keys import measure_codes, measure_keys
from mmdcli.metrics.watched.marks import measure_marks
from mmdcli.metrics.watched.nested import measure_lists, measure_maps, measure_objects
from mmdcli.metrics.watched.texts import measure_texts
from mmdcli.metrics.watched.times import measure_times
from mmdcli.metrics.watched.values import Measured, Values


class WatchedKind(NamedTuple):
    measure: Callable[[Values], Measured]
    repeats: bool = False  # every row is hashed, to count the repeats
    varies: bool = False  # it is a fault if one value takes over


KINDS = {
    "id": WatchedKind(measure_keys, repeats=True, varies=True),
    "text": WatchedKind(measure_texts, repeats=True, varies=True),
    "time": WatchedKind(measure_times, varies=True),
    "list": WatchedKind(measure_lists),
    "object": WatchedKind(measure_objects),
    "map": WatchedKind(measure_maps),
    "period": WatchedKind(lambda values: Measured({"type": values.types()})),
    "span": WatchedKind(
        lambda values: Measured({}, times=measure_times(values).times)
    ),  # of --by, if left out
    # These two are tested columns as well.
    "marked": WatchedKind(measure_marks),
    "code": WatchedKind(measure_codes),
}
