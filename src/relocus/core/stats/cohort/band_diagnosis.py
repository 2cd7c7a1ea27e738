"""Describe a cohort band by band: distributions, variance explained and principal components."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.model.cohort import CorrectedValues
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.cohort.tallies import unmasked_pixels
from relocus.core.stats.cohort.explained import VarianceModel, components

BOX = ("low", "q1", "median", "q3", "high")
_MOST_BANDS = 150
_MOST_PIXELS = 2000
_LEAST_PIXELS = 10
_SHOWN_SEPARATIONS = (0, 2_000_000, 8_000_000)  # those whose distributions the paper shows
_SMOOTHED_BANDS = 5  # of those that are examined


def bands_to_examine(tally: pd.DataFrame) -> pd.Series:
    """Choose evenly spaced bands off the diagonal, and give the unmasked pixels of each."""
    pixels = unmasked_pixels(tally).groupby(tally["band"]).sum().iloc[1:]
    pixels = pixels[pixels >= _LEAST_PIXELS]
    if pixels.empty:
        raise InputError(
            f"No band has the {_LEAST_PIXELS} corrected pixels that a diagnosis needs."
        )
    chosen = np.linspace(0, len(pixels) - 1, min(_MOST_BANDS, len(pixels)))
    return pixels.iloc[chosen.round().astype(int)]


def examine_bands(
    stages: Sequence[CorrectedValues],
    pixels: pd.Series,
    models: list[VarianceModel],
    progress: Progress,
) -> dict[str, list[pd.DataFrame]]:
    """Make each table for the values before and after correction.

    ``pixels`` is what `bands_to_examine` gave.
    """
    cohort = stages[1].cohort
    bands = pixels.index.to_numpy()
    # In a short region, or with few bands, the long separations come closer.
    furthest = bands[-1] * np.array([0, 0.2, 0.6])
    wanted = np.minimum(np.array(_SHOWN_SEPARATIONS) / cohort.resolution, furthest)
    shown = {bands[np.abs(bands - each).argmin()] for each in wanted}
    summaries = [_StageSummary(cohort.sheet) for _ in stages]
    for done, band in enumerate(bands):
        progress(done / len(bands), "Explaining each band's variance")
        separation = int(band) * cohort.resolution
        step = math.ceil(pixels[band] / _MOST_PIXELS)
        for summary, values in zip(summaries, _spaced_pixels(stages, band, step), strict=True):
            if band in shown:
                summary.add_distributions(separation, values)
            summary.add_explained(separation, values, models)
            summary.add_components(separation, values)
    return {
        "distributions": [pd.DataFrame(each.distributions) for each in summaries],
        "explained": [_smoothed_boxes(pd.DataFrame(each.explained)) for each in summaries],
        "components": [pd.DataFrame(each.components) for each in summaries],
        "scores": [each.scores() for each in summaries],
    }


class _StageSummary:
    """This collects the rows of one stage's tables, from bands of (pixels, samples)."""

    def __init__(self, sheet: Sheet) -> None:
        self.distributions: list[dict] = []
        self.explained: list[dict] = []
        self.components: list[dict] = []
        self._sheet = sheet
        self._cross_product = np.zeros((len(sheet), len(sheet)))

    def add_distributions(self, separation: int, values: np.ndarray) -> None:
        for sample, own in zip(self._sheet.samples, values.T, strict=True):
            self.distributions.append({"sample": sample, "separation": separation} | _box(own))

    def add_explained(
        self, separation: int, values: np.ndarray, models: list[VarianceModel]
    ) -> None:
        for model in models:
            r2, chance = model.explained(values)
            if len(r2):
                row = {"model": model.name, "separation": separation} | _box(r2)
                self.explained.append(row | {"mean": r2.mean(), "chance": chance, "cells": len(r2)})

    def add_components(self, separation: int, values: np.ndarray) -> None:
        centred = values - values.mean(axis=1, keepdims=True)
        product = centred.T @ centred
        self._cross_product += product / max(product.trace(), 1e-30)
        _, shares, correlations = components(product, self._sheet)
        for number, (share, r) in enumerate(zip(shares, correlations, strict=True), 1):
            self.components.append(
                {"separation": separation, "component": number, "share": share, "correlation": r}
            )

    def scores(self) -> pd.DataFrame:
        """Give the samples' principal components over all bands, each of which counts alike."""
        scores, shares, _ = components(self._cross_product, self._sheet)
        columns = {f"pc{k}": each for k, each in enumerate(scores, 1)}
        columns |= {f"share{k}": each for k, each in enumerate(shares, 1)}
        return pd.DataFrame({"sample": self._sheet.samples} | columns)


def _spaced_pixels(stages: Sequence[CorrectedValues], band: int, step: int) -> list[np.ndarray]:
    """Take every ``step``-th pixel of a band that correction did not mask, at each stage."""
    found = []
    for parts in zip(*(stage.parts for stage in stages), strict=True):
        if band < parts[1].n_bands:
            before, after = (part.band(band) for part in parts)
            pixels = np.flatnonzero(~np.isnan(after[:, 0]))[::step]
            found.append((before[pixels], after[pixels]))
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def _box(values: np.ndarray) -> dict[str, float]:
    """Give the whiskers and quartiles of a box plot, by the names in `BOX`."""
    least, q1, median, q3, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    low = max(least, q1 - 1.5 * (q3 - q1))
    high = min(most, q3 + 1.5 * (q3 - q1))
    return dict(zip(BOX, (low, q1, median, q3, high), strict=True))


def _smoothed_boxes(explained: pd.DataFrame) -> pd.DataFrame:
    table = explained.reindex(columns=["model", "separation", *BOX, "mean", "chance", "cells"])
    for _, own in table.groupby("model"):
        table.loc[own.index, list(BOX)] = uniform_filter1d(own[list(BOX)], _SMOOTHED_BANDS, axis=0)
    return table
