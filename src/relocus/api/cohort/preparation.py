"""Check the options and the batches of `diff` and `qtl`, and prepare the values that they test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from relocus.api.cohort.correction import Samples, correct_with_settings
from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.model.cohort import Cohort
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.sheet import read_sheet, require_maps
from relocus.core.read.tables import Source
from relocus.core.settings import Correction, Preparation, Preset, Testing
from relocus.core.settings.keywords import options_for
from relocus.results.cohort.corrected import Corrected

Names = str | Sequence[str]

# The paper tests this far, which is 25 bands at its 40 kb.
_AUTO_SEPARATION = 1_000_000
# A design is checked before the maps are looked for, unless that check is itself slow.
_MOST_FOR_DESIGN_FIRST = 200  # samples
_LEAST_AUTO_BANDS = 25
_OWN_CONDITION = "the sheet's condition"  # a column's name, which messages show


class CohortUnderTest[TestSettings: Testing]:
    """This holds the samples that are to be tested, and knows how to correct them for the test.

    Attributes
    ----------
    settings
        Those of the test, with what was chosen for ``batch`` and ``bands`` in place of "auto".
    terms
        The columns of the sheet to adjust for.
    """

    def __init__(
        self,
        samples: Samples | Corrected,
        settings_type: type[TestSettings],
        *,
        regions: Names | None,
        resolution: int | str | None,
        covariates: Names,
        preset: Preset,
        exclude: Source | None,
        features: Source | None,
        options: Mapping[str, object],
    ) -> None:
        self._regions = regions
        self._resolution = resolution
        self._preset = preset
        self._exclude = exclude
        self._features = features
        preparation = options_for(Preparation, options)
        self._correction = Correction.from_preset(preset, **preparation)
        settings = settings_type.from_preset(preset, **options_for(settings_type, options))
        corrected_bands = 0
        if isinstance(samples, Corrected):
            if preparation or exclude is not None:
                raise InputError("This cohort is already corrected. Give those options to correct.")
            self._correction = samples.settings
            self._exclude = _dropped_bins(samples)
            corrected_bands = max(part.n_bands for part in samples.parts) - 1
            samples = samples.cohort
        if self._correction.reach and preset != "published":
            raise InputError(
                "Smoothed pixels give false calls, so they are tested only under the published "
                "preset. Switch the smoother off, and use a coarser resolution if reads are few."
            )
        self._counts = samples if isinstance(samples, Cohort) else None
        self.sheet = samples.sheet if isinstance(samples, Cohort) else read_sheet(samples)
        if not (is_bnbc := self._correction.method == "bnbc"):  # the paper's baselines
            settings = replace(settings, bin_bias=False, stabilize=False)
        if settings.batch == "auto":
            settings = replace(settings, batch="shrink" if is_bnbc else "ignore")
        names = [covariates] if isinstance(covariates, str) else covariates
        self.terms = ["batch"] if settings.batch in ("shrink", "model") else []
        self.terms += [str(self.sheet.column(name).name) for name in names]
        if settings.batch != "ignore" and self.sheet.column("batch").nunique() > 1:
            self.sheet.check_batches([])
        if self._counts is None and len(self.sheet) > _MOST_FOR_DESIGN_FIRST:
            require_maps(self.sheet)
        bands = settings.bands
        if bands == "auto":
            bands = max(_LEAST_AUTO_BANDS, _AUTO_SEPARATION // self._bin_size())
        if corrected_bands and (bands == 0 or bands > corrected_bands):
            bands = corrected_bands
        self.settings = replace(settings, bands=bands)
        self._correction = replace(
            self._correction,
            bands=bands,
            bin_bias=settings.bin_bias,
            combat=settings.batch == "combat",
        )

    def compare_by(self, name: str) -> None:
        """Make this column the protected condition, and adjust for the sheet's own condition."""
        column = self.sheet.column(name)
        if column.name in self.terms:
            raise InputError(f"The {column.name} is what is tested, so it cannot be a covariate.")
        self._correction = replace(self._correction, protect_condition=True)
        if column.name == "condition":
            return
        if "condition" in self.sheet.table:
            self.sheet = self.sheet.assign(**{_OWN_CONDITION: self.sheet.column("condition")})
            self.terms = [each for each in self.terms if each != "condition"] + [_OWN_CONDITION]
        self.sheet = self.sheet.assign(condition=column.astype(str).str.removesuffix(".0"))
        if self._counts is not None:
            self._counts = replace(self._counts, sheet=self.sheet)

    def replace_counts(self, counts: Cohort) -> None:
        """Go on with other counts of the same samples and regions, such as thinned ones."""
        self._counts = counts
        self._regions = None
        self._resolution = None

    def correct(self, progress: Progress) -> Corrected:
        """Correct the samples as the test needs them, reading their maps if that is not done."""
        return correct_with_settings(
            self.sheet if self._counts is None else self._counts,
            self._correction,
            regions=self._regions,
            resolution=self._resolution,
            preset=self._preset,
            protect=[name for name in self.terms if name != "batch"],
            exclude=self._exclude,
            features=self._features,
            progress=progress,
        )

    def _bin_size(self) -> int:
        if self._counts is not None:
            return self._counts.resolution
        maps = MapSet(open_maps(list(self.sheet.table["path"]), self._regions, self._resolution))
        return maps.checked_resolution(self._resolution or maps.resolutions[0])


def _dropped_bins(corrected: Corrected) -> pd.DataFrame | None:
    """List the bins that a correction dropped as intervals, or give None if it kept all."""
    size = corrected.cohort.resolution
    rows = [
        (part.region.chrom, start, start + size)
        for part in corrected.parts
        for start in part.bins[~part.kept] * size
    ]
    return pd.DataFrame(rows, columns=["chrom", "start", "end"]) if rows else None
