"""A methods text for a paper, from what a result records of how it was made."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from platform import python_version

import numpy as np

from relocus.core.base.genome import format_size
from relocus.core.model.contacts import Contacts
from relocus.report.page import assembly_of
from relocus.report.search_methods import search_methods
from relocus.report.where_methods import orientation_method, where_methods
from relocus.results.pair import Pair
from relocus.results.regions import Regions

_REFERENCES = {
    "Du et al. 2006": "Du P, Kibbe WA, Lin SM (2006). Improved peak detection in mass spectrum by "
    "incorporating continuous wavelet transform-based pattern matching. Bioinformatics "
    "22:2059-2065. doi:10.1093/bioinformatics/btl355",
    "Fletez-Brant et al. 2017": "Fletez-Brant K, Qiu Y, Gorkin DU, Hu M, Hansen KD (2017). "
    "Removing unwanted variation between samples in Hi-C experiments. bioRxiv. doi:10.1101/214361",
    "Friedman and Fisher 1999": "Friedman JH, Fisher NI (1999). Bump hunting in high-dimensional "
    "data. Statistics and Computing 9:123-143. doi:10.1023/A:1008894516817",
    "Rieber and Mahony 2019": "Rieber L, Mahony S (2019). Joint inference and alignment of genome "
    "structures enables characterization of compartment-independent reorganization across cell "
    "types. Epigenetics & Chromatin 12:61. doi:10.1186/s13072-019-0308-3",
    "Segal": "Segal M. prim-pca-permutation (software). github.com/marksegal/prim-pca-permutation",
}
_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "cooler", "hictkpy")
AXES = {
    "principal": "the principal axes of their mean",
    "principal_a": "the principal axes of {0}",
    "principal_b": "the principal axes of {1}",
    "compartment": "the compartment axis",
    "random": "random axes (seed {2})",
}


def methods_text(result: Pair | Regions) -> list[str]:
    """Paragraphs. A step is described once for all the pairs that it treated alike."""
    pairs = result.pairs
    steps: list[Iterable[str]] = [_structures(pairs)]
    if isinstance(result, Regions):
        steps += [search_methods(result), list(where_methods(result))]
    follow_up = (sentence for pair in pairs for sentence in follow_up_methods(pair))
    return paragraphs(*steps, [*follow_up, software_sentence()])


def paragraphs(*steps: Iterable[str]) -> list[str]:
    """Join the sentences of each step, without those that repeat."""
    return list(filter(None, (" ".join(dict.fromkeys(sentences)) for sentences in steps)))


def software_sentence() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return f"We used Relocus {version('relocus')} (Python {python_version()}, {libraries})."


def references(text: Sequence[str]) -> list[str]:
    return [entry for key, entry in _REFERENCES.items() if any(key in p for p in text)]


def in_words(words: Sequence[str]) -> str:
    *most, last = dict.fromkeys(words)
    return f"{', '.join(most)} and {last}" if most else last


def _range(values: Sequence) -> str:
    return " to ".join(f"{value:g}" for value in sorted({min(values), max(values)}))


def _place(pair: Pair) -> str:
    region = pair.frame.bins.region
    return str(region) if region.end - region.start < pair.chrom_length else pair.chrom


def where_fitted(pairs: Sequence[Pair]) -> str:
    resolution = pairs[0].resolution
    where = f"{in_words([_place(pair) for pair in pairs])} at {format_size(resolution)}"
    assembly = assembly_of({pair.chrom: pair.chrom_length for pair in pairs}, resolution)
    return f"{where} ({assembly})" if assembly else where


def _structures(pairs: Sequence[Pair]) -> Iterator[str]:
    groups = defaultdict(list)
    for pair in pairs:  # values that were tuned for each chromosome are given as a range
        made = pair.origin
        recipe = made and (made.seed, replace(made.settings, exponent="auto", similarity="auto"))
        groups[pair.labels, pair.resolution, recipe].append(pair)
    for ((a, b), _, _), group in groups.items():
        where = where_fitted(group)
        if group[0].origin:
            fit = fit_methods(group, [pair.contacts for pair in group if pair.contacts])
            yield f"We compared the Hi-C maps of {a} and {b} on {where}. {' '.join(fit)}"
        else:
            yield f"We compared structures of {a} and {b}, built with other software, on {where}."
            if any(pair.imported and pair.imported.aligned for pair in group):
                yield "They were scaled to one size and superposed, with reflection allowed."
    has_windows = any(pair.frame.whole for pair in pairs)
    unit = "all that was fitted" if has_windows else "the pair"
    axes = in_words([AXES[pair.axes].format(*pair.labels, pair.axes_seed) for pair in pairs])
    yield (
        f"The structures were turned to {axes}. Relocalization is the distance between a locus's "
        f"two positions, in radii of gyration of {unit}."
    )


def fit_methods(pairs: Sequence[Pair], reads: Sequence[Contacts]) -> Iterator[str]:
    """Describe the fit of each pair's frame. Its ``reads`` may be of any number of conditions."""
    origins = [pair.origin for pair in pairs if pair.origin]
    checks = [pair.checks for pair in pairs if pair.checks]
    fitted = [each for pair in pairs if (each := pair.frame.as_fitted.contacts)]
    contacts = reads[0]
    first = origins[0]
    settings = origins[0].settings
    used, masked = np.sum([(each.n_bins, each.n_masked) for each in checks], axis=0)
    sizes = [str(size) for size in np.bincount(contacts.design.condition_ids)]
    counts = " and ".join(filter(None, (", ".join(sizes[:-1]), sizes[-1])))
    subject = {1: "The 3D structure was", 2: "Both 3D structures were"}.get(len(sizes))
    are_several = len(sizes) > 1
    if contacts.correction:
        yield (
            f"The cohort was corrected band by band ({contacts.correction}). The groups had "
            f"{counts} individuals, which counted alike in the fit and served "
            "as the replicates."
        )
    elif contacts.design.has_replicates and contacts.design.null_contrasts is None:
        yield f"The conditions had {counts} libraries, pooled for the fit."
    if any(each.treatment for own in reads for each in own.libraries):
        yield (
            "Values that were not counts were turned back into reads, exactly where they were "
            "multiples of per-bin weights, and otherwise by the noise among neighbouring pixels."
        )
    if windows := [_place(pair) for pair in pairs if pair.frame.whole]:
        yield (
            f"For {in_words(windows)}, the rest of the chromosome was masked, normalized and "
            "fitted too, and only the loci in the range were tested and reported."
        )
    yield (
        f"Bins with under {settings.min_coverage * 100:g}% of the median coverage in any map were "
        f"masked; in all, {used:,} bins were used and {masked:,} masked."
    )
    steps = {
        "equalized for depth, coverage and distance decay": settings.equalize and are_several,
        "matched in random ligations and compartment strength": first.contrast_gap,
        "balanced by fitting coverage together with the decay": settings.balance == "coverage",
        "balanced to equal row sums": settings.balance == "rows",
        f"smoothed where a pixel had under {settings.smoothing:g} reads": settings.smoothing,
    }
    yield f"The maps were {in_words([step for step, taken in steps.items() if taken])}."
    if settings.artefacts:
        yield (
            "Each condition's map was searched for rearrangements and copy changes, and the pixels "
            "that these changed were given one distance in every condition."
        )
    yield (
        f"Each contact was mixed with the mean at its genomic separation (weight "
        f"{settings.prior_weight:g}), and distance was taken as contact to the power of minus "
        f"{_range([each.settings.exponent for each in origins])}"
        f"{', chosen on held-out reads' * (first.exponent_curve is not None)}."
    )
    if blocks := sorted({each.bins.resolution for each in fitted if each.blocks}):
        yield (
            f"Where a region had over {settings.blocks:,} bins, they were pooled into blocks of "
            f"{in_words([format_size(size) for size in blocks])} for these steps, and each bin was "
            "then placed against the fitted blocks by its own contacts with them."
        )
    options = {
        f"similarity weight {_range([each.settings.similarity for each in origins])}": True,
        "chosen so that halves of the reads agree": first.similarity_curve is not None,
        "multiplied by a weight for each locus": any(np.ptp(o.similarity) for o in origins),
        f"pairs weighted by distance to the power of minus {settings.precision:g}": (
            settings.precision
        ),
        "superposed between cycles": settings.align_cycles,
        f"best of {settings.starts} random starts, seed {first.seed}": True,
    }
    yield (
        f"{subject or 'All 3D structures were'} fitted{' jointly' * are_several} by minimizing the "
        "multiMDS objective (Rieber and "
        f"Mahony 2019; {', '.join(option for option, taken in options.items() if taken)})."
    )


