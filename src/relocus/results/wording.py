"""The words for each null, under the name that a result saves. A new null needs an entry here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NullWording:
    """How one null is described.

    Attributes
    ----------
    covers
        The sentence that says which noise the p-values cover. ``{peers}`` stands for the samples
        whose variation is measured, and ``{variation}`` for the variation between cultures.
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


_SPLITS = "random splits of the pooled reads, propagated through a linear approximation of the fit"

NULL_WORDING = {
    "cultures": NullWording(
        covers="The p-values cover counting noise, and a variation between cultures of "
        "{variation}. Give replicates to measure your own cultures.",
        draws=_SPLITS,
    ),
    "replicated": NullWording(
        covers="The p-values cover counting noise, and a variation between cultures of "
        "{variation}, which is no less than the variation {peers}.",
        draws=_SPLITS,
    ),
    "cells": NullWording(
        covers="The p-values cover which cells were drawn, and a variation between cultures or "
        "individuals of {variation}.",
        draws="Gaussian mixtures of the moves between two halves of each condition's cells, "
        "propagated through a linear approximation of the fit",
    ),
    "counting": NullWording(
        covers="The p-values cover counting noise only (reads split at random), and no variation "
        "between cultures: two libraries of one cell line can give regions.",
        draws=_SPLITS,
        is_warning=True,
    ),
    "structures": NullWording(
        covers="The p-values cover the moves' scatter from locus to locus, and a variation between "
        "cultures of {variation}. Without reads, it is not known how far sequencing depth, "
        "artefacts or the program that made the structures can move a locus: compare two "
        "replicates in the same way to see that.",
        draws="draws of independent Gaussian noise, with the size of the displacements' scatter "
        "from locus to locus",
        band="scatter",
    ),
    "surrogates": NullWording(
        covers="The p-values cover no measured noise: they compare each peak with surrogates that "
        "keep the response's autocorrelation but not its peaks.",
        draws="phase-randomized surrogates that keep the response's autocorrelation",
        band="surrogates",
    ),
    # Only results that were saved before version 0.3 have these two.
    "reads": NullWording(
        covers="The p-values cover counting noise only (reads split at random), not variation "
        "between cultures: give replicates to cover that too.",
        draws=f"{_SPLITS}, which model counting noise but not variation between cultures",
    ),
    "replicates": NullWording(
        covers="The p-values cover counting noise and the variation {peers}.",
        draws="draws that add the variation between replicates to the counting noise",
    ),
    "shuffle": NullWording(
        covers="The p-values are the published shuffle test's, which covers no noise: it rejects "
        "whenever relocalization is smooth in space, between replicates too.",
        draws="shuffles of the relocalization over the loci",
        noun="Shuffles",
        is_warning=True,
    ),
}
