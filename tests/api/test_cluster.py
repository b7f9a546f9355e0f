"""The same passes on a real cluster of worker processes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

import mmdcli
from mmdcli.sources.execution import cluster as cluster_module
from mmdcli.sources.execution.runner import ThreadRunner
from mmdcli.stats.families.splits import fused_evidence

pytestmark = pytest.mark.slow
PARTS, PART_ROWS = 6, 12_000  # more rows than a sample holds, so both passes run on the workers


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("exports"), np.random.default_rng(0)
    for side, write, suffix in [("old", pq.write_table, "parquet"), ("new", pyarrow.csv.write_csv, "csv")]:
        (root / side).mkdir()
        for part in range(PARTS):
            columns = {
                "x": rng.normal(0.02 * (side == "new"), size=PART_ROWS),
                "y": rng.exponential(size=PART_ROWS),
                "shop": rng.choice(list("abcd"), PART_ROWS),
            }
            write(pa.table(columns), root / side / f"part-{part}.{suffix}")
    return root / "old", root / "new"


@pytest.fixture(scope="module")
def expected(exports):
    return mmdcli.compare(*exports, threads=1).to_dict()


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, **cluster_module.LOOPBACK_WORKERS) as running:
        yield running


def test_threads_and_workers_give_the_same_result(exports, expected, cluster):
    assert mmdcli.compare(*exports, scheduler=cluster.scheduler_address, threads=1).to_dict() == expected
    # BLAS splits its sums by thread.
    rounded = expected | {key: pytest.approx(expected[key], rel=1e-4) for key in ("mmd2", "mmd2_stderr")}
    assert mmdcli.compare(*exports, threads=3).to_dict() == rounded


def test_threads_also_limits_the_products_after_the_pass(exports, monkeypatch):
    def counting(*arguments):
        threads.update(pool["num_threads"] for pool in threadpool_info())
        return fused_evidence(*arguments)

    threads = set()
    monkeypatch.setattr("mmdcli.methods.fused.fused_evidence", counting)
    with threadpool_limits(2):
        mmdcli.compare(*exports, threads=1)
    assert threads == {1}


def test_score_and_refset_build_run_on_workers(exports, cluster):
    address = cluster.scheduler_address
    assert mmdcli.score(*exports, scheduler=address).to_dict() == mmdcli.score(*exports).to_dict()
    by_workers, by_threads = (mmdcli.build_refset(*exports, scheduler=each) for each in (address, None))
    assert by_workers.bins is not None
    assert by_workers.to_bytes() == by_threads.to_bytes()


def test_the_driver_reads_no_part(exports, expected, cluster, monkeypatch):
    monkeypatch.setattr(
        "mmdcli.sources.execution.runner.ThreadRunner.run", lambda *_: pytest.fail("read by the driver")
    )
    assert mmdcli.compare(*exports, scheduler=cluster.scheduler_address).p_value == expected["p_value"]


def test_bad_input_on_a_worker_is_an_input_error(exports, cluster, tmp_path):
    ragged = tmp_path / "ragged.csv"
    ragged.write_text("x,y,shop\n" + "0.5,1.5,a\n" * 300_000 + "1,2,a,surplus\n")
    with pytest.raises(mmdcli.InputError, match=r"ragged\.csv"):
        mmdcli.compare(exports[0], ragged, scheduler=cluster.scheduler_address)


def test_a_worker_killed_in_mid_run_changes_nothing(exports, expected, cluster):
    with Client(cluster, set_as_default=False) as client:
        victims = list(client.run(os.getpid).values())[:1]

    def kill_once(stage, done, total):
        if victims and stage.startswith("Comparing") and done < total:
            os.kill(victims.pop(), signal.SIGKILL)

    result = mmdcli.compare(*exports, scheduler=cluster.scheduler_address, progress=kill_once, threads=1)
    assert not victims
    assert result.to_dict() == expected


def test_scheduler_local_from_the_command_line(exports, expected):
    command = [
        sys.executable,
        "-m",
        "mmdcli",
        "test",
        *exports,
        "--json",
        "--scheduler",
        "local",
        "--threads=1",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert json.loads(done.stdout) == expected
    assert done.returncode == expected["drift"]
    assert done.stderr.splitlines() == [f"warning: {warning}" for warning in expected["warnings"]]


def test_a_scheduler_that_does_not_answer_is_an_error():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with (
            pytest.raises(mmdcli.InputError, match="--scheduler local"),
            cluster_module.open_cluster(address, ThreadRunner(), seconds=1),
        ):
            pass


@pytest.mark.parametrize(
    ("module", "message"),
    [(None, "cannot import mmdcli"), (SimpleNamespace(__version__="0.0.1"), "has mmdcli 0.0.1")],
)
def test_a_worker_without_this_version_is_named(exports, module, message):
    with LocalCluster(n_workers=1, **cluster_module.LOOPBACK_WORKERS) as other:
        with Client(other, set_as_default=False) as client:
            client.run(lambda: sys.modules.update(mmdcli=module))
        with pytest.raises(mmdcli.InputError, match=f"the Dask worker at .* {message}"):
            mmdcli.compare(*exports, scheduler=other.scheduler_address)
