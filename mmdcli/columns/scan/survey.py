"""The first pass over an input: row counts, what each column holds, the exact profile and the samples."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from mmdcli.columns.dataset import Part
from mmdcli.columns.scan import sample
from mmdcli.columns.scan.parts import Block, Piece, read_again, read_spooled
from mmdcli.columns.scan.plan import Plan
from mmdcli.columns.scan.sample import Sample
from mmdcli.columns.scan.watched import WatchedSample, whole_row_hashes
from mmdcli.errors import InputError
from mmdcli.facts import Fact
from mmdcli.metrics.table import Meter
from mmdcli.metrics.watched.kinds import KINDS
from mmdcli.records import record
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.seen import Seen
from mmdcli.sources.execution.runner import Job, Runner
from mmdcli.sources.options import Sizes
from mmdcli.sources.spool import Place, Spool
from mmdcli.stats.frame import Array, Frame, Labels, Schema, rows_by_label
from mmdcli.stats.summary import MAX_PERIODS, Profile, Summary

T = TypeVar("T")
MAX_WARNINGS = 3  # from the files of one input
Places = tuple[Place, ...] | None  # of one frame


@record
class Count:
    rows: int
    profile: Profile

    @staticmethod
    def of(frame: Frame, times: Array | None = None) -> "Count":
        profile = replace(Profile.of(frame), sums=Meter.for_two_samples(frame).sums(frame))
        if times is not None:
            profile = replace(profile, times=(float(times.min()), float(times.max())))
        return Count(len(frame), profile)

    def merge(self, other: "Count") -> "Count":
        return Count(self.rows + other.rows, self.profile.merge(other.profile))


@record
class SurveyState:
    """The summary of a block, a part or a whole input."""

    count: Count
    seen: dict[str, Seen]
    periods: dict[str, Count]
    sample: Sample
    watched_sample: WatchedSample
    blank_rows: int
    warnings: tuple[Fact, ...]
    places: tuple[Places, ...]  # of its frames in the spool

    def merge(self, other: "SurveyState") -> "SurveyState":
        periods = _merged(self.periods, other.periods, Count.merge)
        _check_periods(len(periods))
        return SurveyState(
            self.count.merge(other.count),
            _merged(self.seen, other.seen, Seen.merge),
            periods,
            self.sample.merge(other.sample),
            self.watched_sample.merge(other.watched_sample),
            self.blank_rows + other.blank_rows,
            (self.warnings + other.warnings)[:MAX_WARNINGS],
            self.places + other.places,
        )


@record
class Survey:
    plan: Plan
    summary: Summary  # its sample is larger than it need be: by a margin, and by the periods' rows
    sample_size: int  # this many of the sample's first rows are uniform
    seen: dict[str, Seen]
    periods: dict[str, Count]
    watched_sample: WatchedSample
    blank_rows: int
    warnings: tuple[Fact, ...]
    pieces: list[tuple[Piece, int, tuple[Places, ...]]]  # each with the rows before it
    spool: Spool | None
    sizes: Sizes

    def uniform(self, rows: int) -> Frame:
        return self.summary.sample.take(slice(min(rows, self.sample_size)))

    def serves(self, plan: Plan) -> bool:
        """Has it read these columns in this way, and sampled enough rows?"""
        enough = self.sample_size >= min(self.summary.rows, self.sizes.sample_rows(plan.schema))
        own = self.plan.converted
        read = all(n in own and own[n].conversion == spec.conversion for n, spec in plan.converted.items())
        return enough and read and plan.group == self.plan.group and set(plan.blanks) <= set(self.plan.blanks)

    def unsampled(self, plan: Plan) -> dict[str, str]:
        """The plan's watched columns of which it has too little."""
        exact = self.watched_sample.exact[None]
        return {
            name: kind
            for name, kind in plan.watched.items()
            if name not in (exact.distinct if KINDS[kind].repeats else exact.missing)
        }

    def final_summary(self, plan: Plan) -> Summary:
        rows = _compact(self.uniform(self.sizes.sample_rows(plan.schema)))
        rows = replace(rows, blanks={name: rows.blanks[name] for name in plan.blanks})
        return replace(self.summary, sample=rows).select(plan.schema)

    def period_summaries(self, schema: Schema) -> dict[str, Summary]:
        frame, quota = (
            self.summary.sample,
            sample.period_rows(self.sizes.sample_rows(schema), len(self.periods)),
        )
        rows = rows_by_label(frame.periods)
        return {
            name: Summary(count.rows, _compact(frame.take(rows[name][:quota])), count.profile).select(schema)
            for name, count in self.periods.items()
        }

    def parts(self, plan: Plan) -> tuple[Part, ...]:
        parts: list[Part] = []
        for piece, offset, places in self.pieces:
            spooled = [place for place in places if place is not None]
            if self.spool and len(spooled) == len(places):
                parts.append(
                    partial(
                        read_spooled,
                        self.spool,
                        spooled,
                        plan.schema,
                        offset,
                        self.sizes.block_rows(plan.schema.width),
                    )
                )
            else:
                parts.append(partial(read_again, piece, plan, offset))
        return tuple(parts)


