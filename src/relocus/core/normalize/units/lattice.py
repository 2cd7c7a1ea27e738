"""Recovering the weights w of a map whose values are w(i) w(j) times a whole number of reads.

Neighbouring bins often have equal counts with a third, so the commonest ratio of their values is
that of their weights. That gives a few columns. Any row's values over the weights of known columns
are then whole multiples of its own weight; and known rows give the other columns in the same way.
"""

import numpy as np

from relocus.core.base.threads import kernel
from relocus.core.normalize.units.sample import Sample

_PRECISION = 1e-4  # of a value that was written with five digits, as Juicer does
_ANCHORS = (0.6, 0.85, 0.3, 0.1)  # places among the columns from which to start
_NEIGHBOURS = 40
_SEEDS = 12
_VALUES = 48  # of a row, from which its weight is found
_REACH = 0.8  # the quantile of the row up to which they are spread
_MOST_READS = 400  # that a row's least value may stand for
# The share of them that must be multiples, in each round: at first a few columns may be wrong.
_SHARES = (0.7, 0.7, 0.7, *[0.85] * 9)
_MOST_CHANCE = 0.6  # that a value fits by luck, beyond which it tells nothing
_LEAST_EVIDENCE = 9.0  # log likelihood ratio against values that lie anywhere
_CARRIED = 0.3
_MOST_EVEN = 0.6  # share of the counts; more means that a weight is too small
_NEAR_WHOLE = 0.15
_CONFIRMING = 0.9  # share of the small values that must come out whole


def exact_weights(sample: Sample) -> np.ndarray | None:
    """Give the weights that turn the values back into counts, or None if there are none."""
    filled = np.count_nonzero(sample.values, axis=0)
    usual = np.flatnonzero(filled >= np.median(filled[filled > 0]) / 2)
    for place in _ANCHORS:
        anchor = usual[int(place * len(usual))]
        nearest = usual[np.argsort(np.abs(usual - anchor), kind="stable")[: _NEIGHBOURS + 1]]
        weights = _grown(sample, _seeded(sample, anchor, nearest[1:]))
        if weights is not None and _gives_counts(sample, weights):
            return sample.least_as_one_read(weights)
    return None


def _seeded(sample: Sample, anchor: int, neighbours: np.ndarray) -> np.ndarray:
    """Weigh the ``neighbours`` that show their ratio to the ``anchor`` best; the rest are NaN."""
    weights = np.full(len(sample.columns), np.nan)
    found = []
    for column in neighbours:
        pairs = sample.values[:, [column, anchor]].astype(float)
        pairs = pairs[pairs.all(axis=1)]
        if not len(pairs):
            continue
        sizes = pairs.prod(axis=1)
        pairs = pairs[sizes <= np.median(sizes)]  # few reads are the likeliest to be equal
        width = np.median(sample.rounding / pairs) * 2 + 2 * _PRECISION
        ratios = np.sort(np.log(pairs[:, 0] / pairs[:, 1]))
        counts = np.searchsorted(ratios, ratios + 2 * width) - np.arange(len(ratios))
        first = counts.argmax()
        found.append((counts[first], column, ratios[first : first + counts[first]].mean()))
    for _, column, ratio in sorted(found, reverse=True)[:_SEEDS]:
        weights[column] = np.exp(ratio)
    weights[anchor] = 1
    return weights


def _grown(sample: Sample, of_columns: np.ndarray) -> np.ndarray | None:
    """Find rows from columns and columns from rows, until they agree."""
    transposed = np.ascontiguousarray(sample.values.T)
    for share in _SHARES:
        of_rows = _row_weights(sample.values, of_columns, sample.rounding, share)
        before = of_columns
        of_columns = _row_weights(transposed, of_rows, sample.rounding, share)
        if share == _SHARES[-1] and np.allclose(
            of_columns, before, rtol=0.05, atol=0, equal_nan=True
        ):
            break
    scales = of_columns / of_rows[sample.columns]
    if np.isfinite(scales).sum() < transposed.any(axis=1).sum() / 2:
        return None
    weights = of_rows * np.sqrt(np.nanmedian(scales))
    # Larger counts measure a weight more finely, once the smaller ones have made them certain.
    for most_reads in (4, 8, 16, 32, 64, 128, 256, 1024):
        weights *= np.sqrt(_misfits(sample.values, weights, sample.columns, most_reads))
    return weights


