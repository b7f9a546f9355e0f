"""Read new rows as a refset's were read, and set the refset beside them as the other side of a test."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mmdcli.api.reading import Loaded, load
from mmdcli.columns.dataset import Dataset
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.methods.base import SavedFit
from mmdcli.metrics.table import Meter
from mmdcli.options import Settings, resolve
from mmdcli.refset.calendar import time_column
from mmdcli.refset.history import History
from mmdcli.refset.ledger import EveryRow
from mmdcli.refset.narrowing import has_every_entity, narrowed, without_filter
from mmdcli.refset.saved import Saved
from mmdcli.sources.execution.runner import Runner
from mmdcli.stats.frame import Schema
from mmdcli.stats.reference.fit import PointOptions
from mmdcli.stats.summary import Sums, added

# --categorical and --exclude need no repeating: the saved columns keep their kinds, and the others stay out.
FOR_ROWS = ("delimiter", "decimal", "encoding", "skip_rows", "no_header", "na", "where")
READING = (*FOR_ROWS, "columns", "group")
POINT_OPTIONS = vars(PointOptions()).keys() - {"seed"}


def history_of(saved: Saved) -> History:
    if saved.history is None:
        raise InputError(
            "this baseline was built without --by, so it has no periods to add to; "
            "build it again with --by COLUMN:day or --by file"
        )
    return saved.history


def load_like(
    saved: Saved,
    data: Sequence[Any],
    settings: Settings,
    runner: Runner,
    without: Iterable[str] = (),
    dated: bool = False,
    freely: bool = False,
) -> Loaded:
    """With each saved reading option that is not given anew. One for text files leaves other tables alone.

    A `dated` batch is also split into the history's periods, if it has their column. Read `freely`, its
    columns are those that it has, and not those of the refset.
    """
    names = [name for name in READING if name in saved.options and name not in {*settings.given, *without}]
    reading = _with(settings, {name: saved.options[name] for name in names})
    history = saved.history
    reading = replace(reading, timezone=history.zone if history else None)
    if history and dated and not settings.by and (history.calendar.unit or settings.update):
        reading = replace(reading, by=history.by)
    like, left_out = saved.summary, saved.options["exclude"]
    if freely:
        return load(data, replace(reading, by=None, exclude=(), where=None), runner, together=True)
    try:
        return load(data, reading, runner, like=like, left_out=left_out, together=True)
    except InputError as error:
        if flags := ", ".join(f"--{name}".replace("_", "-") for name in names if name in FOR_ROWS):
            error.args = (f"{error} (it was read with the baseline's {flags}; a flag given anew wins)",)
        raise


def load_against(saved: Saved, name: str, current: Any, settings: Settings, runner: Runner) -> Loaded:
    """The saved row sample and the batch."""
    if settings.baseline_where is not None:
        raise InputError("a saved baseline cannot be filtered; give --where to `mmdcli refset build` instead")
    if settings.group not in (None, saved.options.get("group")):
        raise InputError(f"this baseline was not built with --group {settings.group}; build it again with it")
    inputs, warnings = _batch(saved, current, settings, runner)
    if settings.group is not None and not saved.summary.whole:
        warnings += (fact("refset.split_groups"),)
    if unwatched := _unwatched(saved):
        warnings += (fact("refset.unwatched", *unwatched),)
    baseline = Dataset.held(name, saved.summary.sample.select(inputs.schema), settings.seed)
    return replace(
        inputs,
        datasets=(baseline, *inputs.datasets),
        ignored=tuple({column.name: column for column in (*inputs.ignored, *saved.ignored)}.values()),
        warnings=inputs.warnings + warnings + saved.cautions,
    )


def tested_mismatches(inputs: Loaded) -> tuple[Finding, ...]:
    """Without those of columns that a refset only watches."""
    unmatched = {m.columns[0] for m in inputs.mismatches if m.kind == "schema.absent_watched"}
    return tuple(m for m in inputs.mismatches if not unmatched.issuperset(m.columns))


def _unwatched(saved: Saved) -> list[str]:
    """The columns that a file of format 1 left out, as far as they would be watched today."""
    return [
        name for name, spec in saved.summary.specs.items() if spec.role == "watched" and not spec.watched_as
    ]


def every_row(table: Dataset, names: Mapping[str, str] | None = None) -> EveryRow:
    """`names` are the only periods wanted, each with its name in the table."""

    def sums(meter: Meter) -> Mapping[str, Mapping[str, Sums]]:
        found = table.fold(meter.sums_by_period, _merged, "Measuring") if names != {} else {}
        return found if names is None else {name: found[own] for name, own in names.items()}

    return sums


def _merged(a: dict[str, dict[str, Sums]], b: dict[str, dict[str, Sums]]) -> dict[str, dict[str, Sums]]:
    return a | b | {period: added(a[period], b[period]) for period in a.keys() & b.keys()}


def filtered_alike(saved: Saved, settings: Settings) -> tuple[History, tuple[Fact, ...]]:
    """The history of the rows that the batch's filter picks, so that a segment is held against itself."""
    history = history_of(saved)
    given = {"--where": settings.where, "--current-where": settings.current_where}
    texts = {flag: text for flag, text in given.items() if text and text != saved.options.get("where")}
    if not texts or _picks_periods(named := _filter_columns(texts), history):
        return history, ()
    from mmdcli.sources.filter import held, where  # imports pyarrow

    with suppress(InputError):  # the filter's columns are not among the saved ones, or too few rows match
        row_filter = where.Filter.of(texts, history.schema.numeric + history.schema.categorical, "")
        assert row_filter is not None
        notes = (fact("gate.no_roster"),) if history.entity and not has_every_entity(history) else ()
        return narrowed(history, lambda frame: held.matching_rows(frame, row_filter)), notes
    return replace(history, ledger=without_filter(history.ledger, named)), (fact("gate.unnarrowed"),)


