"""`mmdcli bandwidth`"""

import mmdcli
from mmdcli.cli.command import command
from mmdcli.cli.output import Destination
from mmdcli.errors import InputError


@command(
    arguments={"A": "A table.", "[B]": "A second table, for the sweep."},
    examples={
        "The median heuristic": "mmdcli bandwidth january.parquet --scale standard",
        "Sweep and tune": "mmdcli bandwidth january.parquet july.csv --tune --plot sweep.png",
    },
)
def bandwidth(job: Destination, a: str, b: str | None = None) -> None:
    """Choose the kernel's bandwidth σ.

    Gives the median heuristic and, with two inputs, MMD² over a range of σ.
    """
    if job.flags.plot and b is None:
        raise InputError("--plot draws the sweep between two inputs; give a second one")
    job.deliver(mmdcli.select_bandwidth(a, b, **job.options))
