import re

import h5py
import numpy as np
import pytest
import specimens as make
from specimens import FAULTS, SIZE

from relocus.scene.actions import EXPORT, RECONSTRUCT, WORKSPACE, open_panel
from relocus.scene.files import map_reader


@pytest.fixture
def folder(tmp_path):
    return make.awkward_folder(tmp_path)


def test_a_fault_is_named_with_its_file(viewer, counts, folder, qtbot, finish):
    panel = open_panel(viewer, RECONSTRUCT)
    small = counts[:40, :40]
    a = make.cool(folder, small, name="a.cool")
    for name, (write, words) in FAULTS.items():
        (folder / name).mkdir()
        panel.map_a.paths = [a]
        panel.map_b.paths = [b := write(folder / name, small)]
        said = finish(panel)
        assert str(b) in said
        assert re.search(words, said.replace(str(b), "")), said
    assert not viewer.layers
    # Dropped files that are sound, but do not say where they lie.
    for path in make.dump(folder, small), make.dense(folder, small, name="b.txt.gz"):
        assert viewer.open(path, plugin=None) == []
    qtbot.waitUntil(lambda: "does not say which chromosome" in panel.checks.text())
    panel.region.native.setCurrentText("chrS")
    assert "The two maps are identical." in finish(panel)
    assert not panel.view.pair.relocalization.any()


def test_dropped_structures_open_and_replace_no_file_unasked(viewer, pair, folder, qtbot, finish):
    rows = [
        (f"S({model})", start, *point)
        for model, points in zip(("mat", "pat"), pair.coordinates, strict=True)
        for start, point in zip(pair.starts, points, strict=True)
    ]
    path = make.write(folder / "cell.3dg.txt", rows)
    for _ in "ab":
        viewer.open(path, plugin=None)  # as a drop does: whichever reader takes it
    panel = open_panel(viewer, RECONSTRUCT)
    qtbot.waitUntil(lambda: panel.models[1].native.currentText() == "pat")
    assert panel.for_structures.isVisible()
    panel.align.value = False
    assert "taken as aligned" in finish(panel)
    assert "models=('mat', 'pat'), align=False" in panel.code.toPlainText()
    np.testing.assert_allclose(panel.view.pair.coordinates, pair.coordinates, atol=1e-9)
    export = open_panel(viewer, EXPORT)
    mine = make.write(folder / "regions.bed", ["m"])
    export.folder.paths = [folder]
    assert export.overwrite.text.lower() in finish(export)
    export.folder.paths = [mine / "inside"]
    assert f"{mine} is not a writable folder" in finish(export)
    assert mine.read_text() == "m\n"
    bar = open_panel(viewer, WORKSPACE)
    for path, words in make.bad_results(folder).items():
        bar.open(path)
        qtbot.waitUntil(lambda: not bar.opening.running)
        assert f"{path} {words}" in bar.message.text()


def test_other_text_is_left_to_other_readers(counts, folder):
    assert map_reader(str(make.multimds(folder, counts[:20, :20])))
    for name, row in ("genes.bed", ("chr1", 0, SIZE, "A1")), ("notes.txt", ("some", "words")):
        assert map_reader(str(make.write(folder / name, [row] * 3))) is None
    with h5py.File(folder / "image.h5", "w") as file:
        file["image"] = counts
    assert map_reader(str(folder / "image.h5")) is None
