import inspect
import re
import tomllib

import click
import pytest
import stand_ins
from examples import PAGES, ROOT, examples_of, run_all, runnable

import relocus
from relocus.cli import main
from relocus.core.settings import (
    Correction,
    DiffTesting,
    QtlTesting,
    Reconstruction,
    Search,
    Wavelet,
)

WITH_VIEWER = [page for page in PAGES if any(each.needs_viewer for each in runnable(page))]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return stand_ins.write(tmp_path_factory.mktemp("stand_ins"))


@pytest.fixture(autouse=True)
def _no_event_loop(monkeypatch):
    """``view`` and ``demo`` would wait for their window to close. tests/cli opens that window."""
    monkeypatch.setattr("relocus.cli.commands.why_no_window", lambda: None)
    monkeypatch.setattr("relocus.scene.actions.run_window", lambda *_: None)


@pytest.mark.parametrize("page", [p for p in PAGES if runnable(p) and p not in WITH_VIEWER])
def test_a_pages_examples_run(page, files, tmp_path):
    run_all(runnable(page), files, tmp_path)


@pytest.mark.parametrize("page", WITH_VIEWER)
def test_a_pages_examples_run_in_a_viewer(page, files, tmp_path, make_napari_viewer):
    viewer = make_napari_viewer(show=True)
    run_all(runnable(page), files, tmp_path)
    assert viewer.layers


@pytest.mark.parametrize(
    ("language", "code"), [("sh", "relocus export out"), ("sh", "make"), ("python", "assert 0")]
)
def test_a_broken_example_fails_unless_it_is_excused(language, code, files, tmp_path):
    block = f"```{language}\n{code}\n```\n"
    (page := tmp_path / "page.md").write_text(f"{block}\n<!-- not run: why -->\n{block}")
    assert [each.is_excused for each in examples_of(page)] == [False, True]
    with pytest.raises(AssertionError):
        run_all(runnable(page), files, tmp_path)


def command_lines(command, line="relocus"):
    if not isinstance(command, click.Group):
        return [f"{line} "]
    context = click.Context(command)
    return [
        each
        for name in command.list_commands(context)
        for each in command_lines(command.get_command(context, name), f"{line} {name}")
    ]


def test_every_command_and_function_has_an_example():
    """scripts/check_install.py --manual relies on this to try them all without napari."""
    code = "".join(each.code for page in PAGES for each in runnable(page)).replace("\n", " ")
    calls = [
        f"{module.__name__.rpartition('.')[2]}.{name}("
        for module in (relocus, relocus.cohort, relocus.core)
        for name, _ in inspect.getmembers(module, inspect.isfunction)
        if name in getattr(module, "__all__", [name])
    ]
    assert len(calls) > 20
    assert [each for each in command_lines(main) + calls if each not in code] == []


def test_the_methods_list_every_default_that_is_not_the_published_one():
    def shown(value):
        if isinstance(value, bool):
            return "on" if value else "off"
        return f"`{value}`" if isinstance(value, str) else f"{value:g}"

    due = {
        (name, shown(getattr(kind(), name)), shown(published))
        for kind in (Reconstruction, Search, Wavelet, Correction, DiffTesting, QtlTesting)
        for name, published in kind.from_preset("published").changes("default").items()
    }
    page = (ROOT / "docs/methods.md").read_text("utf-8")
    section = page.partition("## Where the defaults differ")[2]
    assert set(re.findall(r"^\| `(\w+)`[^|]* \| (\S+) \| (\S+) \| \w.* \|$", section, re.M)) == due


def test_the_version_is_the_same_everywhere():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.search(r"^## (\d.+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1] == version
