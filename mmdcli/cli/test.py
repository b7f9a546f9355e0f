"""`mmdcli test`"""

import mmdcli
from mmdcli.cli.command import CommandOutput, command
from mmdcli.cli.output import Destination


@command(
    arguments={"BASELINE": "The earlier table, or a saved baseline.", "CURRENT": "The table to check."},
    examples={
        "Compare two exports, with a page to share": "mmdcli test january.parquet july.csv -o report.html",
        "Check a day and record it, from cron": "mmdcli test flights.refset today.csv --update --quiet",
        "Show that two tables are alike": "mmdcli test january.parquet july.csv --same-within 0.1",
        "Overlook small changes": "mmdcli test january.parquet july.csv --tolerance 0.1",
        "Run the textbook test": "mmdcli test january.parquet july.csv --method exact --scale standard",
    },
)
def test(job: Destination, baseline: str, current: str) -> CommandOutput:
    """Test whether the distribution changed, and say where.

    Exits with 1 on drift or a failed check, 0 otherwise, and 2 on an error.
    """
    result = mmdcli.compare(baseline, current, **job.options)
    job.deliver(result, alert=not result.passed)
    return CommandOutput.DONE if result.passed or job.flags.exit_zero else CommandOutput.DRIFT
