"""`mmdcli.score`: MMD² with no verdict."""

import math
from typing import Any

from mmdcli.api.reading import open_runner
from mmdcli.api.unjudged import load_tables
from mmdcli.errors import InputError
from mmdcli.facts import draft
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.run import measure, measure_all
from mmdcli.methods.tables import Tables
from mmdcli.options import repeatable, resolve
from mmdcli.options.keywords import takes_options
from mmdcli.report.results import worded
from mmdcli.results.score import Score, ScoreMatrix

SHARED_BY_ENTRIES = ("method", "kernel", "bandwidth", "estimator", "scale", "quantity", "size")


@takes_options("score")
def score(a: Any, b: Any = None, *more: Any, **options: Any) -> Score | ScoreMatrix:
    """MMD² between two tables (`.mmd2`), or between every two of more, or of periods under `by` (`.matrix`).

    A table is a path, a pandas DataFrame, an Arrow table or a NumPy array. Options are the flags of
    `mmdcli score`, with underscores.
    """
    settings = resolve("score", options)
    data = [a, *([] if b is None else [b]), *more]
    if len(data) == 1 and settings.by is None:
        raise InputError("score needs two or more inputs; give another, or split this one with --by COLUMN")
    method = settings.pick(MethodOptions)
    with open_runner(settings) as runner:
        inputs = load_tables("score", data, settings, runner)
        tables = Tables(inputs.datasets, settings.by)
        if len(data) == 2 and settings.by is None:
            statistic, _, warnings, _ = measure(
                Problem(inputs.datasets[0], inputs.datasets[1], False), method
            )
            kind: Any = Score
            own = vars(statistic) | {"mmd": math.sqrt(max(statistic.mmd2, 0.0))}
        else:
            matrix, statistic, warnings = measure_all(tables, method)
            kind, own = ScoreMatrix, {name: getattr(statistic, name) for name in SHARED_BY_ENTRIES}
            own["matrix"] = tuple(map(tuple, matrix.tolist()))
    result = draft(
        kind,
        **own,
        seed=settings.seed,
        names=tables.names,
        rows=tuple(table.rows for table in tables.summaries),
        warnings=(*inputs.warnings, *warnings),
        ignored=inputs.ignored,
        settings=repeatable("score", settings),
    )
    return worded(result)
