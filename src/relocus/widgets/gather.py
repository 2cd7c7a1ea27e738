"""The Gather dock widget joins the saved results of single chromosomes under one q."""

import napari

from relocus.core.base.errors import InputError
from relocus.core.base.words import counted
from relocus.results.regions import Regions
from relocus.scene.actions import GATHER
from relocus.widgets.call import Call
from relocus.widgets.forms import FileField
from relocus.widgets.notes import Note
from relocus.widgets.panel import Panel


class GatherPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, GATHER, "Gather")
        self.results = FileField(
            "Results",
            "Saved results, or their folders, between semicolons.",
            "several .relocus files",
            "Relocus (*.relocus)",
            several=True,
        )
        about = Note(
            "Results of different chromosomes become one, with q taken over all their loci. "
            "They must share their conditions, resolution and settings."
        )
        self.compose([self.results], [], [about])

    def call(self) -> Call:
        if not self.results.paths:
            raise InputError("Choose the results to gather.")
        return Call("regions", "gather", {}, (self.results.paths,))

    def finished(self, result: Regions) -> str:
        return f"{counted(len(result.pairs), 'chromosome')}. {result.verdict()}"
