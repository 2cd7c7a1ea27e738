"""The report of a comparison: one page that needs no network.

Its script draws the charts from numbers. Only the figures for a journal wait for matplotlib.
"""

from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size
from relocus.core.base.paths import PathLike, short_name
from relocus.core.settings.keywords import takes_options
from relocus.core.store.atomic import write_file
from relocus.core.store.folders import check_not_inputs
from relocus.report.artefacts import (
    ARTEFACT_HEADERS,
    artefact_of_locus,
    artefact_rows,
    set_aside_sentence,
)
from relocus.report.effects import (
    INTERVAL_NAME,
    MOST_LEADING,
    format_interval,
    format_p,
    with_cores,
)
from relocus.report.focus import focus_on, strongest
from relocus.report.histograms import Histogram, fish_histogram, null_histograms
from relocus.report.lanes import Lane, TrackPanel
from relocus.report.methods import methods_text, references
from relocus.report.nucleus.page import nucleus_html
from relocus.report.page import assembly_of, picture, render
from relocus.report.page_tables import (
    overlaps_of_all,
    signal_tables,
    stretches_of_sites,
    tables_of_regions,
)
from relocus.report.page_view import view_data
from relocus.report.sections import Section, sections_of
from relocus.report.study_page import study_html
from relocus.report.track_panel import track_panel
from relocus.results.fish import FishFit, Result, unwrapped
from relocus.results.fish_findings import FISH_HEADER, fish_findings, fish_rows, fish_verdict
from relocus.results.nucleus import Nucleus
from relocus.results.pair import Pair
from relocus.results.region_findings import variation_of
from relocus.results.regions import Regions
from relocus.results.study import Study
from relocus.results.wording import NULL_WORDING

MOST_FIGURES = 3  # of regions, and of FISH


@takes_options()
def write_report(result: Result | Study | Nucleus, path: PathLike) -> Path:
    """Write the page of any result. One already at ``path`` is replaced."""
    inputs = (result if isinstance(result, Study | Nucleus) else unwrapped(result)).inputs
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report's file name must end in .html; got {path.name}.")
    check_not_inputs([path], inputs)
    write_file(path, nucleus_html(result) if isinstance(result, Nucleus) else report_html(result))
    return path


def report_html(result: Result | Study, *, most_regions: int = MOST_FIGURES) -> str:
    """Make the page, with figures of ``most_regions`` regions. Those take most of the time."""
    if isinstance(result, Study):
        return study_html(result)
    opens_on = _opening_section(result)
    result = unwrapped(result)
    sections = sections_of(result)
    regions = result if isinstance(result, Regions) else None
    methods = methods_text(result)
    stretches = stretches_of_sites(result)
    peaks = result.sites.query("kind == 'peak'").to_dict("records")
    found = with_cores(regions).to_dict("records") if regions else []
    tables = tables_of_regions(regions) if regions else {}
    for row in found:
        row |= {"stretches": stretches["region", row["region"]], "tables": tables[row["region"]]}
    lengths = {pair.chrom: pair.chrom_length for pair in result.pairs}
    artefacts = result.artefacts.drop_duplicates()
    return render(
        "report.html",
        regions=regions,
        sections=sections,
        labels=sections[0].pair.labels,
        hotspots=regions.hotspots_of if regions else "",
        resolutions=dict.fromkeys(format_size(each.pair.resolution) for each in sections),
        warning=_warning(regions),
        qualifiers=_qualifiers(sections, regions) + set_aside_sentence(artefacts),
        tiles=_tiles(sections, regions),
        assembly=assembly_of(lengths, sections[0].pair.resolution),
        found=found,
        figures=_region_figures(result, most_regions),
        fish_figures=_fish_figures(sections),
        tests_loci=bool(regions and regions.searched[0].tests_loci),
        most_leading=MOST_LEADING,
        interval_name=INTERVAL_NAME,
        format_interval=format_interval,
        format_p=format_p,
        artefact_headers=ARTEFACT_HEADERS,
        artefacts=artefact_rows(artefacts),
        peaks=[row | {"stretches": stretches["peak", row["number"]]} for row in peaks],
        signals=signal_tables(result, "hotspot" if regions and regions.hotspots_of else "region"),
        overlaps=overlaps_of_all(result),
        fish_header=FISH_HEADER,
        fish_findings=fish_findings,
        fish_rows=fish_rows,
        # A page is passed around, so it names files without their folders.
        file_name=short_name,
        left_out=result.left_out_findings(),
        methods=methods,
        references=references(methods),
        data={
            "opens_on": opens_on,
            "sections": [_section_data(section, regions) for section in sections],
        },
    )


def _opening_section(result: Result) -> int:
    """Open on the chromosome of the traces, or else on that of the strongest region."""
    if isinstance(result, FishFit):
        return result.index
    frames = unwrapped(result).analysis.frames
    return max(
        range(len(frames)),
        key=lambda k: (bool(frames[k].annotations.fish), 1 in frames[k].membership),
    )


