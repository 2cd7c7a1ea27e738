"""Two of a frame's K conditions, as the frame of an ordinary pair."""

from dataclasses import replace

import numpy as np
from scipy.linalg import null_space

from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Annotations
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Design
from relocus.core.model.region_tests import RegionTest
from relocus.core.model.structures import Structures


def pair_frame(frame: Frame, pair: tuple[int, int], test: RegionTest | None = None) -> Frame:
    """Keep the reference and the other condition of a ``pair``, and one ``test`` of them.

    The structures stay where they are, in the axes and the unit that all conditions share.
    """
    chosen = list(pair)
    checks = frame.checks
    if checks:
        table = checks.table.iloc[chosen].reset_index(drop=True)
        checks = replace(checks, table=table, decay=checks.decay[chosen])
    tests = []
    if test:
        tests = [replace(test, contrast=replace(test.contrast, weights=(-1.0, 1.0)), paths=None)]
    return replace(
        frame,
        structures=_structures(frame.structures, pair),
        contacts=frame.contacts and _contacts(frame.contacts, chosen),
        checks=checks,
        annotations=_annotations(frame.annotations, chosen),
        tests=tuple(tests),
        whole=frame.whole and pair_frame(frame.whole, pair),
    )


def _structures(structures: Structures, pair: tuple[int, int]) -> Structures:
    source = structures.source
    if fitted := structures.fitted:
        gap = fitted.contrast_gaps.get((min(pair), max(pair)))
        gaps = {(0, 1): gap if pair[0] < pair[1] else -gap} if gap else {}
        variances = None if fitted.variances is None else fitted.variances[list(pair)]
        source = replace(fitted, contrast_gaps=gaps, variances=variances)
    return structures.with_each(
        lambda places: places[list(pair)],
        conditions=tuple(structures.conditions[k] for k in pair),
        source=source,
    )


def _contacts(contacts: Contacts, chosen: list[int]) -> Contacts:
    design = contacts.design
    members = [design.members(k) for k in chosen]
    samples = np.concatenate(members)
    selected = Design(
        conditions=tuple(design.conditions[k] for k in chosen),
        condition_ids=np.repeat([0, 1], [len(each) for each in members]),
        samples=design.samples.iloc[samples].reset_index(drop=True),
    )
    if design.null_contrasts is not None:
        # The differences among these samples alone are combinations of those among all.
        others = np.delete(design.null_contrasts, samples, axis=1)
        rows = (null_space(others.T).T @ design.null_contrasts)[:, samples]
        if len(rows):
            covariance = design.covariance_of_means[np.ix_(chosen, chosen)]
            selected = replace(selected, null_contrasts=rows, mean_covariance=covariance)
    return replace(
        contacts,
        design=selected,
        libraries=tuple(contacts.libraries[sample] for sample in samples),
        cells=contacts.cells and _contacts(contacts.cells, chosen),
    )


def _annotations(annotations: Annotations, chosen: list[int]) -> Annotations:
    """Keep the marks that were measured in both conditions. Peaks belong to one pair."""
    compartments = annotations.compartments
    if compartments:
        agreement = tuple(compartments.correlation[k] for k in chosen if compartments.correlation)
        scores = compartments.scores[chosen]
        compartments = replace(compartments, scores=scores, correlation=agreement)
    tracks = []
    for track in annotations.tracks:
        if not track.is_mark:
            tracks.append(track)
        elif all(sources := tuple(track.sources[k] for k in chosen)):
            tracks.append(replace(track, sources=sources, values=track.values[chosen]))
    return replace(
        annotations,
        peaks=None,
        compartments=compartments,
        tracks=tuple(tracks),
        radial=annotations.radial and annotations.radial.between(chosen),
        fish=annotations.fish and annotations.fish.between(chosen),
    )
