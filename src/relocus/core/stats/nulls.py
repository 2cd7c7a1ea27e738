"""The nulls: displacement fields that could arise with nothing having moved."""

import numpy as np
from scipy.special import chdtri

from relocus.core.base.progress import Progress, portion
from relocus.core.model.analysis import Frame
from relocus.core.stats.fields import above_baseline, standardized
from relocus.core.stats.forces import Forces
from relocus.core.stats.null_contrasts import null_contrasts
from relocus.core.stats.read_noise import Streams
from relocus.core.stats.seams import Noise, Question, root_mean_square
from relocus.core.stats.surrogates import beyond, square_root_covariance, surrogates, transform

# The first draws measure each locus's noise, and take nothing from the seed: PRIM is greedy, and
# their sampling error would otherwise send it down another path for each seed.
CALIBRATION_DRAWS = 512
# How much the size of variation wanders along a chromosome (sd of its log), where it is not known.
_UNEVEN_CULTURES = 0.2
_UNEVEN_MAPS = 0.15
_UNEVEN_STRUCTURES = 0.25
_UNEVEN_TRACKS = 0.15
# Replicates measure the noise, so less of a chromosome's own movement need be held against a peak.
_BACKGROUND_WITH_REPLICATES = 0.5
# Full refits of split real maps move up to 3% further than the linear response says.
_BEYOND_LINEAR = 1.03
# Two libraries are never only counting noise apart: between those of one cell line, the best box
# stands up to a tenth higher than between halves of one library.
_BETWEEN_LIBRARIES = 1.15
_BETWEEN_CULTURES = 1.05  # their differences have higher peaks than surrogates of a few of them
# In medians of the relocalization. A longer move would enlarge the surrogates that test it.
_LONGEST_MOVE = 3.5
_OVERDISPERSED_LEVEL = 0.01


def split_reads(question: Question, progress: Progress) -> Noise:
    """Draw counting noise: the moves that random splits of the pooled reads would give."""
    forces, counting = _counting(question.frame, _streams(question), progress)
    calibration, draws = _parted(forces.displacements(counting))
    return Noise(
        calibration,
        draws,
        is_measured=True,
        margin=_BETWEEN_LIBRARIES,
        constants={"beyond_linear": _BEYOND_LINEAR, "margin": _BETWEEN_LIBRARIES},
    )


