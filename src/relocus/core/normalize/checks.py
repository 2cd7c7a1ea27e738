"""Measuring the maps before any fit: their depth, their sparsity and their P(s)."""

import numpy as np
import pandas as pd

from relocus.core.model.contacts import Contacts, Library, MapChecks
from relocus.core.normalize.balance import IGNORED_DIAGONALS, coverage_weights, sum_by_class
from relocus.core.normalize.decay import decay_slope

_DECAY_POINTS = 25


def check_contacts(contacts: Contacts) -> MapChecks:
    separation = contacts.bins.pixel_classes()
    pixels = np.bincount(separation.ravel())
    span = len(pixels)
    edges = np.geomspace(IGNORED_DIAGONALS, span, _DECAY_POINTS).round().astype(int)
    edges = np.unique(edges)[:-1]
    edges = edges[np.add.reduceat(pixels, edges) > 0]
    in_band = np.add.reduceat(pixels, edges)
    middles = np.add.reduceat(np.arange(span) * pixels, edges) / in_band
    rows = []
    curves = []
    for condition, matrix in enumerate(contacts.matrices()):
        weights = coverage_weights(matrix, separation)
        balanced = sum_by_class(matrix * np.outer(weights, weights), separation)
        curve = np.add.reduceat(balanced, edges) / in_band
        reads = np.add.reduceat(sum_by_class(matrix, separation), edges) / 2
        slope = decay_slope(middles, curve, span, reads)
        libraries = contacts.libraries_of(condition)
        rows.append(
            {
                "libraries": len(libraries),
                "values": "counts" if all(map(_held_counts, libraries)) else "scaled",
                "contacts": matrix.sum() / 2,
                "empty": 1 - np.count_nonzero(matrix) / (matrix.size - len(matrix)),
                "decay_slope": slope.value,
                "decay_slope_error": slope.error,
            }
        )
        curves.append(curve / curve[curve > 0][0])
    return MapChecks(pd.DataFrame(rows), middles * contacts.bins.resolution, np.array(curves))


def _held_counts(library: Library) -> bool:
    return library.is_counts and library.treatment != "recovered"
