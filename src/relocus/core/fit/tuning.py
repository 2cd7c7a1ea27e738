"""Choose the exponent and the similarity weight from the reads."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from relocus.core.base.correlation import correlation, ranks
from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress
from relocus.core.fit.embed import embed
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.balance import coverage_weights
from relocus.core.normalize.distances import distances_of, to_distances
from relocus.core.settings import Reconstruction

EXPONENTS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7)
SIMILARITIES = (0.0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_PLATEAU = 0.9  # of the best correlation; more weight than that needs only shrinks real moves
_SPLITS = 3
_BLOCKS = 100  # few enough for the held-out contacts between two to be measured well


def choose_exponent(
    contacts: Contacts,
    similarity: np.ndarray,
    settings: Reconstruction,
    seed: int,
    progress: Progress,
) -> tuple[float, pd.DataFrame]:
    """Choose the exponent whose structures best predict held-out reads, with the curve behind it.

    The score is the rank correlation of model distance with held-out contact, between blocks.
    """
    training, held_out = _split(contacts, 0.8, np.random.default_rng(seed), "exponent")
    maps = training.matrices()
    separation = contacts.bins.pixel_classes()
    numbers = contacts.bins.numbers
    block = (numbers - numbers[0]) // max(1, round(len(contacts.bins) / _BLOCKS))
    mean = (block == np.unique(block)[:, np.newaxis]).astype(float)
    mean /= mean.sum(axis=1, keepdims=True)
    unseen = []
    for seen, matrix in zip(maps, held_out.matrices(), strict=True):
        weights = mean * coverage_weights(seen, separation)
        unseen.append(squareform(weights @ matrix @ weights.T, checks=False))
    scores: list[float] = []
    for exponent in EXPONENTS:
        progress(len(scores) / len(EXPONENTS), "Choosing the exponent")
        distances = to_distances(maps, contacts.bins, replace(settings, exponent=exponent))
        fit = embed(distances, contacts.bins, similarity, settings, seed)
        sides = zip(fit.coordinates, unseen, strict=True)
        scores.append(
            float(np.mean([_agreement(pdist(mean @ x), -contact) for x, contact in sides]))
        )
    return EXPONENTS[np.argmax(scores)], pd.DataFrame({"exponent": EXPONENTS, "agreement": scores})


def _agreement(first: np.ndarray, second: np.ndarray) -> float:
    return correlation(ranks(first), ranks(second))


def choose_similarity(
    contacts: Contacts,
    emphasis: np.ndarray,
    settings: Reconstruction,
    seed: int,
    progress: Progress,
) -> tuple[float, pd.DataFrame]:
    """Choose the least weight at which reproducibility levels off, with the curve behind it.

    Reproducibility is the correlation of the relocalization between two halves of the reads,
    fitted from different random starts.
    """
    rng = np.random.default_rng(seed)
    correlations = []
    for split in range(_SPLITS):
        relocalization = []
        for side, half in enumerate(_split(contacts, 0.5, rng, "similarity")):
            distances = distances_of(half, settings)
            run = 2 * split + side
            for step, weight in enumerate(SIMILARITIES):
                done = (run + step / len(SIMILARITIES)) / (2 * _SPLITS)
                progress(done, "Choosing the similarity weight")
                fit = embed(distances, half.bins, weight * emphasis, settings, seed + run)
                relocalization.append(fit.relocalization)
        correlations.append(np.corrcoef(relocalization).diagonal(len(SIMILARITIES)))
    curve = np.mean(correlations, axis=0)
    chosen = SIMILARITIES[np.argmax(curve >= curve.max() - (1 - _PLATEAU) * abs(curve.max()))]
    return chosen, pd.DataFrame({"similarity": SIMILARITIES, "reproducibility": curve})


def _split(
    contacts: Contacts, share: float, rng: np.random.Generator, option: str
) -> tuple[Contacts, Contacts]:
    if not contacts.is_counts:
        raise InputError(
            f"{option}='auto' splits reads, and these maps hold no counts. Give a number."
        )
    return contacts.split(share, rng)
