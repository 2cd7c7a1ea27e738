"""The sheets of a nucleus's supplement, each with the meaning of its columns."""

import pandas as pd

from relocus.report import legends
from relocus.report.methods import references
from relocus.report.nucleus.methods import methods_text
from relocus.report.workbook import Sheet
from relocus.results.nucleus import Nucleus

_COMMON = {
    "condition": "The condition.",
    "contrast": "The two conditions: the change is the first less the second.",
    "chrom": "The chromosome.",
    "start": "The start, in base pairs from 0.",
    "end": "The end, which is not included, as in BED.",
    "n_bins": "The number of its loci.",
    "region": "The number of the region within its contrast, from the largest move.",
    "direction": "inward or outward, if it was called.",
    "effect": "The change in radial position, in nuclear radii. Positive is outward.",
    "effect_low": "The lower end of the 95% interval of the effect.",
    "effect_high": "The upper end of the 95% interval of the effect.",
    "p": "The p-value against counting noise and variation between cultures.",
    "q": "The Benjamini-Hochberg q-value, among this sheet's rows of its contrast.",
    "tested": "False if a translocation or a copy change kept it from being tested.",
    "spread": "How far the radial change in the fits departs from the reported one (rms).",
    "radial": "The distance from the centre: 0 at the centre, and 1 at the edge.",
    "radial_spread": "How far the distance in the fits departs from that (rms). It is no error.",
    "hub": "The number of the trans hub.",
}
_CONTACT = {
    "direction": "gained or lost, if it was called.",
    "effect": "The log2 fold change of the observed/expected contact.",
}
_REGIONS = {
    "p": "The least p-value of its loci.",
    "q": "The least q-value of its loci.",
    "radial_from": "Its mean radial position in the reference condition.",
    "radial_to": "Its mean radial position in the other condition.",
    "description": "Where it went, in a sentence.",
}
_STRUCTURES = {
    **dict.fromkeys("xyz", "A coordinate in the best fit, which is one of many arrangements."),
    "place_spread": "How far its place differs between the superposed fits (rms).",
    "eigenvector": "The trans eigenvector, with an sd of 1.",
}
_TERRITORIES = {
    "size": "Its radius of gyration, in nuclear radii: the mean over the fits.",
    "size_spread": "The sd of that over the fits.",
}
_PAIRS = {
    "chrom1": "One chromosome.",
    "chrom2": "The other.",
    "distance": "The distance between their centres: the mean over the fits.",
    "distance_spread": "The sd of that over the fits.",
}
_HUBS = {"n_chromosomes": "The number of its chromosomes.", "intervals": "All of its intervals."}
_CHECKS = {
    "track": "The track or model that was given.",
    "of": "The condition whose positions, or the contrast whose changes, were compared with it.",
    "n_loci": "The number of loci on which the track is known.",
    "radial": "Spearman's correlation of the track with the radial values.",
    "eigenvector": "The same for minus the trans eigenvector alone.",
    "gain": "The size of the first correlation less that of the second.",
    "gain_low": "The lower end of the gain's 95% interval, from resampled chromosomes.",
    "gain_high": "The upper end of that interval.",
}
_LIBRARIES = {
    "sample": "The sample.",
    "contacts": "Its contacts among the loci.",
    "trans_contacts": "Those between chromosomes that were used.",
    "trans_share": "Their share of all.",
    "ligations_added": "The share of its trans contacts that was added to match the other maps.",
    "weight": "Its weight in a mean of the samples.",
}


def supplement_sheets(result: Nucleus) -> list[Sheet]:
    """Give the regions and the structures, and those other tables that have rows."""
    tables: tuple[tuple[str, str, pd.DataFrame, dict[str, str]], ...] = (
        ("regions", "region that moved inward or outward", result.regions, _REGIONS),
        ("loci", "contrast and locus", result.loci, {"box": "The PRIM box that it lies in."}),
        ("structures", "condition and locus", result.structures, _STRUCTURES),
        ("territories", "condition and chromosome", result.territories, _TERRITORIES),
        ("chromosomes", "contrast and whole chromosome", result.chromosomes, {}),
        ("chromosome_pairs", "contrast and pair", result.chromosome_pairs, _CONTACT | _PAIRS),
        ("hubs", "contrast and trans hub", result.hubs, _CONTACT | _HUBS),
        ("checks", "track, and condition or contrast", result.checks, _CHECKS),
        ("libraries", "sample", result.libraries, _LIBRARIES),
        ("artefacts", "breakpoint or copy change", result.artefacts, legends.ARTEFACTS),
    )
    sheets = [
        Sheet(name, f"A row per {row}.", table, _COMMON | legend, 2, prose=("description",))
        for name, row, table, legend in tables
        if len(table) or (name == "regions" and result.contrasts)
    ]
    paragraphs = methods_text(result)
    facts = [
        *(("finding", sentence) for sentence in result.findings()),
        *(("methods", paragraph) for paragraph in paragraphs),
        *(("reference", reference) for reference in references(paragraphs)),
    ]
    about = pd.DataFrame(facts, columns=list(legends.ABOUT))
    return [*sheets, Sheet("about", "What was done.", about, legends.ABOUT, 0, prose=("text",))]
