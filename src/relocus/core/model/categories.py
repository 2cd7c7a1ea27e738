"""A track of labels, such as subcompartments or the calls of another program."""

from dataclasses import dataclass

import numpy as np

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Categories:
    """The label of each locus: the one that covers most of its bin.

    Attributes
    ----------
    labels
        All that the file has, so they are the same in every frame. A file without labels gives
        one, which is the track's ``name``.
    codes
        The (n,) index of each locus's label, or `UNLABELLED` where no interval touches it.
    colours
        The ``#rrggbb`` that the file gives each label; empty unless they tell all labels apart.
    """

    name: str
    source: str
    labels: tuple[str, ...]
    codes: np.ndarray
    colours: tuple[str, ...] = ()

    @property
    def of_loci(self) -> np.ndarray:
        """Each locus's label as text, which is empty where it has none."""
        return np.array([*self.labels, ""], object)[self.codes]
