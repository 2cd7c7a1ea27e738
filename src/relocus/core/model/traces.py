"""Chromatin traces as they were read, and the lifting of their probes to another assembly."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.model.left_out import LeftOut


@dataclass(frozen=True, eq=False)
class Spots:
    """A row per spot: ``trace chrom start end x y z``, in micrometres, indexed by its line.

    ``assembly`` is "" if the files do not say. ``unit`` is the one that they were read in.
    """

    table: pd.DataFrame
    assembly: str
    unit: str
    left_out: tuple[LeftOut, ...] = ()


@dataclass(frozen=True, eq=False)
class Lift:
    """The chains that take one chromosome to itself, and its length before and after.

    ``blocks`` has a row for each ungapped stretch: its chain, its start and end before, and the
    position after of its start. ``reverse`` marks those that run the other way from there.
    """

    source: str
    lengths: tuple[int, int]
    blocks: np.ndarray
    reverse: np.ndarray

    def __call__(self, start: int, end: int) -> tuple[int, int] | None:
        """From the first to the last base that the interval's main chain lifts, if any does."""
        chain, first, last, target = self.blocks.T
        low = np.maximum(first, start)
        high = np.minimum(last, end)
        if not (touched := low < high).any():
            return None
        taken = touched & (chain == np.bincount(chain, (high - low) * touched).argmax())
        places = (target + np.where(self.reverse, -1, 1) * (np.stack([low, high]) - first))[
            :, taken
        ]
        return int(places.min()), int(places.max())
