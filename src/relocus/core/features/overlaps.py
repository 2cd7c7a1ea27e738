"""Test whether regions lie in a category more, or less, than runs of loci elsewhere do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from scipy.fft import irfft, rfft

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.model.analysis import Frame

_COLUMNS = {
    "track": str,
    "category": str,
    "region": "Int64",
    "n_bins": int,
    "observed": int,
    "expected": float,
    "p": float,
}


@dataclass(frozen=True, eq=False)
class _Overlap:
    """``slid`` counts the loci in a category under each circular shift, beginning with none."""

    n_bins: int
    slid: np.ndarray

    @classmethod
    def of(cls, pattern: np.ndarray, in_category: np.ndarray) -> _Overlap:
        counts = irfft(rfft(in_category) * np.conj(rfft(pattern)), len(pattern))
        return cls(int(pattern.sum()), np.rint(counts).astype(np.int64))


def overlap_table(frames: Sequence[Frame]) -> pd.DataFrame:
    """Give a row per category for all regions together, and then rows for each ``region``.

    ``q`` is Benjamini-Hochberg's, over each of those two families.
    """
    rows = [row for name in _track_names(frames) for row in _rows(frames, name)]
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    table = table.sort_values("region", na_position="first", kind="stable", ignore_index=True)
    table.insert(len(_COLUMNS) - 1, "fold", table["observed"] / table["expected"])
    families = table["p"].groupby(table["region"].isna())
    return table.assign(q=families.transform(lambda p: benjamini_hochberg(p.to_numpy())))


def _track_names(frames: Sequence[Frame]) -> list[str]:
    names = (each.name for frame in frames for each in frame.annotations.categories)
    return list(dict.fromkeys(names))


def _rows(frames: Sequence[Frame], name: str) -> Iterator[tuple]:
    together: dict[str, list[_Overlap]] = {}
    for frame in frames:
        membership = frame.membership
        numbers = np.unique(membership[membership > 0])
        for track in (each for each in frame.annotations.categories if each.name == name):
            for code, label in enumerate(track.labels if len(numbers) else ()):
                inside = track.codes == code
                together.setdefault(label, []).append(_Overlap.of(membership > 0, inside))
                for number in numbers if inside.any() else ():
                    yield name, label, number, *_region_test(membership == number, inside)
    for label, overlaps in together.items():
        yield name, label, None, *_joint_test(overlaps)


def _joint_test(overlaps: Sequence[_Overlap]) -> tuple[int, int, float, float]:
    """Shift every chromosome by itself. The null of the sum is the convolution of theirs."""
    observed = sum(int(each.slid[0]) for each in overlaps)
    expected = sum(each.slid.mean() for each in overlaps)
    least = sum(each.slid.min() for each in overlaps)
    nulls = (np.bincount(each.slid - each.slid.min()) / len(each.slid) for each in overlaps)
    p = _two_sided(reduce(np.convolve, nulls), observed - least) if expected else np.nan
    return sum(each.n_bins for each in overlaps), observed, expected, p


def _region_test(pattern: np.ndarray, in_category: np.ndarray) -> tuple[int, int, float, float]:
    """Test one region, and never find it rarer than one unbroken run of its size would be.

    Loci that lie together in 3D share their category even when they are far apart in sequence.
    """
    n_bins, observed, expected, p = _joint_test([_Overlap.of(pattern, in_category)])
    run = _Overlap.of(np.arange(len(pattern)) < n_bins, in_category)
    null = np.bincount(run.slid, minlength=n_bins + 1) / len(pattern)
    return n_bins, observed, expected, max(p, _two_sided(null, observed))


def _two_sided(null: np.ndarray, observed: int) -> float:
    return min(1.0, 2 * min(null[: observed + 1].sum(), null[observed:].sum()))
