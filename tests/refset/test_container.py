"""The bytes of a saved baseline: what goes in comes out, and nothing else does."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from mmdcli import InputError
from mmdcli.refset import envelope
from mmdcli.refset.container import pack, unpack

keys = st.text() | st.sampled_from(["$", "$array", "$$array", "a/b", "\ud800"])
plain_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(keys, inner),
    max_leaves=12,
)
dtypes = st.sampled_from(["bool", "uint8", "int32", "uint64", "float32", "float64", ">f8"])
any_arrays = arrays.arrays(dtypes, arrays.array_shapes(min_side=0)).map(np.transpose)


@given(plain_values, st.dictionaries(keys, any_arrays, max_size=4), st.booleans())
def test_values_and_arrays_come_back_as_they_were(value, some, sealed):
    back = unpack(pack({"value": value, "some": [some]}), sealed)
    assert repr(back["value"]) == repr(value)
    for name, array in some.items():
        np.testing.assert_array_equal(back["some"][0][name], array, strict=True)
        assert back["some"][0][name].flags.aligned


def test_any_zip_tool_and_numpy_read_it():
    content = pack({"a": {"b": [1, np.eye(2)], "c": np.inf}})
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert archive.testzip() is None
        manifest = json.loads(archive.read("manifest.json"), parse_constant=pytest.fail)
        assert manifest == {"a": {"b": [1, {"$array": "a/b/1.npy"}], "c": {"$array": "a/c.npy"}}}
        np.testing.assert_array_equal(np.load(archive.open("a/b/1.npy")), np.eye(2))


@pytest.mark.parametrize("value", [print, {1, 2}, np.array([None]), InputError("x")])
def test_only_plain_values_are_packed(value):
    with pytest.raises((TypeError, ValueError)):
        pack({"value": value})


def test_an_array_of_python_objects_is_not_unpacked():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("manifest.json", '{"value": {"$array": "value.npy"}}')
        with archive.open("value.npy", "w") as member:
            np.save(member, np.array([None]))
    with pytest.raises(ValueError, match=r"(?i)object"):
        unpack(file.getvalue(), sealed=False)


@pytest.fixture
def refusal(tmp_path):
    """The error for a file of these bytes, whose name does not tell that it is a saved baseline."""

    def open_file(content, recognised=True):
        path = tmp_path / "saved.bin"
        path.write_bytes(content)
        assert envelope.is_refset(path) == recognised
        with pytest.raises(InputError, match=r"saved\.bin") as error:
            envelope.unseal(path, envelope.read(path))
        return str(error.value)

    return open_file


SEALED = envelope.seal(bytes(range(100)))


def test_a_change_to_any_byte_is_refused(refusal):
    for at in range(len(SEALED)):
        for bit in (1, 128):
            message = refusal(SEALED[:at] + bytes([SEALED[at] ^ bit]) + SEALED[at + 1 :])
            assert "altered" in message or ("cut off" in message and 24 <= at < 32)  # the length field
    assert "altered" in refusal(SEALED + b"\n")


def test_a_file_cut_off_anywhere_is_refused(refusal):
    for length in range(len(SEALED)):
        assert "cut off" in refusal(SEALED[:length], recognised=length >= 15)


def test_a_newer_version_is_told_from_damage(refusal):
    message = refusal(envelope.seal(b"anything", version=envelope.FORMAT_VERSION + 1))
    assert f"version {envelope.FORMAT_VERSION + 1}" in message and "upgrade" in message


def test_a_table_is_not_a_saved_baseline(refusal):
    assert "not a saved baseline" in refusal(b"x,y\n" + b"1,2\n" * 20, recognised=False)
