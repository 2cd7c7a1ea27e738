"""Radial positions for the frames of a comparison or a study, from the maps' trans contacts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import matches
from relocus.core.base.progress import Progress
from relocus.core.fit.nucleus.radial import radii_by_rule
from relocus.core.model.analysis import Analysis
from relocus.core.model.annotations import RadialPositions
from relocus.core.model.design import Contrast, Design
from relocus.core.pipeline.nucleus import Genome
from relocus.core.pipeline.nucleus_inputs import read_nucleus
from relocus.core.read.map_file import MapFile
from relocus.core.read.tables import Source
from relocus.core.settings import Positioning


def radial_positions(
    design: Design, sources: Sequence[str | MapFile], exclude: Source | None, progress: Progress
) -> dict[str, RadialPositions]:
    """Measure each chromosome's positions as `relocus.nucleus` does, with no fit."""
    settings = Positioning()
    genome = Genome.of(read_nucleus(design, sources, None, settings, exclude, progress)[0])
    if not genome.rule.holds:
        raise InputError(
            "The trans contacts show no compartments, so they give no radial positions without a "
            "fit. Switch radial off, and use relocus nucleus for those."
        )
    bins, count = genome.contacts.bins, len(design.conditions)
    radii = radii_by_rule(genome.maps, genome.inward)
    errors = np.zeros((count, count, len(bins)), np.float32)
    if count > 1:
        evidence = genome.evidence(radii, np.zeros(len(bins), np.int32))
        for first, second in combinations(range(count), 2):
            contrast = Contrast.between(design.conditions, first, second)
            sd = evidence.of_loci(contrast, settings)[0]["sd"].where(evidence.loci.is_tested)
            errors[first, second] = errors[second, first] = sd
    radial = genome.by_condition(radii)
    return {
        region.chrom: RadialPositions(
            bins.starts[chain], bins.ends[chain], radial[:, chain], errors[..., chain]
        )
        for region, chain in zip(bins.regions, bins.chains, strict=True)
    }


def with_radial(analysis: Analysis, positions: Mapping[str, RadialPositions]) -> Analysis:
    names = matches((frame.bins.chrom for frame in analysis.frames), positions)
    frames = tuple(
        frame.annotated(radial=positions[name]) if (name := names.get(frame.bins.chrom)) else frame
        for frame in analysis.frames
    )
    return replace(analysis, frames=frames)
