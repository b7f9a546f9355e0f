"""Build, open and describe a saved baseline."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from mmdcli.api import places
from mmdcli.api.reading import load, open_runner
from mmdcli.api.rules import rules_to_save, suggest_rules
from mmdcli.api.sides import READING, every_row
from mmdcli.errors import InputError
from mmdcli.explain.saved import saved_columns
from mmdcli.facts import draft
from mmdcli.methods.fused import hold_bins
from mmdcli.options import Settings, repeatable, resolve
from mmdcli.options.keywords import takes_options
from mmdcli.refset import storage
from mmdcli.refset.calendar import Calendar
from mmdcli.refset.fit import fitted
from mmdcli.refset.history import History, learn
from mmdcli.refset.ledger import Ledger
from mmdcli.refset.log import Mute
from mmdcli.refset.saved import Saved
from mmdcli.report.results import worded
from mmdcli.report.sentences import sentences
from mmdcli.results.base import Muted
from mmdcli.results.refset import LogEntry, RefsetDescription
from mmdcli.sources.holidays import read_holidays
from mmdcli.stats.reference.fit import PointOptions
from mmdcli.stats.summary import Summary
from mmdcli.verdict.decide import watched_columns
from mmdcli.verdict.gate.review import review

ROLLING = ("keep", "sensitivity")  # they hold for later commands, until an update gives another value
SAVED_OPTIONS = (*READING, "exclude", "categorical", "by", "holidays", *ROLLING)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Refset(Saved):
    """A saved baseline: all that `compare` needs of a table. `build_refset` and `load_refset` give one."""

    def __repr__(self) -> str:
        periods = f", {len(self.history.periods):,} periods" if self.history else ""
        return f"<Refset of {self.summary.rows:,} rows, {len(self.summary.schema.names):,} columns{periods}>"

    @property
    def warnings(self) -> tuple[str, ...]:
        """Of the run that made it. They are not saved."""
        return sentences(self.notes)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Refset":
        return storage.from_bytes(Refset, places.read(path), places.shown(path))

    def to_bytes(self) -> bytes:
        return storage.to_bytes(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all. It holds real rows: guard it as you do the data."""
        with places.writing(path) as write:
            write(self.to_bytes())

    def remembered(self, options: dict[str, Any], names: tuple[str, ...] = ROLLING) -> dict[str, Any]:
        """`options`, with the saved value of each of `names` that they do not give."""
        saved = {name: self.options[name] for name in names if name in self.options}
        return saved | {name: value for name, value in options.items() if value is not None}

    @takes_options("show")
    def describe(self, **options: Any) -> RefsetDescription:
        """What the file holds and, with periods, which of them would have alerted."""
        settings = resolve("show", self.remembered(options, ("sensitivity",)))
        summary, history, reference = self.summary, self.history, self.reference
        if history is None and "sensitivity" in settings.given:
            raise InputError("--sensitivity applies to learnt limits; build the baseline with --by")
        gate = history and review(history, settings.sensitivity)
        zone = {"timezone": history.zone} if history and history.zone else {}
        result = draft(
            RefsetDescription,
            format_version=self.version,
            size=len(reference.points),
            rows=summary.rows,
            sample_rows=sum(
                len(part.sample) for part in (history.periods.values() if history else [summary])
            ),
            columns=saved_columns(summary, *((gate.limits, gate.blind) if gate else (None,))),
            weights=reference.weighting,
            select=reference.select,
            kernel=reference.kernel_name,
            bandwidth=reference.bandwidth,
            scale=reference.scale,
            flatness=reference.flatness,
            coverage=reference.coverage,
            seed=self.fit_options["seed"],
            by=history.by if history else None,
            entity=history.entity if history else (),
            backtest=gate and gate.backtest,
            incidents=gate.incidents if gate else (),
            false_alert_budget=gate and gate.budget,
            warnings=self.notes + self.cautions + (history.warnings if history else ()),
            ignored=self.ignored,
            watched=watched_columns(summary),
            muted=muted_now(self.mutes()),
            log=tuple(LogEntry(*entry) for entry in self.log.entries),
            rules=self.rules.rule,
            keys=self.rules.key,
            suggested_rules=self.suggestions,
            settings=self.options | zone | self.fit_options | repeatable("show", settings),
        )
        return worded(result)

    def to_dict(self) -> dict[str, Any]:
        return self.describe().to_dict()