def between_cultures(question: Question, progress: Progress) -> Noise:
    """Draw counting noise, plus fields like what a condition's libraries differ by beyond it."""
    streams = _streams(question)
    forces, counting = _counting(question.frame, streams, portion(progress, 0, 0.8))
    contrasts, counting_share = _contrast_forces(forces, portion(progress, 0.8, 1))
    band = max(5, len(forces.contacts.bins) // 16)
    cultures = forces.displacements(
        _culture_forces(contrasts, counting, counting_share, band, streams)
    )
    reads = forces.displacements(counting)
    usual = (
        root_mean_square(cultures[:CALIBRATION_DRAWS]) ** 2
        + root_mean_square(reads[:CALIBRATION_DRAWS]) ** 2 * counting_share
    )
    seen = forces.displacements(contrasts)
    dispersion = root_mean_square(seen) ** 2 / usual
    terms = 2 * len(contrasts)  # noise is far from round, so three axes count for about two
    overdispersed = dispersion > chdtri(terms, _OVERDISPERSED_LEVEL) / terms
    fields = reads + cultures
    excess = np.where(overdispersed, np.sqrt(dispersion), 1.0)
    if forces.contacts.design.null_contrasts is not None:
        # Individuals often differ at one locus, along one line. That has far longer tails than
        # round noise of its size, so their own differences go into the draws there.
        fields[:, overdispersed] += _mixtures(seen[:, overdispersed], streams)
        excess[:] = 1
    calibration, draws = _parted(fields)
    return Noise(
        calibration,
        draws,
        is_measured=True,
        excess=excess,
        background=_BACKGROUND_WITH_REPLICATES,
        margin=_BETWEEN_CULTURES,
        constants={
            "beyond_linear": _BEYOND_LINEAR,
            "margin": _BETWEEN_CULTURES,
            "background": _BACKGROUND_WITH_REPLICATES,
            "unevenness": _UNEVEN_CULTURES,
            "overdispersed_level": _OVERDISPERSED_LEVEL,
        },
    )


def phase_surrogates(question: Question, progress: Progress) -> Noise:
    """Draw fields with the autocorrelation of the observed one, but none of its peaks."""
    frame = question.frame
    streams = _streams(question)
    fitted = frame.structures.fitted
    if question.track:
        constants = {"unevenness": _UNEVEN_TRACKS}
        template = standardized(question.track)[np.newaxis]
        fields = above_baseline(_surrogates(template, _UNEVEN_TRACKS, streams))
    elif fitted is None or not fitted.settings.is_normalized:
        constants = {"unevenness": _UNEVEN_STRUCTURES, "longest_move": _LONGEST_MOVE}
        moves = frame.structures.displacement(question.contrast)
        lengths = np.linalg.norm(moves, axis=1, keepdims=True) + 1e-30
        capped = moves * np.minimum(1, _LONGEST_MOVE * np.median(lengths) / lengths)
        fields = _surrogates(capped[np.newaxis], _UNEVEN_STRUCTURES, streams)
    else:
        constants = {"unevenness": _UNEVEN_MAPS}
        forces, counting = _counting(frame, streams[:1], progress)
        scale = _scale_of(counting)
        template = transform(np.linalg.inv(scale), forces.between()[np.newaxis])
        level = _surrogates(template, _UNEVEN_MAPS, streams)
        fields = forces.displacements(transform(scale, level))
    calibration, draws = _parted(fields)
    return Noise(calibration, draws, constants=constants)


def _streams(question: Question) -> Streams:
    calibration = CALIBRATION_DRAWS, np.random.default_rng(0)
    return [calibration, (question.settings.resamples, question.rng)]


def _parted(fields: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return fields[:CALIBRATION_DRAWS], fields[CALIBRATION_DRAWS:]


def _counting(frame: Frame, streams: Streams, progress: Progress) -> tuple[Forces, np.ndarray]:
    forces = Forces(frame, portion(progress, 0, 0.5))
    counting = forces.of_counting(streams, portion(progress, 0.5, 0.9))
    counting *= _BEYOND_LINEAR
    progress(0.9, "Measuring how the structures respond")
    return forces, counting


def _scale_of(counting: np.ndarray) -> np.ndarray:
    """Give each locus's (3, 3) scale of force, by which surrogates are made alike at all loci.

    Forces are alike all along the chromosome once it is taken out. Displacements are not, because
    some loci are held far more loosely than others.
    """
    return square_root_covariance(counting[:CALIBRATION_DRAWS])


def _surrogates(templates: np.ndarray, unevenness: float, streams: Streams) -> np.ndarray:
    return np.concatenate([surrogates(templates, k, unevenness, rng) for k, rng in streams])


def _contrast_forces(forces: Forces, progress: Progress) -> tuple[np.ndarray, float]:
    """Give the force of each null contrast, and their counting variance over the tested one's."""
    contrasts = null_contrasts(forces.contacts)
    whom = "replicates" if forces.contacts.design.null_contrasts is None else "individuals"
    found: list[np.ndarray] = []
    for contrast in contrasts:
        progress(len(found) / len(contrasts), f"Comparing {whom}")
        found.append(contrast.scale * forces.between(contrast.pools))
    return np.array(found), float(np.mean([contrast.counting for contrast in contrasts]))


def _culture_forces(
    contrasts: np.ndarray, counting: np.ndarray, counting_share: float, band: int, streams: Streams
) -> np.ndarray:
    """Draw forces with the spectrum that the null ``contrasts`` have beyond counting noise."""
    scale = _scale_of(counting)
    unscale = np.linalg.inv(scale)
    counted = transform(unscale * counting_share**0.5, counting[:CALIBRATION_DRAWS])
    variation, freedom = beyond(transform(unscale, contrasts), counted, band)
    # A few smooth fields pin down the size of the variation only loosely: let the draws show it.
    sizes = np.concatenate([rng.chisquare(freedom, (k, 1, 1)) for k, rng in streams]) / freedom
    fields = transform(scale, _surrogates(variation, _UNEVEN_CULTURES, streams))
    fields /= np.sqrt(sizes)
    return fields


def _mixtures(fields: np.ndarray, streams: Streams) -> np.ndarray:
    """Draw new fields like ``fields``, from Student's t with their covariance."""
    k = len(fields)
    weights = [rng.normal(size=(n, k)) / np.sqrt(rng.chisquare(k, (n, 1))) for n, rng in streams]
    return np.tensordot(np.concatenate(weights), fields, 1)
