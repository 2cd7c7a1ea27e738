"""Correct one region: first each sample by itself, then each band by itself."""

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
from relocus.core.normalize.cohort.bin_bias import pixel_biases
from relocus.core.normalize.cohort.combat import CORRECTED, LEFT, MASKED, ComBat
from relocus.core.normalize.cohort.quantiles import quantile_normalize
from relocus.core.normalize.cohort.transform import log_counts, smoothed, window
from relocus.core.settings import Correction


class _BandSummary(NamedTuple):
    """This holds a band's pixels by `TALLIES`, and its sums (3, samples) for `decay_table`."""

    tally: np.ndarray
    sums: np.ndarray


@dataclass(frozen=True, eq=False)
class RegionCorrection:
    """This corrects a region's counts on the ``kept`` bins. ``features`` are HiCNorm's, by bin.

    ``biases`` (samples, bins) are divided out, as a library's size is.
    """

    counts: Counts
    kept: np.ndarray
    settings: Correction
    combat: ComBat | None = None
    features: np.ndarray | None = None
    biases: np.ndarray | None = None

    @cached_property
    def n_bands(self) -> int:
        """Count the bands that are corrected, with the diagonal."""
        read = self.counts.bands.n_bands
        n = len(self.kept)
        wanted = self.settings.bands
        # Counts that were read only so far cannot be smoothed to their edge.
        usable = read if read == n else read - 2 * self.settings.reach
        if usable < min(max(wanted, 1) + 1, n):
            raise InputError(f"These settings need more than the {read - 1} bands that were read.")
        return min(usable, (wanted or n) + 1)

    def run(self, progress: Progress) -> tuple[Bands, np.ndarray, np.ndarray]:
        """Give the corrected values, and the tally and the sums for P(s) of each band."""
        raw = self.counts.bands
        settings = self.settings
        logs = self._empty_bands(np.float64)
        result = self._empty_bands(np.float32)
        counts_of, sizes = self._balanced(portion(progress, 0, 0.1))
        weights = window(settings.smoother, settings.reach, settings.sigma)
        bias_of = None if self.biases is None else pixel_biases(raw, sizes, self.biases)

        def transform(k: int) -> None:
            size = sizes[k] * bias_of(k) if bias_of else sizes[k]
            values = log_counts(counts_of(k), settings.log, size, sizes)
            logs.put(k, smoothed(values, self.kept, self.n_bands, weights))

        step = portion(progress, 0.1, 0.4)
        self._each_sample(transform, step, "Transforming each sample")
        enough = self._has_enough_reads()
        blocks = logs.blocks()
        summaries: list[_BandSummary] = []
        items = (
            _Block(
                bands=bands,
                slices=logs.within(bands),
                values=logs.block(bands),
                reads=raw.block(bands),
                enough=enough[logs.offsets[bands.start] : logs.offsets[bands.stop]],
            )
            for bands in blocks
        )
        task = _BlockCorrection(
            settings=settings,
            combat=self.combat,
            n_bins=len(self.kept),
            library_sizes=self.counts.library_sizes,
        )
        step = portion(progress, 0.4, 1)
        at_once = ration(logs.block_size())
        done = spread(
            task,
            items,
            count=len(blocks),
            progress=step,
            message="Correcting each band",
            most=at_once,
        )
        for bands, values, block_summaries in done:
            summaries += block_summaries
            for k, row in enumerate(values):
                result.put(k, row, bands.start)
        tallies = np.array([each.tally for each in summaries])
        sums = np.array([each.sums for each in summaries])
        return result, tallies, sums

    def _empty_bands(self, dtype: type) -> Bands:
        raw = self.counts.bands
        return Bands(
            raw.region,
            raw.resolution,
            kept=self.kept,
            n_bands=self.n_bands,
            n_samples=raw.n_samples,
            dtype=dtype,
        )

    def _each_sample(self, task: Callable, progress: Progress, message: str) -> list:
        raw = self.counts.bands
        return in_parallel(rationed(task, raw.offsets[-1]), range(raw.n_samples), progress, message)

    def _balanced(self, progress: Progress) -> tuple[Callable[[int], np.ndarray], np.ndarray]:
        """Give a function for each sample's counts as the log takes them, and the library sizes."""
        raw = self.counts.bands
        sizes = self.counts.library_sizes
        offsets = self.counts.bands.offsets
        if self.settings.method == "bnbc":
            return raw.sample, sizes

        def fit(k: int) -> tuple[np.ndarray, np.ndarray]:
            pixels = raw.sample(k)
            if self.features is None:
                weights = baselines.ice_weights(pixels, offsets, self.kept)
            else:
                weights = baselines.hicnorm_weights(pixels, offsets, self.kept, self.features)
            sums = np.add.reduceat(baselines.weighted(pixels, offsets, weights), offsets[:-1])
            # Scaled back to its reads, so that the log's pseudo-count keeps its meaning.
            scale = pixels[offsets[1] :].sum() / max(sums[1:].sum(), 1e-300)
            return weights * scale**0.5, sums * scale

        fits = self._each_sample(fit, progress, "Balancing each sample")
        decays = np.array([decay for _, decay in fits])
        gains = np.ones_like(decays)
        if self.settings.method == "ice-oe":  # observed/expected, times the cohort's mean P(s)
            np.divide(decays.mean(axis=0), decays, out=gains, where=decays > 0)
            sizes = np.full(len(sizes), sizes.mean())

        def counts_of(k: int) -> np.ndarray:
            balanced = baselines.weighted(raw.sample(k), offsets, fits[k][0])
            return balanced * np.repeat(gains[k], np.diff(offsets))

        return counts_of, sizes

    def _has_enough_reads(self) -> np.ndarray:
        """Mark the pixels whose smoothing window has enough reads in all samples together."""
        if not self.settings.min_reads:
            return np.ones(self.counts.bands.offsets[self.n_bands], bool)
        box = window("box", self.settings.reach)
        around = smoothed(self.counts.pooled(), self.kept, self.n_bands, box) * len(box) ** 2
        return around > self.settings.min_reads - 0.01


