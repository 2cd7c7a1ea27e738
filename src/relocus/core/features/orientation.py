"""Tell the active compartment from the inactive one: by a track, by genes, or by the maps."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import measured_assembly
from relocus.core.base.correlation import correlation, ranks
from relocus.core.base.errors import InputError
from relocus.core.model.annotations import BY_MAPS, Compartments, Track
from relocus.core.model.bins import Bins, separations
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.balance import coverage_weights, sum_by_class

_LEAST_EVIDENCE = 0.2  # a track's correlation with the scores
_LEAST_COVERED = 0.5  # share of the loci
# A track that nobody chose for this must also pass chance, over stretches of this many base pairs.
_STRETCH = 500_000
_CHANCE_ERRORS = 2.5
# The maps' own evidence is contacts within the first distance, over those between the other two.
_NEAR, _BEYOND, _FAR = 500_000, 1_000_000, 5_000_000
_LEAST_MAP_EVIDENCE = 0.3
_HUMAN = ("hg18", "hg19", "hg38", "hs1")

_ACTIVE = re.compile(
    r"k(27|0?9)ac|k0?4me[123]|k36me3|k79me2|dnase|pol ?(2|ii|r2a)|rna ?seq|refseq|gencode"
    r"|(?<![a-z])(atac|(gc|cg)(content|percent|5base)?(?![a-z])|gene ?density|genes(?![a-z]))"
)
_REPRESSIVE = re.compile(r"k(27|0?9)me[23]|k20me3|k119ub|lamin|lmnb|(?<![a-z])lads?(?![a-z])")
_NO_LEVEL = re.compile(
    r"repress|silen|inactiv|meth|random|shuffl|delta|minus|log ?2? ?fc"
    r"|(?<![a-z])(diff|differential|difference|vs|down|lost|loss|input|igg)(?![a-z])"
)


class UnorientedError(InputError):
    """A track cannot tell the active compartment from the inactive, for the ``reason`` given."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return (
            f"The compartments were not oriented, because {self.reason}. "
            "Give GC content, genes or an active mark along the whole chromosome."
        )


def marks_activity(names: Iterable[str]) -> bool:
    """Tell from the names of a track and its files whether it is high in the active compartment.

    Its values cannot tell: a repressive mark follows the scores as closely, with the other sign.
    """
    words = _words(names)
    return bool(_ACTIVE.search(words)) and not (
        _REPRESSIVE.search(words) or _NO_LEVEL.search(words)
    )


def _words(names: Iterable[str]) -> str:
    return re.sub(r"[\W_]+", " ", " ".join(names).lower())


def gene_density(genes: pd.DataFrame, bins: Bins) -> Track:
    """Count the genes in each bin, or in a stretch around it if the bins are short."""
    places = np.sort(genes.drop_duplicates("name")[["start", "end"]].to_numpy().mean(axis=1))
    middles = (bins.starts + bins.ends) / 2
    reach = max(_STRETCH, bins.resolution) / 2
    counts = np.searchsorted(places, middles + reach) - np.searchsorted(places, middles - reach)
    return Track("genes", (), counts[np.newaxis].astype(float))


