"""Measure how much of the variation in a band's pixels the columns of the sheet explain."""

from collections.abc import Sequence

import numpy as np

from relocus.core.base.correlation import ranks
from relocus.core.base.errors import InputError
from relocus.core.model.sheet import Sheet
from relocus.core.stats.cohort.mixed import MixedModel

_COMPONENTS = 4


class VarianceModel:
    """This fits a model such as "batch", "batch+sex" or "batch|sex", with random individuals."""

    def __init__(self, sheet: Sheet, text: str) -> None:
        tested, given = (
            [sheet.column(name).name for name in part.split("+") if name.strip()]
            for part in text.partition("|")[::2]
        )
        self.name = " given ".join(" + ".join(part) for part in (tested, given) if part)
        # Individuals cannot be both a fixed and a random effect.
        random = sheet.codes("sample" if "individual" in tested + given else "individual")
        self._model = MixedModel(random, sheet.model_matrix(given).to_numpy())
        self._tested = sheet.model_matrix(tested).to_numpy()
        self.is_possible = (
            bool(tested) and sheet.rank(given) < sheet.rank(tested + given) < len(sheet) - 1
        )

    def explained(self, values: np.ndarray) -> tuple[np.ndarray, float]:
        """Give Edwards' R2 of each row of (pixels, samples) that varies, and its mean by chance."""
        fits = self._model.fit(values, self._tested)
        known = np.isfinite(fits.r2)
        chance = np.mean(fits.df1 / (fits.df1 + fits.df[known])) if known.any() else np.nan
        return fits.r2[known], float(chance)


def models_for(sheet: Sheet, texts: Sequence[str]) -> list[VarianceModel]:
    """List the usual models that the design allows, and then those that were asked for."""
    usual = ["batch"]
    if "condition" in sheet.table:
        usual += ["batch|condition", "condition|batch"]
    asked = [VarianceModel(sheet, text) for text in texts]
    for text, model in zip(texts, asked, strict=True):
        if not model.is_possible:
            raise InputError(
                f"The R² of {text!r} cannot be measured: it must tell some samples apart, but not "
                "all of them, beyond what is given."
            )
    models = [VarianceModel(sheet, text) for text in usual] + asked
    return list({model.name: model for model in models if model.is_possible}.values())


def components(product: np.ndarray, sheet: Sheet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the scores, shares of variance and correlations with batch of the samples' components.

    ``product`` is the samples' cross product.

    Batches have no order, so the correlation is that of the scores' ranks with their batch means.
    For two batches that is the size of Spearman's.
    """
    count = min(_COMPONENTS, len(sheet) - 1)
    batch = sheet.codes("batch")
    variances, vectors = np.linalg.eigh(product)
    variances = variances[::-1][:count].clip(min=0)
    vectors = vectors.T[::-1][:count]
    vectors *= np.copysign(1, np.sum(vectors**3, axis=1, keepdims=True))
    ranked = np.array([ranks(each) for each in vectors]) - 0.5
    between = np.square(ranked @ np.eye(batch.max() + 1)[batch]) @ (1 / np.bincount(batch))
    correlations = np.sqrt(between / np.square(ranked).sum(axis=1))
    if not batch.any():  # there is only one batch
        correlations[:] = np.nan
    shares = variances / max(product.trace(), 1e-30)
    return vectors * np.sqrt(shares[:, np.newaxis] * len(sheet)), shares, correlations
