"""The linear-time method on two inputs, in bounded memory."""

from functools import partial
from operator import add

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.facts import fact
from mmdcli.methods.base import MethodOptions, Outcome, Problem
from mmdcli.methods.points import Points
from mmdcli.sources.options import Sizes
from mmdcli.stats.bins import Deal
from mmdcli.stats.frame import Frame
from mmdcli.stats.linear import linear_p_value, linear_terms
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import pooled_sample

FIT_ROWS = 8_192
HELD_CELLS = 1 << 24  # of each table: random pairs need their rows in memory together


def measure(problem: Problem, options: MethodOptions, held_cells: int = HELD_CELLS) -> Outcome:
    baseline, current, rng = problem.baseline, problem.current, generator(options.seed, "linear")
    points = Points.of(pooled_sample([baseline.summary, current.summary], FIT_ROWS, rng), options)
    kernel, smaller = points.kernel(), min(baseline.rows, current.rows)
    rows = min(smaller, held_cells // baseline.summary.schema.width) // 2 * 2
    x, y = (_random_rows(data, rows, rng) for data in (baseline, current))
    x_order, y_order = rng.permutation(rows), rng.permutation(rows)
    blocks, step = [], Sizes().block_rows(points.z.shape[1]) // 2 * 2
    for start in range(0, rows, step):
        some = slice(start, start + step)
        a, b = points.encoder(x.take(x_order[some])), points.encoder(y.take(y_order[some]))
        blocks.append(linear_terms(a, b, kernel))
        options.progress("Comparing", min(start + step, rows), rows)
    terms, warnings = np.concatenate(blocks), points.warnings
    if rows < max(baseline.rows, current.rows) - 1:
        kind = "linear_unpaired" if rows >= smaller - 1 else "linear_memory"
        warnings.append(fact(kind, used=rows, baseline=baseline.rows, current=current.rows))
    if problem.test and 0.5 ** len(terms) > options.alpha:
        warnings.append(fact("linear_too_few", used=rows, alpha=options.alpha))
    p_value = linear_p_value(terms, options.permutations, rng) if problem.test else None
    stderr = float(terms.std() / np.sqrt(max(len(terms) - 1, 1)))
    return Outcome(options.statistic(float(terms.mean()), kernel, stderr=stderr), p_value, warnings)


def _random_rows(data: Dataset, rows: int, rng: np.random.Generator) -> Frame:
    if rows <= len(data.summary.sample):
        return data.summary.sample.take(slice(rows))
    return Frame.concat(data.fold(partial(_first_bin, Deal.of(data.rows, rows, rng)), add, "Sampling"))


def _first_bin(deal: Deal, frame: Frame) -> list[Frame]:
    return [frame.take(np.flatnonzero(deal(frame) == 0))]
