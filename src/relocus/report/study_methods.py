"""A study's methods text: what differs from a comparison's, around the sentences they share."""

from collections.abc import Iterator

import numpy as np

from relocus.core.base.words import counted
from relocus.core.features import trajectories
from relocus.core.model.design import TREND
from relocus.report.effects import INTERVAL_NAME
from relocus.report.methods import (
    AXES,
    fit_methods,
    follow_up_methods,
    in_words,
    paragraphs,
    software_sentence,
    where_fitted,
)
from relocus.report.search_methods import search_methods
from relocus.report.where_methods import where_methods
from relocus.results.region_findings import variation_of
from relocus.results.study import Study


def study_methods(study: Study) -> list[str]:
    steps = [list(_structures(study))]
    follow_up = []
    if study.contrasts:
        contrasts = list(map(study.contrast, study.contrasts))
        searched = search_methods(study.contrast())
        steps.append([*_tests(study), *searched, *_individuals(study), *_cells(study)])
        steps.append([*(s for each in contrasts for s in where_methods(each)), *_paths(study)])
        pairs = (pair for each in contrasts for pair in each.pairs)
        follow_up = [sentence for pair in pairs for sentence in follow_up_methods(pair)]
    return paragraphs(*steps, [*follow_up, software_sentence()])


def _structures(study: Study) -> Iterator[str]:
    conditions, design, pairs = study.conditions, study.design, study.pairs
    yield f"We modelled the Hi-C maps of {in_words(conditions)} on {where_fitted(pairs)}."
    contacts = [frame.contacts for frame in study.frames if frame.contacts]
    if contacts[0].cells:
        yield "The maps were pools of single cells."
    if design.null_contrasts is not None and not contacts[0].correction:
        yield "Each individual counted once in a condition, whatever its depth."
    yield from fit_methods(pairs, contacts)
    if len(conditions) > 2:
        yield (
            "To be made equal, each map was set against the deepest one. Every two of the "
            f"{len(conditions)} structures were tied by 2/{len(conditions)} of the similarity "
            "weight, which holds any difference among them as that of a pair is held."
        )
        if (fitted := study.frames[0].structures.fitted) and (tie := fitted.neighbour_tie):
            yield (
                f"Neighbours in time were tied by {tie:g} of it more, and all ties were "
                "then lowered until the slowest change was held as that of a pair. That draws a "
                "condition towards its neighbours, so the tests and the paths took their moves "
                "from a second fit without it."
            )
    axes = AXES[pairs[0].axes].format(*pairs[0].labels, pairs[0].axes_seed)
    yield f"The structures were turned to {axes}. Lengths are in their common radius of gyration."


def _tests(study: Study) -> Iterator[str]:
    if (count := len(study.conditions)) < 3:
        return
    pairs = [name for name in study.contrasts if name != TREND]
    yield (
        f"Each locus was tested for any difference among the conditions, and in {in_words(pairs)}. "
        "For any difference, the two conditions in which it scored highest were tested, and the p "
        f"was multiplied by the {count * (count - 1) // 2} pairs."
    )
    if TREND in study.tests:
        yield "Its trend was tested too: the move along the least-squares line through the times."
    yield (
        f"One q was taken over all loci of all {len(study.tests)} tests, which were otherwise "
        f"made alike. Each had its own variation between cultures ({variation_of(study.frames)}); "
        "what follows gives that of the last two conditions that were compared."
    )
    if study.frames[0].tests[0].null != "cells":
        yield (
            "Counting noise was resampled once, between two pools of the conditions, and scaled to "
            "each condition's depth at each locus."
        )


def _individuals(study: Study) -> Iterator[str]:
    design = study.design
    if design.null_contrasts is not None and study.frames[0].tests[0].null != "counting":
        role = "in which each was its own control" if design.is_paired else "taken as unpaired"
        count = counted(len(design.null_contrasts), "independent residual")
        yield f"The replicates' differences were {count} of a linear model of individuals, {role}."


def _cells(study: Study) -> Iterator[str]:
    constants = study.frames[0].tests[0].constants
    if (contacts := study.frames[0].contacts) and contacts.cells and "halvings" in constants:
        pools = " or ".join(map(str, np.unique(np.bincount(contacts.cells.design.condition_ids))))
        yield (
            f"Each condition's cells were dealt at random into {pools} pools, evenly from each "
            f"individual. These gave {constants['halvings']:g} orthogonal splits into halves. A "
            "contrast took its covariance from those of its own conditions. That was widened until "
            f"a p of {constants['exact_p']:g} is exact for so few. The fit is not linear at such "
            f"noise, so {constants['nonlinear_share']:g} of the variance was added again, evenly "
            "along all axes."
        )


def _paths(study: Study) -> Iterator[str]:
    if len(study.conditions) > 2 and study.found:
        yield (
            "A region's path is the mean move of its loci from the first condition, along the "
            f"main line of those places, with a {INTERVAL_NAME} from the noise of the test. Paths "
            "were grouped by the products of their centred places, around leaders with a cosine "
            f"under {trajectories.ALIKE:g} to each other."
        )
        if study.is_time_course:
            early, late = trajectories.MIDDLE
            yield (
                "A region went there and back if it gave up over "
                f"{trajectories.RETURNED:.0%} of its furthest move. Else it moved early if it was "
                f"half way within {early:.0%} of the steps, and late if only after {late:.0%}; "
                f"between those, midway if one step took over {trajectories.SUDDEN:.0%} of the "
                "move, and else steadily."
            )
        yield "Paths and their groups were described, not tested."
    if len(study.design) > 2:
        yield (
            "The distance between two samples is the root mean square distance between their "
            "loci, less what counting gives. Their map is its classical scaling."
        )
