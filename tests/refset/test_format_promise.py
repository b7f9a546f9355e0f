"""A file of any released format opens, and gives its verdicts, in every later release."""

import dataclasses
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import mmdcli
from mmdcli.refset import container, format2
from mmdcli.refset.envelope import FORMAT_VERSION
from tests.fixtures import make_refsets
from tests.fixtures.make_refsets import HERE
from tests.released.tables import days, embeddings, labels, orders

VERSIONS = range(1, FORMAT_VERSION + 1)
TODAY = orders(80, seed=1).assign(time=pd.Timestamp("2024-03-15"))


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_a_saved_history_gates_and_rolls(version, tmp_path):
    path = HERE / f"format{version}_days.refset"
    description = mmdcli.load_refset(path).describe()
    assert (description.rows, description.size, description.by) == (1_120, 16, "time:day")
    assert description.format_version == version
    assert [period.period for period in description.backtest] == [f"2024-03-{day:02}" for day in range(1, 15)]
    assert [column.name for column in description.columns] == ["weight", "price", "shop", "taste"]

    quiet, loud = mmdcli.compare(path, TODAY), mmdcli.compare(path, TODAY.assign(price=TODAY.price * 100))
    assert (quiet.drift, quiet.rule) == (False, "limits")
    assert loud.drift and loud.columns[0].name == "price"

    mmdcli.update_refset(path, TODAY).save(tmp_path / "rolled.refset")
    rolled = mmdcli.load_refset(tmp_path / "rolled.refset")
    assert list(rolled.history.periods)[::13] == ["2024-03-02", "2024-03-15"]
    assert rolled.describe().format_version == FORMAT_VERSION


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fused", "refset"])
@pytest.mark.parametrize("version", VERSIONS)
def test_saved_bins_and_reference_points_give_their_verdicts(version, method):
    refset, batch = mmdcli.load_refset(HERE / f"format{version}_bins.refset"), orders(1_000, seed=1)
    quiet = mmdcli.compare(refset, batch, method=method, alpha=0.01)
    loud = mmdcli.compare(refset, batch.assign(weight=batch.weight + 3), method=method)
    fit = refset.bins.features.families["local"] if method == "fused" else refset.reference
    assert quiet.size == len(fit.points)
    assert not quiet.drift and loud.p_value <= 0.01


def stored_names(tree, path=""):
    if isinstance(tree, dict):
        return {path}.union(*(stored_names(item, f"{path}/{key}") for key, item in tree.items()))
    return {path}.union(*(stored_names(item, path) for item in tree)) if isinstance(tree, list) else {path}


@pytest.mark.parametrize("make", [make_refsets.days, make_refsets.bins])
def test_no_stored_name_changes_within_a_version(make):
    released = container.unpack((HERE / f"format{FORMAT_VERSION}_{make.__name__}.refset").read_bytes())
    assert stored_names(released) - stored_names(container.unpack(make().to_bytes())) == set()


def assert_same(saved, opened, path="refset"):
    if dataclasses.is_dataclass(saved):
        assert type(saved) is type(opened), path
        unsaved = {"notes", "suggestions", "version", "derived", "drawn"}
        for name in {field.name for field in dataclasses.fields(saved)} - unsaved:
            assert_same(getattr(saved, name), getattr(opened, name), f"{path}.{name}")
    elif isinstance(saved, dict | tuple | list):
        assert type(saved) is type(opened) and len(saved) == len(opened), path
        for key in saved if isinstance(saved, dict) else range(len(saved)):
            assert_same(saved[key], opened[key], f"{path}[{key}]")
    else:
        np.testing.assert_array_equal(saved, opened, err_msg=path, strict=isinstance(saved, np.ndarray))


@pytest.mark.parametrize(
    "make",
    [
        make_refsets.days,
        make_refsets.bins,
        lambda: mmdcli.build_refset(labels(300, 0), categorical="code", size=8),
        lambda: mmdcli.build_refset(embeddings(100, 0), kernel="anisotropic", size=8),
        lambda: mmdcli.build_refset(days(1, 4), by="day:day", group="driver", scale="rank", size=8),
        lambda: mmdcli.build_refset(np.ones((5, 1)), kernel="energy"),
    ],
)
def test_every_field_is_stored(make, tmp_path):
    (refset := make()).save(tmp_path / "new.refset")
    assert_same(refset, mmdcli.load_refset(tmp_path / "new.refset"))


