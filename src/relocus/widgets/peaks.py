"""The Wavelet peaks dock widget calls peaks, and lists them beside the 3D regions."""

import napari

from relocus.core.settings import Wavelet
from relocus.scene.actions import PEAKS
from relocus.scene.view import View
from relocus.widgets.call import Call
from relocus.widgets.forms import SettingsFields
from relocus.widgets.notes import Note
from relocus.widgets.panel import Panel
from relocus.widgets.plots import Plots
from relocus.widgets.tables import SITE_HEADERS, Rows, number, where
from relocus.widgets.track_plots import plot_peaks

_HEADERS = SITE_HEADERS | {
    "Found by": "Whether a site of the other kind shares a locus with it.",
    "Moved": "Mean relocalization, in radii of gyration.",
    "SNR": "A peak's wavelet coefficient over the finest scale's noise.",
}


class PeaksPanel(Panel):
    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__(napari_viewer, PEAKS, "Call peaks")
        self.settings = SettingsFields(Wavelet)
        self.about = Note()
        self.plots = Plots(290)
        self.table = Rows(_HEADERS)
        self.table.chosen.connect(lambda site: self.set("site", site))
        self.compose(
            [self.settings.preset, self.settings.fields["snr"]],
            self.settings.others("snr"),
            after_run=[self.plots, self.about, self.table],
        )

    def call(self) -> Call:
        options = self.settings.options(self.view.pair.peaks.preset)
        return self.adding("find_peaks", options)

    def fill(self, view: View | None) -> None:
        super().fill(view)
        if view is None:
            plot_peaks(self.plots, None)
            self.about.say("Reconstruct two structures first.")
            self.table.fill([])
            return
        self.settings.preset.value = view.pair.peaks.preset
        self.settings.fill(view.pair.peaks.settings)
        plot_peaks(self.plots, view)
        # The peaks come first, or a hundred regions would bury them.
        whole = view.result.sites.sort_values("kind", kind="stable")
        sites = list(whole.itertuples())
        named = len(view.pairs) > 1
        peaks = [site for site in sites if site.kind == "peak"]
        shared = sum(bool(peak.overlaps) for peak in peaks)
        regions = f"in a 3D region: {shared}" if view.regions else "find regions to compare them"
        self.about.say(f"Peaks: {len(peaks)}; {regions}. Peaks are not tested: noise has them too.")
        rows = [
            (
                f"{s.kind} {s.number}",
                where(s, named=named),
                s.found_by,
                f"{s.relocalization:.2f}",
                number(s.snr, ".1f"),
            )
            for s in sites
        ]
        self.table.fill(rows, [(site.kind, site.number) for site in sites], whole)

    def refresh(self, view: View | None) -> None:
        super().refresh(view)
        self.table.highlight(view and view.site)
