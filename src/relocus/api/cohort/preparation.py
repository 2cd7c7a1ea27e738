"""What the two tests share: checking the options and the batches, and preparing the values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

import pandas as pd

from relocus.api.cohort.correction import Samples, correct
from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.pipeline.cohort_counts import Cohort
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_maps
from relocus.core.read.sheet import read_sheet
from relocus.core.settings import Correction, Preparation, Preset, Testing
from relocus.results.cohort.corrected import Corrected

Names = str | Sequence[str]
Kind = TypeVar("Kind", bound=Testing)

# the paper's, at its 40 kb
_REACH = 1_000_000
_LEAST_BANDS = 25
_OWN_CONDITION = "the sheet's condition"  # a column's name, which messages show


class Job(Generic[Kind]):
    """``terms`` are the sheet's columns to adjust for."""

    def __init__(
        self,
        kind: type[Kind],
        samples: Samples | Corrected,
        regions: Names | None,
        resolution: int | str | None,
        covariates: Names,
        preset: Preset,
        options: dict[str, Any],
    ) -> None:
        self.place: dict[str, Any] = {"regions": regions, "resolution": resolution}
        self.files = {name: options.pop(name, None) for name in ("exclude", "features")}
        own = {o.name: options.pop(o.name) for o in Preparation.options() if o.name in options}
        self.preset = preset
        self.correction = Correction.from_preset(preset, **own)
        settings = kind.from_preset(preset, **options)
        most = 0
        if isinstance(samples, Corrected):
            if own or self.files["exclude"] is not None:
                raise InputError("This cohort is already corrected. Give those options to correct.")
            self.correction = samples.settings
            self.files["exclude"] = _dropped(samples)
            most = max(part.n_bands for part in samples.parts) - 1
            samples = samples.cohort
        self.samples = samples if isinstance(samples, Cohort) else read_sheet(samples)
        self.sheet = self.samples.sheet if isinstance(self.samples, Cohort) else self.samples
        if settings.batch == "auto":
            is_bnbc = self.correction.method == "bnbc"
            settings = replace(settings, batch="model" if is_bnbc else "ignore")
        listed = [covariates] if isinstance(covariates, str) else covariates
        self.terms = ["batch"] * (settings.batch == "model")
        self.terms += [str(self.sheet.column(name).name) for name in listed]
        if settings.batch != "ignore" and self.sheet.column("batch").nunique() > 1:
            self.sheet.check_batches([])
        bands = settings.bands
        if bands == "auto":
            bands = max(_LEAST_BANDS, _REACH // self._bin_size())
        self.settings = replace(settings, bands=min(bands or most, most or bands))

    def compare_by(self, name: str) -> None:
        """Make this column the condition. The sheet's own, if it has one, is adjusted for."""
        column = self.sheet.column(name)
        if column.name in self.terms:
            raise InputError(f"The {column.name} is what is tested, so it cannot be a covariate.")
        if column.name == "condition":
            return
        if "condition" in self.sheet.table:
            self.sheet = self.sheet.assign(**{_OWN_CONDITION: self.sheet.column("condition")})
            self.terms = [each for each in self.terms if each != "condition"] + [_OWN_CONDITION]
        self.sheet = self.sheet.assign(condition=column.astype(str).str.removesuffix(".0"))
        held = self.samples
        self.samples = replace(held, sheet=self.sheet) if isinstance(held, Cohort) else self.sheet

    def values(self, progress: Progress, counts: Cohort | None = None, **changes: Any) -> Corrected:
        """Of the samples, or of other ``counts`` of them."""
        changes |= {"bands": self.settings.bands, "combat": self.settings.batch == "combat"}
        return correct(
            counts or self.samples,
            preset=self.preset,
            protect=[name for name in self.terms if name != "batch"],
            progress=progress,
            **({} if counts else self.place) | self.files | vars(self.correction) | changes,
        )

    def _bin_size(self) -> int:
        if isinstance(self.samples, Cohort):
            return self.samples.resolution
        maps = MapSet(open_maps(list(self.sheet.table["path"]), **self.place))
        return maps.checked_resolution(self.place["resolution"] or maps.resolutions[0])


def _dropped(corrected: Corrected) -> pd.DataFrame | None:
    """Its dropped bins, as intervals."""
    size = corrected.cohort.resolution
    rows = [
        (part.region.chrom, start, start + size)
        for part in corrected.parts
        for start in part.bins[~part.kept] * size
    ]
    return pd.DataFrame(rows, columns=["chrom", "start", "end"]) if rows else None
