"""`mmdcli refset build`, `show`, `update`, `mute` and `accept`"""

from collections.abc import Callable, Sequence

import mmdcli
from mmdcli.cli.command import command
from mmdcli.cli.output import Destination, check_baseline_target
from mmdcli.errors import InputError

GATE = "A saved baseline that was built with --by."
SUBJECTS = (
    "Comma-separated names or globs. rows, repeats, times, stale and joint name the export's own alerts."
)


@command(
    arguments={"DATA...": "The baseline's rows, read as one table."},
    examples={
        "Save a baseline": "mmdcli refset build january.parquet -o january.refset",
        "Learn limits from days": "mmdcli refset build history.parquet --by time_hour:day -o flights.refset",
    },
)
def build(job: Destination, *data: str) -> None:
    """Save a baseline: reference points, weights and summaries.

    With --by it also learns how far each column usually moves. The file holds a sample of real rows.
    """
    from mmdcli.api.changing import existing
    from mmdcli.api.places import writing

    path = job.flags.save_to or ""
    check_baseline_target(path, data)
    with writing(path) as write:
        old = None if job.flags.force else existing(path)
        _check_nothing_is_lost(path, old, None)
        refset = mmdcli.build_refset(*data, **job.options)
        _check_nothing_is_lost(path, old, refset)
        description = refset.describe()
        write(refset.to_bytes())
    job.deliver(description)


@command(
    arguments={"FILE": "A saved baseline."},
    examples={"Back-test another sensitivity": "mmdcli refset show flights.refset --sensitivity 2"},
)
def show(job: Destination, file: str) -> None:
    """Show what a saved baseline holds, and how well it covers its data.

    A baseline with periods also gets a back-test: each period, judged from the ones before it.
    """
    job.deliver(mmdcli.load_refset(file).describe(**job.options))


@command(
    arguments={
        "FILE": "A saved baseline.",
        "[DATA]...": "The new periods' rows. With --rename there need be none.",
    },
    examples={
        "Add a day and hold the last 56": "mmdcli refset update flights.refset today.csv --keep 56",
        "Follow a renamed column": "mmdcli refset update flights.refset --rename dest=destination",
    },
)
def update(job: Destination, file: str, *data: str) -> None:
    """Add periods to a baseline that was built with --by.

    The old data is not needed. A failure leaves the old file whole, and updates that run at once all land.
    """
    _change(job, file, lambda old: mmdcli.update_refset(old, *data, **job.options), data)


@command(
    arguments={"FILE": GATE, "COLUMNS": SUBJECTS},
    examples={"Wait three days for a repair": "mmdcli refset mute flights.refset air_time --periods 3"},
)
def mute(job: Destination, file: str, columns: str) -> None:
    """Silence columns for some periods.

    They are still shown, but raise no alert and teach nothing. The mute ends by itself.
    """
    _change(job, file, lambda old: mmdcli.mute_refset(old, columns, **job.options))


@command(
    arguments={"FILE": GATE, "COLUMNS": SUBJECTS},
    examples={"Accept a new unit": "mmdcli refset accept flights.refset distance --reason kilometres"},
)
def accept(job: Destination, file: str, columns: str) -> None:
    """Make the latest recorded level of columns the normal one.

    A further move alerts, and so does a return to the old level. A column that the latest batch added is
    learnt from now on, and one that it lacked is dropped.
    """
    _change(job, file, lambda old: mmdcli.accept_refset(old, columns, **job.options))


def _check_nothing_is_lost(path: str, old: "mmdcli.Refset | None", new: "mmdcli.Refset | None") -> None:
    """A gate's log is known to be lost before the `new` baseline is built, and its periods after that."""
    from mmdcli.api.places import shown

    if old is None or old.history is None:
        return
    kept = (new.history.periods if new.history else {}) if new else old.history.periods
    lost = "a log of batches and decisions" if old.log.entries or old.log.receipt else None
    if lost or old.history.periods.keys() - kept.keys():
        raise InputError(
            f"{shown(path)} holds {lost or 'periods that the new data lacks'}; add to it with "
            "`mmdcli refset update`, choose another name, or replace it with --force"
        )


def _change(
    job: Destination,
    file: str,
    change: Callable[["mmdcli.Refset"], "mmdcli.Refset"],
    data: Sequence[str] = (),
) -> None:
    from mmdcli.api.changing import rewrite

    def step(old: "mmdcli.Refset") -> tuple["mmdcli.Refset", "mmdcli.RefsetDescription"]:
        new = change(old)
        return new, new.describe()

    path = file if job.flags.save_to is None else job.flags.save_to
    check_baseline_target(path, data)
    job.deliver(rewrite(file, step, data, to=path))
