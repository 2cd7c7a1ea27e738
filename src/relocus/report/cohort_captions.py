"""Each figure of a cohort has one title and one caption, on the pages and in the window."""

TITLES = {
    "scores": "Components",
    "checks": "Sample checks",
    "correlations": "Correlation",
    "explained": "Variance",
    "components": "Batch by distance",
    "decay": "Decay",
    "distributions": "Bands",
    "compartments": "Compartments",
    "hit": "The call",
    "calls": "All calls",
    "calibration": "p-values",
}
CAPTIONS = {
    "scores": "The samples' principal components over all bands. Lines join an individual's "
    "samples, which should lie together. ComBat spares a protected condition, and that draws its "
    "groups apart even if they do not differ.",
    "checks": "How far each sample strays from the rest at its depth, and its scores on the two "
    "strongest patterns that the design does not explain. Some pattern is always the strongest; "
    "the findings say if one stands out.",
    "correlations": "HiCRep's stratum-adjusted correlation (SCC) of smoothed maps, up to 5 Mb "
    "apart, in the largest region.",
    "explained": "Each pixel's R² in a mixed model with a random effect for each individual, as "
    "box plots smoothed along distance. With few individuals, R² is high by chance alone.",
    "components": "The rank correlation of each band's first components with the batch.",
    "decay": "A line for each sample.",
    "distributions": "Each sample's pixels at one separation. A box shrinks to a line where most "
    "pixels have no reads.",
    "compartments": "Each sample's leading component of observed over expected contacts. "
    "Correction should leave its pattern as it was. The sign is arbitrary.",
    "hit": "Above, each sample's value of the contact, with a line at each group's mean. “After” "
    "is as it was tested, less what batches and covariates explain. Below, the groups' mean maps, "
    "with the contact outlined; grey pixels have no value.",
    "calls": "The strongest calls, on the chromosome that has most.",
    "calibration": "Chance alone follows the dashed lines. Real effects lift the end of the QQ "
    "plot and the first bars. A curve that leaves the line from the start means widespread "
    "effects, or something that the model lacks. A histogram that rises to the right means that p "
    "is too cautious. Pixels in a copy change add to the last bar.",
}
