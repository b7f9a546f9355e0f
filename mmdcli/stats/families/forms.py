"""The forms family: labels by their case and length. A few rows of many labels add up to one form."""

from typing import Self

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.base import Pilot
from mmdcli.stats.families.coordinates import Encoded
from mmdcli.stats.families.screen import COUNTED_ROWS, Counts, likeliest
from mmdcli.stats.frame import Array, Labels, Schema
from mmdcli.stats.names import PackedNames, names_at

MAX_FORMS, FEWEST_LABELS = 256, 3
# Capitals count 1, and small letters 2. The last is for scripts that have neither.
CASES = ("no letters", "upper case", "lower case", "mixed case", "no case")
MOST = 0.75  # of a column's rows
LONGEST = 63  # characters. Longer labels count for their case alone
FORMS = len(CASES) * (LONGEST + 1)  # a form is a case and a length, of which 0 stands for any
NOT_ASCII = 4

_MARKS = np.array([chr(b).isupper() + 2 * chr(b).islower() for b in range(128)] + [NOT_ASCII] * 128, np.uint8)


@record
class Forms(Counts):
    name, sees = "forms", "labels that changed their case or length"
    costly, weight = True, 0.3
    saved_as = ("prior", "columns", "forms")
    columns: Array  # among the categorical ones
    forms: Array

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        priors = np.zeros((len(pilot.rows.frame.labels), FORMS))
        for prior, labels in zip(priors, pilot.rows.frame.labels, strict=True):
            used, forms = _forms(labels)
            rows = labels.tally()[used]
            distinct = np.bincount(forms.ravel(), minlength=FORMS)[:FORMS]
            counts = np.bincount(forms.ravel(), np.tile(rows, 2), FORMS)[:FORMS]
            # A form of one or two labels says no more than they do. What the usual form loses, another gains.
            prior[:] = (distinct >= FEWEST_LABELS) & (counts >= COUNTED_ROWS) & (counts <= MOST * rows.sum())
            prior[len(CASES) :] /= max(prior.sum() / 2, 1)  # there are many lengths, and few cases
        kept = np.flatnonzero(priors)
        kept = kept[likeliest(priors.ravel()[kept], MAX_FORMS)]
        return cls(priors.ravel()[kept], *np.divmod(kept, FORMS))

    def features(self, schema: Schema) -> list[Feature]:
        lengths, cases = np.divmod(self.forms, len(CASES))
        return [
            Feature((schema.categorical[column],), CASES[case], value=length or None)
            for column, case, length in zip(self.columns, cases, lengths.tolist(), strict=True)
        ]

    def hits(self, rows: Encoded) -> tuple[Array, Array]:
        found = [np.zeros((2, 0), int)]
        for column in np.unique(self.columns).tolist():
            labels, own = rows.frame.labels[column], np.flatnonzero(self.columns == column)
            of_form, of_label = np.full(FORMS + 1, -1), np.full((2, len(labels.names) + 1), -1)
            used, forms = _forms(labels)
            of_form[self.forms[own]] = own
            of_label[:, used] = of_form[forms]
            features = of_label.take(labels.codes, axis=1)
            found.append(np.array([features[features >= 0], np.nonzero(features >= 0)[1]]))
        features, at = np.hstack(found)
        return features, at


def _forms(labels: Labels) -> tuple[Array, Array]:
    """The labels that occur, and (2, those): the form of each without and with its length, or FORMS."""
    used = np.flatnonzero(labels.tally())
    names = PackedNames.of(labels.names)
    lengths = np.diff(names.offsets)[used].astype(int)
    marks = _MARKS.take(np.frombuffer(names.content + b" ", np.uint8))
    cases = np.bitwise_or.reduceat(marks, names.offsets).astype(int)[used] * (lengths > 0)
    beyond = np.flatnonzero(cases & NOT_ASCII)
    for at, name in zip(beyond.tolist(), names_at(names, used[beyond]), strict=True):
        case = (name != name.lower()) + 2 * (name != name.upper())
        lengths[at], cases[at] = len(name), case or CASES.index("no case") * any(map(str.isalpha, name))
    measured = (lengths > 0) & (lengths <= LONGEST)
    return used, np.array([cases, np.where(measured, len(CASES) * lengths + cases, FORMS)])
