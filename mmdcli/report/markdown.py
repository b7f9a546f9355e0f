"""GitHub-flavoured Markdown, for a job summary or a comment."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from mmdcli.report import sections, text
from mmdcli.report.sections import Grid
from mmdcli.results.base import Result, Statistic
from mmdcli.results.comparison import Comparison
from mmdcli.results.ranking import Ranking
from mmdcli.results.refset import RefsetDescription
from mmdcli.results.run import Run
from mmdcli.results.score import BandwidthChoice, Score, ScoreMatrix

_MOST = 50  # rows of a table or items of a list: a job summary may not pass 1 MB
_LONGEST = 500

# GitHub finds emoji codes, mentions, issue numbers, links and formulas after it has undone
# backslashes, so only a code span keeps them as text.
_WORD = re.compile(r"([\w:+@#$./-]+)")
_LIVE = re.compile(r":[\w+-]+:|@\w|#\d|://|www\.|\$", re.IGNORECASE)
_SPECIAL = re.compile(r"[\\`*\[\]<>|~&#]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?!\d)))")
_EDGE_SPACE = re.compile(r"^\s|\s$")


def escape(raw: str) -> str:
    """Markdown that shows `raw` as it is, in a paragraph, a heading, a list item or a table cell."""
    pieces = _WORD.split(text.shorten(text.printable(raw), _LONGEST))
    line = "".join(
        f"`{piece}`" if _LIVE.search(piece) else _SPECIAL.sub(r"\\\g<0>", piece) for piece in pieces
    )
    return _EDGE_SPACE.sub(lambda space: f"&#{ord(space[0])};", _BLOCK_START.sub(r"\1\\", line))


def render(result: Result) -> str:
    blocks = [
        *_BODIES[type(result)](result),
        *_bullets("Warnings", map(escape, result.warnings), len(result.warnings), "warning"),
        *_table(sections.ignored(result, _MOST)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _comparison(result: Comparison) -> list[str]:
    causes = sections.causes(result.findings)
    findings = (
        escape(lead.message)
        + " **(drift)**" * lead.drift
        + "".join(f"\n  - {escape(e.message)}" for e in echoes)
        for lead, echoes in causes
    )
    blocks = [
        f"## {sections.verdict(result)}",
        escape(result.reason),
        sections.overruled(result),
        _list(
            map(escape, (sections.compared(result), sections.decided_by(result), sections.figures(result)))
        ),
        escape(sections.when(result)),
        *_bullets("Notes", (escape(note.message) for note in result.notes), len(result.notes), "note"),
        *_bullets("Findings", findings, len(causes), "finding"),
        # An indented block is code whatever it holds, where a fence could be closed by a column's name.
        *(f"{purpose}\n\n    {line}" for purpose, line in sections.commands(result)),
        *_table(sections.periods(result, _MOST)),
        *_table(sections.rules(result)),
        *_table(sections.paired(result, _MOST)),
        *_table(sections.equivalence(result, _MOST)),
        *(block for table in sections.where_tables(result, _MOST) for block in _table(table)),
        *_table(sections.columns(result.columns[:_MOST])),
        sections.more_columns(result.columns[_MOST:]),
        *_table(sections.families(result)),
    ]
    for heading, region in sections.regions(result.witness) if result.drift else ():
        examples = sections.examples(heading, region)
        blocks += _table(examples) or [f"### {escape(examples.title)}"]
    return blocks + _bound(result)


def _run(result: Run) -> list[str]:
    blocks = [f"## {sections.jobs_title(result)}", *_table(sections.jobs(result))]
    for job in sections.worst_first(result)[:_MOST]:
        if findings := sections.job_findings(job, 10):
            blocks += [f"### {escape(job.name)}", _list(map(escape, findings))]
    return blocks


def _score(result: Score) -> list[str]:
    facts = sections.inputs(result, result.names, result.rows), sections.method(result)
    note = sections.NEGATIVE if result.mmd2 < 0 else ""
    return [f"## {sections.score_title(result)}", _list(map(escape, facts)), note, *_bound(result)]


def _ranking(result: Ranking) -> list[str]:
    facts = [*sections.ranking_remarks(result, _MOST), sections.ranking_method(result)]
    tables = (block for table in sections.ranking_tables(result, _MOST) for block in _table(table))
    return [f"## {escape(sections.ranking_title(result))}", _list(map(escape, facts)), *tables]


def _bound(result: Statistic) -> list[str]:
    return [*_table(sections.bound(result, result.bound)), sections.quantity(result)] if result.bound else []


def _matrix(result: ScoreMatrix) -> list[str]:
    facts = [sections.method(result), *sections.extremes(result)]
    table = _table(sections.matrix(result, _MOST))
    return [
        f"## {sections.matrix_title(result)}",
        _list(map(escape, facts)),
        sections.quantity(result),
        *table,
    ]


def _bandwidth(result: BandwidthChoice) -> list[str]:
    facts = sections.inputs(result, result.names, result.rows), sections.bandwidth_method(result)
    head = [f"## {sections.bandwidth_title(result)}", _list(map(escape, facts)), escape(result.advice or "")]
    return head + _table(sections.sweep(result))


def _refset(result: RefsetDescription) -> list[str]:
    blocks = [
        f"## {sections.refset_title(result)}",
        _list(map(escape, sections.refset_facts(result))),
        sections.refset_notice(result),
        *_table(sections.saved_columns(result, _MOST)),
        *_table(sections.saved_rules(result)),
        *_table(sections.suggested_rules(result)),
    ]
    blocks += _table(sections.mutes(result)) + _table(sections.log(result, _MOST))
    blocks += _table(sections.incidents(result, _MOST))
    if result.backtest:
        backtest = sections.backtest(result, _MOST)
        blocks += _table(backtest) or [f"### {backtest.title}", escape(backtest.note)]
    return blocks


_BODIES: dict[type, Callable[..., list[str]]] = {
    Comparison: _comparison,
    Run: _run,
    Score: _score,
    Ranking: _ranking,
    ScoreMatrix: _matrix,
    BandwidthChoice: _bandwidth,
    RefsetDescription: _refset,
}


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _bullets(title: str, items: Iterable[str], total: int, noun: str) -> list[str]:
    return [f"### {title}", _list(islice(items, _MOST)), sections.more(total - _MOST, noun)] if total else []


def _table(table: Grid) -> list[str]:
    if not table.rows:
        return []
    header, *body = (f"| {' | '.join(map(escape, row))} |" for row in (table.headers, *table.rows))
    rule = f"| {' | '.join('---' if side == '<' else '---:' for side in table.align)} |"
    return [f"### {escape(table.title)}", "\n".join([header, rule, *body]), escape(table.note)]
