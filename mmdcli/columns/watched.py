"""From a survey's sample of them to what is kept of each watched column."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from mmdcli.columns.scan import sample
from mmdcli.columns.scan.watched import WATCHED_ROWS, Exact, WatchedSample
from mmdcli.metrics.watched.agreement import agreements
from mmdcli.metrics.watched.kinds import KINDS
from mmdcli.metrics.watched.times import with_gaps
from mmdcli.metrics.watched.values import Measured, Values
from mmdcli.stats.frame import Frame, Labels, rows_by_label
from mmdcli.stats.summary import DIGEST, Summary, Sums
from mmdcli.stats.watch import EVERY_HASH, Watch


def watched_summaries(
    whole: Summary,
    periods: Mapping[str, Summary],
    watched_sample: WatchedSample,
    kinds: Mapping[str, str],
    hashed: Collection[str],
) -> tuple[Summary, dict[str, Summary]]:
    """The same summaries, with the watched columns in their profiles."""
    frame, quota = watched_sample.frame, sample.period_rows(WATCHED_ROWS, len(periods))
    rows = rows_by_label(frame.periods)
    contents = watched_sample.pile.contents(hashed) if watched_sample.pile and hashed else None
    whole = replace(whole, profile=replace(whole.profile, contents=contents))
    return _watched(whole, frame.take(slice(WATCHED_ROWS)), watched_sample.exact[None], kinds), {
        name: _watched(
            period, frame.take(rows.get(name, np.arange(0))[:quota]), watched_sample.exact[name], kinds
        )
        for name, period in periods.items()
    }


def _watched(summary: Summary, drawn: Frame, exact: Exact, kinds: Mapping[str, str]) -> Summary:
    drawn = drawn.take(np.argsort(drawn.index))
    labels, columns = dict(zip(drawn.schema.names, drawn.labels, strict=True)), {}
    for name in kinds:
        distinct = exact.distinct.get(name)
        different = len(distinct.counts) * EVERY_HASH / max(1, distinct.largest) if distinct else 0
        columns[name] = Values(Labels.concat([labels[name]]), different)
    measured = {name: KINDS[kind].measure(columns[name]) for name, kind in kinds.items()}
    watched = {
        name: _watch(kinds[name], summary.rows, exact, name, columns[name], found)
        for name, found in with_gaps(columns, measured).items()
    }
    for name in kinds if exact.copies else ():  # which is only where there are periods
        if KINDS[kinds[name]].repeats:
            ties = agreements(labels[name], drawn, summary.sample)
            watched[name] = replace(watched[name], tallies={**watched[name].tallies, **ties})
    census = exact.census and exact.census.without(exact.census.values.keys() - summary.schema.kinds.keys())
    sums = {**summary.profile.sums, **({DIGEST: Sums((), np.array([exact.digest]))} if exact.copies else {})}
    profile = replace(
        summary.profile, watched=watched, copies=exact.copies, drawn=drawn, sums=sums, census=census
    )
    return replace(summary, profile=profile)


def _watch(kind: str, rows: int, exact: Exact, name: str, values: Values, measured: Measured) -> Watch:
    missing, most = exact.missing[name], int(values.rows.max(initial=0)) * KINDS[kind].varies
    times = measured.times
    return Watch(
        kind,
        rows,
        missing,
        measured.tallies,
        measured.traits,
        exact.distinct[name] if KINDS[kind].repeats else None,
        (most * (rows - missing) / max(1, int(values.rows.sum())), most),
        None if times is None else (float(np.nanmin(times)), float(np.nanmax(times))),
    )
