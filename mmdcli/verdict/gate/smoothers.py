"""A bank of exponential smoothers for every measure, of which the one with the least past error forecasts.

Each pairs a way to follow the level (slowly, quickly, at once, or along a trend) with a rhythm or none, as
in the additive method of Holt and Winters. Arrays are (rhythms, gains, measures); rhythm 0 is none.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from mmdcli.stats.frame import Array
from mmdcli.verdict.gate.moments import Moment

LEVEL_GAINS = np.array([0.04, 0.3, 0.8, 0.3])[:, None]
TREND_GAINS = np.array([0.0, 0.0, 0.0, 0.05])[:, None]
HANDICAPS = np.array([1.0, 1.05, 1.1, 1.15])[:, None]  # on the loss: the simpler smoother wins a near tie
SEASON_GAIN = 0.15
MEMORY = 0.985  # weight left to an error after each later one
LONGEST_GAP = 60  # periods over which a trend is carried forward
RELEARN = 3  # misses in a row at one phase, after which the rhythm has changed


@dataclass
class Season:
    """One phase of one rhythm, such as Tuesday."""

    offset: Array  # (gains, measures)
    seen: Array  # this and the next: for each measure
    misses: Array


class Smoothers:
    def __init__(self, rhythms: int, measures: int) -> None:
        shape = (1 + rhythms, len(LEVEL_GAINS), measures)
        self.level, self.trend = np.zeros(shape), np.zeros(shape)
        self.loss, self.square = np.zeros(shape), np.zeros(shape)  # mean absolute and squared errors
        self.scored, self.errors = np.zeros((2, 1 + rhythms, 1, measures))  # the weights behind those two
        self.age, self.settled, self.last = np.zeros((3, measures))  # periods learnt: all, and at this level
        self.seasons: list[dict[Hashable, Season]] = [{} for _ in range(rhythms)]

    def gap(self, moment: Moment) -> Array:
        return np.clip(np.abs(moment.position - self.last), 1, LONGEST_GAP)

    def phases(self, moment: Moment) -> list[Season]:
        gains, measures = self.level.shape[1:]
        for known, phase in zip(self.seasons, moment.phases, strict=True):
            if phase not in known:
                known[phase] = Season(np.zeros((gains, measures)), np.zeros(measures), np.zeros(measures))
        return [known[phase] for known, phase in zip(self.seasons, moment.phases, strict=True)]

    def forecasts(self, moment: Moment) -> tuple[Array, Array]:
        """Every smoother's, and how often each rhythm has seen this phase (rhythms, 1, measures)."""
        made, seasons = self.level + self.trend * self.gap(moment), self.phases(moment)
        for rhythm, season in enumerate(seasons, 1):
            made[rhythm] += season.offset
        return made, np.array([self.age, *(season.seen for season in seasons)])[:, None]

    def best(self, seen: Array) -> tuple[Array, Array, Array]:
        """For each measure, the index of the smoother to trust."""
        proven = (seen > 0) & (self.errors >= 2.5)
        proven[0] = True
        handicap = np.where(proven, 1 + 1 / np.maximum(self.scored, 1), np.inf)
        handicap[1:] *= 1.05
        choice = ((self.loss + 1e-200) * HANDICAPS * handicap).reshape(-1, len(self.age)).argmin(axis=0)
        return choice // len(LEVEL_GAINS), choice % len(LEVEL_GAINS), np.arange(len(choice))

    def score(self, errors: Array, seen: Array, weight: Array, learnt: Array, most: Array) -> None:
        """Outliers count in the choice of smoother, up to `most`, but not in the usual error."""
        scored = weight * (seen > 0)
        counted = scored * learnt
        self.scored += scored * (1 - (1 - MEMORY) * self.scored)
        self.errors += counted * (1 - (1 - MEMORY) * self.errors)
        self.loss += (np.minimum(np.abs(errors), most) - self.loss) * (scored / np.maximum(self.scored, 1e-9))
        self.square += (errors**2 - self.square) * (counted / np.maximum(self.errors, 1e-9))

    def learn(self, moment: Moment, errors: Array, seen: Array, weight: Array, missed: Array) -> None:
        """Move toward the readings by `weight`. `missed` are the outliers, which may yet be a rhythm."""
        learnt, gap, first = weight > 0, self.gap(moment), (weight > 0) & (self.age == 0)
        self.age += weight
        self.settled += weight
        n, m = np.maximum(self.age, 1), np.maximum(self.settled, 1e-9)
        # Early on these gains give the mean, or the least-squares line, of all periods so far.
        early = np.where(TREND_GAINS > 0, (4 * m - 2) / (m * (m + 1)), 1 / m)
        gain = np.minimum(np.maximum(LEVEL_GAINS, early) * weight, 1)
        slope = (TREND_GAINS > 0) * np.maximum(TREND_GAINS, 6 / ((n + 1) * (n + 2))) * (weight / gap)
        known = errors * (seen > 0)
        self.level += self.trend * (gap * learnt) + gain * known
        self.trend += slope * known
        self.level[..., first] = errors[..., first]
        for season, error in zip(self.phases(moment), errors[1:], strict=True):
            season.misses = np.where(learnt, 0, season.misses + missed)
            afresh = missed & (season.misses >= np.minimum(season.seen, RELEARN))
            afresh |= learnt & (season.seen == 0)
            usual = np.maximum(SEASON_GAIN, 1 / (season.seen + 1)) * weight * (1 - gain / 2)
            season.offset += error * np.where(afresh, ~first, usual)
            season.seen = np.where(afresh, 1, season.seen + learnt)
        self.last[learnt] = moment.position

    def shift(self, where: Array, by: Array, scale: Array, periods: Array, moment: Moment) -> None:
        """Go on from a new level, known from so many periods. Rhythm and errors are kept, to `scale`."""
        self.level += where * (by + self.trend * self.gap(moment))
        for rhythm, season in enumerate(self.phases(moment), 1):
            self.level[rhythm] -= season.offset * (
                scale - 1
            )  # the forecast for this phase moves by `by` alone
        self.trend *= scale
        self.loss *= scale
        self.square *= scale**2
        for known in self.seasons:
            for season in known.values():
                season.offset *= scale
        self.settled[where], self.last[where] = periods[where], moment.position
