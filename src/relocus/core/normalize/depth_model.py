"""The share of each pixel's reads that depth, coverage, P(s) and contrast give to map A.

    logit share(i, j) = coverage(i) + coverage(j) + decay(|i - j|) + strength(enrichment(i, j))

One map may also have extra reads from random ligations, which are not shared. Whatever this model
explains is not movement. Given the rest of a pixel's total, the reads of A are binomial with that
share if nothing moved, whatever the structure is.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from relocus.core.base.threads import simd_kernel
from relocus.core.normalize.ligations import N_KINDS, matching_reads, no_ligations, unligated
from relocus.core.normalize.pixel_terms import IGNORED, PRIOR_PRECISION, PixelTerms

# A few crowded pixels by the diagonal would otherwise set a bin's coverage, and a real change among
# them would push that locus's neighbours about. One this many sd off the model counts half.
OUTLIER = 5.0
_ROBUST_STEPS = 4
_MOST_STEPS = 50
_SMALL_STEP = 0.01  # in log odds

# What `_evaluate` sums over pixels. The last two have an entry for each amount of ligations: the
# variance times the pixel's weight in that amount's score, and how fast that amount lowers excess.
_EXCESS = 0
_VARIANCE = 1
_WEIGHTED = 2
_SLOPES = _WEIGHTED + N_KINDS
_N_SUMS = _SLOPES + N_KINDS


class Information:
    """How fast the scores of all terms fall as the terms rise, factored for solving.

    The part ``among_odds`` is symmetric. The amounts of ligations add ``rows`` and ``columns``
    to it that are not, and meet in a ``corner``.
    """

    def __init__(
        self, among_odds: np.ndarray, *, rows: np.ndarray, columns: np.ndarray, corner: np.ndarray
    ) -> None:
        self._factor = cho_factor(among_odds.T, overwrite_a=True, check_finite=False)
        self._rows = rows
        self._trade = cho_solve(self._factor, columns, check_finite=False)
        self._inverse = np.linalg.pinv(corner - rows @ self._trade)

    def solve(self, scores: np.ndarray) -> np.ndarray:
        """Give the change in the terms that brings ``scores`` to 0."""
        odds = cho_solve(self._factor, scores[:-N_KINDS], check_finite=False)
        amounts = self._inverse @ (scores[-N_KINDS:] - self._rows @ odds)
        return np.concatenate([odds - self._trade @ amounts, amounts])


@dataclass(frozen=True, eq=False)
class DepthModel:
    """A fitted model has n coverage terms, its ``pixel_terms``, and ``amounts`` of ligations.

    Attributes
    ----------
    share
        A's share of each pixel, of shape (n, n). In an ignored pixel it is the observed
        share, so that the pixel shows no difference.
    extra
        The (n, n) reads of B's random ligations beyond A's, or minus those of A beyond B's.
    reads
        Each bin's reads in both maps, in the pixels that are not ignored.
    estimates
        The fitted values of the ``pixel_terms``.
    information
        That of all terms, with no pixel taken for an outlier.
    """

    share: np.ndarray
    extra: np.ndarray
    reads: np.ndarray
    pixel_terms: PixelTerms
    estimates: np.ndarray
    amounts: np.ndarray
    information: Information

    def slopes(self, binomial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give how fast A's excess falls with each pixel's log odds, and with even ligations.

        ``binomial`` is the variance of the pixel's reads in A.
        """
        ligations = self.pixel_terms.ligations
        in_b = self.extra > 0
        depth = np.where(in_b, ligations.depths[1], ligations.depths[0])
        per_ligation = -depth * np.where(in_b, self.share, 1 - self.share)
        per_odds = binomial * unligated(self.extra, ligations.rarity)
        return per_odds, per_ligation * self.pixel_terms.counted


class _Sums(NamedTuple):
    """The sums that a Newton step needs.

    ``variances`` are by bin and by class or level. The ``corner`` has the scores of the amounts
    of ligations, and then their slopes.
    """

    by_bin: np.ndarray
    variances: np.ndarray
    corner: np.ndarray
    by_class_and_level: np.ndarray


