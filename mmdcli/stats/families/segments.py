"""The segments and gaps families: each column, and its being missing, within each segment of the rows."""

import math
from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import product_sums
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Gap, Pilot, share_moved
from mmdcli.stats.families.combinations import Combinations
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.keys import exact_kind, key_counts, keys
from mmdcli.stats.families.pairs import studied_columns
from mmdcli.stats.families.residuals import Residuals
from mmdcli.stats.families.screen import PairScreen, likeliest
from mmdcli.stats.families.subsets import Subsets
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.ranks import LEVELS
from mmdcli.stats.state import Saveable, State

MAX_FEATURES, MAX_GAP_FEATURES = 8_192, 2_560  # fewer for few rows
MAX_COLUMNS, MAX_FLAGS = 128, 32
LABELS_A_COLUMN, MAX_ODDNESS = 3, 6
WIDEST = 5.0  # squared normal score, beyond which a row adds no more to a spread
# The probes' priors. A residual or a lone number has 1.
BESIDE_RESIDUAL, A_LABEL, AN_ODDNESS, A_SPREAD, A_RARITY = 0.4, 0.15, 0.3, 0.4, 0.7
RARITY_COLUMNS, FEWEST_VALUES = 24, 8
RARE_ROWS, USUAL_SHARE = 3, 0.002  # of the pilot: a value with fewer is as rare as any other
SPIKY = 1.0  # the mean log of the factor by which a row's value is commoner than the next one up or down


@record
class Rarity(Saveable):
    """How rare a row's number is, in a column of favourite values such as pack sizes or tariffs.

    A shift or a new unit that hardly moves such a column's ranks still lands between its usual values.
    """

    saved_as = ("kinds", "usual", "rarities")
    kinds: Array  # of keys
    usual: tuple[Array, ...]  # for each kind, the sorted keys of the values that are not rare
    rarities: tuple[Array, ...]  # theirs, from 0 down

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        rows, kinds, usual, rarities = pilot.rows, [], [], []
        least = max(RARE_ROWS, USUAL_SHARE * len(rows.frame))
        for column in studied_columns(pilot, RARITY_COLUMNS).tolist():
            if column < len(rows.levels) and _spiky(rows.frame.numbers[column]):
                kinds.append((column, exact_kind(rows, column)))
                found, counts = key_counts(rows, *kinds[-1])
                usual.append(found[counts > least])
                rarities.append((3 * (least / counts[counts > least]) - 3).astype(np.float32))
        return cls(np.array(kinds, int).reshape(-1, 2), tuple(usual), tuple(rarities))

    def values(self, rows: Encoded) -> Array:
        """(kinds, rows), of about unit spread."""
        values = np.zeros((len(self.kinds), len(rows.frame)), np.float32)
        for i, cells in enumerate(keys(rows, self.kinds)):
            if len(usual := self.usual[i]):
                place = np.minimum(usual.searchsorted(cells), len(usual) - 1)
                values[i] = self.rarities[i][place] * (usual[place] == cells)
        return values


def _spiky(numbers: Array) -> bool:
    counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)[1]
    if len(counts) < FEWEST_VALUES:
        return False
    neighbours = np.minimum(np.r_[counts[1], counts[:-1]], np.r_[counts[1:], counts[-2]])
    return bool(np.average(np.log(counts / neighbours).clip(0, 3), weights=counts) > SPIKY)


