"""Measure the move of any intervals or genes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from relocus.api.annotate import annotate
from relocus.api.find_regions import find_regions
from relocus.core.base.errors import InputError
from relocus.core.base.genome import UNBOUNDED, listed
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.analysis import Frame
from relocus.core.normalize.artefacts.affected import affected_loci
from relocus.core.read.gene_keys import plain_keys
from relocus.core.read.records import Records
from relocus.core.read.tables import Source
from relocus.core.read.targets import Where, read_targets
from relocus.core.settings.keywords import takes_options
from relocus.results.fish import Result
from relocus.results.measurements import measurement_table
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study, one_contrast

type _Span = tuple[int, int, int]  # the index of a frame, a start and an end

_NO_LOCI = np.zeros(0, np.int64)
_NO_GENES = "the result has no genes to look names up in"


@takes_options()
def measure(
    result: Result | Study,
    where: Where,
    *,
    contrast: str | Sequence[str] | None = None,
    genes: Source | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Say whether some intervals or genes moved, how far, and where to.

    Parameters
    ----------
    result
        Regions, whose test of each locus is used. Anything else is first tested by default.
        A study gives rows for each ``contrast``, with one q over all of them.
    where
        A BED, GTF or table of intervals; a file, table or list of gene names or of ranges such as
        ``"chr21:28-29Mb"``; or one name or range. A dictionary of these gives a row to each key,
        for all of its loci together.
    contrast
        For a study: the name of the only one to measure, or its two conditions.
    genes
        A BED with names, a GTF or a GFF3, if `annotate` has not added the genes.

    Returns
    -------
    pandas.DataFrame
        A row for each, in the order given, with its ``effect``, interval, ``q`` and ``direction``.
        One that matches no tested locus has none, and its ``note`` says why.
    """
    is_whole_study = isinstance(result, Study) and result.contrasts and contrast is None
    chosen: Any = result if is_whole_study else one_contrast(result, contrast)
    targets = read_targets(where)
    if genes is not None:
        chosen = annotate(chosen, genes=genes)
    if is_whole_study:
        tested = {name: chosen.contrast(name) for name in chosen.contrasts}
    else:
        tested = {"": _tested(chosen, portion(progress, 0, 0.5))}
    frames: list[Frame] = []
    places = []
    for name, regions in tested.items():
        own = _Finder(regions.analysis.frames, targets).places()
        places += [each | {"contrast": name, "frame": len(frames) + each["frame"]} for each in own]
        frames += regions.analysis.frames
    if not any(len(place["loci"]) for place in places):
        note = places[0]["note"]
        names = listed(dict.fromkeys(each["name"] for each in places if each["note"] == note), 5)
        remedy = " Add them with annotate, or give them as genes." if note == _NO_GENES else ""
        raise InputError(f"Cannot measure {names}, because {note}.{remedy}")
    table = measurement_table(frames, places, regions.settings.max_q, portion(progress, 0.5, 1))
    if is_whole_study:
        table.insert(0, "contrast", [place["contrast"] for place in places])
    return table


def _tested(result: Pair | Regions, progress: Progress) -> Regions:
    if isinstance(result, Regions) and result.searched[0].tests_loci:
        return result
    if (origin := result.pairs[0].origin) and not origin.settings.is_normalized:
        raise InputError(
            "Single loci cannot be tested in structures built without equalizing and smoothing, "
            "as the published preset builds them. Compare the maps with the default preset."
        )
    tested = find_regions(result, preset="default", rotations=0, progress=progress)
    # These regions were never shown, and so their numbers would mean nothing.
    return tested.with_frames(
        [
            replace(frame, tests=(replace(test, membership=np.zeros_like(test.membership)),))
            for frame, test in zip(tested.analysis.frames, tested.searched, strict=True)
        ]
    )


class _Finder:
    """This finds the tested loci of each target, in any of the frames."""

    def __init__(self, frames: Sequence[Frame], targets: Records) -> None:
        self._frames = frames
        self._targets = targets
        self._covered = listed(dict.fromkeys(frame.bins.chrom for frame in frames), 5)
        self._is_affected = [
            affected_loci(whole.contacts)[frame.fitted_loci]
            if (whole := frame.as_fitted).contacts
            else np.zeros(len(frame.bins), bool)
            for frame in frames
        ]
        ranges = replace(targets, rows=targets.rows[targets.rows["end"] < UNBOUNDED])
        self._frames_on: dict[str, list[int]] = defaultdict(list)
        self._genes: dict[str, list[_Span]] = defaultdict(list)
        for k, frame in enumerate(frames):
            bins = frame.bins
            if ranges.source != "The list":  # a typed range may run over the end
                ranges.check_assembly(bins.chrom, bins.chrom_lengths[0], bins.resolution)
            for spelling in targets.spellings(bins.chrom):
                self._frames_on[spelling].append(k)
            if (genes := frame.annotations.genes) is not None:
                for column in genes.columns.intersection(["name", "id"]):
                    keys = plain_keys(genes[column]).str.casefold()
                    for key, start, end in zip(keys, genes["start"], genes["end"], strict=True):
                        self._genes[key].append((k, start, end))

    def places(self) -> Iterator[dict[str, Any]]:
        """Give a row for each target and frame that it lies in, or one that says why not."""
        rows = self._targets.rows
        rows = rows.assign(key=plain_keys(rows["chrom"]).str.casefold())
        for _, group in groupby(rows.itertuples(), lambda part: part.target):
            parts = list(group)
            spans = [self._spans(part) for part in parts]
            found = [
                self._place(k, list(own))
                for k, own in groupby(sorted(s for each in spans for s in each), lambda s: s[0])
            ]
            placed = [place for place in found if len(place["loci"])]
            missed = [part.chrom for part, own in zip(parts, spans, strict=True) if not own]
            note = f"{len(missed):,} of {len(parts):,} match nothing ({listed(missed, 10)})"
            for place in placed or found[:1] or [self._nowhere(parts[0])]:
                yield (
                    place | {"name": parts[0].name} | ({"note": note} if placed and missed else {})
                )

    def _spans(self, part: Any) -> list[_Span]:
        if part.end == UNBOUNDED and not part.start and part.key in self._genes:
            return self._genes[part.key]
        return [(k, part.start, part.end) for k in self._frames_on.get(part.chrom, ())]

    def _place(self, k: int, spans: list[_Span]) -> dict[str, Any]:
        bins = self._frames[k].bins
        _, starts, ends = np.array(spans).T
        firsts = np.searchsorted(bins.ends, starts, side="right")
        lasts = np.searchsorted(bins.starts, ends)
        touched = np.unique(
            np.concatenate([np.arange(*each) for each in np.column_stack([firsts, lasts])])
        )
        loci = touched[~self._is_affected[k][touched]]
        if len(loci):
            note = ""
        elif len(touched):
            note = "it lies in a rearrangement or a copy change"
        elif starts.min() < bins.region.end and ends.max() > bins.region.start:
            note = "its bins are masked"
        else:
            note = "it lies outside the range that was compared"
        end = bins.region.end if ends.max() == UNBOUNDED else ends.max()
        place = {"chrom": bins.chrom, "start": starts.min(), "end": end}
        return place | {"frame": k, "loci": loci, "note": note}

    def _nowhere(self, part: Any) -> dict[str, Any]:
        place = {"frame": 0, "loci": _NO_LOCI}
        if part.end < UNBOUNDED:
            place |= {"chrom": part.chrom, "start": part.start, "end": part.end}
            return place | {"note": f"the result covers only {self._covered}"}
        note = f"no gene on {self._covered} has that name" if self._genes else _NO_GENES
        return place | {"note": note}
