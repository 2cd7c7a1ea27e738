"""Say what is under the mouse in a view, and select it."""

from typing import TYPE_CHECKING, Any

from relocus.results.locate import stretch
from relocus.scene import captions
from relocus.scene.shown import bead_under

if TYPE_CHECKING:
    from relocus.scene.view import View


def remark(view: View, event: Any) -> str:
    for layer, role in view.layer_sync.tagged("probes", "beads"):
        if (row := bead_under(view.viewer, layer, event)) is None:
            continue
        if role.kind == "beads":
            return captions.locus(view, view.layer_sync.loci(layer)[row], role.side)
        span, off = layer.features.iloc[row][["locus", "residual"]]
        return f"The probe at {span} lies {off:.2f} µm from the structure"
    return ""


def click(view: View, event: Any) -> None:
    for layer, _ in view.layer_sync.tagged("beads"):
        if (row := bead_under(view.viewer, layer, event)) is not None:
            locus = view.layer_sync.loci(layer)[row]
            view.select(stretch(view.pair, view.pair.starts[locus], view.pair.ends[locus]))
            return
