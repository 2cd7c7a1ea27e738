"""The Cohort dock widget, unmocked, on the simulated cohort."""

import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.core.settings import Correction, DiffTesting, QtlTesting
from relocus.scene import actions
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
    first = panel.figures.picture.pixmap().toImage()
    panel.figures.choice.textActivated.emit("Decay with distance")
    settle()
    assert panel.figures.picture.pixmap().toImage() != first
    assert not panel.horizontalScrollBar().isVisible()


def test_differential_contacts_become_links_on_the_groups(viewer, panel, finish, settle):
    contacts = actions.open_panel(viewer, actions.CONTACTS)
    panel.task.value = "Differential contacts"
    finish(panel)
    links = relocus.cohort.diff(sample_cohort()).links
    pd.testing.assert_frame_equal(panel.found.links, links)
    panel.link.click()
    settle()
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
    panel.tasks["Contact QTLs"].covariates.value = "height"
    assert "no column 'height'" in finish(panel)
    panel.tasks["Contact QTLs"].covariates.value = "condition"
    finish(panel)
    pd.testing.assert_frame_equal(panel.found.hits, replay(panel)["found"].hits)
    assert panel.hits.item(0, 1).text() == panel.found.hits["variant"][0]


@pytest.mark.parametrize("settings", [Correction, DiffTesting, QtlTesting])
def test_forms_hold_the_defaults_and_presets(qtbot, settings):
    form = SettingsFields(settings)
    assert form.options() == {}
    form.preset.value = "published"
    assert form.options() == {"preset": "published"}
