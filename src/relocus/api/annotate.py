"""Adding peaks, tracks, marks and genes to a pair, or to the pairs of a search."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress, silent
from relocus.core.features.links import links_on, read_links
from relocus.core.features.marks import Track
from relocus.core.features.peaks import call_peaks
from relocus.core.model.intervals import on_chromosome
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile, read_genes
from relocus.core.settings import Preset, Wavelet
from relocus.results.regions import Found, pairs_of, with_pairs


def find_peaks(result: Found, *, preset: Preset | None = None, **options: Any) -> Found:
    """Call the wavelet peaks of the relocalization again. Every pair has them from the start.

    Parameters
    ----------
    preset
        By default, the one that the peaks were last called with.
    options
        Any setting of `relocus.core.settings.Wavelet`.
    """
    pairs = pairs_of(result)
    chosen = preset or pairs[0].peaks.preset
    settings = Wavelet.from_preset(chosen, **options)
    called = [
        replace(pair, peaks=call_peaks(pair.relocalization, pair.bins, chosen, settings))
        for pair in pairs
    ]
    return with_pairs(result, called)


def annotate(
    result: Found,
    *,
    marks: Mapping[str, tuple[Source, Source]] | None = None,
    tracks: Source | Sequence[Source] = (),
    genes: Source | None = None,
    links: Source | None = None,
    progress: Progress = silent,
) -> Found:
    """Put signal, genes and links on the bins of a pair, or of its regions.

    What it holds already is kept, unless it has the same name. The files must be on the maps'
    assembly. See ``.mark_tests`` and ``.sites`` of the regions for the outcome.

    Parameters
    ----------
    marks
        For each name, the mark's track in A and in B, to be tested in every region and peak.
    tracks
        Others, to colour by. All may be bigWig, bedGraph, BED, narrowPeak or broadPeak.
    genes
        A BED with names, a GTF or a GFF3.
    links
        A BEDPE, or the ``links`` of a cohort's test, to draw on the structures and the maps.
    """
    pairs = list(pairs_of(result))
    if any(
        not isinstance(files, list | tuple) or len(files) != 2 for files in (marks or {}).values()
    ):
        raise InputError("Each mark needs two tracks: one for A, then one for B.")
    singles = tracks if isinstance(tracks, list | tuple) else [tracks]
    wanted: list[tuple[str, Sequence[Any]]] = [
        *(marks or {}).items(),
        *(("", [s]) for s in singles),
    ]
    if not wanted and genes is None and links is None:
        raise InputError("Give a mark, a track, genes or links.")
    bins = [(pair.chrom, pair.starts, pair.ends) for pair in pairs]
    taken = set()
    for step, (name, sources) in enumerate(wanted):
        progress(step / (len(wanted) + 1), f"Reading {name or 'a track'}")
        files = [TrackFile(source) for source in sources]
        name = name or files[0].name
        named = tuple(file.name for file in files)
        if name in taken:
            raise InputError(f"Two tracks are both named {name}. Rename one.")
        taken.add(name)
        for k, values in enumerate(zip(*(file.on_all(bins) for file in files), strict=True)):
            others = (track for track in pairs[k].tracks if track.name != name)
            pairs[k] = replace(pairs[k], tracks=(*others, Track(name, named, np.stack(values))))
    if genes is not None:
        progress(len(wanted) / (len(wanted) + 1), "Reading the genes")
        table = read_genes(genes).sort_values(["start", "end", "name"])
        own = [on_chromosome(table, pair.chrom).drop(columns="chrom") for pair in pairs]
        if all(each.empty for each in own):
            name = "The table" if isinstance(genes, pd.DataFrame) else str(genes)
            raise InputError(f"{name} has no genes on {', '.join(pair.chrom for pair in pairs)}.")
        pairs = [
            replace(pair, genes=each.reset_index(drop=True).astype({"name": str}))
            for pair, each in zip(pairs, own, strict=True)
        ]
    if links is not None:
        anchors = read_links(links)
        pairs = [replace(pair, links=links_on(pair, *anchors)) for pair in pairs]
        if all(pair.links is not None and pair.links.empty for pair in pairs):
            raise InputError(f"No link joins two loci of {', '.join(p.chrom for p in pairs)}.")
    return with_pairs(result, pairs)
