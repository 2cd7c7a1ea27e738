"""Finding the regions that moved."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.features.marks import Track
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
from relocus.core.settings import SEED, Preset, Search, checked_seed
from relocus.core.stats.calling import describe, q_values
from relocus.core.stats.outline import outline
from relocus.core.stats.region_test import Candidates, find_candidates
from relocus.results.pair import Pair
from relocus.results.regions import COLUMNS, Regions, Searched


@takes_client
def find_regions(
    pair: Pair | Sequence[Pair] | Regions,
    *,
    preset: Preset | None = None,
    seed: int | None = None,
    track: Source | None = None,
    client: Client = None,
    progress: Progress = silent,
    **options: Any,
) -> Regions:
    """Search for 3D regions that moved further than noise explains.

    Parameters
    ----------
    pair
        One pair, or one for each chromosome; q is taken over all of them. Earlier regions give
        their pairs, and the list of chromosomes that they lack.
    preset, seed
        By default, those that the pair was built with.
    track
        A signal file, or a column of the pair's ``feature_table``, to search in place of the
        relocalization. The regions are then its 3D hotspots, tested against surrogates.
    client
        A Dask client, a scheduler's address or a scheduler file, to run the resamples on.
    options
        Any setting of `relocus.core.settings.Search`.

    Notes
    -----
    Regions stand out from their own chromosome. A change that is spread over all of it shows in
    ``global_p`` instead. ``noise_statement`` says what the p-values do and do not cover.
    """
    given = pair.pairs if isinstance(pair, Regions) else pair
    pairs: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not pairs or not all(isinstance(each, Pair) for each in pairs):
        raise InputError("find_regions takes what reconstruct returns, or a list of such pairs.")
    usual_preset, usual_seed = inherited(pairs[0])
    chosen = preset or usual_preset
    seed = usual_seed if seed is None else checked_seed(seed)
    settings = Search.from_preset(chosen, **options)
    tracks = _tracks(pairs, track)
    searched = [
        find_candidates(
            each, settings, seed, portion(progress, k / len(pairs), (k + 1) / len(pairs)), tracks[k]
        )
        for k, each in enumerate(pairs)
    ]
    found = call_regions(searched, chosen, settings, seed)
    if isinstance(pair, Regions):
        return replace(found, skipped=pair.skipped, failed=pair.failed)
    return found


def _tracks(pairs: list[Pair], source: Source | None) -> Sequence[Track | None]:
    if source is None:
        return [None] * len(pairs)
    tables = [pair.feature_table for pair in pairs]
    name = source.replace(" ", "_") if isinstance(source, str) else ""
    if all(f"{name}_a" in table for table in tables):
        raise InputError(f"{source} has values for each condition. Search {name}_a or {name}_b.")
    if all(name in table for table in tables):
        values = [table[name].to_numpy() for table in tables]
    else:
        file = TrackFile(source)
        name = file.name
        values = file.on_all([(p.chrom, p.starts, p.ends) for p in pairs])
    return [Track(name, (name,), each[np.newaxis]) for each in values]


def inherited(pair: Pair) -> tuple[str, int]:
    """The preset and seed that a search takes from its pair."""
    return (pair.origin.preset, pair.origin.seed) if pair.origin else ("default", SEED)


def call_regions(
    searched: Sequence[Candidates], preset: str, settings: Search, seed: int
) -> Regions:
    """Call regions over all of ``searched`` together, and number them from the strongest."""
    q = q_values(searched)
    found = []
    for index, candidates in enumerate(searched):
        called = q[index] <= settings.max_q
        for loci in outline(candidates, called, settings):
            boxes = np.intersect1d(candidates.labels[loci] - 1, np.flatnonzero(called))
            row = describe(candidates, loci, settings)
            row |= {"p": candidates.boxes["p"].iloc[boxes].min(), "q": q[index][boxes].min()}
            if candidates.track or row["effect"] >= settings.min_effect:
                found.append((row, index, loci))
    found.sort(key=lambda region: (region[0]["q"], -region[0]["effect"]))
    memberships = [np.zeros(len(each.labels), np.int64) for each in searched]
    for number, (row, index, loci) in enumerate(found, 1):
        row["region"] = memberships[index][loci] = number
    table = pd.DataFrame([row for row, _, _ in found], columns=list(COLUMNS)).astype(COLUMNS)
    return Regions(table, tuple(map(Searched, searched, q, memberships)), preset, settings, seed)
