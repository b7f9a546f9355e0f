"""Read inputs under one schema: guess from the first rows, survey, and look again after a wrong guess."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from mmdcli.columns.arrays import check_rows
from mmdcli.columns.dataset import Dataset, Inputs
from mmdcli.columns.inference import identifiers, notices, periods, renames
from mmdcli.columns.inference.choice import SAVED, absent, choose
from mmdcli.columns.inference.hashing import Hashing
from mmdcli.columns.inference.keys import Drawn, is_key_name
from mmdcli.columns.inference.kinds import Clash, LeftOut, Outcome
from mmdcli.columns.inference.roles import Outcomes, Roles
from mmdcli.columns.scan.parts import split
from mmdcli.columns.scan.plan import PRESENCE, Plan, Reading
from mmdcli.columns.scan.survey import Survey, survey
from mmdcli.columns.scan.watched import WATCHED_ROWS
from mmdcli.columns.watched import watched_summaries
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.sources import names
from mmdcli.sources.cells.typed import Cells
from mmdcli.sources.execution.runner import Runner
from mmdcli.sources.fields import unfold
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.reconcile import reconciled
from mmdcli.sources.source import open_sources
from mmdcli.stats.frame import Frame
from mmdcli.stats.summary import Summary

MAX_BLANKS = 16  # watched columns whose blanks the families see


class Loader:
    def __init__(
        self,
        data: Sequence[Any],
        options: ReadOptions,
        runner: Runner,
        like: Summary | None,
        left_out: Sequence[str],
        together: bool,
        watch: bool,
        sizes: Sizes,
    ) -> None:
        self.sizes, self.like, self.watch = sizes, like, watch
        asked = options.same_within is not None or options.max_overlap is not None
        watched = [n for n, w in like.profile.watched.items() if w.kind != "span"] if like else []
        saved = [*like.schema.names, *watched] if like else None
        self.sources, parents = unfold(
            reconciled(open_sources(data, options, sizes, saved or [], together), options, like),
            options,
            saved,
        )
        self.places = _places([source.name for source in self.sources], options)
        undated = self._undated_baseline(options.by)
        self.choice = choose(self.sources, options, like, left_out, parents)
        if undated:  # there is nothing to hold the current times against
            self.choice.arranging[undated] = "span"
        names.check_width(self.places[0], len(self.choice.candidates))
        self.roles = Roles(self.choice, like, [source.traits for source in self.sources])
        self.pieces = [
            split(s, i, self.choice.filters[i], options, sizes) for i, s in enumerate(self.sources)
        ]
        # A pipe or a table in memory is here and nowhere else.
        self.runners = [
            runner if all(m.table.portable for m in s.members) else runner.local for s in self.sources
        ]
        self.arranging: dict[str, str] = {}  # the kinds as which the columns of --by and --group are watched
        self.hashing = Hashing(sizes.hashes, asked, len(self.sources) == 1 and not like, like)

    def _undated_baseline(self, by: str | None) -> str | None:
        """Only the current table is split, so the baseline gets the column of --by, empty, if it lacks it."""
        first, last = self.sources[0], self.sources[-1]
        column = periods.parse_by(by, last.columns, last.name).column if by and first is not last else None
        if column is None or column in first.columns:
            return None
        self.sources = [first.with_empty(column), last]
        return column

    def load(self) -> Inputs:
        roles, (outcomes, doubtful) = self.roles, self._guess()
        surveys = self._survey(self._plan(outcomes, doubtful))
        settled = roles.settle([survey.seen for survey in surveys])
        if roles.late_marks([survey.seen for survey in surveys], settled):
            surveys = self._survey(self._plan(outcomes, doubtful))
            settled = roles.settle([survey.seen for survey in surveys])
        outcomes = settled | roles.by_values(settled, _drawn(surveys, doubtful, watched=True))
        surveys = self._survey(self._plan(outcomes), surveys)
        texts = set(surveys[0].plan.schema.categorical) - set(doubtful)
        outcomes |= roles.by_values(outcomes, _drawn(surveys, texts, watched=False))
        outcomes |= roles.by_numbers(outcomes, _samples(surveys))
        outcomes |= roles.by_rounding(outcomes, _samples(surveys))
        surveys = self._survey(self._plan(outcomes), surveys)
        outcomes |= self._period_columns(outcomes, surveys)
        return self._inputs(outcomes, surveys)

    def _guess(self) -> tuple[Outcomes, dict[str, str]]:
        """How to read each column, and the kinds of watched column that some of them may turn out to be."""
        choice, heads = self.choice, []
        columns = [*choice.candidates, *choice.arranging]
        for place, pieces, where in zip(self.places, self.pieces, choice.filters, strict=True):
            if not pieces:
                check_rows(place, 0, filtered=where is not None)
            heads.append(pieces[0].head(columns, whole=list(filter(is_key_name, columns))))
        outcomes = self.roles.guess(heads)
        for name, role in choice.arranging.items():
            dated = (role == "by" and choice.by and choice.by.unit) or heads[0][name].seen(
                ""
            ).nature == "dates"
            kind = "span" if role == "span" else "time" if dated else "id" if role == "group" else "period"
            self.arranging[name] = kind if role == "span" else self.roles.saved_kinds.get(name, kind)
        readings = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Reading)}
        open_to_doubt = [n for n, r in readings.items() if r.kind == "categorical" or is_key_name(n)]
        guessed = self.roles.by_values(
            outcomes, {n: [_first_rows(head[n]) for head in heads] for n in open_to_doubt}
        )
        numeric = [
            name for name, reading in readings.items() if reading.kind == "numeric" and name not in guessed
        ]
        likely = identifiers.likely(numeric, heads[0])
        self.hashing = self.hashing.after(heads, likely)
        doubtful = [*guessed, *filter(is_key_name, readings), *likely]
        counted = {name for name in doubtful if self.watch and not isinstance(guessed.get(name), Reading)}
        # Very many labels look like ids at first, but for a few repeats. Read as ids, they are read twice.
        guessed = {n: o for n, o in guessed.items() if is_key_name(n) or not _recurs(o, heads[0][n])}
        return outcomes | guessed, {
            n: "id" if n in counted else "period" for n in doubtful if self.roles.is_new(n)
        }

    def _plan(self, outcomes: Outcomes, doubtful: dict[str, str] | None = None) -> Plan:
        readings = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Reading)}
        watched = self.roles.watch_kinds(outcomes) | self.arranging if self.watch else {}
        copies = self.watch and bool(self.choice.by or (self.like and self.like.profile.copies))
        tallied = tuple(name for name in outcomes if name not in readings)
        marked, choice = frozenset(self.roles.marked), self.choice
        plan = Plan(readings, tallied, (doubtful or {}) | watched, marked, choice.group, choice.by, copies)
        if doubtful is not None and self._keeps_blanks:
            plan = replace(plan, blanks=tuple(plan.watched))
        names.check_width(self.places[0], plan.schema.width)
        return self.hashing.added(plan, watched, early=bool(doubtful)) if self.watch else plan

    def _survey(self, plan: Plan, earlier: Sequence[Survey] = ()) -> list[Survey]:
        """Inputs are read again only if the earlier surveys do not serve."""
        if earlier and all(survey.serves(plan) for survey in earlier):
            return list(earlier)
        surveys = []
        for i, place in enumerate(self.places):
            found = survey(place, self.pieces[i], plan, self.runners[i], self.sizes)
            check_rows(place, found.summary.rows if found else 0, filtered=self.choice.filters[i] is not None)
            surveys += [found] if found else []
        return surveys

    def _with_watched(self, plan: Plan, surveys: list[Survey]) -> list[Survey]:
        """Columns that turned out to be watched are read again, alone."""
        if not (lacking := surveys[0].unsampled(plan)):
            return surveys
        more = self._survey(Plan({}, watched=lacking, by=plan.by))
        return [
            replace(a, watched_sample=a.watched_sample.beside(b.watched_sample))
            for a, b in zip(surveys, more, strict=True)
        ]

    def _period_columns(self, outcomes: Outcomes, surveys: Sequence[Survey]) -> Outcomes:
        if self.choice.by is None:
            return {}
        schema = self._plan(outcomes).schema
        summaries = [period for survey in surveys for period in survey.period_summaries(schema).values()]
        telling = set(periods.period_columns(schema, summaries, self.choice.by))
        telling -= self.choice.wanted | set(self.roles.fixed)
        return {} if telling == set(schema.names) else dict.fromkeys(telling, LeftOut("period"))

    @property
    def _keeps_blanks(self) -> bool:
        """Not for a gate's periods: it forecasts each column's share of blanks, and needs no rows."""
        if self.like:
            return bool(self.like.sample.blanks)
        return len(self.places) > 1 or not self.choice.by

    def _partly_blank(self, plan: Plan, surveys: Sequence[Survey]) -> tuple[str, ...]:
        """The watched columns that some rows have and some lack."""
        left_out = [name for name in plan.tallied if name in plan.watched and name not in plan.readings]
        if not self._keeps_blanks:
            return ()
        if self.like:
            return tuple(name for name in left_out if name in self.like.sample.blanks)
        rows = sum(found.summary.rows for found in surveys)
        partly = (name for name in left_out if 0 < sum(found.seen[name].present for found in surveys) < rows)
        return tuple(islice(partly, MAX_BLANKS))

    def _mismatches(self, outcomes: Outcomes) -> Iterator[Fact]:
        yield from self.choice.mismatches
        for name, outcome in outcomes.items():
            if isinstance(outcome, Clash):
                yield notices.clash(name, outcome, [SAVED] * bool(self.like) + self.places)
            elif self.like and self.roles.is_new(name):
                yield absent(name, self.places[0], [SAVED], watched=isinstance(outcome, LeftOut))

    def _inputs(self, outcomes: Outcomes, surveys: list[Survey]) -> Inputs:
        mismatches = list(self._mismatches(outcomes))
        ignored = self.choice.ignored | {n: o.reason for n, o in outcomes.items() if isinstance(o, LeftOut)}
        plan = self._plan({n: o for n, o in outcomes.items() if not (self.like and self.roles.is_new(n))})
        first = next((name for name in outcomes if name in plan.watched), None)
        if first and not plan.readings and not self.like:
            plan = replace(plan, readings={first: PRESENCE})  # every method needs a column to work on
        if not plan.readings:
            raise InputError(
                "no column is left to compare. "
                "Choose columns with --columns, or read them as labels with --categorical",
                causes=[*mismatches, *(fact("column_ignored", n, reason=r) for n, r in ignored.items())],
            )
        plan = replace(plan, blanks=self._partly_blank(plan, surveys))
        surveys = self._survey(plan, surveys)
        if self.hashing.must_repeat(plan, surveys):
            surveys = self._survey(plan)
        surveys, datasets = self._with_watched(plan, surveys), []
        warnings = list(self.choice.warnings)
        for source, runner, found in zip(self.sources, self.runners, surveys, strict=True):
            summary, by_period = found.final_summary(plan), found.period_summaries(plan.schema)
            if plan.by and plan.by.column:  # files stay in the order given
                by_period = {name: by_period[name] for name in periods.oldest_first(by_period)}
            if plan.by and source is self.sources[-1] and not (by_period or plan.by.lenient):
                raise InputError(f"--by: {plan.by.column} is empty in {source.name}. Choose another column")
            if self.watch:
                summary, by_period = watched_summaries(
                    summary, by_period, found.watched_sample, plan.watched, found.plan.contents
                )
            datasets.append(Dataset(source.name, summary, runner, found.parts(plan), by_period))
            warnings += [*source.warnings, *notices.reading_warnings(source.name, found, plan)]
        left_out = tuple(fact(f"ignored.{reason}", name) for name, reason in ignored.items())
        if self.watch and len(self.pieces) + bool(self.like) == 2:
            mismatches[:0] = renames.rename_findings(
                mismatches, self.like, [pieces[0] for pieces in self.pieces]
            )
        return Inputs(plan.schema, tuple(datasets), left_out, tuple(warnings), tuple(mismatches))


def _first_rows(head: Cells) -> Drawn:
    labels = head.labels(False)
    return Drawn(labels, np.arange(len(labels.codes)), len(labels.codes))


def _recurs(guess: Outcome, head: Cells) -> bool:
    return guess == LeftOut("id") and int(np.sum(head.labels(False).tally() > 1)) > 1


def _samples(surveys: Sequence[Survey]) -> list[Frame]:
    return [survey.uniform(survey.sample_size) for survey in surveys]


def _drawn(surveys: Sequence[Survey], wanted: Collection[str], watched: bool) -> dict[str, list[Drawn]]:
    columns: dict[str, list[Drawn]] = {}
    for found in surveys:
        frame = (
            found.watched_sample.frame.take(slice(WATCHED_ROWS)) if watched else found.uniform(WATCHED_ROWS)
        )
        for name, labels in zip(frame.schema.categorical, frame.labels, strict=True):
            if name in wanted:
                columns.setdefault(name, []).append(Drawn(labels, frame.index, found.summary.rows))
    return columns


def _places(inputs: list[str], options: ReadOptions) -> list[str]:
    """How messages name the inputs. Two slices of one table go by their filters."""
    if len(inputs) != 2 or inputs[0] != inputs[1]:
        return inputs
    filters = options.baseline_where, options.current_where
    return [inputs[0] + (f" where {where}" if where else "") for where in filters]
