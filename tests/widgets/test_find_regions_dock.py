from io import StringIO

import numpy as np
import pandas as pd
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

import relocus
from relocus.scene import actions


def rows_of(table):
    names = [table.horizontalHeaderItem(k).text() for k in range(table.columnCount())]
    return [
        {name: table.item(row, k).text() for k, name in enumerate(names)}
        for row in range(table.rowCount())
    ]


def test_the_dock_shows_what_each_kind_of_result_knows(
    viewer, many_regions, inverted, earlier, settle
):
    panel = actions.open_panel(viewer, actions.FIND_REGIONS)
    view = relocus.show(many_regions, viewer)
    settle()
    last = many_regions.table.iloc[9]
    bound = many_regions.boxes.set_index("region").loc[10, "bound"]
    row = rows_of(panel.table)[9]
    assert row["Effect"] == f"{last['effect']:.2f}"
    assert row["Interval"] == f"{last['effect_low']:.2f}-{last['effect_high']:.2f}"
    assert (row["q"], row["Went"]) == ("<1e-15", last["direction"])
    assert not panel.table.horizontalScrollBar().isVisible()
    assert panel.artefacts.isHidden()
    panel.table.selectRow(9)
    settle()
    assert "called again in 100%" in panel.details.text()
    assert f"at least {bound:.2f}" in panel.details.text()
    ((_, lines, _),) = panel.nulls.plots
    assert set(lines.xData) == {many_regions.loci["score"][view.membership == 10].max()}

    control = Qt.KeyboardModifier.ControlModifier
    for key, rows in (None, [9]), (Qt.Key.Key_A, slice(None)):
        for pressed in filter(None, (key, Qt.Key.Key_C)):
            QTest.keyClick(panel.table, pressed, control)
        pasted = pd.read_table(StringIO(QApplication.clipboard().text()))
        assert set(many_regions.table) < set(pasted)
        np.testing.assert_allclose(pasted["effect"], many_regions.table["effect"].iloc[rows])
    assert view.region == 10

    view = relocus.show(inverted, viewer)
    settle()
    assert "1 inversion" in panel.findings.text()
    assert rows_of(panel.artefacts)[0]["Where"] == "chrS:22-27 Mb"
    panel.artefacts.selectRow(0)
    settle()
    np.testing.assert_array_equal(view.pair.bins[view.selection.loci], np.arange(220, 270))

    relocus.show(earlier, viewer)
    settle()
    row = rows_of(panel.table)[0]
    assert row["Ratio"] == f"{earlier.table['ratio_to_noise'].iloc[0]:.1f}"
    assert "Interval" not in row
