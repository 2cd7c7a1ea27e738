"""From a region to where it went, its figure and its tables."""

import pandas as pd
import pytest
from qtpy.QtTest import QTest

import relocus
from relocus.scene import actions
from relocus.widgets.measure import typed_names


def column(table, index):
    return [table.item(row, index).text() for row in range(table.rowCount())]


def test_a_region_leads_to_its_partners_its_measure_and_its_figure(
    viewer, annotated, qtbot, settle, finish, tmp_path
):
    view = relocus.show(annotated, viewer)
    panel = actions.open_panel(viewer, actions.FIND_REGIONS)
    card = panel.card
    view.region = 2
    row = annotated.table.iloc[1]
    assert column(panel.table, 2) == list(annotated.table["direction"])
    assert card.sentence.text() == f"Region 2. {row['description']}"
    assert list(card.split.points.data["x"]) == list(row[["along", "across", "outward"]])
    card.partners.selectRow(0)
    partner = annotated.partners.query("region == 2").iloc[0]
    marked = actions.opened(viewer, actions.CONTACTS).partner[0].spans * 1e6
    assert list(marked[0]) == pytest.approx([partner["start"], partner["end"]])
    card.probe_fold.button.click()
    settle()
    changes = annotated.probe_pairs.query("region == 2")["predicted_change"]
    assert column(card.probes, 3) == [f"{each:+z.2f}" for each in changes] != []

    measure = actions.open_panel(viewer, actions.MEASURE)
    measure.selection_button.click()
    settle()
    assert measure.measured["effect"].item() == pytest.approx(row["effect"])
    gene = annotated.pair.genes["name"].iloc[5]
    measure.names.value = f"{gene}, nobody"
    assert "Not measured: 1 row (nobody)" in finish(measure)
    pd.testing.assert_frame_equal(measure.measured, relocus.measure(annotated, [gene, "nobody"]))
    measure.save(tmp_path / "measure.tsv")
    settle()
    assert list(pd.read_table(tmp_path / "measure.tsv")["name"]) == [gene, "nobody"]

    view.select(gene)
    drawn = actions.open_panel(viewer, actions.FIGURE).figure
    qtbot.waitUntil(lambda: drawn.figure is not None, timeout=60_000)
    drawn.enlarge_button.click()
    assert QTest.qWaitForWindowExposed(drawn.large)
    assert drawn.large_page.height() > 0.9 * drawn.screen().availableSize().height()
    drawn.save(tmp_path / "gene.svg")
    settle()
    assert f">{gene}, chrS:" in (tmp_path / "gene.svg").read_text()


def test_gene_tables_and_categories_are_added_and_gathered(
    viewer, annotated, settle, finish, tmp_path
):
    first = annotated.table.iloc[0]
    genes = annotated.sites["genes"][0].split(",")
    changes = pd.DataFrame({"gene": genes, "log2FoldChange": range(-len(genes), 0)})
    changes.to_csv(tmp_path / "rna.csv", index=False)
    calls = annotated.intervals.query("region == 1").assign(region="theirs")
    calls.to_csv(tmp_path / "calls.bed", sep="\t", header=False, index=False)
    view = relocus.show(annotated, viewer)
    panel = actions.open_panel(viewer, actions.MARKS)
    panel.gene_tables.paths = [tmp_path / "rna.csv"]
    panel.categories.paths = [tmp_path / "calls.bed"]
    finish(panel)
    view.region = 1
    assert column(panel.tables.values, 0) == genes
    assert column(panel.tables.overlaps, 2) == [str(first["n_bins"])] * 2

    gather = actions.open_panel(viewer, actions.GATHER)
    gather.results.paths = [view.save(tmp_path / "x.relocus")]
    assert finish(gather) == f"1 chromosome. {annotated.verdict()}"


def test_typed_names_part_at_spaces_and_commas_but_not_inside_a_range():
    typed = "APP, chr21:28,000,000-29,000,000,MB chr22:1.5-2 Mb;HLA-A"
    names = ["APP", "chr21:28,000,000-29,000,000", "MB", "chr22:1.5-2 Mb", "HLA-A"]
    assert typed_names(typed) == names
