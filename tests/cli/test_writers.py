"""No writer of a refset loses another's work, in a file or in an object store."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from pyarrow import fs

import mmdcli
from mmdcli.api import places
from mmdcli.api.changing import rewrite
from mmdcli.files import writing_alone

BUILD = "refset build 1.csv 2.csv 3.csv --by file --size 8 -o"


@pytest.fixture(autouse=True)
def days(folder):
    for day in range(1, 9):
        rows = np.random.default_rng(day).normal(size=(60, 2))
        np.savetxt(f"{day}.csv", rows, delimiter=",", header="a,b", comments="")


@pytest.fixture
def bucket(s3, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") and "METADATA_DISABLED" not in name]:
        monkeypatch.delenv(name)
    endpoint = "http://" + parse_qs(urlsplit(s3("")).query)["endpoint_override"][0]
    monkeypatch.setenv("AWS_METADATA_ENDPOINT", endpoint)
    fs.FileSystem.from_uri(s3(""))[0].create_dir("exports")
    yield s3, endpoint
    fs.FileSystem.from_uri(s3(""))[0].delete_dir_contents("exports")  # the server's memory outlives it


@pytest.fixture(params=["file", "object"])
def place(request, cli):
    place = "gate.refset" if request.param == "file" else request.getfixturevalue("bucket")[0]("gate.refset")
    assert cli(BUILD, place).code == 0
    return place


def periods(place):
    return sorted(name[0] for name in mmdcli.load_refset(place).history.periods)


def adding(day):
    return lambda old: mmdcli.update_refset(old, f"{day}.csv")


def leftovers():
    return list(Path().glob(".*"))


@pytest.mark.slow
def test_processes_that_update_at_once_all_land(place):
    line = [sys.executable, "-m", "mmdcli", "refset", "update", place, "-q"]
    running = [subprocess.Popen([*line, f"{day}.csv"]) for day in (4, 5, 6)]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert periods(place) == list("123456")
    assert not leftovers()


def test_threads_that_update_at_once_all_land(cli):
    cli(BUILD, "gate.refset")
    Path("link.refset").symlink_to("gate.refset")
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(mmdcli.change_refset, ["gate.refset", "link.refset"] * 3, map(adding, range(4, 9))))
    assert periods("gate.refset") == list("12345678")


def test_a_change_that_comes_between_is_kept_and_the_work_is_done_again(place):
    seen = []

    def change(old):
        seen.append(len(old.history.periods))
        if len(seen) == 1:
            mmdcli.change_refset(place, adding(4))
        return adding(5)(old)

    mmdcli.change_refset(place, change)
    assert (seen, periods(place)) == ([3, 4], list("12345"))


@pytest.mark.parametrize("how", [{"attempts": 1}, {"data": ["-"]}], ids=["no attempt left", "a pipe"])
def test_it_is_refused_where_the_work_cannot_be_done_again(place, how):
    def step(old):
        mmdcli.change_refset(place, adding(4))
        return adding(5)(old), None

    with pytest.raises(mmdcli.InputError, match="changed by another writer"):
        rewrite(place, step, **how)
    assert periods(place) == list("1234")


def test_of_two_builds_of_a_new_object_the_slower_is_refused(cli, bucket):
    uri = bucket[0]("new.refset")
    with places.writing(uri) as write:
        cli(BUILD, uri)
        with pytest.raises(mmdcli.InputError, match="changed by another writer"):
            write(b"late")
    assert periods(uri) == list("123")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_an_update_killed_while_it_writes_leaves_the_old_file_and_blocks_nobody(cli):
    cli(BUILD, "gate.refset")
    before = Path("gate.refset").read_bytes()
    script = (
        "import os; from mmdcli.cli.main import run; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "run('refset update gate.refset 4.csv'.split())"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert Path("gate.refset").read_bytes() == before
    assert cli("refset update gate.refset 5.csv").code == 0
    assert (periods("gate.refset"), leftovers()) == (list("1235"), [])


def test_a_writer_does_not_wait_for_ever_and_a_reader_does_not_wait(cli):
    def write():
        with writing_alone(Path("gate.refset"), patience=0.05):
            pass

    cli(BUILD, "gate.refset")
    with writing_alone(Path("gate.refset")), ThreadPoolExecutor(1) as pool:
        assert pool.submit(periods, "gate.refset").result() == list("123")
        with pytest.raises(mmdcli.InputError, match="another process has been writing it"):
            pool.submit(write).result()


def test_an_object_gives_the_verdict_of_the_file_and_no_output_has_its_secret(cli, bucket):
    uri = bucket[0]("a%20b/gate.refset")
    outputs = [cli(BUILD, uri), cli("refset show --json", uri), cli("test --json", uri, "4.csv")]
    cli(BUILD, "gate.refset")
    local = cli("test --json gate.refset 4.csv")
    assert outputs[-1].out.replace("s3://exports/a%20b/", "") == local.out
    outputs += [cli("refset show", bucket[0]("none.refset")), cli(BUILD, bucket[0]("gate.csv"))]
    outputs += [cli(BUILD, uri.replace("@exports", "@nowhere"))]
    assert [ran.code for ran in outputs] == [0, 0, local.code, 2, 2, 2]
    for ran, cause in zip(outputs[3:], ["no such object", "end the name", "no such bucket"], strict=True):
        assert cause in ran.err
    assert not any("secret" in ran.out + ran.err for ran in outputs)


def test_the_environment_can_name_the_store_and_sign_in(cli, bucket, monkeypatch):
    names = ("ENDPOINT_URL", "REGION", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY")
    for name, value in zip(names, (bucket[1], "us-east-1", "dummy", "secret"), strict=True):
        monkeypatch.setenv(f"AWS_{name}", value)
    assert cli(BUILD, "s3://exports/gate.refset").code == 0
    assert cli("refset update s3://exports/gate.refset 4.csv -o copy.refset").code == 0
    assert (periods("s3://exports/gate.refset"), periods("copy.refset")) == (list("123"), list("1234"))
