"""The Nucleus widget, from a sheet to a chromosome's fine comparison. Nothing is mocked."""

from pathlib import Path

import numpy as np
import pytest
from genomes import write_sheet
from PIL import Image

import relocus
from relocus.scene import actions
from relocus.scene.session import session_of
from relocus.simulate.nucleus import INWARD, OUTWARD


@pytest.mark.painted
def test_a_nucleus_is_built_explored_checked_saved_and_entered(
    viewer, finish, settle, qtbot, planted_nucleus, tmp_path
):
    session = session_of(viewer)
    bar = actions.open_workspace(viewer)
    bar.steps[actions.NUCLEUS].click()
    panel = actions.opened(viewer, actions.NUCLEUS)
    assert "Choose a sample sheet" in finish(panel)
    panel.sheet.paths = [write_sheet(tmp_path, planted_nucleus.maps())]
    panel.resolution.value = "fine"
    panel.run_button.click()
    assert "fine" in panel.message.text()
    assert not panel.job.running
    panel.resolution.value = ""
    panel.settings.fields["fits"].value = 2
    finish(panel)
    view = session.shown
    assert set(view.result.regions["chrom"]) == {INWARD.chrom, OUTWARD.chrom}
    assert "1 region moved inward and 1 outward" in panel.verdict.text()

    # The table, the tracks, the map and the bar share the selection.
    qtbot.waitUntil(lambda: actions.opened(viewer, actions.GENOME) is not None)
    genome = actions.opened(viewer, actions.GENOME)
    panel.tables.rows.selectRow(1)
    settle()
    assert view.region == 2
    assert np.ptp(genome.marked[0].spans) == len(view.selection.loci)
    assert bar.message.text().startswith("Region 2")
    assert len(genome.map.levels[0]) >= len(view.result.bins)
    genome.map.box.clicked.emit(100, 10)
    assert view.chromosomes == ("chrS1", "chrS2")
    assert panel.tables.kind == "pair"
    bar.navigator.whole.click()

    track = planted_nucleus.bins.table.assign(value=planted_nucleus.radial[0])
    track.to_csv(tmp_path / "lamin.bedGraph", sep="\t", header=False, index=False)
    panel.tracks.paths = [tmp_path / "lamin.bedGraph"]
    panel.check_button.click()
    settle()
    assert session.shown is view
    assert view.colour == "lamin"
    assert float(panel.tables.rows.item(0, 2).text()) > 0.8

    export = actions.open_panel(viewer, actions.EXPORT)
    export.save_result(tmp_path / "seen.relocus")
    settle()
    assert relocus.load(tmp_path / "seen.relocus").look.colour == "lamin"
    picture = Image.open(view.save_picture(tmp_path / "nucleus.png", 300))
    assert len(picture.getcolors(10**6)) > 1000

    place = np.mean(genome.axis.around([INWARD.chrom]))
    (tmp_path / "genome0.cool").rename(tmp_path / "moved")
    genome.box.entered.emit(place, 0)
    assert "these are gone" in panel.message.text()
    (tmp_path / "moved").rename(tmp_path / "genome0.cool")
    genome.box.entered.emit(place, 0)
    settle()
    assert session.current.pair.chrom == INWARD.chrom
    assert session.current.pair.labels == view.result.conditions
    assert view in session.views
    assert not view.layers()

    # A nucleus that is opened fills in the form.
    panel.sheet.paths = []
    viewer.open(tmp_path / "seen.relocus", plugin="relocus")
    settle()
    assert session.shown.colour == "lamin"
    assert [Path(path).name for path in panel.maps.paths] == ["genome0.cool", "genome1.cool"]
    assert panel.call().options == {"resolution": "2 Mb", "fits": 2}
