"""`mmdcli score`"""

import mmdcli
from mmdcli.cli.command import command
from mmdcli.cli.output import Destination
from mmdcli.errors import InputError


@command(
    arguments={
        "DATA...": "Two or more tables, or one with --by. With --against, also one folder of checkpoints."
    },
    examples={
        "How far apart are two tables": "mmdcli score january.parquet july.csv --scale standard",
        "Every week against every other": "mmdcli score history.parquet --by time_hour:week --plot weeks.png",
        "Which is closest to real data": "mmdcli score july.csv january_rest.csv --against january.parquet",
    },
)
def score(job: Destination, *data: str) -> None:
    """Measure MMD² between tables, with no verdict.

    Three or more inputs, or one split with --by, give a matrix. With --against, the inputs are ranked.
    """
    if job.flags.plot and len(data) < 3 and not {"by", "against"} & job.options.keys():
        raise InputError("--plot draws a matrix or a ranking; give three or more inputs, --by or --against")
    job.deliver(mmdcli.score(*data, **job.options))
