"""The nulls of movement: counting noise, and the variation between cultures.

A frame is resampled once. Each contrast then scales the draws to its own conditions' depth.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtri

from relocus.core.base.progress import Progress, portion
from relocus.core.model.design import Contrast
from relocus.core.stats import chain_smoothing, cultures
from relocus.core.stats.cell_noise import CellNoise
from relocus.core.stats.chain_smoothing import chain_weights, smoothed, smoothing_scale
from relocus.core.stats.clumping import CLUMPED, CLUMPED_VARIANCE
from relocus.core.stats.cultures import Differences, covariances
from relocus.core.stats.forces import Forces
from relocus.core.stats.null_contrasts import null_contrasts, relative_to, sample_offsets
from relocus.core.stats.read_noise import Streams
from relocus.core.stats.seams import Noise, NoiseOf, Question

# These first draws measure each locus's noise. They take nothing from the seed, so no call does.
CALIBRATION_DRAWS = 256
_LEAST_VARIANCE = 1e-12  # keeps the covariance of identical structures invertible


def counting_alone(question: Question, progress: Progress) -> NoiseOf:
    """Draw the moves that random splits of the pooled reads would give."""
    forces = Forces(question.frame, portion(progress, 0, 0.5))
    return _counting(question, forces, portion(progress, 0.5, 1)).alone


def between_cultures(question: Question, progress: Progress) -> NoiseOf:
    """Add the variation between cultures to the counting noise."""
    forces = Forces(question.frame, portion(progress, 0, 0.5))
    clumping = forces.clumping()
    factor = CLUMPED_VARIANCE if clumping >= CLUMPED else 1.0
    drawn = _counting(question, forces, portion(progress, 0.5, 1), factor)
    constants = {"clumping": clumping, "clumped": CLUMPED, "counting_factor": factor}
    return replace(drawn, constants=constants).with_cultures


def between_replicates(question: Question, progress: Progress) -> NoiseOf:
    """Add the variation between cultures too, but no less of it than the replicates show."""
    forces = Forces(question.frame, portion(progress, 0, 0.4))
    drawn = _counting(question, forces, portion(progress, 0.4, 0.7))
    replicates = _replicate_moves(forces, portion(progress, 0.7, 1))
    return replace(drawn, replicates=replicates).with_cultures


def between_cells(question: Question, progress: Progress) -> NoiseOf:
    """Resample cells in place of reads, and add the variation of cultures or of individuals."""
    forces = Forces(question.frame, portion(progress, 0, 0.1))
    cells = CellNoise(forces, _streams(question), portion(progress, 0.1, 0.9))
    drawn = _Drawn(cells.draws, cells.variances, cells.constants)
    if forces.contacts.design.has_replicates:
        drawn = replace(drawn, replicates=_replicate_moves(forces, portion(progress, 0.9, 1)))
    return drawn.with_cultures


def between_structures(question: Question, progress: Progress) -> NoiseOf:
    """With no reads to resample, take the moves' scatter from locus to locus for their noise."""
    # A second difference has six times the variance of the noise, and little of any smooth move.
    squares = np.square(np.diff(question.observed, 2, axis=0)).sum(axis=1)
    scatter = np.sqrt(np.median(squares) / 6 / chdtri(3, 0.5))
    shape = question.observed.shape
    normals = [rng.standard_normal((k, *shape), np.float32) for k, rng in _streams(question)]
    drawn = _scaled_by_depth(
        np.float32(scatter) * np.concatenate(normals), np.full((2, shape[0]), 0.5)
    )

    def noise_of(question: Question) -> Noise:
        noise, weights = drawn.smoothed(question)
        # This covariance is known, and so it is the same along any axes.
        variances = scatter**2 * weights.power(2).sum(axis=1) + _LEAST_VARIANCE
        noise = replace(
            noise,
            level=np.full(len(variances), max(scatter * 3**0.5, _LEAST_VARIANCE)),
            counting=variances[:, np.newaxis, np.newaxis] * np.eye(3),
            constants=noise.constants | {"scatter": float(scatter)},
        )
        return _with_cultures(question, noise, weights)

    return noise_of


