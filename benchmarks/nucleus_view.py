"""Rewrite the picture and the table of the window in docs/nucleus.md, in about two minutes.

scripts/on-screen python benchmarks/nucleus_view.py [RESULT]

RESULT is the saved nucleus of the three cell lines at 1 Mb. Without it, that is built first.
"""

import gc
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import duration
from nucleus import MAPS, PAGE
from pages import DOCS, publish
from workspace import Window

import relocus
from relocus.scene import actions

LINES = {"GM12878": "GM12878 at 1 Mb", "IMR90": "HindIII", "HMEC": "HMEC at 1 Mb"}
TURNS = 9


def measured(path):
    window = Window(clock=time.thread_time)
    bar, camera = window.bar, window.viewer.scene.camera
    window.longest_pause(bool)
    gc.freeze()  # as `relocus view` does
    pauses = {"Open a saved nucleus": window.longest_pause(lambda: bar.open(path))}
    view, controls = bar.session.shown, bar.nucleus_controls
    genome = actions.opened(window.viewer, actions.GENOME)
    print(f"The canvas has {np.prod(window.viewer.canvas.size) / (1440 * 900):.0%} of the window.")

    def choose(name, text):
        return window.longest_pause(lambda: controls.choices[name].textActivated.emit(text))

    def turn():
        angles = camera.angles
        steps = (lambda: setattr(camera, "angles", np.add(camera.angles, 3)),) * TURNS
        seconds = np.median([window.pauses(step).sum() for step in steps])
        camera.angles = angles
        return seconds

    pauses["Turn the territories: one whole frame"] = turn()
    pauses["Select a range"] = window.longest_pause(lambda: genome.box.brushed.emit(100, 140))
    pauses["Go to a region, for the first time"] = window.longest_pause(bar.navigator.next.click)
    pauses["Go to the next region"] = window.longest_pause(bar.navigator.next.click)
    pauses["Show all"] = window.longest_pause(bar.navigator.whole.click)
    pauses["Move the cut"] = window.longest_pause(lambda: controls.cut.setValue(18))
    pauses["Another condition"] = choose("condition", "HMEC")
    pauses["Another fit"] = choose("arrangement", "fit 2")
    pauses["Recolour"] = choose("colour", "by radius")
    pauses["Tubes"] = choose("style", "tubes")
    pauses["Turn the tubes: one whole frame"] = turn()
    pauses["Moves"] = choose("style", "moves")
    view.change(style="territories", colour="chromosome", arrangement=1, cut=1)
    pauses["Side by side"] = window.longest_pause(controls.side_by_side.click)
    pauses["Turn side by side: one whole frame"] = turn()
    window.longest_pause(bool)
    bar.window().grab().save(str(DOCS / "images/nucleus_view.png"))
    window.viewer.close()
    return [[action, duration(seconds)] for action, seconds in pauses.items()]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(*sys.argv[1:] or (folder, "nucleus.relocus"))
        if not sys.argv[1:]:
            relocus.save(relocus.nucleus({name: MAPS[key] for name, key in LINES.items()}), path)
        publish(PAGE, "window", ["Action", "Longest pause"], measured(path))
