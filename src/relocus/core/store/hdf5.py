"""Plain trees of arrays, tables and JSON, as HDF5 with checksums and no pickle.

A tree is a dictionary. Its entry ``info`` is stored as JSON; any other is an array, a table, a
tree, a list of trees, or None, which is left out. ``docs/schema.md`` specifies the encoding.
"""

import json
from typing import Any

import h5py
import numpy as np
import pandas as pd

Tree = dict[str, Any]

_PACKING = {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True}


def write_tree(group: h5py.Group, tree: Tree) -> None:
    for name, value in tree.items():
        if name == "info":
            text = json.dumps(value, allow_nan=False, default=lambda item: item.tolist())
            _write_array(group, name, np.frombuffer(text.encode(), np.uint8))
        elif isinstance(value, np.ndarray):
            _write_array(group, name, value)
        elif isinstance(value, pd.DataFrame):
            columns = {str(column): value[column].to_numpy() for column in value}
            write_tree(_new_group(group, name, "table"), columns)
        elif isinstance(value, list):
            items = {str(k): item for k, item in enumerate(value)}
            write_tree(_new_group(group, name, "list"), items)
        elif value is not None:
            write_tree(_new_group(group, name, "group"), value)


def _new_group(parent: h5py.Group, name: str, kind: str) -> h5py.Group:
    group = parent.create_group(name, track_order=True)
    group.attrs["kind"] = np.bytes_(kind)
    return group


def _write_array(group: h5py.Group, name: str, array: np.ndarray) -> None:
    if array.dtype.kind not in "biuf":
        # Strings of a fixed length, because HDF5 has no checksums for the others.
        texts = [str(text).encode(errors="surrogatepass") for text in array]
        longest = max(map(len, texts), default=0)
        array = np.array(texts, h5py.string_dtype("utf-8", max(1, longest)))
    group.create_dataset(name, data=array, **(_PACKING if array.size else {}))


def read_tree(group: h5py.Group) -> Tree:
    tree = {}
    for name, node in children(group).items():
        if isinstance(node, h5py.Dataset):
            tree[name] = json.loads(node[()].tobytes()) if name == "info" else _read_array(node)
        elif node.attrs["kind"] == b"table":
            tree[name] = pd.DataFrame(read_tree(node))
        elif node.attrs["kind"] == b"list":
            tree[name] = list(read_tree(node).values())
        else:
            tree[name] = read_tree(node)
    return tree


def _read_array(dataset: h5py.Dataset) -> np.ndarray | pd.Series:
    if dataset.dtype.kind != "S":
        return dataset[()]
    return pd.Series(dataset.asstr("utf-8", "surrogatepass")[()], dtype=str)


def children(group: h5py.Group) -> dict[str, h5py.Group | h5py.Dataset]:
    """Give a group's members in order, and refuse any that would reach into another file."""
    if not all(isinstance(group.get(name, getlink=True), h5py.HardLink) for name in group):
        raise ValueError("a link out of the result")
    members = dict(group)
    for node in members.values():
        if isinstance(node, h5py.Dataset) and (node.external or node.is_virtual):
            raise ValueError("data held in another file")
    return members
