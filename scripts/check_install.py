"""Build the packages, install Relocus in a fresh venv outside the checkout, and use it there.

Without the gui extra, it runs the demo, and sees that every library that is imported is installed.
With the extra, it opens the demo, so it needs a screen: see scripts/on-screen. uv must be on PATH.
"""

import argparse
import ast
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Only what was installed may be imported.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
OF_EXTRAS = {"cloudpickle", "dask", "distributed", "napari", "qtpy"}

DEMO_ON_SCREEN = """
import napari, napari.qt, numpy
from relocus.cli import main

def check_window():
    viewer = napari.current_viewer()
    napari.qt.get_qapp().processEvents()
    colours = numpy.unique(viewer.screenshot(flash=False).reshape(-1, 4), axis=0)
    assert len(colours) > 200 and viewer.window.dock_widgets, len(colours)
    print(f"The window shows {len(viewer.layers)} layers.")
    viewer.close()

napari.run = check_window
main(["demo"])
"""


def run(*command: str | Path, folder: Path = ROOT, says: str = "", fails: bool = False) -> str:
    ended = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, errors="replace"
    )
    said = ended.stdout + ended.stderr
    if bool(ended.returncode) != fails or says not in said:
        sys.exit(f"{said}\nUnexpected outcome of: {' '.join(map(str, command))}")
    return ended.stdout


def build(folder: Path) -> Path:
    """Build the source package, and from it the wheel. Both may hold only files that git tracks."""
    run("uv", "build", "--python", sys.executable, "--out-dir", folder)
    (source,) = folder.glob("*.tar.gz")
    (wheel,) = folder.glob("*.whl")
    tracked = set(run("git", "ls-files").splitlines())
    with tarfile.open(source) as archive:
        stray = {name.partition("/")[2] for name in archive.getnames()} - tracked - {"PKG-INFO"}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    due = {name.removeprefix("src/") for name in tracked if name.startswith("src/")}
    due |= {f"relocus/{name}" for name in tracked if name.startswith("sample_data/")}
    if wrong := stray | (packed ^ (due - {"relocus/sample_data/generate.py"})):
        sys.exit(f"Stray in a package, or missing from the wheel: {', '.join(sorted(wrong))}")
    print(f"Built {source.name}, and from it {wheel.name}.")
    return wheel


def libraries_without_gui() -> set[str]:
    """Name all that is imported outside the viewer's code, also within functions."""
    package = ROOT / "src" / "relocus"
    found = set()
    for path in package.rglob("*.py"):
        if path.relative_to(package).parts[0] not in ("scene", "widgets"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import):
                    found |= {each.name for each in node.names}
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    found.add(node.module)
    return {name.partition(".")[0] for name in found} - OF_EXTRAS - sys.stdlib_module_names


def check(url: str, folder: Path, *, pip: bool, manual: bool) -> None:
    venv = folder / "venv"
    programs = venv / ("Scripts" if os.name == "nt" else "bin")
    python = programs / "python"
    relocus = programs / "relocus"
    venv_options = [] if pip else ["--without-pip"]
    run(sys.executable, "-m", "venv", *venv_options, venv)
    install = (python, "-m", "pip", "install") if pip else ("uv", "pip", "install", "-p", venv)

    run(*install, f"relocus @ {url}", folder=folder)
    run(relocus, "demo", folder=folder, says="No window was opened: napari or Qt is not installed")
    run(relocus, "view", folder=folder, says='pip install ".[gui]"', fails=True)
    show = "from relocus import *; show(None)"
    run(python, "-c", show, folder=folder, says="relocus.show needs napari", fails=True)
    run(python, "-c", f"import {', '.join(libraries_without_gui())}", folder=folder)
    if manual:
        print("Without gui:", run(python, ROOT / "tests" / "examples.py", folder=folder), end="")

    run(*install, f"relocus[gui] @ {url}", folder=folder)
    said = run(python, "-c", DEMO_ON_SCREEN, folder=folder, says="The window shows")
    print("With gui:", said.splitlines()[-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install the last commit, not a wheel")
    parser.add_argument("--pip", action="store_true", help="install with pip, not uv")
    parser.add_argument("--manual", action="store_true", help="run the manual's examples too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.git:
            clone = ROOT.as_uri().replace("file://", "git+file://localhost")
            url = f"{clone}@{run('git', 'rev-parse', 'HEAD').strip()}"
        else:
            url = build(Path(name) / "dist").as_uri()
        check(url, Path(name), pip=options.pip, manual=options.manual)
