import subprocess
import sys

GUI = {"napari", "qtpy", "PySide6", "PyQt6", "magicgui", "vispy", "pyqtgraph", "superqt"}


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*{{name.partition('.')[0] for name in sys.modules}})"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_no_core_module_loads_a_gui():
    loaded = loaded_by(
        "import importlib, pkgutil, relocus.core as core\n"
        "for found in pkgutil.walk_packages(core.__path__, 'relocus.core.'):\n"
        "    importlib.import_module(found.name)"
    )
    assert "numba" in loaded
    assert not loaded & GUI


def test_the_package_and_its_command_load_nothing_heavy():
    assert not loaded_by("import relocus, relocus.cli") & (
        GUI | {"numpy", "numba", "pandas", "h5py"}
    )


def test_a_cohort_waits_for_matplotlib_only_when_it_draws():
    assert "matplotlib" not in loaded_by("import relocus.cohort")
