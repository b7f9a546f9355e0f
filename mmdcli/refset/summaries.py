"""The `table` section of format 2: the summary of each period, or of the whole table, laid end to end.

However many periods and columns there are, the arrays are few, and each label is written once.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import numpy as np

from mmdcli.refset.watched import watched_part, watched_state
from mmdcli.stats.frame import Array, Frame, Labels, Schema
from mmdcli.stats.state import State
from mmdcli.stats.summary import Profile, Summary


def table_state(parts: Sequence[Summary]) -> State:
    schema, samples, profiles = parts[0].schema, [p.sample for p in parts], [p.profile for p in parts]
    groups = [sample.groups for sample in samples if sample.groups is not None]
    counts = [column for profile in profiles for column in profile.labels]
    known: dict[str, int] = {}

    def positions(lists: Sequence[Iterable[str]]) -> State:
        return _ragged([[known.setdefault(label, len(known)) for label in labels] for labels in lists])

    return {
        "numeric": schema.numeric,
        "categorical": schema.categorical,
        "vector": schema.vector,
        "rows": [part.rows for part in parts],
        "sample": {
            "rows": [len(sample) for sample in samples],
            "numbers": np.hstack([sample.numbers for sample in samples]),
            "codes": np.hstack([_codes(sample) for sample in samples]),
            "labels": positions([column.names for sample in samples for column in sample.labels]),
            "vectors": [np.vstack(column) for column in zip(*(s.vectors for s in samples), strict=True)],
            "index": np.hstack([sample.index for sample in samples]),
            "groups": np.hstack(groups) if groups else None,
            "blanks": dict(samples[0].blanks) if len(parts) == 1 else {},
        },
        "profile": {
            "missing": np.array([profile.missing for profile in profiles]),
            "infinite": np.array([profile.infinite for profile in profiles]),
            "low": np.array([profile.low for profile in profiles]),
            "high": np.array([profile.high for profile in profiles]),
            "labels": positions(counts),
            "counts": np.fromiter(chain.from_iterable(column.values() for column in counts), np.int64),
        },
        "labels": list(known),
        "watched": watched_state(profiles),
    }


def table_parts(state: State) -> list[Summary]:
    sample, profile, labels = state["sample"], state["profile"], np.array(state["labels"], object)
    widths = tuple(vector.shape[1] for vector in sample["vectors"])
    schema = Schema(tuple(state["numeric"]), tuple(state["categorical"]), tuple(state["vector"]), widths)
    sampled = _lists(labels[sample["labels"]["items"]], sample["labels"]["lengths"])
    counted = _lists(labels[profile["labels"]["items"]], profile["labels"]["lengths"])
    counts = _lists(profile["counts"], profile["labels"]["lengths"])
    parts = []
    for i, rows in enumerate(_slices(sample["rows"])):
        frame = Frame(
            schema,
            sample["numbers"][:, rows],
            tuple(Labels(codes[rows], tuple(next(sampled))) for codes in sample["codes"]),
            tuple(vector[rows] for vector in sample["vectors"]),
            sample["index"][rows],
            None if sample["groups"] is None else sample["groups"][rows],
            blanks=sample.get("blanks", {}),
        )
        tallies = tuple(dict(zip(n, next(counts), strict=True)) for n in islice(counted, len(frame.labels)))
        missing, infinite, low, high = (profile[name][i] for name in ("missing", "infinite", "low", "high"))
        watched = watched_part(state.get("watched"), i)
        parts.append(
            Summary(state["rows"][i], frame, Profile(missing, infinite, low, high, tallies, *watched))
        )
    return parts


def _codes(sample: Frame) -> Array:
    return np.array([column.codes for column in sample.labels], np.int32).reshape(-1, len(sample))


def _ragged(lists: Sequence[Sequence[int]]) -> State:
    items = np.fromiter(chain.from_iterable(lists), np.int32)
    return {"items": items, "lengths": np.fromiter(map(len, lists), np.int32)}


def _lists(items: Array, lengths: Array) -> Iterator[list]:
    return (items[span].tolist() for span in _slices(lengths.tolist()))


def _slices(lengths: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *lengths]).tolist())]
