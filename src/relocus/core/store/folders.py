"""The folders that the commands write."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from relocus.api.fish import FishFit
from relocus.core.base.errors import ExistsError, InputError
from relocus.core.features.sites import mark_table, site_table
from relocus.core.store.archive import Result, save
from relocus.core.store.atomic import staged
from relocus.results.pair import Pair
from relocus.results.regions import COLUMNS, Regions, memberships, pairs_of

REPORT = "report.html"
FILES = (
    *("result.relocus", "loci.tsv", "regions.tsv", "sites.tsv", "marks.tsv", "summary.txt"),
    REPORT,
)
FISH_FILES = ("fish.relocus", "fish.json", "fish_probes.tsv", "fish.html")
PARTS = "unfinished"  # the folder from which a run resumes
_LOCK = ".relocus.lock"


def check_folder(folder: Path, names: tuple[str, ...] = FILES, *, overwrite: bool) -> None:
    """Refuse, before any work, a folder that cannot take the results."""
    if not overwrite and (present := [name for name in names if (folder / name).exists()]):
        raise ExistsError(folder, present[0])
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
        except (OSError, NotImplementedError):
            pass  # some network file systems have no locks
        try:
            yield
        finally:
            with suppress(OSError):
                (folder / _LOCK).unlink()


def write_folder(result: Pair | Regions, page: str, folder: Path) -> None:
    """All of `FILES`, the empty ones too, so that none is left over from an earlier result."""
    if isinstance(result, Regions):
        tables = result.loci, result.table, result.sites, result.mark_tests
    else:
        loci = result.loci.join(result.feature_table)
        held = memberships(result)
        tables = loci, pd.DataFrame(columns=list(COLUMNS)), site_table(held), mark_table(held)
    texts = [*map(tab_separated, tables), summary(result), page]
    _write(result, folder / FILES[0], dict(zip(FILES[1:], texts, strict=True)))


def write_fish(fit: FishFit, page: str, folder: Path) -> None:
    numbers = json.dumps(fit.agreement.as_json(fit.pair.labels), indent=2) + "\n"
    texts = numbers, tab_separated(fit.probes), page
    _write(fit, folder / FISH_FILES[0], dict(zip(FISH_FILES[1:], texts, strict=True)))


def _write(result: Result, path: Path, texts: Mapping[str, str]) -> None:
    with staged({path.with_name(name): text for name, text in texts.items()}):
        save(result, path)


def tab_separated(table: pd.DataFrame) -> str:
    # A spreadsheet would run a name that starts like a formula.
    formula = r"^([=+\-@])", r"'\1"
    texts = table.select_dtypes(exclude="number").replace(*formula, regex=True)
    safe = table.assign(**texts).set_axis(table.columns.str.replace(*formula, regex=True), axis=1)
    return safe.to_csv(sep="\t", index=False, float_format="%.8g", lineterminator="\n")


def summary(result: Pair | Regions) -> str:
    sections = [result.findings()] if isinstance(result, Regions) else []
    for pair in pairs_of(result):
        checks = [pair.origin.checks.summary(pair.labels)] if pair.origin else [pair.chrom]
        fish = pair.fish.findings(pair.labels) if pair.fish else []
        sections.append([*checks, *pair.findings(), *pair.compartment_findings(), *fish])
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"
