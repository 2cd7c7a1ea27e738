"""What each column of the supplement means.

A name that ends in ``_{condition}`` stands for a column in each condition, which the results' own
tables end in ``_a`` and ``_b``. ``{first}`` and ``{second}`` stand for the conditions' names.
"""

_PLACE = {
    "chrom": "The chromosome.",
    "start": "Where it starts, in base pairs from 0.",
    "end": "Where it ends, in base pairs. The end is not included, as in BED.",
}
_EFFECT = {
    "effect_low": "The lower end of the effect's 95% interval.",
    "effect_high": "The upper end of the effect's 95% interval.",
}
_DIRECTION = (
    "Where the region went from {first} to {second}: toward the active compartment, toward the "
    "inactive one, or within its own. It is unoriented if it is not known which is active."
)
_GENES = "The genes that touch it, led by those of its strongest loci."

COMPARTMENTS = {
    "compartment_{condition}": "The compartment score in {condition}. Positive is the active "
    "compartment, unless the sheet about says that the chromosome is unoriented.",
    "compartment_change": "The compartment score in {second} less that in {first}.",
}

LOCI = {
    **_PLACE,
    **{
        f"{axis}_{{condition}}": f"Its {axis} in the structure of {{condition}}, in radii."
        for axis in "xyz"
    },
    "relocalization": "The distance between its places in {first} and in {second}, in radii.",
    "region": "The region that it belongs to; empty outside the regions.",
    "direction": _DIRECTION,
    "effect": "The length of its move beyond counting noise, averaged along the chain, in radii.",
    **_EFFECT,
    "p": "The p-value of its move, under the noise that the sheet about names.",
    "q": "The Benjamini-Hochberg q-value of its move, over all loci.",
    "p_counting": "The p-value of its move against counting noise alone.",
    "bound": "The least that it moved, in radii. The bounds hold for all loci at once.",
    "noise": "The root mean square relocalization that noise alone gives, in radii.",
    "score": "The value that was searched. For a move, its length in standard deviations of noise.",
    "box": "The box that it lies in, numbered within the chromosome. A region's box is its core.",
    "stability": "How often it is called again, with resampled reads or with turned axes.",
    "peak": "The wavelet peak of the relocalization that it lies in. Peaks are not tested.",
    "found_by": "Whether its site is a region (3D only), a peak (1D only) or both.",
    "coverage_ratio": "Its reads in {second} over those in {first}, scaled to a median of 1.",
    "genes": "The genes that touch it.",
}

REGIONS = {
    "region": "The region's number, from the strongest.",
    "chrom": "The chromosome.",
    "start": "Where its longest interval starts, in base pairs from 0.",
    "end": "Where its longest interval ends. The end is not included, as in BED.",
    "intervals": "All of its intervals. Loci that moved together may be far apart in sequence.",
    "n_bins": "The number of its loci.",
    "direction": _DIRECTION,
    "description": "Where it went, in a sentence.",
    "effect": "The mean length of its loci's moves, in radii. Where every locus was tested, "
    "counting noise is taken out.",
    **_EFFECT,
    "p": "The least p-value of its loci, or of its boxes where those were tested.",
    "q": "The least q-value of its loci, or of its boxes where those were tested.",
    "relocalization": "The mean distance between its loci in {first} and in {second}, in radii.",
    "ratio_to_noise": "The mean of its loci's relocalization over what noise alone gives.",
    "stability": "How often it is called again, with resampled reads or with turned axes.",
    "flags": "gap edge: a third of it lies within three bins of a gap. coverage: its share of the "
    "reads changed.",
    "compartment": "switching if at least half of its loci changed compartment, and else within.",
    "along": "Its mean move along the compartment axis, in radii. Positive is toward the active "
    "compartment, unless the direction is unoriented.",
    "across": "The length of the rest of its mean move, in radii.",
    "outward": "Its gain in distance from the centre of the chromosome's territory, in radii.",
    **{
        f"{part}_{end}": f"The {side} end of the 95% interval of {part}."
        for part in ("along", "across", "outward")
        for end, side in (("low", "lower"), ("high", "upper"))
    },
    "territory": "toward centre or toward surface, if the interval of outward leaves out 0.",
    "closer_to": "The stretch that it most clearly came closer to. See the sheet partners.",
    "away_from": "The stretch that it most clearly left. See the sheet partners.",
    "radial_change": "The change in distance from the centre of the nucleus, in nuclear radii, of "
    "the coarse bins that hold it. Positive is toward the lamina.",
    "radial_change_low": "The lower end of the 95% interval of radial_change.",
    "radial_change_high": "The upper end of the 95% interval of radial_change.",
    "core_bins": "The number of loci in its core, where its highest scores lie together.",
    "core_bound": "The least that its core moved, in radii.",
    "n_genes": "The number of genes that touch it.",
    "core_genes": "The genes that touch its core, led by those of the strongest loci.",
    "genes": _GENES,
    "probe_pair": "The two places at which FISH would best test it. See the sheet probe_pairs.",
    "probe_change": "The predicted change of their distance from {first} to {second}, in radii.",
    "fish_probes": "The number of FISH probes that touch it.",
    "fish_residual_{condition}": "The mean distance from those probes' spots in the medoid trace "
    "to the structure of {condition}, in micrometres.",
}

