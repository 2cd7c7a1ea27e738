"""Print progress bars and results in the terminal."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table

from relocus.core.base import progress
from relocus.core.base.executors import running_on
from relocus.core.base.genome import format_longest, format_span, longest_stretches
from relocus.core.base.input_files import input_files
from relocus.core.model.region_tests import interval_spans
from relocus.core.store.folders import check_folder, claimed
from relocus.report.artefacts import set_aside_sentence
from relocus.report.effects import INTERVAL_NAME, format_interval, format_p, with_cores
from relocus.results.fish import FishFit
from relocus.results.fish_findings import FISH_HEADER, fish_rows
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study

_MOST_ROWS = 20
_MOST_REGIONS = 10
_MOST_DESCRIBED = 3
_MOST_SPANS = 3
_MOST_GENES = 4


def _console(*, stderr: bool = False) -> Console:
    # Names from users' files must never be taken for markup.
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: str) -> None:
    print(text, flush=True)  # a console of its own would write across a progress bar


def say_written(folder: Path, page: str) -> None:
    say(f"The results are in {folder.absolute()}\nThe report is {folder.absolute() / page}")


def say_how_to_view(folder: Path) -> None:
    say(f"Look at them with: relocus view {shlex.quote(str(folder))}")


@contextmanager
def working(
    folder: Path,
    names: Sequence[str],
    *,
    overwrite: bool,
    scheduler: str | None = None,
    sheet: object = None,
    updates: str = "",
) -> Iterator[progress.Progress]:
    """Claim a folder that can take ``names``, join any cluster, and yield a progress bar.

    Every file that the command line or the ``sheet`` names is an input, and so is not replaced.
    """
    inputs = input_files(click.get_current_context().params, sheet)
    check = partial(
        check_folder, folder, names, inputs=inputs, overwrite=overwrite, updates=updates
    )
    with claimed(folder, check), running_on(scheduler), progress_bar() as report:
        yield report


@contextmanager
def progress_bar() -> Iterator[progress.Progress]:
    console = _console(stderr=True)
    one_line = Column(no_wrap=True, ratio=1)
    step = TextColumn("{task.description}", markup=False, table_column=one_line)
    columns = BarColumn(16), TaskProgressColumn(), TimeElapsedColumn(), step
    with Progress(
        *columns,
        console=console,
        transient=True,
        expand=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    ) as bars:
        task = bars.add_task("Opening the files", total=1)
        yield lambda done, message: bars.update(task, completed=done, description=message)


def print_regions(regions: Regions | Study) -> None:
    if isinstance(regions, Study):
        _print_study(regions)
        return
    for pair in regions.pairs:
        say(f"{pair.chrom}: {' '.join(pair.structure_findings())}")
    say("\n" + "\n".join(regions.findings()))
    if regions.searched[0].tests_loci:
        _print_moves(regions)
    else:
        _print_boxes(regions)
    print_descriptions(regions)


def _print_study(study: Study) -> None:
    """Give the findings, and the strongest regions of the first test that has any."""
    if len(study.frames) <= _MOST_DESCRIBED:
        for k, frame in enumerate(study.frames):
            say(f"{frame.bins.chrom}: {' '.join(study.structure_findings(k))}")
    else:
        say("\n".join([*set_aside_sentence(study.artefacts), "summary.txt describes each fit."]))
    say("\n" + "\n".join(study.findings()))
    if study.table.empty:
        return
    name = study.table["contrast"].iloc[0]
    table = study.table[study.table["contrast"] == name]
    rows = [
        (
            *(row["region"], _longest(row["chrom"], row["intervals"]), f"{row['effect']:.2f}"),
            *(format_p(row["q"]), f"{row['from']} to {row['to']}"),
            row["timing"] or row["direction"],
        )
        for row in table.to_dict("records")
    ]
    say(f"\nThe regions of {name}, with their effect in radii:")
    header = "", "Where", "Effect", "q", "From", "Timing" if study.is_time_course else "Direction"
    print_table(header, rows, "regions.tsv", most_rows=_MOST_REGIONS)


def _longest(chrom: str, intervals: str) -> str:
    longest, *others = longest_stretches(interval_spans(intervals))
    return f"{chrom}:{format_span(*longest)}{f' +{len(others)}' if others else ''}"


def print_descriptions(regions: Regions) -> None:
    for row in regions.table.head(_MOST_DESCRIBED).itertuples():
        say(f"Region {row.region}: {row.description}")


def _print_boxes(regions: Regions) -> None:
    rows = [
        (
            *(row.region, _where(row), row.n_bins, f"{row.effect:.2f}"),
            *(format_p(row.p), format_p(row.q), row.compartment, row.flags),
        )
        for row in regions.table.itertuples()
    ]
    header = "Region", "Where", "Bins", "Effect", "p", "q", "Compartment", "Flags"
    print_table(header, rows, "regions.tsv")


def _print_moves(regions: Regions) -> None:
    """List the strongest regions of a test of loci, each on one line of 80 columns."""
    rows = [
        (
            *(row.region, f"{row.chrom}:{format_longest(interval_spans(row.intervals))}"),
            row.direction.replace("toward", "to"),
            *(f"{row.effect:.2f}", format_interval(row.effect_low, row.effect_high)),
            *(format_p(row.q), f"{row.stability:.0%}", f"{row.core_bound:.2f}"),
        )
        for row in with_cores(regions).itertuples()
    ]
    header = "", "Where", "Went", "Effect", "Interval", "q", "Stable", "Core"
    print_table(header, rows, "regions.tsv", most_rows=_MOST_REGIONS)
    if rows:
        say(f"Effect and its {INTERVAL_NAME} are in radii. Core: the least that its core moved.")
    for row in regions.table.head(_MOST_REGIONS).query("flags != ''").itertuples():
        say(f"Region {row.region} is flagged: {row.flags}.")


def print_sites(result: Pair | Regions) -> None:
    rows = []
    for row in result.sites.itertuples():
        genes = row.genes.split(",")
        listed = ", ".join(genes[:_MOST_GENES])
        if len(genes) > _MOST_GENES:
            listed += f" and {len(genes) - _MOST_GENES} more"
        rows.append((f"{row.kind} {row.number}", _where(row), row.found_by, listed))
    print_table(("Site", "Where", "Found by", "Genes"), rows, "sites.tsv")
    if not rows:
        say("There are no regions and no peaks.")


def print_marks(result: Pair | Regions) -> None:
    rows = [
        (f"{row.kind} {row.number}", row.mark, f"{row.change:+.2f}", f"{row.p:.2g}", f"{row.q:.2g}")
        for row in result.mark_tests.dropna(subset="p").sort_values("p").itertuples()
    ]
    print_table(("Site", "Mark", "Change in rank", "p", "q"), rows, "marks.tsv")


def print_overlaps(result: Pair | Regions) -> None:
    """List the loci of all regions together in each category."""
    together = result.overlaps[result.overlaps["region"].isna()].dropna(subset="p")
    rows = [
        (row.track, row.category, row.observed, f"{row.expected:.1f}", f"{row.q:.2g}")
        for row in together.itertuples()
    ]
    print_table(("Track", "Category", "Loci in regions", "Expected", "q"), rows, "overlaps.tsv")


def print_fish(fit: FishFit) -> None:
    say("\n".join(fit.findings()))
    print_table(list(FISH_HEADER), fish_rows(fit.agreement, fit.pair.labels), "fish.json")


def _where(row: Any) -> str:
    spans = longest_stretches(interval_spans(row.intervals))
    longest = sorted(spans[:_MOST_SPANS])
    more = f" and {len(spans) - len(longest)} more" if len(spans) > _MOST_SPANS else ""
    return f"{row.chrom}:{', '.join(format_span(*span) for span in longest)}{more}"


def print_table(
    header: Sequence[str], rows: Sequence[Sequence], file: str, most_rows: int = _MOST_ROWS
) -> None:
    columns = (Column(name, overflow="fold") for name in header)  # a cut place would be another
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=0)
    for row in rows[:most_rows]:
        table.add_row(*map(str, row))
    if rows:
        _console().print(table)
    if len(rows) > most_rows:
        say(f"The other {len(rows) - most_rows} are in {file}.")
