"""The command that puts any number of conditions in one frame."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import relocus
from relocus.cli.options import (
    contrasts_flag,
    exclude_flag,
    given,
    memory_flag,
    orient_flag,
    output_flags,
    radial_flag,
    region_flag,
    scheduler_flag,
    seed_flag,
    setting_flags,
)
from relocus.cli.searching import conclude, print_found, search_into
from relocus.core.settings import Reconstruction, Search

# A study needs equalized maps, so that setting has no flag.
_BUILDING = [each.name for each in Reconstruction.options() if each.name != "equalize"]


@click.command()
@click.argument("samples", type=click.Path(path_type=Path))
@output_flags
@region_flag
@click.option("--resolution", help="Such as 100kb.  [default: one that all maps support]")
@contrasts_flag
@click.option("--by", metavar="COLUMN", help="The conditions' column.  [default: condition]")
@click.option("--scool", metavar="FILE", help="The single cells that the sheet's rows name.")
@exclude_flag
@orient_flag
@radial_flag
@seed_flag
@memory_flag
@scheduler_flag
@setting_flags(Reconstruction, _BUILDING)
@setting_flags(Search, [each.name for each in Search.options()])
def study(
    samples: Path, output: Path, overwrite: bool, scheduler: str | None, **options: Any
) -> None:
    """Put many conditions in one frame, and find what moved and when.

    SAMPLES is a CSV, TSV or Excel sheet with the columns path and condition, and perhaps sample,
    time, individual and batch. Chromosomes run in parallel and resume, as for compare.
    """
    from relocus.cli.terminal import working
    from relocus.core.read.samples import sample_sheet
    from relocus.core.store.folders import FILES, STUDY_FILES

    sheet = sample_sheet(samples, options["by"], options["scool"])
    work = partial(relocus.study, samples, **given(options))
    names = (*FILES, *STUDY_FILES)
    with working(output, names, overwrite=overwrite, scheduler=scheduler, sheet=sheet) as progress:
        found = search_into(output, work, progress, overwrite=overwrite)
    print_found(found, output)
    conclude(found, output)
