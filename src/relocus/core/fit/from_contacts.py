"""Fit the structures of the conditions to their contacts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from relocus.core.base.progress import Progress, portion, silent
from relocus.core.fit.embed import embed
from relocus.core.fit.geometry import radius_of_gyration, signed_axes
from relocus.core.fit.mds import JointFit
from relocus.core.fit.place import place
from relocus.core.fit.ties import NEIGHBOUR_TIE, ties_among
from relocus.core.fit.tuning import choose_exponent, choose_similarity
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Design
from relocus.core.model.structures import ContrastGap, Fitted, Structures
from relocus.core.normalize.contrast_gap import contrast_gaps
from relocus.core.normalize.distances import distances_of
from relocus.core.settings.comparison import Reconstruction


def fit_structures(
    contacts: Contacts,
    settings: Reconstruction,
    *,
    preset: str,
    seed: int,
    emphasis: np.ndarray | None = None,
    progress: Progress = silent,
) -> Structures:
    """Fit all the structures jointly. ``emphasis`` multiplies each locus's similarity weight."""
    conditions = contacts.design.conditions
    if len(conditions) == 1:
        contacts = _as_two_halves(contacts)
    if emphasis is None:
        emphasis = np.ones(len(contacts.loci))
    by_block = contacts.by_block(emphasis)
    exponent_curve = None
    similarity_curve = None
    done = 0.0
    if settings.exponent == "auto":
        weight = Reconstruction.similarity if settings.similarity == "auto" else settings.similarity
        exponent, exponent_curve = choose_exponent(
            contacts, float(weight) * by_block, settings, seed, portion(progress, 0, 0.45)
        )
        settings = replace(settings, exponent=exponent)
        done = 0.45
    if settings.similarity == "auto":
        weight, similarity_curve = choose_similarity(
            contacts, by_block, settings, seed, portion(progress, done, 0.9)
        )
        settings = replace(settings, similarity=weight)
        done = 0.9
    similarity = float(settings.similarity) * emphasis
    fits, gaps, variances = _fit(contacts, similarity, settings, seed, portion(progress, done, 1))
    fit, *evenly_tied = fits
    by_bin = fit.coordinates
    if contacts.blocks:  # outside a window a block is one locus, which weighs as its bins do
        by_bin = np.repeat(by_bin, contacts.loci.widths, axis=1)
    radius = radius_of_gyration(by_bin)
    # Distances leave the handedness open; taking it from the shape makes it the same for any seed.
    axes = signed_axes(by_bin.mean(axis=0))
    coordinates = fit.coordinates[: len(conditions)] @ axes / radius
    pull = coordinates - evenly_tied[0].coordinates @ axes / radius if evenly_tied else None
    source = Fitted(
        preset=preset,
        settings=settings,
        seed=seed,
        similarity=similarity,
        radius=radius,
        convergence=replace(fit.convergence, converged=all(each.converged for each in fits)),
        exponent_curve=exponent_curve,
        similarity_curve=similarity_curve,
        contrast_gaps=gaps if len(conditions) > 1 else {},
        variances=variances if len(conditions) > 2 else None,
        neighbour_tie=NEIGHBOUR_TIE if evenly_tied else 0.0,
    )
    return Structures(contacts.loci, conditions, coordinates, source, pull=pull)


def _as_two_halves(contacts: Contacts) -> Contacts:
    """Make one condition a pair of equal halves, whose structures are then both its own."""
    halves = [library.scaled(0.5) for library in contacts.libraries]
    design = Design.of_maps(("A", "B"), [contacts.design.names] * 2)
    return replace(contacts, design=design, libraries=(*halves, *halves))


def _fit(
    contacts: Contacts,
    similarity: np.ndarray,
    settings: Reconstruction,
    seed: int,
    progress: Progress,
) -> tuple[list[JointFit], dict[tuple[int, int], ContrastGap], np.ndarray]:
    """Fit the structures. A time course gets a second fit, in which all are tied alike."""
    on_maps = portion(progress, 0, 0.5) if contacts.blocks else progress
    distances = distances_of(contacts, settings, progress=portion(on_maps, 0, 0.7))
    by_block = contacts.by_block(similarity)
    count = len(contacts.design.conditions)
    all_ties = [ties_among(count, contacts.design.times)]
    if not np.allclose(all_ties[0], even := ties_among(count)):
        all_ties.append(even)
    shares = list(pairwise(np.linspace(0, 1, len(all_ties) + 1)))
    fits: list[JointFit] = []
    for ties, share in zip(all_ties, shares, strict=True):
        start = fits[0].coordinates if fits else None
        fitting = portion(portion(on_maps, 0.7, 1), *share)
        fits.append(embed(distances, contacts.bins, by_block, settings, seed, fitting, ties, start))
    gaps = contrast_gaps(distances.equalized.models) if settings.match_contrast else {}
    if contacts.blocks is None:
        return fits, gaps, distances.variances
    normalized = distances
    if not settings.is_normalized:  # a single locus has too few reads for anything else
        usual = replace(settings, equalize=True, smoothing=Reconstruction.smoothing)
        normalized = distances_of(contacts, usual)
    placed = [
        place(
            contacts,
            fit,
            distances=distances,
            normalized=normalized,
            similarity=similarity,
            ties=ties,
            progress=portion(portion(progress, 0.5, 1), *share),
        )
        for fit, ties, share in zip(fits, all_ties, shares, strict=True)
    ]
    return placed, gaps, distances.variances
