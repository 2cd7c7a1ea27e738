"""Walk through docs/tutorial.md by mouse and keyboard, and save its pictures. Needs ../shared.

QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1440x900x24" python scripts/tutorial.py [FOLDER]
"""

import os
import sys
import tempfile
from pathlib import Path

import napari
import numpy as np
from PIL import Image, ImageQt
from qtpy.QtCore import QEventLoop, QPoint, Qt, QTimer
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

    def choose(self, table, row):
        cell = table.visualItemRect(table.item(row, 0)).center()
        QTest.mouseClick(table.viewport(), LEFT, pos=cell)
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

    marks = walk.step(actions.MARKS)
    walk.type(marks.genes.line.native, tracks / "hg19.RefSeq.sorted.bed.gz")
    walk.type(marks.name.native, "H3K27ac")
    walk.type(marks.sides[0].line.native, tracks / "E017-H3K27ac.narrowPeak.gz")
    walk.type(marks.sides[1].line.native, next(tracks.glob("*Gm12878H3k27ac*")))
    walk.click(marks.run_button)
    walk.type(bar.navigator.search, "ADAMTS1")
    walk.keep("gene")

    regions = walk.step(actions.FIND_REGIONS)
    bar.controls.colour.textActivated.emit("direction")
    walk.press(Qt.Key.Key_Escape)
    walk.choose(regions.table, 0)
    assert bar.view.region == 1
    walk.choose(regions.card.partners, 0)
    walk.keep("evidence")
    print(regions.verdict.text(), regions.card.sentence.text(), regions.details.text(), sep="\n")
    actions.open_panel(walk.viewer, actions.TRACKS)

    measure = walk.step(actions.MEASURE)
    walk.type(measure.names.native, "ADAMTS1 SAMSN1 COL6A1 RUNX1 APP")
    walk.choose(measure.table, 0)
    walk.keep("measure")
    print(measure.measured[["name", "effect", "q", "direction"]])

    fish = walk.step(actions.FISH)
    walk.type(fish.traces.line.native, "fish/wang2016_IMR90_chr21_traces.csv")
    walk.click(fish.run_button)
    walk.keep("fish")
    print(fish.verdict.text())

    walk.press(Qt.Key.Key_Escape)
    walk.press(Qt.Key.Key_N)
    figure = walk.step(actions.FIGURE).figure
    walk.click(figure.enlarge_button)
    walk.keep("figure", np.asarray(ImageQt.fromqpixmap(figure.large.grab())))
    figure.large.close()
    figure.save(scratch / "region_1.pdf")

    export = walk.step(actions.EXPORT)
    os.chdir(scratch)
    walk.viewer.theme = "light"
    walk.click(bar.navigator.whole)
    walk.type(export.folder.line.native, "paper")
    walk.click(export.run_button)
    print(export.message.text())
    assert Path("region_1.pdf").is_file()
    assert Path("paper/supplement.xlsx").is_file()
    export.message.say(export.message.text().replace(f"{scratch}{os.sep}", ""))  # a temporary name
    walk.keep("export")
    os.chdir(ROOT)
    walk.viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(
            Path(sys.argv[1]).absolute() if sys.argv[1:] else ROOT / "docs/images", Path(temporary)
        )
