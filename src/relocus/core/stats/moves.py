"""The default search: every locus is tested, and those that are called are joined into regions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc, fdtri, ndtri

from relocus.core.base.fdr import benjamini_hochberg
from relocus.core.base.progress import Progress
from relocus.core.model.analysis import Frame
from relocus.core.model.moves import INTERVAL
from relocus.core.model.region_tests import RegionTest
from relocus.core.settings.comparison import Search
from relocus.core.stats.boxes import threshold
from relocus.core.stats.cores import cores_of, no_cores
from relocus.core.stats.fields import tested_displacement
from relocus.core.stats.grouping import NEAR, SAME_RUN, SAME_WAY, moved_together
from relocus.core.stats.nulls import CALIBRATION_DRAWS
from relocus.core.stats.seams import Evidence, Noise, Question, Region

STABILITY_DRAWS = 100
_FREEDOM = CALIBRATION_DRAWS - 2
_F_PER_SQUARE = _FREEDOM / (3 * CALIBRATION_DRAWS)


class MoveSearch:
    """A locus's score is the length of its smoothed move, in standard deviations of the null."""

    measures: tuple[str, ...] = ("p", "q", "effect", "effect_low", "effect_high", "stability")

    def find(self, question: Question, noise: Noise, progress: Progress) -> Evidence:
        assert noise.counting is not None
        progress(0, "Testing each locus")
        covariance = noise.counting + noise.variation
        moves = noise.observed
        is_tested = ~question.excluded
        comparisons = noise.constants.get("comparisons", 1)
        score = scores_of(moves[np.newaxis], covariance)[0]
        p = np.where(is_tested, p_of_score(score, comparisons), 1)
        counting_score = scores_of(moves[np.newaxis], noise.counting)[0]
        # Against their own covariance, the draws score as any field of the null does. Cultures
        # differ more smoothly, so their highest score would be no higher.
        null_scores = scores_of(noise.draws, noise.counting)
        simultaneous = threshold(null_scores.max(axis=1), question.settings)
        simultaneous = float(np.sqrt(simultaneous**2 + 2 * np.log(comparisons)))
        resampled = scores_of(moves + noise.draws[:STABILITY_DRAWS], covariance) * is_tested

        length = np.linalg.norm(moves, axis=1)
        direction = moves / np.maximum(length, 1e-30)[:, np.newaxis]
        direction[length == 0, 0] = 1
        sd = np.sqrt(np.einsum("ia,iab,ib->i", direction, covariance, direction))
        effect = np.sqrt((length**2 - np.trace(noise.counting, axis1=1, axis2=2)).clip(min=0))
        half_width = ndtri(1 - (1 - INTERVAL) / 2 / comparisons) * sd
        loci = {
            "effect": effect,
            "effect_low": (effect - half_width).clip(min=0),
            "effect_high": effect + half_width,
            "p": p,
            "q": np.nan,
            "p_counting": np.where(is_tested, p_of_score(counting_score, comparisons), 1),
            "bound": (length - simultaneous * sd).clip(min=0),
            "score": score,
            "box": 0,
            "stability": np.nan,
        }
        any_locus = question.rng.integers(len(moves), size=(len(null_scores), 1))
        return Evidence(
            loci=pd.DataFrame(loci),
            boxes=no_cores(),
            null_values=np.take_along_axis(null_scores, any_locus, axis=1).astype(float),
            resampled_scores=resampled.astype(np.float16),
            global_p=float(benjamini_hochberg(p).min()),  # which is Simes' p
            constants={
                "simultaneous_score": simultaneous,
                "stability_draws": len(resampled),
                "same_run": SAME_RUN,
                "same_way": SAME_WAY,
                "near": NEAR,
            },
        )

    def with_q(self, tests: Sequence[RegionTest], settings: Search) -> list[RegionTest]:
        """Apply Benjamini-Hochberg over all loci, and see how often each would be called again."""
        q = benjamini_hochberg(np.concatenate([test.loci["p"] for test in tests]))
        largest_p = settings.max_q * max(1, int(np.sum(q <= settings.max_q))) / len(q)
        parts = np.split(q, np.cumsum([len(test.loci) for test in tests])[:-1])
        called = []
        for test, own_q in zip(tests, parts, strict=True):
            own_p = largest_p / test.constants.get("comparisons", 1)
            least_score = float(np.sqrt(fdtri(3, _FREEDOM, 1 - own_p) / _F_PER_SQUARE))
            test = replace(test, constants=test.constants | {"least_score": least_score})
            loci = test.loci.assign(q=own_q, stability=_called_again(test).mean(axis=0))
            called.append(replace(test, loci=loci))
        return called

    def outline(
        self, frame: Frame, test: RegionTest, settings: Search, seed: int
    ) -> tuple[RegionTest, list[Region]]:
        columns = {name: test.loci[name].to_numpy() for name in self.measures}
        groups = moved_together(
            frame,
            tested_displacement(frame, test.contrast, settings),
            effect=columns["effect"],
            is_called=columns["q"] <= settings.max_q,
            scale=test.constants["scale"],
        )
        groups = [loci for loci in groups if columns["effect"][loci].mean() >= settings.min_effect]
        groups.sort(key=lambda loci: -columns["effect"][loci].mean())
        again = _called_again(test)
        regions = []
        for loci in groups:
            measures = {name: values[loci].mean() for name, values in columns.items()}
            measures["p"] = columns["p"][loci].min()
            measures["q"] = columns["q"][loci].min()
            measures["stability"] = np.mean(again[:, loci].mean(axis=1) >= 0.5)
            regions.append(Region(loci, measures))
        boxes, box_of_locus = cores_of(
            test.points(frame.structures), test.loci, groups, settings, seed
        )
        return replace(test, boxes=boxes, loci=test.loci.assign(box=box_of_locus)), regions

    def rank(self, region: Region) -> tuple[float, ...]:
        return (-region.measures["effect"],)


def p_of_score(score: np.ndarray, comparisons: float = 1) -> np.ndarray:
    """Give Hotelling's p: chi-square on three axes, with a covariance that draws have measured.

    For the highest score of several ``comparisons``, it is multiplied by their number.
    """
    return np.minimum(comparisons * fdtrc(3, _FREEDOM, _F_PER_SQUARE * np.square(score)), 1)


def scores_of(fields: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Give the (k, n) Mahalanobis lengths of (k, n, 3) ``fields``."""
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).mT.astype(fields.dtype)
    whitened = fields.transpose(1, 0, 2) @ whitening
    return np.sqrt(np.einsum("ika,ika->ki", whitened, whitened))


def _called_again(test: RegionTest) -> np.ndarray:
    assert test.resampled_scores is not None
    return test.resampled_scores >= test.constants["least_score"]
