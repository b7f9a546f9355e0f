"""The table of options. To add one, add its entry and run `python -m docs.make_reference`.

The flags that only the command line has, on where a result goes, are entries in `cli/flags.py`.
"""

import os
from collections.abc import Callable
from dataclasses import field, fields
from typing import Any, TypeVar, cast

from mmdcli.methods import METHODS
from mmdcli.options import values
from mmdcli.options.entry import EVERY_COMMAND, entries, panel
from mmdcli.options.values import COLUMN, EXPRESSION, NAMES, POSITIVE, SWITCH, choice, whole
from mmdcli.records import record

T = TypeVar("T")

MAX_PERMUTATIONS = 1_000_000
MAX_THREADS = 1024
PICK_COLUMNS = "test score bandwidth build"
READ_TABLES = f"{PICK_COLUMNS} update"

output, verdict, history = panel("Output"), panel("Verdict"), panel("Periods")
rows, statistic, running = panel("Columns and rows"), panel("Statistic"), panel("Running")
rules = panel("Rules")
reading = panel("Reading CSV", follows=True)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def no_progress(stage: str, done: int, total: int | None) -> None:
    """The progress callback of a caller that shows none."""


@record
class Settings:
    """A run's options, checked: `resolve` makes one. Each entry is (default, value, commands, help)."""

    hide_rows: bool = output(False, SWITCH, "test run", "Show no cell values, for logs that others read.")

    alpha: float = verdict(
        0.05,
        values.PROBABILITY,
        "test",
        "Level of the test: the false-alarm rate that you accept. Default {default}.",
        reported="always",
    )
    permutations: int = verdict(
        999,
        whole(1, MAX_PERMUTATIONS),
        "test",
        "Permutations for the p-value. Default {default}, or more where alpha needs it. At a gate, where the "
        "p-value decides nothing, the default is 199 on four families of tests, and more brings them all.",
        reported="always",
    )
    tolerance: tuple[tuple[str, float], ...] = verdict(  # (name or glob, effect); "*" is the overall one
        (),
        values.TOLERANCES,
        "test",
        "Drift also needs an effect above X, from 0 to 1. COLUMN=X sets it for a column or glob.",
    )
    same_within: float | None = verdict(
        None,
        values.MARGIN,
        "test",
        "Pass only if every effect is shown to be below X. With --key: if at most this share of rows is "
        "lost, added or changed.",
    )
    max_overlap: float | None = verdict(
        None,
        values.SHARE,
        "test",
        "Fail if more than this share of the current rows, beyond chance, are copies of baseline rows. "
        "With --group: have a group that the baseline has.",
    )
    holdout: Any = verdict(
        None,
        values.TABLE,
        "test score",
        "Real rows that the generator of CURRENT never saw. Fail if it copied rows of BASELINE.",
        helps={"score": "With --against: real rows that the generators never saw, to test each for copying."},
        reported="never",  # it is an input
    )

    rule: tuple[str, ...] = rules(
        (),
        values.RULES,
        "test build update",
        "Fail if any current row breaks this condition, written as for --where. A missing value passes.",
        helps=dict.fromkeys(
            ("build", "update"),
            "Save this condition, written as for --where. A row that breaks it fails a test.",
        ),
    )
    key: tuple[tuple[str, ...], ...] = rules(
        (),
        values.KEYS,
        "test build update",
        "Fail unless these columns are present in every current row, and unique taken together. They also "
        "pair the rows of two tables.",
        helps=dict.fromkeys(
            ("build", "update"),
            "Save this key: columns that are present in every row, and unique taken together.",
        ),
    )
    forget_rules: bool = rules(False, SWITCH, "update", "Drop the rules and keys that were saved before.")

    by: str | None = history(
        None,
        COLUMN,
        "test score build update",
        "Split the rows into periods: COLUMN, COLUMN:hour, COLUMN:day, COLUMN:week, COLUMN:month, or file.",
        helps={
            "test": "Judge each period of CURRENT, and find when a change began: COLUMN, COLUMN:hour, "
            "COLUMN:day, COLUMN:week, COLUMN:month, or file.",
            "update": "How to split the new rows into periods. Default: as the baseline was built.",
        },
    )
    update: bool = history(
        False,
        SWITCH,
        "test",
        "Judge the batch, then record it in the saved baseline. What alerts is not learnt.",
    )
    keep: int | None = history(
        None,
        whole(1),
        "test build update",
        "Hold only the newest N periods.",
        helps={"test": "With --update, hold only the newest N periods."},
    )
    rename: tuple[tuple[str, str], ...] = history(
        (),
        values.RENAMES,
        "test update",
        "Follow a column to its new name, with all its history.",
        helps={
            "test": "Compare the baseline's column OLD with the current table's NEW. It keeps the name OLD."
        },
    )
    accept: tuple[str, ...] = history(
        (),
        NAMES,
        "update",
        "Accept these columns as the new data has them: at a new level, added or removed.",
    )
    reason: str | None = history(
        None, values.REASON, "update mute accept", "Why, as refset show will list it."
    )
    sensitivity: float = history(
        1.0,
        POSITIVE,
        "test build show update",
        "How readily the gate alerts: 1 allows a false alert in 100 periods, 2 allows eight, "
        "and 0.5 one in 800. Default {default:g}.",
        follows=True,
    )
    periods: int = history(
        7, whole(0), "mute", "How many new periods the mute lasts; 0 ends it. Default {default}."
    )

    columns: tuple[str, ...] = rows(
        (),
        values.SOME_NAMES,
        PICK_COLUMNS,
        "Use only these columns, even ids and dates: comma-separated names or globs.",
    )
    exclude: tuple[str, ...] = rows(
        (),
        NAMES,
        READ_TABLES,
        "Leave these columns out.",
        helps={"update": "Learn nothing from these columns of the new rows."},
    )
    categorical: tuple[str, ...] = rows(
        (), NAMES, PICK_COLUMNS, "Compare these columns as labels, even if they hold numbers."
    )
    group: str | None = rows(
        None, COLUMN, "test build", "Rows that share a value of this column are one unit in the permutations."
    )
    segment: str | None = rows(
        None, COLUMN, "test", "Also test the rows of each label of this column, and list the labels."
    )
    target: str | None = rows(
        None,
        COLUMN,
        "test",
        "A label or a prediction: tell apart a change in the inputs, in this column, and in their relation.",
    )
    where: str | None = rows(
        None,
        EXPRESSION,
        READ_TABLES,
        "Use only the rows that match, such as \"origin == 'JFK' and day < 4\".",
    )
    baseline_where: str | None = rows(
        None, EXPRESSION, "test score bandwidth", "The same, for the first input alone."
    )
    current_where: str | None = rows(
        None, EXPRESSION, "test score bandwidth", "The same, for the second input alone."
    )

    against: Any = statistic(
        None,
        values.TABLE,
        "score",
        "Rank the inputs by their distance from this table, the real data.",
        reported="never",
    )
    metric: str = statistic(
        "mmd", choice("mmd", "kid", "cmmd"), "score", "{choices}. The last two are as published, for vectors."
    )
    tune: bool = statistic(False, SWITCH, "bandwidth", "Pick the σ that best tells the two inputs apart.")
    method: str = statistic(
        "fused",
        choice(*METHODS),
        "test score",
        "{choices}. auto is exact while that is quick, else an estimate with a standard error. Without "
        "--method, the flags below pick one that honours them.",
        defaults={"score": "auto", "bandwidth": "exact", "build": "refset"},
        lacks={"score": [name for name, method in METHODS.items() if not method.scores]},
        reported="always",
        follows=True,
    )
    kernel: str = statistic(
        "gaussian",
        choice("gaussian", "laplacian", "imq", "energy", "anisotropic"),
        PICK_COLUMNS,
        "{choices}. The last needs the refset method.",
        helps=dict.fromkeys(("bandwidth", "build"), "{choices}."),
        lacks={"bandwidth": ("energy", "anisotropic")},
    )
    bandwidth: tuple[float, ...] = statistic(  # empty: the median heuristic
        (),
        values.BANDWIDTHS,
        "test score build",
        "median (default), a number σ, or a comma-separated list whose kernels are averaged.",
    )
    estimator: str = statistic(
        "unbiased",
        choice("unbiased", "biased"),
        "test score bandwidth",
        "{choices}. linear is always unbiased, and refset always biased.",
        helps={"bandwidth": "{choices}."},
        defaults={"score": "biased", "bandwidth": "biased"},
    )
    scale: str = statistic(
        "none",
        choice("none", "standard", "rank"),
        PICK_COLUMNS,
        "How to scale the columns: {choices}.",
        defaults={"build": "standard"},
    )
    size: int | None = statistic(None, whole(1), "test score build", "Number of reference points.")
    select: str | None = statistic(
        None,
        choice("random", "coverage", "greedy"),
        "test score build",
        "How to choose the reference points: {choices}.",
    )
    weights: str | None = statistic(
        None,
        choice("uniform", "diffusion", "matched"),
        "test score build",
        "How to weight the reference points: {choices}.",
    )
    target_error: float | None = statistic(
        None, POSITIVE, "test score", "Add reference points until the audited error is within X times MMD²."
    )

    delimiter: str | None = reading(
        None, values.DELIMITER, READ_TABLES, "One character, or tab. Default: comma, semicolon, tab or pipe."
    )
    decimal: str | None = reading(
        None, values.DECIMAL, READ_TABLES, "The decimal mark, '.' or ','. Default: as found."
    )
    encoding: str = reading(
        "utf-8", values.ENCODING, READ_TABLES, "Text encoding, such as cp1252 or utf-16. Default {default}."
    )
    skip_rows: int | None = reading(None, whole(0), READ_TABLES, "Lines to skip above the header.")
    no_header: bool = reading(False, SWITCH, READ_TABLES, "The first row is data.")
    na: tuple[str, ...] = reading(
        (), NAMES._replace(metavar="WORDS"), READ_TABLES, "More words for a missing value, comma-separated."
    )

    seed: int = running(
        0,
        whole(0),
        READ_TABLES,
        "The same inputs, flags and seed give the same result. Default {default}.",
        reported="always",
    )
    precision: str = running(
        "float64",
        choice("float64", "float32"),
        "test score bandwidth",
        "{choices}, which is faster.",
        helps={"test": "float32 (default for fused) or float64 (default for the other methods)."},
        reported="always",
        follows=True,
    )
    device: str = running(
        "cpu",
        choice("cpu", "cuda"),
        "test score",
        "{choices}: where the methods exact, nystrom and refset compute kernels. cuda needs the gpu extra.",
    )
    # The last three change no result, and an address may be secret.
    threads: int = running(
        all_cores(),
        whole(1, MAX_THREADS),
        f"{READ_TABLES} run",
        "Threads to work with. Default: one for each core.",
        reported="never",
        follows=True,
    )
    scheduler: str | None = running(
        None,
        values.ADDRESS,
        "test score build update",
        "Run on Dask: a scheduler's address, or local. Needs the dask extra.",
        reported="never",
    )
    progress: Callable[[str, int, int | None], None] = running(
        no_progress,
        values.CALLBACK,
        EVERY_COMMAND,
        "A function that is called with a stage's name, its rows done, and its total or None.",
        reported="never",
        follows=True,
    )

    given: frozenset[str] = field(default=frozenset(), compare=False)  # the options that the caller set

    def pick(self, group: type[T]) -> T:
        """A layer's own dataclass of the few options that it uses, which it names as they are named here."""
        return group(**{option.name: getattr(self, option.name) for option in fields(cast(Any, group))})


OPTIONS = entries(Settings)
