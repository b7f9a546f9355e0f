"""Several families' features side by side: what one pass reduces the rows to."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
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


def tested_families() -> list[type[Family]]:
    return [family for family in FAMILIES.values() if family.tested]


@record
class Features:
    schema: Schema
    coordinates: Coordinates
    families: dict[str, Family]
    sizes: dict[str, int]  # features of each family
    stride: int = 1  # the costly families read one row in this many
    centres: Array | None = None  # then their features' means in the pilot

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
        """`rows` are in random order, so the first of them serve as reference points."""
        coordinates = Coordinates.fit(rows, dtype, rng)
        pilot = Pilot(coordinates.encode(rows), coordinates, points, rng, fewest_rows, twins)
        fitted = {family.name: pilot.fitted(family) for family in families}
        row = coordinates.encode(rows.take(slice(1)))
        sizes = {name: family.sums(row, np.arange(2)).shape[1] for name, family in fitted.items()}
        features = Features(rows.schema, coordinates, fitted, sizes)
        if stride == 1:
            return features
        centres = features._only(costly=True).sums(pilot.rows, np.array([0, len(rows)]))[0] / len(rows)
        return replace(features, stride=stride, centres=centres)

    def __call__(self, frame: Frame, edges: Array) -> Array:
        """(bins, features) sums over the rows between each two edges."""
        if self.centres is None:
            return self._chunked(frame, edges)
        # By a hash of the position: every n-th row of a sorted file could be one hour or one store.
        kept = np.flatnonzero(mix(frame.index, 0) % np.uint64(self.stride) == 0)
        cuts = np.searchsorted(kept, edges)
        cheap, costly = self._only(costly=False), self._only(costly=True)
        thinned = np.zeros((len(edges) - 1, sum(costly.sizes.values())), self.coordinates.dtype)
        if len(kept) and thinned.size:
            thinned[np.diff(cuts) > 0] = self.stride * costly._chunked(frame.take(kept), np.unique(cuts))
        # A bin that kept more or fewer rows than its share must not look changed for that.
        thinned += np.outer(np.diff(edges - self.stride * cuts).astype(thinned.dtype), self.centres)
        parts = cheap.split(cheap._chunked(frame, edges)) | costly.split(thinned)
        return np.hstack([parts[name] for name in self.families])

    def _only(self, costly: bool) -> "Features":
        families = {name: fit for name, fit in self.families.items() if fit.costly == costly}
        return replace(self, families=families, sizes={name: self.sizes[name] for name in families})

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
