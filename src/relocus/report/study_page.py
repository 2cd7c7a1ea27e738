"""The report of a study: one page, with a slider over its conditions and a choice of contrast."""

from dataclasses import replace
from typing import Any

import numpy as np

from relocus.core.base.genome import format_longest, format_size, format_span
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import interval_spans
from relocus.report.artefacts import ARTEFACT_HEADERS, artefact_rows, set_aside_sentence
from relocus.report.chains import smooth_chains
from relocus.report.effects import INTERVAL_NAME, format_interval, format_p
from relocus.report.methods import references
from relocus.report.page import render
from relocus.report.page_tables import Table, overlaps_of_all, signal_tables
from relocus.report.page_view import (
    compartment_colouring,
    condition_colouring,
    shaded,
    view_data,
)
from relocus.report.palette import HEAT
from relocus.report.sections import Section, sections_of
from relocus.report.study_methods import study_methods
from relocus.report.study_parts import (
    LEAST_APART,
    SampleMap,
    condition_colours,
    heat_maps,
    path_groups,
    sample_labels,
    sample_map,
)
from relocus.report.summary import assembly_of
from relocus.results.fish_findings import FISH_HEADER, fish_rows, fish_verdict
from relocus.results.regions import Regions
from relocus.results.study import Study
from relocus.results.wording import NULL_WORDING

_MOST_GENES = 8
_OF_A_TEST = ("effect", "region", "relocalization")  # the colourings that a contrast changes


def study_html(study: Study) -> str:
    sections = sections_of(study)
    methods = study_methods(study)
    frames = study.frames
    is_warning = bool(study.tests) and NULL_WORDING[frames[0].tests[0].null].is_warning
    warning = study.contrast().noise_statement if is_warning else ""
    said_elsewhere = study.verdict(), warning, *study.left_out_findings()
    qualifiers = [each for each in study.findings() if each not in said_elsewhere]
    artefacts = study.artefacts.drop_duplicates()
    samples = sample_map(study)
    groups = path_groups(study)
    colours = condition_colours(study)
    by_test = [_sections_of_test(study, k, sections) for k in range(len(study.tests))]
    return render(
        "study.html",
        study=study,
        sections=sections,
        colours=colours,
        resolution=format_size(frames[0].bins.resolution),
        assembly=assembly_of(study),
        warning=warning,
        qualifiers=[each for each in qualifiers if not each.startswith("By contrast")]
        + set_aside_sentence(artefacts),
        extents=study.extents.to_dict("records"),
        groups=groups,
        samples=samples,
        follow_ups={
            study.tests.index(name): tables
            for name in study.contrasts
            if (tables := _follow_up_tables(study.contrast(name)))
        },
        interval_name=INTERVAL_NAME,
        artefact_headers=ARTEFACT_HEADERS,
        artefacts=artefact_rows(artefacts),
        sample_names=sample_labels(study) if study.design.has_replicates else study.sample_names,
        methods=methods,
        references=references(methods),
        data={
            "conditions": study.conditions,
            "colours": colours,
            "is_timed": study.times is not None,
            "opens_on": max(range(len(frames)), key=lambda k: 1 in frames[k].membership),
            "regions": _regions_by_test(study),
            "groups": [
                {"title": title, "mean": mean.round(3), "members": members.round(3)}
                for title, mean, members in groups
            ],
            "samples": _samples_data(samples) if samples else None,
            "sections": [
                _section_data(section, frames[k], [own[k] for own in by_test], colours)
                for k, section in enumerate(sections)
            ],
        },
    )


def _sections_of_test(study: Study, index: int, sections: list[Section]) -> list[Section]:
    if study.tests[index] in study.contrasts:
        return sections_of(study.contrast(study.tests[index]))
    return [
        replace(section, searched=frame.tests[index])
        for section, frame in zip(sections, study.frames, strict=True)
    ]


