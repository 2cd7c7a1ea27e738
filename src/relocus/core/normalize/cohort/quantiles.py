"""Normalize the quantiles of one band (Bolstad et al. 2003)."""

import numpy as np

from relocus.core.base.threads import kernel


def quantile_normalize(values: np.ndarray, ties: str = "mean", top: float = 0) -> np.ndarray:
    """Give each row of (samples, pixels) the mean of the sorted rows.

    Tied values take the "mean" of that target over their ranks, or its value at the "middle" one.
    The ``top`` share of each row is only shifted along with the value under it: the highest value
    would otherwise be the same in every row, however much it differed.
    """
    values = np.ascontiguousarray(values, float)
    order = np.argsort(values, axis=1)
    result = _normalized(values, order, ties == "middle")
    highest = order[:, -1 - int(np.ceil(top * values.shape[1])) :]
    raw, mapped = (np.take_along_axis(each, highest, 1) for each in (values, result))
    np.put_along_axis(result, highest, raw - raw[:, :1] + mapped[:, :1], 1)
    return result


@kernel
def _normalized(values: np.ndarray, order: np.ndarray, middle: bool) -> np.ndarray:
    samples, pixels = values.shape
    target = np.zeros(pixels)
    result = np.empty_like(values)
    for k in range(samples):
        for rank in range(pixels):
            target[rank] += values[k, order[k, rank]]
    for k in range(samples):
        first = 0
        total = 0.0
        for last in range(pixels):
            total += target[last]
            if last + 1 < pixels and values[k, order[k, last + 1]] == values[k, order[k, last]]:
                continue
            if middle:
                value = (target[(first + last) // 2] + target[(first + last + 1) // 2]) / 2
            else:
                value = total / (last + 1 - first)
            value /= samples
            for rank in range(first, last + 1):
                result[k, order[k, rank]] = value
            first = last + 1
            total = 0.0
    return result
