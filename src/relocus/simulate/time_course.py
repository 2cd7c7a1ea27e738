"""Simulate a time course with known moves, and write any maps as a study's sheet and coolers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.features.trajectories import EARLY, LATE, THERE_AND_BACK
from relocus.core.store.cooler_image import cooler_image
from relocus.simulate.chromosomes import RESOLUTION, pixels_of

# How much of its move a region has made at each of five times.
COURSES = {
    EARLY: (0, 0.85, 1, 1, 1),
    LATE: (0, 0, 0, 0.2, 1),
    THERE_AND_BACK: (0, 0.4, 1, 0.4, 0),
}


def time_course(
    structure: np.ndarray, moves: Mapping[str, tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Give (5, n, 3) structures. ``moves`` has the loci and the step of each of the `COURSES`."""
    structures = np.repeat(structure[np.newaxis], len(COURSES[EARLY]), axis=0)
    for timing, (loci, step) in moves.items():
        structures[:, loci] += np.multiply.outer(COURSES[timing], step)[:, np.newaxis]
    return structures


def write_study(
    folder: Path, maps: Sequence[np.ndarray], chrom: str = "chrS", **columns: Sequence
) -> Path:
    """Write symmetric ``maps`` of 100 kb bins, and a sheet with the other ``columns``."""
    folder.mkdir(parents=True, exist_ok=True)
    sheet = pd.DataFrame({"sample": [f"sim{k + 1}" for k in range(len(maps))], **columns})
    sheet.insert(1, "path", sheet["sample"] + ".cool")
    starts = np.arange(len(maps[0])) * RESOLUTION
    bins = pd.DataFrame({"chrom": chrom, "start": starts, "end": starts + RESOLUTION})
    for name, matrix in zip(sheet["path"], maps, strict=True):
        image = cooler_image(bins, RESOLUTION, [pixels_of(matrix)], np.int32, "simulated")
        (folder / name).write_bytes(image.getbuffer())
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False, lineterminator="\n")
    return folder / "samples.tsv"
