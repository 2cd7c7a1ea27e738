"""What every result has that is a view of an `Analysis`, whatever its number of conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.input_files import Files, input_files
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.artefacts import artefact_table
from relocus.core.model.left_out import LeftOut
from relocus.core.model.masked_bins import no_masked_bins
from relocus.core.store.view_state import ViewState
from relocus.results.left_out import left_out_findings, left_out_table


@dataclass(frozen=True, eq=False, repr=False)
class AnalysisView:
    """An analysis with a frame for each chromosome.

    Attributes
    ----------
    look, shown
        How it was on screen, and which of its frames, if it was saved from a viewer.
    """

    analysis: Analysis
    look: ViewState | None = None
    shown: int = 0

    @cached_property
    def artefacts(self) -> pd.DataFrame:
        """A row per rearrangement or copy change in a condition's maps. None counts as a move."""
        found = [frame.contacts.artefacts for frame in self.analysis.frames if frame.contacts]
        return pd.concat([artefact_table(), *found], ignore_index=True)

    @cached_property
    def masked_bins(self) -> pd.DataFrame:
        """A row per bin of the maps that has no place: its ``reason``, and in which ``samples``."""
        found = [frame.contacts.masked for frame in self.analysis.frames if frame.contacts]
        return pd.concat([no_masked_bins(), *found], ignore_index=True)

    @property
    def left_out(self) -> pd.DataFrame:
        """A row per input and reason: what was in it and was not used."""
        fits = filter(None, (frame.annotations.fish for frame in self.analysis.frames))
        of_fish = (each for fit in fits for each in fit.left_out)
        return left_out_table([*self._left_out, *of_fish], self.analysis.skipped)

    @property
    def _left_out(self) -> list[LeftOut]:
        return [each for frame in self.analysis.frames for each in frame.left_out]

    def left_out_findings(self) -> list[str]:
        """Say what the readers left out. FISH and skipped regions have findings of their own."""
        return left_out_findings(self._left_out)

    @property
    def inputs(self) -> Files:
        """The files that this was made from or opened from, which no writer will replace."""
        return tuple(dict.fromkeys(path for frame in self.analysis.frames for path in frame.inputs))

    def with_inputs(self, files: Files) -> Self:
        """Add to the `inputs`."""
        inputs = input_files(self, files)
        return self.with_frames([replace(frame, inputs=inputs) for frame in self.analysis.frames])

    def with_frames(self, frames: Sequence[Frame]) -> Self:
        """Replace the frames by others that have the same loci and tests."""
        return replace(self, analysis=replace(self.analysis, frames=tuple(frames)))


def checked_view[SameKind: AnalysisView](result: SameKind) -> SameKind:
    if not isinstance(result, AnalysisView):
        raise InputError(
            "This takes a result of reconstruct, find_regions or study, and no whole nucleus; of "
            "compare_fish, pass its .result."
        )
    return result
