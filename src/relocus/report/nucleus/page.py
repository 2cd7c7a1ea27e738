"""The report of a nucleus: one page that needs no network."""

from typing import Any

import pandas as pd

from relocus.core.base.genome import format_size, format_span, listed
from relocus.core.base.paths import short_name
from relocus.report.effects import format_p
from relocus.report.methods import references
from relocus.report.nucleus.methods import methods_text
from relocus.report.page import assembly_of, inline, render
from relocus.results import nucleus_findings
from relocus.results.nucleus import Nucleus

_MOST_ROWS = 100
REGION_HEADER = "Region", "Where", "Way", "From", "To", "Change", "95% interval", "q"


def region_rows(regions: pd.DataFrame) -> list[list[str]]:
    """Format regions for people to read, under the `REGION_HEADER`."""
    return [
        [
            *(str(row.region), f"{row.chrom}:{_span(row)}", row.direction),
            *(f"{row.radial_from:.2f}", f"{row.radial_to:.2f}", *_tested(row)),
        ]
        for row in regions.itertuples()
    ]


def nucleus_html(result: Nucleus) -> str:
    from relocus.report.nucleus.figures import nucleus_figures  # this loads matplotlib

    methods = methods_text(result)
    lengths = {own.chrom: own.chrom_lengths[0] for own in result.bins.by_region()}
    numbers = {"Loci": f"{len(result.bins):,}", "Chromosomes": len(result.bins.regions)}
    if result.contrasts:
        ways = result.regions["direction"]
        numbers = {
            f"Regions {way}": f"{(ways == way).sum():,}" for way in ("inward", "outward")
        } | numbers
    checks = [
        [
            *(row.track, row.of, f"{row.radial:.2f}", f"{row.eigenvector:.2f}"),
            f"{row.gain:+.2f} ({row.gain_low:+.2f} to {row.gain_high:+.2f})",
        ]
        for row in result.checks.dropna(subset="radial").itertuples()
    ]
    libraries = [
        [
            *(short_name(row.sample), row.condition, f"{row.contacts:,}"),
            *(f"{row.trans_contacts:,}", f"{row.ligations_added:.0%}"),
        ]
        for row in result.libraries.itertuples()
    ]
    return render(
        "nucleus.html",
        result=result,
        assembly=assembly_of(lengths, result.resolution),
        conditions=listed(result.conditions, 4),
        resolution=format_size(result.resolution),
        numbers=numbers,
        findings=nucleus_findings.headlines(result),
        arrangement=nucleus_findings.arrangement_statement(result),
        order=list(nucleus_findings.order_of_chromosomes(result)),
        inputs=nucleus_findings.input_findings(result),
        figures={stem: inline(draw()) for stem, draw in nucleus_figures(result).items()},
        region_header=REGION_HEADER,
        contrasts=[_contrast(result, name) for name in result.contrasts],
        checks=checks,
        libraries=libraries,
        methods=methods,
        references=references(methods),
    )


def _contrast(result: Nucleus, name: str) -> dict[str, Any]:
    def called(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["contrast"] == name) & (table["direction"] != "")]

    others = [
        *(
            [row.chrom, row.direction, *_tested(row)]
            for row in called(result.chromosomes).itertuples()
        ),
        *(
            [f"{row.chrom1} with {row.chrom2}", f"{row.direction} contact", *_tested(row)]
            for row in called(result.chromosome_pairs).itertuples()
        ),
        *(
            [
                f"Hub {row.hub}, on {_chromosomes_of(row.intervals)}",
                f"{row.direction} contact",
                *_tested(row),
            ]
            for row in called(result.hubs).itertuples()
        ),
    ]
    regions = called(result.regions)
    return {
        "name": name,
        "n_regions": len(regions),
        "regions": region_rows(regions.head(_MOST_ROWS)),
        "others": others,
    }


def _chromosomes_of(intervals: str) -> str:
    return listed(dict.fromkeys(each.rpartition(":")[0] for each in intervals.split(",")), 6)


def _span(row: Any) -> str:
    return format_span(row.start, nucleus_findings.rounded_end(row.start, row.end))


def _tested(row: Any) -> list[str]:
    return [
        f"{row.effect:+.2f}",
        f"{row.effect_low:+.2f} to {row.effect_high:+.2f}",
        format_p(row.q),
    ]
