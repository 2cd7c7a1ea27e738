"""Read a cohort's maps into bands, one sample at a time."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Sequence
from tempfile import gettempdir

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, check_apart, format_size
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import kernel
from relocus.core.features.compartments import second_arm
from relocus.core.model.bands import Bands, band_offsets
from relocus.core.model.cohort import Cohort, Counts
from relocus.core.model.pixels import Pixels
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.coverage import well_covered
from relocus.core.normalize.shifts import NearDiagonal, require_unshifted
from relocus.core.read.intervals import read_intervals
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.sheet import require_maps

MAX_PIXELS = 50_000_000  # of one sample in one region, which is what is held in memory
_BYTES_KEPT = 8  # for each value: its count and its result
_BYTES_WORKING = 8  # for each value of the region in hand: its log
_GAP_COVERAGE = 0.25


def read_counts(
    sheet: Sheet,
    regions: str | Sequence[str] | None,
    resolution: int | str | None,
    *,
    bands: int,
    arms: bool,
    progress: Progress,
) -> Cohort:
    """Read each region of the sheet's maps, up to ``bands`` bins apart (0 for all)."""
    require_maps(sheet)
    maps = MapSet(open_maps(list(sheet.table["path"]), regions, resolution))
    size = maps.checked_resolution(maps.resolutions[0] if resolution is None else resolution)
    wanted = regions_of(maps, regions, size)
    _check_room(wanted, size, bands, len(sheet))
    parts = []
    skipped = []
    for k, whole in enumerate(wanted):
        step = portion(progress, k / len(wanted), (k + 1) / len(wanted), f"{whole.chrom}: ")
        for region in _split_into_arms(maps, whole, size, step) if arms else [whole]:
            chunks = [file.pixels(region, size) for file in maps.files]
            counts = count_bands(
                sheet, chunks, region=region, resolution=size, bands=bands, progress=step
            )
            if counts.library_sizes.all():
                parts.append(counts)
            else:
                empty = sheet.samples[counts.library_sizes.argmin()]
                skipped.append(f"{empty} has no contacts in {region} away from the diagonal.")
    if not parts or (regions and skipped):
        raise InputError(skipped[0])
    return Cohort(
        sheet=sheet,
        parts=tuple(parts),
        sizes=maps.sizes,
        lengths={region.chrom: maps.length(region.chrom) for region in wanted},
        skipped=tuple(skipped),
        left_out=() if regions else maps.left_out,
    )


def count_bands(
    sheet: Sheet,
    chunks: Sequence[Iterable[Pixels]],
    *,
    region: Interval,
    resolution: int,
    bands: int = 0,
    progress: Progress = silent,
) -> Counts:
    """Sum each sample's ``chunks`` of pixels into bands, refusing maps that are not raw counts."""
    n = region.n_bins(resolution)
    stored = Bands(
        region,
        resolution,
        kept=np.ones(n, bool),
        n_bands=bands + 1 if bands else n,
        n_samples=len(sheet),
    )
    coverage = np.zeros((len(sheet), n))
    fingerprints = []
    scaled = []
    first: list[NearDiagonal] = []
    for k, name in enumerate(sheet.samples):
        progress(k / len(sheet), f"Reading {name}")
        pixels = np.zeros(stored.offsets[-1], np.float32)
        near = NearDiagonal(name, n)
        for chunk in near.noting(chunks[k]):
            _add_to_bands(*chunk, stored.offsets, pixels, coverage[k])
        require_unshifted([*first, near], region, resolution)
        first = first or [near]
        if pixels.sum() < np.count_nonzero(pixels) / 2:
            raise InputError(f"The map of {name} holds balanced values. Give its raw counts.")
        if np.count_nonzero(pixels != np.rint(pixels)) > np.count_nonzero(pixels) / 2:
            scaled.append(name)
        fingerprints.append(hashlib.sha256(pixels.data).hexdigest())
        if fingerprints[-1] in fingerprints[:-1] and np.count_nonzero(pixels) > n:
            twin = sheet.samples[fingerprints.index(fingerprints[-1])]
            raise InputError(
                f"{twin} and {name} hold the same reads in {region}. Samples must be different "
                "libraries."
            )
        stored.put(k, pixels)
    return Counts(
        bands=stored, coverage=coverage, fingerprints=tuple(fingerprints), scaled=tuple(scaled)
    )


