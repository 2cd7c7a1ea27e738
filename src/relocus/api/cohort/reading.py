"""Read a cohort's sample sheet and its counts."""

from relocus.core.base.progress import Progress, silent
from relocus.core.model.cohort import Cohort
from relocus.core.pipeline.cohort_counts import read_counts
from relocus.core.read import sheet
from relocus.core.read.regions import RegionList, region_texts
from relocus.core.read.sheet import SheetSource
from relocus.core.settings.keywords import takes_options

read_sheet = takes_options()(sheet.read_sheet)


@takes_options()
def read_cohort(
    samples: SheetSource,
    regions: RegionList | None = None,
    resolution: int | str | None = None,
    *,
    bands: int = 0,
    arms: bool = False,
    progress: Progress = silent,
) -> Cohort:
    """Read the cis counts up to ``bands`` bins apart (0 for all), to correct them in several ways.

    ``regions`` are names, ranges or BED files, and by default the main chromosomes that have
    reads. ``resolution`` is by default the finest that all of the maps have.
    """
    regions = region_texts(regions) or None
    return read_counts(
        read_sheet(samples), regions, resolution, bands=bands, arms=arms, progress=progress
    )
