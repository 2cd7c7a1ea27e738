from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from browser import numbers_of

import relocus
from relocus.core.model.annotations import Track
from relocus.report.comparison import report_html
from relocus.report.figures import track_figure
from relocus.report.lanes import Lane, place_texts
from relocus.report.sections import sections_of
from relocus.report.style import figure_bytes, styled
from relocus.report.track_panel import track_panel


def panel_of(result):
    return track_panel(sections_of(result)[0])


def with_genes(pair, rows):
    genes = pd.DataFrame(rows, columns=["start", "end", "name"]).assign(chrom=pair.chrom)
    return relocus.Pair.of(pair.frame.annotated(genes=genes.astype({"start": int, "end": int})))


def test_a_pair_that_was_not_searched_claims_no_noise_and_no_regions(planted):
    (lane,) = panel_of(planted).lanes
    assert (lane.bands, lane.shadings) == ((), ())


@pytest.mark.parametrize("name", ["regions", "many_regions"])
def test_the_effect_reaches_its_threshold_at_the_called_loci_only(name, request):
    found = request.getfixturevalue(name)
    lane = panel_of(found).lanes[0]
    effect, threshold, _ = (curve.values for curve in lane.curves)
    (interval,) = lane.bands
    expected = found.loci[["effect", "effect_low", "effect_high"]].T
    np.testing.assert_array_equal([effect, interval.low, interval.high], expected)
    np.testing.assert_array_equal(effect >= threshold, found.loci["q"] <= found.settings.max_q)


def test_a_test_of_boxes_has_its_noise_band(earlier):
    lane = panel_of(earlier).lanes[0]
    assert len(lane.curves) == 1
    np.testing.assert_array_equal(lane.bands[0].high, 2 * earlier.searched[0].noise)


def test_the_strongest_regions_are_numbered_once_and_the_others_are_faint(many_regions):
    strong, weak = panel_of(many_regions).lanes[0].shadings
    assert [span.text for span in strong.spans if span.text] == [*"123456"]
    assert [span.site for span in strong.spans].count("region 1") == 2
    assert {span.site for span in weak.spans} == {f"region {k}" for k in range(7, 11)}
    assert weak.opacity < strong.opacity / 2


def test_an_artefact_is_hatched_and_has_no_effect(inverted):
    panel = panel_of(inverted)
    (shading,) = panel.lanes[0].shadings
    assert shading.is_hatched
    assert [(x.start, x.end, x.text) for x in shading.spans] == [(22e6, 27e6, "inversion in B")]
    effect = panel.lanes[0].curves[0].values
    assert np.isnan(effect[(panel.starts >= 22e6) & (panel.ends <= 27e6)]).all()
    assert np.isfinite(effect[panel.ends < 20e6]).all()


def test_a_searched_track_has_a_lane(pair):
    found = relocus.find_regions(pair, track="compartment_a", resamples=20, rotations=0)
    panel = panel_of(found)
    assert [lane.name for lane in panel.lanes] == ["relocalization", "score", "compartment"]
    np.testing.assert_array_equal(panel.lane("score").curves[0].values, found.loci["score"])


def test_the_regions_of_a_searched_track_are_called_hotspots(regions):
    (section,) = sections_of(regions)
    section = replace(section, searched=replace(section.searched, track="gc"))
    assert [each.label for each in track_panel(section).lanes[0].shadings] == ["Hotspots"]


def test_overlapping_transcripts_are_one_gene_and_the_longest_comes_first(planted):
    rows = [(6000, 8000, "A"), (7000, 9000, "A"), (30000, 31000, "A"), (10000, 19000, "B")]
    genes = panel_of(with_genes(planted, rows)).lane("genes").genes
    assert [(gene.start, gene.end, gene.text) for gene in genes] == [
        (10000, 19000, "B"),
        (6000, 9000, "A"),
        (30000, 31000, "A"),
    ]


@pytest.mark.parametrize("rows", [[], [(0, 10, "outside")]])
def test_a_chromosome_without_genes_in_view_is_drawn(planted, rows):
    (section,) = sections_of(with_genes(planted, rows))
    with styled():
        svg = figure_bytes(track_figure(section), "svg")
    assert b"Genes" in svg
    assert b"outside" not in svg


def test_the_page_keeps_a_track_of_tiny_values_and_its_unknowns(planted):
    values = np.linspace(1e-7, 2e-7, 40)
    values[3] = np.nan
    pair = relocus.Pair.of(planted.frame.annotated(tracks=(Track("tiny", (), values[None]),)))
    (curve,) = numbers_of(report_html(pair))[0]["panel"]["lanes"][1]["curves"]
    assert curve["values"][3] is None
    assert curve["values"][4:38] == pytest.approx(values[4:38], rel=1e-3)


def test_ticks_are_round_and_inside_the_limits():
    lane = Lane("x", "X", (-0.07, 0.62), height=2.6)
    assert lane.ticks == [0, 0.2, 0.4, 0.6]
    assert replace(lane, has_scale=False).ticks == []


def test_texts_take_the_first_free_row_and_stay_inside():
    extents = [(-2, 2), (3, 6), (2, 5), (8, 12)]
    assert list(place_texts(extents, (0, 10), n_rows=2)) == [(0, 0, 0), (1, 1, 3), (3, 0, 6)]
