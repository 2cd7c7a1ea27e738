"""The inputs of an analysis of the groups of a corrected cohort: a library for each individual."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval, check_apart, format_size, listed, parse_region
from relocus.core.base.progress import Progress
from relocus.core.model.bins import Bins
from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Design
from relocus.core.normalize.cohort.shares import contact_shares
from relocus.core.normalize.masking import library_on, masked_contacts
from relocus.core.pipeline.budget import memory_of_maps
from relocus.core.pipeline.inputs import Input, Inputs, Reads
from relocus.core.pipeline.windows import masked_in_whole, without_own_mask
from relocus.core.settings.comparison import Reconstruction
from relocus.core.stats.cohort.groups import NEGLIGIBLE, Groups

_MOST_PIXELS = 500_000_000  # of all individuals in one region; 2 GB
_BYTES_PER_UNIT_PIXEL = 4
_BYTES_PER_WORKING_PIXEL = 100  # one map in double precision, with each pixel's row and column


def group_inputs(
    corrected: CorrectedValues,
    groups: Groups,
    settings: Reconstruction,
    correction: str,
    regions: Sequence[str] | None = None,
) -> Inputs:
    """Give an input for each part of the cohort, or for each of the ``regions`` within them.

    ``correction`` names the steps behind the cohort's values.
    """
    n_units = len(groups.design)
    n_groups = len(groups.design.conditions)
    most = int((2 * _MOST_PIXELS / n_units) ** 0.5)
    each = []
    for index, region in _in_parts(corrected, regions):
        part = corrected.parts[index]
        n_bins = len(part.kept)
        if part.n_bands < n_bins:
            raise InputError("A 3D structure needs the long-range contacts. Correct all bands.")
        if n_bins > most:
            raise InputError(
                f"{part.region} has {n_bins:,} bins at {format_size(part.resolution)}, and the "
                f"limit for {n_units} individuals is {most:,}. Use a coarser resolution."
            )
        averaging = (_BYTES_PER_UNIT_PIXEL * n_units + _BYTES_PER_WORKING_PIXEL) * part.offsets[-1]
        each.append(
            _GroupInput(
                corrected=corrected,
                index=index,
                groups=groups,
                settings=settings,
                correction=correction,
                region=region,
                n_bins=n_bins,
                memory=int(averaging) + memory_of_maps(n_bins, n_groups, settings.blocks, n_groups),
            )
        )
    return Inputs(each, identity=(groups.design, corrected.sheet.name, correction))


def _in_parts(
    corrected: CorrectedValues, texts: Sequence[str] | None
) -> list[tuple[int, Interval]]:
    """Find each region on the edges of bins, with the index of the part that holds it."""
    parts = [part.region for part in corrected.parts]
    if not texts:
        return list(enumerate(parts))
    size = corrected.cohort.resolution
    found = []
    for text in texts:
        asked = parse_region(text, corrected.cohort.sizes, "the cohort's maps")
        holding = [k for k, part in enumerate(parts) if _holds(part, asked)]
        if not holding:
            raise InputError(
                f"{text} was not corrected in one piece. Choose within {listed(map(str, parts))}."
            )
        end = min(-(-asked.end // size) * size, parts[holding[0]].end)
        found.append((holding[0], Interval(asked.chrom, asked.start // size * size, end)))
    check_apart(region for _, region in found)
    return found


def _holds(outer: Interval, inner: Interval) -> bool:
    return outer.chrom == inner.chrom and outer.start <= inner.start and inner.end <= outer.end


@dataclass(frozen=True, eq=False, kw_only=True)
class _GroupInput(Input):
    corrected: CorrectedValues
    index: int
    groups: Groups
    settings: Reconstruction
    correction: str

    def for_worker(self) -> Input:
        return self.already_read()

    def read(self, progress: Progress) -> Reads:
        return replace(self._reads(progress), left_out=self.corrected.cohort.left_out)

    def _reads(self, progress: Progress) -> Reads:
        part = self.corrected.parts[self.index]
        values = self._unit_pixels(progress)
        length = self.corrected.cohort.sizes[part.region.chrom]
        all_bins = Bins.tiling(part.region, part.resolution, length)
        bins = Bins.tiling(self.region, part.resolution, length)
        if self.region == part.region or not self.settings.window:
            excluded = ~part.kept[all_bins.within(self.region)]
            return Reads.of(self._contacts(values, bins, excluded, self.settings))
        whole = self._contacts(values, all_bins, ~part.kept, self.settings)
        own = self._contacts(
            values, bins, masked_in_whole(bins, whole), without_own_mask(self.settings)
        )
        return replace(Reads.of(own), whole=Reads.of(whole))

    def _contacts(
        self, values: np.ndarray, bins: Bins, excluded: np.ndarray, settings: Reconstruction
    ) -> Contacts:
        """Mask ``bins`` by the groups' summed maps, and give each unit a library on them."""
        part = self.corrected.parts[self.index]
        design = self.groups.design
        rows, columns = part.positions()
        inside: np.ndarray | slice = slice(None)
        if bins.region != part.region:
            first = (bins.region.start - part.region.start) // part.resolution
            inside = (np.minimum(rows, columns) >= first) & (
                np.maximum(rows, columns) < first + len(bins)
            )
            rows = rows[inside] - first
            columns = columns[inside] - first
        values = values[:, inside]
        of_groups = Design.of_samples(
            design.conditions,
            range(len(design.conditions)),
            pd.DataFrame({"sample": design.conditions}),
        )
        summed = [
            [(rows, columns, values.sum(axis=0, where=pool[:, np.newaxis] > 0).round())]
            for pool in design.pools
        ]
        as_they_are = replace(settings, recover_reads=False)  # their depth is known
        masked = masked_contacts(of_groups, summed, bins, excluded, as_they_are)
        fingerprints = self.corrected.cohort.parts[self.index].fingerprints
        libraries = []
        for own, weights in zip(values, self.groups.means, strict=True):
            sources = "".join(np.compress(weights > 0, fingerprints))
            fingerprint = hashlib.sha256(sources.encode()).hexdigest()
            libraries.append(library_on(masked, (rows, columns, own), bins, excluded, fingerprint))
        return replace(
            masked, design=design, libraries=tuple(libraries), correction=self.correction
        )

    def _unit_pixels(self, progress: Progress) -> np.ndarray:
        """Average each unit's samples, as deep as gives the units' mean its true counting noise."""
        part = self.corrected.parts[self.index]
        library_sizes = self.corrected.cohort.parts[self.index].library_sizes
        shares = contact_shares(self.corrected, self.index)
        depth = 1 / np.mean(np.square(self.groups.means) @ (1 / library_sizes))
        values = np.zeros((len(self.groups.design), part.offsets[-1]), np.float32)
        for sample, weights in enumerate(self.groups.adjusted.T):
            progress(sample / part.n_samples, "Averaging each individual")
            reads = depth * shares(sample)
            for unit in np.flatnonzero(np.abs(weights) > NEGLIGIBLE):
                values[unit] += weights[unit] * reads
        return np.maximum(values, 0, out=values)
