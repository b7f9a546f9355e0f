"""How format 2 stores each period's watched columns. Measures go by name, so more can be added."""

from collections.abc import Sequence

import numpy as np

from mmdcli.stats.state import State
from mmdcli.stats.summary import Profile
from mmdcli.stats.watch import Contents, Distinct, Tally, Watch


def watched_state(profiles: Sequence[Profile]) -> State:
    """The values of every `Distinct` lie end to end in two arrays."""
    held: list[Distinct] = []
    ends = [0]

    def place(distinct: Distinct | None) -> State | None:
        if distinct is None:
            return None
        held.append(distinct)
        ends.append(ends[-1] + len(distinct.hashes))
        return {"start": ends[-2], "stop": ends[-1], "largest": distinct.largest}

    parts = [
        {
            "columns": {
                name: _state(w) | {"distinct": place(w.distinct)} for name, w in profile.watched.items()
            },
            "copies": place(profile.copies),
            "contents": (own := profile.contents) and vars(own) | {"values": place(own.values)},
        }
        for profile in profiles
    ]
    return {
        "parts": parts,
        "hashes": np.concatenate([np.zeros(0, np.uint64), *(distinct.hashes for distinct in held)]),
        "counts": np.concatenate([np.zeros(0, np.int64), *(distinct.counts for distinct in held)]),
    }


def watched_part(state: State | None, part: int) -> tuple[dict[str, Watch], Distinct | None, Contents | None]:
    """A profile's `watched`, `copies` and `contents`."""
    if state is None:
        return {}, None, None

    def distinct(place: State | None) -> Distinct | None:
        if place is None:
            return None
        rows = slice(place["start"], place["stop"])
        return Distinct(state["hashes"][rows], state["counts"][rows], place["largest"])

    own = state["parts"][part]
    columns = {name: _watch(column, distinct(column["distinct"])) for name, column in own["columns"].items()}
    contents = None
    if (rows := own.get("contents")) and (values := distinct(rows["values"])):
        contents = Contents(tuple(rows["columns"]), values, rows["drawn"])
    return columns, distinct(own["copies"]), contents


def _state(watch: Watch) -> State:
    return {
        "kind": watch.kind,
        "rows": watch.rows,
        "missing": watch.missing,
        "measures": {
            name: {"rows": t.rows, "units": t.units, "counts": dict(t.counts), "unlisted": t.unlisted}
            for name, t in watch.tallies.items()
        },
        "traits": sorted(watch.traits),
        "commonest": watch.commonest,
        "span": watch.span,
    }


def _watch(state: State, distinct: Distinct | None) -> Watch:
    return Watch(
        state["kind"],
        state["rows"],
        state["missing"],
        {n: Tally(t["rows"], t["units"], t["counts"], t["unlisted"]) for n, t in state["measures"].items()},
        frozenset(state["traits"]),
        distinct,
        tuple(state["commonest"]),
        state["span"] and tuple(state["span"]),
    )
