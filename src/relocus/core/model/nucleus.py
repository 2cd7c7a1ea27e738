"""A whole nucleus: radial positions, the arrangements that agree with them, and their tests.

Lengths are in nuclear radii. Arrays run over F fits, K conditions, S samples and n loci.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from relocus.core.base.input_files import Files
from relocus.core.model.annotations import Track
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Contrast
from relocus.core.model.left_out import LeftOut
from relocus.core.settings.nucleus import Positioning


@dataclass(frozen=True)
class LaminaRule:
    """The evidence for the rule that active chromatin lies inside, and the rest at the lamina.

    Attributes
    ----------
    failure
        Why the rule was not applied: the trans eigenvector is no ``plaid``, or nothing gives its
        ``sign``. It is "" where the rule holds.
    plaid
        The share of the eigenvector that one peak or trough on each chromosome does not explain.
    agreement
        Its rank correlation with what gave its sign: the ``track``, or else each locus's ratio of
        trans to cis contacts.
    """

    failure: Literal["", "plaid", "sign"]
    plaid: float
    agreement: float
    track: str = ""

    @property
    def holds(self) -> bool:
        return not self.failure


@dataclass(frozen=True, eq=False)
class Positions:
    """What the maps determine, whatever the arrangement.

    Attributes
    ----------
    radial
        The (K, n) distances from the centre, from 0 to 1.
    eigenvector
        Each condition's own trans eigenvector, with an sd of 1. Where the rule holds, it is
        positive in compartment A.
    """

    radial: np.ndarray
    eigenvector: np.ndarray
    rule: LaminaRule


@dataclass(frozen=True, eq=False)
class Arrangements:
    """The kept fits, from the least stress. Each is laid over the first.

    Attributes
    ----------
    coordinates
        These are (F, K, n, 3), within the unit ball.
    stress, converged
        For each fit: its objective over the total weight of the pairs, and whether it came to rest.
    """

    coordinates: np.ndarray
    stress: np.ndarray
    converged: np.ndarray

    @property
    def radii(self) -> np.ndarray:
        return np.linalg.norm(self.coordinates, axis=-1)


@dataclass(frozen=True, eq=False)
class RadialTest:
    """The evidence of one contrast. Every table of tests has `TEST_COLUMNS`.

    Attributes
    ----------
    null
        "cultures", or "replicated" if replicates or individuals measured the variation.
    loci
        A row per locus, with its ``region`` and ``box``, or 0. An effect is positive outward.
    regions, boxes
        The runs of loci that moved one way, from the largest move, and PRIM's core of each.
    chromosomes, pairs, hubs
        A row per chromosome, pair of chromosomes and hub. For the last two, an effect is the log2
        fold change in contact.
    constants
        Every estimate behind the p-values, by name.
    """

    contrast: Contrast
    null: str
    loci: pd.DataFrame
    regions: pd.DataFrame
    boxes: pd.DataFrame
    chromosomes: pd.DataFrame
    pairs: pd.DataFrame
    hubs: pd.DataFrame
    constants: dict[str, float]


TEST_COLUMNS = ("effect", "effect_low", "effect_high", "p", "q")


@dataclass(frozen=True, eq=False)
class NuclearModel:
    """All chromosomes of K conditions in one frame.

    Attributes
    ----------
    contacts
        Each sample's genome-wide reads, with the masked bins and the artefacts.
    libraries
        A row per sample: its reads, and what was done to make it equal to the others.
    hub_of_locus
        Each locus's trans hub, from 1, or 0.
    tracks
        The user's measurements of position, which are only ever compared with the result.
    constants
        Every fixed constant of the method, by name.
    inputs
        The files that it was made from, which no writer may replace. They are not saved.
    """

    contacts: Contacts
    libraries: pd.DataFrame
    positions: Positions
    arrangements: Arrangements
    hub_of_locus: np.ndarray
    tests: tuple[RadialTest, ...]
    settings: Positioning
    seed: int
    constants: dict[str, float]
    tracks: tuple[Track, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    inputs: Files = field(default=(), compare=False)

    @property
    def bins(self) -> Bins:
        return self.contacts.bins
