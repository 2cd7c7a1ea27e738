"""Reading off a fitted depth model how far the contrast of the two maps differed."""

import numpy as np

from relocus.core.model.structures import ContrastGap
from relocus.core.normalize.depth_model import DepthModel
from relocus.core.normalize.ligations import N_KINDS


def contrast_gap(model: DepthModel) -> ContrastGap:
    """Sum the extra ligations, and take the slope in log enrichment."""
    terms = model.pixel_terms
    counted = terms.counted
    profiles = terms.ligations.profiles
    n_bins = len(counted)
    ligations = model.extra.sum(dtype=float) / 2
    depth = terms.ligations.depths[int(ligations > 0)]
    for_ligations = np.zeros(n_bins + len(model.estimates) + N_KINDS)
    for_ligations[-N_KINDS:] = depth * np.vecdot(profiles @ counted, profiles) / 2

    for_slope = np.zeros_like(for_ligations)
    for_slope[-N_KINDS - 1] = 1
    return ContrastGap(
        ligations=float(ligations),
        ligations_error=_error(for_ligations, model),
        strength=float(-model.estimates[-1]),
        strength_error=_error(for_slope, model),
    )


def _error(weights: np.ndarray, model: DepthModel) -> float:
    """Give the standard error, from counting, of a weighted sum of the model's terms."""
    # On this scale an amount of ligations is a term of the log odds, to first order.
    scaled = weights.copy()
    scaled[-N_KINDS:] /= -sum(model.pixel_terms.ligations.depths)
    return float(np.sqrt(np.abs(weights @ model.information.solve(scaled))))
