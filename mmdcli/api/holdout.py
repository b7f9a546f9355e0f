"""--holdout in `test`: did the current table copy rows of the baseline, on which its model was trained?"""

from dataclasses import replace

from mmdcli.api.opened import Opened
from mmdcli.errors import InputError
from mmdcli.facts import Fact
from mmdcli.findings import Finding
from mmdcli.methods.base import MethodOptions
from mmdcli.options import Settings
from mmdcli.results.sameness import Copying
from mmdcli.sources.execution.runner import Runner


def check_copying(
    sides: Opened, settings: Settings, runner: Runner
) -> tuple[Copying | None, Finding | None, list[Fact]]:
    """The result's `copying`, the finding if the check failed, and warnings."""
    if settings.holdout is None:
        return None, None, []
    if sides.saved:
        raise InputError(
            "--holdout needs every training row, and a saved baseline has a sample; give the table"
        )
    from mmdcli.api.beside import load_beside
    from mmdcli.methods.copying import CopyingTest

    training, generated = sides.inputs.datasets
    as_trained = replace(settings, rename=())  # only the generated table has the new names
    holdout, notices = load_beside(training, settings.holdout, "holdout", as_trained, runner)
    copying, warnings = CopyingTest(training, holdout, settings.pick(MethodOptions))(generated)
    pairs = [[pair.row, pair.training_row] for pair in copying.pairs]
    figures = {"share": copying.share, "p_value": copying.p_value, "pairs": pairs}
    finding = Finding("copying", figures=figures, measure="copying", observed=copying.share)
    return copying, finding if copying.found else None, [*notices, *warnings]
