"""`mmdcli.score`: MMD² with no verdict."""

import math
from collections.abc import Sequence
from typing import Any

from mmdcli.api.reading import open_runner
from mmdcli.api.unjudged import load_tables
from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.facts import Fact, draft
from mmdcli.methods.base import MethodOptions, Problem
from mmdcli.methods.run import measure, measure_all
from mmdcli.methods.tables import Tables
from mmdcli.options import repeatable, resolve
from mmdcli.options.keywords import takes_options
from mmdcli.report.results import worded
from mmdcli.results.ranking import Ranking
from mmdcli.results.score import Score, ScoreMatrix

SHARED_BY_ENTRIES = ("method", "kernel", "bandwidth", "estimator", "scale", "quantity", "size")


@takes_options("score")
def score(a: Any, b: Any = None, *more: Any, **options: Any) -> Score | ScoreMatrix | Ranking:
    """MMD² between two tables (`.mmd2`), or between every two of more, or of periods under `by` (`.matrix`).

    With `against`, the tables are ranked by their distance from that one (`.ranking`).
    A table is a path, a pandas DataFrame, an Arrow table or a NumPy array. Options are the flags of
    `mmdcli score`, with underscores.
    """
    settings = resolve("score", options)
    data = [a, *([] if b is None else [b]), *more]
    if settings.against is not None:
        from mmdcli.api.ranking import rank

        return rank(data, settings)
    if settings.metric != "mmd" and (len(data) != 2 or settings.by):
        raise InputError(f"--metric {settings.metric} compares two inputs; to rank more, add --against REAL")
    if len(data) == 1 and settings.by is None:
        raise InputError("score needs two or more inputs; give another, or split this one with --by COLUMN")
    method = settings.pick(MethodOptions)
    with open_runner(settings) as runner:
        inputs = load_tables("score", data, settings, runner)
        tables = Tables(inputs.datasets, settings.by)
        if len(data) == 2 and settings.by is None:
            kind: Any = Score
            own, warnings = _pair(inputs.datasets, settings.metric, method)
        else:
            matrix, statistic, warnings, stderr = measure_all(tables, method)
            kind, own = ScoreMatrix, {name: getattr(statistic, name) for name in SHARED_BY_ENTRIES}
            own["matrix"] = tuple(map(tuple, matrix.tolist()))
            own["matrix_stderr"] = None if stderr is None else tuple(map(tuple, stderr.tolist()))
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


def _pair(
    tables: Sequence[Dataset], metric: str, options: MethodOptions
) -> tuple[dict[str, Any], list[Fact]]:
    published: dict[str, Any] = {}
    if metric == "mmd":
        statistic, _, warnings, _ = measure(Problem(tables[0], tables[1], False), options)
    else:
        from mmdcli.methods.ranking import measure_published

        statistic, published, warnings = measure_published(list(tables), metric, options)
    mmd = math.sqrt(max(statistic.mmd2, 0.0))
    return vars(statistic) | published | {"mmd": mmd, "metric": metric}, warnings