def fit_depth_model(a: np.ndarray, b: np.ndarray, pixel_terms: PixelTerms) -> DepthModel:
    """Fit the model to two symmetric (n, n) maps by Newton's method."""
    n = len(a)
    basis = pixel_terms.basis
    ligations = pixel_terms.ligations
    terms = np.zeros(n + basis.shape[1] + N_KINDS)
    terms[n : n + pixel_terms.n_decay_terms] = np.log(a.sum() / b.sum())
    share, variance = np.empty((2, n, n))
    rarest = ligations.rarity.max() * sum(ligations.depths)

    def newton_step(outlier: float) -> tuple[np.ndarray, float, Information]:
        class_odds, level_odds = np.split(
            np.exp(basis @ terms[n:-N_KINDS]), [pixel_terms.n_classes]
        )
        sums = _evaluate(
            (a, b),
            (pixel_terms.classes, pixel_terms.levels),
            (np.exp(terms[:n]), class_odds, level_odds),
            (terms[-N_KINDS:], ligations.profiles, ligations.depths, ligations.rarity),
            outlier,
            (share, variance),
        )
        scores, information = _linearized(sums, variance, terms, pixel_terms)
        step = information.solve(scores)
        size = max(np.abs(step[:-N_KINDS]).max(), np.abs(step[-N_KINDS:]).max() * rarest)
        return step / max(1, size), size, information  # long steps overshoot a logistic curve

    for _ in range(_MOST_STEPS):
        step, size, information = newton_step(outlier=1e9)  # no pixel is an outlier yet
        terms += step
        if size < _SMALL_STEP:
            break
    has_converged = size < _SMALL_STEP
    for _ in range(_ROBUST_STEPS):
        evaluated = terms.copy()
        terms += newton_step(outlier=OUTLIER)[0]
    counted = pixel_terms.counted
    extra = ligations.extra(evaluated[-N_KINDS:]) * counted
    with np.errstate(divide="ignore"):
        to_a, to_b = matching_reads(extra, share)
    if rarest and not (has_converged and to_a.sum() + to_b.sum() < a.sum() + b.sum()):
        # Maps that are very sparse, or wholly unlike, can drive the ligations up without end.
        return fit_depth_model(a, b, replace(pixel_terms, ligations=no_ligations(n)))
    return DepthModel(
        share=share,
        extra=extra,
        reads=a.sum(axis=1, where=counted) + b.sum(axis=1, where=counted),
        pixel_terms=pixel_terms,
        estimates=evaluated[n:-N_KINDS],
        amounts=evaluated[-N_KINDS:],
        information=information,
    )


def _linearized(
    sums: _Sums, variance: np.ndarray, terms: np.ndarray, pixel_terms: PixelTerms
) -> tuple[np.ndarray, Information]:
    """Give the scores of all ``terms``, and their information."""
    n = len(variance)
    basis = pixel_terms.basis
    joint = sums.by_class_and_level
    by_class = np.vstack([joint.sum(axis=1), joint.sum(axis=0)])
    by_term = np.vstack([sums.by_bin, basis.T @ by_class])
    of_classes, of_levels = np.split(basis, [pixel_terms.n_classes])
    crossed = of_classes.T @ joint[:, :, _VARIANCE] @ of_levels
    among_terms = basis.T * by_class[:, _VARIANCE] @ basis + crossed + crossed.T
    mixed = sums.variances @ basis
    among_odds = np.block([[variance, mixed], [mixed.T, among_terms + pixel_terms.prior]])
    among_odds[range(n), range(n)] += sums.by_bin[:, _VARIANCE] + PRIOR_PRECISION
    held = np.concatenate([PRIOR_PRECISION * terms[:n], pixel_terms.prior @ terms[n:-N_KINDS]])
    # Excess in A falls as the log odds rise, but rises with B's ligations.
    on_amounts = -PRIOR_PRECISION * pixel_terms.ligations.rarity.min()
    held = np.append(held, on_amounts * terms[-N_KINDS:])
    scores = np.append(by_term[:, _EXCESS], sums.corner[:, 0]) - held
    return scores, Information(
        among_odds,
        rows=by_term[:, _WEIGHTED:_SLOPES].T,
        columns=by_term[:, _SLOPES:],
        corner=sums.corner[:, 1:] + on_amounts * np.eye(N_KINDS),
    )


