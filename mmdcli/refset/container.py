"""A tree of JSON values and arrays, as a zip of manifest.json and one .npy file an array.

Nothing that the file names is imported or run, and the same tree always gives the same bytes.
"""

import io
import json
import math
import struct
from typing import Any
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from mmdcli.refset.envelope import HEADER, seal
from mmdcli.stats.frame import Array
from mmdcli.stats.state import State

MANIFEST = "manifest.json"
ARRAY = "$array"  # {"$array": name of a member}. Any other key that starts with $ gets a second one
ALIGNMENT, PADDING_FIELD = 64, 0xD935
LOCAL_HEADER = 30  # bytes in front of a member's name


def pack(tree: State) -> bytes:
    """The zip, in its envelope. Zip tools pass over what stands in front of a zip."""
    arrays: dict[str, Array] = {}
    manifest = json.dumps(_without_arrays(tree, (), arrays), separators=(",", ":"))
    file = io.BytesIO()
    file.write(bytes(HEADER.size))
    with ZipFile(file, "w") as archive:
        archive.writestr(_member(MANIFEST), manifest, ZIP_DEFLATED, compresslevel=3)
        for name, array in arrays.items():
            member, content = _member(name), io.BytesIO()
            npy.write_array(content, np.asarray(array, order="C"), version=(1, 0), allow_pickle=False)
            # Stored uncompressed and aligned, an array is used where it lies.
            padding = -(file.tell() + LOCAL_HEADER + len(name) + 4) % ALIGNMENT
            member.extra = struct.pack("<HH", PADDING_FIELD, padding) + bytes(padding)
            archive.writestr(member, content.getbuffer())
    return seal(file.getbuffer()[HEADER.size :])


def unpack(content: bytes, sealed: bool = True) -> State:
    """Its arrays are read-only. Without the envelope's checksum, each member is held against its own."""
    archive = ZipFile(io.BytesIO(content))

    def node(entries: dict[str, Any]) -> Any:
        if ARRAY not in entries:
            return {key.removeprefix("$"): value for key, value in entries.items()}
        member = archive.getinfo(entries[ARRAY])
        if not sealed:
            return _array(archive.read(member), 0)
        start = member.header_offset + LOCAL_HEADER
        return _array(content, start + sum(struct.unpack_from("<HH", content, start - 4)))

    return json.loads(archive.read(MANIFEST), object_hook=node)


def _without_arrays(value: Any, path: tuple[str | int, ...], arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {
            "$" * key.startswith("$") + key: _without_arrays(item, (*path, key), arrays)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [v if type(v) is str else _without_arrays(v, (*path, i), arrays) for i, v in enumerate(value)]
    if isinstance(value, np.ndarray) or (isinstance(value, float) and not math.isfinite(value)):
        name = "/".join(quote(str(step), safe="", errors="surrogatepass") for step in path) + ".npy"
        arrays[name] = np.asarray(value)  # JSON has no NaN or infinity
        return {ARRAY: name}
    return value


def _member(name: str) -> ZipInfo:
    member = ZipInfo(name)  # dated 1980
    member.create_system = 3  # Unix, wherever it is written
    return member


def _array(content: bytes, start: int) -> Any:
    file = io.BytesIO(content)
    file.seek(start)
    npy.read_magic(file)
    shape, by_column, dtype = npy.read_array_header_1_0(file)
    flat = np.frombuffer(content, dtype, math.prod(shape), file.tell())  # refuses Python objects
    return flat.reshape(shape, order="F" if by_column else "C") if shape else flat.item()
