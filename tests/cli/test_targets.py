"""What becomes of the files that a run was told to write."""

import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

import mmdcli

STEADY = "test today.csv today.csv --columns distance"


def samples(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def failing(line):
    assert subprocess.run(["mmdcli", *line.split()], capture_output=True).returncode == 2


def test_labels_go_on_every_series_and_a_good_run_has_no_error(cli):
    odd = 'a "b", c=\\\n'
    ran = cli(f"{STEADY} -o d.prom --format prometheus --label source=orders --label", f"note={odd}")
    written = samples(Path("d.prom").read_text())
    assert [(s.value, s.labels["file"]) for s in written if s.name == "mmdcli_error"] == [(0, "d.prom")]
    assert {(s.labels["source"], s.labels["note"]) for s in written + samples(ran.out)} == {("orders", odd)}


@pytest.mark.parametrize(
    "line",
    [
        "test absent.csv today.csv",
        "test a b --alpha 2",
        "test a b --alpah 0.1",
        "test a b --seed 1 --seed 2",
        "test a b --config absent.toml",
        "test a b -o nowhere/r.json",
        "test a",
        "test a b --seed",
        "score a b --tune",
    ],
)
def test_a_failed_run_replaces_the_old_verdict_with_an_error(line):
    Path("d.prom").write_text("mmdcli_drift 0\n")
    failing(f"{line} -o d.prom --label source=orders")
    assert [s[:3] for s in samples(Path("d.prom").read_text())] == [
        ("mmdcli_error", {"file": "d.prom", "source": "orders"}, 1)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("slip", ["", "alpah = 1"])
def test_a_failed_run_finds_its_targets_in_the_settings_file_and_leaves_other_formats(slip):
    Path("mmdcli.toml").write_text(
        "label = {source = 'orders'}\n[test]\noutput = ['d.prom', 'd.json']\n" + slip
    )
    failing("test a b")
    assert 'mmdcli_error{file="d.prom",source="orders"} 1' in Path("d.prom").read_text()
    assert not Path("d.json").exists()


def test_a_failed_run_spares_an_input_and_a_read_only_file():
    for name in ("input.prom", "locked.prom"):
        Path(name).write_text("old")
    Path("locked.prom").chmod(0o444)
    failing("test input.prom b -o input.prom -o locked.prom")
    assert Path("input.prom").read_text() == Path("locked.prom").read_text() == "old"


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("refset update f.refset today.csv", "f.refset"),
        ("refset build today.csv -o f.refset", "f.refset"),
        (f"{STEADY} -o r.json", "r.json"),
        (f"{STEADY} --plot r.png", "r.png"),
    ],
)
def test_a_read_only_file_is_never_replaced(cli, line, target):
    Path(target).write_text("old")
    Path(target).chmod(0o444)
    code, _, err = cli(line)
    assert (code, Path(target).read_text()) == (2, "old")
    assert f"{target}: it is read-only" in err


def test_nor_is_it_replaced_from_python():
    Path("f.refset").touch(0o444)
    with pytest.raises(mmdcli.InputError, match="read-only"):
        mmdcli.build_refset("today.csv", columns="distance").save("f.refset")


@pytest.mark.slow
@pytest.mark.parametrize("use", ["refset update g.refset today.csv", "refset mute g.refset distance"])
def test_a_build_replaces_a_gate_in_use_only_with_force(cli, sample_data, use):
    build = f"refset build {sample_data}/flights_history.parquet --by time_hour:day --size 4 -q -o g.refset"
    assert [cli(line).code for line in (build, build, use)] == [0, 0, 0]
    saved, refused = Path("g.refset").read_bytes(), cli(build)
    assert refused.code == 2 and "--force" in refused.err and Path("g.refset").read_bytes() == saved
    assert cli(f"{build} --force").code == 0 and Path("g.refset").read_bytes() != saved


@pytest.mark.parametrize("source", ["data/rows.json", "data", "data/*.json"])
@pytest.mark.parametrize("jobs", ["", "a"])
def test_no_job_writes_the_input_of_another(cli, source, jobs):
    Path("data").mkdir()
    Path("data/rows.json").write_text(rows := '{"x": 1}\n{"x": 2}\n')
    Path("mmdcli.toml").write_text(
        '[jobs.a]\nbaseline = "today.csv"\ncurrent = "today.csv"\noutput = "data/rows.json"\n'
        f'[jobs.b]\nbaseline = "{source}"\ncurrent = "today.csv"\n'
    )
    ran = cli(f"run {jobs}")
    assert ran.code == 2 and "an input of job b" in ran.err
    assert cli(f"test {source} {source} -o data/rows.json").code == 2
    assert Path("data/rows.json").read_text() == rows
