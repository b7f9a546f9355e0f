"""Several families' features side by side: what one pass reduces the rows to."""

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from itertools import pairwise

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import mix
from mmdcli.stats.families import FAMILIES
from mmdcli.stats.families.base import Family, Pilot
from mmdcli.stats.families.coordinates import Coordinates, Encoded
from mmdcli.stats.frame import Array, Frame, Schema
from mmdcli.stats.state import State

CHUNK_CELLS = 1 << 18  # encoded at a time: few enough to stay in cache, and enough to keep threads at work


def tested_families(schema: Schema | None = None) -> list[type[Family]]:
    """All of them, or those that suit these columns."""
    return [family for family in FAMILIES.values() if family.tested and (not schema or family.suits(schema))]


@record
class Features:
    schema: Schema
    coordinates: Coordinates
    families: dict[str, Family]
    sizes: dict[str, int]  # features of each family
    strides: dict[str, int] = field(default_factory=dict)  # of the families that read one row in so many
    centres: dict[str, Array] = field(default_factory=dict)  # their features' means in the pilot

    @staticmethod
    def fit(
        rows: Frame,
        families: Iterable[type[Family]],
        points: int,
        dtype: str,
        rng: np.random.Generator,
        fewest_rows: int | None = None,
        twins: bool = False,
        stride: int = 1,
    ) -> "Features":
        """`rows` are in random order, so the first of them serve as reference points.

        The costly families read one row in `stride`.
        """
        coordinates = Coordinates.fit(rows, dtype, rng)
        pilot = Pilot(coordinates.encode(rows), coordinates, points, rng, fewest_rows, twins)
        fitted = {family.name: pilot.fitted(family) for family in families if family.suits(rows.schema)}
        row = coordinates.encode(rows.take(slice(1)))
        sizes = {name: family.sums(row, np.arange(2)).shape[1] for name, family in fitted.items()}
        strides = {n: max(stride if f.costly else 1, f.stride(fewest_rows)) for n, f in fitted.items()}
        strides, whole = {name: own for name, own in strides.items() if own > 1}, np.array([0, len(rows)])
        centres = {name: fitted[name].sums(pilot.rows, whole)[0] / len(rows) for name in strides}
        return Features(rows.schema, coordinates, fitted, sizes, strides, centres)

    def __call__(self, frame: Frame, edges: Array) -> Array:
        """(bins, features) sums over the rows between each two edges."""
        if not self.strides:
            return self._chunked(frame, edges)
        parts = dict[str, Array]()
        for stride in {self.strides.get(name, 1) for name in self.families}:
            some = {name: fit for name, fit in self.families.items() if self.strides.get(name, 1) == stride}
            alike = replace(self, families=some, sizes={name: self.sizes[name] for name in some})
            sums = alike._thinned(frame, edges, stride) if stride > 1 else alike._chunked(frame, edges)
            parts |= alike.split(sums)
        return np.hstack([parts[name] for name in self.families])

    def _thinned(self, frame: Frame, edges: Array, stride: int) -> Array:
        # By a hash of the position: every n-th row of a sorted file could be one hour or one store.
        kept = np.flatnonzero(mix(frame.index, 0) % np.uint64(stride) == 0)
        cuts, dtype = np.searchsorted(kept, edges), self.coordinates.dtype
        # A bin that kept more or fewer rows than its share must not look changed for that.
        centres = np.concatenate([self.centres[name] for name in self.families], dtype=dtype)
        sums = np.outer(np.diff(edges - stride * cuts).astype(dtype), centres)
        if len(kept) and sums.size:
            sums[np.diff(cuts) > 0] += stride * self._chunked(frame.take(kept), np.unique(cuts))
        return sums

    def _chunked(self, frame: Frame, edges: Array) -> Array:
        rows = max(CHUNK_CELLS // self.schema.width, 256)
        cuts = np.unique(np.searchsorted(edges, np.r_[0 : edges[-1] : rows, edges[-1]]))
        chunks = ((edges[first], edges[first : last + 1]) for first, last in pairwise(cuts))
        encode = self.coordinates.encode
        parts = [self.sums(encode(frame.take(slice(at, own[-1]))), own - at) for at, own in chunks]
        return np.vstack(parts) if len(parts) > 1 else parts[0]

    def sums(self, rows: Encoded, edges: Array) -> Array:
        blocks = [family.sums(rows, edges) for family in self.families.values()]
        return np.hstack(blocks, dtype=self.coordinates.dtype)

    def split(self, sums: Array) -> dict[str, Array]:
        """Each family's part of the last axis."""
        return dict(zip(self.sizes, np.split(sums, np.cumsum([*self.sizes.values()]), axis=-1), strict=False))

    def state(self, sums: Array) -> State:
        """The fit, with each family's part of `sums` beside it."""
        parts = self.split(sums)
        families = {name: {"fit": fit.state(), "sums": parts[name]} for name, fit in self.families.items()}
        return {"coordinates": self.coordinates.state(), "families": families}

    @staticmethod
    def restore(state: State, schema: Schema) -> tuple["Features", Array]:
        """With the families that both the file and this release have."""
        saved: Mapping[str, State] = {n: state["families"][n] for n in FAMILIES if n in state["families"]}
        families = {name: FAMILIES[name].restore(entry["fit"]) for name, entry in saved.items()}
        sizes = {name: entry["sums"].shape[-1] for name, entry in saved.items()}
        sums = np.concatenate([entry["sums"] for entry in saved.values()], axis=-1)
        return Features(schema, Coordinates.restore(state["coordinates"]), families, sizes), sums