def survey(name: str, pieces: Sequence[Piece], plan: Plan, runner: Runner, sizes: Sizes) -> Survey | None:
    """None if there is no row."""
    size = sizes.surveyed_rows(plan.schema)
    counted = all(piece.rows is not None and piece.where is None for piece in pieces)
    rows = sum(piece.rows or 0 for piece in pieces) if counted else None
    spool = None
    if not runner.remote and _worth_spooling(pieces, plan.schema, sizes):
        with suppress(OSError):
            spool = Spool()
    job = Job(
        partial(Piece.blocks, plan=plan), partial(_tally, plan, size, rows or 0, spool), SurveyState.merge
    )
    total, placed = None, []
    for tally, piece in zip(runner.run(job, pieces, f"Reading {name}", rows), pieces, strict=True):
        if tally is not None:
            offset = total.count.rows if total else 0
            placed.append((piece, offset, tally.places))
            watched_sample = replace(tally.watched_sample, sample=tally.watched_sample.sample.shifted(offset))
            tally = replace(
                tally, sample=tally.sample.shifted(offset), watched_sample=watched_sample, places=()
            )
            total = total.merge(tally) if total else tally
    if total is None:
        return None
    arrow.release_unused()  # the threads' heaps keep hundreds of megabytes of a wide table's blocks
    summary = Summary(total.count.rows, total.sample.thinned().frames[0], total.count.profile)
    watched_sample = replace(total.watched_sample, sample=total.watched_sample.sample.thinned())
    return Survey(
        plan,
        summary,
        size,
        total.seen,
        total.periods,
        watched_sample,
        total.blank_rows,
        total.warnings,
        placed,
        spool,
        sizes,
    )


def _worth_spooling(pieces: Sequence[Piece], schema: Schema, sizes: Sizes) -> bool:
    """Text is parsed only once. So is a packed input that outgrows its sample, unless it is very large."""
    packed = sum(piece.rows or 0 for piece in pieces if piece.member.table.packed)
    fits = packed * schema.width <= sizes.spooled_values
    return any(piece.rows is None for piece in pieces) or (packed > sizes.sample_rows(schema) and fits)


def _tally(plan: Plan, size: int, total_rows: int, spool: Spool | None, block: Block) -> SurveyState:
    written, keys, file = block.cells(), block.keys(), block.piece.file
    cells = plan.unmarked(written)
    frame, times = plan.frame_and_times(cells, block.index(), keys, block.piece.period)
    if plan.by and plan.by.held and frame.periods:
        held = np.isin(whole_row_hashes(plan, written, frame, {}), np.array(plan.by.held, np.uint64))
        frame = replace(frame, periods=Labels(np.where(held, -1, frame.periods.codes), frame.periods.names))
    at_least = max(total_rows, block.start + len(block))
    periods = rows_by_label(frame.periods)
    _check_periods(len(periods))
    rows = np.arange(len(frame)) if periods else sample.candidates(keys, size, at_least)
    drawn = Sample(size, (frame if len(rows) == len(frame) else frame.take(rows),), (keys[rows],))
    place = None
    if spool is not None and (block.piece.rows is None or block.piece.member.table.packed):
        with suppress(OSError):  # with no room on disk, the file is parsed again instead
            place = spool.dump(frame)
    return SurveyState(
        Count.of(frame),
        {name: column.seen(file) for name, column in cells.items()},
        {name: Count.of(frame.take(rows), times[rows]) for name, rows in periods.items()},
        drawn,
        WatchedSample.of(plan, block, written, keys, frame, at_least),
        block.blank_rows,
        block.warnings,
        (place,),
    )


def _compact(frame: Frame) -> Frame:
    """A contiguous copy, without the labels that it does not use."""
    return Frame.concat([frame])


def _merged(a: dict[str, T], b: dict[str, T], merge: Callable[[T, T], T]) -> dict[str, T]:
    return a | {name: merge(a[name], value) if name in a else value for name, value in b.items()}


def _check_periods(periods: int) -> None:
    if periods > MAX_PERIODS:
        raise InputError(
            f"--by gives more than the limit of {MAX_PERIODS:,} periods. "
            "Choose a longer one, such as COLUMN:day or COLUMN:week, or fewer rows with --where"
        )
