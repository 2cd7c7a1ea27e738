"""From launch to an answer. Its own imports are light, as they count in what it times."""

import time
from statistics import median

from measure import command, duration, fresh, python, scratch, sized

_NAPARI = "import napari; napari.Viewer().screenshot(flash=False)"


def _plugin_alone():
    """What napari does for a plugin at its start."""
    from npe2 import PluginManager, PluginManifest

    PluginManifest.from_distribution("napari")  # npe2's own first use is not the plugin's
    manager = PluginManager()
    start = time.perf_counter()
    manager.register(PluginManifest.from_distribution("relocus"))
    return time.perf_counter() - start


def _demo_on_screen(folder):
    """The time of day at which the demo's window has drawn its result."""
    import napari

    from relocus.cli import main

    drawn = []

    def first_frame():
        from qtpy.QtWidgets import QApplication

        QApplication.processEvents()
        assert len(napari.current_viewer().layers)
        napari.current_viewer().screenshot(flash=False)
        drawn.append(time.time())

    napari.run = first_frame
    main(["demo", "-o", folder], standalone_mode=False)
    return drawn[0]


def _demo(name, **environment):
    start = time.time()
    drawn, usage = fresh(_demo_on_screen, scratch(name), **environment)
    return usage._replace(seconds=drawn - start)


def start_up():
    def repeated(run, count=3):
        usages = [run() for _ in range(sized(count, 1))]
        return usages[-1]._replace(seconds=median(each.seconds for each in usages))

    kernels = {"NUMBA_CACHE_DIR": str(scratch("kernels"))}
    nothing = {"NUMBA_CACHE_DIR": str(scratch("again")), "PYTHONPYCACHEPREFIX": str(scratch("pyc"))}
    without = {"NAPARI_PLUGINS_DISABLED_PLUGINS": '["relocus"]'}
    windowless = "demo", "--no-window", "-o", scratch("demo")
    python("-c", f"import relocus.cli, relocus.widgets.workspace; {_NAPARI}")  # writes bytecode
    usages = {
        "`relocus --help`": repeated(lambda: command("--help"), 5),
        "napari to its first frame, with Relocus disabled": repeated(
            lambda: python("-c", _NAPARI, **without)
        ),
        "napari to its first frame, with Relocus": repeated(lambda: python("-c", _NAPARI)),
        "`relocus demo` to its result on screen, first run": _demo("first", **kernels),
        "The same, with no bytecode either": _demo("bare", **nothing),
        "The same, later runs": _demo("later", **kernels),
        "`relocus demo --no-window`, later runs": command(*windowless, **kernels),
    }
    rows = [[name, duration(u.seconds), f"{u.gigabytes:.2f} GB"] for name, u in usages.items()]
    rows.insert(
        3, ["Of that, reading and registering the plugin", duration(fresh(_plugin_alone)[0]), ""]
    )
    return ["From launch", "Time", "Peak memory"], rows
