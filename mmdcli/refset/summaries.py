"""The `table` section of format 2: the summary of each period, or of the whole table, laid end to end.

However many periods and columns there are, the arrays are few, and each label is written once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, islice, pairwise

import numpy as np

from mmdcli.refset.watched import watched_part, watched_state
from mmdcli.stats.frame import Array, Frame, Labels, Schema
from mmdcli.stats.specs import WATCHED_AS, ColumnSpec, Specs
from mmdcli.stats.state import State
from mmdcli.stats.summary import PRESENT, Profile, Summary, Sums, added, pooled_specs

SPEC_FIELDS = ("kind", "role", "watched_as", "width", "source", "marked", "narrowest", "keep_na", "truth")
OLD_REASONS = {  # files without specs say why a column was left out in these words, which are frozen
    "an identifier: nearly every row has its own value": ("id", "watched"),
    "a key: its values name rows that belong together": ("key", "watched"),
    "free text": ("text", "watched"),
    "dates or times": ("dates", "watched"),
    "a nested type": ("nested", "watched"),
    "lists of different lengths": ("ragged", "watched"),
    "it names the groups of --group": ("", "group"),
    "it names the periods of --by": ("", "by"),
}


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
        "columns": {
            name: {field: getattr(spec, field) for field in SPEC_FIELDS}
            for name, spec in pooled_specs(parts).items()
        },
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
            "times": np.array([profile.times for profile in profiles]),
            "stretches": [list(map(list, profile.stretches)) for profile in profiles],
            "labels": positions(counts),
            "counts": np.fromiter(chain.from_iterable(column.values() for column in counts), np.int64),
        },
        "sums": {
            name: {"columns": first.columns, "values": np.array([own.sums[name].values for own in profiles])}
            for name, first in reduce(added, (profile.sums for profile in profiles)).items()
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
    parts, specs = [], {name: _spec(name, own) for name, own in state.get("columns", {}).items()}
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
        sums = {
            name: Sums(tuple(own["columns"]), own["values"][i]) for name, own in state.get("sums", {}).items()
        }
        own = Profile(missing, infinite, low, high, tallies, *watched, sums=sums, specs=specs)
        if "times" in profile:
            stretches = tuple(map(tuple, profile["stretches"][i]))
            own = replace(own, times=tuple(profile["times"][i].tolist()), stretches=stretches)
        parts.append(Summary(state["rows"][i], frame, own))
    return parts


def migrated_specs(parts: Sequence[Summary], ignored: Mapping[str, str]) -> Specs:
    """For a file from before specs were saved, from what it holds and from its `ignored` section."""
    specs = dict(parts[0].specs)
    for name, reason in ignored.items():
        if reason in OLD_REASONS and name not in specs:
            specs[name] = ColumnSpec(name, *OLD_REASONS[reason])
    kinds = {watched_as: kind for kind, watched_as in reversed(WATCHED_AS.items())}
    watched = {n: w.kind for part in parts for n, w in part.profile.watched.items() if w.kind != "span"}
    for name, watched_as in watched.items():
        spec = specs.get(name, ColumnSpec(name, role="watched"))
        if (
            parts[0].schema.categorical == parts[0].schema.names == (name,)
            and PRESENT in parts[0].profile.labels[0]
        ):
            spec = ColumnSpec(
                name, *OLD_REASONS.get(ignored.get(name, ""), ("", "watched")), source="presence"
            )
        specs[name] = spec._replace(kind=spec.kind or kinds[watched_as], watched_as=watched_as)
    return specs


def _spec(name: str, state: State) -> ColumnSpec:
    spec = ColumnSpec(name, **{field: state[field] for field in SPEC_FIELDS})
    return spec._replace(truth=state["truth"] and tuple(state["truth"]))


def _codes(sample: Frame) -> Array:
    return np.array([column.codes for column in sample.labels], np.int32).reshape(-1, len(sample))


def _ragged(lists: Sequence[Sequence[int]]) -> State:
    items = np.fromiter(chain.from_iterable(lists), np.int32)
    return {"items": items, "lengths": np.fromiter(map(len, lists), np.int32)}


def _lists(items: Array, lengths: Array) -> Iterator[list]:
    return (items[span].tolist() for span in _slices(lengths.tolist()))


def _slices(lengths: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *lengths]).tolist())]
