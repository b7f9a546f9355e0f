"""An input that has been surveyed, and can be read again as frames."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from typing import TypeVar

import numpy as np

from mmdcli.columns.stored import Stored
from mmdcli.facts import Fact
from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.sources.execution.runner import Job, Runner, ThreadRunner, merged
from mmdcli.sources.options import Sizes
from mmdcli.stats.frame import Frame, Schema
from mmdcli.stats.rules import Checked, Rules
from mmdcli.stats.seeds import generator
from mmdcli.stats.summary import Span, Summary

T = TypeVar("T")
Part = Callable[[], Iterator[Frame]]
"""Reads one piece of an input: the columns in use, each row with its position in the whole input. Pickles."""


@record
class Dataset:
    name: str
    summary: Summary
    runner: Runner
    parts: tuple[Part, ...] = ()  # not needed when the sample holds every row
    periods: dict[str, Summary] = field(default_factory=dict)  # under --by, oldest first

    @staticmethod
    def held(name: str, frame: Frame, seed: int, runner: Runner | None = None) -> "Dataset":
        """Rows that are in memory already, such as a saved baseline's sample."""
        renumbered = replace(frame, index=np.arange(len(frame)))
        return Dataset(name, Summary.of(renumbered, generator(seed, "held")), runner or ThreadRunner())

    @property
    def rows(self) -> int:
        return self.summary.rows

    def fold(
        self, summarise: Callable[[Frame], T], merge: Callable[[T, T], T], stage: str = "Comparing"
    ) -> T:
        """One pass over every row. Both functions must pickle."""
        if self.summary.whole:
            job, step = Job(iter, summarise, merge), Sizes(block=8_192).block_rows(self.summary.schema.width)
            blocks = [self.summary.sample.take(slice(i, i + step)) for i in range(0, self.rows, step)]
            total = merged(job, self.runner.local.run(job, [blocks], stage, self.rows))
        else:
            job = Job(operator.call, summarise, merge)
            total = merged(job, self.runner.run(job, self.parts, f"{stage} {self.name}", self.rows))
        assert total is not None, "an input without rows is refused when it is loaded"
        return total

    def frame(self) -> Frame:
        """Every row in memory, in the order of the input."""
        if self.summary.whole:
            return self.summary.sample.take(np.argsort(self.summary.sample.index))
        return Frame.concat([frame for part in self.parts for frame in part()])


@record
class Inputs:
    """Several inputs, read under one schema."""

    schema: Schema
    datasets: tuple[Dataset, ...]
    left_out: tuple[Fact, ...] = ()  # for each such column, why
    warnings: tuple[Fact, ...] = ()
    mismatches: tuple[Finding, ...] = ()  # columns on one side only, of two kinds, or of all new ids
    zone: str | None = None  # in which the periods were cut
    # Reads the input again, for the periods' rows that have none of these times and hashes.
    beyond: Callable[[Sequence[Span], Sequence[int]], dict[str, Summary]] = field(
        default=lambda times, hashes: {}, repr=False
    )
    # Reads the last input again, to check rules; the second argument is those of them that were saved.
    check: Callable[[Rules, Rules], tuple[Checked, ...]] = field(default=lambda rules, saved: (), repr=False)
    stored: tuple[Stored, ...] = field(default=(), repr=False)  # for a pass over two inputs together
