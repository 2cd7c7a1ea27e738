"""A whole analysis: its frames, each with structures and all that lies beside them."""

from dataclasses import dataclass, field, replace
from typing import Any, Self
from uuid import UUID, uuid4

import numpy as np

from relocus.core.base.input_files import Files
from relocus.core.model.annotations import Annotations
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts, MapChecks
from relocus.core.model.design import Contrast
from relocus.core.model.left_out import LeftOut
from relocus.core.model.region_tests import RegionCalls, RegionTest
from relocus.core.model.structures import Structures


@dataclass(frozen=True, eq=False)
class Frame:
    """Structures that share one coordinate system: those of a chromosome, or of a nucleus.

    Attributes
    ----------
    contacts, checks
        The reads are kept so that a result can be searched again without its maps. Imported
        structures have neither.
    tests
        There is one for each contrast that was tested.
    left_out
        What the readers of its inputs did not use. What concerns a whole file is in every frame.
    whole
        Where this is a window on a chromosome: the frame of all of it, in the same axes and unit.
        It was fitted to its own contacts, and this frame's are only the window's part of the maps.
    lineage
        Every frame that is made from this one, by turning, annotating or searching it, keeps its
        lineage. Another fit or another opening of a file starts a new one. It is not saved.
    inputs
        The files that it was made from, which no writer may replace. They are not saved.
    """

    structures: Structures
    contacts: Contacts | None = None
    checks: MapChecks | None = None
    annotations: Annotations = field(default_factory=Annotations)
    tests: tuple[RegionTest, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    whole: Frame | None = None
    lineage: UUID = field(default_factory=uuid4, compare=False)
    inputs: Files = field(default=(), compare=False)

    @property
    def bins(self) -> Bins:
        return self.structures.bins

    @property
    def as_fitted(self) -> Frame:
        """The frame whose contacts gave the structures: the ``whole``, or else this one."""
        return self.whole or self

    @property
    def fitted_loci(self) -> np.ndarray:
        """The index of each locus among those of `as_fitted`."""
        return (
            np.searchsorted(self.whole.bins.starts, self.bins.starts)
            if self.whole
            else np.arange(len(self.bins))
        )

    @property
    def test(self) -> RegionTest | None:
        """The first test, which tables and pictures show; None if there is none."""
        return self.tests[0] if self.tests else None

    @property
    def contrast(self) -> Contrast:
        """The contrast of the first test, or else the last condition against the first."""
        if self.test:
            return self.test.contrast
        return Contrast.between(self.structures.conditions, 0, -1)

    @property
    def displacement(self) -> np.ndarray:
        return self.structures.displacement(self.contrast)

    @property
    def relocalization(self) -> np.ndarray:
        return self.structures.relocalization(self.contrast)

    @property
    def membership(self) -> np.ndarray:
        """Each locus's region under the first test, or 0."""
        return self.test.membership if self.test else np.zeros(len(self.bins), np.int64)

    def annotated(self, **changes: Any) -> Self:
        """Replace some fields of the `Annotations`."""
        return replace(self, annotations=replace(self.annotations, **changes))


@dataclass(frozen=True, eq=False)
class Analysis:
    """Any number of frames, and the regions that were called over all of them.

    Attributes
    ----------
    calls
        This is None until the frames have been searched.
    skipped
        Why each chromosome that could not be analysed was left out.
    failed
        Those of them whose input was sound: they ran out of memory, or met a fault.
    """

    frames: tuple[Frame, ...]
    calls: RegionCalls | None = None
    skipped: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