@pytest.mark.parametrize("path", sorted(HERE.glob("format[12]_*.refset")), ids=lambda path: path.stem)
def test_an_older_format_is_saved_again_whole(path, tmp_path):
    (old := mmdcli.load_refset(path)).save(tmp_path / "new.refset")
    assert_same(old, mmdcli.load_refset(tmp_path / "new.refset"))


def test_a_label_costs_its_length_once():
    texts = [np.random.default_rng(i).bytes(500).hex() for i in range(100)]
    once, often = (
        len(mmdcli.build_refset(table, by="t", categorical="text", size=2).to_bytes())
        for table in (pd.DataFrame({"t": np.arange(100 * n) // 100, "text": texts * n}) for n in (3, 30))
    )
    assert often - once < 27 * 100 * 40  # bytes for each further row, whose label has 1,000


@pytest.fixture
def edited(tmp_path):
    """A refset whose manifest was changed, and which an ordinary zip tool has packed again."""

    def edit(name, change):
        path = tmp_path / "edited.refset"
        with (
            zipfile.ZipFile(HERE / f"format{FORMAT_VERSION}_{name}.refset") as old,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new,
        ):
            change(manifest := json.loads(old.read("manifest.json")))
            for member in old.namelist():
                new.writestr(member, json.dumps(manifest) if member == "manifest.json" else old.read(member))
        return path

    return edit


def test_unknown_entries_change_nothing(edited):
    def change(manifest):
        manifest["later"] = manifest["reference"]["later"] = manifest["history"]["ledger"]["later"] = [1, 2]

    whole = mmdcli.load_refset(HERE / f"format{FORMAT_VERSION}_days.refset")
    assert_same(whole, mmdcli.load_refset(edited("days", change)))


def test_a_file_that_lacks_a_metric_gains_it_from_its_saved_periods(edited):
    path = edited("days", lambda manifest: manifest["history"]["ledger"].update(families=None))
    opened = mmdcli.load_refset(path)
    assert any(measure.family == "residuals" for measure in opened.history.ledger.readings.measures)
    assert opened.describe().warnings == () and not mmdcli.compare(path, TODAY).drift
    assert mmdcli.compare(path, TODAY.assign(price=TODAY.price * 100)).drift


def test_bins_that_lack_a_family_say_so_and_test_with_the_rest(edited):
    path, batch = edited("bins", lambda tree: tree["bins"]["families"].pop("pairs")), orders(1_000, seed=1)
    result = mmdcli.compare(path, batch.assign(weight=batch.weight + 3))
    assert result.drift and "pairs" not in [family.name for family in result.families]
    assert any("pairs" in warning and "refset build" in warning for warning in result.warnings)


def test_a_file_from_before_a_section_gets_its_default():
    tree = {"format_version": 2, "history": None}
    fields = format2.from_tree(tree, [make_refsets.days().summary])
    assert fields.keys() == {"content", "version", "lacking"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format_version=99, table=None), "version 99.*upgrade"),
        (lambda manifest: manifest.pop("reference"), "does not hold"),
        (lambda manifest: manifest["table"]["sample"].update(index={"$array": "gone.npy"}), "gone.npy"),
    ],
)
def test_a_manifest_that_cannot_be_used_is_refused(edited, change, message):
    with pytest.raises(mmdcli.InputError, match=message):
        mmdcli.load_refset(edited("days", change))


def test_damage_is_found_without_the_envelope_too(edited):
    path = edited("days", lambda manifest: None)
    whole = path.read_bytes()
    middle = len(whole) // 4
    for content in (whole[:-30], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        path.write_bytes(content)
        with pytest.raises(mmdcli.InputError, match="damaged"):
            mmdcli.load_refset(path)
