"""Fit the structures of the conditions to their contacts."""

from dataclasses import replace

import numpy as np

from relocus.core.base.progress import Progress, portion, silent
from relocus.core.fit.embed import embed
from relocus.core.fit.geometry import radius_of_gyration, signed_axes
from relocus.core.fit.mds import JointFit
from relocus.core.fit.place import place
from relocus.core.fit.ties import ties_among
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
    fit, gaps, variances = _fit(contacts, similarity, settings, seed, portion(progress, done, 1))
    by_bin = fit.coordinates
    if contacts.blocks:  # outside a window a block is one locus, which weighs as its bins do
        by_bin = np.repeat(by_bin, contacts.loci.widths, axis=1)
    radius = radius_of_gyration(by_bin)
    # Distances leave the handedness open; taking it from the shape makes it the same for any seed.
    coordinates = fit.coordinates[: len(conditions)] @ signed_axes(by_bin.mean(axis=0)) / radius
    source = Fitted(
        preset=preset,
        settings=settings,
        seed=seed,
        similarity=similarity,
        radius=radius,
        convergence=fit.convergence,
        exponent_curve=exponent_curve,
        similarity_curve=similarity_curve,
        contrast_gaps=gaps if len(conditions) > 1 else {},
        variances=variances if len(conditions) > 2 else None,
    )
    return Structures(contacts.loci, conditions, coordinates, source)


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
) -> tuple[JointFit, dict[tuple[int, int], ContrastGap], np.ndarray]:
    on_maps = portion(progress, 0, 0.5) if contacts.blocks else progress
    distances = distances_of(contacts, settings, progress=portion(on_maps, 0, 0.7))
    by_block = contacts.by_block(similarity)
    ties = ties_among(len(contacts.design.conditions), contacts.design.times)
    fitting = portion(on_maps, 0.7, 1)
    fit = embed(distances, contacts.bins, by_block, settings, seed, fitting, ties)
    gaps = contrast_gaps(distances.equalized.models) if settings.match_contrast else {}
    if contacts.blocks is None:
        return fit, gaps, distances.variances
    normalized = distances
    if not settings.is_normalized:  # a single locus has too few reads for anything else
        usual = replace(settings, equalize=True, smoothing=Reconstruction.smoothing)
        normalized = distances_of(contacts, usual)
    placed = place(
        contacts,
        fit,
        distances=distances,
        normalized=normalized,
        similarity=similarity,
        ties=ties,
        progress=portion(progress, 0.5, 1),
    )
    return placed, gaps, distances.variances
