"""Everything that is measured about a batch before it is held against learnt limits."""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from mmdcli.records import record
from mmdcli.stats.checks import Checks, run_checks
from mmdcli.stats.effects import column_gaps
from mmdcli.stats.frame import Array
from mmdcli.stats.gaps import Gaps
from mmdcli.stats.joint import joint_gaps
from mmdcli.stats.relations import Pair, Relations, relations
from mmdcli.stats.repeats import repeated_rows
from mmdcli.stats.summary import Summary

COPIED = 1.5


@record
class Movement:
    """Of one batch; or of several periods, and then every array has one more axis in front."""

    rows: Array
    copies: Array  # how often a row occurs, in a batch so large that it may have been exported twice; else 1
    columns: Gaps
    joint: Gaps
    relations: Relations
    checks: Checks

    @staticmethod
    def of(baseline: Summary, current: Summary, pairs: Sequence[Pair], usual_rows: float) -> "Movement":
        repeats = repeated_rows(baseline, current) if current.rows > COPIED * usual_rows else {}
        return Movement(
            np.array(current.rows),
            np.array(repeats.get("current", 1.0)),
            column_gaps(baseline, current),
            joint_gaps(baseline.sample, current.sample),
            relations(current.sample, pairs),
            run_checks(baseline, current),
        )

    @staticmethod
    def stack(periods: Sequence["Movement"]) -> "Movement":
        return _each_array(np.stack, periods)

    def take(self, periods: int | Array) -> "Movement":
        return _each_array(lambda arrays: arrays[0][periods], [self])


def _each_array(f: Callable[[Sequence[Array]], Array], items: Sequence[Any]) -> Any:
    if not is_dataclass(items[0]):
        return f(items)
    parts = (_each_array(f, [getattr(item, field.name) for item in items]) for field in fields(items[0]))
    return items[0].__class__(*parts)
