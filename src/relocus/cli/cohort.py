"""These are the cohort commands. Each imports what it needs when it runs."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import relocus
from relocus.cli.cohort_options import sheet_options, working_on_sheet
from relocus.cli.cohort_tests import COMMANDS
from relocus.cli.options import given, memory_flag, seed_flag, setting_flags, settings_flags
from relocus.cli.searching import conclude, print_found, search_into
from relocus.core.base.progress import portion
from relocus.core.settings import GROUP_FIT, GROUP_SEARCH, Correction, Search
from relocus.core.settings.comparison import Reconstruction
from relocus.core.settings.keywords import options_for


@click.group(commands=COMMANDS)
def cohort() -> None:
    """Correct many samples for batch effects, and compare them.

    SAMPLES is a CSV, TSV or Excel sheet with the columns sample, path and batch, and optionally
    individual, condition and covariates. Its paths are of raw maps, from the sheet's folder.
    """


@cohort.command()
@sheet_options
@settings_flags(Correction)
def correct(output: Path, **options: Any) -> None:
    """Remove batch effects, and write a log-scale cooler for each sample."""
    from relocus.api.cohort.correction import write_corrected
    from relocus.cli.terminal import say

    overwrite = options["overwrite"]
    with working_on_sheet(options, output) as (sheet, progress):
        done = relocus.cohort.correct(sheet, progress=portion(progress, 0, 0.5), **given(options))
        write_corrected(done, output, overwrite=overwrite, progress=portion(progress, 0.5, 1))
    say("\n".join([*done.findings(), f"The corrected maps are in {output.absolute()}"]))


@cohort.command()
@sheet_options
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="COLUMNS",
    help="Also give the R2 of a column, of two (batch+sex) or of one given another "
    "('batch|sex'). Repeatable.",
)
@settings_flags(Correction)
def qc(output: Path, models: list[str], **options: Any) -> None:
    """Check the samples, and report what the batches explain before and after correction.

    With --no-combat it also takes a design that cannot be corrected.
    """
    from relocus.cli.terminal import say, say_written
    from relocus.core.stats.cohort.explained import models_for
    from relocus.report.cohort import FILES, write_diagnosis

    with working_on_sheet(options, output, FILES) as (sheet, progress):
        models_for(sheet, models)
        done = relocus.cohort.correct(sheet, progress=portion(progress, 0, 0.3), **given(options))
        diagnosis = relocus.cohort.diagnose(done, models, progress=portion(progress, 0.3, 0.8))
        progress(0.8, "Drawing the report")
        write_diagnosis(diagnosis, output, overwrite=True)
    say("\n".join([*diagnosis.findings(), *done.findings()]))
    say_written(output, FILES[0])


@cohort.command()
@sheet_options
@click.option("--by", default="condition", show_default=True, help="The column of the groups.")
@click.option("-a", help="Group A's value in that column.  [default: the first of two]")
@click.option("-b", help="Group B's value.")
@seed_flag
@memory_flag
@setting_flags(Reconstruction, GROUP_FIT)
@setting_flags(Search, GROUP_SEARCH)
@settings_flags(Correction)
def compare(output: Path, a: str, b: str, by: str, **options: Any) -> None:
    """Correct, then find the regions that moved in 3D between two groups.

    The resolution is by default the one nearest 100 kb that the reads support. The preset is for
    the correction only. Chromosomes run in parallel and resume, as for relocus compare.
    """
    from relocus.cli.terminal import say
    from relocus.core.store.folders import FILES

    own = given({name: options.pop(name) for name in ("seed", "memory", *GROUP_FIT, *GROUP_SEARCH)})
    for settings in Reconstruction, Search:  # a bad value is refused before the long correction
        settings.from_preset("default", **options_for(settings, own))
    overwrite = options["overwrite"]
    with working_on_sheet(options, output, FILES) as (sheet, progress):
        place = {name: options[name] for name in ("regions", "resolution")}
        options["resolution"] = relocus.cohort.plan(sheet, a, b, by, **place)
        done = relocus.cohort.correct(sheet, progress=portion(progress, 0, 0.2), **given(options))
        say("\n".join(done.findings()))
        work = partial(relocus.cohort.compare, done, a, b, by=by, **own)
        regions = search_into(output, work, portion(progress, 0.2, 1), overwrite=overwrite)
    print_found(regions, output)
    conclude(regions, output)
