"""These commands test a cohort's pixels. Each imports what it needs when it runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import relocus
from relocus.cli.cohort_options import sheet_options, working_on_sheet
from relocus.cli.options import given, seed_flag, settings_flags
from relocus.core.settings import DiffTesting, Preparation, QtlTesting

_covariates = click.option(
    "--covariate",
    "covariates",
    multiple=True,
    metavar="COLUMN",
    help="A column of the sheet to adjust for. Here --protect means the same. Repeatable.",
)


def _run(test: Callable, output: Path, **options: Any) -> None:
    from relocus.cli.terminal import print_table, say, say_written
    from relocus.core.base.progress import portion
    from relocus.report.cohort_tests import file_names, hit_rows, write_associations

    names = file_names(test.__name__)
    report, calls = names[:2]
    options["covariates"] += options.pop("protect")
    with working_on_sheet(options, output, names) as (sheet, progress):
        found = test(sheet, progress=portion(progress, 0, 0.6), **given(options))
        write_associations(found, output, overwrite=True, progress=portion(progress, 0.6, 1))
    say("\n".join(found.findings()))
    header, rows = hit_rows(found, 15)
    print_table(header, rows, calls)
    if len(found.hits) > len(rows):
        say(f"All {len(found.hits):,} calls are in {calls}.")
    say_written(output, report)


@click.command()
@sheet_options
@click.option("--by", metavar="COLUMN", help="The column of the conditions.  [default: condition]")
@click.option(
    "--contrast",
    nargs=2,
    metavar="A B",
    help="The conditions to compare; effects are B less A.  [default: the sheet's two, sorted]",
)
@_covariates
@seed_flag
@settings_flags(DiffTesting, Preparation)
def diff(**options: Any) -> None:
    """Find the contacts that differ between two conditions, and write them as BEDPE."""
    _run(relocus.cohort.diff, **options)


@click.command()
@sheet_options
@click.option(
    "--genotypes",
    "--vcf",
    required=True,
    metavar="FILE",
    help="A VCF, or a table of chrom, position and each individual's dosage.",
)
@_covariates
@settings_flags(QtlTesting, Preparation)
def qtl(**options: Any) -> None:
    """Find the contacts that change with a variant in either of their bins."""
    _run(relocus.cohort.qtl, **options)


COMMANDS = [diff, qtl]
