"""Mid-ranks: exact ones, and a look-up table of their normal scores for the streaming pass."""

from statistics import NormalDist

import numpy as np

from mmdcli.records import record
from mmdcli.stats.frame import Array
from mmdcli.stats.state import Saveable

LEVELS = 47  # evenly spaced normal scores, so the tails are resolved finely; one more level is "missing"
SCORES = np.linspace(-3.45, 3.45, LEVELS)
_RANK_EDGES = np.array([NormalDist().cdf(score) for score in (SCORES[1:] + SCORES[:-1]) / 2])
_EACH_LEVEL = np.arange(LEVELS + 1, dtype=np.uint8)


# A float32's leading bits are a logarithmic grid: 64 cells an octave, from 2⁻¹⁰ to 2¹⁴ either side of 0.
_DROPPED_BITS, _SMALLEST, _CELLS_A_SIDE = 17, (127 - 10) * 64, 24 * 64
_CELLS = 2 * _CELLS_A_SIDE + 2  # the last holds NaN


def _cell_of_leading_bits() -> Array:
    magnitude = np.arange(1 << 14)
    step = np.clip(magnitude - _SMALLEST, 0, _CELLS_A_SIDE)
    cells = np.concatenate([_CELLS_A_SIDE + step, _CELLS_A_SIDE - step])
    cells[np.tile(magnitude > 255 * 64, 2)] = _CELLS - 1
    return cells


_CELL = _cell_of_leading_bits()


@record
class Ranks(Saveable):
    """Ranks among a pilot sample, by look-up table: several times faster than a binary search."""

    saved_as = ("centre", "spread", "table", "searched", "edges")
    centre: Array  # (columns, 1), as is `spread`
    spread: Array
    table: Array  # (columns, cells) of levels
    searched: tuple[int, ...]  # columns with detail too fine for the grid, such as far-apart clusters
    edges: tuple[Array, ...]  # their pilot values, which a binary search turns into cells

    @staticmethod
    def fit(numbers: Array) -> "Ranks":
        ordered = np.sort(np.where(np.isfinite(numbers), numbers, np.nan), axis=1)
        centre = np.nan_to_num(quantiles(ordered, [0.5]))
        with np.errstate(over="ignore"):
            distance = np.abs(ordered - centre)
        spread = quantiles(np.sort(np.where(distance > 0, distance, np.nan), axis=1), [0.5])
        spread = np.where(np.isnan(spread), np.abs(centre) * 1e-9, spread).clip(1e-300, 1e300)

        grid = Ranks(centre, spread, np.empty(0), (), ())
        probes = quantiles(ordered, np.linspace(0, 1, 25))
        merged = (np.diff(grid._cells(probes, grid.offsets(probes))) == 0) & (probes[:, 1:] > probes[:, :-1])
        searched = np.flatnonzero(merged.any(axis=1)).tolist()
        edges = tuple(np.unique(quantiles(ordered[[i]], np.linspace(0, 1, 512))) for i in searched)

        grid = Ranks(centre, spread, np.empty(0), tuple(searched), edges)
        table = _level_table(grid._cells(numbers, grid.offsets(numbers)))
        return Ranks(centre, spread, table, grid.searched, edges)

    def offsets(self, numbers: Array) -> Array:
        """Distance from the median in units of the usual one, which float32 holds at any scale."""
        with np.errstate(over="ignore"):
            return np.multiply(
                numbers - self.centre, 1 / self.spread, out=np.empty(numbers.shape, np.float32)
            )

    def levels(self, numbers: Array, offsets: Array) -> Array:
        cells = self._cells(numbers, offsets)
        cells += np.arange(len(numbers))[:, None] * _CELLS
        return self.table.ravel().take(cells, mode="wrap")

    def _cells(self, numbers: Array, offsets: Array) -> Array:
        cells = _CELL.take(offsets.view(np.uint32) >> _DROPPED_BITS, mode="wrap")
        for i, edges in zip(self.searched, self.edges, strict=True):
            place = np.searchsorted(edges, numbers[i])
            tied = edges.take(place, mode="clip") == numbers[i]
            cells[i] = np.where(np.isnan(numbers[i]), _CELLS - 1, 2 * place + tied)
        return cells


def _level_table(cells: Array) -> Array:
    """(columns, cells): the level of each cell's mid-rank among the pilot's `cells` (columns, rows)."""
    ordered, missing = np.sort(cells.astype(np.int16), axis=1, kind="stable"), _CELLS - 1
    edges = _RANK_EDGES * np.count_nonzero(ordered < missing, axis=1)[:, None]
    # A level starts at the cell that holds its edge, or at the next if that one's middle is not beyond it.
    holding = np.take_along_axis(ordered, np.minimum(edges.astype(int), cells.shape[1] - 1), axis=1)
    columns = np.arange(len(cells))[:, None]
    line, wanted = (ordered + columns * _CELLS).ravel(), holding + columns * _CELLS
    twice = line.searchsorted(wanted) + line.searchsorted(wanted, "right") - 2 * columns * cells.shape[1]
    starts = np.minimum(holding + (twice <= 2 * edges), missing)
    lengths = np.diff(starts, axis=1, prepend=0, append=np.broadcast_to([missing, _CELLS], (len(cells), 2)))
    return np.tile(_EACH_LEVEL, len(cells)).repeat(lengths.ravel()).reshape(len(cells), _CELLS)


def quantiles(ordered: Array, shares: Array | list[float]) -> Array:
    """Of each sorted row, whose NaNs come last. Always one of the row's own values."""
    last = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1, 0)
    return np.take_along_axis(ordered, np.rint(last * np.asarray(shares)).astype(int), axis=1)


def mid_ranks(values: Array, ordered: Array) -> Array:
    """Each value's place among the sorted ones, from −½ to ½. Ties share the middle of their places."""
    twice = np.searchsorted(ordered, values, side="left") + np.searchsorted(ordered, values, side="right")
    return (twice - len(ordered)) / (2 * max(1, len(ordered)))


def own_ranks(numbers: Array) -> Array:
    """`mid_ranks` of each row's values among themselves. NaN stays NaN."""
    ranks = np.full(numbers.shape, np.nan)
    for row, values in zip(ranks, numbers, strict=True):
        known = np.flatnonzero(~np.isnan(values))
        order = known[np.argsort(values[known])]  # a search for sorted values is several times faster
        row[order] = mid_ranks(values[order], values[order])
    return ranks


def far_reach(ends: Array, centre: Array, least: Array) -> Array:
    """A number is far out beyond an end of its column by three times that end's distance from the centre."""
    return 3 * np.fmax(np.abs(ends - centre), least)