@kernel
def _add_to_bands(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    pixels: np.ndarray,
    coverage: np.ndarray,
) -> None:
    """Add a chunk of reads to the bands in ``pixels``, and to each bin's ``coverage``."""
    for k in range(len(values)):
        first = min(rows[k], columns[k])
        distance = abs(columns[k] - rows[k])
        if distance < len(offsets) - 1:
            pixels[offsets[distance] + first] += values[k]
        if distance:
            coverage[first] += values[k]
            coverage[first + distance] += values[k]


def _region_texts(text: str) -> list[str]:
    """List the ranges in a BED file, or else give the one region that the text names."""
    if ".bed" not in str(text).lower():
        return [text]
    return [f"{row.chrom}:{row.start}-{row.end}" for row in read_intervals(text).itertuples()]


def regions_of(maps: MapSet, texts: str | Sequence[str] | None, size: int = 1) -> list[Interval]:
    """List the regions in genomic order, on the edges of bins of ``size``.

    A bin that two regions touch goes to the first.
    """
    listed = [texts] if isinstance(texts, str | os.PathLike) else texts or maps.chromosomes
    regions = [maps.region(each) for text in listed for each in _region_texts(text)]
    check_apart(regions)
    order = list(maps.sizes)
    placed: list[Interval] = []
    for region in sorted(regions, key=lambda each: (order.index(each.chrom), each.start)):
        region = maps.on_bin_edges(region, size)
        taken = placed[-1].end if placed and placed[-1].chrom == region.chrom else 0
        if taken < region.end:
            placed.append(Interval(region.chrom, max(region.start, taken), region.end))
    return placed


def _split_into_arms(
    maps: MapSet, region: Interval, size: int, progress: Progress
) -> list[Interval]:
    """Split a region at its widest gap in coverage, if that is wide enough for a centromere."""
    coverage = np.zeros(region.n_bins(size))
    for file in maps.files:
        progress(0, "Looking for the centromere")
        for chunk in file.pixels(region, size):
            _add_to_bands(*chunk, np.zeros(1, np.int64), np.zeros(0, np.float32), coverage)
    bins = np.flatnonzero(well_covered(coverage, coverage > 0, _GAP_COVERAGE))
    if len(bins) < 6 or not (second := second_arm(bins, size)).any():
        return [region]
    middle = region.start + int(bins[second.argmax() - 1] + bins[second.argmax()] + 1) // 2 * size
    return [
        Interval(region.chrom, region.start, middle),
        Interval(region.chrom, middle, region.end),
    ]


def _check_room(regions: list[Interval], size: int, bands: int, samples: int) -> None:
    """Refuse regions whose bands would not fit in memory, or in the temporary folder."""
    lengths = [region.n_bins(size) for region in regions]
    pixels = [int(band_offsets(n, min(bands + 1, n) if bands else n)[-1]) for n in lengths]
    remedy = "Correct fewer bands, or use a coarser resolution"
    if max(pixels) > MAX_PIXELS:
        raise InputError(
            f"{regions[np.argmax(pixels)]} has {max(pixels):,} pixels at {format_size(size)}, and "
            f"the limit is {MAX_PIXELS:,}, or {MAX_PIXELS // max(lengths):,} bands. {remedy}."
        )
    needed = samples * (_BYTES_KEPT * sum(pixels) + _BYTES_WORKING * max(pixels))
    if needed > (free := shutil.disk_usage(gettempdir()).free):
        raise InputError(
            f"The bands need {needed / 1e9:.1f} GB in {gettempdir()}, which has {free / 1e9:.1f}. "
            f"{remedy}, or set TMPDIR to a folder with more room."
        )
