"""Add peaks, tracks, marks, categories, genes and their tables to a pair or to its regions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from relocus.api.gene_tables import as_rows, joined_to_genes
from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.names import in_natural_order
from relocus.core.base.progress import Progress, silent
from relocus.core.features.links import links_on
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Track
from relocus.core.model.categories import UNLABELLED, Categories
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.pipeline.frames import leaving_out, with_peaks
from relocus.core.pipeline.orienting import oriented_by_annotations
from relocus.core.read.categories import holds_categories, read_categories
from relocus.core.read.gene_tables import GeneRows, read_gene_table
from relocus.core.read.genes import read_genes
from relocus.core.read.links import read_links
from relocus.core.read.records import Records
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile, covered_bases, source_name
from relocus.core.settings import Preset, Wavelet
from relocus.core.settings.keywords import WaveletOptions, takes_options
from relocus.results.analysis_view import AnalysisView, checked_view

type Sources = Source | Sequence[Source] | Mapping[str, Source]
type Mark = Sequence[Source | None] | Mapping[str, Source]

_KINDS = "tracks", "gene_tables", "categories"  # which share their names


@takes_options(Wavelet)
def find_peaks[SameKind: AnalysisView](
    result: SameKind, *, preset: Preset | None = None, **options: Unpack[WaveletOptions]
) -> SameKind:
    """Call the wavelet peaks of the relocalization again. Every pair has them from the start.

    Those of a study are called in each of its contrasts.

    Parameters
    ----------
    preset
        By default, the one that the peaks were last called with.
    options
        Any setting of `relocus.core.settings.Wavelet`.
    """
    frames = checked_view(result).analysis.frames
    earlier = frames[0].annotations.peaks
    assert earlier is not None
    chosen = preset or earlier.preset
    settings = Wavelet.from_preset(chosen, **options)
    return result.with_frames([with_peaks(frame, chosen, settings) for frame in frames])


@takes_options()
@notes_inputs
def annotate[SameKind: AnalysisView](
    result: SameKind,
    *,
    marks: Mapping[str, Mark] | None = None,
    tracks: Sources = (),
    categories: Sources = (),
    genes: Source | None = None,
    gene_tables: Sources = (),
    links: Source | None = None,
    progress: Progress = silent,
) -> SameKind:
    """Put signal, labels, genes and links on the bins of a pair, its regions or a study.

    What it holds already is kept, unless it has the same name. The files must be on the maps'
    assembly. See ``.mark_tests``, ``.overlaps`` and ``.sites`` of the regions for the outcome, and
    ``.left_out`` for the rows that were not used. Genes, GC content and active marks also orient
    the compartments.

    Parameters
    ----------
    marks
        For each name, the mark's track in the first condition and in the second, to be tested in
        every region and peak. A study takes one for each condition, with None where there is none,
        or a dictionary by condition. The conditions that get none keep the mark that they had.
    tracks
        Others, to colour by; a dictionary gives them names. All may be bigWig, wig, bedGraph, BED,
        peaks or DataFrames, and ``"file::column"`` chooses the signal. One that holds only a few
        repeated labels is taken as ``categories``.
    categories
        Intervals with labels, such as subcompartments, or with none, such as another program's
        calls. Their overlap with the regions is tested. They are named as tracks are.
    genes
        A BED with names, a GTF or a GFF3.
    gene_tables
        Tables with a row for each gene's name or id, such as DESeq2's. Each joins the genes,
        colours the beads and is tested as a mark is. Its value is the log fold change, unless
        ``"file::column"`` chooses another. They are named as tracks are.
    links
        A BEDPE, or the ``links`` of a cohort's test, to draw on the structures and the maps.
    """
    frames: Sequence[Frame] = checked_view(result).analysis.frames
    conditions = frames[0].structures.conditions
    given = [(name, _by_condition(mark, conditions)) for name, mark in (marks or {}).items()]
    pairs = [(name or source_name(next(iter(files.values()))), files) for name, files in given]
    singles = _named(tracks, "track")
    labelled = _named(categories, "categories")
    tables = _named(gene_tables, "expression")
    names = [name for name, _ in (*pairs, *singles, *labelled, *tables)]
    if not names and genes is None and links is None:
        raise InputError("Give a mark, a track, categories, genes, a gene table or links.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"Two tracks are both named {twice[0]}. Rename one, or give a dict of names."
        )

    def begin(name: str) -> None:
        progress(names.index(name) / (len(names) + 1), f"Reading {name}")

    before = frames
    frames = [_without(frame, names) for frame in frames]
    opened: dict[str, list[TrackFile]] = {}
    for name, files in pairs:
        begin(name)
        opened[name] = list(map(TrackFile, files.values()))
        frames = _with_track(frames, name, opened[name])
        frames = [_spread(*each, list(files)) for each in zip(frames, before, strict=True)]
    for name, source in singles:
        begin(name)
        if holds_categories(source):
            frames = _with_categories(frames, name, source)
        else:
            opened[name] = [TrackFile(source)]
            frames = _with_track(frames, name, opened[name])
    for name, source in labelled:
        begin(name)
        frames = _with_categories(frames, name, source)
    all_genes = None
    if genes is not None:
        progress((len(names) - len(tables)) / (len(names) + 1), "Reading the genes")
        read = _checked(read_genes(genes, with_ids=True), "genes", frames)
        frames = _joined_again(_with_genes(frames, read))
        all_genes = read.rows
    for name, source in tables:
        begin(name)
        frames = _with_gene_table(frames, name, read_gene_table(source), all_genes)
    if links is not None:
        frames = _with_links(frames, links)
    return result.with_frames([oriented_by_annotations(frame, opened) for frame in frames])


def _by_condition(mark: Mark, conditions: Sequence[str]) -> dict[int, Source]:
    """Give a mark's tracks by the index of their condition."""
    if isinstance(mark, Mapping):
        by_name = {str(name): source for name, source in mark.items()}
        if unknown := [name for name in by_name if name not in conditions]:
            raise InputError(
                f"There is no condition {unknown[0]!r}. Choose from {listed(conditions)}."
            )
        mark = [by_name.get(name) for name in conditions]
    if isinstance(mark, list | tuple) and len(mark) == len(conditions):
        files = {k: source for k, source in enumerate(mark) if source is not None}
        if len(files) >= min(2, len(conditions)):
            return files
    if len(conditions) == 2:
        first, second = conditions
        raise InputError(f"Each mark needs two tracks: one for {first}, then one for {second}.")
    raise InputError(
        f"Each mark needs a track for each of {listed(conditions)}, in that order, or the tracks "
        "of two or more of them by name."
    )


