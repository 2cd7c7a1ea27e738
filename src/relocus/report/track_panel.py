"""What is drawn along a chromosome. The dock, the figures and the report add nothing to it.

To show something new in all three, add a part from `relocus.report.lanes` to a lane here.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from relocus.core.base.genome import stretches
from relocus.core.features.genes import whole_genes
from relocus.core.model.annotations import Compartments, Track
from relocus.core.model.categories import Categories
from relocus.core.model.gene_tables import GeneTable
from relocus.core.model.region_tests import RegionTest
from relocus.report import palette
from relocus.report.artefacts import artefact_spans
from relocus.report.effects import INTERVAL_NAME, calling_effect, where_counted
from relocus.report.lanes import Band, Curve, Lane, Markers, Shading, Span, Threshold, TrackPanel
from relocus.report.scales import padded_range, usual_range
from relocus.report.sections import Section
from relocus.report.units import position_unit
from relocus.results.pair import Pair
from relocus.results.wording import NULL_WORDING

# Noise passes this multiple of its root mean square at most one time in twenty.
NOISE_BAND = 2
_LEAST_RELOCALIZATION = 0.01  # radii; the axis of identical structures still needs a height
_HEADROOM = 1.4  # for the peaks' markers and the regions' numbers
_TESTED_HEADROOM = 1.2  # no marker stands on an interval
_FAINT = 0.08  # the opacity of the weaker regions, and of all shading under the top lane
_ZERO = Threshold("", palette.NEUTRAL, 0, is_dashed=False)


def track_panel(section: Section, labels: tuple[str, str] | None = None) -> TrackPanel:
    """Describe the lanes of one pair. ``labels`` replace the names of its conditions."""
    pair = section.pair
    labels = labels or pair.labels
    lower_lanes = []
    if section.searched and section.searched.track:
        lower_lanes.append(_score_lane(section.searched))
    if pair.compartments:
        lower_lanes.append(_compartment_lane(pair.compartments, labels))
    for track in pair.tracks:
        lower_lanes.append(_mark_lane(track, labels) if track.is_mark else _track_lane(track))
    lower_lanes += [_category_lane(pair, each) for each in pair.categories.values()]
    lower_lanes += map(_gene_table_lane, pair.gene_tables.values())
    if pair.genes is not None:
        lower_lanes.append(_gene_lane(pair.genes))
    top_lane = _relocalization_lane(section, labels)
    faint = tuple(_faint_copy(shading) for shading in top_lane.shadings if shading.label)
    lower_lanes = [replace(lane, shadings=faint + lane.shadings) for lane in lower_lanes]
    unit, unit_size = position_unit(pair)
    return TrackPanel(
        chrom=pair.chrom,
        starts=pair.starts,
        ends=pair.ends,
        breaks=[int(run[0]) for run in pair.runs()[1:]],
        unit=unit,
        unit_size=unit_size,
        lanes=(top_lane, *lower_lanes),
    )


def _relocalization_lane(section: Section, labels: tuple[str, str]) -> Lane:
    relocalization = section.pair.relocalization
    highest = max(relocalization.max(), _LEAST_RELOCALIZATION)
    lane = Lane(
        name="relocalization",
        title="Relocalization (radii)",
        limits=(0, _HEADROOM * highest),
        height=2.6,
        curves=(Curve("", palette.CURVE, relocalization),),
        shadings=_artefact_shading(section.pair, labels) + _region_shadings(section),
        markers=_peak_markers(section),
    )
    if section.searched and section.searched.tests_loci:
        return _with_effect(lane, section.pair, section.searched)
    return replace(lane, bands=_noise_band(section.searched))


def _with_effect(lane: Lane, pair: Pair, searched: RegionTest) -> Lane:
    """Draw what was tested in front of the relocalization."""
    effect, low, high = (
        where_counted(pair, searched.loci[name]) for name in ("effect", "effect_low", "effect_high")
    )
    calling = where_counted(pair, calling_effect(searched))
    highest = np.nanmax([high, calling], initial=0)
    return replace(
        lane,
        title="Move (radii)",
        limits=(0, max(lane.limits[1], _TESTED_HEADROOM * highest)),
        curves=(
            Curve("Effect", palette.CURVE, effect),
            Curve("Threshold", palette.CALLING, calling, is_dashed=True),
            Curve("Relocalization", palette.NEUTRAL, pair.relocalization, opacity=0.55),
        ),
        bands=(Band(INTERVAL_NAME, palette.CURVE, low, high, opacity=0.28),),
    )


def _noise_band(searched: RegionTest | None) -> tuple[Band, ...]:
    if searched is None or not np.isfinite(searched.noise).any():
        return ()
    label = f"{NULL_WORDING[searched.null].band.capitalize()} (95%)"
    high = NOISE_BAND * searched.noise
    return (Band(label, palette.NEUTRAL, np.zeros_like(high), high),)


def _artefact_shading(pair: Pair, labels: tuple[str, str]) -> tuple[Shading, ...]:
    first = int(pair.starts[0])
    last = int(pair.ends[-1])
    # A window knows of the artefacts of its whole chromosome.
    spans = tuple(
        replace(span, start=max(span.start, first), end=min(span.end, last))
        for span in artefact_spans(pair, labels)
        if span.end > first and span.start < last
    )
    shading = Shading("Artefacts", palette.ARTEFACT, spans, opacity=0.5, is_hatched=True)
    return (shading,) if spans else ()


def _region_shadings(section: Section) -> tuple[Shading, ...]:
    """Shade and number the strongest regions, and shade the others faintly."""
    leading = section.leading
    pieces = defaultdict(list)
    for number, start, end in section.spans:
        pieces[number].append((start, end))
    strong = []
    weak = []
    for number, own in pieces.items():
        site = f"region {number}"
        if number in leading:
            numbered = _longest_of_each_stretch(own)
            strong += [Span(*each, str(number) if each in numbered else "", site) for each in own]
        else:
            weak += [Span(*each, site=site) for each in own]
    label = "Hotspots" if section.searched and section.searched.track else "Regions"
    shadings = (
        Shading(label, palette.REGION, tuple(strong), opacity=0.25),
        Shading("", palette.REGION, tuple(weak), opacity=_FAINT),
    )
    return tuple(shading for shading in shadings if shading.spans)


def _longest_of_each_stretch(pieces: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Choose the pieces that carry a region's number: a masked bin should not repeat it."""
    return [
        max((piece for piece in pieces if start <= piece[0] < end), key=np.ptp)
        for start, end in stretches(pieces)
    ]