@takes_options("build")
def build_refset(*data: Any, **options: Any) -> Refset:
    """Summarise `data`, read as one table, so that `compare` never needs it again. `.save(path)` writes it.

    With `by`, the baseline also learns how far each column usually moves from period to period.
    The result holds a sample of real rows.
    """
    settings = resolve("build", options)
    check_tables(data, "refset build")
    with open_runner(settings) as runner:
        inputs = load(data, settings, runner, together=True)
        (table,) = inputs.datasets
        _check_groups(table.summary, settings)
        by, given, points = settings.by, repeatable("build", settings), settings.pick(PointOptions)
        left_out = dict.fromkeys([*settings.exclude, *(column.name for column in inputs.ignored)])
        rules, broken = rules_to_save(inputs, settings)
        make = partial(
            Refset,
            rules=rules,
            suggestions=suggest_rules(inputs, settings),
            bins=hold_bins(table, settings.seed) if by is None else None,
            options={name: given[name] for name in SAVED_OPTIONS if name in given} | {"exclude": [*left_out]},
            fit_options={name: given[name] for name in vars(points) if name in given},
            ignored=inputs.ignored,
            notes=inputs.warnings + broken,
        )
        content: Summary | History = table.summary
        if by is not None:
            undated = 1 - sum(period.rows for period in table.periods.values()) / table.rows
            holidays = holidays_for(list(table.periods), settings.holidays) if settings.holidays else {}
            ledger = Ledger(undated=undated, holidays=holidays)
            content = learn(
                by, table.periods, settings.keep, settings.seed, every_row(table), ledger, inputs.zone
            )
        refset = fitted(make, content, points)
    _check_groups(refset.summary, settings)  # its size limit may have thinned the sample
    return refset


def load_refset(path: str | os.PathLike[str]) -> Refset:
    """Open a file that `Refset.save` wrote, or such an object at an s3://, gs:// or az:// URI."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a saved baseline is opened by its path, not from a {type(path).__name__}")
    return Refset.load(path)


def as_refset(data: Any) -> Refset | None:
    """The saved baseline that `data` is or names; None for a table. A pipe is left unread."""
    if isinstance(data, Refset):
        return data
    return Refset.load(data) if _names_refset(data) else None


def _names_refset(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) and places.names_refset(data)


def holidays_for(periods: Sequence[str], source: str) -> dict[str, str]:
    if not periods or Calendar.of(periods).unit in (None, "month"):
        raise InputError("--holidays needs periods of an hour, a day or a week; give --by COLUMN:day")
    years = [int(name[:4]) for name in periods]
    return read_holidays(source, min(years), max(years))


def muted_now(mutes: Iterable[Mute]) -> tuple[Muted, ...]:
    return tuple(Muted(mute.subjects, mute.left, mute.reason) for mute in mutes)


def check_tables(data: tuple[Any, ...], command: str) -> None:
    if not data:
        raise InputError(f"{command} needs data: give a file, a folder or a table")
    if any(isinstance(item, Refset) or _names_refset(item) for item in data):
        raise InputError(
            f"{command} takes tables as its data, and one of them is a saved baseline; leave it out"
        )


def _check_groups(summary: Summary, settings: Settings) -> None:
    if settings.group is not None and settings.by is None and not summary.whole:
        raise InputError(
            f"this baseline can hold {len(summary.sample):,} of the {summary.rows:,} rows, and a sample "
            f"would split the groups of --group {settings.group}; keep fewer rows with --where, add --by, "
            "or give the data itself to `mmdcli test`"
        )
