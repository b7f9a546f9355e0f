"""The way in: paths, DataFrames, Arrow tables and arrays become datasets under one schema."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from mmdcli.columns.arrays import load_arrays
from mmdcli.columns.dataset import Inputs
from mmdcli.columns.stored import Stored
from mmdcli.errors import InputError
from mmdcli.sources.execution.runner import Runner, ThreadRunner
from mmdcli.sources.names import MAX_COLUMNS
from mmdcli.sources.options import ReadOptions, RunOptions, Sizes
from mmdcli.stats.summary import Summary


def load(
    data: Sequence[Any],
    options: ReadOptions,
    runner: Runner,
    *,
    like: Summary | None = None,
    left_out: Sequence[str] = (),
    together: bool = False,
    watch: bool = False,
    sizes: Sizes = Sizes(),  # noqa: B008
) -> Inputs:
    """Survey each item of `data`, or all of them as one dataset if `together`.

    `like` is a saved baseline: the one input is read under its names and kinds, and the schema is what
    the two share. `left_out` are the columns that it was built without. With `watch`, the columns that are
    left out are measured.
    """
    if not len(data):
        raise InputError("no input was given. Name a file, a folder or a glob")
    may_be_arrays = like is None and (len(data) == 1 or not together)
    if may_be_arrays and (inputs := load_arrays(data, options, runner.local, sizes)):
        return inputs
    if like is None and not options.columns and not options.exclude:
        sizes = replace(sizes, widest=MAX_COLUMNS)
    from mmdcli.columns.loader import Loader  # imports pyarrow
    from mmdcli.columns.rules.check import RuleChecker

    loader = Loader(data, options, runner, like, left_out, together, watch, sizes)
    *others, last = loader.sources
    expected = [*(like.schema.names if like else ()), *left_out, *(n for s in others for n in s.columns)]
    rows = RuleChecker(last, loader.pieces[-1], loader.runners[-1], expected)
    stored = tuple(map(Stored, loader.sources, loader.pieces, loader.runners))
    return replace(loader.load(), check=rows.check, stored=stored)


@contextmanager
def open_runner(options: RunOptions) -> Iterator[Runner]:
    """While it is open, --threads also holds for the matrix products between passes."""
    local = ThreadRunner(options.threads, options.progress)
    with threadpool_limits(options.threads) if "threads" in options.given else nullcontext():
        if options.scheduler is None:
            yield local
        else:
            from mmdcli.sources.execution.cluster import open_cluster

            with open_cluster(options.scheduler, local) as runner:
                yield runner
