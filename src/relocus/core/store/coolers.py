"""Write the folder of a corrected cohort: a cooler for each sample, and what was done to it."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from relocus.core.base.assemblies import measured_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.model.bands import Bands
from relocus.core.model.cohort import Cohort, CorrectedValues
from relocus.core.model.sheet import Sheet
from relocus.core.read.cooler_map import SCALE_ATTRIBUTE
from relocus.core.store.atomic import replacing, write_files
from relocus.core.store.folders import check_folder, tab_separated

FILES = ("correction.txt", "corrected_samples.tsv", "corrected_cells.tsv", "corrected_decay.tsv")
_PIXELS_AT_ONCE = 2_000_000
_LONGEST_NAME = 200  # bytes; disks allow 255, and the temporary file's name is longer
# What some system reads as a folder, a hidden file or a device. % too, so that names stay distinct.
_UNSAFE = re.compile(r'[\x00-\x1f%/\\:*?"<>|]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.I)


def cooler_name(sample: str) -> str:
    """Name a sample's cooler, writing any character that a file's name cannot hold as in a URL."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", sample)
    if len(name.encode()) > _LONGEST_NAME:
        raise InputError(f"The sample name {sample[:40]}... is too long for a file. Shorten it.")
    return f"{name}.cool"


def check_outputs(
    sheet: Sheet, folder: Path, names: tuple[str, ...] | None = None, *, overwrite: bool
) -> None:
    """Refuse, before any work, to replace an input. By default ``names`` are a correction's."""
    names = names or (*map(cooler_name, sheet.samples), *FILES)
    inputs = [Path(path.partition("::")[0]) for path in (sheet.name, *sheet.table["path"])]
    for output in filter(Path.exists, map(folder.joinpath, names)):
        if any(each.exists() and each.samefile(output) for each in inputs):
            raise InputError(f"{output} is an input, and would be replaced. Use another folder.")
    check_folder(folder, names, overwrite=overwrite)


def write_coolers(
    corrected: CorrectedValues,
    folder: Path,
    *,
    summary: str,
    samples: pd.DataFrame,
    overwrite: bool,
    progress: Progress,
) -> None:
    """Write ``<sample>.cool`` and `FILES`. None takes its place until all are whole."""
    sheet = corrected.sheet
    check_outputs(sheet, folder, overwrite=overwrite)
    with ExitStack() as stack:
        paths = [stack.enter_context(replacing(folder / cooler_name(s))) for s in sheet.samples]
        # All samples have the same pixels, which take longer to write than their values.
        progress(0, "Writing the maps")
        _write_blank(corrected, paths[-1])
        for k, path in enumerate(paths):
            progress(k / len(paths), f"Writing {sheet.samples[k]}")
            if path != paths[-1]:
                shutil.copyfile(paths[-1], path)
            _write_values(corrected, k, path)
        tables = map(tab_separated, (samples, corrected.tally, corrected.decay))
        texts = [summary, *tables]
        write_files(dict(zip(map(folder.joinpath, FILES), texts, strict=True)))


def _write_blank(corrected: CorrectedValues, path: Path) -> None:
    """Write a cooler of zeros. Masked pixels are in it too: one left out would read as 0."""
    import cooler  # slow to load

    bins = cooler.binnify(pd.Series(corrected.cohort.sizes), corrected.cohort.resolution)
    firsts = [(bins["chrom"] == p.region.chrom).argmax() + p.bins[0] for p in corrected.parts]
    parts = list(zip(firsts, corrected.parts, strict=True))
    weights = np.full(len(bins), np.nan)
    for first, part in parts:
        weights[first + np.flatnonzero(part.kept)] = 1
    pixels = (
        {"bin1_id": first + rows, "bin2_id": first + rows + bands, "count": np.zeros(len(rows))}
        for first, part in parts
        for rows, bands in _pixels_by_row(part)
    )
    cooler.create_cooler(
        str(path),
        bins.assign(weight=weights),
        pixels,
        dtypes={"count": np.float32},
        assembly=_assembly(corrected.cohort),
        ordered=True,
        h5opts={"compression_opts": 1},
        boundscheck=False,
        dupcheck=False,
        triucheck=False,
    )


def _assembly(cohort: Cohort) -> str | None:
    """Name the assembly that the chromosomes' lengths show, if they show one."""
    chroms = {part.bands.region.chrom for part in cohort.parts}
    found = {measured_assembly(c, cohort.sizes[c], cohort.resolution) for c in chroms} - {""}
    return found.pop() if len(found) == 1 else None


def _write_values(corrected: CorrectedValues, sample: int, path: Path) -> None:
    """Put one sample's values and metadata into a blank cooler."""
    with h5py.File(path, "r+") as file:
        counts = file["pixels/count"]
        done = 0
        total = 0.0
        for part in corrected.parts:
            values = part.sample(sample)
            total += np.nansum(values)
            for rows, bands in _pixels_by_row(part):
                counts[done : done + len(rows)] = values[part.offsets[bands] + rows].astype("f4")
                done += len(rows)
        file.attrs.update(sum=total, metadata=json.dumps(_metadata(corrected, sample)))
        file.attrs[SCALE_ATTRIBUTE] = corrected.scale


def _pixels_by_row(part: Bands) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the row and the band of each pixel, in chunks and in a cooler's order."""
    n = len(part.kept)
    step = max(1, _PIXELS_AT_ONCE // part.n_bands)
    for rows in np.split(np.arange(n), range(step, n, step)):
        lengths = np.minimum(part.n_bands, n - rows)
        starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        yield np.repeat(rows, lengths), np.arange(len(starts)) - starts


def _metadata(corrected: CorrectedValues, sample: int) -> dict[str, Any]:
    regions = [
        {"region": str(part.region), "bands": part.n_bands - 1, "sha256": raw.fingerprints[sample]}
        for part, raw in zip(corrected.parts, corrected.cohort.parts, strict=True)
    ]
    settings = {name: np.asarray(value).item() for name, value in vars(corrected.settings).items()}
    return {
        "written_by": f"Relocus {version('relocus')}",
        "sample": corrected.sheet.samples[sample],
        "scale": corrected.scale,
        "preset": corrected.preset,
        "settings": settings,
        "protected": list(corrected.protected) if corrected.removed_batches else [],
        "regions": regions,
    }
