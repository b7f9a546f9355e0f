"""What the flags and the headers alone decide: which columns are candidates, and what the others are for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from mmdcli.columns.inference import periods
from mmdcli.columns.scan.plan import By
from mmdcli.errors import InputError
from mmdcli.facts import Fact, fact
from mmdcli.records import record
from mmdcli.sources import names
from mmdcli.sources.filter.where import Filter
from mmdcli.sources.options import ReadOptions
from mmdcli.sources.source import Source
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
    ignored: dict[str, str]  # as `LeftOut.reason`
    mismatches: list[Fact]
    arranging: dict[str, str]  # the columns of --by and --group: "by", "group", or "span" if not to be judged
    warnings: list[Fact]
    unfolded: set[str]  # the objects whose fields are columns


def choose(
    sources: Sequence[Source],
    options: ReadOptions,
    like: Summary | None,
    left_out: Sequence[str],
    parents: Mapping[str, str],
) -> Choice:
    """`left_out` are the names and globs that the saved baseline was built without. They need not occur.

    `parents` has the object of each column that is a field. A flag that names an object names its fields.
    """
    saved = like.schema if like else None
    watched = {n: w.kind for n, w in like.profile.watched.items() if w.kind != "span"} if like else {}
    left_out = [name for name in left_out if name not in watched]
    headers = {SAVED: dict.fromkeys([*saved.names, *watched])} if saved else {}
    held = [*headers.items(), *((source.name, dict.fromkeys(source.columns)) for source in sources)]
    known = list({name: None for _, columns in held for name in columns})
    chosen = names.select("--columns", options.columns, known) if options.columns else dict.fromkeys(known)
    excluded = names.select("--exclude", left_out, known, strict=False)
    excluded_before = names.select("--exclude", left_out, options.exclude, strict=False)
    excluded |= names.select("--exclude", options.exclude, [*known, *left_out, *excluded_before])
    chosen = {name: False for name, parent in parents.items() if parent in chosen} | dict(chosen)
    excluded |= {name: False for name, parent in parents.items() if parent in excluded}
    categorical = names.select("--categorical", options.categorical, known)
    wanted = {name for name, outright in chosen.items() if outright} | set(categorical)
    if saved and (fixed := [n for n in categorical if saved.kinds.get(n, "categorical") != "categorical"]):
        raise InputError(f"--categorical: {SAVED} holds {fixed[0]} as numbers. Build it again with this flag")

    group = by = None
    for source in sources:
        if options.group is not None:
            group = names.find("--group", options.group, source.columns, source.name)
        if options.by is not None and (saved is None or "by" in options.given):
            by = periods.parse_by(options.by, source.columns, source.name)
        elif options.by is not None:  # the saved baseline's, which a batch need not have
            with suppress(InputError):
                by = periods.parse_by(options.by, source.columns, source.name)._replace(lenient=True)
    filters = _filters(sources, options, saved is not None)
    roles = {group: "group", by.column if by else None: "by"}
    roles |= dict.fromkeys(_slicing(sources, options) - wanted, "slices")

    ignored = {name: "nameless" for source in sources for name in source.nameless}
    asked = wanted if "columns" in options.given else set(categorical)
    asked_in_vain = asked - {*saved.names, *watched} if saved else set()
    candidates, mismatches, warnings = [], [], []
    arranging = {by.column: "span"} if by and by.column else {}
    splitting = (options.by, options.by.rpartition(":")[0]) if saved and options.by else ()
    for name in known:
        if name not in chosen or name in excluded:
            if name in asked_in_vain:
                ignored[name] = "unsaved"
            continue
        lacking = [place for place, columns in held if name not in columns]
        if name in roles:
            ignored[name] = roles[name]
            if roles[name] != "slices" and (not saved or name in watched):
                arranging[name] = roles[name]
        elif lacking and (
            watched.get(name) == "period" or name in splitting
        ):  # an export need not say its period
            warnings.append(fact("read.no_period_column", name, file=lacking[0]))
        elif lacking and lacking != [SAVED]:
            having = next(place for place, columns in held if name in columns)
            mismatches.append(absent(name, having, lacking, bool(saved and name not in saved.kinds)))
        else:
            candidates.append(name)
    if mismatches and not any(saved is None or name in saved.kinds for name in candidates):
        headers_told = "; ".join(f"{place} has {names.listing(columns)}" for place, columns in held[:3])
        cure = "Check the files, or set --delimiter, --skip-rows or --no-header"
        if saved and sources[0].columns == names.positional(len(sources[0].columns)):
            cure = "A saved baseline's columns are matched by name, so give the new data a header"
        raise InputError(f"the inputs share no column: {headers_told}. {cure}")
    if saved is None and len(candidates) == 1:
        wanted.update(candidates)
    return Choice(
        candidates,
        wanted,
        set(categorical),
        group,
        by,
        filters,
        ignored,
        mismatches,
        arranging,
        warnings,
        set(parents.values()),
    )


def absent(column: str, having: str, lacking: Sequence[str], watched: bool) -> Fact:
    """`watched`: a saved baseline does not test this column, so it can go on without it."""
    return fact(
        "schema.absent_watched" if watched else "schema.absent",
        column,
        drift=True,
        having=having,
        lacking=names.listing(lacking),
    )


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
