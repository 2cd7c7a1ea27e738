"""The folders that the commands write: their files' names, their lock, and their tables."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from relocus.core.base.errors import ExistsError, InputError
from relocus.core.base.input_files import Files

REPORT = "report.html"
FILES = (
    *("result.relocus", "loci.tsv", "regions.tsv", "region_intervals.tsv", "partners.tsv"),
    *("sites.tsv", "marks.tsv", "overlaps.tsv", "artefacts.tsv", "masked_bins.tsv"),
    *("left_out.tsv", "summary.txt", "summary.json", REPORT),
)
STUDY_FILES = ("structures.tsv", "paths.tsv", "path_groups.tsv", "sample_distances.tsv")  # as well
FISH_FILES = ("fish.relocus", "fish.json", "fish_probes.tsv", "fish_left_out.tsv", "fish.html")
NUCLEUS_TABLES = (
    *("structures", "loci", "regions", "boxes", "territories", "chromosomes", "chromosome_pairs"),
    *("hubs", "checks", "libraries", "artefacts", "masked_bins", "left_out"),
)
NUCLEUS_FILES = (FILES[0], *(f"{name}.tsv" for name in NUCLEUS_TABLES), "summary.txt", REPORT)
PARTS = "unfinished"  # the folder from which a run resumes
_LOCK = ".relocus.lock"


def among(paths: Iterable[Path], files: Iterable[Path]) -> list[Path]:
    """List the ``paths`` that lead to one of ``files``, by any link or spelling."""
    identities = set(map(_identity, files)) - {None}
    return [path for path in paths if _identity(path) in identities]


def _identity(path: Path) -> object:
    try:
        real = path.resolve()  # new/../out leads nowhere until the run has made new
        status = real.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else real  # some drives number no file


def check_not_inputs(paths: Iterable[Path], inputs: Files) -> None:
    if found := among(paths, inputs):
        raise InputError(f"{found[0]} is an input, and would be replaced. Use another folder.")


def check_folder(
    folder: Path, names: Sequence[str], *, inputs: Files, overwrite: bool, updates: str = ""
) -> None:
    """Refuse, before any work, a folder that cannot take the results.

    No input may be among ``names``, except the one result that a follow-up ``updates``.
    """
    check_not_inputs((folder / name for name in names if name != updates), inputs)
    present = [name for name in names if _identity(folder / name)]
    if present and not overwrite:
        raise ExistsError(folder, present[0])
    if folders := [name for name in present if (folder / name).is_dir()]:
        raise InputError(f"Cannot write {folder / folders[0]}: it is a folder.")
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder.")


@contextmanager
def claimed(folder: Path, check: Callable[[], None]) -> Iterator[None]:
    """Keep other runs out of a folder that passes ``check``. If nothing is put there, none is left.

    The system releases the lock of a process that is killed.
    """
    check()
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        with _locked(folder):
            check()  # another run may have ended just now
            yield
    finally:
        with suppress(OSError):
            for each in made:
                each.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / _LOCK, timeout=0))
        except Timeout:
            raise InputError(
                f"Another run is writing to {folder}. Wait for it, or use another folder."
            ) from None
        except OSError, NotImplementedError:
            pass  # some network file systems have no locks
        try:
            yield
        finally:
            with suppress(OSError):
                (folder / _LOCK).unlink()


def tab_separated(table: pd.DataFrame) -> str:
    # A spreadsheet would run a name that starts like a formula.
    formula = r"^([=+\-@])", r"'\1"
    texts = table.select_dtypes(exclude="number").replace(*formula, regex=True)
    safe = table.assign(**texts).set_axis(table.columns.str.replace(*formula, regex=True), axis=1)
    return safe.to_csv(sep="\t", index=False, float_format="%.8g", lineterminator="\n")
