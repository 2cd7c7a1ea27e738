"""The correction of one region: first each sample by itself, then each band by itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.jobs import spread
from relocus.core.base.progress import Progress, portion
from relocus.core.base.rations import ration, rationed
from relocus.core.base.threads import in_parallel
from relocus.core.model.bands import Bands
from relocus.core.model.cohort import Counts
from relocus.core.normalize.cohort import baselines
from relocus.core.normalize.cohort.combat import CORRECTED, LEFT, MASKED, ComBat
from relocus.core.normalize.cohort.quantiles import quantile_normalize
from relocus.core.normalize.cohort.transform import log_counts, smoothed, window
from relocus.core.settings import Correction

Notes = tuple[np.ndarray, np.ndarray]

_CORRECTING = "Correcting each band"


@dataclass(frozen=True, eq=False)
class RegionCorrection:
    """``features`` are HiCNorm's, for each bin."""

    counts: Counts
    kept: np.ndarray
    settings: Correction
    combat: ComBat | None = None
    features: np.ndarray | None = None

    @cached_property
    def n_bands(self) -> int:
        read = self.counts.bands.n_bands
        n = len(self.kept)
        wanted = self.settings.bands
        # Counts that were read only so far cannot be smoothed to their edge.
        usable = read if read == n else read - 2 * self.settings.reach
        if usable < min(max(wanted, 1) + 1, n):
            raise InputError(f"These settings need more than the {read - 1} bands that were read.")
        return min(usable, (wanted or n) + 1)

    def run(self, progress: Progress) -> tuple[Bands, np.ndarray, np.ndarray]:
        """The values; and for each band its tally, and its sums (3, samples) for the decay."""
        raw = self.counts.bands
        settings = self.settings
        shape = raw.region, raw.resolution, self.kept, self.n_bands, raw.n_samples
        logs = Bands(*shape, float)
        result = Bands(*shape)
        counts_of, sizes = self._balanced(portion(progress, 0, 0.1))
        weights = window(settings.smoother, settings.reach, settings.sigma)

        def transform(k: int) -> None:
            values = log_counts(counts_of(k), settings.log, sizes[k], sizes)
            logs.put(k, smoothed(values, self.kept, self.n_bands, weights))

        step = portion(progress, 0.1, 0.4)
        self._each_sample(transform, step, "Transforming each sample")
        enough = self._has_reads()
        blocks = logs.blocks()
        notes = list[Notes]()
        items = (
            _Block(each, logs.within(each), logs.block(each), raw.block(each), enough[at])
            for each in blocks
            for at in [slice(*logs.offsets[[each.start, each.stop]])]
        )
        task = _Normalizer(settings, self.combat, len(self.kept), self.counts.library_sizes)
        step = portion(progress, 0.4, 1)
        most = ration(logs.block_size())
        for bands, values, own in spread(task, items, len(blocks), step, _CORRECTING, most):
            notes += own
            for k, row in enumerate(values):
                result.put(k, row, bands.start)
        tallies, sums = map(np.array, zip(*notes, strict=True))
        return result, tallies, sums

    def _each_sample(self, task: Callable, progress: Progress, message: str) -> list:
        raw = self.counts.bands
        return in_parallel(rationed(task, raw.offsets[-1]), range(raw.n_samples), progress, message)

    def _balanced(self, progress: Progress) -> tuple[Callable[[int], np.ndarray], np.ndarray]:
        """Each sample's counts as the log takes them, and their library sizes."""
        raw = self.counts.bands
        sizes = self.counts.library_sizes
        offsets = self.counts.bands.offsets
        if self.settings.method == "bnbc":
            return raw.sample, sizes

        def fit(k: int) -> tuple[np.ndarray, np.ndarray]:
            cells = raw.sample(k)
            if self.features is None:
                weights = baselines.ice_weights(cells, offsets, self.kept)
            else:
                weights = baselines.hicnorm_weights(cells, offsets, self.kept, self.features)
            sums = np.add.reduceat(baselines.weighted(cells, offsets, weights), offsets[:-1])
            # Scaled back to its reads, so that the log's pseudo-count keeps its meaning.
            scale = cells[offsets[1] :].sum() / max(sums[1:].sum(), 1e-300)
            return weights * scale**0.5, sums * scale

        fits = self._each_sample(fit, progress, "Balancing each sample")
        decays = np.array([decay for _, decay in fits])
        gains = np.ones_like(decays)
        if self.settings.method == "ice-oe":
            np.divide(decays.mean(axis=0), decays, out=gains, where=decays > 0)
            sizes = np.full(len(sizes), sizes.mean())

        def counts_of(k: int) -> np.ndarray:
            balanced = baselines.weighted(raw.sample(k), offsets, fits[k][0])
            return balanced * np.repeat(gains[k], np.diff(offsets))

        return counts_of, sizes

    def _has_reads(self) -> np.ndarray:
        if not self.settings.min_reads:
            return np.ones(self.counts.bands.offsets[self.n_bands], bool)
        box = window("box", self.settings.reach)
        around = smoothed(self.counts.pooled(), self.kept, self.n_bands, box) * len(box) ** 2
        return around > self.settings.min_reads - 0.01


class _Block(NamedTuple):
    """Neighbouring bands, where each lies among the cells, and which cells have enough reads."""

    bands: range
    places: list[slice]
    values: np.ndarray
    reads: np.ndarray
    enough: np.ndarray


@dataclass(frozen=True, eq=False)
class _Normalizer:
    """The job of correcting a block, with nothing of the cohort but what that needs."""

    settings: Correction
    combat: ComBat | None
    n_bins: int
    library_sizes: np.ndarray

    def __call__(self, block: _Block) -> tuple[range, np.ndarray, list[Notes]]:
        values = block.values.copy()  # a cluster may run the job again
        notes = [
            self._correct(distance, values[:, at], block.reads[:, at], block.enough[at])
            for distance, at in zip(block.bands, block.places, strict=True)
        ]
        return block.bands, values.astype(np.float32), notes

    def _correct(
        self, distance: int, band: np.ndarray, reads: np.ndarray, enough: np.ndarray
    ) -> Notes:
        """Correct (samples, cells) in place."""
        settings = self.settings
        kept = ~np.isnan(band[0])
        # The package passes over the diagonal, and cannot take the band of one cell.
        passed = settings.leave and distance in (0, self.n_bins - 1)
        cells = np.flatnonzero(kept & enough)
        values = band.take(cells, axis=1)
        status = np.full(len(cells), CORRECTED)
        if settings.method == "bnbc" and passed:
            status[:] = LEFT
        elif settings.method == "bnbc" and len(cells):
            if settings.quantile:
                values = quantile_normalize(values, settings.ties, settings.top)
            values, status = self.combat(values) if self.combat else (values, status)
        band[:] = np.nan
        band[:, cells] = values
        corrected, left, masked = np.bincount(status, minlength=3)
        tally = corrected, left, np.sum(~kept), kept.sum() - len(cells), masked
        known = cells[status != MASKED]
        sizes = self.library_sizes
        before = log_counts(reads.take(known, axis=1), settings.log, sizes[:, np.newaxis], sizes)
        sums = reads @ kept.astype(float), before.sum(axis=1), band.take(known, axis=1).sum(axis=1)
        return np.array(tally), np.array(sums)
