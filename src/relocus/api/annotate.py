"""Add peaks, tracks, marks and genes to a pair, or to the pairs of a search."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.progress import Progress, silent
from relocus.core.features.links import links_on
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.intervals import on_chromosome
from relocus.core.pipeline.frames import track_on, with_peaks
from relocus.core.read.links import read_links
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile, read_genes
from relocus.core.settings import Preset, Wavelet
from relocus.core.settings.keywords import WaveletOptions, takes_options
from relocus.results.comparison import Comparison, checked_comparison


@takes_options(Wavelet)
def find_peaks[SameKind: Comparison](
    result: SameKind, *, preset: Preset | None = None, **options: Unpack[WaveletOptions]
) -> SameKind:
    """Call the wavelet peaks of the relocalization again. Every pair has them from the start.

    Parameters
    ----------
    preset
        By default, the one that the peaks were last called with.
    options
        Any setting of `relocus.core.settings.Wavelet`.
    """
    chosen = preset or checked_comparison(result).pairs[0].peaks.preset
    settings = Wavelet.from_preset(chosen, **options)
    frames = checked_comparison(result).analysis.frames
    return result.with_frames([with_peaks(frame, chosen, settings) for frame in frames])


@takes_options()
@notes_inputs
def annotate[SameKind: Comparison](
    result: SameKind,
    *,
    marks: Mapping[str, tuple[Source, Source]] | None = None,
    tracks: Source | Sequence[Source] = (),
    genes: Source | None = None,
    links: Source | None = None,
    progress: Progress = silent,
) -> SameKind:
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
    frames: Sequence[Frame] = checked_comparison(result).analysis.frames
    wanted: list[tuple[str, Sequence[Source]]] = list((marks or {}).items())
    if any(not isinstance(files, list | tuple) or len(files) != 2 for _, files in wanted):
        raise InputError("Each mark needs two tracks: one for A, then one for B.")
    singles: Sequence[Any] = tracks if isinstance(tracks, list | tuple) else [tracks]
    wanted += [("", [source]) for source in singles]
    if not wanted and genes is None and links is None:
        raise InputError("Give a mark, a track, genes or links.")
    taken = set()
    for step, (name, sources) in enumerate(wanted):
        progress(step / (len(wanted) + 1), f"Reading {name or 'a track'}")
        files = [TrackFile(source) for source in sources]
        name = name or files[0].name
        if name in taken:
            raise InputError(f"Two tracks are both named {name}. Rename one.")
        taken.add(name)
        frames = _with_track(frames, name, files)
    if genes is not None:
        progress(len(wanted) / (len(wanted) + 1), "Reading the genes")
        frames = _with_genes(frames, genes)
    if links is not None:
        frames = _with_links(frames, links)
    return result.with_frames(frames)


def _with_track(frames: Sequence[Frame], name: str, files: Sequence[TrackFile]) -> list[Frame]:
    """Add a track from one file, or a mark from a file for each condition."""
    all_bins = [frame.bins for frame in frames]
    by_file = [track_on(file, all_bins) for file in files]
    sources = tuple(file.name for file in files)
    changed = []
    for k, frame in enumerate(frames):
        track = Track(name, sources, np.concatenate([each[k].values for each in by_file]))
        others = (each for each in frame.annotations.tracks if each.name != name)
        changed.append(frame.annotated(tracks=(*others, track)))
    return changed


def _with_genes(frames: Sequence[Frame], source: Source) -> list[Frame]:
    table = read_genes(source).sort_values(["start", "end", "name"])
    chroms = [frame.bins.chrom for frame in frames]
    own = [on_chromosome(table, chrom).assign(chrom=chrom) for chrom in chroms]
    if all(genes.empty for genes in own):
        name = "The table" if isinstance(source, pd.DataFrame) else str(source)
        raise InputError(f"{name} has no genes on {', '.join(chroms)}.")
    return [
        frame.annotated(genes=genes.reset_index(drop=True).astype({"chrom": str, "name": str}))
        for frame, genes in zip(frames, own, strict=True)
    ]


def _with_links(frames: Sequence[Frame], source: Source) -> list[Frame]:
    first, second = read_links(source)
    own = [links_on(frame.bins, first, second) for frame in frames]
    if all(links.empty for links in own):
        chroms = ", ".join(frame.bins.chrom for frame in frames)
        raise InputError(f"No link joins two loci of {chroms}.")
    return [frame.annotated(links=links) for frame, links in zip(frames, own, strict=True)]