class _Block(NamedTuple):
    """This holds neighbouring bands, where each lies, and which pixels have ``enough`` reads."""

    bands: range
    slices: list[slice]
    values: np.ndarray
    reads: np.ndarray
    enough: np.ndarray


@dataclass(frozen=True, eq=False)
class _BlockCorrection:
    """This job corrects a block. It holds no maps, so that it is cheap to send to a cluster."""

    settings: Correction
    combat: ComBat | None
    n_bins: int
    library_sizes: np.ndarray

    def __call__(self, block: _Block) -> tuple[range, np.ndarray, list[_BandSummary]]:
        values = block.values.copy()  # a cluster may run the job again
        summaries = [
            self._correct(distance, values[:, at], block.reads[:, at], block.enough[at])
            for distance, at in zip(block.bands, block.slices, strict=True)
        ]
        return block.bands, values.astype(np.float32), summaries

    def _correct(
        self, distance: int, band: np.ndarray, reads: np.ndarray, enough: np.ndarray
    ) -> _BandSummary:
        """Correct (samples, pixels) in place."""
        settings = self.settings
        kept = ~np.isnan(band[0])
        # The package passes over the diagonal, and cannot take the band of one pixel.
        passed = settings.leave and distance in (0, self.n_bins - 1)
        pixels = np.flatnonzero(kept & enough)
        values = band.take(pixels, axis=1)
        status = np.full(len(pixels), CORRECTED)
        if settings.method == "bnbc" and passed:
            status[:] = LEFT
        elif settings.method == "bnbc" and len(pixels):
            if settings.quantile:
                values = quantile_normalize(values, settings.ties, settings.top)
            if self.combat:
                values, status = self.combat(values)
        band[:] = np.nan
        band[:, pixels] = values
        corrected, left, masked = np.bincount(status, minlength=3)
        dropped = np.sum(~kept)
        empty = kept.sum() - len(pixels)
        known = pixels[status != MASKED]
        sizes = self.library_sizes
        before = log_counts(reads.take(known, axis=1), settings.log, sizes[:, np.newaxis], sizes)
        after = band.take(known, axis=1)
        return _BandSummary(
            tally=np.array([corrected, left, dropped, empty, masked]),
            sums=np.array([reads @ kept.astype(float), before.sum(axis=1), after.sum(axis=1)]),
        )
