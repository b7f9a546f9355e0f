"""What happened to a gate, and what its keepers decided: alerts, mutes and acceptances.

A *subject* is a column, or one of the export's own measures, which are named in brackets.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from mmdcli.findings import STALE
from mmdcli.records import record
from mmdcli.stats.state import State

MOST_ENTRIES = 200  # which keeps the file within a size
IDLE_PERIODS = 3  # beyond those that a mute has left, after which it ends though none was recorded


class Entry(NamedTuple):
    kind: str  # alert, mute, unmute, accept or rename
    period: str  # that of an alert; for the others, the latest at the time
    subjects: tuple[str, ...]
    reason: str = ""


class Mute(NamedTuple):
    subjects: tuple[str, ...]
    left: int  # new periods that it still covers
    reason: str
    touched: float  # when it was made or last used, in seconds since 1970
    used: tuple[str, ...] = ()  # the periods of the last batch that it covered, which may be tested again


class Receipt(NamedTuple):
    """The batch that was recorded last. By it, a job that runs twice is told from a stale export."""

    name: str
    fingerprint: str
    row_hashes: str
    periods: tuple[str, ...]  # that it was judged as
    at: float  # seconds since 1970
    read: tuple[str, ...]  # the baseline's columns that it brought values for
    added: tuple[str, ...]  # it had these columns, and the baseline did not
    absent: tuple[str, ...]  # and lacked these
    alerted: tuple[str, ...]
    options: str  # a digest of those that it was judged with; empty once a decision may change the verdict


@record
class Log:
    entries: tuple[Entry, ...] = ()  # oldest first
    mutes: tuple[Mute, ...] = ()
    awaited: tuple[str, ...] = ()  # accepted new columns, which join when a batch has them
    receipt: Receipt | None = None
    late: tuple[float, ...] = ()  # the share of late rows in each of the last batches

    def noting(self, entry: Entry) -> "Log":
        """An entry that repeats the last one is not listed again."""
        entries = self.entries if entry in self.entries[-1:] else (*self.entries, entry)[-MOST_ENTRIES:]
        receipt = (
            self.receipt if entry.kind == "alert" else self.receipt and self.receipt._replace(options="")
        )
        return replace(self, entries=entries, receipt=receipt)

    def alerted(self, period: str) -> tuple[str, ...]:
        """The subjects of the period's last alert, but for a stale export, which was never recorded."""
        alerts = [e.subjects for e in self.entries if (e.kind, e.period) == ("alert", period)]
        return next((subjects for subjects in reversed(alerts) if STALE not in subjects), ())

    def in_force(self, now: float, length: float, periods: Collection[str] = ()) -> tuple[Mute, ...]:
        """The mutes that cover the next batch, or one that repeats these periods of `length` seconds."""
        return tuple(
            mute
            for mute in self.mutes
            if (mute.left or (periods and {*periods} <= {*mute.used}))
            and now <= mute.touched + (mute.left + IDLE_PERIODS) * length
        )

    def spending(self, mutes: Collection[Mute], new: Collection[str], now: float) -> "Log":
        """After these new periods were recorded under these mutes. The other mutes have ended."""
        spent = (m._replace(left=max(0, m.left - len(new)), touched=now, used=tuple(new)) for m in mutes)
        return replace(self, mutes=tuple(spent)) if new else self

    def unmuting(self, subjects: Collection[str]) -> "Log":
        mutes = (m._replace(subjects=tuple(s for s in m.subjects if s not in subjects)) for m in self.mutes)
        return replace(self, mutes=tuple(mute for mute in mutes if mute.subjects))

    def renamed(self, names: Mapping[str, str]) -> "Log":
        def new(subjects: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(names.get(subject, subject) for subject in subjects))

        last = self.receipt
        return Log(
            tuple(e if e.kind == "rename" else e._replace(subjects=new(e.subjects)) for e in self.entries),
            tuple(mute._replace(subjects=new(mute.subjects)) for mute in self.mutes),
            tuple(name for name in self.awaited if name not in names.values()),
            last
            and last._replace(
                added=tuple(name for name in last.added if name not in names.values()),
                absent=tuple(name for name in last.absent if name not in names),
                read=new(last.read),
                alerted=new(last.alerted),
            ),
            self.late,
        )

    def state(self) -> State:
        """Each record is a list of its fields, in their order. New fields go at the end, with a default."""
        return {
            "entries": list(map(list, self.entries)),
            "mutes": list(map(list, self.mutes)),
            "awaited": self.awaited,
            "receipt": self.receipt and list(self.receipt),
            "late": self.late,
        }

    @staticmethod
    def restore(state: State) -> "Log":
        def fields(record: list, kind: type[Entry | Mute | Receipt]) -> list:
            return [tuple(item) if isinstance(item, list) else item for item in record[: len(kind._fields)]]

        return Log(
            tuple(Entry(*fields(entry, Entry)) for entry in state["entries"]),
            tuple(Mute(*fields(mute, Mute)) for mute in state["mutes"]),
            tuple(state["awaited"]),
            state["receipt"] and Receipt(*fields(state["receipt"], Receipt)),
            tuple(state.get("late", ())),
        )
