"""`mmdcli.select_bandwidth`: the median heuristic, a sweep around it, and tuning for power."""

from typing import Any

from mmdcli.api.reading import open_runner
from mmdcli.api.unjudged import load_tables
from mmdcli.errors import InputError
from mmdcli.facts import fact
from mmdcli.methods.bandwidth import choose_bandwidth
from mmdcli.methods.base import MethodOptions
from mmdcli.options import repeatable, resolve
from mmdcli.options.keywords import takes_options
from mmdcli.report.sentences import sentence, sentences
from mmdcli.results.score import BandwidthChoice, SweepPoint


@takes_options("bandwidth")
def select_bandwidth(a: Any, b: Any = None, **options: Any) -> BandwidthChoice:
    """The median heuristic's σ (`.bandwidth`), and for two tables MMD² over a ladder of σ (`.sweep`).

    With `tune=True`, `.bandwidth` is the σ of most power, and `.advice` says how to use it. Options are the
    flags of `mmdcli bandwidth`, with underscores.
    """
    settings = resolve("bandwidth", options)
    data = [a] if b is None else [a, b]
    if settings.tune and b is None:
        raise InputError("--tune picks the σ that best tells two inputs apart; give a second input")
    with open_runner(settings) as runner:
        inputs = load_tables("bandwidth", data, settings, runner)
    chosen, median, rungs, warnings = choose_bandwidth(
        inputs.datasets, settings.pick(MethodOptions), settings.tune
    )
    advice = fact("tuning_advice", bandwidth=chosen, kernel=settings.kernel, scale=settings.scale)
    return BandwidthChoice(
        bandwidth=(chosen,),
        median=median,
        tuned=settings.tune,
        advice=sentence(advice) if settings.tune else None,
        sweep=tuple(SweepPoint(r.bandwidth, getattr(r, settings.estimator), r.power) for r in rungs),
        kernel=settings.kernel,
        estimator=settings.estimator,
        scale=settings.scale,
        seed=settings.seed,
        names=tuple(dataset.name for dataset in inputs.datasets),
        rows=tuple(dataset.rows for dataset in inputs.datasets),
        warnings=sentences((*inputs.warnings, *warnings)),
        ignored=inputs.ignored,
        settings=repeatable("bandwidth", settings),
    )
