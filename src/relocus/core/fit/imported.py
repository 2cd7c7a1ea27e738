"""From two structures made elsewhere to a `Pair`."""

import hashlib
from collections.abc import Sequence

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, listed
from relocus.core.fit.geometry import radius_of_gyration, superpose
from relocus.core.model.contacts import MIN_BINS
from relocus.core.read.beads import XYZ
from relocus.core.read.structure_files import BEADS, Model, Structures
from relocus.core.read.tables import Source
from relocus.core.settings import SEED
from relocus.results.pair import Imported, Pair, peaks_of, turned

MAX_LOCI = 30_000
_MOST_BINS_SPANNED = 5_000_000
_SAME = 1e-9  # radii; what aligning leaves between a structure and itself


def from_structures(
    a: Source,
    b: Source,
    region: str | None = None,
    resolution: int | str | None = None,
    *,
    align: bool = True,
    models: Sequence[Model] = (None, None),
    bins: Source | None = None,
    labels: Sequence[str | None] = (None, None),
) -> Pair:
    """A pair from two structures made elsewhere. Loci that either lacks are dropped.

    Parameters
    ----------
    a, b
        A multiMDS structure, 3dg, g3d, PDB, mmCIF or xyz file, or a table of
        ``chrom start end x y z``.
    region
        It may be left out if the structures share one chromosome.
    resolution
        One of a g3d file's; or, with ``region``, that of beads that have no positions.
    align
        Scale both to one size and lay B over A, mirrored if that fits better. Otherwise they are
        taken as aligned, as multiMDS writes them.
    models
        The homologue, model or chain of A and of B, in files that have several: ``("mat", "pat")``.
    bins
        A BED with a row for each bead, for beads that have no positions. Without this or a region
        and resolution, such beads go by their numbers.
    """
    files = Structures(a, b, [region] if region else [], resolution, bins)
    if not region and len(files.chromosomes) > 1:
        raise InputError(f"Choose a region. The structures share {listed(files.chromosomes)}.")
    return pair_of(files, files.regions[0], align=align, models=models, labels=labels)


def pair_of(
    files: Structures,
    region: Interval,
    *,
    align: bool = True,
    models: Sequence[Model] = (None, None),
    labels: Sequence[str | None] = (None, None),
) -> Pair:
    (a, model_a), (b, model_b) = (
        side.loci(region, model) for side, model in zip(files.sides, models, strict=True)
    )
    loci = files.shared(a, b)
    chrom = files.sides[0].own_name(region.chrom)
    starts, ends = loci["start"].to_numpy(np.int64), loci["end"].to_numpy(np.int64)
    if not MIN_BINS <= len(loci) <= MAX_LOCI:
        raise InputError(
            f"{' and '.join(files.names)} share {len(loci):,} loci of {chrom}, and a pair needs "
            f"from {MIN_BINS} to {MAX_LOCI:,}. Use another region or resolution."
        )
    if np.ptp(starts) > _MOST_BINS_SPANNED * (size := int(np.diff(starts).min())):
        raise InputError(f"The loci of {files.names[0]} are too unevenly spaced. Drop the closest.")
    given = np.stack([loci[XYZ], loci[[f"{axis}_b" for axis in XYZ]]]).astype(float)
    for name, points in zip(files.names, given, strict=True):
        if not np.ptp(points, axis=0).any():
            raise InputError(f"{name} has all of its loci in one place.")
    chosen = (model_a, model_b)
    coordinates = _normalized(given, align)
    usual = chosen if len({*files.names}) < len({*chosen}) else files.labels
    named = labels[0] or usual[0], labels[1] or usual[1]
    fingerprints = tuple(hashlib.sha256(points.tobytes()).hexdigest() for points in given)
    dropped = len(a) + len(b) - 2 * len(loci)
    imported = Imported(files.names, fingerprints, chosen, bool(align), dropped, files.numbered)
    if files.numbered and chrom != BEADS:  # so that no track or probe is matched with a number
        chrom += f"_{BEADS}"
    peaks = peaks_of(coordinates, starts // size, "default")
    pair = Pair(chrom, size, starts, ends, coordinates, named, peaks, imported=imported)
    return turned(pair, "principal", SEED)


def _normalized(pair: np.ndarray, align: bool) -> np.ndarray:
    if align:
        a, b = (each / radius_of_gyration(each[np.newaxis]) for each in pair)
        pair = np.stack([a, superpose(b, a)])
    pair = (pair - pair.mean(axis=(0, 1))) / radius_of_gyration(pair)
    return pair[[0, 0]] if np.abs(pair[1] - pair[0]).max() < _SAME else pair
