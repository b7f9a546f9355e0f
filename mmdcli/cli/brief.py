"""The help that -h gives: one screen, with the everyday flags and three examples."""

from mmdcli.cli.command import Command, paragraphs
from mmdcli.cli.flags import flags_of
from mmdcli.options.entry import COMMAND_NAMES

EXAMPLES = 3
EVERYDAY = {
    "output": "Write a file; its suffix picks the format",
    "json": "Print JSON",
    "exclude": "Leave these columns out",
    "where": "Use only the rows that match",
    "by": "Split the rows into periods, such as time:day",
    "keep": "Hold only the newest N periods",
    "against": "Rank the inputs by their distance from this one",
    "tolerance": "Overlook effects of up to X, from 0 to 1",
    "same_within": "Pass only if every effect is shown to be below X",
    "key": "These columns are unique, and pair the rows",
    "update": "Record the batch in the saved baseline",
    "rename": "Follow a column to its new name",
    "periods": "How many new periods the mute lasts",
    "hide_rows": "Show no cell values",
}


def brief_help(command: Command) -> str:
    line, own = f"mmdcli {COMMAND_NAMES[command.name]}", {o.name: o for o in flags_of(command.name)}
    flags = {
        f"{', '.join(own[name].flags)} {own[name].value.metavar or ''}": text
        for name, text in EVERYDAY.items()
        if name in own
    }
    width = max(map(len, flags), default=0)
    return "\n".join(
        [
            f"Usage: {line} {' '.join(command.arguments)} [FLAGS]",
            paragraphs(command.run)[0],
            "",
            *(f"  {flag:{width}}  {text}" for flag, text in flags.items()),
            "",
            *(f"{why}:\n  {example}" for why, example in list(command.examples.items())[:EXAMPLES]),
            f"Every flag: {line} --help",
        ]
    )
