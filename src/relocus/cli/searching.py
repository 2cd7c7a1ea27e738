"""The commands that find regions share these steps: resuming, writing, and the exit status."""

from collections.abc import Callable
from pathlib import Path

import click

import relocus
from relocus.core.base.progress import Progress

_REPEAT = "To try only what failed again, repeat the command with --overwrite."


class _IncompleteError(click.ClickException):
    exit_code = 3


def search_into[Found: (relocus.Regions, relocus.Study)](
    output: Path, work: Callable[..., Found], progress: Progress, *, overwrite: bool
) -> Found:
    """Run ``work`` so that it resumes from the output folder, and write its result there."""
    from relocus.cli.terminal import say
    from relocus.core.store.folders import PARTS
    from relocus.core.store.parts import remove_parts
    from relocus.report.folders import write_folder

    regions = work(resume=output / PARTS, keep_parts=True, progress=progress, announce=say)
    progress(1, "Writing the results")
    write_folder(regions, output, overwrite=overwrite)
    if not regions.failed:
        remove_parts(output / PARTS)
    return regions


def print_found(regions: relocus.Regions | relocus.Study, output: Path) -> None:
    from relocus.cli.terminal import print_regions, say_written
    from relocus.core.store.folders import REPORT

    print_regions(regions)
    say_written(output, REPORT)


def conclude(regions: relocus.Regions | relocus.Study, output: Path, remedy: str = _REPEAT) -> None:
    """Say how to go on, and end with status 3 if a chromosome failed."""
    from relocus.cli.terminal import say_how_to_view

    say_how_to_view(output)
    if regions.failed:
        raise _IncompleteError(f"The results lack {', '.join(regions.failed)}. {remedy}")
