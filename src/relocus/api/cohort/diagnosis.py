"""Diagnose a cohort's batch effects, before and after correction."""

from collections.abc import Sequence

from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.pipeline.cohort_checks import sample_checks
from relocus.core.pipeline.cohort_diagnosis import diagnosis_tables
from relocus.core.settings.keywords import takes_options
from relocus.core.stats.cohort.explained import models_for
from relocus.results.cohort.corrected import Corrected
from relocus.results.cohort.diagnosis import Diagnosis


@takes_options()
@takes_client
def diagnose(
    corrected: Corrected,
    models: str | Sequence[str] = (),
    *,
    client: Client = None,
    progress: Progress = silent,
) -> Diagnosis:
    """Describe a cohort before and after its correction, and check its samples.

    Parameters
    ----------
    corrected
        What `correct` gave.
    models
        Those whose R2 is wanted besides the batch's: a column of the sheet, two together
        (``"batch+population"``), or one given another (``"batch|sex"``, a partial R2).
    client
        As for `correct`.

    Notes
    -----
    Up to 150 bands are looked at, and 2,000 pixels in each, evenly spaced.
    """
    if not isinstance(corrected, Corrected):
        raise InputError("diagnose takes what relocus.cohort.correct returns.")
    fitted = models_for(corrected.sheet, [models] if isinstance(models, str) else models)
    region, tables = diagnosis_tables(corrected, fitted, portion(progress, 0, 0.9))
    terms = [*corrected.sheet.table.filter(["batch", "condition"]), *corrected.protected]
    checks = sample_checks(corrected, terms, portion(progress, 0.9, 1))
    return Diagnosis(corrected=corrected, region=region, checks=checks, **tables)