def _section_data(
    section: Section, frame: Frame, tested: list[Section], colours: tuple[str, ...]
) -> dict[str, Any]:
    """Collect what the script draws of one frame, and under ``tests`` what each test changes."""
    pair = section.pair
    conditions = frame.structures.conditions
    view = view_data(section)
    shared = {name: each for name, each in view["colourings"].items() if name not in _OF_A_TEST}
    assert frame.annotations.compartments is not None
    shared["compartment"] = compartment_colouring(frame.annotations.compartments)
    shared["condition"] = condition_colouring(conditions, colours, len(frame.bins)) | {"keys": []}
    chains = smooth_chains(pair, frame.structures.coordinates)
    return view | {
        "conditions": conditions,
        "points": chains.reshape(len(chains), -1).round(3),
        "contrast": [0, len(conditions) - 1],
        "colourings": shared,
        "region": np.zeros(len(frame.bins), int),
        "leading": [],
        "arrows": {},
        "chrom": pair.chrom,
        "starts": pair.starts,
        "ends_of_bins": pair.ends,
        "heat": [
            {"title": each.title, **shaded(each.values, each.ramp, each.limits, each.unit)}
            for each in heat_maps(frame)
        ],
        "tests": [_test_data(each, conditions) for each in tested],
    }


def _test_data(section: Section, conditions: tuple[str, ...]) -> dict[str, Any]:
    assert section.searched is not None
    view = view_data(section)
    names = _OF_A_TEST[:-1] if section.searched.contrast.is_any_difference else _OF_A_TEST
    return {
        "contrast": list(map(conditions.index, section.pair.labels)),
        "region": section.membership,
        "leading": section.leading,
        "arrows": view["arrows"],
        "colourings": {name: each for name, each in view["colourings"].items() if name in names},
    }


def _regions_by_test(study: Study) -> list[list[dict[str, Any]]]:
    """Give each test its rows, as they are to be read, with their paths."""
    by_test: dict[str, list[dict[str, Any]]] = {name: [] for name in study.tests}
    for row, found in zip(study.table.to_dict("records"), study.found, strict=True):
        spans = interval_spans(row["intervals"])
        genes = row.get("genes", "").split(",")
        more = f" and {len(genes) - _MOST_GENES:,} more" if genes[_MOST_GENES:] else ""
        every_part = ", ".join(format_span(*span) for span in spans)
        by_test[row["contrast"]].append(
            {
                "section": study.frames.index(found.frame),
                "place": f"{row['chrom']}:{format_longest(spans)}",
                "parts": f"It lies at {row['chrom']}:{every_part}.",
                "cells": [
                    f"{row['effect']:.2f}",
                    format_interval(row["effect_low"], row["effect_high"]),
                    format_p(row["q"]),
                ],
                "direction": row["direction"],
                "between": f"{row['from']} to {row['to']}" * found.test.contrast.is_any_difference,
                "timing": row["timing"],
                "group": row["path_group"],
                "flags": row["flags"],
                "genes": ", ".join(genes[:_MOST_GENES]) + more,
                "description": row["description"],
                "path": found.path.along.round(3),
                "half_width": found.path.half_width.astype(float).round(3),
            }
        )
    return list(by_test.values())


def _samples_data(samples: SampleMap) -> dict[str, Any]:
    top = max(samples.distances.max(), LEAST_APART)
    rounded = {"distances": samples.distances.round(3), "places": samples.places.round(4)}
    return (
        samples._asdict()
        | rounded
        | shaded(samples.distances, HEAT, (0, top), "radii")
        | {"top": top}
    )


def _follow_up_tables(regions: Regions) -> list[Table]:
    """Tabulate the tests of one contrast's marks, gene tables and categories, and its FISH."""
    tables = [table for table, _, _ in signal_tables(regions, "region").values()]
    tables.append(overlaps_of_all(regions)._replace(title="Categories, in all regions together"))
    for pair in regions.pairs:
        if fish := pair.fish:
            title = f"FISH on {pair.chrom}: {fish_verdict(fish, pair.labels)}"
            tables.append(Table(title, list(FISH_HEADER), fish_rows(fish, pair.labels)))
    return [table for table in tables if table.rows]
