"""How an MMD² was computed, and its error bound."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mmdcli.report import text
from mmdcli.report.sections.table import Grid
from mmdcli.results.base import Bound, Statistic

if TYPE_CHECKING:
    from mmdcli.results.score import ScoreMatrix


def kernel(name: str, bandwidth: Sequence[float]) -> str:
    return f"{name} kernel" + (f", σ = {sigmas(bandwidth)}" if bandwidth else "")


def sigmas(bandwidth: Sequence[float]) -> str:
    return " / ".join(map(text.number, bandwidth))


def estimate(result: Statistic, digits: int = 4) -> str:
    """An MMD², with its standard error unless that is below 1% of it."""
    error = result.mmd2_stderr or 0.0
    stated = f" (approximation error {text.number(error, 2)})" if error > abs(result.mmd2) / 100 else ""
    return text.number(result.mmd2, digits) + stated


def method(result: Statistic | ScoreMatrix) -> str:
    """How an MMD² was computed."""
    parts = [f"{result.method} method", kernel(result.kernel, result.bandwidth), result.estimator]
    parts.append(f"scale {result.scale}")
    if result.size:
        parts.append(text.count(result.size, "reference point"))
    if isinstance(result, Statistic) and result.select and result.weights:
        parts.append(f"{result.select} selection, {result.weights} weights")
    if not isinstance(result, Statistic) and result.matrix_stderr:
        parts.append(f"standard errors up to {text.number(max(map(max, result.matrix_stderr)), 2)}")
    return ", ".join(parts)


def quantity(result: Statistic | ScoreMatrix) -> str:
    """A caution where the figure is not the textbook one."""
    if "(K)" not in result.quantity:
        return ""
    return "MMD²(K) is that of the random-walk kernel K, not the textbook MMD²(k)."


def bound(result: Statistic, terms: Bound) -> Grid:
    """Every term, with a ≈ before each that is only an estimate."""

    def term(value: float | None) -> str:
        return text.number(value) if terms.exact or value is None else f"≈{text.number(value)}"

    full = term(terms.mmd2_full)
    if terms.mmd2_full_stderr:
        full += f" ± {text.number(terms.mmd2_full_stderr, 2)}"
    rows = [
        ("bound", term(terms.value), "on the distance between this statistic and the full one"),
        ("centred bound", term(terms.centred_value), "the same, with the squared witness centred"),
        ("flatness", term(terms.flatness), "how unevenly the weights spread over the rows"),
        ("weight norm", text.number(terms.weight_norm), "the length of the vector of weights"),
        ("λ", term(terms.lambda_), "the cut in the spectrum"),
        ("ε", term(terms.epsilon), "the share of the squared witness beyond the cut"),
        ("τ", term(terms.tau), "the norm of the squared witness"),
        ("full MMD²(K)", full, "with every row as a reference point"),
    ]
    if result.mmd2_unnormalised is not None:
        rows.append(("unnormalised", text.number(result.mmd2_unnormalised), "MMD²(K) times the pooled rows"))
    title = "Error bound (exact)" if terms.exact else "Error bound (estimated from a sample: no guarantee)"
    return Grid(title, ("term", "value", "meaning"), rows, "<><", terms.meaning)
