"""A family's signal in its column's own units. The test works on ranks and scores, which say little."""

from dataclasses import replace

from mmdcli.explain.pool import Pool
from mmdcli.explain.segments.describe import misfit, residual_shift
from mmdcli.facts import Fact
from mmdcli.stats.frame import Array


def in_own_units(signal: Fact, pool: Pool, rows: Array | bool) -> Fact:
    """With a `shift` from what the other columns predict, or the shares of rows `beyond` a distance from it.

    Missing values and odd pairs are counted in rows already.
    """
    measure, column = signal.figures["measure"], signal.columns[0]
    if measure == "residual":
        found = residual_shift(pool, column, rows, "") or misfit(pool, column, rows, "")
    elif measure.startswith(("misfit", "product")):
        found = misfit(pool, column, rows, "")
        shifted = found and measure.startswith("misfit") and residual_shift(pool, column, rows, "")
        if found and shifted and abs(shifted.figures["shift"]) >= found.figures["beyond"] / 3:
            found = shifted
    else:
        return signal
    return replace(signal, figures={**signal.figures, **(found.figures if found else {})}, examples={})
