from dataclasses import replace

import pandas as pd
from altered import with_structures

import relocus
from relocus import cohort


def test_results_show_as_short_tables_in_which_names_stay_text(many_regions, fit):
    pair = with_structures(many_regions.pair, conditions=("<script>", "b"))
    frame = replace(pair.frame, tests=many_regions.searched)
    genes = pd.DataFrame({"chrom": ["chr1"], "start": 0, "end": 10**7, "name": "<script>gene"})
    regions = relocus.annotate(many_regions.with_frames([frame]), genes=genes)
    traced = relocus.FishFit(with_structures(fit.pair, conditions=pair.labels), 0)
    for result, n_rows in (regions, 10), (pair, 10), (traced, 3):
        page = result._repr_html_()
        assert page.count("<tr>") == n_rows
        assert "&lt;script&gt;" in page
        assert "<script" not in page


def test_a_cohorts_results_show_as_tables(sample_sheet):
    found = cohort.diff(sample_sheet, regions="chrS:0-4Mb")
    assert found.title in found._repr_html_()
    assert "<th>decay_slope</th>" in found.corrected._repr_html_()
    assert "Mean R²" in cohort.diagnose(found.corrected)._repr_html_()
