"""The spread of a statistic along a chromosome, against which its outliers are judged."""

import numpy as np

_SD_PER_MEDIAN = 1.4826
_LEAST_SD = 0.01  # maps that are copies of each other have none


def robust_sd(log_folds: np.ndarray) -> float:
    """Estimate the standard deviation about 0 from the median size."""
    return max(_SD_PER_MEDIAN * float(np.median(np.abs(log_folds))), _LEAST_SD)