@record
class Within(PairScreen):
    """Its sums are those of some probes, each over one segment's rows, and then each segment's rows.

    A probe is tested about its mean within the segment, so a changed mix of segments does not move it.
    """

    gated, costly = False, True
    subsets: Subsets
    cells: Array  # (tested features, 2): the segment and the probe

    def probes(self, rows: Encoded) -> list[Array]:
        """Blocks of (probes, rows)."""
        raise NotImplementedError

    def probe_names(self, schema: Schema) -> list[Feature]:
        raise NotImplementedError

    def features(self, schema: Schema) -> list[Feature]:
        segments = self.subsets.names(schema)
        counts = [Feature((), "share of rows", segments[segment]) for segment in np.unique(self.cells[:, 0])]
        return self.named(schema, list(range(len(self.cells)))) + counts

    def named(self, schema: Schema, at: list[int]) -> list[Feature]:
        probes, segments = self.probe_names(schema), self.subsets.names(schema)
        return [
            probes[probe]._replace(segment=segments[segment]) for segment, probe in self.cells[at].tolist()
        ]

    def sums(self, rows: Encoded, edges: Array) -> Array:
        if not len(self.cells):
            return np.zeros((len(edges) - 1, 0))
        probes = np.vstack([*self.probes(rows), np.ones(len(rows.frame), bool)], dtype=np.float32)
        used = np.unique(self.cells[:, 0])
        segments, chosen = (
            np.r_[self.cells[:, 0], used],
            np.r_[self.cells[:, 1], [len(probes) - 1] * len(used)],
        )
        return product_sums(self.subsets.members(rows), probes, segments, chosen, edges)

    def tested_sums(self, sums: Array, means: Array) -> Array:
        tested, counts = len(self.cells), self._counts()
        centres = means[:tested] / np.maximum(means[counts], 1e-30)
        return sums[:, :tested] - sums.take(counts, axis=1) * centres.astype(sums.dtype)

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        """The probe's means within the segment. The effect is a share of all the table's rows."""
        shares = np.maximum(means[:, self._counts()[feature]], 1e-30)
        before, after = (means[:, feature] / shares).tolist()
        share = float(shares.min())
        return before, after, share * self._moved_within(abs(after - before), gap, float(shares.mean()))

    def _moved_within(self, change: float, gap: Gap, share: float) -> float:
        return change

    def _counts(self) -> Array:
        """For each tested feature, the feature that counts its segment's rows."""
        return len(self.cells) + np.unique(self.cells[:, 0], return_inverse=True)[1]


@record
class Segments(Within):
    name, sees = "segments", "a change within one label or range"
    saved_as = ("prior", "subsets", "cells", "scores", "owners", "residuals", "combinations", "rarity")
    scores: Array  # rows of `Encoded.scores`
    owners: Array  # their columns
    residuals: Residuals
    combinations: Combinations
    rarity: Rarity

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        owners, numeric = pilot.coordinates.score_owners(), len(pilot.rows.levels)
        subsets, residuals = pilot.fitted(Subsets), pilot.fitted(Residuals)
        combinations, rarity = pilot.fitted(Combinations), pilot.fitted(Rarity)
        place = np.arange(len(owners)) - np.searchsorted(owners, owners)
        scores = np.flatnonzero(
            np.isin(owners, studied_columns(pilot, MAX_COLUMNS)) & (place < LABELS_A_COLUMN)
        )
        owners, predicted = owners[scores], residuals.columns[:, 0]
        raw = np.where(np.isin(owners, predicted), BESIDE_RESIDUAL, 1)
        probes = (
            (owners, np.where(owners < numeric, raw, A_LABEL)),
            (predicted, 1),
            (combinations.columns[:MAX_ODDNESS, 0], AN_ODDNESS),
            (owners[owners < numeric], A_SPREAD),
            (rarity.kinds[:, 0], A_RARITY),
        )
        columns, of_probe = np.hstack([np.broadcast_arrays(*block) for block in probes])
        prior = _cell_priors(subsets, subsets.prior * ~subsets.broad, of_probe, columns)
        chosen = _chosen(prior, subsets, min(MAX_FEATURES, _telling_rows(pilot)))
        return cls(*chosen, scores, owners, residuals, combinations, rarity)

    @classmethod
    def restore(cls, state: State) -> Self:
        """Some saved fits have no rarity, and none of their cells asks for it."""
        return super().restore({"rarity": Rarity(np.zeros((0, 2), int), (), ()).state()} | state)

    @property
    def weight(self) -> float:
        return 1.0 if self.subsets.labelled else 0.2

    def probes(self, rows: Encoded) -> list[Array]:
        oddness = 4 * self.combinations.values(rows)[:MAX_ODDNESS]  # of about unit size, like the others
        scores = rows.scores[self.scores]
        spreads = np.minimum(scores[self.owners < len(rows.levels)] ** 2, WIDEST)
        return [scores, self.residuals.scores(rows), oddness, spreads, self.rarity.values(rows)]

    def probe_names(self, schema: Schema) -> list[Feature]:
        numbers = self.owners[self.owners < len(schema.numeric)]
        return [
            *(
                Feature((schema.names[owner],), "rank" if owner < len(schema.numeric) else "mix of labels")
                for owner in self.owners
            ),
            *self.residuals.features(schema)[: len(self.residuals.columns)],
            *self.combinations.features(schema)[:MAX_ODDNESS],
            *(Feature((schema.names[column],), "spread") for column in numbers),
            *(Feature((schema.names[column],), "rare values") for column in self.rarity.kinds[:, 0]),
        ]

    def _moved_within(self, change: float, gap: Gap, share: float) -> float:
        # The feature's variance includes the step between the segment's rows and the others.
        variance = gap.variance / share - (1 - share) * change**2 / 4
        return share_moved(change / math.sqrt(max(variance, 1e-12)))


