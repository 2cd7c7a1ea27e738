"""The translocations and copy changes of a genome, and what they keep out of a nucleus."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from relocus.core.base.genome import matches
from relocus.core.model.artefacts import Artefact, Kind, artefact_table
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.artefacts.copies import MIN_FAR_FOLD, MIN_FOLD, copy_changes
from relocus.core.normalize.artefacts.find import translocations
from relocus.core.normalize.artefacts.spread import robust_sd
from relocus.core.normalize.artefacts.trans import Join
from relocus.core.normalize.nucleus.masking import in_trans
from relocus.core.normalize.nucleus.trans_maps import Components, TransMap

# A locus this near a breakpoint, as a share of its chromosome, has lost many of its cis contacts.
BREAK_MARGIN = 0.1
# A copy scales cis and trans contacts alike. A library's bias scales those in cis twice over.
_BIAS_POWER = 1.5
_MANY_READS = 1e5  # a scale on which the pseudocount of `copy_changes` is nothing


def genome_artefacts(contacts: Contacts, joins: Sequence[Sequence[Join]]) -> pd.DataFrame:
    """Name each condition's translocations, from each sample's ``joins``, and its copy changes."""
    conditions = range(len(contacts.design.conditions))
    found = [
        artefact
        for region in contacts.bins.regions
        for k in conditions
        for artefact in translocations(contacts.design, region, joins, k)
    ]
    if len(conditions) > 1 and contacts.is_counts:  # balancing erases copy number
        found += _copy_changes(contacts, counted_in_trans(contacts.bins, artefact_table(found)))
    order = {region.chrom: k for k, region in enumerate(contacts.bins.regions)}
    table = artefact_table(found)
    return table.iloc[np.argsort(table["chrom"].map(order), stable=True)].reset_index(drop=True)


def counted_in_trans(bins: Bins, artefacts: pd.DataFrame) -> np.ndarray:
    """Mark the (n, n) trans pixels, but for those between two chromosomes that are joined."""
    counted = in_trans(bins)
    chains = dict(zip((region.chrom for region in bins.regions), bins.chains, strict=True))
    spelling = matches(artefacts["partner_chrom"], chains)
    for row in artefacts.itertuples():
        if partner := spelling.get(row.partner_chrom):
            counted[chains[row.chrom], chains[partner]] = False
            counted[chains[partner], chains[row.chrom]] = False
    return counted


def untested_loci(bins: Bins, artefacts: pd.DataFrame) -> np.ndarray:
    """Mark the loci in a copy change or near a breakpoint that not all conditions have."""
    untested = np.zeros(len(bins), bool)
    index = {region.chrom: k for k, region in enumerate(bins.regions)}
    for row in artefacts[artefacts["differs"]].itertuples():
        length = bins.regions[index[row.chrom]].end
        margin = BREAK_MARGIN * length if row.kind == "translocation" else bins.resolution
        is_near = (bins.ends > row.start - margin) & (bins.starts < row.end + margin)
        untested |= is_near & (bins.region_ids == index[row.chrom])
    return untested


def _copy_changes(contacts: Contacts, counted: np.ndarray) -> Iterator[Artefact]:
    """Set each condition against the others. Copies scale cis and trans alike; a move does not."""
    bins = contacts.bins
    is_trans = in_trans(bins)
    sums = []
    pooled = np.zeros(counted.shape, np.float32)
    for library in contacts.libraries:
        matrix = squareform(library.reads)
        cis = library.coverage - matrix.sum(axis=1, where=is_trans, dtype=float)
        trans = 1 / TransMap.of(matrix, counted).weights  # whatever partners a locus has
        sums.append([cis, trans * trans.sum()])
        pooled += matrix
    pattern = Components.of(TransMap.of(pooled, counted).departures, 1).vectors[:, 0]
    totals = np.einsum("ks,sai->kai", contacts.design.pools, sums)
    totals /= np.median(totals, axis=2, keepdims=True)
    for k, condition in enumerate(contacts.design.conditions):
        control = np.median(np.delete(totals, k, axis=0), axis=0)
        for chain, own_bins in zip(bins.chains, bins.by_region(), strict=True):
            own, other = (_MANY_READS * each[:, chain] for each in (totals[k], control))
            yield from _stretches(own, other, own_bins, condition)
        yield from _aneuploidies(totals[k], control, pattern, bins, condition)


def _stretches(
    own: np.ndarray, other: np.ndarray, bins: Bins, condition: str
) -> Iterator[Artefact]:
    """Find the copy changes within a chromosome, in whichever map is the less even for them.

    `copy_changes` asks which map has the edges, and at this resolution a centromere can be one.
    """
    opposite: dict[Kind, Kind] = {"gain": "loss", "loss": "gain"}
    mirrored = (
        each._replace(kind=opposite[each.kind], fold=1 / each.fold)
        for each in copy_changes(other, own, bins, condition)
    )
    for artefact in *copy_changes(own, other, bins, condition), *mirrored:
        inside = bins.within(artefact.place)
        own_step, other_step = (
            abs(np.log(np.median(each[0, inside]) / np.median(each[0, ~inside])))
            for each in (own, other)
        )
        if own_step > other_step:
            yield artefact


def _levels(coverage: np.ndarray, pattern: np.ndarray, bins: Bins) -> np.ndarray:
    """Give each chromosome's log coverage in cis and in trans, over the median chromosome's.

    A library may favour one compartment, and so the chromosomes that are rich in it. That bias is
    measured within chromosomes, against the trans map's leading ``pattern``. The levels without it
    come first, and then the bias.
    """
    logs = np.log(coverage)
    within = np.concatenate([pattern[chain] - pattern[chain].mean() for chain in bins.chains])
    bias = np.outer(logs @ within / (within @ within), pattern)
    levels = np.array(
        [np.median([(logs - bias)[:, at], bias[:, at]], axis=2) for at in bins.chains]
    )
    return (levels - np.median(levels, axis=0)).swapaxes(0, 1)


def _aneuploidies(
    coverage: np.ndarray, others: np.ndarray, pattern: np.ndarray, bins: Bins, condition: str
) -> Iterator[Artefact]:
    """Find whole chromosomes whose `_levels` in cis and in trans both differ by a copy."""
    own, control = (_levels(each, pattern, bins) for each in (coverage, others))
    change, bias = own - control
    scatter = max(robust_sd(change[:, 0]), 1e-3)
    for k, (cis, trans) in enumerate(change):
        # A gain in one map is a loss in the other. It belongs to the one that stands out itself.
        is_own = abs(own[0, k, 0]) > abs(control[0, k, 0])
        # Where the bias is large and goes the same way, it may be larger than was measured.
        is_clear = np.sign(cis) * bias[k, 0] < np.log(MIN_FOLD)
        along = np.sign(cis) * trans
        is_alike = min(abs(cis), along) >= np.log(MIN_FOLD) and abs(cis) < _BIAS_POWER * along
        is_gross = abs(cis) >= np.log(2) and along >= np.log(MIN_FAR_FOLD)
        if is_own and is_clear and (is_alike or is_gross):
            kind: Kind = "gain" if cis > 0 else "loss"
            z = abs(cis) / scatter
            yield Artefact(kind, bins.regions[k], condition, "coverage", np.exp(cis), z)
