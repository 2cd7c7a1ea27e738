"""Search for the REML optimum of `mixed`, on data rotated so that their covariance is diagonal.

A direction with eigenvalue l has variance s * (1 + ratio * l), where ratio is the variance between
individuals over that within. Directions with the same l form a stratum, which enters only through
its cross-products, so a step costs the same for any number of samples.
"""

import numpy as np

from relocus.core.base.threads import kernel

# Each stratum's l, size and cross-products; the residual df; room to work in.
Strata = tuple[np.ndarray, np.ndarray, np.ndarray, float, np.ndarray]

# Values of log(1 + ratio * typical l) that bracket the minima: the criterion can have two.
_GRID = np.array([0, 0.15, 0.4, 0.8, 1.4, 2.2, 3.2, 4.5, 7, 12, 40])
_FLAT = 1e-9
_RIDGE = 1e-13  # keeps the minimum finite when replicates are identical


@kernel
def _criterion(ratio: float, data: Strata, with_value: np.bool_) -> tuple[float, float, float]:
    """Compute the REML criterion, and its slope and curvature in ``ratio``, with s profiled out.

    Gaussian elimination carries two derivatives along in ``m``. Its pivots multiply to the
    determinant of the tested columns' information, and the last is the residual sum of squares.
    """
    levels, counts, products, free, m = data
    size = products.shape[1]
    value = slope = curve = 0.0
    m[:] = 0
    for g in range(len(levels)):
        weight = 1 / (1 + ratio * levels[g])
        rate = levels[g] * weight
        if with_value:
            value -= counts[g] * np.log(weight)
        slope += counts[g] * rate
        curve -= counts[g] * rate * rate
        for i in range(size):
            for j in range(i + 1):
                term = weight * products[g, i, j]
                m[i, j, 0] += term
                m[i, j, 1] -= term * rate
                m[i, j, 2] += 2 * term * rate * rate
    for k in range(size):
        inverse = 1 / m[k, k, 0]
        times = free if k == size - 1 else 1.0
        first = m[k, k, 1] * inverse
        second = m[k, k, 2] * inverse
        if with_value:
            value -= times * np.log(inverse)
        slope += times * first
        curve += times * (second - first * first)
        for i in range(k + 1, size):
            r0 = m[i, k, 0] * inverse
            r1 = m[i, k, 1] * inverse - r0 * first
            r2 = m[i, k, 2] * inverse - 2 * r1 * first - r0 * second
            for j in range(k + 1, i + 1):
                m[i, j, 0] -= r0 * m[j, k, 0]
                m[i, j, 1] -= r1 * m[j, k, 0] + r0 * m[j, k, 1]
                m[i, j, 2] -= r2 * m[j, k, 0] + 2 * r1 * m[j, k, 1] + r0 * m[j, k, 2]
    return value, slope, curve


@kernel
def _minimum(low: float, high: float, typical: float, data: Strata) -> float:
    """Minimize between two points of the grid by Newton's method, falling back on bisection."""
    u = (low + high) / 2
    for _ in range(100):
        stretch = np.exp(u) / typical
        _, slope, curve = _criterion(stretch - 1 / typical, data, np.False_)
        if slope < 0:
            low = u
        else:
            high = u
        step = -slope / (curve * stretch + slope)
        if abs(step) < 1e-7:
            u += step
            break
        u = u + step if low < u + step < high else (low + high) / 2
        if high - low < 1e-9:
            break
    return np.expm1(u) / typical or _FLAT  # 0 would mean the bound


@kernel
def _best_ratio(ratios: np.ndarray, typical: float, data: Strata) -> float:
    """Find the ratio, 0 or more, at the lowest of the minima that the grid brackets."""
    best = 0.0
    least = np.inf
    falling = False
    for k in range(len(_GRID)):
        value, slope, _ = _criterion(ratios[k], data, np.bool_(k == 0))
        if k == 0:
            least = value - _FLAT if slope > -_FLAT else value
        elif falling and not slope < 0:
            ratio = _minimum(_GRID[k - 1], _GRID[k], typical, data)
            value = _criterion(ratio, data, np.True_)[0]
            if value < least + _FLAT / 2:
                best = ratio
                least = value
        falling = slope < (-_FLAT if k == 0 else 0)
    return best


@kernel
def fit_strata(
    values: np.ndarray,
    tested: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    strata: np.ndarray,
    levels: np.ndarray,
    counts: np.ndarray,
    prior: np.ndarray,
    bounded: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit ``values[rows[t]]`` on ``tested[columns[t]]``, for each test t.

    The last two strata are the prior's: ``counts`` made-up observations within and between
    individuals, with the sums of squares in ``prior``. Returns the cross-products at the optimum
    with their slopes, and (ratio, s, slope of log s, curvature) for each test.
    """
    size = tested.shape[2] + 1
    typical = levels[-1]
    free = counts.sum() - (size - 1)
    ratios = np.expm1(_GRID) / typical
    even = np.where(levels > 0, typical, 0.0)
    products = np.empty((len(levels), size, size))
    m = np.empty((size, size, 3))
    weighted = np.zeros((len(rows), 2, size, size))
    found = np.empty((len(rows), 4))
    last = size - 1
    for t in range(len(rows)):
        row = rows[t]
        column = columns[t]
        total = 0.0
        products[:] = 0
        for n in range(len(strata)):
            y = values[row, n]
            g = strata[n]
            total += y * y
            products[g, last, last] += y * y
            for i in range(last):
                products[g, last, i] += y * tested[column, n, i]
                for j in range(i + 1):
                    products[g, i, j] += tested[column, n, i] * tested[column, n, j]
        products[-2, last, last] = prior[row, 0]
        products[-1, last, last] = prior[row, 1]
        for g in range(len(levels)):
            products[g, last, last] += _RIDGE * total * counts[g] / free
        ratio = 0.0
        used = levels
        if typical > 0 and total > 0:
            ratio = _best_ratio(ratios, typical, (levels, counts, products, free, m))
            if ratio == 0 and not bounded:
                # Individuals differ less than replicates do, so the ratio is negative. They get
                # one l, or else the largest would reach a variance of 0 and take all the weight.
                used = even
                ratio = _minimum(-25.0, 25.0, typical, (even, counts, products, free, m))
        curve = _criterion(ratio, (used, counts, products, free, m), np.False_)[2]
        found[t, 0] = ratio
        found[t, 1] = m[last, last, 0] / free
        found[t, 2] = m[last, last, 1] / m[last, last, 0]
        found[t, 3] = curve
        for g in range(len(levels)):
            weight = 1 / (1 + ratio * used[g])
            for i in range(size):
                for j in range(i + 1):
                    weighted[t, 0, i, j] += weight * products[g, i, j]
                    weighted[t, 1, i, j] -= weight * weight * used[g] * products[g, i, j]
                    weighted[t, 1, j, i] = weighted[t, 1, i, j]
    return weighted, found