@record
class MissingPatterns(Within):
    name, sees = "gaps", "values missing within one label or range"
    weight = 0.9
    saved_as = ("prior", "subsets", "cells", "columns")
    columns: Array

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        rows, subsets = pilot.rows, pilot.fitted(Subsets)
        labelled = len(rows.levels) + np.arange(len(rows.frame.labels))
        flags = _missing(rows, columns := np.r_[pilot.coordinates.gappy, labelled])
        # Columns that are missing in the same rows count once.
        first = {
            np.packbits(flags[i]).tobytes(): i
            for i in reversed(range(len(flags)))
            if np.ptp(flags[i].view("u1"))
        }
        kept = sorted(first.values())[:MAX_FLAGS]
        # The likeliest places are the whole table, and the rows that have another gappy column.
        of_segment = np.where(
            subsets.broad, (subsets.prior.sum() or 1) / (2 * subsets.broad.sum()), subsets.prior
        )
        prior = _cell_priors(subsets, of_segment, np.ones(len(kept)), columns[kept])
        return cls(*_chosen(prior, subsets, min(MAX_GAP_FEATURES, _telling_rows(pilot) // 2)), columns[kept])

    def probes(self, rows: Encoded) -> list[Array]:
        return [_missing(rows, self.columns)]

    def probe_names(self, schema: Schema) -> list[Feature]:
        return [Feature((schema.names[column],), "missing") for column in self.columns]


def _telling_rows(pilot: Pilot) -> int:
    """The pilot's rows, or fewer beside a small table, in which most segments would be all but empty."""
    rows = len(pilot.rows.frame)
    return min(rows, max(2 * (pilot.fewest_rows or rows), 1_000))


def _missing(rows: Encoded, columns: Array) -> Array:
    numeric, labels = len(rows.levels), rows.frame.labels
    flags = [rows.levels[c] == LEVELS if c < numeric else labels[c - numeric].codes < 0 for c in columns]
    return np.array(flags, bool).reshape(len(columns), len(rows.frame))


def _cell_priors(subsets: Subsets, of_segment: Array, of_probe: Array, columns: Array) -> Array:
    """(segments, probes); 0 where the probe's own column defines the segment."""
    return np.outer(of_segment, of_probe) * (subsets.columns[:, :, None] != columns).all(axis=1)


def _chosen(prior: Array, subsets: Subsets, most: int) -> tuple[Array, Subsets, Array]:
    """The first fields of a `Within`."""
    # A rare segment's best probes come before a common one's worst, so that few segments go unwatched.
    best = np.maximum(prior.max(axis=1, keepdims=True, initial=0), 1e-30)
    kept = likeliest((prior / np.sqrt(best)).ravel(), most)
    return prior.ravel()[kept], subsets, np.column_stack(np.divmod(kept, max(prior.shape[1], 1)))
