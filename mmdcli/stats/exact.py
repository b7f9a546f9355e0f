"""The exact MMD² and its permutation test (Gretton et al., "A Kernel Two-Sample Test", 2012, section 2.2).

    biased      mean k(X, X) + mean k(Y, Y) − 2 mean k(X, Y)
    unbiased    the same without the diagonals of k(X, X) and k(Y, Y)

With s marking the m rows of Y among all N and c = s − m/N, the biased one is cᵀKc · (N / nm)². So one more
product a tile scores every split at once. Time is O(N² (d + splits)) and memory O(N (d + splits)).

That product is most of the cost, and twice as fast in float32. So a float64 test first scores all splits
roughly, and then in full only those too close to the observed one to call.
"""

from dataclasses import replace

import numpy as np

from mmdcli.records import record
from mmdcli.stats.device import Block, Device
from mmdcli.stats.frame import Array
from mmdcli.stats.kernels import Kernel, KernelTiles
from mmdcli.stats.permutation import batches, p_value, row_labels
from mmdcli.stats.strips import ONE_THREAD, Strip, Tiling, map_strips

ONE_SPLIT_TILE, MANY_SPLITS_TILE = (256, 512), (512, 512)
# Of a tile's row sum, with a margin. On tied rows the errors add up, to about 4e-5 in float32.
ROUNDING = {"float64": 1e-9, "float32": 1e-4}
KERNEL_COST = 40  # of one kernel value, in multiply-adds
TOO_CLOSE = 2  # times the rough pass's tolerance
SMALLEST_VALUE = 1e-18  # of the kernel in the rough pass, which keeps clear of float32's slow subnormals


@record
class ExactTest:
    mmd2: float
    p_value: float
    mean_kernel: float  # over pairs of different rows


@record
class _Splits:
    mmd2: Array
    tolerance: float  # statistics closer than this differ by rounding alone
    mean_kernel: float


def exact_mmd2(
    z: Array,
    current: Array,
    kernel: Kernel,
    estimator: str,
    dtype: str = "float64",
    tiling: Tiling = ONE_THREAD,
) -> float:
    """MMD² between the rows of z that the booleans `current` mark and the others."""
    splits = _score_splits(kernel.against(z, dtype, tiling.device), current[None], estimator, dtype, tiling)
    return _observed(splits, estimator)


def exact_test(
    z: Array,
    current: Array,
    kernel: Kernel,
    estimator: str,
    permutations: int,
    rng: np.random.Generator,
    groups: Array | None = None,
    dtype: str = "float64",
    tiling: Tiling = ONE_THREAD,
    screen: bool = True,
) -> ExactTest:
    # Sorted labels round differently from permuted ones, so the rows are shuffled first.
    order = rng.permutation(len(z))
    tiles, current = kernel.against(z[order], dtype, tiling.device), current[order]
    groups = None if groups is None else groups[order]
    counts, statistics = batches(permutations), []
    # Screening computes the kernel twice, and its tolerance holds only for a bounded one.
    worth_it = counts[0] > 2 * (z.shape[1] + KERNEL_COST) * len(kernel.bandwidths)
    screen = screen and worth_it and dtype == "float64" and not tiles.shape.anchored
    for i, count in enumerate(counts):
        labels, part = row_labels(current, groups, count, rng), tiling.part(i, len(counts))
        splits = _score_splits(tiles, labels, estimator, "float32" if screen else dtype, part)
        if screen:
            splits = _refined(splits, tiles, labels, estimator, replace(part, progress=ONE_THREAD.progress))
        statistics.append(splits.mmd2[min(i, 1) :])
    p = p_value(np.concatenate(statistics), splits.tolerance)
    return ExactTest(_observed(splits, estimator), p, splits.mean_kernel)


def _observed(splits: _Splits, estimator: str) -> float:
    value = float(splits.mmd2[0])
    if abs(value) < splits.tolerance / 1_000:  # so that equal tables score 0, not rounding noise
        return 0.0
    return max(value, 0.0) if estimator == "biased" else value


def _refined(rough: _Splits, kernel: KernelTiles, labels: Array, estimator: str, tiling: Tiling) -> _Splits:
    """With the observed split, and those near it, scored in float64."""
    close = np.abs(rough.mmd2 - rough.mmd2[0]) <= TOO_CLOSE * rough.tolerance
    close[1] = True  # a lone split would be scored without the totals
    fine = _score_splits(kernel, labels[close], estimator, "float64", tiling)
    mmd2 = rough.mmd2 + (fine.mmd2[0] - rough.mmd2[0])  # the others stay on their side of the observed one
    mmd2[close] = fine.mmd2
    return replace(fine, mmd2=mmd2)


