"""Every cohort command shares these flags, which are named after the keywords of `correct`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relocus.cli.options import output_flags, preset_flag, scheduler_flag, stacked
from relocus.core.base.progress import Progress

if TYPE_CHECKING:
    from relocus.core.model.sheet import Sheet


sheet_options = stacked(
    click.argument("samples", type=click.Path(path_type=Path)),
    output_flags,
    click.option(
        "--region",
        "regions",
        multiple=True,
        help="Such as chr21, chr21:20-30Mb or a BED file of arms. Repeatable.  "
        "[default: all main chromosomes]",
    ),
    click.option("--resolution", help="Such as 40kb.  [default: the finest that all maps have]"),
    click.option("--exclude", metavar="BED", help="Drop the bins that these intervals touch."),
    click.option(
        "--protect",
        multiple=True,
        metavar="COLUMN",
        help="A covariate whose effect ComBat must keep. Repeatable.",
    ),
    click.option(
        "--features",
        metavar="TABLE",
        help="For HiCNorm: chrom start end length gc mappability.",
    ),
    preset_flag,
    scheduler_flag,
)


@contextmanager
def working_on_sheet(
    options: dict[str, Any], output: Path, names: tuple[str, ...] | None = None
) -> Iterator[tuple[Sheet, Progress]]:
    """Read the sheet and claim the output folder, taking the flags for that out of ``options``.

    ``names`` are the files that will be written, by default those of a correction.
    """
    from relocus.cli.terminal import working
    from relocus.core.read.sheet import read_sheet
    from relocus.core.store.coolers import correction_files

    sheet = read_sheet(options.pop("samples"))
    with working(
        output,
        names or correction_files(sheet),
        overwrite=options.pop("overwrite"),
        scheduler=options.pop("scheduler"),
        sheet=sheet,
    ) as progress:
        yield sheet, progress
