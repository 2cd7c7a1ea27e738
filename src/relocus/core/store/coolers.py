"""Write the folder of a corrected cohort: a cooler for each sample, and what was done to it."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from relocus.core.base.assemblies import measured_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.input_files import Files
from relocus.core.base.progress import Progress
from relocus.core.model.bands import Bands
from relocus.core.model.cohort import Cohort, CorrectedValues
from relocus.core.model.sheet import Sheet
from relocus.core.read.cooler_map import SCALE_ATTRIBUTE
from relocus.core.store.batches import writing
from relocus.core.store.cooler_image import cooler_image
from relocus.core.store.folders import check_folder, tab_separated

FILES = (
    *("correction.txt", "corrected_samples.tsv", "corrected_cells.tsv"),
    *("corrected_decay.tsv", "corrected_left_out.tsv"),
)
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


def correction_files(sheet: Sheet) -> tuple[str, ...]:
    return (*map(cooler_name, sheet.samples), *FILES)


def write_coolers(
    corrected: CorrectedValues,
    folder: Path,
    *,
    summary: str,
    samples: pd.DataFrame,
    left_out: pd.DataFrame,
    overwrite: bool,
    progress: Progress,
) -> None:
    """Write ``<sample>.cool`` and `FILES`. None takes its place until all are whole."""
    sheet = corrected.sheet
    inputs = *corrected.inputs, *_linked_files(corrected.inputs)
    check_folder(folder, correction_files(sheet), inputs=inputs, overwrite=overwrite)
    progress(0, "Writing the maps")
    # All samples have the same pixels, which take longer to write than their values.
    blank = _blank(corrected)
    with writing(folder, inputs=inputs, overwrite=overwrite) as batch:
        for k, sample in enumerate(sheet.samples):
            progress(k / len(sheet), f"Writing {sample}")
            batch.write(cooler_name(sample), "correction", _filled(corrected, k, blank))
        tables = map(tab_separated, (samples, corrected.tally, corrected.decay, left_out))
        for name, text in zip(FILES, [summary, *tables], strict=True):
            batch.write(name, "correction", text)


def _linked_files(inputs: Files) -> list[Path]:
    """List the coolers that an mcool of links is made of, which are inputs as much as it is."""
    found = []

    def note(_: str, link: object) -> None:
        if isinstance(link, h5py.ExternalLink):
            found.append(path.parent / link.filename)

    for path in filter(h5py.is_hdf5, inputs):
        with h5py.File(path, "r") as file:
            file.visititems_links(note)
    return found


def _blank(corrected: CorrectedValues) -> bytes:
    """Make a cooler of zeros. Masked pixels are in it too: one left out would read as 0."""
    import cooler  # slow to load

    bins = cooler.binnify(pd.Series(corrected.cohort.sizes), corrected.cohort.resolution)
    firsts = [(bins["chrom"] == p.region.chrom).argmax() + p.bins[0] for p in corrected.parts]
    parts = list(zip(firsts, corrected.parts, strict=True))
    weights = np.full(len(bins), np.nan)
    for first, part in parts:
        weights[first + np.flatnonzero(part.kept)] = 1
    pixels = (
        (first + rows, first + rows + bands, np.zeros(len(rows)))
        for first, part in parts
        for rows, bands in _pixels_by_row(part)
    )
    cohort = corrected.cohort
    bins = bins.assign(weight=weights)
    return cooler_image(bins, cohort.resolution, pixels, np.float32, _assembly(cohort)).getvalue()


def _assembly(cohort: Cohort) -> str | None:
    """Name the assembly that the chromosomes' lengths show, if they show one."""
    found = {measured_assembly(*each, cohort.resolution) for each in cohort.lengths.items()} - {""}
    return found.pop() if len(found) == 1 else None


def _filled(corrected: CorrectedValues, sample: int, blank: bytes) -> memoryview:
    """Put one sample's values and metadata into a copy of the blank cooler."""
    image = BytesIO(blank)
    with h5py.File(image, "r+") as file:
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
    return image.getbuffer()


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
