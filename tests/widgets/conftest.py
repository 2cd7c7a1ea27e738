import pytest
from qtpy.QtCore import QThreadPool

from relocus.scene.session import session_of
from relocus.widgets.job import Job

PATIENCE = 120_000  # milliseconds; the first run compiles the kernels


@pytest.fixture
def cache_home(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def viewer(make_napari_viewer, cache_home, monkeypatch, request):
    if not request.node.get_closest_marker("painted"):  # in software, that is 40% of a test's time
        monkeypatch.setattr("vispy.scene.canvas.SceneCanvas.on_draw", lambda *_: None)
    viewer = make_napari_viewer(show=True)
    # Runs resume from the user's cache. It moves only now, as napari keeps its icons there too.
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_home))
    viewer.window.set_geometry(0, 0, 1440, 900)
    yield viewer
    QThreadPool.globalInstance().waitForDone()


@pytest.fixture
def settle(viewer, qtbot):
    """Wait until no job is running and every layer is drawn."""

    def is_idle():
        if QThreadPool.globalInstance().activeThreadCount():
            qtbot.wait(40)  # looking for jobs more often would slow them
        window = viewer.window.file_menu.parent()
        busy = any(job.running for job in window.findChildren(Job))
        return (
            not (busy or session_of(viewer).is_drawing) and window.centralWidget().updatesEnabled()
        )

    return lambda: qtbot.waitUntil(is_idle, timeout=PATIENCE)


@pytest.fixture
def finish(qtbot, settle):
    def run(panel):
        panel.run_button.click()
        if panel.job.running:
            settle()
        return panel.message.text()

    return run
