"""A batch at a gate that keeps a log: is it new, run again, corrected or stale, and what is muted for it?"""

import hashlib
import os
import time
from dataclasses import replace
from functools import cached_property, partial

from mmdcli.api.logbook import mutes_for
from mmdcli.api.refset import Refset
from mmdcli.api.reshaping import history_of
from mmdcli.columns.dataset import Dataset
from mmdcli.findings import Finding
from mmdcli.options import Settings, repeatable
from mmdcli.records import record
from mmdcli.refset import learning
from mmdcli.refset.editing import without_periods
from mmdcli.refset.history import History
from mmdcli.refset.log import Mute, Receipt
from mmdcli.refset.periods import fingerprint
from mmdcli.stats.summary import Summary
from mmdcli.verdict.excuses import Decisions
from mmdcli.verdict.gate.batch import batch_periods, stale

HOUR = 3_600  # a second run counts it as a period, where those have no dates


@record
class Visit:
    saved: Refset
    batch: Dataset
    periods: dict[str, Summary]  # the batch's; none if it does not say
    replaces: tuple[str, ...]  # periods of the history, which it is judged without
    again: bool  # it is the batch that was recorded a moment ago
    stale: tuple[Finding, ...]
    mutes: tuple[Mute, ...]
    now: float

    @property
    def muted(self) -> tuple[str, ...]:
        return tuple(subject for mute in self.mutes for subject in mute.subjects)

    @property
    def history(self) -> History:
        return without_periods(history_of(self.saved), self.replaces)

    @property
    def before(self) -> Summary:
        """The rows that a report sets beside the batch."""
        return learning.as_learnt(history_of(self.baseline))

    @cached_property
    def baseline(self) -> Refset:
        """What the batch is judged against."""
        history = self.history
        return self.saved if history is self.saved.history else replace(self.saved, content=history)


def visit_of(saved: Refset | None, batch: Dataset, settings: Settings) -> Visit | None:
    """None unless a forecast decides."""
    if saved is None or (history := saved.history) is None or settings.same_within:
        return None
    now, last = time.time(), saved.log.receipt
    parts = batch_periods(batch.summary, batch.periods, history)[0]
    periods = {part.name: part.core or part.summary for part in parts if part.name}
    periods = periods if history.calendar.unit else batch.periods

    # Only the clock tells a job that is run twice from yesterday's file that is sent again.
    same = last is not None and _is_same(last, batch, periods, history)
    recent = last.periods if last and abs(now - last.at) < learning.period_seconds(history, HOUR) / 2 else ()
    again = bool(same and recent and last and last.name == os.path.basename(batch.name))
    just_now = [name for name in recent if history.by != "file" and name not in history.ledger.accepted]
    doubtful = {*learning.open_to_correction(history, saved.log), *just_now}
    corrected = (
        n for n, period in periods.items() if n in doubtful and learning.corrects(history, n, period)
    )
    replaces = recent if again else () if same else tuple(corrected)
    resent = [name for name, period in periods.items() if same or learning.is_held(history, name, period)]
    found = (stale(resent, history),) if resent and not again else ()
    return Visit(saved, batch, periods, replaces, again, found, mutes_for(saved, replaces), now)


def decisions_on(visit: Visit, settings: Settings) -> Decisions:
    history, last = history_of(visit.saved), visit.saved.log.receipt
    decisions = Decisions(visit.muted, settling=partial(learning.is_settling, history))
    if not (visit.again and last):
        return decisions
    accepted = [subject for name in last.periods for subject in history.ledger.accepted.get(name) or ()]
    alerted = last.alerted if last.options == options_digest(settings) else None
    return replace(decisions, accepted=accepted, alerted=alerted)


def options_digest(settings: Settings) -> str:
    options = repeatable("test", settings).items()
    judging = [option for option in options if option[0] not in ("update", "keep", "hide_rows")]
    return hashlib.sha256(repr(judging).encode(errors="replace")).hexdigest()[:16]


def _is_same(last: Receipt, batch: Dataset, periods: dict[str, Summary], history: History) -> bool:
    """The rows are those that were recorded last, though columns may have been accepted since."""
    if periods and history.by != "file" and tuple(periods) != last.periods:
        return False
    summary = batch.summary
    alike = {*summary.schema.names, *summary.profile.watched} == {*last.read}
    if alike and learning.row_hashes(summary) != last.row_hashes:
        return False
    return fingerprint(summary.select(summary.schema.subset(last.read))) == last.fingerprint
