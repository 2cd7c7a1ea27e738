from io import BytesIO
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import relocus
from relocus.report.fish_figure import fish_figure, probe_distances
from relocus.report.sections import sections_of
from relocus.report.style import figure_bytes


def panels(figure):
    return {axes.get_label(): axes for axes in figure.axes}


def assert_fit_for_print(figure):
    """Every text that is drawn is of 6-8 points, lies on the page, and touches no other."""
    drawn = {}
    draw = Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            drawn[text] = Text.get_window_extent(text, renderer)

    figure.set_dpi(200)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", record)
        FigureCanvasAgg(figure).draw()
    assert figure.get_figwidth() * 25.4 == pytest.approx(180)
    for text, box in drawn.items():
        assert 6 <= text.get_size() <= 8, text
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    for (one, box), (other, beside) in combinations(drawn.items(), 2):
        assert not box.padded(-1).overlaps(beside), (one, other)


@pytest.fixture(scope="module")
def figure(long_named):
    return relocus.plot_region(long_named, 1)


def test_long_names_neither_overlap_nor_leave_the_page(figure, long_named):
    assert_fit_for_print(figure)
    assert_fit_for_print(fish_figure(sections_of(long_named)[0], long_named.pair.fish))


def test_the_users_own_savefig_keeps_text_editable(figure):
    svg, pdf = BytesIO(), BytesIO()
    figure.savefig(svg, format="svg")
    figure.savefig(pdf, format="pdf")
    words = {node.text for node in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}
    assert {*"abcdef", "log2 ratio"} <= words
    assert b"/FontFile2" in pdf.getvalue()
    assert b"/Type3" not in pdf.getvalue()


def test_the_ratio_and_the_profile_rise_where_the_region_came_closer(figure, regions):
    image = panels(figure)["ratio"].images[0]
    ratio = image.get_array()
    middles = np.linspace(*image.get_extent()[:2], 2 * len(ratio) + 1)[1::2] * 1e6
    (places, first), (_, second) = (
        line.get_data() for line in panels(figure)["profile"].lines[1:3]
    )
    region = regions.table.iloc[0]
    rows = (middles > region["start"]) & (middles < region["end"])
    partners = regions.partners.query("region == 1").drop_duplicates("change")
    assert len(partners) == 2
    for partner in partners.itertuples():
        sign = 1 if partner.change == "closer" else -1
        columns = (middles > partner.start) & (middles < partner.end)
        assert sign * ratio[np.ix_(rows, columns)].mean() > 0.2
        near = (places * 1e6 > partner.start) & (places * 1e6 < partner.end)
        assert sign * np.nanmean((second - first)[near]) > 0.2


def test_structures_without_maps_get_their_track_and_the_whole_move_in_view(planted):
    figure = relocus.plot_region(planted, "chr7:30000-31000")
    assert set(panels(figure)) == {"relocalization", "structure"}
    assert_fit_for_print(figure)
    axes = panels(figure)["structure"]
    before, after = (beads.get_offsets()[0] for beads in axes.collections[-2:])
    radii = float(axes.texts[-1].get_text().split()[0])
    per_radius = np.ptp(axes.lines[-1].get_xdata()) / radii
    moved = np.hypot(*(after - before)) / per_radius
    assert moved == pytest.approx(planted.relocalization.max(), rel=0.15)


def test_a_tight_crop_keeps_the_words_beside_their_plots(planted):
    figure = relocus.plot_region(planted, "chr7:30000-31000")
    title, axes = figure.texts[0], figure.axes[0]
    offsets = []

    def note(_):
        offsets.append(title.get_transform().transform((0, 0)) - axes.bbox.p0)

    figure.canvas.mpl_connect("draw_event", note)
    figure.savefig(BytesIO(), format="svg", bbox_inches="tight")
    assert len(offsets) == 2  # it is measured, and then drawn on the smaller page
    assert offsets[0] == pytest.approx(offsets[1])


def test_a_result_that_tested_boxes_has_a_figure_that_claims_no_interval(earlier):
    words = " ".join(text.get_text() for text in relocus.plot_region(earlier, 1).texts)
    assert f"Effect {earlier.table['effect'].iloc[0]:.2f} (q" in words
    assert "interval" not in words


def test_a_gene_is_found_by_its_name_and_set_in_bold(annotated):
    name = annotated.pair.genes["name"].iloc[40]
    genes = panels(relocus.plot_region(annotated, name.lower()))["genes"]
    assert [text.get_text() for text in genes.texts if text.get_weight() == "bold"] == [name]


@pytest.mark.parametrize(("place", "options"), [("chrS", {"blocks": 100}), ("chrS:9-14Mb", {})])
def test_blocks_and_windows_show_their_own_maps(maps, place, options):
    pair = relocus.reconstruct(*maps, place, exponent=0.33, similarity=0.05, **options)
    left, right = panels(relocus.plot_region(pair, "chrS:10-11Mb"))["ratio"].get_xlim()
    assert [left, right] == pytest.approx([pair.starts[0] / 1e6, pair.ends[-1] / 1e6], abs=0.8)


@pytest.mark.parametrize(
    ("where", "says"),
    [
        (99, "no region 99: the result has 2 regions"),
        (0, "no region 0"),
        (1.5, "a region's number, a gene's name"),
        ("chrS", "whole chromosome"),
        ("ADAMTS1", "add a gene list"),
    ],
)
def test_what_cannot_be_drawn_is_refused(regions, where, says):
    with pytest.raises(relocus.InputError, match=says):
        relocus.plot_region(regions, where)


def test_the_fish_maps_hold_the_distances_that_gave_the_scale(fit):
    _, (imaged, *models) = probe_distances(fit.pair, fit.agreement)
    apart = np.linalg.norm(fit.agreement.traces[:, 0] - fit.agreement.traces[:, 5], axis=1)
    assert imaged[5, 0] == pytest.approx(np.nanmean(apart))
    for model in models:
        assert np.nansum(imaged * model) / np.square(model).sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["hostile", "two_ranges"])
def test_odd_results_have_a_figure_too(request, name):
    """Most tests write their reports without figures, so odd results get theirs here."""
    svg = figure_bytes(relocus.plot_region(request.getfixturevalue(name), 1), "svg")
    assert "Region 1" in "".join(ElementTree.fromstring(svg).itertext())
