"""Reading off a fitted depth model how far the contrast of the maps differed."""

from itertools import combinations

import numpy as np

from relocus.core.model.structures import ContrastGap
from relocus.core.normalize.depth_model import DepthModel
from relocus.core.normalize.ligations import N_KINDS


def contrast_gaps(models: dict[tuple[int, int], DepthModel]) -> dict[tuple[int, int], ContrastGap]:
    """Give the gap of every two maps, from ``models`` that set each against one of them."""
    if not models:
        return {}
    n_maps = len(models) + 1
    each = np.eye(n_maps)
    steps = np.array([each[b] - each[a] for a, b in models])
    depths = np.empty(n_maps)
    measured = []
    for pair, model in models.items():
        depths[list(pair)] = model.pixel_terms.ligations.depths
        gap = _gap(model)
        depth = depths[pair[gap.ligations > 0]]  # ligations add up as rates, not as reads
        measured.append(
            (gap.ligations / depth, gap.strength, gap.ligations_error / depth, gap.strength_error)
        )
    values, errors = np.hsplit(np.array(measured), 2)
    gaps = {}
    for a, b in combinations(range(n_maps), 2):
        route = (each[b] - each[a]) @ np.linalg.pinv(steps)
        rate, strength = (route @ values).tolist()
        rate_error, strength_error = np.sqrt(route**2 @ errors**2).tolist()
        depth = float(depths[b if rate > 0 else a])
        gaps[a, b] = ContrastGap(rate * depth, rate_error * depth, strength, strength_error)
    return gaps


def _gap(model: DepthModel) -> ContrastGap:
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
