"""Each column's kind and role. They are decided here alone, from evidence that the other files give."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce

from mmdcli.columns.inference import identifiers, periods, rounding, written
from mmdcli.columns.inference.choice import Choice
from mmdcli.columns.inference.clusters import Clusters
from mmdcli.columns.inference.identifiers import Drawn
from mmdcli.sources.cells.seen import Seen
from mmdcli.sources.cells.typed import Cells, without_marks
from mmdcli.stats.frame import Frame
from mmdcli.stats.specs import WATCHED_AS, ColumnSpec, Specs
from mmdcli.stats.summary import Summary

Tallies = Sequence[Mapping[str, Seen]]  # one for each input


class Decider:
    """Each `by_` method weighs one sort of evidence, and gives the specs that it settles or changes."""

    def __init__(self, choice: Choice, like: Summary | None, traits: Sequence[Mapping[str, frozenset[str]]]):
        self.choice, self.like, self.saved = choice, like, choice.saved
        self.traits = [dict(own) for own in traits]  # what an input's tallies do not tell
        self.marked = {name for name, spec in self.saved.items() if spec.watched_as == "marked"}

    def by_flags(self, head: Mapping[str, Cells]) -> Specs:
        """The columns that are no candidates. Those of --by and --group are still watched."""
        specs, by = (
            {name: ColumnSpec(name, role=role) for name, role in self.choice.roles.items()},
            self.choice.by,
        )
        for name in self.choice.arranging:
            role = specs[name].role
            dated = (role == "by" and by and by.unit) or head[name].seen("").nature == "dates"
            kind = "dates" if dated else "id" if role == "group" else "period"
            specs[name] = (self.saved.get(name) or specs[name].left_out(kind))._replace(role=role)
        return specs

    def by_first_rows(self, heads: Sequence[Mapping[str, Cells]]) -> Specs:
        """They alone tell the lists, objects and marks among text."""
        for name in self.choice.candidates:
            if name in self.saved or name in self.choice.categorical:
                continue
            for head, traits in zip(heads, self.traits, strict=True):
                if (nature := written.nature(head[name])) in ("lists", "objects"):
                    traits[name] = frozenset(["nested", nature])
                elif nature == "marked" and not identifiers.is_key_name(name):
                    self.marked.add(name)
        unmarked = [{n: without_marks(c) if n in self.marked else c for n, c in h.items()} for h in heads]
        return self.by_tallies([{name: cells.seen("") for name, cells in head.items()} for head in unmarked])

    def by_tallies(self, tallies: Tallies) -> Specs:
        specs = {}
        for name in self.choice.candidates:
            marked, sides = name in self.marked, self.sides(name, tallies)
            if self.like and name in self.saved:
                specs[name] = _as_saved(self.saved[name]._replace(marked=marked), self.like, sides[0])
            else:
                asked = name in self.choice.categorical, name in self.choice.wanted
                specs[name] = _unnamed(sides, marked, *asked)._replace(name=name)
                if specs[name].kind == "object" and name not in self.choice.unfolded:  # its keys are data
                    specs[name] = specs[name].left_out("map")
        return specs

    def by_stray_words(self, specs: Specs, tallies: Tallies) -> Specs:
        """Those among numbers may turn out to be marked numbers, such as <0.1."""
        late = [
            name
            for name, spec in specs.items()
            if spec.kind == "numeric" and not (spec.marked or name in self.saved)
            if written.strays_are_marked(self.sides(name, tallies)) and not identifiers.is_key_name(name)
        ]
        self.marked.update(late)
        return {name: specs[name]._replace(marked=True) for name in late}

    def by_repeats(self, specs: Specs, columns: Mapping[str, Sequence[Drawn]]) -> Specs:
        """Ids, keys and free text among these columns, and the keys that are labels."""
        found = {}
        for name, sides in columns.items():
            spec, wanted = specs[name], name in self.choice.wanted
            if name in self.saved or spec.role != "tested":
                continue
            is_text = spec.kind == "categorical"
            kind = identifiers.key_kind(name, sides) if identifiers.is_key_name(name) and not wanted else None
            kind = kind or (identifiers.text_kind(sides) if is_text else None)
            if kind == "categorical":
                found[name] = spec if is_text else ColumnSpec(name, kind)
            elif kind:
                found[name] = spec._replace(watched_as=WATCHED_AS[kind]) if wanted else spec.left_out(kind)
        return found

    def by_numbers(self, specs: Specs, samples: Sequence[Frame]) -> Specs:
        """Ids and times among the numeric columns."""
        return {
            name: specs[name].left_out(kind)
            for name, kind in identifiers.numeric_kinds(samples).items()
            if specs[name].kind == "numeric" and not specs[name].marked and self._is_open(name)
        }

    def by_digits(self, specs: Specs, samples: Sequence[Frame]) -> Specs:
        """Numbers that differ between the inputs by rounding."""
        if self.like:
            schema = samples[0].schema.subset(set(self.like.schema.numeric))
            samples = [frame.select(schema) for frame in (self.like.sample, *samples)]
        ties, precisions = rounding.find_rounding([sample.numbers for sample in samples])
        return {
            name: specs[name]._replace(
                rounding=ties.get(i, specs[name].rounding), precision=precisions.get(i)
            )
            for i, name in enumerate(samples[0].schema.numeric)
            if (i in ties or i in precisions) and specs[name].kind == "numeric"
        }

    def by_periods(self, specs: Specs, summaries: Sequence[Summary]) -> Specs:
        """Columns that only tell the period, unless there are no others."""
        if not (self.choice.by and summaries):
            return {}
        telling = list(filter(self._is_open, periods.period_columns(summaries, self.choice.by)))
        if len(telling) == len(summaries[0].schema.names):
            return {}
        return {name: specs[name].left_out("period") for name in telling}

    def by_clusters(self, specs: Specs, found: Clusters) -> Specs:
        return {name: specs[name]._replace(clustered=True) for name in found.carried}

    def final(self, specs: Specs, watch: bool) -> Specs:
        """Without the columns that a saved baseline lacks, and with one to work on if none is tested."""
        if self.like:
            return {name: spec for name, spec in specs.items() if name in self.saved}
        first = next(
            (spec for spec in specs.values() if spec.role == "watched" or spec.kind == "vector"), None
        )
        if watch and first and not any(spec.read_as for spec in specs.values()):
            return specs | {first.name: first._replace(source="presence")}
        return specs

    def sides(self, name: str, tallies: Tallies) -> tuple[Seen, ...]:
        """What each input holds in this column."""
        return tuple(
            tally[name].merge(Seen(traits=traits[name])) if name in traits else tally[name]
            for tally, traits in zip(tallies, self.traits, strict=True)
        )

    def _is_open(self, name: str) -> bool:
        """Neither a saved baseline nor the user has asked for it to be tested."""
        return name not in self.saved and name not in self.choice.wanted


@lru_cache(maxsize=64)  # the columns of a wide table are much alike
def _unnamed(sides: tuple[Seen, ...], marked: bool, categorical: bool, wanted: bool) -> ColumnSpec:
    return _also_watched(_settled(ColumnSpec("", marked=marked), sides, categorical, wanted), sides)


def _settled(spec: ColumnSpec, sides: Sequence[Seen], categorical: bool, wanted: bool) -> ColumnSpec:
    """`categorical`: the user said so. `wanted`: dates are to be compared too."""
    natures, narrowest = {side.nature for side in sides} - {"empty"}, rounding.narrowest(sides)
    if "nested" in natures:
        shapes = {written.shape(side) for side in sides if side.nature != "empty"}
        return spec.left_out(shapes.pop()) if len(shapes) == 1 else _mismatch(spec)
    if categorical:
        return _labels(spec, sides)
    if natures <= {"numbers"}:
        return spec._replace(kind="numeric", narrowest=narrowest)
    if natures == {"lists"}:
        widths = [side.widths for side in sides if side.lists]
        if len(widths[0]) > 1:
            return spec.left_out("ragged")
        if len(set(widths)) > 1:
            return _mismatch(spec)._replace(kind="vector")
        return spec._replace(kind="vector", width=min(widths[0]), narrowest=narrowest)
    if natures == {"dates"}:
        return spec._replace(kind="numeric", source="dates") if wanted else spec.left_out("dates")
    if natures & {"lists", "dates"}:
        return _mismatch(spec)
    if natures == {"numbers", "booleans"}:
        return spec._replace(kind="numeric", source="booleans")
    if "numbers" in natures and "codes" not in natures:
        texts = [side for side in sides if side.nature in ("text", "booleans")]
        pure = any(side.numbers and not side.strays for side in sides)
        if any(side.numbers < side.strays if pure else not side.numbers for side in texts):
            return _mismatch(spec)
        if pure:
            return spec._replace(kind="numeric", narrowest=narrowest)
    return _labels(spec, sides)


def _labels(spec: ColumnSpec, sides: Sequence[Seen]) -> ColumnSpec:
    pooled, spec = reduce(Seen.merge, sides), spec._replace(kind="categorical")
    words = [word for word, _ in pooled.examples]
    if pooled.words and all(side.nature in ("booleans", "empty") or not side.strays for side in sides):
        mixed = pooled.numbers or len(words) > len(written.truths(words))
        return spec._replace(truth=written.truth_labels(words) if mixed else None)
    return spec._replace(keep_na="country" in pooled.traits)


def _also_watched(spec: ColumnSpec, sides: Sequence[Seen]) -> ColumnSpec:
    """For what a tested column loses as it is read: marks, leading zeros, or the spelling of a time."""
    if spec.source == "dates":
        return spec._replace(watched_as="time")
    if spec.kind == "numeric" and (spec.marked or any("symbols" in side.traits for side in sides)):
        return spec._replace(watched_as="marked")
    if spec.kind == "categorical" and any("padded" in side.traits for side in sides):
        return spec._replace(watched_as="code")
    if spec.role == "tested" and "long" in sides[0].traits:
        return spec._replace(watched_as="code")
    return spec


def _as_saved(spec: ColumnSpec, saved: Summary, seen: Seen) -> ColumnSpec:
    """A saved column keeps its kind, and new values are read so that they meet the saved ones."""
    nature = seen.nature
    if spec.role != "tested":
        return spec
    if spec.kind == "vector":
        fits = nature == "empty" or (nature == "lists" and seen.widths == {spec.width})
        dtype = saved.sample.vectors[saved.schema.places[spec.name]].dtype.name
        return spec._replace(narrowest=dtype) if fits else _mismatch(spec)
    if spec.kind == "categorical":
        labels = list(saved.profile.labels[saved.schema.places[spec.name]])
        before = written.tally(labels)
        if before.nature == "booleans" and nature in ("booleans", "numbers", "codes"):
            return spec._replace(truth=written.truth_labels(labels))
        numbers_for_text = nature == "numbers" and before.present and not before.numbers
        if nature == "nested" or (nature == "lists" and not before.lists) or numbers_for_text:
            return _mismatch(spec)
        return spec._replace(keep_na=spec.keep_na or "NA" in labels or "country" in before.traits)
    if nature in ("dates", "booleans"):
        return spec._replace(source=nature, narrowest="float64", rounding=None)
    if nature in ("lists", "nested") or seen.numbers < seen.strays:
        return _mismatch(spec)
    narrowest, ties = rounding.to_meet(saved, spec.name, rounding.narrowest([seen]))
    return spec._replace(source="values", narrowest=narrowest, rounding=ties)


def _mismatch(spec: ColumnSpec) -> ColumnSpec:
    return ColumnSpec(spec.name, role="mismatch", marked=spec.marked)