@dataclass(frozen=True, eq=False)
class _Drawn:
    """The moves that resampling gave, before they are smoothed.

    Attributes
    ----------
    draws
        This gives so many of a contrast's (n, 3) fields.
    variances
        The (K, n) variance of each condition, up to a factor for each locus.
    replicates
        The moves of the null contrasts, if there are any.
    """

    draws: Callable[[Contrast, int], np.ndarray]
    variances: np.ndarray
    constants: dict[str, float] = field(default_factory=dict)
    replicates: np.ndarray | None = None

    def alone(self, question: Question) -> Noise:
        return self.smoothed(question)[0]

    def with_cultures(self, question: Question) -> Noise:
        noise, weights = self.smoothed(question)
        if self.replicates is None:
            return _with_cultures(question, noise, weights)
        contacts = question.frame.contacts
        assert contacts is not None
        assert noise.counting is not None
        scale, counting_share = relative_to(question.contrast, contacts)
        fields = smoothed(weights, self.replicates)
        replicates = Differences(scale * fields, counting_share * noise.counting)
        noise = replace(noise, sample_offsets=sample_offsets(contacts, fields))
        return _with_cultures(question, noise, weights, replicates)

    def smoothed(self, question: Question) -> tuple[Noise, csr_array]:
        """Smooth the observed moves and the drawn ones alike. Give the weights too."""
        fields = self.draws(question.contrast, CALIBRATION_DRAWS + question.settings.resamples)
        calibration = fields[:CALIBRATION_DRAWS]
        squares = np.einsum("kia,kia->i", calibration, calibration, dtype=float)
        level = np.sqrt(squares / CALIBRATION_DRAWS + _LEAST_VARIANCE)
        weights = chain_weights(question, level)
        fields = smoothed(weights, fields)
        noise = Noise(
            observed=weights @ question.observed,
            draws=fields[CALIBRATION_DRAWS:],
            calibration=fields[:CALIBRATION_DRAWS],
            level=level,
            counting=covariances(fields[:CALIBRATION_DRAWS]) + _LEAST_VARIANCE * np.eye(3),
            shares=self.variances / (np.square(question.contrast.weights) @ self.variances),
            constants={
                "calibration_draws": CALIBRATION_DRAWS,
                "scale": float(smoothing_scale(question)),
                "reach": chain_smoothing.REACH,
                "large_over_noise": chain_smoothing.LARGE_OVER_NOISE,
                "spill_ratio": chain_smoothing.SPILL_RATIO,
                "culture_variation": 0.0,
                **self.constants,
            },
        )
        return noise, weights


def _scaled_by_depth(fields: np.ndarray, shares: np.ndarray) -> _Drawn:
    """Let one set of ``fields`` serve every contrast, given each condition's share of them."""

    def draws(contrast: Contrast, count: int) -> np.ndarray:
        scale = np.sqrt(np.square(contrast.weights) @ shares, dtype=np.float32)
        return fields[:count] if np.all(scale == 1) else fields[:count] * scale[:, np.newaxis]

    return _Drawn(draws, shares)


def _streams(question: Question) -> Streams:
    calibration = CALIBRATION_DRAWS, np.random.default_rng(0)
    return [calibration, (question.settings.resamples, question.rng)]


def _counting(
    question: Question, forces: Forces, progress: Progress, factor: float = 1.0
) -> _Drawn:
    """Draw the counting noise, with its variance multiplied by ``factor``."""
    counting = forces.of_counting(_streams(question), portion(progress, 0, 0.8))
    counting *= factor**0.5
    progress(0.8, "Measuring how the structures respond")
    return _scaled_by_depth(forces.displacements(counting), forces.variance_shares())


def _with_cultures(
    question: Question, noise: Noise, weights: csr_array, replicates: Differences | None = None
) -> Noise:
    assert noise.counting is not None
    tested = ~question.excluded if not question.excluded.all() else question.excluded
    conditions = Differences(noise.observed[np.newaxis], noise.counting).at(tested)
    constants = {"peak_over_median": cultures.PEAK_OVER_MEDIAN}
    if (variation := question.settings.culture_variation) == "auto":
        # A locus that has a fifth of its own average stands for a fifth of a stretch.
        n_stretches = weights.diagonal()[tested].sum()
        least, usual = cultures.WITH_READS if question.frame.contacts else cultures.WITHOUT_READS
        variation = cultures.variation_allowed_by(conditions, n_stretches, least, usual)
        constants["usual_variation"] = usual
        constants["least_variation"] = least
        constants["least_stretches"] = cultures.LEAST_STRETCHES
    local: np.ndarray | float = 0.0
    if replicates:
        shown = cultures.variation_shown_by(replicates.at(tested))
        variation = max(variation, shown)
        local = cultures.disagreement(replicates, variation)
        constants["disagreement_level"] = cultures.DISAGREEMENT_LEVEL
        constants["enough_differences"] = cultures.ENOUGH_DIFFERENCES
        constants["variation_of_replicates"] = shown
        constants["between_replicates"] = replicates.at(tested).beyond_counting()
        constants["between_conditions"] = conditions.beyond_counting()
    variances = np.full(len(tested), variation**2)
    if contacts := question.frame.contacts:
        variances *= weights @ cultures.thinness(contacts.locus_coverage)
        constants["well_covered"] = cultures.WELL_COVERED
    return replace(
        noise,
        variation=variances[:, np.newaxis, np.newaxis] * np.eye(3) + local,
        constants=noise.constants | constants | {"culture_variation": float(variation)},
    )


def _replicate_moves(forces: Forces, progress: Progress) -> np.ndarray:
    """Give the moves of each null contrast."""
    contrasts = null_contrasts(forces.contacts)
    whom = "replicates" if forces.contacts.design.null_contrasts is None else "individuals"
    found: list[np.ndarray] = []
    for contrast in contrasts:
        progress(len(found) / len(contrasts), f"Comparing {whom}")
        found.append(contrast.scale * forces.between(contrast.pools))
    return forces.displacements(np.array(found))
