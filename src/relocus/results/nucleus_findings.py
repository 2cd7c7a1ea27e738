"""What a nucleus shows, in sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size, format_span, listed
from relocus.core.base.words import counted
from relocus.core.model.nucleus import NuclearModel
from relocus.results.artefacts import artefact_findings
from relocus.results.left_out import left_out_findings
from relocus.results.wording import NULL_WORDING

if TYPE_CHECKING:
    from relocus.results.nucleus import Nucleus

ONE_OF_MANY = "The picture is one of many arrangements that fit the maps equally well"
HOMOLOGUES = "Homologues are not told apart: each locus stands for the mean of its copies."
_NAMED = 3
_MOST_LISTED = 8
_NOTABLE_LIGATIONS = 0.05
_FEW_LOCI = 500


def verdicts(result: Nucleus) -> list[str]:
    if not result.contrasts:
        chromosomes = counted(len(result.bins.regions), "chromosome")
        size = format_size(result.resolution)
        return [f"{result.conditions[0]} has {chromosomes} placed in one nucleus, at {size}."]
    said = []
    for contrast in result.contrasts:
        table = result.regions[result.regions["contrast"] == contrast]
        inward, outward = ((table["direction"] == way).sum() for way in ("inward", "outward"))
        text = f"{contrast}: no region moved inward or outward"
        if len(table):
            text = f"{contrast}: {counted(inward, 'region')} moved inward and {outward:,} outward"
        if least := result.settings.min_effect:
            text += f" by {least:g} radii or more"
        share = table["n_bins"].sum() / len(result.bins)
        said.append(f"{text}, on {share:.1%} of the loci." if share else f"{text}.")
    return said


def description(region: Any, model: NuclearModel) -> str:
    """Say where a row of the table of regions went."""
    end = rounded_end(region.start, region.end)
    way = region.direction
    if model.positions.rule.holds:
        way += ", toward the lamina," if way == "outward" else ", away from the lamina,"
    return (
        f"{region.chrom}:{format_span(region.start, end)} moved {way} from "
        f"{region.radial_from:.2f} to {region.radial_to:.2f} of the nuclear radius."
    )


def rounded_end(start: int, end: int) -> int:
    """Round up the end of a stretch for a reader, since a chromosome ends anywhere."""
    step = 10 ** max(0, len(str(end - start)) - 2)
    return -(-end // step) * step


def findings(result: Nucleus) -> list[str]:
    return [
        *headlines(result),
        arrangement_statement(result),
        *order_of_chromosomes(result),
        *_checks(result),
        *input_findings(result),
    ]


def headlines(result: Nucleus) -> list[str]:
    """Say what moved, and on what grounds."""
    moves = [*verdicts(result), *_others_that_changed(result), *noise_statement(result)]
    return [*moves, rule_statement(result.model), HOMOLOGUES]


def input_findings(result: Nucleus) -> list[str]:
    """Say what was done to the maps, and what of them was left out."""
    left_out = left_out_findings(result.model.left_out)
    return [*_cautions(result), *artefact_findings(result.artefacts), *left_out]


def _others_that_changed(result: Nucleus) -> Iterator[str]:
    pairs = result.chromosome_pairs
    kinds = (
        ("Whole chromosomes that moved", result.chromosomes, result.chromosomes["chrom"]),
        ("Pairs of chromosomes that", pairs, pairs["chrom1"] + " with " + pairs["chrom2"]),
        ("Trans hubs that", result.hubs, "hub " + result.hubs["hub"].astype(str)),
    )
    for contrast in result.contrasts:
        said = []
        for subject, table, names in kinds:
            called = table[(table["contrast"] == contrast) & (table["direction"] != "")]
            for way, rows in called.sort_values("q", kind="stable").groupby("direction"):
                verb = f"{way} contact" if way in ("gained", "lost") else way
                said.append(f"{subject} {verb}: {listed(names[rows.index], _MOST_LISTED)}.")
        nothing = "No whole chromosome moved, and no pair of them or trans hub changed its contact."
        yield f"{contrast}. {' '.join(said) or nothing}"


def noise_statement(result: Nucleus) -> list[str]:
    """Say which noise the p-values cover. One condition has none."""
    if not (tests := result.model.tests):
        return []
    values = [test.constants["culture_variation"] for test in tests]
    ends = " to ".join(dict.fromkeys(f"{end:.2g}" for end in (min(values), max(values))))
    samples = result.model.contacts.design.samples
    # A sheet with no individuals gives each sample its own name as one.
    has_individuals = (~samples["individual"].isin(["", *samples["sample"]])).any()
    peers = "among individuals" if has_individuals else "between replicates"
    covers = NULL_WORDING[tests[0].null if max(values) else "counting"].covers
    said = [covers.format(peers=peers, variation=f"{ends} nuclear radii")]
    if (factor := tests[0].constants["counting_factor"]) >= 2:
        said.append(
            "The maps differ from pixel to pixel more than independent reads would, so the "
            f"counting variance was taken {factor:.2g} times."
        )
    return said


def rule_statement(model: NuclearModel) -> str:
    """Say what the radial positions rest on."""
    rule = model.positions.rule
    guide = rule.track or "each locus's ratio of trans to cis contacts"
    if rule.holds:
        return (
            f"The trans eigenvector shows compartments, and takes its sign from {guide} "
            f"(r = {rule.agreement:.2f}). A locus lies further out the less it touches the active "
            "compartment of other chromosomes. So outward is read as toward the lamina, which is "
            "inferred from contacts, and would be wrong for an inverted nucleus such as a rod's."
        )
    reason = (
        "The leading trans eigenvector has about one peak on each chromosome, as where centromeres "
        "or telomeres cluster, and none shows compartments"
    )
    if rule.failure == "sign":
        remedy = "" if rule.track else "; GC content or genes, given as orient, may do so"
        reason = f"The compartments could not be told apart by {guide}{remedy}"
    return (
        f"{reason}. So a radial position is only the distance from the centre of the fitted "
        "structures, and nothing is said of what lies at their edge."
    )


def order_of_chromosomes(result: Nucleus) -> Iterator[str]:
    if result.has_lamina and len(result.bins.regions) >= 2 * _NAMED:
        for condition, table in result.territories.groupby("condition", sort=False):
            names = table.sort_values("radial")["chrom"].tolist()
            yield (
                f"In {condition}, the innermost chromosomes are {listed(names[:_NAMED])}, and the "
                f"outermost {listed(names[: -_NAMED - 1 : -1])}."
            )


def arrangement_statement(result: Nucleus) -> str:
    place, radial = np.median(result.structures[["place_spread", "radial_spread"]], axis=0)
    held = ""
    if result.has_lamina:
        held = ". The fits are held to that distance, so this spread is not its error"
    return (
        f"{ONE_OF_MANY}. Over {len(result.fits)} fits, the median locus's place has a spread of "
        f"{place:.2f} radii, and its distance from the centre one of {radial:.2g}{held}."
    )


def _checks(result: Nucleus) -> Iterator[str]:
    checks: pd.DataFrame = result.checks
    for row in checks.dropna(subset="radial").itertuples():
        what = "positions" if row.of in result.conditions else "changes"
        yield (
            f"The radial {what} of {row.of} follow {row.track} at {row.radial:.2f} (Spearman, "
            f"{row.n_loci:,} loci); the trans eigenvector alone scores {row.eigenvector:.2f}."
        )


def _cautions(result: Nucleus) -> Iterator[str]:
    libraries = result.libraries
    diluted = libraries[libraries["ligations_added"] >= _NOTABLE_LIGATIONS]
    if len(diluted):
        most = diluted.groupby("condition", sort=False)["ligations_added"].max()
        shares = (f"{condition} ({share:.0%})" for condition, share in most.items())
        yield (
            "Random ligations were added to make the maps equal in them, at most as this share of "
            f"a map's trans contacts: {listed(shares, _MOST_LISTED)}."
        )
    if len(result.bins) < _FEW_LOCI and result.resolution > 5_000_000:
        yield (
            f"At {format_size(result.resolution)}, one bin mixes both compartments. If the maps "
            "are stored at different resolutions, bin them alike to use a finer one."
        )
    if not result.model.arrangements.converged[0]:
        yield "The best fit had not quite come to rest when it was stopped."
    if n_masked := len(result.masked_bins):
        yield f"{n_masked:,} of {n_masked + len(result.bins):,} bins are masked, and have no place."