def _spread(frame: Frame, before: Frame, conditions: Sequence[int]) -> Frame:
    """Give the newest mark a row for every condition, where only ``conditions`` have a track."""
    *others, mark = frame.annotations.tracks
    held = (each for each in before.annotations.tracks if each.is_mark and each.name == mark.name)
    mark = mark.among(len(frame.structures.conditions), conditions, next(held, None))
    return frame.annotated(tracks=(*others, mark))


def _named(sources: Sources, of_table: str) -> list[tuple[str, Source]]:
    """Name each source: by its key, or else after its file. A DataFrame is named ``of_table``."""
    if isinstance(sources, Mapping):
        return [(str(name) or source_name(each, of_table), each) for name, each in sources.items()]
    several: Sequence[Any] = sources if isinstance(sources, list | tuple) else [sources]
    return [(source_name(each, of_table), each) for each in several if each is not None]


def _without(frame: Frame, names: Sequence[str]) -> Frame:
    held = {kind: getattr(frame.annotations, kind) for kind in _KINDS}
    return frame.annotated(
        **{kind: tuple(each for each in held[kind] if each.name not in names) for kind in held}
    )


def _adding(frames: Sequence[Frame], kind: str, parts: Sequence[object]) -> list[Frame]:
    """Give each frame its part of a new annotation, which is of one of the `_KINDS`."""
    return [
        frame.annotated(**{kind: (*getattr(frame.annotations, kind), part)})
        for frame, part in zip(frames, parts, strict=True)
    ]


