"""Walk through docs/tutorial.md by mouse and keyboard, and save its pictures. Needs ../shared.

QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1440x900x24" python scripts/tutorial.py [FOLDER]
"""

import os
import sys
import tempfile
from pathlib import Path

import imageio.v3 as iio
import napari
from PIL import Image
from qtpy.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from qtpy.QtTest import QTest

from relocus.scene import actions
from relocus.widgets.job import Job

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
LEFT = Qt.MouseButton.LeftButton


class Walk:
    def __init__(self, folder):
        self.folder = folder
        self.viewer = napari.Viewer(title="Relocus")
        self.viewer.window.set_geometry(0, 0, 1440, 900)
        (plugin,) = (a for a in self.viewer.window.plugins_menu.actions() if a.text() == "relocus")
        next(a for a in plugin.menu().actions() if a.text().startswith("Relocus")).trigger()
        self.bar = self.dock(actions.WORKSPACE)
        self.bar.window().activateWindow()
        self.settle()

    def dock(self, name):
        return actions.opened(self.viewer, name)

    def settle(self):
        """Wait until nothing has been at work for most of a second."""
        loop = QEventLoop()
        quiet = 0
        while quiet < 8:
            QTimer.singleShot(100, loop.quit)
            loop.exec()
            busy = any(job.running for job in self.bar.window().findChildren(Job))
            quiet = 0 if busy or self.bar.session.is_drawing else quiet + 1

    def click(self, widget):
        QTest.mouseClick(widget, LEFT, pos=QPoint(10, widget.height() // 2))
        self.settle()

    def step(self, name):
        self.click(self.bar.steps[name])
        return self.dock(name)

    def type(self, line, text):
        line.setFocus()
        line.selectAll()
        QTest.keyClicks(line, str(text))
        QTest.keyClick(line, Qt.Key.Key_Return)
        self.settle()

    def press(self, key):
        QTest.keyClick(self.bar.window().windowHandle(), key)
        self.settle()

    def brush(self, start, end):
        tracks = self.dock(actions.TRACKS)
        first, last = (
            tracks.sheet.mapFromScene(tracks.box.mapViewToScene(QPointF(x, 0.1)))
            for x in (start, end)
        )
        QTest.mousePress(tracks.sheet.viewport(), LEFT, pos=first)
        for point in (first + last) / 2, last:
            QTest.qWait(30)
            QTest.mouseMove(tracks.sheet.viewport(), point)
        QTest.mouseRelease(tracks.sheet.viewport(), LEFT, pos=last)
        self.settle()

    def keep(self, name, pixels=None):
        if pixels is None:
            pixels = self.viewer.screenshot(canvas_only=False, flash=False)
        few_colours = (
            Image.fromarray(pixels).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
        )
        few_colours.save(self.folder / f"{name}.png", optimize=True)


def main(folder, scratch):
    os.chdir(DATA)
    walk = Walk(folder)
    tracks = Path("tracks")
    maps = walk.dock(actions.RECONSTRUCT)
    bar = walk.bar
    walk.type(maps.map_a.line.native, "hic/IMR90.cool")
    walk.type(maps.map_b.line.native, "hic/GM12878.cool")
    walk.type(maps.region.native.lineEdit(), "chr21")
    walk.click(maps.run_button)
    walk.keep("structures")
    walk.click(maps.next_button)
    walk.keep("regions")

    rotate = walk.step(actions.ROTATE)
    walk.type(rotate.orient.line.native, tracks / "hg19.cg.20k.txt")
    walk.click(rotate.run_button)
    marks = walk.step(actions.MARKS)
    walk.type(marks.genes.line.native, tracks / "hg19.RefSeq.sorted.bed.gz")
    walk.type(marks.name.native, "H3K27ac")
    walk.type(marks.sides[0].line.native, tracks / "E017-H3K27ac.narrowPeak.gz")
    walk.type(marks.sides[1].line.native, next(tracks.glob("*Gm12878H3k27ac*")))
    walk.click(marks.run_button)
    walk.type(bar.navigator.search, "COL6A1")
    walk.keep("gene")

    walk.step(actions.FIND_REGIONS)
    bar.controls.colour.textActivated.emit("relocalization")
    walk.press(Qt.Key.Key_N)
    assert bar.view.region == 1
    walk.keep("evidence")
    walk.press(Qt.Key.Key_Escape)
    walk.brush(36.1, 37.2)
    print(bar.message.text())

    fish = walk.step(actions.FISH)
    walk.type(fish.traces.line.native, "fish/wang2016_IMR90_chr21_traces.csv")
    walk.click(fish.run_button)
    walk.keep("fish")

    export = walk.step(actions.EXPORT)
    walk.press(Qt.Key.Key_Escape)
    walk.viewer.theme = "light"
    walk.click(bar.controls.switches["side_by_side"])
    walk.keep("export")
    walk.type(export.folder.line.native, scratch)
    walk.click(export.run_button)
    print(export.message.text())
    export.save_picture(scratch / "figure.png")
    walk.settle()
    print("The picture is", iio.imread(scratch / "figure.png").shape)
    walk.viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(
            Path(sys.argv[1]).absolute() if sys.argv[1:] else ROOT / "docs/images", Path(temporary)
        )
