"""The Python and shell examples of every Markdown page, and how they are run.

Each block runs in a fresh folder of `stand_ins`, and a page's Python blocks share their names.
A block that cannot run has ``<!-- not run: REASON -->`` on the line before it.

Run as a script, this needs neither pytest nor napari, and leaves out what opens a window.
"""

import re
import shlex
import shutil
import tempfile
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import stand_ins
from click.testing import CliRunner
from markdown_it import MarkdownIt

import relocus
from relocus.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted(
    page.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/**/*.md", "sample_data/*.md")
    for page in ROOT.glob(pattern)
)
PYTHON = ("python", "py")
SHELL = ("sh", "bash", "shell", "console")


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    code: str
    is_excused: bool

    @property
    def needs_viewer(self):
        return "relocus.show(" in self.code

    def commands(self):
        """The words of each command, without any [--optional PART]."""
        lines = re.sub(r" \[-[^]]*\]", "", self.code.replace("\\\n", " ")).splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def examples_of(page):
    tokens = MarkdownIt().parse((ROOT / page).read_text("utf-8"))
    return [
        Example(page, token.map[0] + 1, token.info, token.content, _is_excuse(tokens[k - 1]))
        for k, token in enumerate(tokens)
        if token.type == "fence" and token.info in PYTHON + SHELL
    ]


def _is_excuse(token):
    return bool(re.fullmatch(r"<!-- not run: \w.* -->\n", token.content))


def runnable(page):
    return [example for example in examples_of(page) if not example.is_excused]


def run_all(examples, files, scratch, *, windows=True):
    names = {"relocus": relocus}
    for example in examples:
        folder = shutil.copytree(files, Path(tempfile.mkdtemp(dir=scratch)), dirs_exist_ok=True)
        if re.match(r"(?!relocus \w+ out ).* -o out\b", example.code):  # it makes its own
            shutil.rmtree(folder / stand_ins.RESULT)
        with chdir(folder), redirect_stdout(StringIO()):
            if example.language in SHELL:
                _run_commands(example, windows)
            elif windows or not example.needs_viewer:
                exec(
                    compile("\n" * example.line + example.code, ROOT / example.page, "exec"), names
                )


def _run_commands(example, windows):
    for program, *words in example.commands():
        where = f"{example.page}:{example.line}: {shlex.join([program, *words])}"
        assert program == "relocus", f"{where}\nPut <!-- not run: REASON --> before this block."
        if windows or words[0] != "view":
            outcome = CliRunner().invoke(main, words, catch_exceptions=False)
            assert outcome.exit_code == 0, f"{where}\n{outcome.output}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        files = stand_ins.write(Path(scratch) / "files")
        for page in PAGES:
            run_all(runnable(page), files, scratch, windows=False)
    print(f"The examples of {sum(bool(runnable(page)) for page in PAGES)} pages ran.")
