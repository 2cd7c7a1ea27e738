"""The Cohort dock widget, unmocked, on the simulated cohort."""

import numpy as np
import pandas as pd
import pytest
from qtpy.QtCore import QPoint

import relocus
from relocus.core.settings import Correction, DiffTesting, QtlTesting
from relocus.report.palette import BATCHES
from relocus.scene import actions
from relocus.simulate.cohort import Effects, make_design, simulate_cohort
from relocus.simulate.sample import sample_cohort
from relocus.widgets.forms import SettingsFields


@pytest.fixture
def panel(viewer, qtbot):
    panel = actions.open_panel(viewer, actions.COHORT)
    panel.try_sample.click()
    qtbot.waitUntil(lambda: "24 samples of 12 individuals" in panel.design.text())
    return panel


def replay(panel):
    names = {"relocus": relocus}
    exec(panel.code.toPlainText(), names)
    return names


def test_correcting_shows_the_diagnosis_and_writes_the_maps(panel, tmp_path, finish, settle):
    panel.folder.paths = [tmp_path]
    panel.overwrite.value = True
    assert str(tmp_path) in finish(panel)
    assert len(list(tmp_path.glob("*.cool"))) == 24
    assert panel.verdict.text() == replay(panel)["diagnosis"].findings()[0]
    assert float(panel.measures.item(0, 1).text()) > 2 * float(panel.measures.item(0, 2).text())
    stage = panel.stage
    assert stage.geometry().contains(stage.window().centralWidget().geometry())
    picture = stage.picture
    first = picture.pixmap().toImage()
    for k in 0, 23:  # a sample is named where its mark is drawn, in its batch's colour
        x, y = picture.places[k].round().astype(int).tolist()
        assert picture.text_at(QPoint(x, y)).startswith(["sim01_1\n", "sim12_2\n"][k > 0])
        assert picture.grab().toImage().pixelColor(x, y).name() in BATCHES[:2]
    assert picture.text_at(QPoint(1, 1)) == ""
    stage.turn_to("decay")
    settle()
    assert picture.pixmap().toImage() != first
    stage.leave.click()
    assert not stage.isVisible()
    panel.to_figures.click()
    assert stage.isVisible()
    panel.parent().hide()
    assert not stage.isVisible()
    assert not panel.horizontalScrollBar().isVisible()


@pytest.mark.slow
def test_differential_contacts_become_links_on_the_groups(viewer, panel, finish, settle):
    contacts = actions.open_panel(viewer, actions.CONTACTS)
    panel.task.value = "Differential contacts"
    finish(panel)
    links = relocus.cohort.diff(sample_cohort()).links
    pd.testing.assert_frame_equal(panel.found.links, links)
    assert panel.stage.isVisible()
    panel.link.click()
    settle()
    assert not panel.stage.isVisible()
    view = panel.view
    assert len(view.regions.table) == 1
    ends = np.searchsorted(view.pair.starts, links[["start1", "start2"]].head(5))
    view.change(tube=False, side_by_side=True)
    for layer, structure in zip(view.layers("links"), view.pair.coordinates, strict=True):
        np.testing.assert_allclose(layer.data[:5].cumsum(axis=1), 100 * structure[ends], atol=1e-3)
        is_red = layer.edge_color[:, 0] > layer.edge_color[:, 2]
        assert is_red.tolist() == (links["effect"] > 0).head(len(is_red)).tolist()
    np.testing.assert_allclose(contacts.links.getData()[1], links["start1"] / 1e6 + 0.05)
    panel.hits.selectRow(1)
    assert view.selection.loci.tolist() == ends[1].tolist()


def test_qtls_and_mistakes(panel, finish):
    panel.task.value = "Contact QTLs"
    hidden = panel.tasks["Contact QTLs"].hidden
    hidden.value = 10
    assert "No degrees of freedom" in finish(panel)
    hidden.value = 0
    finish(panel)
    pd.testing.assert_frame_equal(panel.found.hits, replay(panel)["found"].hits)
    assert panel.hits.item(0, 1).text() == panel.found.hits["variant"][0]


def test_lists_hidden_groups_and_a_call_on_another_chromosome(viewer, write_sheet, finish, settle):
    design = make_design(((2, 2), (2, 2)), 1)
    effects = Effects(
        batch_cells=0.3, batch_move=0, condition_cells=4, condition_effect=1.5, qtls=0
    )
    made = [simulate_cohort(design, effects, bins=60, depth=1e6, seed=k).maps for k in (0, 1)]
    maps = [{"chr1": one, "chr2": other} for one, other in zip(*made, strict=True)]
    treatment = design["condition"].map({"A": "mock", "B": "drug"})
    columns = {"batch": "one", "treatment": treatment, "kit": design["batch"], "note": "same"}
    panel = actions.open_panel(viewer, actions.COHORT)
    panel.sheet.paths = [write_sheet(maps, **columns)]
    panel.task.value = "Differential contacts"
    finish(panel)
    task = panel.tasks["Differential contacts"]
    assert task.groups.by.choices == ("treatment", "kit")
    assert task.groups.sides[1].choices == ("drug", "mock")
    assert "It follows the column kit" in panel.suspects.text()
    panel.adjust.click()
    settle()
    assert panel.found.terms == ("kit",)
    assert panel.adjust.isHidden()
    chroms = panel.found.links["chrom1"].tolist()
    panel.regions.value = chroms[0]
    panel.link.click()
    settle()
    assert panel.view.pair.chrom == chroms[0]
    other = next(k for k, chrom in enumerate(chroms) if chrom != chroms[0])
    for row in other, 0:  # the first has no structures yet, and the second is out of sight
        panel.hits.selectRow(row)
        settle()
        hit = panel.found.links.iloc[row]
        assert panel.view.pair.chrom == hit["chrom1"]
        assert panel.view.pair.starts[panel.view.selection.loci].tolist() == [
            hit["start1"],
            hit["start2"],
        ]


@pytest.mark.parametrize("settings", [Correction, DiffTesting, QtlTesting])
def test_forms_hold_the_defaults_and_presets(qtbot, settings):
    form = SettingsFields(settings)
    assert form.options() == {}
    form.preset.value = "published"
    assert form.options() == {"preset": "published"}
