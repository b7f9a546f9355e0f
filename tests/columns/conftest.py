from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mmdcli.api.reading import load
from mmdcli.options import Settings
from mmdcli.report.errors import worded_errors
from mmdcli.report.sentences import sentences
from mmdcli.sources.execution.runner import ThreadRunner
from mmdcli.sources.options import Sizes

SMALL = Sizes(head_bytes=500, chunk_bytes=3_000, bytes_a_column=0, span_values=2_000, block=170, sample=300)


@pytest.fixture
def read(request):
    """Load as the API does, with the warnings in words."""

    def call(*data, like=None, together=False, sizes=None, runner=None, **options):
        settings = Settings(**{"threads": 2, **options})
        sizes = sizes or (SMALL if "small_blocks" in request.fixturenames else Sizes())
        runner = runner or ThreadRunner(settings.threads, settings.progress)
        saved = like.datasets[0].summary if like else None
        with worded_errors(settings.hide_rows):
            inputs = load(data, settings, runner, like=saved, together=together, sizes=sizes)
        return replace(inputs, warnings=sentences(inputs.warnings, settings.hide_rows))

    return call


@pytest.fixture
def save(tmp_path):
    """Write text, bytes, a DataFrame or a dict of columns, in the format that the name asks for."""

    def write(name, content, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif name.endswith(".parquet"):
            pq.write_table(pa.table(content), path, **options)
        else:
            frame = content if hasattr(content, "to_csv") else pa.table(content).to_pandas()
            frame.to_csv(path, **{"index": False, **options})
        return path

    return write


@pytest.fixture(scope="session")
def columns():
    """A dataset's rows, or a frame's, as plain lists by name, with None for what is missing."""

    def lists(data):
        frame = data.datasets[-1].frame() if hasattr(data, "datasets") else data
        frame = frame.frame() if hasattr(frame, "frame") else frame
        numbers = [[None if np.isnan(value) else value for value in row] for row in frame.numbers.tolist()]
        labels = [[(*column.names, None)[code] for code in column.codes] for column in frame.labels]
        vectors = [[None if np.isnan(row).all() else row.tolist() for row in v] for v in frame.vectors]
        return dict(zip(frame.schema.names, numbers + labels + vectors, strict=True))

    return lists


@pytest.fixture
def small_blocks():
    """Under it, a few thousand rows span many chunks, blocks and parts, and outgrow the sample."""
    return SMALL