def follow_up_methods(pair: Pair) -> Iterator[str]:
    wavelet = pair.peaks.settings
    yield (
        "Peaks of the relocalization along the genome were called from ridges of its continuous "
        f"wavelet transform (Du et al. 2006; signal-to-noise ratio over {wavelet.snr:g}"
        f"{', mirrored at the ends' * wavelet.ends}{', short gaps interpolated' * wavelet.gaps})."
    )
    if pair.compartments:
        yield (
            "Compartment scores are the leading component of the correlation matrix of observed "
            "over expected contacts."
        )
        yield orientation_method(pair.compartments)
    if marks := [track.name for track in pair.tracks if track.is_mark]:
        yield (
            f"The signal of {in_words(marks)} was ranked along the chromosome in each condition, "
            "and the mean change of rank in each region and peak was tested against the same "
            "pattern of loci slid along the chromosome, with Benjamini-Hochberg correction."
        )
    if tables := [f"{name} ({table.titles['value']})" for name, table in pair.gene_tables.items()]:
        yield (
            f"The genes' values in {in_words(tables)} were averaged over the genes that touch each "
            "bin and ranked along the chromosome. The mean rank in each region and peak was tested "
            "against the same pattern of loci slid along the chromosome, with Benjamini-Hochberg "
            "correction."
        )
    if pair.categories:
        yield (
            f"Each bin took the label of {in_words(list(pair.categories))} that covers most of it. "
            "The number of the regions' loci with each label was tested, on both sides, against "
            "every circular shift of each chromosome, with Benjamini-Hochberg correction."
        )
    if fish := pair.fish:
        yield (
            f"The structures of {pair.chrom} were compared with {len(fish.traces):,} chromatin "
            f"traces of {len(fish.probes):,} probes, by their Procrustes dissimilarity to the "
            "medoid trace and by the correlation of model and mean FISH distances after removing "
            "from each a cubic in log genomic separation. Its 95% intervals are from "
            f"{fish.settings.resamples:,} bootstrap resamples of the traces (seed {fish.seed})."
        )
