"""The settings of a comparison: the fit, the region test, the peaks and the FISH check."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from relocus.core.settings.options import Settings, setting

Summary = Literal["mean", "median", "quartile"]
Axes = Literal["principal", "principal_a", "principal_b", "compartment", "random"]
MAX_BLOCKS = 6500  # the side of the largest square map that is fitted


@dataclass(frozen=True)
class Reconstruction(Settings):
    """These settings say how two maps become two structures."""

    PUBLISHED: ClassVar = {
        "exponent": 0.25,
        "recover_reads": False,
        "equalize": False,
        "match_contrast": False,
        "balance": "rows",
        "smoothing": 0.0,
        "axes": "principal_a",
        "blocks": MAX_BLOCKS,
        "artefacts": False,
        "window": False,
    }

    similarity: float | Literal["auto"] = setting(
        0.05,
        "Similarity weight",
        "How strongly the two structures are held together. 0 fits them independently; "
        "auto takes the least weight at which halves of the reads agree.",
        (0, 10),
    )
    exponent: float | Literal["auto"] = setting(
        0.45,
        "Exponent",
        "Distance is contact to the power of minus this. auto chooses it on held-out reads.",
        (0.05, 1),
    )
    recover_reads: bool = setting(
        True,
        "Recover the reads",
        "Turn balanced, scaled or rounded values back into reads before bins are masked. Otherwise "
        "whole numbers are taken for counts, and a row's least value for one read.",
    )
    equalize: bool = setting(
        True,
        "Equalize the maps",
        "Take out differences in depth, coverage and distance decay, so that they do not "
        "look like movement.",
    )
    match_contrast: bool = setting(
        True,
        "Match the contrast",
        "In equalizing, also take out differences in random ligations, and in the strength of "
        "compartments over the whole chromosome.",
    )
    balance: Literal["coverage", "rows"] = setting(
        "coverage",
        "Balancing",
        "coverage fits each bin's coverage together with the decay. rows makes the row sums equal "
        "(ICE), which draws bins at ends and gaps towards all others.",
    )
    smoothing: float = setting(
        16.0,
        "Smoothing (reads)",
        "Pixels with fewer reads than this borrow from their neighbours. 0 uses them as they are.",
        (0, 1000),
    )
    min_coverage: float = setting(
        0.25,
        "Least coverage",
        "Mask, in all maps, the bins under this share of the median coverage in any of them.",
        (0, 0.9),
    )
    prior_weight: float = setting(
        0.05,
        "Decay prior",
        "The share of each contact that is replaced by the mean at its genomic separation.",
        (0.001, 0.99),
    )
    precision: float = setting(
        0.0,
        "Precision weights",
        "Weigh each pair of loci by its distance to the power of minus this. 0 weighs all alike.",
        (0, 4),
    )
    align_cycles: bool = setting(
        False, "Align between cycles", "Superpose the structures between cycles of updates."
    )
    starts: int = setting(
        64, "Random starts", "How many random starts compete for the best fit.", (1, 4096)
    )
    blocks: int = setting(
        2600,
        "Most blocks",
        "A region with more bins than this is fitted as so many blocks of bins at most, and each "
        "bin is then placed against the blocks.",
        (50, MAX_BLOCKS),
    )
    window: bool = setting(
        True,
        "A range is a window",
        "Fit a range as part of its chromosome, which gives it its frame and unit. Fitted alone, "
        "it is quicker and shows its inner folding, but its moves are on a scale of their own.",
    )
    axes: Axes = setting(
        "principal",
        "Axes",
        "Turn the pair to the principal axes of both structures, of the first or of the second, to "
        "the axis from the inactive compartment to the active, or at random.",
    )
    artefacts: bool = setting(
        True,
        "Set artefacts aside",
        "Look for rearrangements and copy changes, list them, and do not count them as movement.",
    )

    @property
    def is_normalized(self) -> bool:
        """Tell whether depth and coverage are kept from passing for movement."""
        return self.equalize and self.smoothing > 0


@dataclass(frozen=True)
class Search(Settings):
    """These settings say how regions are found and tested."""

    PUBLISHED: ClassVar = {"test": "shuffle", "resamples": 1000}

    max_q: float = setting(
        0.05, "Largest q", "Call a locus when its q-value is at most this.", (0.0001, 0.5)
    )
    culture_variation: float | Literal["auto"] = setting(
        "auto",
        "Culture variation",
        "How far loci move between two cultures of the same cells: the sd along any axis, in "
        "radii. auto takes that of real libraries, or less if the maps are closer than that at "
        "most loci. Replicates can raise either.",
        (0, 5),
    )
    min_effect: float = setting(
        0.0,
        "Least effect (radii)",
        "Keep only the regions that moved at least this far, in radii of gyration.",
        (0, 5),
    )
    test: Literal["auto", "reads", "replicates", "shuffle"] = setting(
        "auto",
        "Test",
        "What counts as noise. auto takes counting noise and the variation between cultures; "
        "replicates does too, but insists on replicates. reads takes counting noise alone. "
        "shuffle is the published test.",
    )
    scale: float | Literal["auto"] = setting(
        "auto",
        "Scale (kb)",
        "Moves are averaged along the chain with Gaussian weights of this sd. auto takes 200 kb, "
        "or less for a chain under 30 Mb.",
        (0, 10_000),
    )
    response: Literal["relocalization", "residual"] = setting(
        "relocalization",
        "Response",
        "What is searched. residual is the relocalization with the change in compartment score "
        "regressed out, which leaves the moves within a compartment.",
    )
    resamples: int = setting(
        500,
        "Resamples",
        "Draws from the null, for stability and bounds.",
        (19, 100_000),
    )
    peel: float = setting(
        0.1, "Peel share", "The share of a box's loci that each PRIM step removes.", (0.01, 0.5)
    )
    min_mass: float = setting(
        0.001, "Least box mass", "The least share of all loci that a box may hold.", (0, 1)
    )
    pasting: bool = setting(False, "Paste", "Let a box grow again while that raises its value.")
    paste: float = setting(
        0.01, "Paste share", "The share of a box's loci that each pasting step adds.", (0.001, 0.5)
    )
    summary: Summary = setting(
        "mean",
        "Box summary",
        "A box's value. The median ignores stray loci; the lower quartile also asks that "
        "most of them moved.",
    )
    max_volume: float = setting(
        1.0,
        "Largest box volume",
        "Ignore boxes whose loci span more than this share of the structure's bounding box.",
        (0.0001, 1),
    )
    rotations: int = setting(
        50,
        "Rotations",
        "Random rotations from which the stability of boxes is measured.",
        (0, 10_000),
    )


@dataclass(frozen=True)
class Wavelet(Settings):
    """These settings say how peaks of the relocalization are called along the genome."""

    PUBLISHED: ClassVar = {"ends": False, "gaps": False}

    snr: float = setting(
        3.0, "Least SNR", "A peak's wavelet coefficient over the finest scale's noise.", (0, 100)
    )
    ends: bool = setting(
        True, "Call near the ends", "The published caller is blind to 75 bins at each end."
    )
    gaps: bool = setting(
        True,
        "Mind the gaps",
        "Interpolate short gaps and stop at long ones. Otherwise the loci are taken as evenly "
        "spaced, and a gap can look like a peak.",
    )


@dataclass(frozen=True)
class Imaging(Settings):
    """These settings say how structures are compared with FISH."""

    unit: Literal["auto", "um", "nm"] = setting(
        "auto",
        "Unit",
        "That of the traces' coordinates. auto takes the one that the file names, or else the one "
        "in which a trace has a possible size.",
    )
    resamples: int = setting(
        1000, "Resamples", "Bootstrap resamples of the traces, for the intervals.", (100, 10_000)
    )
