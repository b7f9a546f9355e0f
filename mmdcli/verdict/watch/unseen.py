"""Faults in tested columns that their statistics overlook, or find without saying what they are."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mmdcli.facts import Fact, fact
from mmdcli.stats.effects import all_counted
from mmdcli.stats.summary import Summary
from mmdcli.verdict.watch.change import chances, matters, usual

REPLACED = 0.1  # of the rows, below which new labels among thousands are ordinary turnover


def zero_vectors(
    baseline: Summary, current: Summary, periods: Sequence[Summary], tolerances: Mapping[str, float]
) -> Iterator[tuple[Fact, float]]:
    """What a model writes when it fails. Each fact comes with its chance."""
    for i, name in enumerate(baseline.schema.vector):
        sides = (baseline, current, *periods)
        before, after, *past = (float(np.mean(~side.sample.vectors[i].any(axis=1))) for side in sides)
        old, new = np.array([before]), np.array([after])
        limit = max(before + max(0, tolerances[name]), min(0.99, 2 * usual(past)))
        if after > limit and matters(old, new, 0.05, 0)[0]:
            chance = chances(old, new, (len(baseline.sample), len(current.sample)), current.independent)[0]
            yield fact("zero_vectors", name, before=before, after=after), float(chance)


def replaced_labels(
    baseline: Summary, current: Summary, periods: Sequence[Summary], tolerances: Mapping[str, float]
) -> Iterator[tuple[Fact, float]]:
    """Of labels too many to count, more are unseen than the baseline's lone ones foretell (Good 1953)."""
    for i, name in enumerate(baseline.schema.categorical):
        if all_counted(baseline, i) and all_counted(current, i):
            continue
        old, new = (side.sample.labels[i].counts() for side in (baseline, current))
        if not old or not new:
            continue
        before = sum(count == 1 for count in old.values()) / sum(old.values())
        after = sum(count for label, count in new.items() if label not in old) / sum(new.values())
        past = [period.sample.labels[i].counts() for period in periods]
        held = Counter(label for counts in past for label in counts)
        lone = usual(
            [sum(n for k, n in own.items() if held[k] == 1) / sum(own.values()) for own in past if own]
        )
        if after - before > max(REPLACED * (1 - before), tolerances[name]) and (
            not past or after > (1 + lone) / 2
        ):
            chance = chances(np.array([before]), np.array([after]), (len(old), len(new)), current.independent)
            yield fact("new_labels.rare", name, share=after, by_chance=before), float(chance[0])
