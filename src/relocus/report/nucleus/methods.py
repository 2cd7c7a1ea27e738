"""A methods text for a paper, from what a nucleus records of how it was made."""

from importlib.metadata import version

from relocus.core.base.genome import format_size, listed
from relocus.core.base.words import counted
from relocus.results.nucleus import Nucleus


def methods_text(result: Nucleus) -> list[str]:
    """Give the paragraphs."""
    paragraphs = [_maps(result), _positions(result), _fits(result)]
    if result.contrasts:
        paragraphs += [_tests(result), _contacts(result)]
    if result.tracks:
        paragraphs.append(
            f"Radial positions were compared with {listed(result.tracks)} by Spearman's "
            "correlation, beside the trans eigenvector alone. No such track entered a fit."
        )
    return [*paragraphs, f"We used Relocus {version('relocus')}."]


def _maps(result: Nucleus) -> str:
    fixed = result.model.constants
    said = (
        f"We modelled the whole nucleus of {listed(result.conditions)} from "
        f"{counted(len(result.libraries), 'genome-wide Hi-C map')} at "
        f"{format_size(result.resolution)}: {len(result.bins):,} loci on "
        f"{len(result.bins.regions)} chromosomes, with homologues merged. Bins under "
        f"{result.settings.min_coverage:.0%} of the median coverage in cis or in trans in any map "
        f"were masked, and trans pixels were capped at {fixed['most_enrichment']:g} times their "
        "expected reads. For radial positions and pairs of chromosomes, the highest "
        f"{1 - fixed['spike_quantile']:.1%} of the pixels were cut to one level."
    )
    if result.settings.artefacts:
        said += (
            " Contacts between chromosomes that a translocation joins were left out. Loci in a "
            f"copy change, or within {fixed['break_margin']:.0%} of a chromosome's length of a "
            "breakpoint, were not tested unless all conditions shared it."
        )
    if len(result.libraries) > 1:
        said += (
            " Expected random ligations were added to the cleaner maps until their "
            f"{fixed['patterns']:g} leading trans eigenvectors had the same median strength. The "
            "maps were then scaled to one depth, coverage, P(s) and share of trans contacts. In "
            f"means, a map with r reads per trans pixel weighed r / (r + {fixed['ample_reads']:g})."
        )
    return said


def _positions(result: Nucleus) -> str:
    fixed, rule = result.model.constants, result.model.positions.rule
    guide = rule.track or "the ratio of trans to cis contacts"
    if not rule.holds:
        return (
            "No leading eigenvector of the balanced trans map both alternated along the "
            f"chromosomes and agreed with {guide}, as compartments do. A locus's radial position "
            "is therefore its mean distance from the centre in the fits, plus the linear response "
            "of that to each map's own trans contacts."
        )
    weight = fixed["affinity_weight"]
    return (
        f"The eigenvector of the balanced trans map took its sign from {guide} (rank correlation "
        f"within chromosomes {rule.agreement:.2f}). In each map, loci were ordered by {weight:g} "
        "times the z-score of their log trans contact with its positive loci, plus "
        f"{1 - weight:.2g} times that of their log ratio of trans to cis contacts. A locus's "
        "radial position is the radius at which loci in that order fill a unit ball evenly."
    )


def _fits(result: Nucleus) -> str:
    fixed = result.model.constants
    exponent = fixed["exponent" if result.has_lamina else "free_exponent"]
    held = "held each locus at its radial position" if result.has_lamina else "kept loci in a ball"
    said = (
        f"Distances were taken as contact to the power of -{exponent:.2g}. From each of "
        f"{len(result.fits)} random starts (seed {result.seed}), L-BFGS minimized their stress, "
        f"weighted by the inverse squared distance, with terms that {held} and kept loci apart."
    )
    if len(result.conditions) > 1:
        said += " Each condition was refined from the structure of the mean map, and tied to it."
    if not result.has_lamina:
        said += " Loci were then moved along their radii, in order, to an even density."
    return f"{said} The fit of least stress is shown; it is one of many arrangements."


def _by_contrast(result: Nucleus, constant: str) -> str:
    return listed(
        f"{test.constants[constant]:.2g} for {test.contrast.name}" for test in result.model.tests
    )


def _tests(result: Nucleus) -> str:
    fixed, tests = result.model.constants, result.model.tests
    each = _by_contrast(result, "culture_variation")
    chosen = (
        f"{fixed['peak_over_median']:g} times what the median locus showed, kept between "
        f"{fixed['least_variation']:g} and {fixed['usual_variation']:g}"
    )
    if result.settings.culture_variation != "auto":
        chosen = f"set to {result.settings.culture_variation:g}"
    if tests[0].null == "replicated":
        chosen += (
            ", and raised to what replicates or individuals showed, overall and at each locus "
            "where they disagreed"
        )
    return (
        "Each locus's radial change was tested against a normal null with three parts: Poisson "
        f"counting noise (its variance times {tests[0].constants['counting_factor']:.2g}), the "
        "square of any trend of the change with chromosome length, and variation between cultures. "
        f"The sd of the last was {chosen}: {each} (nuclear radii). Its variance was scaled up for "
        f"loci under {fixed['well_covered']:.0%} of the median coverage, and for the innermost "
        "loci. Benjamini-Hochberg q-values were taken within each contrast. Runs of loci with "
        f"q <= {result.settings.max_q:g} that moved one way are regions, and PRIM (Friedman and "
        "Fisher 1999) gave the core of each."
    )


def _contacts(result: Nucleus) -> str:
    fixed = result.model.constants
    of_pairs = _by_contrast(result, "variation_of_pairs")
    return (
        "Whole chromosomes were tested by the interquartile mean of their loci, with "
        f"{fixed['chromosomes_per_loci']:g} times that sd. Pairs of chromosomes were tested by the "
        "log2 of their mean observed/expected, with an sd between cultures of "
        f"{fixed['peak_over_median']:g} times what the median pair showed, and at least "
        f"{fixed['least_variation_of_pairs']:g} ({fixed['usual_variation_of_pairs']:g} among few "
        f"pairs): {of_pairs}, and more for small ones. "
        f"Trans hubs are sets of loci on {fixed['hub_chromosomes']:g} or more "
        f"chromosomes whose contacts in the mean map, less {fixed['hub_margin']:g} standard "
        f"errors, were {fixed['hub_fold']:g} times those expected. They were tested likewise, with "
        f"{fixed['hubs_per_loci']:g} times the sd of the loci. Each kind has its own q-values."
    )
