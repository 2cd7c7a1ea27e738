"""What the driver is given: an input for each frame, wherever its data come from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from relocus.core.base.genome import Interval
from relocus.core.base.progress import Progress, silent
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.contacts import Contacts, MapChecks
from relocus.core.model.left_out import LeftOut
from relocus.core.normalize.checks import check_contacts
from relocus.core.pipeline.budget import memory_of_maps, memory_of_structures


@dataclass(frozen=True, eq=False)
class Reads:
    """The contacts of one frame, with all else that its fit takes from files.

    Attributes
    ----------
    emphasis
        This multiplies the similarity weight of each locus.
    orient
        A track that is high in the active compartment.
    whole
        Where these are a window's: the reads of its chromosome, which are fitted in their place.
    left_out
        What the inputs had besides.
    """

    contacts: Contacts
    checks: MapChecks
    emphasis: np.ndarray | None = None
    orient: Track | None = None
    whole: Reads | None = None
    left_out: tuple[LeftOut, ...] = ()

    @classmethod
    def of(cls, contacts: Contacts) -> Reads:
        return cls(contacts, check_contacts(contacts))


@dataclass(frozen=True, eq=False)
class Built:
    """A frame that has its structures already. With a ``track``, its hotspots are to be found."""

    frame: Frame
    track: Track | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Input(ABC):
    """The data of one frame, not yet read.

    Attributes
    ----------
    memory
        The bytes that its analysis takes at the peak, at the usual number of resamples.
    """

    region: Interval
    n_bins: int
    memory: int

    @abstractmethod
    def read(self, progress: Progress) -> Reads | Built:
        """Give reads that are to be fitted, or a frame that has its structures already."""

    def for_worker(self) -> Input:
        """Give an equal input that can be sent to another machine."""
        return self

    def already_read(self) -> Input:
        """Read the data here. This is `for_worker` for inputs that only this machine can read."""
        return InMemory(
            data=self.read(silent),
            region=self.region,
            n_bins=self.n_bins,
            memory=self.memory,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class InMemory(Input):
    data: Reads | Built

    @classmethod
    def of_frame(cls, frame: Frame, track: Track | None = None) -> InMemory:
        """Make the input of a frame that is to be searched again."""
        n_loci = len(frame.bins)
        memory = memory_of_structures(n_loci)
        if contacts := frame.as_fitted.contacts:
            memory = memory_of_maps(len(contacts.loci), len(contacts.libraries), len(contacts.bins))
        return cls(
            data=Built(replace(frame, tests=()), track),
            region=frame.bins.region,
            n_bins=n_loci,
            memory=memory,
        )

    def read(self, progress: Progress) -> Reads | Built:
        return self.data


@dataclass(frozen=True, eq=False)
class Inputs:
    """All the inputs of one analysis.

    Attributes
    ----------
    identity
        Values that tell these inputs from those of another run that shares a folder of parts.
    files
        The files that the inputs read, which every worker of a cluster must see.
    fatal
        The errors that end the run. An input that meets another is left out, with the reason.
    """

    each: Sequence[Input]
    identity: tuple = ()
    files: Sequence[Path] = ()
    fatal: tuple[type[Exception], ...] = ()
