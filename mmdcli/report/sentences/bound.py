"""What the terms of the error bound say about one result."""

from mmdcli.report.text import percent
from mmdcli.results.base import Bound


def meaning(mmd2: float, bound: Bound) -> str:
    full = bound.mmd2_full
    if full == 0:
        found = (
            "The full statistic is"
            if bound.exact
            else "An audit at random rows estimates the full statistic as"
        )
        return f"{found} 0, and this result is {mmd2:.3g}."
    share, error = abs(mmd2 / full - 1), bound.mmd2_full_stderr / full
    distance = (
        "within 0.1% of" if share < 0.001 else f"{percent(share)} {'above' if mmd2 > full else 'below'}"
    )
    if bound.exact:
        least = min(value for value in (bound.value, bound.centred_value) if value is not None)
        return (
            f"This result is {distance} the full statistic, {full:.3g}; "
            f"the bound alone guarantees an error of at most {least:.3g}."
        )
    return (
        f"This result is {distance} an audit's estimate of the full statistic, {full:.3g} (standard error "
        f"{'under 0.1%' if error < 0.001 else percent(error)}); the other terms are only estimates from a "
        "sample of the rows."
    )