def _faint_copy(shading: Shading) -> Shading:
    """Continue a shading of the top lane in a lower one, without its words."""
    spans = tuple(replace(span, text="") for span in shading.spans)
    return replace(shading, label="", spans=spans, opacity=_FAINT)


def _peak_markers(section: Section) -> tuple[Markers, ...]:
    summits = section.pair.peaks.table["locus"].to_numpy()
    if not len(summits):
        return ()
    sites = tuple(f"peak {number}" for number in section.peak_numbers)
    return (Markers("Peaks", palette.PEAK, summits, section.pair.relocalization[summits], sites),)


def _score_lane(searched: RegionTest) -> Lane:
    scores = searched.loci["score"].to_numpy()
    return Lane(
        name="score",
        title=f"Score of {searched.track}",
        limits=padded_range(scores),
        curves=(Curve("", palette.CURVE, scores),),
    )


def _compartment_lane(compartments: Compartments, labels: tuple[str, str]) -> Lane:
    sign = "active is up" if compartments.track else "unoriented"
    is_of_one = labels[0] == labels[1] and np.array_equal(*compartments.scores)
    curves = tuple(map(Curve, labels, palette.SIDES, compartments.scores, strict=True))
    return Lane(
        name="compartment",
        title=f"Compartment ({sign})",
        limits=padded_range(compartments.scores),
        curves=curves[:1] if is_of_one else curves,
        thresholds=(_ZERO,),
    )


def _mark_lane(mark: Track, labels: tuple[str, str]) -> Lane:
    """Show a mark's conditions back to back, each as a share of its own high level."""
    tops = [float(f"{usual_range(side)[1] or 1:.2g}") for side in mark.values]
    first, second = np.clip(mark.values / np.reshape(tops, (2, 1)), 0, 1)
    zeros = np.zeros_like(first)
    return Lane(
        name=f"track {mark.name}",
        title=mark.name,
        limits=(-1.1, 1.1),
        named_ticks=((-1, f"{tops[1]:g}"), (0, "0"), (1, f"{tops[0]:g}")),
        bands=(
            Band(labels[0], palette.SIDES[0], zeros, first, opacity=1),
            Band(labels[1], palette.SIDES[1], -second, zeros, opacity=1),
        ),
    )


def _track_lane(track: Track) -> Lane:
    low, high = usual_range(track.values)
    margin = 0.08 * (high - low)
    return Lane(
        name=f"track {track.name}",
        title=track.name,
        limits=(low - margin, high + margin),
        curves=(Curve("", palette.CURVE, np.clip(track.values[0], low, high)),),
    )


def _category_lane(pair: Pair, categories: Categories) -> Lane:
    """Paint each run of loci in the colour of its label."""
    colours = palette.category_colours(categories)
    shadings = []
    for code, (label, colour) in enumerate(zip(categories.labels, colours, strict=True)):
        if len(loci := np.flatnonzero(categories.codes == code)):
            spans = tuple(Span(each.start, each.end) for each in pair.frame.bins.spans(loci))
            shadings.append(Shading(label, colour, spans, opacity=1))
    return Lane(
        name=f"track {categories.name}",
        title=categories.name,
        limits=(0, 1),
        height=0.6,
        has_scale=False,
        shadings=tuple(shadings),
    )


def _gene_table_lane(table: GeneTable) -> Lane:
    """Raise or lower a bar at each locus that has genes with a value."""
    values = np.nan_to_num(table.values)
    zeros = np.zeros_like(values)
    return Lane(
        name=f"track {table.name}",
        title=f"{table.name} ({table.titles['value']})",
        limits=padded_range(values),
        bands=(
            Band("", palette.SIGNED[-1], zeros, values.clip(min=0), opacity=1),
            Band("", palette.SIGNED[0], values.clip(max=0), zeros, opacity=1),
        ),
        thresholds=(_ZERO,),
    )


def _gene_lane(transcripts: pd.DataFrame) -> Lane:
    """Show the overlapping transcripts of a gene as one, and name the longest genes first."""
    genes = whole_genes(transcripts)
    genes = genes.iloc[np.argsort(genes["start"] - genes["end"], kind="stable")]
    spans = tuple(map(Span, genes["start"], genes["end"], genes["name"], strict=True))
    return Lane(
        name="genes", title="Genes", limits=(0, 1), height=1.5, has_scale=False, genes=spans
    )
