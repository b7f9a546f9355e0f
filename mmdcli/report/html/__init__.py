"""One self-contained page: inline CSS and SVG, no script and no request."""

from functools import cache
from typing import TYPE_CHECKING

from mmdcli import __version__
from mmdcli.report import heat, sections, text
from mmdcli.report.html import charts
from mmdcli.results.base import Result
from mmdcli.results.comparison import Comparison
from mmdcli.results.ranking import Ranking
from mmdcli.results.refset import RefsetDescription
from mmdcli.results.run import Run
from mmdcli.results.score import BandwidthChoice, Score, ScoreMatrix

if TYPE_CHECKING:
    import jinja2

_TEMPLATES = {
    Comparison: "test.html",
    Run: "run.html",
    Score: "score.html",
    Ranking: "ranking.html",
    ScoreMatrix: "matrix.html",
    BandwidthChoice: "bandwidth.html",
    RefsetDescription: "refset.html",
}
# What a page shows at most, which bounds its size however wide the table is.
MOST = {
    "reports": 30,
    "charts": 50,
    "rows": 400,
    "entries": 100,
    "unfolded": 8,
    "cells": 60,
    "figures": 16,
    "characters": 500,
}


def render(result: Result) -> str:
    page = _environment().get_template(_TEMPLATES[type(result)]).render(result=result, version=__version__)
    # Character references keep the page intact on a stream of any encoding.
    return page.encode("ascii", "xmlcharrefreplace").decode("ascii")


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(text=text, sections=sections, charts=charts, heat=heat, most=MOST)
    return environment


def _shown(value: object) -> object:
    """Applied to all that a template prints. Bare floats are coordinates."""
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    if isinstance(value, str) and not hasattr(value, "__html__"):  # a macro's output is markup already
        return text.shorten(text.printable(value), MOST["characters"])
    return value
