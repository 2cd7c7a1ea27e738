"""What a cohort's batches explain, before and after correction, as plain tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from relocus.api.cohort.correction import uncorrected
from relocus.core.base.correlation import correlation
from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.genome import Interval
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.features.reproducibility import compartment_scores, sample_correlations
from relocus.core.model.sheet import Sheet
from relocus.core.stats.cohort.explained import Model, box, components, models_for
from relocus.results.cohort.corrected import Corrected

STAGES = ("before", "after")
BOX = ("low", "q1", "median", "q3", "high")
_MOST_BANDS = 150
_MOST_CELLS = 2000
_LEAST_CELLS = 10
_SHOWN = (0, 2_000_000, 8_000_000)  # the separations whose distributions the paper shows
_SMOOTHED_OVER = 5  # of the bands that are looked at


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """Every table has a ``stage``, "before" or "after", and any ``separation`` is in base pairs.

    "Before" is after the log and any smoothing. A box is the `BOX` columns: quartiles, and
    whiskers 1.5 times their range beyond them.

    Attributes
    ----------
    decay
        Each ``sample``'s mean ``value`` by ``separation``.
    distributions
        A box for each ``sample`` at a short, a middle and a long ``separation``.
    explained
        For each ``model`` and ``separation``: a box of the R2 of its ``cells``, smoothed along
        distance, with their ``mean`` and the mean that ``chance`` alone would give.
    components
        For each ``separation``, the first four principal ``component``s: their ``share`` of the
        variance, and their rank ``correlation`` with the batch.
    scores
        Each ``sample``'s ``pc1`` to ``pc4`` over all bands, with the ``share1`` to ``share4``.
    correlations
        HiCRep's ``scc`` for each ``sample1`` and ``sample2``, and their ``relation``.
    compartments
        Each ``sample``'s ``score`` by ``chrom start end``, of one but arbitrary sign. It is empty
        if too few bands were corrected.
    region
        The largest, from which the last two come.
    """

    corrected: Corrected
    region: Interval
    decay: pd.DataFrame
    distributions: pd.DataFrame
    explained: pd.DataFrame
    components: pd.DataFrame
    scores: pd.DataFrame
    correlations: pd.DataFrame
    compartments: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """A row per ``measure``, with its value ``before`` and ``after``."""
        rows = {}
        for model, table in self.explained.groupby("model", sort=False):
            rows[f"Mean R² of {model}"] = table.groupby("stage")["mean"].mean()
        first = self.components[self.components["component"] == 1]
        rows["Correlation of PC1 with batch"] = first.groupby("stage")["correlation"].mean()
        for relation, table in self.correlations.groupby("relation"):
            rows[f"SCC, {relation}"] = table.groupby("stage")["scc"].mean()
        summary = pd.DataFrame(rows).T[list(STAGES)].dropna(how="all")
        return summary.rename_axis(index="measure", columns=None).reset_index()

    @property
    def compartments_kept(self) -> pd.Series:
        """Each sample's correlation between its compartment scores before and after."""
        kept = {
            sample: correlation(*(own["score"][own["stage"] == s].to_numpy() for s in STAGES))
            for sample, own in self.compartments.groupby("sample", sort=False)
        }
        return pd.Series(kept, dtype=float)

    def findings(self) -> list[str]:
        found = []
        for model, table in self.explained.groupby("model", sort=False):
            means = table.groupby("stage")[["mean", "chance"]].mean()
            found.append(
                f"R² of {model}: {means['mean']['before']:.0%} before and "
                f"{means['mean']['after']:.0%} after, where chance gives "
                f"{means['chance']['before']:.0%}."
            )
        if self.corrected.removed_batches:
            found.append("ComBat lowers the batch's R² by construction, so that proves little.")
        if len(kept := self.compartments_kept):
            found.append(
                f"Compartment scores after correction correlate with those before at "
                f"{kept.median():.2f} (median), and at {kept.min():.2f} in {kept.idxmin()}."
            )
        return found

    def __repr__(self) -> str:
        return f"<Diagnosis: {' '.join(self.findings()[:1])}>"


