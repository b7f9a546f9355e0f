"""`mmdcli score`"""

import mmdcli
from mmdcli.cli.command import command
from mmdcli.cli.output import Destination
from mmdcli.errors import InputError


@command(
    arguments={"DATA...": "Two or more tables, or one with --by."},
    examples={
        "How far apart are two tables": "mmdcli score january.parquet july.csv --scale standard",
        "Every week against every other": "mmdcli score history.parquet --by time_hour:week --plot weeks.png",
    },
)
def score(job: Destination, *data: str) -> None:
    """Measure MMD² between tables, with no verdict.

    Three or more inputs, or one split with --by, give a matrix.
    """
    if job.flags.plot and len(data) < 3 and "by" not in job.options:
        raise InputError("--plot draws a matrix; give three or more inputs, or split one with --by")
    job.deliver(mmdcli.score(*data, **job.options))
