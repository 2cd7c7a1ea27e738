"""Converting files of format versions 1 and 2 to the tree of version 3.

Those versions stored a graph of records, each a group whose attribute ``kind`` named it. They are
read here as plain dictionaries, so nothing in this module depends on today's classes. Version 1
differs from version 2 only in the fields that it lacks.
"""

import json
from typing import Any

import h5py
import numpy as np
import pandas as pd

from relocus.core.store.hdf5 import Tree, children

Record = dict[str, Any]

# Version 1 fitted every bin against every other, which these values of the setting still do.
_USUAL_BLOCKS = 2600
_MOST_BLOCKS = 6500
_FISH_ARRAYS = ("probes", "traces", "reference", "dissimilarity", "scale", "correlations")
_FISH_IMPLIED = {"least_lead": 0.08}
_VIEW_FIELDS = ("colour", "side_by_side", "arrows", "tube", "morph", "trace", "hidden")


def converted(file: h5py.File) -> Tree:
    result = _read(children(file)["result"])
    fish_frame = None
    if file["result"].attrs["kind"] == "FishFit":
        fish_frame = result["index"]
        result = result["result"]
    searches = result.get("searched", [])
    pairs = [searched["candidates"]["pair"] for searched in searches] or [result]
    frames = [_frame(pair) for pair in pairs]
    for frame, pair, searched in zip(frames, pairs, searches, strict=False):
        frame["tests"].append(_test(searched, pair["labels"]))
    views = [_view(pair["look"], k) for k, pair in enumerate(pairs) if pair.get("look")]
    regions = None
    if searches:
        info = _only(result, "preset", "seed") | {"settings": _search(result["settings"])}
        regions = {"info": info, "table": result["table"]}
    return {
        "info": {
            "skipped": result.get("skipped", []),
            "failed": result.get("failed", []),
            "fish_frame": fish_frame,
        },
        "frames": frames,
        "regions": regions,
        "view": views[0] if views else None,
    }


def _read(node: h5py.Group | h5py.Dataset) -> Any:
    kind = node.attrs.get("kind")
    if isinstance(node, h5py.Dataset):
        return json.loads(node[()].tobytes()) if kind == "json" else node[()]
    parts = {name: _read(child) for name, child in children(node).items()}
    if kind == "tuple":
        return list(parts.values())
    if kind == "table":
        texts = {name: str for name, column in parts.items() if isinstance(column, list)}
        return pd.DataFrame(parts).astype(texts)
    return parts


def _only(record: Record, *names: str) -> Record:
    return {name: record[name] for name in names}


def _split(record: Record | None, *arrays: str) -> Tree | None:
    """Keep the ``arrays`` of a record as they are, and put its other fields in ``info``."""
    if record is None:
        return None
    info = {name: value for name, value in record.items() if name not in arrays}
    return {"info": info} | _only(record, *arrays)


def _frame(pair: Record) -> Tree:
    origin = pair["origin"]
    starts = pair["starts"]
    ends = pair["ends"]
    region = {"chrom": pair["chrom"], "start": int(starts[0]), "end": int(ends[-1])}
    if origin:
        region = origin["contacts"]["region"]
    region = region | {"chrom_length": pair["chrom_length"]}
    genes = pair["genes"]
    if genes is not None:
        genes.insert(0, "chrom", pd.Series(pair["chrom"], genes.index, dtype=str))
    return {
        "bins": _bins(region, pair["resolution"], starts, ends),
        "structures": {
            "info": {"conditions": pair["labels"]} | _only(pair, "axes", "axes_seed"),
            "coordinates": pair["coordinates"],
            "fitted": _fitted(origin) if origin else None,
            "imported": _split(pair.get("imported")),
        },
        "contacts": _contacts(origin["contacts"], region) if origin else None,
        "checks": _checks(origin["checks"]) if origin else None,
        "annotations": {
            "peaks": _split(pair["peaks"], "table", "scales", "scalogram"),
            "compartments": _split(pair["compartments"], "scores"),
            "tracks": [_split(track, "values") for track in pair["tracks"]],
            "genes": genes,
            "links": pair.get("links"),
            "fish": _split(pair["fish"] and pair["fish"] | _FISH_IMPLIED, *_FISH_ARRAYS),
        },
        "tests": [],
    }


