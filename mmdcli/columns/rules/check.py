"""Check rules and keys in a pass of their own, over every row of just the columns that they name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import methodcaller, or_
from typing import NamedTuple

import numpy as np

from mmdcli.columns.rules.keys import KeyCounter, Keys
from mmdcli.columns.scan.parts import Block, Piece
from mmdcli.columns.scan.plan import Plan
from mmdcli.errors import InputError
from mmdcli.records import record
from mmdcli.sources import names
from mmdcli.sources.cells import arrow
from mmdcli.sources.cells.typed import Cells
from mmdcli.sources.execution.runner import Job, Runner, merged
from mmdcli.sources.filter import expression
from mmdcli.sources.filter.where import Filter
from mmdcli.sources.source import Source
from mmdcli.stats.frame import Array
from mmdcli.stats.rules import Checked, Offender, Rules

EXAMPLES = 3
FILE_SPAN = 1 << 40  # a row's place is its file's number times this, plus its row in that file
Example = tuple[int, tuple[str | None, ...]]  # a place and its cells


class RuleCount(NamedTuple):
    rows: int
    offending: int
    missing: int
    examples: list[Example]  # of a rule's offending rows, or of a key's incomplete ones


@record
class RuleChecker:
    """An input as it is stored, before any column is left out or given a kind."""

    source: Source
    pieces: Sequence[Piece]
    runner: Runner
    expected: Sequence[str]  # the baseline's columns

    def check(self, rules: Rules, saved: Rules) -> tuple[Checked, ...]:
        """`saved` are those of them that the baseline holds. Keys are counted here, whatever the runner."""
        nodes = [expression.parse(text, "--rule") for text in rules.rule]
        asked = [
            ("rule", text, expression.columns_of(node)) for text, node in zip(rules.rule, nodes, strict=True)
        ]
        asked += [("key", ", ".join(key), list(key)) for key in rules.key]
        were_saved = [*(text in saved.rule for text in rules.rule), *(key in saved.key for key in rules.key)]
        checks = [self._resolved(*item, was_saved) for item, was_saved in zip(asked, were_saved, strict=True)]
        counters, tests = {}, {}
        for i, (check, columns) in enumerate(checks):
            if check.absent is None and check.kind == "rule":
                tests[i] = partial(_rule_tally, check, Filter(nodes[i], columns))
            elif check.absent is None:
                counters[i] = KeyCounter(self.pieces[0].sizes.key_bytes // len(rules.key))
                tests[i] = partial(_key_tally, check, counters[i])
        found = [check for check, _ in checks]
        wanted = tuple(dict.fromkeys(name for i in tests for name in found[i].columns))
        for i, tally in self._tallies(wanted, tests, self.runner.local if counters else self.runner).items():
            examples = tuple(self._offender(*example) for example in tally.examples)
            check = replace(found[i], rows=tally.rows, offending=tally.offending, missing=tally.missing)
            found[i] = (
                self._with_repeats(replace(check, gaps=examples), counters[i])
                if i in counters
                else replace(check, offenders=examples)
            )
        return tuple(found)

    def _resolved(
        self, kind: str, text: str, written: list[str], was_saved: bool
    ) -> tuple[Checked, dict[str, str]]:
        """A column that has gone fails the rule. One that nobody ever had is a slip."""
        held, columns = self.source.columns, {}
        for name in written:
            gone = name if was_saved else names.exact(name, self.expected)
            if gone and names.exact(name, held) is None:
                return Checked(kind, text, (gone,), absent=gone), {}
            try:
                columns[name] = names.find(f"--{kind}", name, held, self.source.name)
            except InputError as error:
                raise InputError(
                    f"{error} Text goes in single quotes." if kind == "rule" else str(error)
                ) from None
        return Checked(kind, text, tuple(dict.fromkeys(columns.values()))), columns

    def _tallies(
        self, columns: tuple[str, ...], tests: Mapping[int, Callable], runner: Runner
    ) -> dict[int, RuleCount]:
        numbers = {id(member): number for number, member in enumerate(self.source.members)}
        parts = [(piece, numbers[id(piece.member)]) for piece in self.pieces] if tests else []
        job = Job(partial(_blocks, Plan({}, columns)), methodcaller("tallies", tests), _merge)
        return merged(job, runner.run(job, parts, f"Checking the rules on {self.source.name}", None)) or {}

    def _with_repeats(self, check: Checked, counter: KeyCounter) -> Checked:
        count, earliest = 0, []
        for keys in counter.repeated():
            count += int(keys.rows.sum()) - len(keys.rows)
            earliest += [
                (int(keys.second[i]), int(keys.first[i]), tuple(keys.cells(i, len(check.columns))))
                for i in np.argsort(keys.second)[:EXAMPLES]
            ]
            earliest = sorted(earliest)[:EXAMPLES]
        offenders = tuple(
            self._offender(second, cells)._replace(repeats=self._offender(first, cells))
            for second, first, cells in earliest
        )
        return replace(check, offending=count, offenders=offenders)

    def _offender(self, place: int, cells: tuple[str | None, ...]) -> Offender:
        members, (number, row) = self.source.members, divmod(place, FILE_SPAN)
        return Offender(row + 1, members[number].table.name if len(members) > 1 else None, cells)


@record
class _Placed:
    block: Block
    file: int

    def __len__(self) -> int:
        return len(self.block)

    @property
    def places(self) -> Array:
        return self.block.rows + self.file * FILE_SPAN

    def tallies(self, tests: Mapping[int, Callable]) -> dict[int, RuleCount]:
        cells = self.block.cells()
        return {i: test(self, cells) for i, test in tests.items()}

    def examples(self, columns: Sequence[str], flags: Array) -> list[Example]:
        if not len(rows := np.flatnonzero(flags)[:EXAMPLES]):
            return []
        cells = self.block.piece.cells({name: arrow.take(self.block.columns[name], rows) for name in columns})
        labels = [column.labels() for column in cells.values()]
        values = [[(*column.names, None)[code] for code in column.codes] for column in labels]
        return list(zip(self.places[rows].tolist(), zip(*values, strict=True), strict=True))


def _blocks(plan: Plan, part: tuple[Piece, int]) -> Iterator[_Placed]:
    return (_Placed(block, part[1]) for block in part[0].blocks(plan))


def _rule_tally(check: Checked, rule: Filter, block: _Placed, cells: Mapping[str, Cells]) -> RuleCount:
    try:
        holds, fails = rule.answer(cells)
    except InputError as error:
        raise error.at(f"--rule {check.text!r}") from error
    undecided = int((~holds & ~fails).sum())
    return RuleCount(len(block), int(fails.sum()), undecided, block.examples(check.columns, fails))


def _key_tally(check: Checked, counter: KeyCounter, block: _Placed, cells: Mapping[str, Cells]) -> RuleCount:
    columns = [cells[name] for name in check.columns]
    missing = reduce(or_, (column.missing() for column in columns))
    counter.add(Keys.of(columns, np.flatnonzero(~missing), block.places))
    return RuleCount(len(block), 0, int(missing.sum()), block.examples(check.columns, missing))


def _merge(earlier: dict[int, RuleCount], later: dict[int, RuleCount]) -> dict[int, RuleCount]:
    def both(a: RuleCount, b: RuleCount) -> RuleCount:
        examples = (a.examples + b.examples)[:EXAMPLES]
        return RuleCount(a.rows + b.rows, a.offending + b.offending, a.missing + b.missing, examples)

    return {i: both(tally, later[i]) for i, tally in earlier.items()}
