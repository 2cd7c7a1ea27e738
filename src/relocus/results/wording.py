"""The words for each null, under the name that a result saves. A new null needs an entry here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NullWording:
    """How one null is described.

    Attributes
    ----------
    covers
        The sentence that says which noise the p-values cover. ``{peers}`` stands for the samples
        whose variation is measured.
    draws
        What its draws are, for a methods text.
    noun
        The short name of its draws, for the axis of a histogram.
    band
        The name of the band that is drawn under the relocalization.
    is_warning
        True if ``covers`` must be set apart, because the p-values would mislead without it.
    """

    covers: str
    draws: str
    noun: str = "Null draws"
    band: str = "noise"
    is_warning: bool = False


NULL_WORDING = {
    "reads": NullWording(
        covers="The p-values cover counting noise only (reads split at random), not variation "
        "between cultures: give replicates to cover that too.",
        draws="random splits of the pooled reads, propagated through a linear approximation of "
        "the fit, which model counting noise but not variation between cultures",
    ),
    "replicates": NullWording(
        covers="The p-values cover counting noise and the variation {peers}.",
        draws="draws that add the variation between replicates to the counting noise",
    ),
    "surrogates": NullWording(
        covers="The p-values cover no measured noise: they compare each peak with surrogates that "
        "keep the response's autocorrelation but not its peaks.",
        draws="phase-randomized surrogates that keep the response's autocorrelation",
        band="surrogates",
    ),
    "shuffle": NullWording(
        covers="The p-values are the published shuffle test's, which covers no noise: it rejects "
        "whenever relocalization is smooth in space, between replicates too.",
        draws="shuffles of the relocalization over the loci",
        noun="Shuffles",
        is_warning=True,
    ),
}
