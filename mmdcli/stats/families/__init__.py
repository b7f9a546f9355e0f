"""Families of statistics, one file each. A sample or a period is a vector of their features' sums."""

from mmdcli.stats.families.base import Family
from mmdcli.stats.families.columns import Columns
from mmdcli.stats.families.combinations import Combinations
from mmdcli.stats.families.digits import Digits
from mmdcli.stats.families.forms import Forms
from mmdcli.stats.families.interactions import Triples, Waves
from mmdcli.stats.families.kernels import Local, Wide
from mmdcli.stats.families.neighbours import Neighbours
from mmdcli.stats.families.pairs import Pairs
from mmdcli.stats.families.residuals import Residuals
from mmdcli.stats.families.segments import MissingPatterns, Segments
from mmdcli.stats.families.strays import Strays
from mmdcli.stats.families.ties import Ties

FAMILIES: dict[str, type[Family]] = {
    family.name: family
    for family in (
        *(Wide, Local, Columns, Pairs),
        *(Residuals, Combinations, Segments, MissingPatterns, Triples, Waves),
        *(Ties, Digits, Strays, Forms, Neighbours),
    )
}
