"""How quickly the workspace answers."""

import time
from itertools import cycle

import napari
import numpy as np
from measure import duration, fresh, scratch, sized
from qtpy.QtCore import QEventLoop, QTimer
from results import saved

import relocus
from relocus.scene import actions
from relocus.widgets.job import Job

_QUIET = 0.5  # seconds without work, after which an action has ended


def _annotated(name):
    """A saved result with a mark, a track, and a gene every two bins."""
    result = relocus.load(saved(name))
    rng = np.random.default_rng(0)
    bins = result.loci[["chrom", "start", "end"]]
    mark = tuple(bins.assign(value=rng.gamma(1, size=len(bins))) for _ in "ab")
    genes = bins[::2].assign(name=[f"G{k}" for k in range(0, len(bins), 2)])
    result = relocus.annotate(result, marks={"mark": mark}, tracks=mark[0], genes=genes)
    return relocus.save(result, scratch("annotated.relocus"))


class Window:
    def __init__(self, maps=(), clock=time.perf_counter):
        self.clock = clock
        self.viewer = napari.Viewer()
        self.viewer.window.set_geometry(0, 0, 1440, 900)
        self.bar = actions.open_workspace(self.viewer, maps)

    def pauses(self, action):
        """Those of the event loop, from ``action`` until its work and its drawing are done."""
        loop = QEventLoop()
        beat = QTimer()
        ticks = [time.perf_counter()]
        readings = [self.clock()]
        window = self.bar.window()
        last_busy = 1

        def tick():
            nonlocal last_busy
            ticks.append(time.perf_counter())
            readings.append(self.clock())
            working = any(job.running for job in window.findChildren(Job))
            if working or self.bar.session.is_drawing or ticks[-1] - ticks[-2] > 0.05:
                last_busy = len(ticks) - 1
            elif ticks[-1] - ticks[last_busy] > _QUIET:
                loop.quit()

        beat.timeout.connect(tick)
        beat.start(10)
        QTimer.singleShot(0, action)
        loop.exec()
        beat.stop()
        return np.diff(readings[: last_busy + 1])

    def longest_pause(self, action):
        return self.pauses(action).max()

    def median_call(self, action):
        """Of ``action`` itself, which updates the layers and every dock but draws nothing."""
        seconds = []

        def timed():
            start = time.perf_counter()
            action()
            seconds.append(time.perf_counter() - start)

        for _ in range(sized(3, 1)):
            self.longest_pause(timed)
        return np.median(seconds)


def _column(path):
    window = Window()
    bar = window.bar
    viewer = window.viewer
    controls = window.bar.controls
    window.longest_pause(bool)
    pauses = {"Open a saved result": window.longest_pause(lambda: bar.open(path))}
    view = bar.view
    rng = np.random.default_rng(0)
    end = view.pair.ends[-1]
    colours = cycle(["position", "mark", "relocalization"])
    calls = {
        "Select a range": lambda: view.select(f"{rng.integers(end // 2)}-{end // 2 + 10**6}"),
        "Select a gene": lambda: view.select(f"G{2 * rng.integers(50)}"),
        "Select the next region": view.next_region,
        "Recolour": lambda: setattr(view, "colour", next(colours)),
    }
    times = {f"{name}, without drawing": window.median_call(call) for name, call in calls.items()}
    other = relocus.rotate(view.pair, "random")

    def replace():
        with bar.paced():
            relocus.show(other, viewer)

    clicks = {
        "Select and fly": bar.navigator.next.click,
        "Morph": lambda: controls.morph.setValue(40),
        "Side by side": controls.switches["side_by_side"].click,
        "Back to one panel": controls.switches["side_by_side"].click,
        "Arrows": controls.switches["arrows"].click,
        "Recolour and draw": lambda: controls.colour.textActivated.emit("position"),
        "Beads": controls.switches["tube"].click,
        "Back to the smooth chain": controls.switches["tube"].click,
        **{f"Open {name}": bar.steps[name].click for name in actions.STEPS[2:]},
        "Show a new result": replace,
    }
    pauses |= {name: window.longest_pause(action) for name, action in clicks.items()}
    viewer.close()
    steps = [pauses.pop(f"Open {name}") for name in actions.STEPS[2:]]
    return times | pauses | {"Open a step's widget (the slowest)": max(steps)}


def workspace():
    names = {"chr3": "chr3", "genome": "23 chromosomes", "fine": "One of 25,000 loci"}
    columns = [fresh(_column, _annotated(name))[0] for name in sized(names, ["fine"])]
    rows = [[action, *(duration(each[action]) for each in columns)] for action in columns[0]]
    return ["Action", *names.values()], rows
