"""A Gaussian kernel shaped, at each point, like the rows around that point."""

import numpy as np

from mmdcli.records import record
from mmdcli.stats.bins import tile_sums
from mmdcli.stats.device import CPU, Device
from mmdcli.stats.frame import Array

NEIGHBOURHOOD_ROWS = 512
NEIGHBOUR_SHARE = 0.25
MAX_AXES = 16  # principal axes with a full covariance; the others share one variance
SHRINKAGE = 1e-3  # of the local mean variance, added along every axis
FLOOR = 1e-6  # variance for a point whose neighbours are all copies of one row
FAR = 1e100  # in units of the neighbourhood's spread; farther is as good as infinitely far
POINTS_A_BLOCK = 16  # keeps a tile's whitened rows in cache


def local_bandwidth(z: Array) -> float:
    """1, as in the paper, up to four dimensions. Beyond, σ² grows with them, or no row would be near any."""
    varying = np.count_nonzero(z.min(axis=0) < z.max(axis=0))
    return max(1.0, min(int(varying), MAX_AXES + 1) / 4) ** 0.5


@record
class LocalKernel:
    """k(x, r) = exp(−(x − r)ᵀ Σ_r⁻¹ (x − r) / 2σ²), with Σ_r the regularised covariance of r's neighbours.

    It is not symmetric: the second argument gives the shape. Several σ are averaged.
    """

    neighbourhood: Array  # the encoded rows that neighbours are drawn from
    bandwidths: tuple[float, ...]

    def __call__(self, x: Array, y: Array) -> Array:
        return self.against(y, np.float64)(x)

    def against(self, points: Array, dtype: type, device: Device = CPU) -> "LocalTiles":
        """From rows to (rows, points), with each point's covariance factored once."""
        assert device == CPU, "the options refuse this kernel on a GPU"
        space = _Space.of(self.neighbourhood)
        rows, centres = space(self.neighbourhood), space(points)
        blocks = range(0, len(points), POINTS_A_BLOCK)
        shapes = tuple(_Shapes.of(rows, centres[i : i + POINTS_A_BLOCK]) for i in blocks)
        return LocalTiles(space, shapes, self.bandwidths, dtype)


@record
class _Space:
    """Coordinates of unit spread. Wide rows get their principal coordinates first, then what is left."""

    centre: Array
    unit: float
    axes: Array | None

    @staticmethod
    def of(rows: Array) -> "_Space":
        centre = np.median(rows, axis=0)
        sizes = np.abs(rows - centre).max(axis=1, initial=0)
        space = _Space(centre, float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0, None)
        if rows.shape[1] <= MAX_AXES:
            return space
        axes = np.linalg.svd(space(rows), full_matrices=False)[2][:MAX_AXES].T
        return _Space(centre, space.unit, np.pad(axes, ((0, 0), (0, MAX_AXES - axes.shape[1]))))

    def __call__(self, rows: Array) -> Array:
        with np.errstate(over="ignore"):
            scaled = np.clip((rows - self.centre) / self.unit, -FAR, FAR)
        if self.axes is None:
            return scaled
        leading = scaled @ self.axes
        return np.hstack([leading, scaled - leading @ self.axes.T])


@record
class _Shapes:
    """The covariances of a block of points."""

    whitening: Array  # (axes, points × axes): every point's Σ^(−½), side by side
    offsets: Array  # each point under its own whitening
    rest: Array  # the points beyond the leading axes
    rest_variances: Array

    @staticmethod
    def of(rows: Array, points: Array) -> "_Shapes":
        count = min(len(rows), max(2, round(NEIGHBOUR_SHARE * len(rows))))
        nearest = np.argpartition(_squared_distances(points, rows), count - 1, axis=1)[:, :count]
        leading, rest = rows[:, :MAX_AXES][nearest], rows[:, MAX_AXES:]
        leading -= leading.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(leading.transpose(0, 2, 1) @ leading / count)
        shares = np.zeros((len(points), len(rows)))
        np.put_along_axis(shares, nearest, 1 / count, axis=1)
        rest_variances = np.maximum(shares @ _squares(rest) - _squares(shares @ rest), 0)
        variances = np.maximum(variances, 0)
        ridge = SHRINKAGE * variances.sum(axis=1) / variances.shape[1] + FLOOR
        whitening = axes / np.sqrt(variances + ridge[:, None])[:, None, :]
        return _Shapes(
            np.hstack(list(whitening)),
            np.einsum("ri,rij->rj", points[:, :MAX_AXES], whitening),
            points[:, MAX_AXES:],
            rest_variances + ridge,  # their sum, so that all the other axes together count as one
        )

    def squared_distances(self, rows: Array) -> Array:
        whitened = (rows[:, :MAX_AXES] @ self.whitening).reshape(len(rows), *self.offsets.shape)
        whitened -= self.offsets
        squares = _squares(whitened)
        if self.rest.shape[1]:
            squares += _squared_distances(rows[:, MAX_AXES:], self.rest) / self.rest_variances
        return squares


@record
class LocalTiles:
    space: _Space
    shapes: tuple[_Shapes, ...]
    bandwidths: tuple[float, ...]
    dtype: type

    def __call__(self, rows: Array) -> Array:
        placed = self.space(rows)
        distances = np.sqrt(np.hstack([block.squared_distances(placed) for block in self.shapes]))
        # The cap keeps values clear of float32's slow subnormal range.
        values = sum(np.exp(-0.5 * (np.minimum(distances, 12 * s) / s) ** 2) for s in self.bandwidths)
        return np.asarray(values / len(self.bandwidths), self.dtype)

    def sums(self, rows: Array, edges: Array) -> Array:
        return tile_sums(lambda some: self(rows[some]), edges)


def _squares(rows: Array) -> Array:
    return np.einsum("...i,...i->...", rows, rows)


def _squared_distances(x: Array, y: Array) -> Array:
    return np.maximum(_squares(x)[:, None] + _squares(y) - 2 * x @ y.T, 0)
