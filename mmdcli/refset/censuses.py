"""The censuses of a history's periods: where each falls, how much of it is kept, and how it is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mmdcli.metrics.panels import find_entity, sampled_census
from mmdcli.refset.calendar import Calendar
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Array
from mmdcli.stats.state import State
from mmdcli.stats.summary import Summary

WITH_VALUES, WITH_ROSTER = 3, 17  # the newest periods, which the next is held against
OLDER_ENTITIES = 32_768  # in all other periods together. They serve after a long run of alerts


def placed(periods: Mapping[str, Summary]) -> dict[str, Summary]:
    if not any(period.profile.census for period in periods.values()):
        return dict(periods)
    calendar = Calendar.of(list(periods))
    return {
        name: own.at(calendar.position(name) if calendar.unit else t)
        for t, (name, own) in enumerate(periods.items())
    }


def with_censuses(periods: Mapping[str, Summary]) -> dict[str, Summary]:
    """For a file from before they were taken."""
    entity = find_entity(list(periods.values()))
    return {
        name: own.with_census(sampled_census(entity, own)) if entity else own for name, own in periods.items()
    }


def thinned_census(census: Census | None, age: int, periods: int) -> Census | None:
    """`age` counts the periods after its own."""
    if not census or age < WITH_VALUES:
        return census
    census = replace(census, values={}, totals={}, subtotals=())
    if age < WITH_ROSTER:
        return census
    largest = census.limit(max(32, OLDER_ENTITIES // periods))
    return replace(census.take(census.hashes <= np.uint64(largest)), largest=largest)


def censuses_state(censuses: Sequence[Census | None]) -> State | None:
    """Their rows lie end to end, and each name is written once."""
    if not (taken := [own for own in censuses if own is not None]):
        return None
    hashes, first, rows = np.unique(
        np.hstack([own.hashes for own in taken]), return_index=True, return_inverse=True
    )
    return {
        "hashes": hashes,
        "names": np.hstack([own.names for own in taken])[first].tolist(),
        "rows": rows.astype(np.int32),
        "ends": np.cumsum([len(own or ()) for own in censuses]),
        "subtotals": [
            censuses_state([own.subtotals[i] if own and own.subtotals else None for own in censuses])
            for i in range(max(len(own.subtotals) for own in taken))
        ],
        "parts": [
            None
            if own is None
            else {
                "entity": own.entity,
                "largest": own.largest,
                "totals": dict(own.totals),
                "columns": list(own.values),
                "values": np.array(list(own.values.values())) if own.values else [],
                "blanks": {name: _packed(flags) for name, flags in own.blanks.items()},
            }
            for own in censuses
        ],
    }


def _packed(flags: Array) -> str:
    return np.packbits(flags).tobytes().rstrip(b"\0").hex()


def _unpacked(digits: str, rows: int) -> Array:
    return np.unpackbits(np.frombuffer(bytes.fromhex(digits) + b"\0", np.uint8), count=rows).astype(bool)


def restored_censuses(state: State | None, periods: int) -> list[Census | None]:
    if state is None:
        return [None] * periods
    names, spans = np.array(state["names"], object), pairwise([0, *state["ends"].tolist()])
    by_key = [restored_censuses(own, periods) for own in state["subtotals"]]
    return [
        own
        and Census(
            tuple(own["entity"]),
            hashes=state["hashes"][rows := state["rows"][slice(*span)]],
            names=names[rows],
            values=dict(zip(own["columns"], own["values"], strict=True)),
            totals=own["totals"],
            blanks={name: _unpacked(digits, len(rows)) for name, digits in own["blanks"].items()},
            subtotals=tuple(filter(None, (key[t] for key in by_key))),
            largest=own["largest"],
        )
        for t, (own, span) in enumerate(zip(state["parts"], spans, strict=True))
    ]
