"""A gate's log as results give it."""

import time
from collections.abc import Iterable
from typing import Any

from mmdcli.refset.learning import period_seconds
from mmdcli.refset.log import Mute
from mmdcli.refset.saved import Saved
from mmdcli.results.base import Muted
from mmdcli.results.refset import LogEntry

DAY = 86_400  # a mute that lies idle counts it as a period, where those have no dates


def mutes_for(saved: Saved, repeated: Iterable[str] = ()) -> tuple[Mute, ...]:
    """Those that cover the next batch, or one that repeats these periods."""
    if saved.history is None:
        return ()
    return saved.log.in_force(time.time(), period_seconds(saved.history, DAY), tuple(repeated))


def muted_now(mutes: Iterable[Mute]) -> tuple[Muted, ...]:
    return tuple(Muted(mute.subjects, mute.left, mute.reason) for mute in mutes)


def logbook(saved: Saved) -> dict[str, Any]:
    """The fields of a `RefsetDescription`."""
    return {"muted": muted_now(mutes_for(saved)), "log": tuple(LogEntry(*e) for e in saved.log.entries)}
