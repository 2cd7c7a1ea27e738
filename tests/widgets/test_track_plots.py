"""The dock, the figure and the report must draw the same lanes, down to what is new in them."""

import re
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
import pytest
from browser import numbers_of, seen_in_browser
from qtpy.QtCore import Qt

import relocus
from relocus.report import track_panel
from relocus.report.comparison import report_html
from relocus.report.figures import track_figure
from relocus.report.lanes import Band, Shading, Span, Threshold
from relocus.report.sections import sections_of
from relocus.report.style import styled
from relocus.scene import actions
from relocus.widgets.lanes import Bands, SpanTexts

FLOOR = 0.2
COLOUR = "#20a37c"

# Reads the charts back in the units of their axes, and leaves that in the title.
READER = """<script type="module">
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const svg = document.querySelector("#track svg");
const [zero, next] = all(".grid", svg).map((line) => line.getBBox().y);
const valueAt = (y) => (all("text", svg)[1].textContent * (zero - y)) / (zero - next);
const tops = (selector) => all(selector, svg).map((node) => valueAt(node.getBBox().y));
document.title = JSON.stringify({
  legends: all("#track .legend").map((line) => all("b, span", line).map((x) => x.textContent)),
  bands: tops(".band"),
  thresholds: tops(".dashed"),
  hatched: all(".hatching", svg).length,
  texts: all("text.label", svg).map((node) => node.textContent),
});
</script></body>"""


@pytest.fixture
def legends(annotated, monkeypatch):
    """Add a threshold, an interval and a hatched span to the description, and to nothing else."""
    describe = track_panel._relocalization_lane

    def extended(section, labels):
        lane = describe(section, labels)
        values = section.pair.relocalization
        artefact = Shading("Artefacts", COLOUR, (Span(20_000_000, 22_000_000, "gain"),))
        return replace(
            lane,
            thresholds=(Threshold("Floor", COLOUR, FLOOR),),
            bands=(*lane.bands, Band("Interval", COLOUR, 0.8 * values, 1.2 * values)),
            shadings=(*lane.shadings, replace(artefact, is_hatched=True)),
        )

    monkeypatch.setattr(track_panel, "_relocalization_lane", extended)
    curves = "Effect", "Threshold", "Relocalization"
    keys = "95% interval", "Interval", "Floor", "Regions", "Artefacts", "Peaks"
    return [
        ["Move (radii)", *curves, *keys],
        ["Compartment (active is up)", *annotated.pair.labels],
        ["mark", *annotated.pair.labels],
        ["simulated_gc"],
        ["Genes"],
    ]


@pytest.fixture
def bands(annotated):
    """Give the low and high edges of the effect's interval, and then those of the added one."""
    interval = annotated.loci[["effect_low", "effect_high"]].to_numpy().T
    values = annotated.pair.relocalization
    return np.array([interval, (0.8 * values, 1.2 * values)])


def test_the_dock_draws_the_description(viewer, annotated, legends, bands, settle):
    actions.open_workspace(viewer)
    relocus.show(annotated, viewer)
    settle()
    dock = actions.opened(viewer, actions.TRACKS)
    plots = list(dock.lanes.values())

    def words(legend):
        return [each.strip() for each in re.split(r"\s[^\w\s(]\s", legend.text.toPlainText())]

    def items(kind):
        return [item for item in plots[0].items if isinstance(item, kind)]

    assert list(map(words, dock.legends)) == legends
    for legend, plot in zip(dock.legends, plots, strict=True):
        box = plot.getViewBox()
        assert legend.text.sceneBoundingRect().right() <= box.sceneBoundingRect().left()
        assert box.height() >= 35
        assert box.width() > 700
        assert len(box.lane.ticks) >= 2 or box.lane.genes
    assert dock.verticalScrollBar().maximum() > 0
    assert dock.ruler.width() == dock.sheet.width()
    drawn = [(bars.opts["y0"], bars.opts["y1"]) for bars in items(pg.BarGraphItem)]
    np.testing.assert_allclose(drawn, bands)
    assert [line.value() for line in items(pg.InfiniteLine)] == [FLOOR]
    (hatched,) = (x for x in items(Bands) if x.brush.style() == Qt.BrushStyle.BDiagPattern)
    assert hatched.spans.tolist() == [[20, 22]]
    assert set(items(SpanTexts)[0].texts) == {"1", "2", "gain"}


def test_the_figure_draws_the_description(annotated, legends, bands):
    with styled():
        rows = track_figure(sections_of(annotated)[0]).axes

    def legend(axes):
        keys = axes.get_legend().get_texts() if axes.get_legend() else []
        return [axes.get_title("left"), *(key.get_text() for key in keys)]

    assert list(map(legend, rows)) == legends
    _, hatched, *areas = rows[0].collections
    for area, edges in zip(areas, bands, strict=True):
        heights = np.concatenate([path.vertices[:, 1] for path in area.get_paths()])
        np.testing.assert_allclose(np.unique(heights), np.unique(edges))
    threshold, floor = (line.get_ydata() for line in rows[0].lines if line.get_ls() == "--")
    assert np.isfinite(threshold).sum() >= len(annotated.loci)
    assert set(floor) == {FLOOR}
    assert hatched.get_hatch()
    assert set(hatched.get_paths()[0].vertices[:, 0]) == {20, 22}
    assert {text.get_text() for text in rows[0].texts} == {"1", "2", "gain"}


def test_the_report_holds_the_description(annotated, legends, bands):
    lanes = numbers_of(report_html(annotated))[0]["panel"]["lanes"]
    assert [[x["title"], *(key["label"] for key in x["legend"])] for x in lanes] == legends
    held = [(band["low"], band["high"]) for band in lanes[0]["bands"]]
    np.testing.assert_allclose(held, bands, atol=1e-3)


def test_the_report_draws_the_description(annotated, legends, bands, tmp_path):
    seen = seen_in_browser(report_html(annotated), READER, tmp_path)
    assert seen["legends"] == legends
    assert seen["bands"] == pytest.approx(bands.max(axis=(1, 2)), abs=1e-3)
    assert seen["thresholds"] == pytest.approx([FLOOR], abs=1e-3)
    assert seen["hatched"] == 1
    assert set(seen["texts"]) == {"1", "2", "gain"}
