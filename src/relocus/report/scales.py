"""The range of values that an axis or a colour scale shows."""

import numpy as np


def usual_range(values: np.ndarray) -> tuple[float, float]:
    """Give the range in which all but the outliers lie. It is never empty."""
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, (0.02, 0.98)) if len(known) else (0, 0)
    return low, high if high > low else known.max(initial=low + 1)


def padded_range(values: np.ndarray) -> tuple[float, float]:
    """Give a range that holds zero and every finite value, with a margin. It is never empty."""
    known = np.append(values[np.isfinite(values)], 0)
    margin = 0.08 * np.ptp(known) or 1
    return known.min() - margin, known.max() + margin
