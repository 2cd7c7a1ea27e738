"""Turning the pixels of any map into reads whose noise is that of counting."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from relocus.core.base.threads import kernel
from relocus.core.model.contacts import Contacts, Treatment
from relocus.core.model.pixels import Pixels, square
from relocus.core.normalize.units.dispersion import estimated_weights
from relocus.core.normalize.units.lattice import exact_weights
from relocus.core.normalize.units.sample import Sample, are_whole, mostly_whole, sample_of
from relocus.core.normalize.units.signs import common_factor, is_flat, lacks_ones

_MOST_HELD = 4000  # bins; a longer map is held in memory only if its first pixels are no counts
_USUAL_ONES = 0.01  # a share of the filled pixels that no map with a large unit has


class InReads:
    """A map's pixels as whole reads. Once they have been gone through, ``treatment`` says how.

    Counts are passed on as they are. So are values that cannot be contacts, to be refused later.
    """

    def __init__(self, pixels: Iterable[Pixels], n_bins: int) -> None:
        self._pixels = pixels
        self._n_bins = n_bins
        self.treatment: Treatment = ""

    def __iter__(self) -> Iterator[Pixels]:
        rest = (chunk for chunk in self._pixels if len(chunk[2]))
        first = list(islice(rest, 1))
        if first and self._n_bins > _MOST_HELD and _has_usual_ones(first[0][2]):
            yield from self._without_strays(chain(first, rest))
            return
        held = [
            (rows.astype(np.int32), columns.astype(np.int32), values)
            for rows, columns, values in chain(first, rest)
        ]
        sample = sample_of(held, self._n_bins)
        weights, self.treatment = _weighed(held, sample)
        if weights is None:
            yield from self._without_strays(held) if sample.is_whole else held
            return
        for rows, columns, values in held:
            reads = values / (weights[rows] * weights[columns])
            if self.treatment == "estimated":
                # Each pixel hands its remainder to the next, so that small values are not lost.
                reads = np.diff(np.cumsum(reads).round(), prepend=0)
            yield rows, columns, reads.round()

    def _without_strays(self, pixels: Iterable[Pixels]) -> Iterator[Pixels]:
        for rows, columns, values in pixels:
            if values.dtype.kind != "f" or are_whole(values).all():
                yield rows, columns, values
            else:
                self.treatment = "rounded"
                yield rows, columns, values.round()


def as_reads(matrix: np.ndarray) -> np.ndarray:
    """Convert a symmetric matrix as `InReads` does."""
    rows, columns = np.nonzero(np.triu(matrix))
    return square(InReads([(rows, columns, matrix[rows, columns])], len(matrix)), len(matrix))


def with_treatments(contacts: Contacts, pixels: Sequence[Iterable[Pixels]]) -> Contacts:
    """Note in each library what was done to the ``pixels`` that it was summed from."""
    libraries = []
    for library, own in zip(contacts.libraries, pixels, strict=True):
        treatment = own.treatment if isinstance(own, InReads) else ""
        is_counts = library.is_counts and treatment != "estimated"
        libraries.append(replace(library, treatment=treatment, is_counts=is_counts))
    return replace(contacts, libraries=tuple(libraries))


def _has_usual_ones(values: np.ndarray) -> bool:
    values = values[values > 0]
    has_ones = np.count_nonzero(values == 1) > _USUAL_ONES * len(values)
    return bool(has_ones) and mostly_whole(values)


def _weighed(pixels: list[Pixels], sample: Sample) -> tuple[np.ndarray | None, Treatment]:
    """Give each bin's weight and how it was found; or None, if the values are to stay."""
    if not sample.values.any():
        return None, ""
    if not sample.has_few_digits:
        if sample.is_whole and (factor := common_factor(sample)):
            return np.full(len(sample.values), np.sqrt(factor)), "recovered"
        weights = None if _has_usual_ones(sample.some_values) else exact_weights(sample)
        if weights is not None:
            return weights, "recovered"
        if sample.is_whole and not lacks_ones(sample) and not _was_balanced(pixels, sample):
            return None, ""
    weights = estimated_weights(sample)
    return weights, "" if weights is None else "estimated"


def _was_balanced(pixels: list[Pixels], sample: Sample) -> bool:
    """Look for equal row sums, with or without the diagonals that balancing programs ignore."""
    sums = np.zeros((3, len(sample.values)))
    for chunk in pixels:
        _add_by_diagonal(sums, *chunk)
    return any(map(is_flat, np.cumsum(sums[::-1], axis=0)))


@kernel
def _add_by_diagonal(
    sums: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    for k in range(len(values)):
        diagonal = min(abs(rows[k] - columns[k]), len(sums) - 1)
        sums[diagonal, rows[k]] += values[k]
        if diagonal:
            sums[diagonal, columns[k]] += values[k]
