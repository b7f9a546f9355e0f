"""How a vector column changed, if it is its norm or some clusters; and a map that shows those."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmdcli.explain.regions import EXAMPLES, POINTS, SIDES
from mmdcli.explain.views import CLEAR, CROWD, share_score
from mmdcli.facts import Draft, Fact, draft, fact, rounded
from mmdcli.findings import Finding
from mmdcli.results.comparison import ExampleRow, Region, Witness
from mmdcli.stats.clusters import Cluster, changed_clusters, cluster_map
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.summary import Summary

ROWS, CELLS = 4_096, 1 << 22  # of each table, at most
PALE = 0.25  # the dots of the map outside the clusters
CAPTIONS, CAPTION_LENGTH = 3, 200  # cells beside an example row, and their characters
ONE_SIDED = 5  # times the share in the other table, for a cluster to be new or lost
LONGER = 1.02  # the least factor that counts as another norm


class _Side(NamedTuple):
    summary: Summary
    rows: Array  # of the sample: those whose vector is whole
    vectors: Array
    lengths: Array

    @staticmethod
    def of(summary: Summary, column: str) -> "_Side":
        vectors = summary.sample.vectors[summary.schema.vector.index(column)]
        vectors = vectors[: min(ROWS, CELLS // vectors.shape[1])].astype(float)
        lengths = _lengths(vectors)
        rows = np.flatnonzero(np.isfinite(lengths))
        return _Side(summary, rows, vectors[rows], lengths[rows])


def vector_changes(
    baseline: Summary, current: Summary, column: str
) -> tuple[list[Finding], Draft[Witness] | None]:
    """The findings, clearest first, and the map if there are clusters. A mere shift gives neither."""
    sides = _Side.of(baseline, column), _Side.of(current, column)
    if min(len(side.rows) for side in sides) < CROWD:
        return [], None
    norm = _new_norm(column, *sides) or _partly_normalised(column, *sides)
    # A new norm would make every row look out of place.
    x, y = (side.vectors / side.lengths.clip(1e-300)[:, None] if norm else side.vectors for side in sides)
    findings = [norm] if norm else []
    clusters = changed_clusters(x, y, min(baseline.independent, current.independent))
    if not clusters:
        return findings, None
    findings += [_finding(column, i, cluster, sides) for i, cluster in enumerate(clusters, 1)]
    return findings, _map(column, clusters, sides, cluster_map(x, y, clusters))


def _new_norm(column: str, old: _Side, new: _Side) -> Finding | None:
    """A shift makes vectors longer too, but leaves their spread alone."""
    before, after = (float(np.median(side.lengths)) for side in (old, new))
    spreads = [float(np.median(_lengths(side.vectors - side.vectors.mean(axis=0)))) for side in (old, new)]
    if min(before, after, *spreads) == 0 or abs(growth := math.log(after / before)) < math.log(LONGER):
        return None
    score = _score(*(side.lengths > (before + after) / 2 for side in (old, new)))
    if score < CLEAR or not 0.5 < math.log(spreads[1] / spreads[0]) / growth < 2:
        return None
    gap = abs(after - before)
    return _change("norm", column, rounded(before, gap), rounded(after, gap), score / CLEAR)


def _partly_normalised(column: str, old: _Side, new: _Side) -> Finding | None:
    before, after, unshifted = (
        np.abs(lengths - 1) < LONGER - 1
        for lengths in (
            old.lengths,
            new.lengths,
            _lengths(new.vectors - new.vectors.mean(axis=0) + old.vectors.mean(axis=0)),
        )
    )
    score = _score(before, after)
    if max(before.mean(), after.mean()) < 0.9 or score < CLEAR or _score(before, unshifted) < score / 2:
        return None
    return _change("norm.unit", column, float(before.mean()), float(after.mean()), score / CLEAR)


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _score(before: Array, after: Array) -> float:
    return abs(float(share_score(before.sum(), len(before), after.sum(), len(after))))


def _change(kind: str, column: str, before: float, after: float, strength: float) -> Finding:
    figures, measure = {"before": before, "after": after}, kind.partition(".")[0]
    return Finding(
        kind,
        (column,),
        figures,
        drift=True,
        measure=measure,
        expected=before,
        observed=after,
        strength=strength,
    )


def _finding(column: str, number: int, cluster: Cluster, sides: tuple[_Side, _Side]) -> Finding:
    before, after = cluster.shares
    one_sided = max(before, after) >= ONE_SIDED * min(before, after)
    kind = (("shrunk", "grown"), ("lost", "new"))[one_sided][cluster.side]
    rows = [{"row": row, "values": cells} for row, cells in _examples(cluster, sides)]
    found = _change(f"cluster.{kind}", column, before, after, cluster.strength)
    figures = {**found.figures, "change": kind, "cluster": number, "source": SIDES[cluster.side]}
    return replace(found, figures=figures, examples={"rows": rows}, effect=abs(after - before))


def _examples(cluster: Cluster, sides: tuple[_Side, _Side]) -> list[tuple[int, dict[str, str]]]:
    """The most central rows of the table that has more here: each one's number, and its text or labels."""
    side = sides[cluster.side]
    rows = side.summary.sample.take(side.rows[cluster.members[cluster.side][:EXAMPLES]])
    profile, frames, examples = side.summary.profile, [rows], []
    if profile.drawn is not None:
        telling = [name for name, watch in profile.watched.items() if watch.kind in ("text", "id")]
        frames.insert(0, profile.drawn.select(profile.drawn.schema.subset(telling)))
    for index in rows.index.tolist():
        cells = [cell for frame in frames for cell in _cells(frame, index)]
        cells.sort(key=lambda cell: -len(cell[1].split()))  # text says more than an id does
        examples.append((index + 1, dict(cells[:CAPTIONS])))
    return examples


