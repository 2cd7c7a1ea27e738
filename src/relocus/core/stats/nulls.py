"""The nulls: displacement fields that could arise with nothing having moved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from relocus.core.base.errors import InputError
from relocus.core.base.memory import require_memory
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.normalize.distances import Distances, to_distances
from relocus.core.stats.block_response import BlockResponse
from relocus.core.stats.linear_response import LinearResponse
from relocus.core.stats.null_contrasts import contrasts_of
from relocus.core.stats.read_noise import Streams, counting_forces
from relocus.core.stats.surrogates import beyond, square_root_covariance, surrogates, transform
from relocus.results.pair import Origin, Pair

# How much the size of variation wanders along a chromosome (sd of its log), where it is not known.
_UNEVEN_CULTURES = 0.2
_UNEVEN_MAPS = 0.15
_UNEVEN_STRUCTURES = 0.25
# Replicates measure the noise, so less of a chromosome's own movement need be held against a peak.
_BACKGROUND_WITH_REPLICATES = 0.5
# Full refits of split real maps move up to 3% further than the linear response says.
_BEYOND_LINEAR = 1.03
# Two libraries are never only counting noise apart: between those of one cell line, the best box
# stands up to a tenth higher than between halves of one library.
_BETWEEN_LIBRARIES = 1.15
_BETWEEN_CULTURES = 1.05  # their differences have higher peaks than surrogates of a few of them
_LONGEST = 3.5  # medians: a longer move would lend its own size to the surrogates that test it
_OVERDISPERSED_LEVEL = 0.01
# The first draws measure each locus's noise, and take nothing from the seed: PRIM is greedy, and
# their sampling error would otherwise send it down another path for each seed.
CALIBRATION_DRAWS = 512
_BYTES_PER_DRAW = 40  # of one locus, at the peak


@dataclass(frozen=True, eq=False)
class Noise:
    """Null displacements, (draws, n, 3), in radii: those of the yardstick, then those of the test.

    ``excess`` is above 1 at loci where replicates disagree more than the draws allow.
    ``background`` is the share of a chromosome's movement beyond noise (as a variance) that a
    region must also stand out from. ``margin`` multiplies the values of the null's boxes.
    """

    draws: np.ndarray
    excess: np.ndarray | float = 1.0
    background: float = 1.0
    margin: float = 1.0

    @property
    def calibration(self) -> np.ndarray:
        return self.draws[:CALIBRATION_DRAWS]

    @property
    def null(self) -> np.ndarray:
        return self.draws[CALIBRATION_DRAWS:]

    @cached_property
    def level(self) -> np.ndarray:
        """Each locus's root mean square relocalization under the null."""
        squares = np.square(self.calibration).mean(axis=0, dtype=float)
        return np.maximum(np.sqrt(squares.sum(axis=1)), 1e-9)


def choose_test(pair: Pair, wanted: str) -> str:
    """``wanted`` if the pair allows it, or for "auto" the test that covers the most noise."""
    origin = pair.origin
    counts = origin is not None and origin.contacts.is_counts
    replicated = origin is not None and len(origin.contacts.a) + len(origin.contacts.b) > 2
    if wanted == "auto":
        wanted = "replicates" if replicated else "reads" if counts else "surrogates"
    if wanted == "reads" and not counts:
        raise InputError("The reads test needs maps of raw counts. Use the surrogates test.")
    if wanted == "replicates" and not replicated:
        raise InputError("The replicates test needs two or more maps in a condition.")
    if (
        wanted in ("reads", "replicates")
        and origin is not None
        and not origin.settings.is_normalized
    ):
        raise InputError(
            f"The {wanted} test needs structures built with equalizing and smoothing, or depth "
            "would pass for movement. Reconstruct with the default preset, or use the shuffle test."
        )
    return wanted


def streams_for(count: int, rng: np.random.Generator) -> Streams:
    return [(CALIBRATION_DRAWS, np.random.default_rng(0)), (count, rng)]


def surrogate_draws(streams: Streams, templates: np.ndarray, unevenness: float) -> np.ndarray:
    return np.concatenate([surrogates(templates, k, unevenness, rng) for k, rng in streams])


