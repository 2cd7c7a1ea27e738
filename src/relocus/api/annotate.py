"""Add peaks, tracks, marks and genes to a pair, or to the pairs of a search."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.progress import Progress, silent
from relocus.core.features.links import links_on
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.pipeline.frames import with_peaks
from relocus.core.read.genes import read_genes
from relocus.core.read.links import read_links
from relocus.core.read.records import Records
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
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
    tracks: Source | Sequence[Source] | Mapping[str, Source] = (),
    genes: Source | None = None,
    links: Source | None = None,
    progress: Progress = silent,
) -> SameKind:
    """Put signal, genes and links on the bins of a pair, or of its regions.

    What it holds already is kept, unless it has the same name. The files must be on the maps'
    assembly. See ``.mark_tests`` and ``.sites`` of the regions for the outcome, and ``.left_out``
    for the rows that were not used.

    Parameters
    ----------
    marks
        For each name, the mark's track in A and in B, to be tested in every region and peak.
    tracks
        Others, to colour by; a dictionary gives them names. All may be bigWig, wig, bedGraph, BED,
        peaks or DataFrames, and ``"file::column"`` chooses the signal.
    genes
        A BED with names, a GTF or a GFF3.
    links
        A BEDPE, or the ``links`` of a cohort's test, to draw on the structures and the maps.
    """
    frames: Sequence[Frame] = checked_comparison(result).analysis.frames
    wanted: list[tuple[str, Sequence[Source]]] = list((marks or {}).items())
    if any(not isinstance(files, list | tuple) or len(files) != 2 for _, files in wanted):
        raise InputError("Each mark needs two tracks: one for A, then one for B.")
    if isinstance(tracks, Mapping):
        wanted += [(str(name), [source]) for name, source in tracks.items()]
    else:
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
            raise InputError(
                f"Two tracks are both named {name}. Rename one, or give a dict of names."
            )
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
    by_file = [file.on_all(all_bins) for file in files]
    sources = tuple(file.name for file in files)
    changed = []
    for k, frame in enumerate(frames):
        track = Track(name, sources, np.stack([each[k] for each in by_file]))
        others = (each for each in frame.annotations.tracks if each.name != name)
        changed.append(frame.annotated(tracks=(*others, track)))
    left_out = [each for file in files for each in file.left_out(_chromosomes(frames))]
    return _recording(changed, f"track {name}", left_out)


def _with_genes(frames: Sequence[Frame], source: Source) -> list[Frame]:
    genes = _checked(read_genes(source), "genes", frames)
    omissions = Omissions(genes.source, "gene")
    chroms = _chromosomes(frames)
    spellings = [name for chrom in chroms for name in genes.spellings(chrom)]
    others = genes.rows["name"][~genes.rows["chrom"].isin(spellings)]
    omissions.add(len(others), f"the result covers only {listed(chroms, 5)}", others.unique())
    changed = []
    for frame in frames:
        own = genes.on(frame.bins.chrom).assign(chrom=frame.bins.chrom)
        own = own.sort_values(["start", "end", "name"], ignore_index=True)
        changed.append(frame.annotated(genes=own.astype({"chrom": str, "name": str})))
    return _recording(changed, "genes", [*genes.left_out, *omissions.left_out])


def _with_links(frames: Sequence[Frame], source: Source) -> list[Frame]:
    anchors = _checked(read_links(source), "links", frames)
    chroms = listed(_chromosomes(frames), 5)
    own = [anchors.on(frame.bins.chrom) for frame in frames]
    placed = [links_on(frame.bins, each) for frame, each in zip(frames, own, strict=True)]
    if all(links.empty for links in placed):
        raise InputError(f"No link joins two loci of {chroms}.")
    drawn = [links.drop_duplicates(["first", "second"]) for links in placed]
    omissions = Omissions(anchors.source, "link")
    remaining = anchors.rows.index.unique()
    for kept, reason in (
        (own, f"the result covers only {chroms}"),
        ([each[each.index.duplicated()] for each in own], "the ends are on two chromosomes"),
        (placed, "an end is in a masked bin or outside the structure"),
        (drawn, "an earlier link joins the same places"),
    ):
        stays = remaining.isin(pd.concat(kept).index)
        omissions.add_lines(remaining[~stays], reason)
        remaining = remaining[stays]
    changed = [
        frame.annotated(links=links.reset_index(drop=True))
        for frame, links in zip(frames, drawn, strict=True)
    ]
    return _recording(changed, "links", [*anchors.left_out, *omissions.left_out])


def _chromosomes(frames: Sequence[Frame]) -> list[str]:
    return list(dict.fromkeys(frame.bins.chrom for frame in frames))


def _checked(records: Records, what: str, frames: Sequence[Frame]) -> Records:
    for bins in (frame.bins for frame in frames):
        records.check_assembly(bins.chrom, bins.chrom_lengths[0], bins.resolution)
    records.require_some(what, _chromosomes(frames))
    return records


def _recording(frames: Sequence[Frame], role: str, left_out: Sequence[LeftOut]) -> list[Frame]:
    """Record what was left out of an annotation, in place of that of the one that it replaces."""
    mark = f" ({role})"
    own = dict.fromkeys(replace(each, source=each.source + mark) for each in left_out)
    changed = []
    for frame in frames:
        others = (each for each in frame.left_out if not each.source.endswith(mark))
        changed.append(replace(frame, left_out=(*others, *own)))
    return changed