def _with_track(frames: Sequence[Frame], name: str, files: Sequence[TrackFile]) -> list[Frame]:
    """Add a track from one file, or a mark from a file for each condition."""
    by_file = [file.on_all([frame.bins for frame in frames]) for file in files]
    sources = tuple(file.name for file in files)
    tracks = [Track(name, sources, np.stack(values)) for values in zip(*by_file, strict=True)]
    left_out = [each for file in files for each in file.left_out(_chromosomes(frames))]
    return _recording(_adding(frames, "tracks", tracks), f"track {name}", left_out)


def _with_categories(frames: Sequence[Frame], name: str, source: Source) -> list[Frame]:
    records = _checked(read_categories(source), "intervals", frames)
    colour_of = records.rows.groupby("label")["colour"].first()
    labels = sorted(colour_of.index, key=in_natural_order)
    colours = tuple(colour_of[labels]) if colour_of.is_unique and all(colour_of) else ()
    names = tuple(label or name for label in labels)
    parts = []
    for frame in frames:
        own = records.on(frame.bins.chrom)
        bases = np.array([covered_bases(own[own["label"] == each], frame.bins) for each in labels])
        codes = np.where(bases.max(axis=0) > 0.5, bases.argmax(axis=0), UNLABELLED)
        parts.append(Categories(name, records.source, names, codes, colours))
    omissions = Omissions(records.source, "chromosome")
    chroms = _chromosomes(frames)
    used = {spelling for chrom in chroms for spelling in records.spellings(chrom)}
    others = [chrom for chrom in records.chromosomes if chrom not in used]
    omissions.add_names(others, f"the result covers only {listed(chroms, 5)}")
    left_out = [*records.left_out, *omissions.left_out]
    return _recording(_adding(frames, "categories", parts), f"track {name}", left_out)


def _with_genes(frames: Sequence[Frame], genes: Records) -> list[Frame]:
    omissions = Omissions(genes.source, "gene")
    chroms = _chromosomes(frames)
    spellings = [name for chrom in chroms for name in genes.spellings(chrom)]
    others = genes.rows["name"][~genes.rows["chrom"].isin(spellings)]
    omissions.add(len(others), f"the result covers only {listed(chroms, 5)}", others.unique())
    texts = dict.fromkeys(genes.rows.columns.difference(["start", "end"]), str)
    changed = []
    for frame in frames:
        own = genes.on(frame.bins.chrom).assign(chrom=frame.bins.chrom)
        own = own.sort_values(["start", "end", "name"], ignore_index=True)
        changed.append(frame.annotated(genes=own.astype(texts)))
    return _recording(changed, "genes", [*genes.left_out, *omissions.left_out])


def _with_gene_table(
    frames: Sequence[Frame], name: str, rows: GeneRows, all_genes: pd.DataFrame | None
) -> list[Frame]:
    parts, left_out = joined_to_genes(frames, name, rows, all_genes)
    return _recording(_adding(frames, "gene_tables", parts), f"track {name}", left_out)


def _joined_again(frames: Sequence[Frame]) -> Sequence[Frame]:
    """Join the gene tables that the frames hold to their new genes."""
    held = [table for frame in frames for table in frame.annotations.gene_tables]
    for name in dict.fromkeys(table.name for table in held):
        rows = as_rows([table for table in held if table.name == name])
        parts, left_out = joined_to_genes(frames, name, rows, None)
        frames = _adding([_without(frame, [name]) for frame in frames], "gene_tables", parts)
        lost = [replace(each, source=f"{each.source} (track {name})") for each in left_out]
        frames = [leaving_out(frame, lost) for frame in frames]
    return frames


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