def draw_noise(
    pair: Pair, test: str, count: int, rng: np.random.Generator, progress: Progress
) -> Noise:
    origin = pair.origin
    streams = streams_for(count, rng)
    require_memory(
        _BYTES_PER_DRAW * len(pair.starts) * (count + CALIBRATION_DRAWS),
        f"{count:,} resamples of {len(pair.starts):,} loci",
        "Use fewer resamples",
    )
    if origin is None or not origin.settings.is_normalized:
        lengths = pair.relocalization[:, np.newaxis] + 1e-30
        capped = pair.displacement * np.minimum(1, _LONGEST * np.median(lengths) / lengths)
        return Noise(surrogate_draws(streams, capped[np.newaxis], _UNEVEN_STRUCTURES))
    contacts = origin.contacts
    needed = streams[:1] if test == "surrogates" else streams
    distances = _distances(origin, None, portion(progress, 0, 0.3))
    progress(0.3, "Measuring how the structures respond")
    of_bins = LinearResponse(origin, contacts.by_block(pair.midpoint), distances)
    total = np.add(*contacts.matrices())
    step = portion(progress, 0.45, 0.75)
    counting = counting_forces(total, contacts.bins, distances, of_bins, needed, step)
    response: LinearResponse | BlockResponse = of_bins
    if contacts.loci:
        response = BlockResponse(pair, of_bins, distances, portion(progress, 0.75, 0.8))
        counting = response.counting_forces(counting, needed)
    counting *= _BEYOND_LINEAR
    progress(0.8, "Measuring how the structures respond")
    if test == "reads":
        return Noise(response.displacements(counting), margin=_BETWEEN_LIBRARIES)
    # Surrogates are alike all along the chromosome. So are forces, once each locus's own scale is
    # taken out; displacements are not, because some loci are held far more loosely than others.
    scale = square_root_covariance(counting[:CALIBRATION_DRAWS])
    if test == "replicates":
        return _between_cultures(
            origin, response, counting, scale, streams, portion(progress, 0.8, 1)
        )
    observed = transform(np.linalg.inv(scale), response.force(distances, None)[np.newaxis])
    fields = surrogate_draws(streams, observed, _UNEVEN_MAPS)
    return Noise(response.displacements(transform(scale, fields)))


def _distances(origin: Origin, pools: np.ndarray | None, progress: Progress = silent) -> Distances:
    contacts = origin.contacts
    return to_distances(*contacts.matrices(pools), contacts.bins, origin.settings, progress)


def _contrast_forces(
    origin: Origin, response: LinearResponse | BlockResponse, progress: Progress
) -> tuple[np.ndarray, float]:
    """The force of each contrast, and their counting variance over that of A against B."""
    contrasts = contrasts_of(origin.contacts)
    forces = list[np.ndarray]()
    whom = "replicates" if origin.contacts.contrasts is None else "individuals"
    for pools, scale, _ in contrasts:
        progress(len(forces) / len(contrasts), f"Comparing {whom}")
        forces.append(scale * response.force(_distances(origin, pools), pools))
    return np.array(forces), float(np.mean([each.counting for each in contrasts]))


def _between_cultures(
    origin: Origin,
    response: LinearResponse | BlockResponse,
    counting: np.ndarray,
    scale: np.ndarray,
    streams: Streams,
    progress: Progress,
) -> Noise:
    """Counting noise, and fields like what the libraries of a condition differ by beyond it."""
    contrasts, counting_share = _contrast_forces(origin, response, progress)
    level = np.linalg.inv(scale)
    band = max(5, len(origin.contacts.bins) // 16)
    counted = transform(level * counting_share**0.5, counting[:CALIBRATION_DRAWS])
    variation, freedom = beyond(transform(level, contrasts), counted, band)
    # A few smooth fields pin down the size of the variation only loosely: let the draws show it.
    sizes = np.concatenate([each.chisquare(freedom, (k, 1, 1)) for k, each in streams]) / freedom
    fields = transform(scale, surrogate_draws(streams, variation, _UNEVEN_CULTURES))
    fields /= np.sqrt(sizes)
    cultures = Noise(response.displacements(fields))
    del counted, fields
    reads = Noise(response.displacements(counting))
    usual = cultures.level**2 + reads.level**2 * counting_share
    seen = response.displacements(contrasts)
    local = Noise(seen).level ** 2 / usual
    terms = 2 * len(contrasts)  # noise is far from round, so three axes count for about two
    overdispersed = local > chdtri(terms, _OVERDISPERSED_LEVEL) / terms
    draws = reads.draws + cultures.draws
    excess = np.where(overdispersed, np.sqrt(local), 1.0)
    if origin.contacts.contrasts is not None:
        # Individuals often differ at one locus, along one line. That has far longer tails than
        # round noise of its size, so their own differences go into the draws there.
        draws[:, overdispersed] += _mixtures(seen[:, overdispersed], streams)
        excess[:] = 1
    return Noise(draws, excess, _BACKGROUND_WITH_REPLICATES, _BETWEEN_CULTURES)


def _mixtures(fields: np.ndarray, streams: Streams) -> np.ndarray:
    """What a further one of ``fields`` might be: Student's t, with their covariance."""
    k = len(fields)
    weights = [rng.normal(size=(n, k)) / np.sqrt(rng.chisquare(k, (n, 1))) for n, rng in streams]
    return np.tensordot(np.concatenate(weights), fields, 1)
