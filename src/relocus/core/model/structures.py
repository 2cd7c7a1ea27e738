"""The 3D structures of K conditions in one frame, and how they were made."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from relocus.core.model.bins import Bins
from relocus.core.model.design import Contrast
from relocus.core.settings import SEED, Axes, Reconstruction


@dataclass(frozen=True)
class Convergence:
    """This records how a fit ended. ``slope`` is the gradient per locus, in mean distances."""

    converged: bool
    stress: float
    slope: float
    evaluations: int


@dataclass(frozen=True)
class ContrastGap:
    """How B's map differed from A's all over, before they were matched. Errors are from counting.

    Attributes
    ----------
    ligations
        B's reads from random ligations beyond A's rate of them; negative for A's beyond B's.
    strength
        B's log observed/expected less A's, per unit of their mean.
    """

    ligations: float
    ligations_error: float
    strength: float
    strength_error: float

    def __neg__(self) -> ContrastGap:
        return replace(self, ligations=-self.ligations, strength=-self.strength)


@dataclass(frozen=True, eq=False)
class Fitted:
    """How structures were fitted to contact maps.

    Attributes
    ----------
    settings
        These have numbers in place of "auto"; the curves that chose them are kept beside them.
    similarity
        The similarity weight of each locus.
    radius
        The structures' radius of gyration, in mean target distances.
    contrast_gaps
        That of every two conditions, the earlier as A, if the maps were matched in contrast.
    variances
        With more than two conditions: the (K, bins of the maps) counting variance of the targets.
    neighbour_tie
        How much closer neighbours in time were held, if they were.
    """

    preset: str
    settings: Reconstruction
    seed: int
    similarity: np.ndarray
    radius: float
    convergence: Convergence
    exponent_curve: pd.DataFrame | None = None
    similarity_curve: pd.DataFrame | None = None
    contrast_gaps: dict[tuple[int, int], ContrastGap] = field(default_factory=dict)
    variances: np.ndarray | None = None
    neighbour_tie: float = 0.0

    @property
    def contrast_gap(self) -> ContrastGap | None:
        """That of the first two conditions."""
        return self.contrast_gaps.get((0, 1))


@dataclass(frozen=True)
class Imported:
    """How structures that another program made were read, with an entry for each condition.

    Attributes
    ----------
    dropped
        The number of loci that not all of the structures had.
    numbered
        True if the files had no positions, so that the bins are the numbers of the beads.
    """

    sources: tuple[str, ...]
    fingerprints: tuple[str, ...]
    models: tuple[str, ...]
    aligned: bool
    dropped: int
    numbered: bool


@dataclass(frozen=True, eq=False)
class Structures:
    """A structure for each of K conditions, where K may be 1.

    Attributes
    ----------
    coordinates
        These are (K, n, 3), centred, and in the structures' common radius of gyration. A window
        is in that of its chromosome, which is centred on the window.
    axes, axes_seed
        How the structures were last turned. The seed matters only if that was at random.
    pull
        In a time course: the (K, n, 3) shift of each place by the ties to its neighbours in time.
    """

    bins: Bins
    conditions: tuple[str, ...]
    coordinates: np.ndarray
    source: Fitted | Imported
    axes: Axes = "principal"
    axes_seed: int = SEED
    pull: np.ndarray | None = None

    def __post_init__(self) -> None:
        due = (len(self.conditions), len(self.bins), 3)
        if self.coordinates.shape != due or not self.conditions:
            raise ValueError(f"Coordinates must be {due}, not {self.coordinates.shape}.")
        self.coordinates.flags.writeable = False

    @property
    def fitted(self) -> Fitted | None:
        return self.source if isinstance(self.source, Fitted) else None

    @property
    def imported(self) -> Imported | None:
        return self.source if isinstance(self.source, Imported) else None

    @property
    def mean(self) -> np.ndarray:
        """The (n, 3) mean structure over the conditions."""
        return self.coordinates.mean(axis=0)

    @property
    def without_pull(self) -> np.ndarray:
        """The places that are tested: a condition must not share in the move of its neighbour."""
        return self.coordinates if self.pull is None else self.coordinates - self.pull

    def with_each(self, change: Callable[[np.ndarray], np.ndarray], **others: Any) -> Self:
        """Turn the coordinates or select among them, and do the same to their `pull`."""
        pull = None if self.pull is None else change(self.pull)
        return replace(self, coordinates=change(self.coordinates), pull=pull, **others)

    def ends_of(self, contrast: Contrast, loci: np.ndarray) -> tuple[int, int]:
        """Give the `Contrast.ends`; for any difference, where ``loci`` lie furthest apart."""
        if not contrast.is_any_difference:
            return contrast.ends
        places = self.coordinates[:, loci].reshape(len(self.conditions), -1)
        first, second = divmod(int(cdist(places, places).argmax()), len(places))
        return first, second

    def displacement(self, contrast: Contrast) -> np.ndarray:
        """Give each locus's move under ``contrast``, as (n, 3) vectors."""
        return contrast.of(self.coordinates)

    def relocalization(self, contrast: Contrast) -> np.ndarray:
        """Give the length of each locus's `displacement`."""
        return np.linalg.norm(self.displacement(contrast), axis=1)
