"""All chromosomes, from the Reconstruct widget."""

import sys
import time

import numpy as np
import pytest
import specimens as make
from qtpy.QtCore import QThreadPool

import relocus
from relocus.core.base import threads
from relocus.core.base.digests import digest
from relocus.core.pipeline import driver
from relocus.scene.actions import RECONSTRUCT, open_panel
from relocus.simulate.chromosomes import RESOLUTION, moved, polymer, smooth_field

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME"
)


def test_a_cancelled_genome_resumes(
    viewer, two_chromosomes, qtbot, finish, cache_home, monkeypatch
):
    monkeypatch.setattr(threads, "CORES", 1)
    searched = []
    search = driver.run_tests

    def search_or_wait(frame, settings, seed, progress, *others):
        searched.append(frame.bins.chrom)
        while searched == ["chr1", "chr2"]:  # until it is cancelled
            progress(0, "Waiting")
            time.sleep(0.02)
        return search(frame, settings, seed, progress, *others)

    monkeypatch.setattr(driver, "run_tests", search_or_wait)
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
    assert not list(cache_home.rglob("part-*"))
    names = {"relocus": relocus}
    exec(panel.code.toPlainText().splitlines()[0], names)
    assert digest(names["regions"]) == digest(panel.view.regions)


def test_all_chromosomes_of_structures_made_elsewhere(
    viewer, qtbot, finish, rng, tmp_path, cache_home
):
    planted = np.arange(60, 75)
    rows_a = []
    rows_b = []
    for chrom in "chr1", "chr2":
        a, _ = polymer(200, rng)
        b = a + 0.03 * smooth_field(len(a), 1, rng)
        if chrom == "chr2":
            b = moved(b, planted, np.array([0, 0.6, 0]))
        rows_a += [(chrom, k * RESOLUTION, *point) for k, point in enumerate(a)]
        rows_b += [(chrom, k * RESOLUTION, *point) for k, point in enumerate(b)]
    panel = open_panel(viewer, RECONSTRUCT)
    panel.map_a.paths = [make.write(tmp_path / "a.3dg", rows_a)]
    panel.map_b.paths = [make.write(tmp_path / "b.3dg", rows_b)]
    qtbot.waitUntil(lambda: "All chromosomes" in panel.region.choices, timeout=120_000)
    panel.region.value = "All chromosomes"
    assert finish(panel).startswith("2 chromosomes. ")
    view = panel.view
    assert [pair.chrom for pair in view.pairs] == ["chr1", "chr2"]
    assert view.pair.chrom == "chr2"
    found = np.flatnonzero(view.membership == 1)
    assert len(np.intersect1d(found, planted)) / len(np.union1d(found, planted)) > 0.7
    code = panel.code.toPlainText()
    assert "relocus.compare_structures(" in code
    assert str(cache_home) in code
