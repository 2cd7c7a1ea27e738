"""The Rotate dock widget turns a result to other axes, and shows its compartments."""

from typing import Any

import napari

from relocus.core.settings import Reconstruction
from relocus.scene.actions import ROTATE
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.forms import option_field, seed_field
from relocus.widgets.job import Job
from relocus.widgets.notes import Note
from relocus.widgets.panel import Panel
from relocus.widgets.plots import Plots
from relocus.widgets.track_plots import plot_compartments


class RotatePanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, ROTATE, "Rotate")
        self.axes = option_field(next(o for o in Reconstruction.options() if o.name == "axes"))
        self.seed = seed_field()
        self.scores = Plots(130)
        self.compartments = Note()
        self.measuring = Job(self)
        self.measuring.succeeded.connect(lambda found: self.compartments.say(" ".join(found)))
        about = Note(
            "PRIM's boxes follow the axes, so any regions are found again. "
            "Relocalization does not change. To look from another side, just drag in the canvas."
        )
        self.compose([self.axes], [self.seed], [about], [self.scores, self.compartments])

    def call(self) -> Call:
        options = {"seed": self.seed.value} if self.axes.value == "random" else {}
        return Call(next(iter(self.whole)), "rotate", self.whole, (self.axes.value,), options)

    def fill(self, view: View | None) -> None:
        super().fill(view)
        pair = view.pair if view else None
        if pair:
            self.axes.value = pair.axes
            self.seed.value = pair.axes_seed
        plot_compartments(self.scores, view)
        self.compartments.say("")
        self.measuring.cancel()
        if pair:
            self.measuring.start(lambda progress: pair.compartment_findings())

    def finished(self, result: Any) -> str:
        if self.view.pair.axes == "compartment":
            self.set("colour", "compartment")
        spread = self.view.pair.midpoint.var(axis=0)
        x, y, z = spread / spread.sum()
        said = f"The axes hold {x:.0%} (across), {y:.0%} (up) and {z:.0%} (depth) of the variance."
        return "\n".join([said, *self.view.result.left_out_findings()])