def oriented(compartments: Compartments, track: Track) -> Compartments:
    """Sign the conditions' scores to agree with a track of activity, and with each other."""
    if _REPRESSIVE.search(_words([track.name])):
        raise UnorientedError(f"{track.name} is named like a mark of inactive chromatin")
    values = np.broadcast_to(track.values, compartments.scores.shape)
    known = np.isfinite(values).all(axis=0)
    # Genes and peaks are 0 wherever they have no row, also beyond the part that the file is of.
    filled = np.flatnonzero(known & values.any(axis=0))
    covered = known[filled[0] : filled[-1] + 1].sum() if len(filled) else 0
    if covered < _LEAST_COVERED * len(known):
        raise UnorientedError(
            f"{track.name} covers only {covered:,} of {len(known):,} loci, and half are needed"
        )
    scores = compartments.scores
    by_condition = zip(values[:, known], scores[:, known], strict=True)
    with_track = np.array([correlation(ranks(own), score) for own, score in by_condition])
    mutual = np.array([[correlation(one, other) for other in scores] for one in scores])
    # All conditions keep one sign, or one of them alone is turned over.
    alike = np.ones(len(scores))
    choices = [sign * each for each in (alike, *(alike - 2 * np.diag(alike))) for sign in (1, -1)]
    signs = max(choices, key=lambda each: each @ with_track + each @ mutual @ each / 2)
    with_track *= signs
    # A condition that the track hardly follows may take its sign from the one that it follows best.
    best = with_track.argmax()
    support = np.maximum(with_track, signs[best] * signs * mutual[best])
    if min(with_track[best], support.min()) < _LEAST_EVIDENCE or with_track.min() < 0:
        figures = ", ".join(f"{r:.2f}" for r in with_track)
        raise UnorientedError(
            f"{track.name} does not follow the compartments closely (r = {figures}), "
            "and so cannot tell active from inactive"
        )
    return Compartments(scores * signs[:, np.newaxis], track.name, tuple(with_track.tolist()))


def oriented_by_best(
    compartments: Compartments, tracks: Sequence[Track], bins: Bins
) -> Compartments:
    """Orient by the one of ``tracks`` that follows the scores most closely, if any does clearly."""
    n_stretches = len(bins) * min(1, bins.resolution / _STRETCH)
    found = []
    for track in tracks:
        with suppress(UnorientedError):
            found.append(oriented(compartments, track))
    clear = [each for each in found if max(each.correlation) * n_stretches**0.5 >= _CHANCE_ERRORS]
    return max(clear, key=lambda each: sum(each.correlation), default=compartments)


def oriented_by_maps(compartments: Compartments, contacts: Contacts) -> Compartments:
    """Orient by the decay of contacts, which is steeper in active chromatin, if that is clear.

    This was shown only on whole human chromosomes, and so is done on no others.
    """
    bins = contacts.bins
    length = bins.chrom_lengths[0]
    is_whole = bins.region.start == 0 and bins.region.end >= length
    is_human = measured_assembly(bins.chrom, length, contacts.loci.resolution) in _HUMAN
    if not (is_whole and is_human) or contacts.correction:
        return compartments
    scores = contacts.by_block(compartments.scores.T).T
    coverage = contacts.design.pools @ [library.coverage for library in contacts.libraries]
    decay, within_bins = [], []
    for matrix, reads, own in zip(contacts.matrices(), coverage, scores, strict=True):
        decay.append(_decay_evidence(matrix, bins.numbers, bins.resolution, own))
        within_bins.append(correlation(ranks((reads / matrix.sum(axis=1)).round(4)), own))
    sign = np.sign(np.mean(decay))
    evidence = sign * np.array(decay)
    # Without cohesin the decay can mislead. Active bins still keep more of their reads within.
    if evidence.mean() < _LEAST_MAP_EVIDENCE or evidence.min() <= 0 or sign * sum(within_bins) < 0:
        return compartments
    return Compartments(sign * compartments.scores, BY_MAPS, tuple(evidence.tolist()))


def _decay_evidence(
    matrix: np.ndarray, bins: np.ndarray, resolution: int, scores: np.ndarray
) -> float:
    """Correlate ``scores`` with each bin's near contacts over its farther ones, by rank."""
    separation = separations(bins)
    weights = coverage_weights(matrix, separation)
    near, beyond, far = (max(1, reach // resolution) for reach in (_NEAR, _BEYOND, _FAR))
    rows, columns = np.nonzero((separation > 0) & (separation <= far))
    steps = separation[rows, columns]
    balanced = matrix[rows, columns] * weights[rows] * weights[columns]
    expected = (sum_by_class(balanced, steps) / np.bincount(steps).clip(min=1))[steps]

    def enrichment(is_counted: np.ndarray) -> np.ndarray:
        seen, due = (
            np.bincount(rows, each * is_counted, len(bins)) for each in (balanced, expected)
        )
        return (seen + 1e-30) / (due + 1e-30)

    return correlation(ranks(enrichment(steps <= near) / enrichment(steps > beyond)), scores)
