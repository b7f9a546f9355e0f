"""A history of only some rows, from its samples: what a batch under --where is held against."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from mmdcli.metrics.entities import is_own
from mmdcli.metrics.export import ROWS
from mmdcli.metrics.panels import sampled_census
from mmdcli.metrics.readings import Readings
from mmdcli.metrics.roster import LACKING
from mmdcli.metrics.table import rests_on
from mmdcli.refset.history import History, learn
from mmdcli.refset.ledger import Ledger
from mmdcli.stats.census import Census
from mmdcli.stats.frame import Array, Frame
from mmdcli.stats.summary import Profile, Summary


def narrowed(history: History, matching: Callable[[Frame], Array]) -> History:
    """Each period's row count is estimated from the share of its sample that matches."""
    periods, scales, entity, complete = {}, [], history.entity, has_every_entity(history)
    for name, period in history.periods.items():
        if len(rows := period.sample.take(matching(period.sample))) > 1:
            profile = replace(Profile.of(rows), watched=period.profile.watched)
            periods[name] = Summary(len(rows), rows, profile)
            if entity:
                census = sampled_census(entity, periods[name]) if complete else Census(entity)
                periods[name] = periods[name].with_census(census)
            scales.append(period.rows / len(period.sample))
    old = history.ledger
    own = learn(
        history.by, periods, seed=history.seed, ledger=Ledger(undated=old.undated, holidays=old.holidays)
    )
    # The times are those of all rows, and a segment need not span them.
    readings = own.ledger.readings.where(lambda measure: measure.kind not in ("starts", "ends"))
    readings.value[:, readings.places[ROWS]] += np.log(scales)
    if entity and not complete:  # an entity's own numbers are the same under any filter
        held = [old.periods.index(name) for name in own.ledger.periods]
        readings = Readings.beside([readings, old.readings.where(is_own).take(held)])
    ledger = replace(own.ledger, readings=readings, excluded=old.excluded, accepted=old.accepted)
    return replace(own, ledger=ledger)


def has_every_entity(history: History) -> bool:
    """Its samples can give the roster and the totals of any rows."""
    whole = all(period.whole for period in history.periods.values())
    return whole and history.schema.kinds.keys() >= {*history.entity}


def without_filter(ledger: Ledger, columns: Collection[str]) -> Ledger:
    """Without the measures that any filter on these columns moves."""
    moved = ("rows", "starts", "ends", *LACKING, "total", "subtotal")
    return replace(
        ledger,
        readings=ledger.readings.where(
            lambda m: m.kind.partition(":")[0] not in moved and not rests_on(m, columns)
        ),
    )