INTERVALS = {
    "region": "The region that it belongs to.",
    **_PLACE,
    "n_bins": "The number of its loci.",
    "direction": _DIRECTION,
    "relocalization": REGIONS["relocalization"],
    "effect": "The mean length of its loci's moves beyond counting noise, in radii.",
    **_EFFECT,
    "q": "The least q-value of its loci.",
    "genes": _GENES,
}

GENES = {
    "gene": "The gene's name. Its overlapping transcripts make one row.",
    "id": "The gene's id.",
    **_PLACE,
    "region": "The region of its locus; empty if it touches no region.",
    "direction": _DIRECTION,
    "in_core": "Whether it touches the core of that region.",
    "other_regions": "Any other regions that it touches.",
    "in_background": "Whether it could have been called: it touches a locus that is neither masked "
    "nor set aside for an artefact.",
    "locus_start": "The start of its locus: the strongest that it touches, with cores and regions "
    "first. Its move, compartment scores and tracks are those of this locus.",
    "relocalization": "The distance between its locus in {first} and in {second}, in radii.",
    "effect": "The length of its locus's move beyond counting noise, in radii.",
    **_EFFECT,
    "p": "The p-value of its locus.",
    "q": "The q-value of its locus, over all loci.",
}

PARTNERS = {
    "region": "The region.",
    "change": "Whether the region is closer to the stretch in {second}, or farther from it.",
    **_PLACE,
    "distance_{condition}": "The mean distance from the region in {condition}, in radii.",
    "contacts_{condition}": "The reads that join the region and the stretch in {condition}.",
    "enrichment_{condition}": "Those reads over the number expected in {condition}.",
    "log2_ratio": "The log2 of the enrichment in {second} over that in {first}.",
}

PROBE_PAIRS = {
    "region": "The region.",
    "change": "Whether the test pair should be closer in {second}, or farther apart.",
    "role": "A test pair joins the region to a partner. Its control lies outside the region, is "
    "about as far apart in sequence, and should keep its distance.",
    "chrom": "The chromosome.",
    "start1": "Where the first probe starts. In a test pair it lies in the region.",
    "end1": "Where the first probe ends.",
    "start2": "Where the second probe starts.",
    "end2": "Where the second probe ends.",
    "separation": "The base pairs from the start of one probe to that of the other.",
    "distance_{condition}": "Their distance in the structure of {condition}, in radii.",
    "predicted_change": "Their distance in {second} less that in {first}, in radii.",
    "contacts_{condition}": "The reads between them, with the bins beside them, in {condition}.",
    "log2_ratio": "The log2 of those reads' enrichment in {second} over that in {first}.",
}

OVERLAPS = {
    "track": "The track of categories.",
    "category": "One of its labels.",
    "region": "The region; empty for all regions together.",
    "n_bins": "The number of loci in the region or regions.",
    "observed": "How many of those have this label.",
    "expected": "The mean of that number when the loci are slid along their chromosome.",
    "fold": "Observed over expected.",
    "p": "The two-sided p-value, over every circular shift of each chromosome.",
    "q": "The Benjamini-Hochberg q-value, over the rows with a region or over those without.",
}

FISH = {
    "chrom": "The chromosome that was traced.",
    "model": "The structure of a condition, or a straight line.",
    "dissimilarity": "Its Procrustes dissimilarity to the medoid trace, from 0 to 1.",
    "percentile": "The percentage of the traces that lie closer to the medoid.",
    "residual_correlation": "Its agreement with the FISH distances beyond genomic separation.",
    "residual_correlation_low": "The lower end of that correlation's 95% interval.",
    "residual_correlation_high": "The upper end of that correlation's 95% interval.",
    "micrometres_per_radius": "The scale at which its distances best give the mean FISH distances.",
}

FISH_PROBES = {
    **_PLACE,
    "residual_{condition}": "The distance from its spot in the medoid trace to the structure of "
    "{condition}, in micrometres.",
}

ARTEFACTS = {
    "kind": "The kind of rearrangement or copy change.",
    **_PLACE,
    "condition": "The condition that has it.",
    "partner_chrom": "The chromosome where an insertion landed, or that a translocation joins; "
    "else a full stop.",
    "partner_start": "The start of that place, or -1.",
    "partner_end": "The end of that place, or -1.",
    "evidence": "What shows it: a junction, a break or the coverage.",
    "fold": "The size of that evidence.",
    "z": "The distance of that evidence from the null, in standard deviations.",
    "differs": "False if both conditions have it. Nothing is then set aside.",
}

ABOUT = {"item": "What the row tells.", "text": "What holds for this analysis."}