def _score_splits(kernel: KernelTiles, labels: Array, estimator: str, dtype: str, tiling: Tiling) -> _Splits:
    """`dtype` is that of the products, which may be narrower than the kernel's."""
    size, unbiased = labels.shape[1], estimator == "unbiased"
    marked = np.count_nonzero(labels, axis=1)
    # MMD² is symmetric, so Y is taken to be the smaller side: a share near 1 would round 1 − share away.
    mirrored = 2 * marked > size
    m = np.where(mirrored, size - marked, marked).astype(float)
    n, share = size - m, m / size
    with_totals = unbiased or len(labels) > 1
    quadratic, linear, total = _forms(kernel, labels, mirrored, share, with_totals, dtype, tiling)
    mmd2 = quadratic * (size / (n * m)) ** 2
    diagonal = 0.0 if kernel.shape.anchored else 1.0
    if unbiased:
        within_y = (quadratic + 2 * share * linear + share**2 * total) / m**2
        within_x = (quadratic - 2 * (1 - share) * linear + (1 - share) ** 2 * total) / n**2
        mmd2 += (within_x - diagonal) / np.maximum(n - 1, 1) + (within_y - diagonal) / np.maximum(m - 1, 1)
    mmd2 *= n * m / (n[0] * m[0])  # groups give splits of unequal balance: all go on the observed one's scale
    # Rounding errors of kernel values are independent, so they enter as the sum of the squared weights does.
    magnitude = max(diagonal, abs(total) / size**2) * (1 / n[0] + 1 / m[0]) + abs(mmd2[0])
    mean_kernel = (total / size - diagonal) / (size - 1)
    return _Splits(mmd2, ROUNDING[dtype] * kernel.device.stretch * float(magnitude), mean_kernel)


def _forms(
    kernel: KernelTiles,
    labels: Array,
    mirrored: Array,
    share: Array,
    with_totals: bool,
    dtype: str,
    tiling: Tiling,
) -> tuple[Array, Array, float]:
    """cᵀKc and cᵀK1 for each split, and 1ᵀK1. The last two are 0 unless `with_totals`."""
    count, device, xp = len(labels), kernel.device, kernel.device.xp
    # The vector of ones rides along as one more split, which is marked everywhere and not centred.
    marked = np.ones((labels.shape[1], count + with_totals), bool)
    np.not_equal(labels.T, mirrored, out=marked[:, :count])
    marks, offsets = (
        device.put(marked.view(np.uint8)),
        device.put(np.append(share, [0.0] * with_totals), dtype),
    )
    height, width = ONE_SPLIT_TILE if count == 1 else MANY_SPLITS_TILE
    shape = tiling.shape or (height * device.stretch, width * device.stretch)

    # Many splits stay as bytes and are widened a tile at a time; they would be the largest array by far.
    widened = marks - offsets if count == 1 else None

    def weights(rows: slice, out: Block) -> Block:
        if widened is not None:
            return widened[rows]
        return xp.subtract(marks[rows], offsets, out=out[: rows.stop - rows.start])

    def reduce(rows: slice, tiles: Strip) -> Array:
        own, others, product = device.empty((3, min(max(shape), len(marks)), len(offsets)), dtype)
        if dtype != kernel.dtype:
            tiles = ((columns, _narrowed(tile, device)) for columns, tile in tiles)
        own, product = weights(rows, own), product[: rows.stop - rows.start]
        # K = U + Uᵀ, where U is the upper triangle of tiles with those on the diagonal halved.
        products = 0.5 * device.put(xp.matmul(next(tiles)[1], own, out=product), float)
        for columns, tile in tiles:
            products += xp.matmul(tile, weights(columns, others), out=product)
        own = device.put(own, float)
        linear = products[:, -1] @ own + products.sum(0) if with_totals else device.zeros(count)
        return device.get(xp.stack([2 * xp.einsum("ib,ib->b", own, products), linear]))

    quadratic, linear = sum(map_strips(kernel, reduce, tiling, shape), np.zeros((2, 1)))
    return quadratic[:count], linear[:count], float(quadratic[-1]) if with_totals else 0.0


def _narrowed(tile: Block, device: Device) -> Block:
    narrow = device.put(tile, np.float32)
    return device.xp.clip(narrow, SMALLEST_VALUE, 2.0, out=narrow)
