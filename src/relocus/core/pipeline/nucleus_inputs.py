"""Reading the genome-wide maps of a nucleus, and the tracks that go with them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, format_size, listed
from relocus.core.base.memory import require_memory
from relocus.core.base.progress import Progress
from relocus.core.base.words import counted
from relocus.core.model.annotations import Track
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Contrast, Design
from relocus.core.model.intervals import paint
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.normalize.artefacts.trans import Join, trans_joins
from relocus.core.normalize.nucleus.artefacts import genome_artefacts
from relocus.core.normalize.nucleus.masking import (
    LEAST_CHROMOSOMES,
    LEAST_TRANS_PER_BIN,
    FewTransError,
    genome_contacts,
    require_trans,
    symmetric_reads,
    trans_per_bin,
)
from relocus.core.pipeline.cell_inputs import holds_cells
from relocus.core.read.genome_map import read_genome, read_genome_on
from relocus.core.read.intervals import read_excluded
from relocus.core.read.map_file import MapFile
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.model_radii import is_model, model_radii
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile, source_name
from relocus.core.settings import MAX_BLOCKS, Positioning

USUAL_BINS = 3300  # a mammal at 1 Mb
_FEWEST_BINS = 150  # that a resolution is coarsened to
_AMPLE_BINS = 500  # fewer mix the compartments, and are taken only to avoid a refusal
_WANTED_TRANS_PER_BIN = 10 * LEAST_TRANS_PER_BIN
_COARSER = 1, 2, 4, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000, 10_000
_BYTES_PER_PIXEL = 40
_BYTES_PER_SAMPLE_PIXEL = 16


def check_design(design: Design, contrasts: Sequence[Contrast]) -> None:
    """Refuse single cells, and a contrast whose conditions no chain of shared batches links."""
    if holds_cells(design):
        raise InputError(
            "Single cells have too few trans contacts for a nucleus. Pool them into maps, two or "
            "more for each condition, as with cooler merge."
        )
    is_in = pd.crosstab(design.condition_ids, design.samples["batch"]).to_numpy() > 0
    groups = connected_components(is_in @ is_in.T)[1]
    for contrast in contrasts:
        first, second = contrast.ends
        if groups[first] != groups[second]:
            raise InputError(
                f"The batch is confounded with the condition: {design.conditions[first]} and "
                f"{design.conditions[second]} share no batch. Add samples that do, or remove the "
                "column batch to test against the usual variation between cultures."
            )


def read_nucleus(
    design: Design,
    sources: Sequence[str | MapFile],
    resolution: int | str | None,
    settings: Positioning,
    exclude: Source | None,
    progress: Progress,
) -> tuple[Contacts, tuple[LeftOut, ...]]:
    """Read and mask every map, on the main chromosomes. Give too what was left out."""
    maps = MapSet(open_maps(sources, None, resolution))
    if len(maps.chromosomes) < LEAST_CHROMOSOMES:
        none = ", and so 0 trans contacts" if len(maps.chromosomes) == 1 else ""
        raise FewTransError(
            f"The maps have only {counted(len(maps.chromosomes), 'chromosome')} "
            f"({listed(maps.chromosomes)}) in common{none}. A nucleus needs the trans contacts "
            f"among {LEAST_CHROMOSOMES} or more. Give genome-wide maps, or compare single "
            "chromosomes with relocus compare."
        )
    regions = [maps.region(chrom) for chrom in maps.chromosomes]
    sizes = _resolutions(maps, regions, resolution)
    bins = _tiling(maps, regions, sizes[0])
    _require_room(bins, len(design))
    matrices, are_counts, joins = [], [], []
    for k, file in enumerate(maps.files):
        progress(k / len(design), f"Reading {Path(file.name).name}")
        upper = read_genome_on(file, bins)
        matrix, is_counts = symmetric_reads(upper)
        matrices.append(matrix)
        are_counts.append(is_counts)
        joins.append(_joins(file, upper, bins) if settings.artefacts else [])
    matrices, bins = _deep_enough(matrices, bins, [_tiling(maps, regions, s) for s in sizes[1:]])
    for name, matrix in zip(design.names, matrices, strict=True):
        require_trans(name, matrix, bins)
    allowed = _allowed(bins, exclude)
    contacts = genome_contacts(design, matrices, are_counts, bins, allowed, settings.min_coverage)
    if settings.artefacts:
        contacts = replace(contacts, artefacts=genome_artefacts(contacts, joins))
    lost = Omissions("the maps", "chromosome")
    names = [region.chrom for region in regions if region not in contacts.bins.regions]
    lost.add_names(names, "too few bins there are covered in every map")
    own = (each for file in maps.files for each in file.left_out)
    return contacts, (*maps.left_out, *lost.left_out, *own)


def track_of(source: Source, bins: Bins, name: str = "") -> Track:
    """Put a track on the loci, or else a 3D model's distances from its centre."""
    is_beads = is_model(source)
    own_name = source_name(source)
    try:
        file = TrackFile(model_radii(source) if is_beads else source)
        values = np.concatenate(file.on_all(bins.by_region()))
    except InputError as error:  # a model's track is a table, which has no name of its own
        raise InputError(f"{own_name}: {error}") if is_beads else error from None
    left_out = file.left_out([region.chrom for region in bins.regions])
    if is_beads:
        left_out = tuple(replace(each, source=own_name) for each in left_out)
    return Track(name or own_name, (own_name,), values[np.newaxis], left_out)