def _gives_counts(sample: Sample, weights: np.ndarray) -> bool:
    reads = sample.values / np.outer(weights, weights[sample.columns])
    reads = reads[reads > 0]
    reads = reads[reads <= np.median(reads) + 2]
    whole = reads.round().clip(1)
    are_near = np.abs(reads - whole) < _NEAR_WHOLE
    return bool(are_near.mean() > _CONFIRMING and np.mean(whole % 2 == 0) < _MOST_EVEN)


@kernel
def _row_weights(
    values: np.ndarray, of_columns: np.ndarray, rounding: float, share: float
) -> np.ndarray:
    """Give each row the weight of which its values are multiples, or NaN."""
    weights = np.full(len(values), np.nan)
    for i in range(len(values)):
        known = np.flatnonzero((values[i] > 0) & np.isfinite(of_columns))
        known = known[:: 1 + len(known) // (8 * _VALUES)]
        scaled = values[i][known] / of_columns[known]
        order = np.argsort(scaled)
        if len(order) > _VALUES:
            # The least values alone would join only the ends, and favour any column that is wrong.
            reach = max(_VALUES, _REACH * len(order))
            order = order[(np.arange(_VALUES) * reach / _VALUES).astype(np.intp)]
        precisions = rounding / values[i][known[order]] + _PRECISION
        if len(order):
            # The columns' weights came from values that were rounded like these.
            precisions += _CARRIED * precisions[0]
            weights[i] = _common_unit(scaled[order], precisions, share)
    return weights


@kernel
def _common_unit(values: np.ndarray, precisions: np.ndarray, share: float) -> float:
    """Find the largest number of which a ``share`` of sorted ``values`` are multiples, or NaN."""
    for reads in range(1, _MOST_READS):
        for base in range(min(3, len(values)) - 1, -1, -1):
            # Each value that fits makes the unit more precise for the larger ones.
            summed = values[base]
            summed_reads = reads
            error = precisions[base] * values[base]
            beyond_chance = 0.0
            possible = 0.0
            evidence = -np.log(reads)
            for k in range(len(values)):
                multiple = values[k] * summed_reads / summed
                whole = max(int(multiple + 0.5), 1)
                chance = 2 * multiple * (precisions[k] + error / summed)
                if k == base or chance > _MOST_CHANCE:
                    continue
                possible += 1 - chance
                beyond_chance -= chance
                if abs(multiple - whole) <= chance / 2:
                    beyond_chance += 1
                    evidence -= np.log(chance)
                    summed += values[k]
                    summed_reads += whole
                    error = np.hypot(error, precisions[k] * values[k])
                else:
                    evidence += np.log(1 - share)
            if beyond_chance >= share * possible and evidence > _LEAST_EVIDENCE:
                return summed / summed_reads
        if 2 * reads * precisions[0] > _MOST_CHANCE:
            break
    return np.nan


@kernel
def _misfits(
    values: np.ndarray, weights: np.ndarray, columns: np.ndarray, most_reads: int
) -> np.ndarray:
    """Give each row's reads over the nearest whole numbers, in pixels with up to so many."""
    misfits = np.ones(len(values))
    for i in range(len(values)):
        summed = 0.0
        summed_whole = 0.0
        for j in range(len(columns)):
            reads = values[i, j] / (weights[i] * weights[columns[j]])
            whole = np.rint(reads)
            if 1 <= whole <= most_reads and abs(reads - whole) < 2 * _NEAR_WHOLE:
                summed += reads
                summed_whole += whole
        if summed_whole:
            misfits[i] = summed / summed_whole
    return misfits
