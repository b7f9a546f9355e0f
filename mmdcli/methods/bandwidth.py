"""Choose σ: the median heuristic, a sweep around it, and tuning for power."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.facts import Fact, fact
from mmdcli.methods.base import MethodOptions
from mmdcli.methods.points import Points
from mmdcli.stats.frame import Frame
from mmdcli.stats.sweep import Rung, sweep

SWEEP_ROWS, USUAL_WIDTH = 4_096, 64  # rows of each input; fewer for wider tables
NOISE_POWER = 2.0  # the best rung of two samples from one distribution seldom passes this


class Bandwidths(NamedTuple):
    chosen: float
    median: float
    rungs: list[Rung]  # none for one input
    warnings: list[Fact]


def choose_bandwidth(datasets: Sequence[Dataset], options: MethodOptions, tune: bool) -> Bandwidths:
    most = int(SWEEP_ROWS * math.sqrt(min(1, USUAL_WIDTH / datasets[0].summary.schema.width)))
    frames = [data.summary.sample.take(slice(most)) for data in datasets]
    points = Points.of(Frame.concat(frames), options)
    median, rungs, warnings = points.median(), [], points.warnings
    for data, frame in zip(datasets, frames, strict=True):
        if len(frame) < data.rows:
            warnings.append(fact("sweep_sample", used=len(frame), rows=data.rows, name=data.name))
    if (points.z == points.z[0]).all():
        warnings.append(fact("no_distance"))
    if len(frames) > 1:
        current, tiling = (
            np.arange(len(points.z)) >= len(frames[0]),
            options.tiling("Sweeping", len(points.z)),
        )
        rungs = sweep(points.z, current, options.kernel, median, options.precision, tiling)
    if not tune:
        return Bandwidths(median, median, rungs, warnings)
    best = max(rungs, key=lambda rung: rung.power)
    if best.power < NOISE_POWER or best is rungs[0]:
        warnings.append(fact("tuned_on_noise" if best.power < NOISE_POWER else "tuned_smallest"))
    return Bandwidths(best.bandwidth if best.power > 0 else median, median, rungs, warnings)