@takes_client
def diagnose(
    corrected: Corrected,
    models: str | Sequence[str] = (),
    *,
    client: Client = None,
    progress: Progress = silent,
) -> Diagnosis:
    """Describe a cohort before and after its correction.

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
    Up to 150 bands are looked at, and 2,000 cells in each, evenly spaced.
    """
    if not isinstance(corrected, Corrected):
        raise InputError("diagnose takes what relocus.cohort.correct returns.")
    sheet = corrected.sheet
    fitted = models_for(sheet, [models] if isinstance(models, str) else models)
    tally = corrected.tally.assign(known=lambda t: t["corrected"] + t["uncorrected"])
    known = tally.groupby("band")["known"].sum().iloc[1:]
    if not len(bands := _spaced(known.index[known >= _LEAST_CELLS].to_numpy(), _MOST_BANDS)):
        raise InputError(f"No band has the {_LEAST_CELLS} corrected cells that a diagnosis needs.")
    stages = uncorrected(corrected, portion(progress, 0, 0.15)), corrected
    tables = _by_band(stages, bands, known, fitted, portion(progress, 0.15, 0.7))
    largest = int(np.argmax([part.kept.sum() for part in corrected.parts]))
    progress(0.7, "Correlating the samples")
    tables["correlations"] = [sample_correlations(stage, largest) for stage in stages]
    tables["compartments"] = compartment_scores(stages, largest, portion(progress, 0.8, 1))
    tables["decay"] = [
        s.decay[["sample", "separation"]].assign(value=s.decay["after"]) for s in stages
    ]
    joined = {
        name: pd.concat(both, keys=STAGES, names=["stage", None])
        .reset_index(0)
        .reset_index(drop=True)
        for name, both in tables.items()
    }
    return Diagnosis(corrected, corrected.parts[largest].region, **joined)


def _by_band(
    stages: Sequence[Corrected],
    bands: np.ndarray,
    known: pd.Series,
    models: list[Model],
    progress: Progress,
) -> dict[str, list[pd.DataFrame]]:
    size = stages[1].cohort.resolution
    sheet = stages[1].sheet
    # In a short region, or with few bands, the long separations come closer.
    wanted = np.minimum(np.array(_SHOWN) / size, bands[-1] * np.array([0, 0.2, 0.6]))
    shown = {bands[np.abs(bands - each).argmin()] for each in wanted}
    rows: dict[str, tuple[list, list]] = {
        name: ([], []) for name in ("distributions", "explained", "components")
    }
    products = np.zeros((2, len(sheet), len(sheet)))
    for done, band in enumerate(bands):
        progress(done / len(bands), "Explaining each band's variance")
        place = {"separation": int(band) * size}
        for k, values in enumerate(_cells(stages, band, -(-known[band] // _MOST_CELLS))):
            if band in shown:
                for sample, own in zip(sheet.samples, values.T, strict=True):
                    rows["distributions"][k].append({"sample": sample} | place | _named(box(own)))
            for model in models:
                r2, chance = model.explained(values)
                if len(r2):
                    sizes = {"mean": r2.mean(), "chance": chance, "cells": len(r2)}
                    rows["explained"][k].append(
                        {"model": model.name} | place | _named(box(r2)) | sizes
                    )
            centred = values - values.mean(axis=1, keepdims=True)
            product = centred.T @ centred
            products[k] += product / max(product.trace(), 1e-30)
            _, shares, correlations = components(product, sheet)
            for number, (share, r) in enumerate(zip(shares, correlations, strict=True), 1):
                rows["components"][k].append(
                    place | {"component": number, "share": share, "correlation": r}
                )
    tables = {name: list(map(pd.DataFrame, both)) for name, both in rows.items()}
    tables["explained"] = list(map(_smoothed, tables["explained"]))
    return tables | {"scores": [_scores(product, sheet) for product in products]}


def _cells(stages: Sequence[Corrected], band: int, step: int) -> list[np.ndarray]:
    """Every ``step``-th cell of a band that correction did not mask, at each stage."""
    found = []
    for parts in zip(*(stage.parts for stage in stages), strict=True):
        if band < parts[1].n_bands:
            before, after = (part.band(band) for part in parts)
            cells = np.flatnonzero(~np.isnan(after[:, 0]))[::step]
            found.append((before[cells], after[cells]))
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def _spaced(values: np.ndarray, most: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)]


def _named(values: Sequence[float]) -> dict[str, float]:
    return dict(zip(BOX, values, strict=True))


def _smoothed(explained: pd.DataFrame) -> pd.DataFrame:
    table = explained.reindex(columns=["model", "separation", *BOX, "mean", "chance", "cells"])
    for _, own in table.groupby("model"):
        table.loc[own.index, list(BOX)] = uniform_filter1d(own[list(BOX)], _SMOOTHED_OVER, axis=0)
    return table


def _scores(product: np.ndarray, sheet: Sheet) -> pd.DataFrame:
    scores, shares, _ = components(product, sheet)
    columns = {f"pc{k}": each for k, each in enumerate(scores, 1)}
    columns |= {f"share{k}": each for k, each in enumerate(shares, 1)}
    return pd.DataFrame({"sample": sheet.samples} | columns)
