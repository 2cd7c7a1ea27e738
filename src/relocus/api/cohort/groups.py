"""Two groups of a cohort as structures, judged against the variation among individuals."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.spatial.distance import squareform

from relocus.api.find_regions import call_regions
from relocus.api.reconstruct import fit_contacts
from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.genome import format_size
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.contacts import Contacts, Library
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.checks import check_contacts
from relocus.core.normalize.cohort.depth import depth_ratio, thinned
from relocus.core.pipeline.cohort_correction import corrected_again
from relocus.core.pipeline.cohort_counts import regions_of
from relocus.core.read.map_sets import Maps
from relocus.core.read.sheet import SheetSource, read_sheet
from relocus.core.settings import MAX_BLOCKS, SEED, Reconstruction, Search, checked_seed
from relocus.core.stats.region_test import find_candidates
from relocus.results.cohort.cautions import thinning
from relocus.results.cohort.corrected import Corrected
from relocus.results.regions import Regions

_MOST_PIXELS = 500_000_000  # of all individuals in one region; 2 GB
_MOST_CONTRASTS = 32  # each costs as much as preparing a pair, and more add little
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Groups:
    """A linear model whose units are individuals, or their halves where one is in both groups.

    Attributes
    ----------
    means
        (units, samples): the mean of each unit's replicates. Those of A come first.
    adjusted
        The same, less the fitted effects of the batches and covariates.
    contrasts
        (degrees of freedom, units); see `Contacts`.
    """

    labels: tuple[str, str]
    names: tuple[str, ...]
    in_b: np.ndarray
    means: np.ndarray
    adjusted: np.ndarray
    contrasts: np.ndarray

    def members(self, in_b: bool) -> np.ndarray:
        """Which samples are in group B, or in group A."""
        return self.means[self.in_b == in_b].any(axis=0)

    @property
    def difference(self) -> np.ndarray:
        """The weights that sum the samples into B less A."""
        return self.adjusted[self.in_b].mean(axis=0) - self.adjusted[~self.in_b].mean(axis=0)


def two_groups(
    sheet: Sheet, a: str | None, b: str | None, by: str, held: Sequence[str] = ()
) -> Groups:
    """Levels ``a`` and ``b`` of the column ``by``, with the columns ``held`` constant."""
    column = sheet.column(by)
    texts = column.map("{:g}".format) if pd.api.types.is_numeric_dtype(column) else column
    levels = sorted(set(texts))
    given = [str(each) for each in (a, b) if each is not None]
    others = [level for level in levels if level not in given]
    if len({*given} & {*levels}) < len(given) or (len(given) < 2 and len(levels) != 2):
        raise InputError(f"Choose two values of {column.name} from {', '.join(levels)}.")
    first, second = (others.pop(0) if each is None else str(each) for each in (a, b))
    people = sheet.column("individual")
    units = [(side, who) for side in (first, second) for who in people[texts == side].unique()]
    means = np.array([(texts == side) & (people == who) for side, who in units], float)
    means /= means.sum(axis=1, keepdims=True)
    names = [who for _, who in units]
    in_b = np.array([side == second for side, _ in units])
    held = [name for name in held if name != column.name]
    nuisance = means @ sheet.model_matrix(held).to_numpy()
    nuisance -= nuisance.mean(axis=0)
    nuisance /= np.maximum(np.linalg.norm(nuisance, axis=0), 1e-4)
    # Where only some individuals are in both groups, ignoring that errs on the safe side.
    paired = 2 * len(set(names)) == len(names)
    own = pd.get_dummies(names).to_numpy(float) if paired else np.ones((len(units), 1))
    free = null_space(np.hstack([nuisance, own]).T, _TINY)
    effect = free @ (free.T @ in_b)
    design = np.column_stack([nuisance, own, in_b])
    residuals = null_space(design.T, _TINY).T
    if effect @ effect < _TINY or not len(residuals):
        problem = (
            f"is confounded with {' and '.join(held)}. The groups must overlap in "
            f"{'those' if held[1:] else 'it'}"
            if effect @ effect < _TINY
            else "leaves no degrees of freedom between individuals. Add individuals"
        )
        table = sheet.batch_table(column.name).to_string()
        raise InputError(f"{first} against {second} {problem}.\n\n{table}")
    fitted = nuisance @ np.linalg.pinv(design, _TINY)[: nuisance.shape[1]]
    if len(residuals) > _MOST_CONTRASTS:  # a random few, so that every individual has its part
        mixing = np.random.default_rng(0).normal(size=(len(residuals), _MOST_CONTRASTS))
        residuals = np.linalg.qr(mixing).Q.T @ residuals
    contrasts = residuals / np.linalg.norm(effect)
    return Groups((first, second), tuple(names), in_b, means, means - fitted @ means, contrasts)


def plan(
    samples: SheetSource,
    a: str | None = None,
    b: str | None = None,
    by: str = "condition",
    regions: str | Sequence[str] | None = None,
    resolution: int | str | None = None,
) -> int:
    """Refuse bad groups before any correction, and choose a resolution as for two maps."""
    sheet = read_sheet(samples)
    groups = two_groups(sheet, a, b, by)
    paths = sheet.table["path"]
    first, second = (list(paths[groups.members(in_b)]) for in_b in (False, True))
    maps = Maps(first, second, regions, resolution)
    return maps.resolution(regions_of(maps, regions), resolution)


@takes_client
def compare(
    corrected: Corrected,
    a: str | None = None,
    b: str | None = None,
    *,
    by: str = "condition",
    seed: int = SEED,
    client: Client = None,
    progress: Progress = silent,
    **options: Any,
) -> Regions:
    """Build a structure for each of two groups, and find the regions that moved.

    Parameters
    ----------
    corrected
        What `correct` gave, with all bands.
    a, b, by
        The groups: two values in a column of the sheet. They may be left out if it has only two.
    client
        A Dask client, a scheduler's address or a scheduler file, to run on.
    options
        Any setting of `relocus.core.settings.Reconstruction` but ``blocks``, or of `Search`.

    Notes
    -----
    Each individual counts once, whatever its replicates and depth. ComBat shrinks a batch effect,
    and what it leaves would add up over a locus's cells. So the batches are in the model again,
    which also makes the null as wide as an unbalanced design needs. If one group is deeper, it is
    thinned and the correction is repeated: normalized, a shallow map has another shape.
    """
    if not isinstance(corrected, Corrected):
        raise InputError("compare takes what relocus.cohort.correct returns.")
    searching = {x.name: options.pop(x.name) for x in Search.options() if x.name in options}
    if "blocks" in options:
        raise InputError("Groups are fitted bin by bin, never in blocks. Use a coarser resolution.")
    building = Reconstruction.from_preset("default", **options)
    search = Search.from_preset("default", **searching)
    seed = checked_seed(seed)
    by = str(corrected.sheet.column(by).name)
    combat = corrected.removed_batches
    if by == "batch" and combat:
        raise InputError("ComBat removed what tells the batches apart. Compare them without it.")
    held = [*["batch"] * combat, *corrected.protected]
    groups = two_groups(corrected.sheet, a, b, by, held)
    _check_size(corrected, len(groups.names))
    if combat and by in corrected.protected and not corrected.settings.mean_only:
        # ComBat scales the residuals down by this, but not the difference that it protects.
        shrunk = 1 - corrected.sheet.table["batch"].nunique() / len(corrected.sheet)
        groups = replace(groups, contrasts=groups.contrasts / shrunk**0.5)
    steps = corrected.steps
    ratio = depth_ratio(corrected.cohort, groups.difference)
    if ratio != 1 and corrected.settings.method == "bnbc":
        shares = np.where(groups.members(ratio > 1), min(ratio, 1 / ratio), 1)
        counts = thinned(corrected.cohort, shares, seed, portion(progress, 0, 0.02))
        corrected = corrected_again(corrected, counts, portion(progress, 0.02, 0.1))
        steps = f"{steps}. {thinning(groups.labels, ratio)}"
        progress = portion(progress, 0.1, 1)
    searched = []
    skipped = list(corrected.cohort.skipped)
    count = len(corrected.parts)
    for k, part in enumerate(corrected.parts):
        step = portion(progress, k / count, (k + 1) / count, f"{part.region.chrom}: ")
        try:
            contacts = _contacts(corrected, k, groups, building, steps, portion(step, 0, 0.1))
        except InputError as error:
            skipped.append(str(error))
            continue
        checks = check_contacts(contacts)
        fitting = portion(step, 0.1, 0.3)
        pair = fit_contacts(
            contacts, checks, building, "default", seed, groups.labels, None, fitting
        )
        pair = replace(pair, chrom_length=corrected.cohort.sizes[pair.chrom])
        searched.append(find_candidates(pair, search, seed, portion(step, 0.3, 1)))
    if not searched:
        raise InputError(skipped[-1])
    return replace(call_regions(searched, "default", search, seed), skipped=tuple(skipped))


def _check_size(corrected: Corrected, units: int) -> None:
    most = min(MAX_BLOCKS, int((2 * _MOST_PIXELS / units) ** 0.5))
    for part in corrected.parts:
        if part.n_bands < len(part.kept):
            raise InputError("A 3D structure needs the long-range contacts. Correct all bands.")
        if len(part.kept) > most:
            raise InputError(
                f"{part.region} has {len(part.kept):,} bins at {format_size(part.resolution)}, and "
                f"the limit for {units} individuals is {most:,}. Use a coarser resolution."
            )


def _contacts(
    corrected: Corrected,
    index: int,
    groups: Groups,
    settings: Reconstruction,
    steps: str,
    progress: Progress,
) -> Contacts:
    """A library for each unit, all as deep as gives their mean its true counting noise."""
    part = corrected.parts[index]
    counts = corrected.cohort.parts[index]
    shares = corrected.contacts(index)
    depth = 1 / np.mean(np.square(groups.means) @ (1 / counts.library_sizes))
    cells = np.zeros((len(groups.names), part.offsets[-1]), np.float32)
    for sample, weights in enumerate(groups.adjusted.T):
        progress(sample / part.n_samples, "Averaging each individual")
        reads = depth * shares(sample)
        for unit in np.flatnonzero(np.abs(weights) > _TINY):
            cells[unit] += weights[unit] * reads
    np.maximum(cells, 0, out=cells)
    a, b = (
        [(label, part.dense(cells.sum(axis=0, where=side[:, np.newaxis])).round())]
        for label, side in zip(groups.labels, (~groups.in_b, groups.in_b), strict=True)
    )
    pooled = Contacts.from_matrices(
        a, b, part.region, part.resolution, settings.min_coverage, ~part.kept
    )
    kept = pooled.bins - part.bins[0]
    libraries = []
    for name, own, members in zip(groups.names, cells, groups.means > 0, strict=True):
        matrix = part.dense(own)[np.ix_(kept, kept)]
        sources = "".join(np.compress(members, counts.fingerprints))
        reads = squareform(matrix, checks=False).astype(np.float32)
        fingerprint = hashlib.sha256(sources.encode()).hexdigest()
        libraries.append(Library(name, fingerprint, reads, matrix.sum(axis=1), False))
    split = int(np.sum(~groups.in_b))
    sides = tuple(libraries[:split]), tuple(libraries[split:])
    return Contacts(part.region, part.resolution, pooled.bins, *sides, groups.contrasts, steps)
