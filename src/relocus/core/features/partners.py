"""Find the stretches that a region came closer to, and those that it left.

The structures propose them and the contacts must agree. They are described, not tested.
"""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from relocus.core.model.analysis import Frame
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.artefacts.affected import affected_loci
from relocus.core.normalize.balance import IGNORED_DIAGONALS, expected_contacts

CLOSER = "closer"
FARTHER = "farther"
PARTNER_COLUMNS = {
    "region": int,
    "change": str,
    "chrom": str,
    "start": int,
    "end": int,
    **dict.fromkeys(("distance_a", "distance_b", "contacts_a", "contacts_b"), float),
    **dict.fromkeys(("enrichment_a", "enrichment_b", "log2_ratio"), float),
}
_EACH_WAY = 3
WIDTH = 10  # bins in a stretch
_LEAST_STRETCHES = 30  # a shorter chain has narrower stretches
LEAST_SHARE = 1 / 3  # of the region's largest change of distance
ERRORS = 3  # standard errors by which the contacts must have changed
_PSEUDOCOUNT = 0.5

# Each map's weights and P(s) are slow to find, and serve both the partners and the probes.
_models: WeakKeyDictionary[Contacts, list[tuple[np.ndarray, np.ndarray]]] = WeakKeyDictionary()


class Profile(NamedTuple):
    """The (2, bins) reads of some loci with each bin of the maps, and those that are expected."""

    observed: np.ndarray
    expected: np.ndarray

    @property
    def log_ratio(self) -> np.ndarray:
        """The log of observed/expected in the second condition over that in the first."""
        # The pseudocounts go by depth, so that a stretch without reads has no change.
        expected = self.expected + 1e-30
        added = 2 * _PSEUDOCOUNT * expected / expected.sum(axis=0)
        first, second = np.log((self.observed + added) / expected)
        return second - first

    @property
    def error(self) -> np.ndarray:
        """The standard error of the `log_ratio`, from counting."""
        return np.sqrt((1 / (self.observed + _PSEUDOCOUNT)).sum(axis=0))


class Profiles:
    """The two maps of a frame, from which the `Profile` of any loci can be taken."""

    def __init__(self, contacts: Contacts) -> None:
        self._contacts = contacts
        self._maps = contacts.matrices()
        if contacts not in _models:
            _models[contacts] = [
                expected_contacts(matrix, contacts.bins, smooth=True, balance="coverage")
                for matrix in self._maps
            ]
        self._models = _models[contacts]
        coverage = contacts.locus_coverage
        of_locus = contacts.block_of_locus
        self._share_of_block = [each / np.bincount(of_locus, each)[of_locus] for each in coverage]

    def of(self, loci: np.ndarray, columns: slice = slice(None)) -> Profile:
        """Sum the rows of sorted ``loci``, without the diagonals that are ignored."""
        contacts = self._contacts
        blocks = contacts.block_of_locus[loci]
        numbers = contacts.bins.numbers
        separation = np.abs(numbers[blocks, np.newaxis] - numbers[columns])
        counted = separation >= IGNORED_DIAGONALS
        if contacts.blocks:
            spanned = contacts.rows(slice(loci[0], loci[-1] + 1))
            rows = [each[loci - loci[0], columns] for each in spanned]
        else:
            rows = [matrix[loci, columns] for matrix in self._maps]
        expected = [
            (share[loci] / weights[blocks]) @ (decay[separation] * counted) / weights[columns]
            for share, (weights, decay) in zip(self._share_of_block, self._models, strict=True)
        ]
        return Profile((np.array(rows, float) * counted).sum(axis=1), np.array(expected))


def partner_table(frame: Frame, regions: dict[int, np.ndarray]) -> pd.DataFrame:
    """Give a few rows for the loci of each numbered region. A window looks along its chromosome."""
    whole = frame.as_fitted
    profiles = Profiles(whole.contacts) if whole.contacts and regions else None
    is_affected = (
        affected_loci(whole.contacts) if whole.contacts else np.zeros(len(whole.bins), bool)
    )
    rows = [
        (number, *row)
        for number, loci in regions.items()
        for row in _partners(whole, frame.fitted_loci[loci], is_affected, profiles)
    ]
    return pd.DataFrame(rows, columns=list(PARTNER_COLUMNS)).astype(PARTNER_COLUMNS)


def _partners(
    frame: Frame, loci: np.ndarray, is_affected: np.ndarray, profiles: Profiles | None
) -> Iterator[tuple]:
    contacts = frame.contacts
    bins = contacts.bins if contacts else frame.bins
    is_barred = is_affected.copy()
    is_barred[loci] = True
    distances = np.array(
        [cdist(points[loci], points).mean(axis=0) for points in frame.structures.coordinates]
    )
    if contacts:
        is_barred = contacts.by_block(is_barred.astype(float)) > 0
        distances = contacts.by_block(distances.T).T

    width = int(np.clip(len(bins) // _LEAST_STRETCHES, 1, WIDTH))
    firsts = np.arange(len(bins) - width + 1)
    is_free = _sums(is_barred, width) == 0
    is_free &= bins.numbers[firsts + width - 1] - bins.numbers[firsts] < 2 * width  # no long gap
    distances = _sums(distances, width) / width
    nearing = (distances[0] - distances[1]) * is_free
    least = max(LEAST_SHARE * np.abs(nearing).max(), 1e-9)
    evidence = np.full((5, len(firsts)), np.nan)
    if profiles:
        profile = Profile(*(_sums(each, width) for each in profiles.of(loci)))
        enrichment = profile.observed / (profile.expected + 1e-30)
        evidence = np.vstack([profile.observed, enrichment, profile.log_ratio / np.log(2)])

    for change, sign in (CLOSER, 1), (FARTHER, -1):
        merit = sign * profile.log_ratio - ERRORS * profile.error if profiles else sign * nearing
        merit = np.where(sign * nearing >= least, merit, 0)
        for _ in range(_EACH_WAY):
            if merit[best := merit.argmax()] <= 0:
                break
            span = bins.starts[best], bins.ends[best + width - 1]
            yield change, bins.chrom, *span, *distances[:, best], *evidence[:, best]
            merit[np.abs(firsts - best) < width] = 0


def _sums(values: np.ndarray, width: int) -> np.ndarray:
    """Sum every run of ``width`` values along the last axis."""
    return np.lib.stride_tricks.sliding_window_view(values, width, axis=-1).sum(axis=-1)
