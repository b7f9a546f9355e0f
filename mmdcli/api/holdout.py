"""--holdout in `test`: did the current table copy rows of the baseline, on which its model was trained?"""

from dataclasses import replace
from typing import TypeVar

from mmdcli.api.beside import load_beside
from mmdcli.api.opened import Opened
from mmdcli.errors import InputError
from mmdcli.facts import Draft, Fact
from mmdcli.findings import Finding
from mmdcli.methods.base import MethodOptions
from mmdcli.methods.copying import CopyingTest
from mmdcli.options import Settings
from mmdcli.results.ranking import Copying
from mmdcli.sources.execution.runner import Runner

T = TypeVar("T")


def check_copying(
    sides: Opened, settings: Settings, runner: Runner
) -> tuple[Copying, Finding | None, list[Fact]]:
    """The result's `copying`, the finding if the check failed, and warnings."""
    if sides.saved:
        raise InputError(
            "--holdout needs every training row, and a saved baseline has a sample; give the table"
        )
    training, generated = sides.inputs.datasets
    holdout, notices = load_beside(training, settings.holdout, "holdout", settings, runner)
    copying, warnings = CopyingTest(training, holdout, settings.pick(MethodOptions))(generated)
    pairs = [[pair.row, pair.training_row] for pair in copying.pairs]
    figures = {"share": copying.share, "p_value": copying.p_value, "pairs": pairs}
    finding = Finding("copying", figures=figures, measure="copying", observed=copying.share)
    return copying, finding if copying.found else None, [*notices, *warnings]


def with_copying(
    result: Draft[T], copying: Copying, finding: Finding | None, warnings: list[Fact]
) -> Draft[T]:
    """Copying is the reason where nothing else failed. It says all that the note on near copies would."""
    fields = dict(result.fields)
    fields |= {"copying": copying, "warnings": (*fields["warnings"], *warnings)}
    if finding:
        fields["findings"] = (finding, *fields["findings"])
        fields["notes"] = tuple(note for note in fields["notes"] if note.kind != "near_copies")
        if not fields["drift"] and fields["rule"] != "overlap" and fields.get("sameness") in (None, "same"):
            fields |= {"rule": "copying", "reason": replace(finding, kind="copying.verdict")}
    return replace(result, fields=fields)
