"""Put columns of every kind on one footing. Everything is fitted on a pilot sample, blind to the labels."""

from collections.abc import Callable, Hashable
from dataclasses import field
from typing import Any, Self, TypeVar

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.labels import LabelLevels
from mmdcli.stats.ranks import LEVELS, SCORES, Ranks, quantiles
from mmdcli.stats.state import Saveable, State

INDICATORS = 8  # levels of a categorical column that get a coordinate
COMPONENTS = 8  # principal components of a vector column
VECTOR_WEIGHT = 16  # a vector column counts for at most this many numeric ones in a distance
VECTOR_REACH = 1e3  # in standard deviations; beyond it, squares would swamp float32

T = TypeVar("T")

_SCORE = np.r_[SCORES, 0]


@record
class VectorScale(Saveable):
    saved_as = ("centre", "spread", "axes")
    centre: Array
    spread: float  # the root mean square of the centred entries
    axes: Array  # (components, width), scaled to give unit variance

    @staticmethod
    def fit(vector: Array, rng: np.random.Generator) -> "VectorScale":
        rows = vector[np.isfinite(vector).all(axis=1)].astype(float)
        rows = rows if len(rows) else np.zeros((1, vector.shape[1]))
        centre = np.median(rows[:512], axis=0)
        reach = np.abs(rows - centre).max(axis=1)
        unit = float(np.median(reach[reach > 0])) if reach.any() else 1.0
        rows = (rows - centre).clip(-10 * unit, 10 * unit) / unit  # wild rows must not set the scale
        centre, rows = centre + unit * rows.mean(axis=0), rows - rows.mean(axis=0)
        deviation = float(np.sqrt(np.mean(rows**2))) or 1.0
        rows /= deviation

        axes = rng.normal(size=(rows.shape[1], min(COMPONENTS, rows.shape[1])))
        for _ in range(4):  # subspace iteration: the leading directions need not be exact
            axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
        return VectorScale(centre, unit * deviation, (axes / np.maximum((rows @ axes).std(axis=0), 1e-3)).T)

    def standardised(self, vector: Array, dtype: str) -> tuple[Array, Array]:
        """(width, rows) with missing entries at 0, and the share of each row that is missing."""
        with np.errstate(over="ignore"):
            values = np.multiply(vector - self.centre, 1 / self.spread, out=np.empty(vector.shape, dtype))
        missing = np.isnan(values)
        np.copyto(values, 0, where=missing)
        share = missing.mean(axis=1, dtype=dtype) if missing.any() else np.zeros(len(values), dtype)
        return values.clip(-VECTOR_REACH, VECTOR_REACH, out=values).T, share


@record
class Encoded:
    """A block of rows. Every array but the vectors' has one column a row."""

    frame: Frame
    levels: Array  # of the numeric columns
    label_levels: list[Array]
    vectors: list[Array]  # each: its entries, its components' squares, its mean square, its missing share
    scores: Array  # normal scores of the numbers, then label indicators, then vector components
    ranked: Array  # the space of the wide family
    values: Callable[[], Array]  # makes `valued`, which most rows of a long table do not need
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def valued(self) -> Array:
        """The space of the local family: ranks would bend clusters."""
        return self.once("valued", self.values)

    def once(self, name: Hashable, compute: Callable[..., T], *arguments: Any) -> T:
        """What several families derive from these rows is computed by the first that asks."""
        if name not in self._shared:
            self._shared[name] = compute(*arguments)
        return self._shared[name]


@record
class Coordinates(Saveable):
    saved_as = ("ranks", "low", "high", "gain", "gappy", "labels", "vectors", "dtype")
    ranks: Ranks
    low: Array  # this and the next two clip and standardise the offsets
    high: Array
    gain: Array
    gappy: Array  # numeric columns whose being missing is a coordinate
    labels: tuple[LabelLevels, ...]
    vectors: tuple[VectorScale, ...]
    dtype: str

    @staticmethod
    def fit(pilot: Frame, dtype: str, rng: np.random.Generator) -> "Coordinates":
        ranks = Ranks.fit(pilot.numbers)
        offsets = ranks.offsets(pilot.numbers).clip(-1e6, 1e6)
        low, high = np.nan_to_num(quantiles(np.sort(offsets, axis=1), [0.005, 0.995])).T[:, :, None]
        deviation = np.nan_to_num(offsets.clip(low, high)).std(axis=1, keepdims=True, dtype=float)
        return Coordinates(
            ranks,
            low,
            high,
            np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-6).astype(dtype),
            np.flatnonzero(np.isnan(offsets).any(axis=1)),
            tuple(map(LabelLevels.fit, pilot.labels)),
            tuple(VectorScale.fit(vector, rng) for vector in pilot.vectors),
            dtype,
        )

    def state(self) -> State:
        parts = {"labels": [fit.state() for fit in self.labels], "vectors": [v.state() for v in self.vectors]}
        return super().state() | parts

    @classmethod
    def restore(cls, state: State) -> Self:
        parts = {
            "labels": [LabelLevels.restore(part) for part in state["labels"]],
            "vectors": [VectorScale.restore(part) for part in state["vectors"]],
        }
        return super().restore(state | parts)

    def score_owners(self) -> Array:
        """The column that each row of `Encoded.scores` comes from."""
        sizes = [1] * len(self.gain) + [_indicators(column) for column in self.labels]
        sizes += [len(vector.axes) for vector in self.vectors]
        return np.repeat(np.arange(len(sizes)), sizes)

    def encode(self, frame: Frame) -> Encoded:
        offsets = self.ranks.offsets(frame.numbers)
        levels = self.ranks.levels(frame.numbers, offsets)
        normal_scores = _SCORE.astype(self.dtype).take(levels, mode="wrap")

        label_levels = [fit.levels(column) for fit, column in zip(self.labels, frame.labels, strict=True)]
        indicators = [
            level == np.arange(_indicators(fit))[:, None]
            for fit, level in zip(self.labels, label_levels, strict=True)
        ]
        tested = indicators[: len(indicators) - len(frame.schema.blanks)]  # MMD² is of the tested columns
        shared, components, vectors = [levels[self.gappy] == LEVELS, *tested], [], []
        for scale, vector in zip(self.vectors, frame.vectors, strict=True):
            entries, missing = scale.standardised(vector, self.dtype)
            components.append((scale.axes.astype(self.dtype) @ entries).clip(-5, 5))
            mean_square = np.log1p(np.einsum("ij,ij->j", entries, entries) / len(entries))
            vectors.append(np.column_stack([entries.T, components[-1].T ** 2, mean_square, missing]))
            shared.append(entries * min(1.0, VECTOR_WEIGHT / len(entries)) ** 0.5)
        return Encoded(
            frame,
            levels,
            label_levels,
            vectors,
            self._stack([normal_scores, *indicators, *components]),
            self._stack([normal_scores, *shared]),
            lambda: self._stack([self._values(offsets, levels), *shared]),
        )

    def _values(self, offsets: Array, levels: Array) -> Array:
        np.copyto(offsets, 0, where=levels == LEVELS)
        return np.minimum(np.maximum(offsets, self.low, out=offsets), self.high, out=offsets) * self.gain

    def _stack(self, blocks: list[Array]) -> Array:
        filled = [block for block in blocks if len(block)]
        return (
            filled[0].astype(self.dtype, copy=False)
            if len(filled) == 1
            else np.vstack(blocks, dtype=self.dtype)
        )


def _indicators(column: LabelLevels) -> int:
    return min(INDICATORS, len(column.named) + 1)