def _filter_columns(texts: Mapping[str, str]) -> set[str]:
    from mmdcli.sources.filter import expression  # imports pyarrow

    return {
        name for flag, text in texts.items() for name in expression.columns_of(expression.parse(text, flag))
    }


def _picks_periods(columns: Iterable[str], history: History) -> bool:
    """A filter on these picks no segment."""
    return {name.casefold() for name in columns} == {(time_column(history.by) or "").casefold()}


def saved_fit(saved: Saved, baseline: Dataset, settings: Settings) -> tuple[SavedFit, Settings]:
    """The saved points where flags and columns allow. Otherwise new ones are fitted as those were."""
    fit, sample = SavedFit(saved.summary.rows, saved.bins), saved.summary.sample
    if settings.method != "refset":
        return fit, settings
    rest = sample.take(slice(saved.held_out, None))
    if len(rest) >= 2 and _points_serve(sample.schema, baseline.summary.schema, settings):
        unfitted = Dataset.held(baseline.name, rest, settings.seed)
        return fit._replace(reference=saved.reference, rest=unfitted), settings
    names = POINT_OPTIONS - settings.given
    if settings.given & {"kernel", "scale"}:
        names.discard("bandwidth")  # it was chosen for another kernel, or in other units
    built = {"scale": saved.reference.scale} | saved.fit_options
    if built.get("kernel") == "energy" and "bandwidth" in settings.given:
        names.discard("kernel")  # which has no bandwidth
    return fit, _with(settings, {name: built[name] for name in names if name in built})


def _points_serve(fitted: Schema, tested: Schema, settings: Settings) -> bool:
    return fitted == tested and not settings.given & POINT_OPTIONS and settings.group is None


def _with(settings: Settings, saved: dict[str, Any]) -> Settings:
    """With these saved options, which do not count as given."""
    parsed = resolve("build", saved)
    return replace(settings, **{name: getattr(parsed, name) for name in saved})


def _batch(saved: Saved, current: Any, settings: Settings, runner: Runner) -> tuple[Loaded, tuple[Fact, ...]]:
    """The batch, and what became of the saved filter."""

    def unfiltered() -> Loaded:
        return load_like(saved, [current], settings, runner, without=["where"], dated=True)

    where = saved.options.get("where")
    anew = settings.given & {"where", "current_where"}
    if (
        where
        and anew
        and settings.update
        and not _picks_periods(_filter_columns({"--where": where}), history_of(saved))
    ):
        settings = replace(settings, where=f"({where}) and ({settings.where})" if settings.where else where)
    if where is None or anew:
        return unfiltered(), ()
    try:
        return load_like(saved, [current], settings, runner, dated=True), (
            fact("refset.filtered", where=where),
        )
    except InputError:
        # A filter such as `month < 4` chose the baseline, and no later batch passes it.
        if not (is_pipe(current) or settings.update):
            with suppress(InputError):
                return unfiltered(), (fact("refset.unfit_filter", where=where),)
        raise


def is_pipe(data: Any) -> bool:
    """It cannot be read twice."""
    if not isinstance(data, str | os.PathLike):
        return False
    return data == "-" or (os.path.exists(data) and not os.path.isfile(data) and not os.path.isdir(data))
