"""The periods of a test."""

from mmdcli.report.sentences.templates import Words

SENTENCES: dict[str, Words] = {
    "period_name": ("{name}", "period {number}"),
    "timeline.too_few": "too few rows to judge",
    "timeline.since": "{finding}; a lasting change began in {onset}, and {failed:,} of {periods:,} "
    "periods drift",
    "timeline.some": "{finding}; drift in {failed:,} of {periods:,} periods, first in {first}, and no "
    "lasting change",
}
