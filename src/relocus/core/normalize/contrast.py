import numpy as np
from scipy.linalg import block_diag

from relocus.core.normalize.balance import expected_contacts
from relocus.core.normalize.pixel_terms import (
    PRIOR_PRECISION,
    Ligations,
    PixelTerms,
    hats,
    roughness,
)
from relocus.core.normalize.windows import window_sums

_ENOUGH = 50.0
_LOG_STEP = 0.08
_LOG_KNOT_SPACING = 0.7
_STIFFNESS = 100.0
_TAIL = 0.001
FACTORS = "e"


def _levels(values, counted):
    stride = 1 + len(values) // 300
    low, high = np.quantile(values[::stride][counted[::stride]], (_TAIL, 1 - _TAIL))
    classes = np.rint((values.clip(low, high) - low) / _LOG_STEP).astype(np.int16)
    return classes, low + _LOG_STEP * np.arange(classes.max() + 1)


def with_contrast(terms, a, b, bins):
    if not FACTORS:
        return terms
    counted = terms.counted
    depths = (a * counted).sum(), (b * counted).sum()
    depth = 2 / (1 / depths[0] + 1 / depths[1])
    mean = (a / depths[0] + b / depths[1]) * (depth / 2)
    weights, decay = expected_contacts(mean, bins, smooth=True, balance="coverage")
    expected = decay[bins.pixel_classes()] / np.outer(weights, weights)
    layers = np.stack([expected, mean]) * counted
    around = window_sums(layers, bins.numbers, _ENOUGH, least_reach=1) - layers
    enrichment = np.log((around[1].clip(0) + 1) / (around[0].clip(0) + 1))
    coverage = 1 / weights if "w" in FACTORS else mean.sum(axis=1)
    coverage = coverage / coverage.mean()
    raw = enrichment + np.log(expected)
    factors = {"e": enrichment, "m": raw - np.log(np.outer(coverage, coverage)), "r": raw}
    classes = [terms.classes[0]]
    basis, prior = terms.basis, terms.prior
    places = {}
    for name, values in factors.items():
        own, steps = _levels(values, counted)
        classes.append(own + np.int16(len(basis)))
        places[name] = len(basis), steps
        if name in FACTORS:
            knots = np.linspace(
                steps[0], steps[-1] + 1e-9, 2 + int(np.ptp(steps) / _LOG_KNOT_SPACING)
            )
            basis = block_diag(basis, hats(steps, knots))
            prior = block_diag(
                prior,
                PRIOR_PRECISION * np.eye(len(knots)) + _STIFFNESS * roughness(len(knots), order=2),
            )
        elif name == "e" and "l" in FACTORS:
            basis = block_diag(basis, steps[:, None])
            prior = block_diag(prior, PRIOR_PRECISION)
        else:
            basis = np.vstack([basis, np.zeros((len(steps), basis.shape[1]))])
    columns = np.zeros((len(basis), 2))
    for k, name in enumerate("mr"):
        first, steps = places[name]
        columns[first : first + len(steps), k] = -np.exp(-steps)
    typical = np.median(mean[counted].mean())
    return PixelTerms(
        np.stack(classes),
        np.hstack([basis, columns]),
        block_diag(prior, np.eye(2) * PRIOR_PRECISION / typical**2),
        terms.n_decay_terms,
        Ligations(coverage, (depths[0] / depth, depths[1] / depth)),
    )
