"""Read inputs under one schema: guess from the first rows, survey, and look again after a wrong guess."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from mmdcli.columns.arrays import check_rows
from mmdcli.columns.dataset import Dataset, Inputs
from mmdcli.columns.inference import clusters, identifiers, mismatches, notices, periods
from mmdcli.columns.inference.choice import choose, saved_columns, with_period_column
from mmdcli.columns.inference.decide import Decider
from mmdcli.columns.inference.identifiers import Drawn, is_key_name
from mmdcli.columns.scan.parts import split
from mmdcli.columns.scan.plan import Plan, hashed_contents
from mmdcli.columns.scan.survey import Survey, survey
from mmdcli.columns.scan.watched import WATCHED_ROWS
from mmdcli.columns.watched import watched_summaries
from mmdcli.errors import InputError
from mmdcli.facts import fact
from mmdcli.findings import Finding
from mmdcli.metrics.panels import find_entity
from mmdcli.sources import names
from mmdcli.sources.cells.text import TextCells
from mmdcli.sources.cells.typed import Cells
from mmdcli.sources.execution.runner import Runner
from mmdcli.sources.fields import unfold
from mmdcli.sources.options import ReadOptions, Sizes
from mmdcli.sources.reconcile import reconciled
from mmdcli.sources.source import open_sources
from mmdcli.stats.census import Census
from mmdcli.stats.specs import Specs
from mmdcli.stats.summary import Span, Summary
from mmdcli.stats.zones import zone_named

MAX_BLANKS = 16  # watched columns whose blanks the families see
ASKED, SAVED = 8, 1 / 4  # times the usual number of row hashes: for a check of the overlap, and in a refset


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
        """Open the inputs, and read their headers and first rows."""
        self.sizes, self.like, self.watch = sizes, like, watch
        saved = list(saved_columns(like))
        sources = reconciled(open_sources(data, options, sizes, [*saved, *left_out], together), options, like)
        sources, parents = unfold(sources, options, saved if like else None)
        self.sources, undated = with_period_column(sources, options.by)
        self.places = _places([source.name for source in sources], options)
        self.choice = choose(self.sources, options, like, left_out, parents, undated)
        names.check_width(self.places[0], len(self.choice.candidates))
        self.pieces = [
            split(s, i, self.choice.filters[i], options, sizes) for i, s in enumerate(self.sources)
        ]
        # A pipe or a table in memory is here and nowhere else.
        self.runners = [
            runner if all(m.table.portable for m in s.members) else runner.local for s in self.sources
        ]
        self.heads = [self._head(i) for i in range(len(sources))]
        self.decide = Decider(self.choice, like, [source.traits for source in self.sources])
        self.flagged = self.decide.by_flags(self.heads[0])
        self.asked = bool(options.same_within) or options.max_overlap is not None  # at 0, a key pairs rows
        self.surveys: list[Survey] = []
        self.suspects: list[str] = []  # numbers that begin like ids or times
        self.group = self.choice.group  # or the id of the clusters that are found
        self.entity, self.census = options.entity, self._asked_census(options.entity, options.exclude)
        self.by = self.choice.by and self.choice.by._replace(zone=options.timezone)
        if options.timezone:
            zone_named(options.timezone)  # an unknown one is refused before the rows are read

    def load(self) -> Inputs:
        """A step reads the inputs again only if it has found that they were read wrongly."""
        decide = self.decide
        guess, doubtful = self._guess()
        self._survey(self._plan(guess, doubtful))
        if self._finds_other_zone():
            self._survey(self._plan(guess, doubtful), again=True)
        specs = decide.by_tallies(tallies := [found.seen for found in self.surveys])
        if late := decide.by_stray_words(specs, tallies):
            guess |= {name: guess[name]._replace(marked=True) for name in late}
            self._survey(self._plan(guess, doubtful), again=True)
            specs = decide.by_tallies(tallies := [found.seen for found in self.surveys])
        specs |= decide.by_repeats(specs, self._drawn(doubtful, watched=True))

        self._survey(plan := self._plan(specs))
        texts = set(plan.schema.categorical) - set(doubtful)
        specs |= decide.by_repeats(specs, self._drawn(texts, watched=False))
        samples = [found.uniform(found.sample_size) for found in self.surveys]
        specs |= decide.by_numbers(specs, samples)
        specs |= decide.by_digits(specs, samples)

        self._survey(plan := self._plan(specs))
        by_period = [own for found in self.surveys for own in found.period_summaries(plan.schema).values()]
        specs |= decide.by_periods(specs, by_period)
        if found := self._clusters(specs):
            specs, self.group = specs | decide.by_clusters(specs, found), found.column

        clashes = {n: decide.sides(n, tallies) for n, spec in specs.items() if spec.role == "mismatch"}
        return self._inputs(specs, mismatches.find(self.choice, specs, clashes, self.like, self.places))

    def _asked_census(self, entity: Sequence[str], exclude: Sequence[str]) -> Census | None:
        """That of the saved baseline, or of --entity."""
        candidates = self.choice.candidates
        if self.like:
            saved = self.like.profile.census
            held = {*self.sources[-1].columns}  # its keys are read even if --columns leaves them out
            held -= {*names.select("--exclude", exclude, list(held), strict=False)}
            return saved if saved is not None and {*saved.entity} <= held else None
        if not entity or (entity == ("none",) and "none" not in candidates):
            return None
        return Census(tuple(names.find("--entity", name, candidates, self.places[0]) for name in entity))

    def _finds_other_zone(self) -> bool:
        """For a history without --timezone. True if its periods have to be cut anew."""
        if not (self.watch and self._saving and (by := self.by) and by.column and by.unit) or by.zone:
            return False
        head = self.pieces[0][0].head([by.column], whole=[by.column])[by.column]
        spans = [period.profile.times for period in self.surveys[0].periods.values()]
        zone, cut = periods.zone_shown(by, head, self.surveys[0].watched_sample.frame, spans)
        self.by = by._replace(zone=zone)
        return cut

    def _beyond(self, plan: Plan, times: Sequence[Span], hashes: Sequence[int]) -> dict[str, Summary]:
        assert plan.by
        plan = replace(plan, by=plan.by._replace(without=times, held=hashes, lenient=True))
        (found,) = self._read(plan)
        return self._dataset(0, plan, found).periods

    def _head(self, i: int) -> dict[str, Cells]:
        if not self.pieces[i]:
            self._check_rows(i, 0)
        columns = [*self.choice.candidates, *self.choice.arranging]
        return self.pieces[i][0].head(columns, whole=list(filter(is_key_name, columns)))

    def _guess(self) -> tuple[Specs, dict[str, str]]:
        """The specs by the first rows, and how to sample the columns that may turn out to be watched."""
        specs, heads = self.decide.by_first_rows(self.heads), self.heads
        tested = [name for name, spec in specs.items() if spec.read_as and name not in self.choice.saved]
        labelled = [name for name in tested if specs[name].kind == "categorical" or is_key_name(name)]
        guessed = self.decide.by_repeats(specs, {n: [_first_rows(h[n]) for h in heads] for n in labelled})
        guessed = {name: spec for name, spec in guessed.items() if name not in self.choice.wanted}
        numeric = [name for name in tested if specs[name].kind == "numeric" and name not in guessed]
        self.suspects = identifiers.likely(numeric, heads[0])
        labels = {name for name, spec in guessed.items() if spec.read_as}
        # Every row of an id is hashed. Watched as a period, a column is only sampled.
        doubtful = {
            name: "id" if self.watch and name not in labels else "period"
            for name in [*guessed, *filter(is_key_name, tested), *self.suspects]
        }
        # Very many labels look like ids at first, but for a few repeats. Read as ids, they are read twice.
        for name, spec in guessed.items():
            if spec.kind != "id" or is_key_name(name) or np.sum(heads[0][name].labels(False).tally() > 1) < 2:
                specs[name] = spec
        return specs, doubtful

    def _plan(self, specs: Specs, doubtful: Mapping[str, str] | None = None) -> Plan:
        """With `doubtful` it is the first, which does not know yet what those columns are."""
        by, watched = self.by, {}
        if self.watch:
            watched = {n: spec.watched_as for n, spec in (specs | self.flagged).items() if spec.watched_as}
            watched |= {by.column: "span"} if by and by.column and by.column not in watched else {}
        copies = self.watch and bool(by or (self.like and self.like.profile.copies))
        plan = Plan(specs, (), {**(doubtful or {}), **watched}, self.group, by, copies, census=self.census)
        names.check_width(self.places[0], plan.schema.width)
        if doubtful is not None and self._keeps_blanks:
            plan = replace(plan, blanks=tuple(plan.watched))
        if not self._keeps_contents or (self.like and plan.precisions):  # saved hashes have every digit
            return plan
        # Reading dates from text is slow, and needless where all inputs are likely to spell them alike.
        as_text = [n for n in watched if all(isinstance(head.get(n), TextCells) for head in self.heads)]
        read = [name for name in plan.converted if not (doubtful and name in self.suspects)]
        left_out = {name: kind for name, kind in watched.items() if name not in plan.converted}
        contents = hashed_contents(read, left_out, () if self._thorough else as_text)
        hashes = self.sizes.hashes * (ASKED if self.asked else SAVED if self._saving else 1)
        return replace(plan, contents=contents, hashes=int(hashes))

    @property
    def _saving(self) -> bool:
        return len(self.sources) == 1 and not self.like

    @property
    def _thorough(self) -> bool:
        """The rows' hashes decide a verdict, or are saved, or meet saved ones."""
        return self.asked or len(self.sources) == 1

    @property
    def _keeps_blanks(self) -> bool:
        """Not for a gate's periods: it forecasts each column's share of blanks, and needs no rows."""
        return bool(self.like.sample.blanks) if self.like else not (self._saving and self.choice.by)

    @property
    def _keeps_contents(self) -> bool:
        """Nor does a history of periods keep the hashes of its rows."""
        kept = bool(self.like.profile.contents) if self.like else not (self._saving and self.choice.by)
        return self.watch and kept

    def _survey(self, plan: Plan, again: bool = False) -> None:
        if again or not self.surveys or not all(found.serves(plan) for found in self.surveys):
            self.surveys = self._read(plan)

    def _read(self, plan: Plan) -> list[Survey]:
        surveys = []
        for i, place in enumerate(self.places):
            found = survey(place, self.pieces[i], plan, self.runners[i], self.sizes)
            self._check_rows(i, found.summary.rows if found else 0)
            surveys += [found] if found else []
        return surveys

    def _check_rows(self, i: int, rows: int) -> None:
        if not (rows and self.like and self.choice.by):  # one row may be all that a period has
            check_rows(self.places[i], rows, filtered=self.choice.filters[i] is not None)

    def _drawn(self, wanted: Collection[str], watched: bool) -> dict[str, list[Drawn]]:
        columns: dict[str, list[Drawn]] = {}
        for found in self.surveys:
            written = found.watched_sample.frame
            frame = written.take(slice(WATCHED_ROWS)) if watched else found.uniform(WATCHED_ROWS)
            for name, labels in zip(frame.schema.categorical, frame.labels, strict=True):
                if name in wanted:
                    columns.setdefault(name, []).append(Drawn(labels, frame.index, found.summary.rows))
        return columns

    def _clusters(self, specs: Specs) -> clusters.Clusters | None:
        """Only a test of two tables permutes rows that are all at hand."""
        if self.group or not self.watch or len(self.surveys) != 2:
            return None
        keys = [name for name, spec in specs.items() if spec.kind == "key"]
        drawn = self._drawn(keys, watched=False) | self._drawn(keys, watched=True)
        schema = self.surveys[0].plan.schema.subset({name for name, spec in specs.items() if spec.read_as})
        samples = [found.uniform(WATCHED_ROWS).select(schema) for found in self.surveys]
        return clusters.find_clusters(samples, drawn, sum(found.summary.rows for found in self.surveys))

    def _partly_blank(self, plan: Plan) -> tuple[str, ...]:
        """The watched columns that some rows have and some lack."""
        left_out = [name for name in plan.specs if name in plan.watched and name not in plan.converted]
        if self.like:
            return tuple(name for name in left_out if name in self.like.sample.blanks)
        rows = sum(found.summary.rows for found in self.surveys)
        partly = (n for n in left_out if 0 < sum(found.seen[n].present for found in self.surveys) < rows)
        return tuple(islice(partly, MAX_BLANKS)) if self._keeps_blanks else ()

    def _finish(self, plan: Plan) -> None:
        """Have the surveys hold all that the final plan needs."""
        used, small = (
            self.surveys[0].plan,
            sum(found.summary.rows for found in self.surveys) <= self.sizes.hashes,
        )
        # After a wrong guess, large tables are hashed again only where the figure matters.
        wrong = plan.contents and (used.contents, used.precisions) != (plan.contents, plan.precisions)
        self._survey(plan, again=bool(wrong) and (self._thorough or small))
        if lacking := self.surveys[0].unsampled(plan):  # columns that turned out to be watched are read alone
            more = self._read(Plan({}, watched=lacking, by=plan.by))
            self.surveys = [
                replace(a, watched_sample=a.watched_sample.beside(b.watched_sample))
                for a, b in zip(self.surveys, more, strict=True)
            ]

    def _inputs(self, specs: Specs, mismatched: list[Finding]) -> Inputs:
        reasons = {n: why for n, spec in (self.flagged | specs).items() if (why := spec.why_left_out)}
        plan = self._plan(self.decide.final(specs, self.watch))
        if not plan.converted:
            raise InputError(
                "no column is left to compare. "
                "Choose columns with --columns, or read them as labels with --categorical",
                causes=[*mismatched, *(fact("column_ignored", n, reason=why) for n, why in reasons.items())],
            )
        self._finish(plan := replace(plan, blanks=self._partly_blank(plan)))
        datasets = tuple(self._dataset(i, plan, found) for i, found in enumerate(self.surveys))
        if self._saving and not self.entity and (entity := find_entity(list(datasets[0].periods.values()))):
            self._survey(plan := replace(plan, census=Census(entity)), again=True)
            datasets = (self._dataset(0, plan, self.surveys[0]),)
        warnings = list(self.choice.warnings)
        for source, found in zip(self.sources, self.surveys, strict=True):
            warnings += [*source.warnings, *notices.reading_warnings(source.name, found, plan)]
        if self.watch and len(self.pieces) + bool(self.like) == 2:
            mismatched[:0] = mismatches.renames(mismatched, self.like, [own[0] for own in self.pieces])
        if self.group and not self.choice.group:
            warnings.append(fact("read.clusters", self.group))
            if self.group in plan.converted:  # no permutation of them can tell that
                mismatched.append(Finding("new_labels.ids", (self.group,), drift=True, measure="labels"))
        left_out = tuple(fact(f"ignored.{why}", name) for name, why in reasons.items())
        zone, beyond = self.by and self.by.zone, partial(self._beyond, plan)
        self.surveys = []  # `beyond` keeps this loader, and would keep a second copy of each sample
        return Inputs(plan.schema, datasets, left_out, tuple(warnings), tuple(mismatched), zone, beyond)

    def _dataset(self, i: int, plan: Plan, found: Survey) -> Dataset:
        name, by = self.sources[i].name, plan.by
        specs = (self.like.specs if self.like else {}) | self.flagged | plan.specs
        summary = found.final_summary(plan).with_specs(specs)
        by_period = {n: own.with_specs(specs) for n, own in found.period_summaries(plan.schema).items()}
        if by and by.column:  # files stay in the order given
            by_period = {period: by_period[period] for period in periods.oldest_first(by_period)}
        if by and i == len(self.sources) - 1 and not (by_period or by.lenient):
            raise InputError(f"--by: {by.column} is empty in {name}. Choose another column")
        if self.watch:
            # Without hashes at the right precision, the overlap is taken from the samples.
            hashed = found.plan.contents if found.plan.precisions == plan.precisions else {}
            summary, by_period = watched_summaries(
                summary, by_period, found.watched_sample, plan.watched, hashed
            )
        return Dataset(name, summary, self.runners[i], found.parts(plan), by_period)


def _first_rows(head: Cells) -> Drawn:
    labels = head.labels(False)
    return Drawn(labels, np.arange(len(labels.codes)), len(labels.codes))


def _places(inputs: list[str], options: ReadOptions) -> list[str]:
    """How messages name the inputs. Two slices of one table go by their filters."""
    if len(inputs) != 2 or inputs[0] != inputs[1]:
        return inputs
    filters = options.baseline_where, options.current_where
    return [inputs[0] + (f" where {where}" if where else "") for where in filters]
