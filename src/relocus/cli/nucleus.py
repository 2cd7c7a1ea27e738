"""The command that builds a whole nucleus."""

from pathlib import Path
from typing import Any

import click

import relocus
from relocus.cli.options import (
    contrasts_flag,
    exclude_flag,
    given,
    orient_flag,
    output_flags,
    scheduler_flag,
    seed_flag,
    settings_flags,
)
from relocus.core.settings import Positioning

_MOST_REGIONS = 10


@click.command()
@click.argument("samples")
@output_flags
@click.option("--resolution", help="Such as 2Mb.  [default: the finest with at most 3,300 bins]")
@contrasts_flag
@click.option(
    "--check",
    multiple=True,
    metavar="FILE",
    help="A lamina or speckle track, or a model such as Dip-C's, to compare with. Repeatable.",
)
@orient_flag
@exclude_flag
@seed_flag
@scheduler_flag
@settings_flags(Positioning)
def nucleus(
    samples: str, output: Path, overwrite: bool, scheduler: str | None, **options: Any
) -> None:
    """Place all chromosomes in one nucleus, and find what moved inward or outward.

    SAMPLES is a sheet with the columns sample, path and condition, and perhaps time, individual
    and batch. The maps must be genome-wide, with their trans contacts.
    """
    from relocus.cli.terminal import print_table, say, say_written, working
    from relocus.core.read.samples import sample_sheet
    from relocus.core.store.folders import NUCLEUS_FILES, REPORT
    from relocus.report.nucleus.files import write_folder
    from relocus.report.nucleus.page import REGION_HEADER, region_rows

    sheet = sample_sheet(samples)
    with working(
        output, NUCLEUS_FILES, overwrite=overwrite, scheduler=scheduler, sheet=sheet
    ) as progress:
        result = relocus.nucleus(samples, progress=progress, **given(options))
        progress(1, "Writing the results")
        write_folder(result, output, overwrite=overwrite)
    say("\n".join(result.findings()))
    for contrast, regions in result.regions.groupby("contrast", sort=False):
        say(f"\n{contrast}, in nuclear radii:")
        print_table(REGION_HEADER, region_rows(regions), "regions.tsv", _MOST_REGIONS)
    say_written(output, REPORT)
