"""All chromosomes, from the Reconstruct widget."""

import sys
import time

import pytest
from qtpy.QtCore import QThreadPool

import relocus
from relocus.core.base import threads
from relocus.core.base.digests import digest
from relocus.core.pipeline import driver
from relocus.scene.actions import RECONSTRUCT, open_panel


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME")
def test_a_cancelled_genome_resumes(viewer, two_chromosomes, qtbot, finish, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(threads, "CORES", 1)
    searched = []
    search = driver.find_boxes

    def search_or_wait(frame, settings, seed, progress, track):
        searched.append(frame.bins.chrom)
        while searched == ["chr1", "chr2"]:  # until it is cancelled
            progress(0, "Waiting")
            time.sleep(0.02)
        return search(frame, settings, seed, progress, track)

    monkeypatch.setattr(driver, "find_boxes", search_or_wait)
    panel = open_panel(viewer, RECONSTRUCT)
    panel.map_a.paths = two_chromosomes[:1]
    panel.map_b.paths = two_chromosomes[1:]
    qtbot.waitUntil(lambda: panel.region.native.currentText() == "chr1", timeout=120_000)
    panel.region.value = "All chromosomes"
    panel.run_button.click()
    qtbot.waitUntil(lambda: "chr2: Waiting" in panel.message.text(), timeout=120_000)
    assert panel.message.text().startswith("1 of 3 done")
    panel.cancel_button.click()
    assert QThreadPool.globalInstance().waitForDone(120_000)
    assert finish(panel).startswith("2 chromosomes. ")
    assert searched == ["chr1", "chr2", "chr2"]
    assert "no contacts in chr3" in panel.left_out.text()
    assert not list(tmp_path.rglob("part-*"))
    names = {"relocus": relocus}
    exec(panel.code.toPlainText().splitlines()[0], names)
    assert digest(names["regions"]) == digest(panel.view.regions)
