"""From contact maps to a `Pair`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, bare_name
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import one_blas_thread
from relocus.core.features.compartments import compartments_of
from relocus.core.fit.embed import embed
from relocus.core.fit.geometry import radius_of_gyration, signed_axes
from relocus.core.fit.mds import JointFit
from relocus.core.fit.place import place
from relocus.core.fit.tuning import choose_exponent, choose_similarity
from relocus.core.model.contacts import Contacts
from relocus.core.model.intervals import paint
from relocus.core.normalize.checks import Checks, check_contacts
from relocus.core.normalize.distances import to_distances
from relocus.core.read.intervals import read_intervals
from relocus.core.read.map_sets import Maps, Paths
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
from relocus.core.settings import SEED, Preset, Reconstruction, checked_seed
from relocus.results.pair import Origin, Pair, oriented, peaks_of, turned


@one_blas_thread()
def reconstruct(
    a: Paths,
    b: Paths,
    region: str | None = None,
    resolution: int | str | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Pair:
    """Build two aligned 3D structures from the Hi-C maps of two conditions.

    Parameters
    ----------
    a, b
        A map in any format of ``docs/formats.md``, or a list of replicates. Raw counts are best.
    region
        ``"chr21"`` or ``"chr21:20-30Mb"``. It may be left out if the maps share one chromosome.
    resolution
        Such as ``100_000`` or ``"100kb"``. By default, the one nearest 100 kb that the files have
        and their reads support.
    options
        ``preset``, ``seed``, ``labels``, ``exclude``, ``similarity_weights`` and ``orient`` (see
        `Reconstructor`), and any setting of `relocus.core.settings.Reconstruction`.

    Notes
    -----
    The structures are averages over cells and both homologues, and their handedness is arbitrary.
    """
    job = Reconstructor(a, b, [region], resolution, **options)
    contacts, checks = job.read(job.regions[0], portion(progress, 0, 0.3))
    return job.fit(contacts, checks, portion(progress, 0.3, 1))


def check_maps(
    a: Paths,
    b: Paths,
    region: str | None = None,
    resolution: int | str | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Checks:
    """Depth, sparsity, decay and masked bins, as `reconstruct` would find them, without a fit."""
    job = Reconstructor(a, b, [region], resolution, **options)
    return job.read(job.regions[0], progress)[1]


class Reconstructor:
    """Checked inputs and settings, for any number of regions at one resolution.

    Parameters
    ----------
    regions
        None for every main chromosome that the maps share.
    labels
        Names for the conditions; one that is None or empty comes from its file.
    exclude
        A BED file or table. Every bin that it touches is masked.
    similarity_weights
        A bedGraph file or table. Its values multiply the similarity weight of their bins.
    orient
        A track that is high in compartment A, to fix the sign of the compartment scores.
    """

    def __init__(
        self,
        a: Paths,
        b: Paths,
        regions: Sequence[str | None] | None = None,
        resolution: int | str | None = None,
        *,
        preset: Preset = "default",
        seed: int = SEED,
        labels: Sequence[str | None] = (None, None),
        exclude: Source | None = None,
        similarity_weights: Source | None = None,
        orient: Source | None = None,
        **options: Any,
    ) -> None:
        self.preset = preset
        self.seed = checked_seed(seed)
        self.settings = Reconstruction.from_preset(preset, **options)
        self.maps = Maps(a, b, regions, resolution)
        self.labels = (labels[0] or self.maps.labels[0], labels[1] or self.maps.labels[1])
        self.regions = [self.maps.region(text) for text in regions or self.maps.chromosomes]
        self._exclude = self._intervals(exclude, with_weights=False)
        self._emphasis = self._intervals(similarity_weights, with_weights=True)
        self._orient = None if orient is None else TrackFile(orient)
        self.resolution = self.maps.resolution(self.regions, resolution)

    def _intervals(self, source: Source | None, *, with_weights: bool) -> pd.DataFrame | None:
        if source is None:
            return None
        table = read_intervals(source, with_weights=with_weights)
        named = {bare_name(str(chrom)) for chrom in table["chrom"]}
        if named and named.isdisjoint(map(bare_name, self.maps.a[0].sizes)):
            name = "The table" if isinstance(source, pd.DataFrame) else source
            raise InputError(f"{name} names none of the chromosomes of {self.maps.a[0].name}.")
        return table

    def read(self, region: Interval, progress: Progress = silent) -> tuple[Contacts, Checks]:
        contacts = self.maps.read(region, self.resolution, self.settings, self._exclude, progress)
        return contacts, check_contacts(contacts)

    def fit(self, contacts: Contacts, checks: Checks, progress: Progress = silent) -> Pair:
        emphasis = None
        if self._emphasis is not None:
            starts = contacts.placed.bins * self.resolution
            emphasis = paint(self._emphasis, contacts.region.chrom, starts, self.resolution, 1)
        pair = fit_contacts(
            contacts, checks, self.settings, self.preset, self.seed, self.labels, emphasis, progress
        )
        pair = replace(pair, chrom_length=self.maps.length(pair.chrom))
        if self._orient is None:
            return pair
        try:
            pair = oriented(pair, self._orient)
        except InputError:
            if len(self.regions) == 1:  # among several, its findings say that it has no sign
                raise
        return turned(pair, "compartment", self.seed) if pair.axes == "compartment" else pair


def fit_contacts(
    contacts: Contacts,
    checks: Checks,
    settings: Reconstruction,
    preset: str = "default",
    seed: int = SEED,
    labels: tuple[str, str] = ("A", "B"),
    emphasis: np.ndarray | None = None,
    progress: Progress = silent,
) -> Pair:
    """The pair of structures for reads that are already in memory."""
    placed = contacts.placed
    emphasis = np.ones(len(placed.bins)) if emphasis is None else emphasis
    curves = {}
    tuned = 0.0
    of_blocks = contacts.by_block(emphasis)
    if settings.exponent == "auto":
        weight = Reconstruction.similarity if settings.similarity == "auto" else settings.similarity
        exponent, curves["exponent_curve"] = choose_exponent(
            contacts, float(weight) * of_blocks, settings, seed, portion(progress, 0, 0.4)
        )
        settings = replace(settings, exponent=exponent)
        tuned = 0.4
    if settings.similarity == "auto":
        weight, curves["similarity_curve"] = choose_similarity(
            contacts, of_blocks, settings, seed, portion(progress, tuned, 0.9)
        )
        settings = replace(settings, similarity=weight)
        tuned = 0.9
    progress = portion(progress, tuned, 1)
    similarity = float(settings.similarity) * emphasis
    fit = _fit(contacts, similarity, settings, seed, portion(progress, 0, 0.9))
    progress(0.9, "Finding the compartments")
    radius = radius_of_gyration(fit.coordinates)
    starts = placed.bins * placed.resolution
    # Distances leave the handedness open; taking it from the shape makes it the same for any seed.
    coordinates = fit.coordinates @ signed_axes(fit.coordinates.mean(axis=0)) / radius
    pair = Pair(
        contacts.region.chrom,
        placed.resolution,
        starts,
        np.minimum(starts + placed.resolution, contacts.region.end),
        coordinates,
        labels,
        peaks_of(coordinates, placed.bins, preset),
        Origin(
            contacts, checks, preset, settings, seed, similarity, radius, fit.convergence, **curves
        ),
        compartments=compartments_of(contacts),
    )
    return turned(pair, settings.axes, seed)


def _fit(
    contacts: Contacts,
    similarity: np.ndarray,
    settings: Reconstruction,
    seed: int,
    progress: Progress,
) -> JointFit:
    maps = contacts.matrices()
    bins = contacts.bins
    share = 0.5 if contacts.loci else 1
    distances = to_distances(*maps, bins, settings, portion(progress, 0, 0.7 * share))
    step = portion(progress, 0.7 * share, share)
    fit = embed(distances, bins, contacts.by_block(similarity), settings, seed, step)
    if contacts.loci is None:
        return fit
    fair = distances
    if not settings.is_normalized:  # a single locus has too few reads for anything else
        usual = replace(settings, equalize=True, smoothing=Reconstruction.smoothing)
        fair = to_distances(*maps, bins, usual)
    return place(contacts, fit, distances, fair, similarity, portion(progress, share, 1))