def _resolutions(maps: MapSet, regions: Sequence[Interval], wanted: int | str | None) -> list[int]:
    """List the resolutions that may be used, from the finest."""
    if wanted is not None:
        return [maps.checked_resolution(wanted)]

    def n_bins(size: int) -> int:
        return sum(region.n_bins(size) for region in regions)

    stored = [size for size in maps.resolutions if _FEWEST_BINS <= n_bins(size) <= USUAL_BINS]
    finer = [size for size in maps.resolutions if n_bins(size) > USUAL_BINS]
    base = min(stored, default=max(finer, default=maps.resolutions[0]))
    sizes = [base * factor for factor in _COARSER if n_bins(base * factor) <= USUAL_BINS] or [base]
    return [sizes[0], *(size for size in sizes[1:] if n_bins(size) >= _FEWEST_BINS)]


def _tiling(maps: MapSet, regions: Sequence[Interval], size: int) -> Bins:
    return Bins.joined([Bins.tiling(each, size, maps.length(each.chrom)) for each in regions])


def _require_room(bins: Bins, n_samples: int) -> None:
    size = format_size(bins.resolution)
    if len(bins) > MAX_BLOCKS:
        raise InputError(
            f"The genome has {len(bins):,} bins at {size}, and a nucleus may have {MAX_BLOCKS:,}. "
            "Use a coarser resolution, or leave it to be chosen."
        )
    needed = len(bins) ** 2 * (_BYTES_PER_PIXEL + _BYTES_PER_SAMPLE_PIXEL * n_samples)
    require_memory(needed, f"A nucleus of {n_samples} maps at {size}", "Use a coarser resolution")


def _joins(file: MapFile, upper: np.ndarray, bins: Bins) -> list[Join]:
    """Find a map's translocations, on finer bins than the nucleus's if those are few."""
    finer = read_genome(file) if 3 * len(bins) < USUAL_BINS else None
    return trans_joins(*(finer or (upper, bins)))


def _deep_enough(
    finest: list[np.ndarray], finest_bins: Bins, tilings: Sequence[Bins]
) -> tuple[list[np.ndarray], Bins]:
    """Sum the maps on ever coarser ``tilings``, until their bins have enough trans contacts."""
    matrices, bins = finest, finest_bins
    for coarser in tilings:
        enough = _WANTED_TRANS_PER_BIN if len(coarser) >= _AMPLE_BINS else LEAST_TRANS_PER_BIN
        if min(trans_per_bin(each, bins) for each in matrices) >= enough:
            break
        matrices, bins = [_coarsened(each, finest_bins, coarser) for each in finest], coarser
    return matrices, bins


def _coarsened(matrix: np.ndarray, bins: Bins, coarser: Bins) -> np.ndarray:
    firsts = np.flatnonzero(bins.starts % coarser.resolution == 0)
    upper = np.add.reduceat(np.add.reduceat(np.triu(matrix), firsts, axis=1), firsts)
    return upper + np.triu(upper, 1).T


def _allowed(bins: Bins, exclude: Source | None) -> np.ndarray:
    if exclude is None:
        return np.ones(len(bins), bool)
    records = read_excluded(exclude)
    if len(records.rows):
        records.require_some("intervals", [region.chrom for region in bins.regions])
    painted = []
    for own in bins.by_region():
        records.check_assembly(own.chrom, own.chrom_lengths[0], own.resolution)
        painted.append(paint(records.rows, own.chrom, own.starts, own.resolution, 0))
    return np.concatenate(painted) == 0
