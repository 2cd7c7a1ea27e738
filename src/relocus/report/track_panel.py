"""What is drawn along a chromosome. The dock, the figures and the report add nothing to it.

To show something new in all three, add a part from `relocus.report.lanes` to a lane here.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from relocus.core.model.annotations import Compartments, Track
from relocus.core.model.region_tests import RegionTest
from relocus.report import palette
from relocus.report.lanes import Band, Curve, Lane, Markers, Shading, Span, Threshold, TrackPanel
from relocus.report.scales import padded_range, usual_range
from relocus.report.sections import Section
from relocus.report.units import position_unit
from relocus.results.wording import NULL_WORDING

# Noise passes this multiple of its root mean square at most one time in twenty.
NOISE_BAND = 2
_LEAST_RELOCALIZATION = 0.01  # radii; the axis of identical structures still needs a height
_HEADROOM = 1.4  # for the peaks' markers and the regions' numbers
_FAINT = 0.1  # the opacity of the regions under the top lane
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
    if pair.genes is not None:
        lower_lanes.append(_gene_lane(pair.genes))
    top_lane = _relocalization_lane(section)
    faint = tuple(map(_faint_copy, top_lane.shadings))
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


def _relocalization_lane(section: Section) -> Lane:
    relocalization = section.pair.relocalization
    highest = max(relocalization.max(), _LEAST_RELOCALIZATION)
    return Lane(
        name="relocalization",
        title="Relocalization (radii)",
        limits=(0, _HEADROOM * highest),
        height=2.6,
        curves=(Curve("", palette.CURVE, relocalization),),
        bands=_noise_band(section.searched),
        shadings=_region_shading(section),
        markers=_peak_markers(section),
    )


def _noise_band(searched: RegionTest | None) -> tuple[Band, ...]:
    if searched is None or not np.isfinite(searched.noise).any():
        return ()
    label = f"{NULL_WORDING[searched.null].band.capitalize()} (95%)"
    high = NOISE_BAND * searched.noise
    return (Band(label, palette.NEUTRAL, np.zeros_like(high), high),)


def _region_shading(section: Section) -> tuple[Shading, ...]:
    spans = tuple(
        Span(start, end, str(number), f"region {number}") for number, start, end in section.spans
    )
    label = "Hotspots" if section.searched and section.searched.track else "Regions"
    return (Shading(label, palette.REGION, spans),) if spans else ()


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
    sign = "A is up" if compartments.track else "arbitrary sign"
    return Lane(
        name="compartment",
        title=f"Compartment ({sign})",
        limits=padded_range(compartments.scores),
        curves=tuple(map(Curve, labels, palette.SIDES, compartments.scores, strict=True)),
        thresholds=(_ZERO,),
    )


def _mark_lane(mark: Track, labels: tuple[str, str]) -> Lane:
    """Show a mark's conditions back to back, each as a share of its own high level."""
    first, second = (np.clip(side / (usual_range(side)[1] or 1), 0, 1) for side in mark.values)
    zeros = np.zeros_like(first)
    return Lane(
        name=f"track {mark.name}",
        title=mark.name,
        limits=(-1, 1),
        has_scale=False,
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


def _gene_lane(transcripts: pd.DataFrame) -> Lane:
    """Show the overlapping transcripts of a gene as one, and name the longest genes first."""
    ordered = transcripts.sort_values(["name", "start"])
    reached = ordered.groupby("name")["end"].cummax().groupby(ordered["name"]).shift()
    begins_a_gene = ~(ordered["start"] <= reached)
    genes = ordered.groupby(begins_a_gene.cumsum()).agg(
        {"start": "min", "end": "max", "name": "first"}
    )
    genes = genes.iloc[np.argsort(genes["start"] - genes["end"], kind="stable")]
    spans = tuple(map(Span, genes["start"], genes["end"], genes["name"], strict=True))
    return Lane(
        name="genes", title="Genes", limits=(0, 1), height=1.5, has_scale=False, genes=spans
    )
