"""What the flags and the headers alone decide: which columns are candidates, and what the others are for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from mmdcli.columns.inference import periods
from mmdcli.columns.scan.plan import By
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.findings import Finding
from mmdcli.records import record
from mmdcli.sources import names
from mmdcli.sources.filter.where import Filter
from mmdcli.sources.options import ReadOptions
from mmdcli.sources.source import Source
from mmdcli.stats.specs import Specs
from mmdcli.stats.summary import Summary

SAVED = "the saved baseline"


@record
class Choice:
    candidates: list[str]  # in every input
    wanted: set[str]  # never left out as ids or dates
    categorical: set[str]
    group: str | None
    by: By | None
    filters: list[Filter | None]  # one an input
    saved: Specs  # the columns that a saved baseline tests or watches
    roles: dict[str, str]  # of the other columns, unless they are excluded
    arranging: list[str]  # those of --by and --group among them, if there is a baseline to watch them against
    absent: list[Finding]
    warnings: list[Fact]
    unfolded: set[str]  # the objects whose fields are columns


def saved_columns(like: Summary | None) -> Specs:
    specs = like.specs if like else {}
    return {name: spec for name, spec in specs.items() if spec.read_as or spec.watched_as}


def with_period_column(sources: list[Source], by: str | None) -> tuple[list[Source], str | None]:
    """Only the current table is split, so a baseline that lacks the column of --by gets it, empty."""
    first, last = sources[0], sources[-1]
    column = periods.parse_by(by, last.columns, last.name).column if by and first is not last else None
    if column is None or column in first.columns:
        return sources, None
    return [first.with_empty(column), last], column


def choose(
    sources: Sequence[Source],
    options: ReadOptions,
    like: Summary | None,
    left_out: Sequence[str],
    parents: Mapping[str, str],
    undated: str | None,
) -> Choice:
    """`left_out` are the names and globs that the saved baseline was built without. They need not occur.

    `parents` has the object of each column that is a field. A flag that names an object names its fields.
    `undated` is the column of --by, if the baseline lacks it.
    """
    saved = saved_columns(like)
    tested = {name for name, spec in saved.items() if spec.read_as}
    left_out = [name for name in left_out if name not in saved]
    headers = {SAVED: dict.fromkeys(saved)} if saved else {}
    held = [*headers.items(), *((source.name, dict.fromkeys(source.columns)) for source in sources)]
    known = list({name: None for _, columns in held for name in columns})
    chosen = names.select("--columns", options.columns, known) if options.columns else dict.fromkeys(known)
    excluded = names.select("--exclude", left_out, [n for n in known if n not in saved], strict=False)
    excluded_before = names.select("--exclude", left_out, options.exclude, strict=False)
    excluded |= names.select("--exclude", options.exclude, [*known, *left_out, *excluded_before])
    chosen = {name: False for name, parent in parents.items() if parent in chosen} | dict(chosen)
    excluded |= {name: False for name, parent in parents.items() if parent in excluded}
    categorical = names.select("--categorical", options.categorical, known)
    wanted = {name for name, outright in chosen.items() if outright} | set(categorical)
    if fixed := [name for name in categorical if name in tested and saved[name].read_as != "categorical"]:
        raise InputError(f"--categorical: {SAVED} holds {fixed[0]} as numbers. Build it again with this flag")

    group = by = None
    for source in sources:
        if options.group is not None:
            group = names.find("--group", options.group, source.columns, source.name)
        if options.by is not None and (not saved or "by" in options.given):
            by = periods.parse_by(options.by, source.columns, source.name)
        elif options.by is not None:  # the saved baseline's, which a batch need not have
            with suppress(InputError):
                by = periods.parse_by(options.by, source.columns, source.name)._replace(lenient=True)
    filters = _filters(sources, options, bool(saved))
    purposes = {group: "group", by.column if by else None: "by"}
    purposes |= dict.fromkeys(_slicing(sources, options) - wanted, "slices")

    roles = {name: "nameless" for source in sources for name in source.nameless}
    asked = wanted if "columns" in options.given else set(categorical)
    asked_in_vain = asked - saved.keys() if saved else set()
    candidates, arranging, mismatches, warnings = [], [], [], []
    splitting = (options.by, options.by.rpartition(":")[0]) if saved and options.by else ()
    for name in known:
        if name not in chosen or name in excluded:
            if name in asked_in_vain:
                roles[name] = "unsaved"
            continue
        lacking = [place for place, columns in held if name not in columns]
        tells_period = name in splitting or (name in saved and saved[name].watched_as == "period")
        if name in purposes:
            roles[name] = purposes[name]
            if roles[name] != "slices" and name != undated and (not saved or name in saved.keys() - tested):
                arranging.append(name)
        elif lacking and tells_period:  # an export need not say its period
            warnings.append(fact("read.no_period_column", name, file=lacking[0]))
        elif lacking and lacking != [SAVED]:
            having = next(place for place, columns in held if name in columns)
            mismatches.append(absent(name, having, lacking, bool(saved) and name not in tested))
        else:
            candidates.append(name)
    if mismatches and not any(not saved or name in tested for name in candidates):
        headers_told = "; ".join(f"{place} has {names.listing(columns)}" for place, columns in held[:3])
        cure = "Check the files, or set --delimiter, --skip-rows or --no-header"
        if saved and sources[0].columns == names.positional(len(sources[0].columns)):
            cure = "A saved baseline's columns are matched by name, so give the new data a header"
        raise InputError(f"the inputs share no column: {headers_told}. {cure}")
    if not saved and len(candidates) == 1:
        wanted.update(candidates)
    return Choice(
        candidates,
        wanted,
        set(categorical),
        group,
        by,
        filters,
        saved,
        roles,
        arranging,
        mismatches,
        warnings,
        set(parents.values()),
    )


def absent(column: str, having: str, lacking: Sequence[str], watched: bool) -> Finding:
    """`watched`: a saved baseline does not test this column, so it can go on without it."""
    kind = "schema.absent_watched" if watched else "schema.absent"
    return Finding(kind, (column,), {"having": having, "lacking": names.listing(lacking)}, drift=True)


def _filters(sources: Sequence[Source], options: ReadOptions, saved: bool) -> list[Filter | None]:
    own = [{"--baseline-where": options.baseline_where}, {"--current-where": options.current_where}]
    if saved and options.baseline_where is not None:
        raise InputError(f"--baseline-where cannot filter {SAVED}. Build it again with --where")
    if saved:
        own = own[1:]
    elif len(sources) != 2:
        if options.baseline_where is not None or options.current_where is not None:
            raise InputError("--baseline-where and --current-where need exactly two inputs. Use --where")
        own = [{}] * len(sources)
    return [
        Filter.of({"--where": options.where, **texts}, source.columns, source.name)
        for source, texts in zip(sources, own, strict=True)
    ]


def _slicing(sources: Sequence[Source], options: ReadOptions) -> set[str]:
    """Columns that each side filters in its own way differ by design."""
    texts = options.baseline_where, options.current_where
    if None in texts or texts[0] == texts[1]:
        return set()
    filters = [Filter.of({"": text}, source.columns, "") for text, source in zip(texts, sources, strict=True)]
    return set.intersection(*(set(where.columns.values()) for where in filters if where))
