from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from altered import with_structures

import relocus
from relocus.report.figures import figures_of
from relocus.report.histograms import null_histograms
from relocus.report.page import inline
from relocus.report.style import INK, figure_bytes, styled


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@styled()
def drawn(result, name):
    return figures_of(result)[name]()


def test_every_figure_shows_names_as_editable_text(hostile, tmp_path):
    paths = relocus.export(hostile, tmp_path, parts="svg")
    kinds = "track", "structure", "scalogram", "null", "fish"
    assert {path.name for path in paths} == {
        *(f"__x_{kind}.svg" for kind in kinds),
        *(f"region_{number}.svg" for number in hostile.table["region"]),
    }
    written = {path.stem: texts(path.read_bytes()) for path in paths}
    a, b = hostile.pair.labels
    assert all(f"../x: {a} and {b}" in written[f"__x_{kind}"] for kind in kinds)
    assert {a, b, "<i>gene", "<u>mark"} <= set(written["region_1"])
    assert {a, b} <= set(written["__x_track"])  # its legend


def test_a_pdf_embeds_a_font_that_can_be_edited(planted):
    pdf = figure_bytes(drawn(planted, "chr7_track"), "pdf")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_the_track_shows_the_move_and_breaks_at_the_gap(planted):
    x, y = drawn(planted, "chr7_track").axes[0].lines[0].get_data()
    assert [k for k, value in enumerate(y) if value != value] == [15]
    assert x[y > 0.1] == pytest.approx([0.0305])


def test_the_boxes_hold_the_loci_that_were_called(regions):
    searched = regions.searched[0]
    axes = drawn(regions, "chrS_structure").axes[3]
    loci = searched.boxed_loci(regions.settings.max_q)["locus"]
    assert len(loci)
    for x, _, z in searched.points(regions.pair.frame.structures)[loci]:
        assert any(box.get_bbox().contains(x, z) for box in axes.patches)


def test_each_region_stands_beyond_its_null(regions):
    (histogram,) = null_histograms(regions.searched[0], regions.settings)
    assert histogram.counts.sum() == regions.settings.resamples
    assert [pin.region for pin in histogram.pins] == regions.table["region"].tolist()
    assert min(pin.value for pin in histogram.pins) > histogram.threshold


def test_without_a_region_the_best_locus_stands_short_of_the_threshold(inverted):
    (histogram,) = null_histograms(inverted.searched[0], inverted.settings)
    (pin,) = histogram.pins
    assert 0 < pin.value < histogram.threshold < histogram.limits[1]


def test_only_the_strongest_regions_are_boxed_and_numbered(many_regions):
    axes = drawn(many_regions, "chr1_structure").axes[2]
    assert len(axes.patches) == 6
    assert sorted(text.get_text() for text in axes.texts) == [*"123456"]


def test_the_published_test_has_the_papers_four_histograms(pair):
    found = relocus.find_regions(pair, preset="published", resamples=50, rotations=0)
    histograms = null_histograms(found.searched[0], found.settings)
    values = sorted(found.boxes["value"], reverse=True)
    expected = [*values[:3], values[round(len(values) / 2) - 1]]
    assert [each.pins[0].value for each in histograms] == expected
    assert len(drawn(found, "chrS_null").axes) == 4


def test_the_overview_names_each_range(two_ranges):
    labels = drawn(two_ranges, "overview").axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == ["chrS:0-9.5 Mb", "chrS:9-14 Mb"]


def test_threads_draw_alike_and_leave_the_users_style_alone(planted):
    def draw(_):
        return figure_bytes(drawn(planted, "chr7_track"), "svg")

    alone = draw(0)
    with matplotlib.rc_context({"font.size": 30, "svg.fonttype": "path"}):
        with ThreadPoolExecutor(3) as pool:
            assert set(pool.map(draw, range(3))) == {alone}
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.filterwarnings("ignore:Glyph")
def test_an_inlined_figure_takes_the_pages_ink(planted):
    svg = inline(drawn(with_structures(planted, conditions=("a\x07", "<b>")), "chr7_track"))
    assert "chr7: a and <b>" in texts(svg)
    assert "currentColor" in svg
    assert INK not in svg


@pytest.mark.parametrize(("positions", "unit", "size"), [(True, "Mb", 1e6), (False, "beads", 1)])
def test_the_track_counts_beads_that_have_no_positions(pair, positions, unit, size):
    sides = [pd.DataFrame(side, columns=[*"xyz"]) for side in pair.coordinates]
    bins = pair.loci[["chrom", "start", "end"]] if positions else None
    made = relocus.from_structures(*sides, bins=bins)
    (axes,) = drawn(made, f"{made.chrom}_track").axes
    assert axes.get_xlabel().endswith(f"({unit})")
    assert axes.get_xlim()[1] == made.ends[-1] / size
