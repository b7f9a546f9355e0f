"""The test of --holdout, for any number of generated tables."""

from dataclasses import replace

import numpy as np

from mmdcli.columns.dataset import Dataset
from mmdcli.facts import Fact, fact
from mmdcli.methods.base import MethodOptions
from mmdcli.methods.points import fitting_pool
from mmdcli.methods.spaces import Space
from mmdcli.results.sameness import CopiedRow, Copying
from mmdcli.stats.near import fewest_copies, held_out_matches
from mmdcli.stats.nearest import distances_to
from mmdcli.stats.overlap import share_rows
from mmdcli.stats.seeds import generator

SEARCHED_CELLS = 48_000_000  # of the real rows that are held in memory
DISTANCES, FEWEST_LOOKUPS = 1 << 28, 4_000
PAIRS = 5
SMALL_SHARE = 0.05  # a holdout that could not show so many copies gets a warning


class CopyingTest:
    def __init__(
        self, training: Dataset, holdout: Dataset, options: MethodOptions, cells: int = SEARCHED_CELLS
    ) -> None:
        self.options = options = replace(options, scale="standard", precision="float32", size=None)
        self.space = Space.fitted(fitting_pool([training.summary, holdout.summary], options), options)
        most = cells // self.space.encode(training.summary.sample.take(slice(1))).shape[1]
        unseen, _ = self.space.points(holdout, max(most - training.rows, most // 5), "holdout")
        points, positions = self.space.points(training, most - len(unseen), "real")
        self.searched = len(points) / training.rows
        order = generator(options.seed, "copying").permutation(len(points) + len(unseen))
        self.positions = np.append(positions, np.full(len(unseen), -1))[order]
        points = np.concatenate([points, unseen])[order]
        self.real, self.lookups = distances_to(points), max(DISTANCES // len(points), FEWEST_LOOKUPS)
        self.warnings = [fact("holdout.seen")] if share_rows(training.summary, holdout.summary) else []
        if self.searched < 1:
            self.warnings.append(fact("holdout.sampled", share=self.searched))

    def __call__(self, generated: Dataset) -> tuple[Copying, list[Fact]]:
        points, positions = self.space.points(generated, self.lookups, "generated")
        trained, alpha = self.positions >= 0, self.options.alpha
        tiling = self.options.tiling(f"Looking for copies in {generated.name}", len(points))
        matches = held_out_matches(points, self.real, trained, tiling)
        found = matches.p_value <= alpha
        pairs = zip(positions[matches.rows], self.positions[matches.sources], matches.ratios, strict=True)
        closest = [CopiedRow(int(row) + 1, int(source) + 1, float(ratio)) for row, source, ratio in pairs]
        share, warnings = min(1.0, matches.share / self.searched), list(self.warnings)
        least = fewest_copies(float(trained.mean()), alpha) / len(points) / self.searched
        if not found and least > SMALL_SHARE:
            kind = "holdout.small" if np.sum(~trained) <= len(points) else "holdout.few_generated"
            warnings.append(fact(kind, name=generated.name, share=min(least, 1.0)))
        return Copying(share, matches.p_value, found, len(points), tuple(closest[: PAIRS * found])), warnings
