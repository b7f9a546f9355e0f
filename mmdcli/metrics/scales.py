"""Whether a panel's number is judged by ratios or by differences. Its history decides, anew each period.

A reading is the arcsinh of the value in some unit: a logarithm well above the unit, and linear below it.
"""

import math
from dataclasses import replace

import numpy as np

from mmdcli.metrics.entities import is_own, is_total, peers_of, unit_of
from mmdcli.metrics.readings import Readings
from mmdcli.stats.frame import Array

FITTED = 60  # of the latest periods that teach
CLOSER, CLOSER_COUNTS = 0.98, 0.9  # of the misfit of ratios. Counts lie halfway, and are best left as ratios
WILD = 0.99  # the quantile of the moves beyond which they may be incidents


def rescaled(readings: Readings, learnt: Array) -> Readings:
    """With the units that fit the readings that are `learnt` from."""
    measures, value, groups = list(readings.measures), readings.value.copy(), peers_of(readings.measures)

    def values(own: list[int]) -> Array:
        return np.sinh(readings.value[:, own]) * [unit_of(readings.measures[i].kind) for i in own]

    def move(own: list[int], unit: float) -> None:
        if any(unit_of(measures[i].kind) != unit for i in own):
            value[:, own] = np.arcsinh(values(own) / unit)
            for i in own:
                measures[i] = measures[i]._replace(kind=f"{measures[i].kind.partition(':')[0]}:{unit:g}")

    totals = {measure.columns: i for i, measure in enumerate(measures) if is_total(measure)}
    for own in groups.values():
        past = np.where(learnt[:, own], values(own), np.nan)
        past = past[np.isfinite(past).any(axis=1)][-FITTED:]
        if not len(sizes := np.abs(past[np.isfinite(past) & (past != 0)])):
            continue
        whole = np.allclose(sizes, sizes.round(), 1e-12, 0)
        # Far below the usual size, but small counts are no ratios.
        small = max(_decade(np.quantile(sizes, 0.1) / 10), 3.0 * whole)
        linear = _by_differences(past, small, CLOSER_COUNTS if whole else CLOSER)
        unit = _rounded(3 * np.quantile(sizes, 0.75)) if linear else small
        move(own, unit)
        if is_own(measures[own[0]]) and (total := totals.get(measures[own[0]].columns)) is not None:
            # Only some entities may be followed, and numbers of both signs may cancel.
            size = max(np.nanmedian(np.nansum(np.abs(past), axis=1)), _usual_size(values([total])))
            size = size or sizes.mean()
            move([total], _rounded(size) if linear else _decade(size * unit / sizes.mean()))
    return replace(readings, measures=tuple(measures), value=value)


def _by_differences(past: Array, unit: float, closer: float) -> bool:
    """Ratios mean nothing across zero. Otherwise the scale that makes the moves likelier wins."""
    if min((past < 0).any(axis=1).sum(), (past > 0).any(axis=1).sum()) > 1:
        return True
    moved = np.abs(np.diff(past, axis=0)) > 1e-9 * np.abs(past[1:])
    if not moved.any():
        return False
    moves = np.ma.masked_invalid(np.diff([past, np.arcsinh(past / unit)], axis=1))
    differences, ratios = np.abs(moves - np.ma.median(moves, axis=2, keepdims=True)).data[:, moved]
    tame = (differences <= np.quantile(differences, WILD)) & (ratios <= np.quantile(ratios, WILD))
    slope = np.log(np.hypot(past[1:][moved][tame], unit))
    return bool(tame.any() and differences[tame].sum() < closer * ratios[tame].sum() * np.exp(slope.mean()))


def _usual_size(values: Array) -> float:
    known = np.abs(values[np.isfinite(values)])[-FITTED:]
    return float(np.median(known)) if len(known) else 0.0


def _decade(unit: float) -> float:
    return _rounded(10.0 ** round(math.log10(np.clip(unit, 1e-100, 1e100))))


def _rounded(unit: float) -> float:
    return float(f"{np.clip(unit, 1e-100, 1e100):.0e}")