def _cells(frame: Frame, index: int) -> Iterator[tuple[str, str]]:
    for row in np.flatnonzero(frame.index == index)[:1]:
        for name, labels in zip(frame.schema.categorical, frame.labels, strict=True):
            if labels.codes[row] >= 0:
                yield name, labels.names[labels.codes[row]][:CAPTION_LENGTH]


def _map(column: str, clusters: list[Cluster], sides: tuple[_Side, _Side], places: Array) -> Draft[Witness]:
    """A dot's sign tells its table, and those in a cluster are strong."""
    tables, dots = np.split(places, [len(sides[0].rows)]), []
    for side, own in enumerate(tables):
        inside = np.isin(np.arange(len(own)), np.concatenate([one.members[side] for one in clusters]))
        shown = np.union1d(np.arange(min(len(own), POINTS)), np.flatnonzero(inside)[: POINTS // 2])
        dots.append(np.column_stack([own, np.where(inside, 1, PALE) * (2 * side - 1)])[shown])
    marks = [np.median(tables[one.side][one.members[one.side]], axis=0) for one in clusters]

    def region(side: int) -> Draft[Region] | None:
        for number, cluster in enumerate(clusters, 1):
            if cluster.side == side:
                return _region(fact("where.cluster", column, cluster=number), cluster, sides)
        return None

    drawn = {"points": np.vstack(dots), "clusters": np.array(marks)}
    cells = {name: tuple(map(tuple, rows.tolist())) for name, rows in drawn.items()}
    axes = fact("axis.map", column, way="first"), fact("axis.map", column, way="second")
    return draft(Witness, cells, over=region(1), under=region(0), axes=axes)


def _region(description: Fact, cluster: Cluster, sides: tuple[_Side, _Side]) -> Draft[Region]:
    examples = (draft(ExampleRow, {"values": cells}, row=row) for row, cells in _examples(cluster, sides))
    return draft(
        Region,
        description=description,
        baseline_share=cluster.shares[0],
        current_share=cluster.shares[1],
        source=SIDES[cluster.side],
        examples=tuple(examples),
    )
