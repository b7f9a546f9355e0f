"""What a family of statistics offers. The test permutes its sums, and the gate forecasts them."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from mmdcli.records import record
from mmdcli.stats.evidence import Feature
from mmdcli.stats.families.coordinates import Coordinates, Encoded
from mmdcli.stats.families.fusion import ABSENT, standardised
from mmdcli.stats.frame import Array, Schema
from mmdcli.stats.state import Saveable


class Fittable(Protocol):
    @classmethod
    def fit(cls, pilot: "Pilot") -> Self: ...


Fit = TypeVar("Fit", bound=Fittable)


class Gap(NamedTuple):
    """Between the two tables' means of one feature."""

    size: float  # less what sampling alone would give
    variance: float  # of one row, within its table
    deviate: float  # the gap in standard errors


def share_moved(deviations: float) -> float:
    """The share of a normal column's rows that a shift of this many standard deviations moves."""
    return math.erf(deviations / math.sqrt(8))


@record
class Pilot:
    """A uniform sample in random order. Nothing in it tells which table a row is from."""

    rows: Encoded
    coordinates: Coordinates
    points: int  # reference points that the run can afford; 0 where kernels are whole Gram matrices
    rng: np.random.Generator
    fewest_rows: int | None = None  # of the two tables, where both are known
    twins: bool = False  # the tables share rows, so some are here twice

    def fitted(self, kind: type[Fit]) -> Fit:
        """Its `fit` on this pilot, made once however many families build on it."""
        return self.rows.once(kind, kind.fit, self)


@record
class Splits:
    """Ways to deal the units, which are rows or bins of rows, to the two tables."""

    weights: Array  # (splits, units): times the units' sums, baseline mean minus current mean
    sums: Mapping[str, Array]  # by family: (units, features), centred
    means: Mapping[str, Array]  # by family: (features,), over both tables
    grain: float  # the variance of the gap in a feature that is 1 in one row and 0 in the others
    schema: Schema
    rows: Encoded | None  # where the units are single rows


@record
class Family(Saveable):
    """A new family needs `name`, `sees`, `features` and `values`. The rest have defaults."""

    name: ClassVar[str]
    sees: ClassVar[str]  # the kind of change that it is for
    tested: ClassVar[bool] = True  # it takes part in the permutation test
    gated: ClassVar[bool] = True  # the gate forecasts its features
    costly: ClassVar[bool] = False  # in long tables it reads a random share of the rows
    enough_rows: ClassVar[int] = (
        sys.maxsize
    )  # however long the tables, it reads about this many of the shorter
    signals: ClassVar[bool] = True  # its strongest features become findings

    @classmethod
    def suits(cls, schema: Schema) -> bool:
        """False for tables that it has nothing to say about. Their results and refsets go without it."""
        return True

    @classmethod
    def stride(cls, fewest_rows: int | None) -> int:
        """It needs one row in this many."""
        return max((fewest_rows or 0) // cls.enough_rows, 1)

    @classmethod
    def fit(cls, pilot: Pilot) -> Self:
        return cls()

    @property
    def weight(self) -> float:
        """Its say in the fused p-value."""
        return 1.0

    def features(self, schema: Schema) -> Sequence[Feature]:
        """A name for each column of the sums."""
        raise NotImplementedError

    def named(self, schema: Schema, at: list[int]) -> list[Feature]:
        """Some of `features`. Override it where naming them all takes long."""
        names = self.features(schema)
        return [names[feature] for feature in at]

    def values(self, rows: Encoded) -> Array:
        """(features, rows), all finite."""
        raise NotImplementedError

    def sums(self, rows: Encoded, edges: Array) -> Array:
        """(bins, features) over the rows between each two edges. Override it where that saves work."""
        values = self.values(rows)
        return np.add.reduceat(values, edges[:-1], axis=1, dtype=np.result_type(values, np.float32)).T

    def statistics(self, splits: Splits) -> Array:
        """(splits, statistics), standardised. It must treat every split alike, or the level is lost."""
        return standardised((splits.weights @ splits.sums[self.name]) ** 2)

    def forecasts(self, feature: Feature) -> bool:
        """False for a feature that is too noisy from period to period to gate."""
        return True

    def extremes(self, splits: Splits) -> tuple[Array, Array]:
        """The first split's statistics, and every split's largest. Override it to hold fewer at a time."""
        statistics = self.statistics(splits)
        return statistics[0].copy(), statistics.max(axis=1, initial=ABSENT)

    def feature_of(self, statistic: int) -> int:
        """The feature that stands for a statistic."""
        return statistic

    def tested_sums(self, sums: Array, means: Array) -> Array:
        """A linear map of (units, features) to what is tested, given the features' means over both tables."""
        return sums

    def describe(self, feature: int, means: Array, gap: Gap) -> tuple[float, float, float]:
        """A signal's before, after and effect, from the two tables' means (2, features)."""
        before, after = means[:, feature].tolist()
        return before, after, share_moved(gap.size / math.sqrt(gap.variance))
