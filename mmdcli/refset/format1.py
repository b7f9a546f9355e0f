"""Read format 1, which release 0.1.0 wrote, into the tree of format 2. The names here are frozen.

After the envelope come two lengths, two pieces of compressed JSON, and the arrays. The first piece lists
the strings that tuples share. The second is a tree of that release's dataclasses, field by field.
"""

import json
import math
import struct
import zlib
from typing import Any

import numpy as np

from mmdcli.refset.envelope import HEADER
from mmdcli.stats.frame import Frame, Labels, Schema
from mmdcli.stats.state import State
from mmdcli.stats.summary import Profile, Summary

LENGTHS = struct.Struct("<QQ")
ALIGNMENT = 8


def read(content: bytes) -> tuple[State, list[Summary]]:
    """The tree, and in place of its `table` section the summaries that it would hold."""
    tree = _unpack(memoryview(content)[HEADER.size :])
    held, bins = tree.pop("content"), tree["bins"]
    parts = list(held["periods"].values()) if "periods" in held else [held]
    tree |= {
        "format_version": 1,
        "history": _history(held) if "periods" in held else None,
        "bins": bins and _bins(bins),
        "ignored": {column["name"]: column["reason"] for column in tree["ignored"]},
    }
    names = parts[0]["sample"]["schema"]
    schema = Schema(names["numeric"], names["categorical"], names["vector"], names["widths"])
    return tree, [_summary(part, schema) for part in parts]


def _unpack(body: memoryview) -> State:
    text_bytes, tree_bytes = LENGTHS.unpack_from(body)
    middle = LENGTHS.size + text_bytes
    end = middle + tree_bytes
    texts, arrays = json.loads(zlib.decompress(body[LENGTHS.size : middle])), body[end + -end % ALIGNMENT :]

    def value(node: State) -> Any:
        match node.pop("$"):
            case "array":
                flat = np.frombuffer(arrays, node["dtype"], math.prod(node["shape"]), node["offset"])
                return flat.reshape(node["shape"])
            case "texts":
                return tuple(map(texts.__getitem__, node["items"]))
            case "tuple":
                return tuple(node["items"])
            case "dict":
                return dict(zip(node["keys"], node["values"], strict=True))
        return node  # a dataclass

    return json.loads(zlib.decompress(body[middle:end]), object_hook=value)


def _summary(part: State, schema: Schema) -> Summary:
    rows, profile = part["sample"], part["profile"]
    labels = tuple(Labels(column["codes"], column["names"]) for column in rows["labels"])
    return Summary(
        part["rows"],
        Frame(schema, rows["numbers"], labels, rows["vectors"], rows["index"], rows["groups"]),
        Profile(*(profile[name] for name in ("missing", "infinite", "low", "high", "labels"))),
    )


def _history(history: State) -> State:
    """Its limits are left. They came from the periods, which today's gate reads afresh."""
    periods = list(history["periods"])
    return history | {"periods": periods, "sources": [history["sources"][name] for name in periods]}


def _bins(bins: State) -> State:
    fits, sums = bins["features"], bins["sums"]["sums"]
    coordinates = fits["coordinates"]
    sizes = [len(column["named"]) + 1 + column["hashed"] for column in coordinates["labels"]]
    sizes += [sum(vector["axes"].shape) + 2 for vector in coordinates["vectors"]]
    fits["columns"] = {"sizes": sizes}
    # The families' sums stood side by side, and the columns family had the rest.
    widths = {"pairs": len(fits["pairs"]["first"])}
    widths |= {name: fits[name]["rungs"] * len(fits[name]["points"]) for name in ("wide", "local")}
    widths = {"columns": sums.shape[1] - sum(widths.values())} | widths
    blocks = zip(widths, np.split(sums, np.cumsum([*widths.values()]), axis=1), strict=False)
    return {
        "coordinates": coordinates,
        "families": {name: {"fit": fits[name], "sums": block} for name, block in blocks},
        "counts": bins["sums"]["counts"],
        "bin_rows": bins["bin_rows"],
    }
