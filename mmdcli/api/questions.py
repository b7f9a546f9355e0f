"""Match --segment and --target to the columns that were read."""

from dataclasses import replace

from mmdcli.api.reading import Loaded
from mmdcli.errors import InputError
from mmdcli.methods.questions import Questions
from mmdcli.sources import names


def questions_on(inputs: Loaded, asked: Questions) -> Questions:
    columns = {name: _column(f"--{name}", wanted, inputs) for name, wanted in vars(asked).items() if wanted}
    return replace(asked, **columns)


def _column(flag: str, wanted: str, inputs: Loaded) -> str:
    schema, reasons = inputs.schema, {column.name: column.reason for column in inputs.ignored}
    name = names.find(flag, wanted, [*schema.names, *reasons], "the comparison")
    if name not in schema.names:
        raise InputError(
            f"{flag}: {name} is not compared ({reasons[name]}); to compare it as labels, add "
            f"--categorical {name}, here or when the baseline is built"
        )
    if name in schema.vector:
        raise InputError(f"{flag}: {name} holds vectors; name a column of labels or of numbers")
    if len(schema.names) == 1:
        raise InputError(f"{flag}: {name} is the only column that is compared; drop the flag, or add columns")
    return name
