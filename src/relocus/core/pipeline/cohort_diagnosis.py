"""Gather the tables that describe a cohort before and after its correction."""

import numpy as np
import pandas as pd

from relocus.core.base.genome import Interval
from relocus.core.base.progress import Progress, portion
from relocus.core.features.reproducibility import compartment_scores, sample_correlations
from relocus.core.model.cohort import CorrectedValues
from relocus.core.pipeline.cohort_correction import uncorrected
from relocus.core.stats.cohort.band_diagnosis import bands_to_examine, examine_bands
from relocus.core.stats.cohort.explained import VarianceModel

STAGES = ("before", "after")


def diagnosis_tables(
    corrected: CorrectedValues, models: list[VarianceModel], progress: Progress
) -> tuple[Interval, dict[str, pd.DataFrame]]:
    """Give the largest region, and the tables of a `relocus.cohort.Diagnosis` by their names."""
    bands = bands_to_examine(corrected.tally)
    before = uncorrected(corrected, portion(progress, 0, 0.15))
    stages = [before, corrected]
    tables = examine_bands(stages, bands, models, portion(progress, 0.15, 0.7))
    largest = int(np.argmax([part.kept.sum() for part in corrected.parts]))
    progress(0.7, "Correlating the samples")
    tables["correlations"] = [sample_correlations(stage, largest) for stage in stages]
    tables["compartments"] = compartment_scores(stages, largest, portion(progress, 0.8, 1))
    tables["decay"] = [
        stage.decay[["sample", "separation"]].assign(value=stage.decay["after"]) for stage in stages
    ]
    joined = {name: _with_stage_column(by_stage) for name, by_stage in tables.items()}
    return corrected.parts[largest].region, joined


def _with_stage_column(by_stage: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(by_stage, keys=STAGES, names=["stage", None])
    return joined.reset_index("stage").reset_index(drop=True)