@simd_kernel
def _evaluate(
    maps: tuple[np.ndarray, np.ndarray],
    classes_and_levels: tuple[np.ndarray, np.ndarray],
    odds_terms: tuple[np.ndarray, np.ndarray, np.ndarray],
    ligations: tuple[np.ndarray, np.ndarray, tuple[float, float], np.ndarray],
    outlier: float,
    out: tuple[np.ndarray, np.ndarray],
) -> _Sums:
    """Fill ``out`` with each pixel's share and weighted variance, and sum over the pixels."""
    a, b = maps
    classes, levels = classes_and_levels
    bin_odds, class_odds, level_odds = odds_terms
    amounts, profiles, (depth_a, depth_b), rarity = ligations
    share, variance = out
    n = len(a)
    sums = _Sums(
        np.zeros((n, _N_SUMS)),
        np.zeros((n, len(class_odds) + len(level_odds))),
        np.zeros((N_KINDS, 1 + N_KINDS)),
        np.zeros((len(class_odds), len(level_odds), _N_SUMS)),
    )
    # One row at a time, in loops that are simple enough to be vectorized.
    row = np.empty((_N_SUMS, n))
    odds = np.empty(n)
    slopes = np.empty(n)
    for i in range(n):
        for j in range(n):
            odds[j] = class_odds[np.uint32(max(classes[i, j], 0))] * level_odds[levels[i, j]]
        for j in range(n):
            in_b = 1 / (1 + bin_odds[i] * bin_odds[j] * odds[j])
            in_a = 1 - in_b
            ligated = 0.0
            for kind in range(N_KINDS):
                ligated += amounts[kind] * profiles[kind, i] * profiles[kind, j]
            depth = depth_b if ligated > 0 else depth_a
            per_ligation = depth * (in_a if ligated > 0 else in_b)
            total = a[i, j] + b[i, j]
            excess = a[i, j] - total * in_a + ligated * per_ligation
            binomial = total * in_a * in_b
            is_counted = classes[i, j] != IGNORED
            weight = (binomial + 1) / (binomial + 1 + (excess / outlier) ** 2) if is_counted else 0
            share[i, j] = in_a if is_counted else (a[i, j] + 0.5) / (total + 1)
            variance[i, j] = weight * binomial * unligated(ligated * depth, rarity[i, j])
            row[_EXCESS, j] = weight * excess
            slopes[j] = -weight * per_ligation
        for j in range(n):
            row[_VARIANCE, j] = variance[i, j]
        for kind in range(N_KINDS):
            for j in range(n):
                product = profiles[kind, i] * profiles[kind, j]
                row[_WEIGHTED + kind, j] = variance[i, j] * rarity[i, j] * product
                row[_SLOPES + kind, j] = slopes[j] * product
        _add_row(sums, i, row, (classes[i], levels[i]), (profiles, rarity[i]))
    return sums


@simd_kernel
def _add_row(
    sums: _Sums,
    i: int,
    row: np.ndarray,
    classes_and_levels: tuple[np.ndarray, np.ndarray],
    ligations: tuple[np.ndarray, np.ndarray],
) -> None:
    """Add the pixels of bin ``i``. Sums that are not by bin take only those before the diagonal."""
    classes, levels = classes_and_levels
    profiles, rarity = ligations
    by_bin, variances, corner, by_class_and_level = sums
    n_classes = len(by_class_and_level)
    for k in range(_N_SUMS):
        summed = 0.0
        for j in range(len(classes)):
            summed += row[k, j]
        by_bin[i, k] = summed
    for kind in range(N_KINDS):
        for column in range(1 + N_KINDS):
            values = row[_SLOPES + column - 1] if column else row[_EXCESS]
            summed = 0.0
            for j in range(i):
                summed += rarity[j] * profiles[kind, j] * values[j]
            corner[kind, column] += profiles[kind, i] * summed
    for j in range(len(classes)):
        if classes[j] == IGNORED:
            continue
        own = np.uint32(classes[j])
        variances[i, own] += row[_VARIANCE, j]
        variances[i, np.uint32(n_classes + levels[j])] += row[_VARIANCE, j]
        if j < i:
            for k in range(_N_SUMS):
                by_class_and_level[own, levels[j], k] += row[k, j]