def _region_figures(result: Pair | Regions, most: int) -> dict[int, tuple[str, str]]:
    """Give the picture and the title of each of the strongest regions."""
    figures = {}
    for number in strongest(result, min(most, MOST_FIGURES)):
        from relocus.report.region_figure import region_figure  # only these wait for matplotlib

        focus = focus_on(result, number)
        figures[number] = picture(region_figure(focus)), f"{focus.name}, {focus.place}"
    return figures


def _fish_figures(sections: list[Section]) -> dict[str, str]:
    figures = {}
    traced = [(section, fish) for section in sections if (fish := section.pair.fish)]
    for section, fish in traced[:MOST_FIGURES]:
        from relocus.report.fish_figure import fish_figure

        figures[section.name] = picture(fish_figure(section, fish))
    return figures


def _warning(regions: Regions | None) -> str:
    """Give the caveat that the page sets apart, if the null has one."""
    if regions and NULL_WORDING[regions.searched[0].null].is_warning:
        return regions.noise_statement
    return ""


def _qualifiers(sections: list[Section], regions: Regions | None) -> list[str]:
    """Give the sentences that stand under the verdict."""
    found = ["Relocalization includes noise. Only a search says how much of it is real."]
    if regions:
        said_elsewhere = regions.verdict(), _warning(regions), *regions.left_out_findings()
        found = [sentence for sentence in regions.findings() if sentence not in said_elsewhere]
    return found + [
        f"FISH on {section.name}: {fish_verdict(fish, section.pair.labels)}"
        for section in sections
        if (fish := section.pair.fish)
    ]


def _tiles(sections: list[Section], regions: Regions | None) -> dict[str, str]:
    moved = np.concatenate([section.pair.relocalization for section in sections])
    tiles = {"Loci placed": f"{len(moved):,}"}
    tiles["Median relocalization"] = f"{np.median(moved):.2f} radii"
    if regions:
        tiles["Loci called"] = f"{regions.table['n_bins'].sum():,}"
        if len(regions.table) and not regions.hotspots_of:
            tiles["Largest effect"] = f"{regions.table['effect'].max():.2f} radii"
        if len(regions.table):
            tiles["Least q"] = format_p(regions.table["q"].min())
        if regions.culture_variation:
            tiles["Culture variation"] = variation_of(regions.analysis.frames)
    return tiles


def _rounded(values: ArrayLike, decimals: int = 3) -> list:
    """Round values for JSON, in which NaN has to be null."""
    rounded = np.asarray(values, float).round(decimals)
    return np.ma.masked_invalid(rounded).tolist()


def _section_data(section: Section, regions: Regions | None) -> dict[str, Any]:
    """Collect what the page's script draws of one pair."""
    pair = section.pair
    searched = section.searched
    nulls = null_histograms(searched, regions.settings) if searched and regions else []
    peaks = zip(section.peak_numbers, pair.peaks.table.itertuples(), strict=True)
    return {
        **view_data(section),
        "region": section.membership,
        "leading": section.leading,
        "aside": {
            locus: name for locus, name in enumerate(artefact_of_locus(pair, pair.labels)) if name
        },
        "peaks": [
            {"number": number, "first": row.first, "last": row.last} for number, row in peaks
        ],
        "panel": _panel_data(track_panel(section)),
        "decay": _decay(pair.checks.decay) if pair.checks else None,
        "null": list(map(_histogram, nulls)),
        "fish": [_histogram(fish_histogram(pair.fish, pair.labels))] if pair.fish else [],
    }


def _panel_data(panel: TrackPanel) -> dict[str, Any]:
    return vars(panel) | {
        "limits": panel.limits,
        "position_label": panel.position_label,
        "lanes": list(map(_lane_data, panel.lanes)),
    }


def _lane_data(lane: Lane) -> dict[str, Any]:
    # A track can have any scale, so its values are kept to a thousandth of the lane's height.
    decimals = max(3, 3 - int(np.floor(np.log10(np.ptp(lane.limits)))))

    def plain(part: Any) -> Any:
        if is_dataclass(part):
            return {name: plain(value) for name, value in vars(part).items()}
        if isinstance(part, tuple | list):
            return list(map(plain, part))
        if isinstance(part, np.ndarray) and part.dtype.kind == "f":
            return _rounded(part, decimals)
        return part

    derived = {
        "legend": lane.legend,
        "ticks": lane.ticks,
        "tick_labels": lane.tick_labels,
        "labelled_spans": lane.labelled_spans,
    }
    return plain(lane) | {name: plain(value) for name, value in derived.items()}


def _decay(decay: pd.DataFrame) -> list:
    """Give P(s) as three rows of logarithms: separation in Mb, then contact in each condition."""
    seen = decay.loc[(decay[["a", "b"]] > 0).all(axis=1), ["separation", "a", "b"]]
    return _rounded(np.log10(seen / np.array([1e6, 1, 1])).T)


def _histogram(histogram: Histogram) -> dict[str, Any]:
    heights = zip(histogram.pins, histogram.pin_heights, strict=True)
    return vars(histogram) | {
        "limits": histogram.limits,
        "pins": [vars(pin) | {"height": height} for pin, height in heights],
    }