def _bins(region: Record, resolution: int, starts: np.ndarray, ends: np.ndarray) -> Tree:
    return {
        "info": {"resolution": resolution, "regions": [region]},
        "region": np.zeros(len(starts), np.int32),
        "start": starts,
        "end": ends,
    }


def _fitted(origin: Record) -> Tree:
    n_bins = origin["checks"]["n_bins"] + origin["checks"]["n_masked"]
    is_usual = origin["preset"] == "default" and n_bins <= _USUAL_BLOCKS
    convergence = origin["convergence"]
    info = _only(origin, "preset", "seed", "radius")
    implied = dict.fromkeys(("recover_reads", "match_contrast", "artefacts", "window"), False)
    implied_blocks = {"blocks": _USUAL_BLOCKS if is_usual else _MOST_BLOCKS}
    info["settings"] = implied | implied_blocks | origin["settings"]
    info |= _only(convergence, "converged", "stress", "evaluations")
    info["gradient"] = convergence["slope"]
    return {"info": info} | _only(origin, "similarity", "exponent_curve", "similarity_curve")


def _contacts(contacts: Record, region: Record) -> Tree:
    libraries = [*contacts["a"], *contacts["b"]]
    names = [library["source"] for library in libraries]
    null_contrasts = contacts.get("contrasts")
    is_cohort = null_contrasts is not None
    samples = pd.DataFrame(
        {
            "sample": names,
            "path": "" if is_cohort else names,
            "individual": names if is_cohort else "",
            "batch": "",
            "time": np.nan,
            "condition": np.repeat([0, 1], [len(contacts["a"]), len(contacts["b"])]),
        }
    )
    tree = {
        "info": {"correction": contacts.get("correction", "")},
        "samples": samples,
        "null_contrasts": null_contrasts,
        "libraries": [
            {"info": _only(library, "fingerprint", "is_counts"), "rows": library.get("rows")}
            | _only(library, "reads", "coverage")
            for library in libraries
        ],
    }
    if loci := contacts.get("loci"):
        size = contacts["resolution"]
        starts = contacts["bins"] * size
        tree["blocks"] = _bins(region, size, starts, np.minimum(starts + size, region["end"]))
        tree["block_of_locus"] = loci["block"]
    return tree


def _checks(checks: Record) -> Tree:
    return {
        "table": checks["table"],
        "separations": checks["decay"]["separation"].to_numpy(),
        "decay": checks["decay"][["a", "b"]].to_numpy().T,
    }


def _search(settings: Record) -> Record:
    """Leave out the choices of a test that is gone. Each test still names what it used."""
    kept = {name: value for name, value in settings.items() if name != "method"}
    return kept | {"test": "auto"} if kept["test"] == "surrogates" else kept


def _test(searched: Record, labels: list[str]) -> Tree:
    found = searched["candidates"]
    is_published = found["test"] == "shuffle"
    loci = {
        "noise": found["noise"],
        "score": found["score"],
        "box": found["labels"],
        "stability": found["stability"],
    }
    return {
        "info": {
            "contrast": f"{labels[1]} vs {labels[0]}",
            "weights": [-1.0, 1.0],
            "null": found["test"],
            "search": "published" if is_published else found["method"],
            "global_p": found["global_p"],
            "on_condition": 0 if is_published else None,
            "track": found.get("track", ""),
            "constants": {},
        },
        "loci": pd.DataFrame(loci),
        "boxes": found["boxes"].assign(q=searched["q"]),
        "null_values": found["null"],
        "region": searched["membership"],
    }


def _view(look: Record, frame: int) -> Tree:
    return {
        "info": {"frame": frame} | _only(look, *_VIEW_FIELDS),
        "selection": _split(look["selection"], "loci"),
        "camera": _split(look["camera"]),
    }
