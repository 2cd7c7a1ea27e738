"""The sentences about a frame's structures and compartments."""

from itertools import combinations

import numpy as np

from relocus.core.base.genome import format_span, is_main_chromosome
from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Compartments
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.model.structures import Fitted, Imported
from relocus.results.artefacts import artefact_findings
from relocus.results.checks import Checks
from relocus.results.contrast import contrast_findings
from relocus.results.treatments import treatment_findings

_LONGEST_LOCAL_MAP = 5_000_000  # base pairs; such a map is named for a gene, not a chromosome


def structure_findings(frame: Frame) -> list[str]:
    """Say how the structures were made, and what to beware of."""
    source = frame.structures.source
    if isinstance(source, Imported):
        found = _import_findings(source, frame)
        if not frame.displacement.any():
            found.append("The two structures are identical.")
        return found
    assert frame.contacts is not None
    assert frame.checks is not None
    checks = Checks.of(frame.contacts, frame.checks)
    fitted_contacts = frame.as_fitted.contacts  # for a window, those of its chromosome
    assert fitted_contacts is not None
    found = _fit_findings(source, fitted_contacts, checks) + checks.coverage_findings()
    return found + _range_findings(frame, source)


def _range_findings(frame: Frame, fitted: Fitted) -> list[str]:
    """Say whose radius a range's lengths are in, unless the user chose to fit it alone."""
    chrom = frame.bins.chrom
    if whole := frame.whole:
        return [
            f"{_extent(frame.bins)} is a window on {_extent(whole.bins)}. All of that was fitted, "
            "and lengths are in its radius of gyration."
        ]
    if not fitted.settings.window or not _may_be_a_range(frame.bins):
        return []
    assert frame.contacts is not None
    assert frame.checks is not None
    alone = f"{_extent(frame.bins)} was fitted alone, so lengths are in its own radius of gyration."
    if frame.contacts.correction:
        return [f"{alone} The cohort was not corrected on all of {chrom} in one piece."]
    if refusal := frame.checks.whole_refusal:
        return [f"{alone} The whole of {chrom} gives no structure: {refusal}"]
    return [f"{alone} The maps hold nothing usable outside it."]


def is_fitted_alone(frame: Frame) -> bool:
    """Say whether the structures are of a range only, and so show no whole territory."""
    return _may_be_a_range(frame.as_fitted.bins)


def _may_be_a_range(bins: Bins) -> bool:
    """Tell a part of a chromosome, or a map in local coordinates, from a whole chromosome."""
    region = bins.region
    length = bins.chrom_lengths[0]
    if region.start > 0 or region.end < length:
        return True
    if not length and bins.n_masked > len(bins):  # a text map that starts far along
        return True
    return region.end < _LONGEST_LOCAL_MAP and not is_main_chromosome(region.chrom)


def _extent(bins: Bins) -> str:
    """Write where the loci lie. A chromosome's last bin is rounded up to a whole one."""
    end = bins.starts[-1] + bins.widths[-1] * bins.resolution
    return f"{bins.chrom}:{format_span(bins.starts[0], end)}"


def _import_findings(imported: Imported, frame: Frame) -> list[str]:
    first, second = frame.structures.conditions
    how = (
        f"{second} was scaled and laid over {first}" if imported.aligned else "are taken as aligned"
    )
    found = [f"The structures were made elsewhere, and {how}."]
    if imported.dropped and not frame.left_out:  # saved by a release that did not name them
        found.append(f"Loci that only one of them has were dropped: {imported.dropped:,}.")
    if imported.numbered:
        found.append(
            "The files have no genomic positions, so loci go by the numbers of their beads; "
            "give their bins to use tracks, genes or FISH."
        )
    return found


def _fit_findings(fitted: Fitted, contacts: Contacts, checks: Checks) -> list[str]:
    fit = fitted.convergence
    labels = contacts.design.conditions
    ending = "converged" if fit.converged else f"did NOT converge (gradient {fit.slope:.1g})"
    found = [f"The fit {ending} after {fit.evaluations} steps, at a stress of {fit.stress:,.1f}."]
    prints = [{each.fingerprint for each in contacts.libraries_of(k)} for k in range(len(labels))]
    for a, b in combinations(range(len(labels)), 2):
        if prints[a] == prints[b]:
            maps = "two maps" if len(labels) == 2 else f"maps of {labels[a]} and {labels[b]}"
            found.append(f"The {maps} are identical.")
    if not contacts.correction:  # a cohort's corrected maps are no counts, but their depth is known
        found += treatment_findings(contacts) or checks.value_findings(labels)
    found.append(checks.decay_finding(labels))
    if checks.decay_differs and fitted.settings.equalize:
        found[-1] += " That is not counted as movement."
    if fitted.contrast_gap:
        found += contrast_findings(fitted.contrast_gaps, contacts)
    found += artefact_findings(contacts.artefacts)
    if fitted.exponent_curve is not None:
        found.append(f"Held-out reads chose the exponent {fitted.settings.exponent}.")
    if fitted.similarity_curve is not None:
        found.append(f"Reproducibility chose the similarity {fitted.settings.similarity}.")
    return found


def sign_finding(compartments: Compartments) -> str:
    if not compartments.is_oriented:
        return (
            "The compartments are unoriented, so their sign is arbitrary: add genes, GC content or "
            "an active mark."
        )
    said = f"The active compartment is positive, as oriented by {compartments.track}"
    figures = ", ".join(f"{r:.2f}" for r in compartments.correlation if np.isfinite(r))
    return f"{said} (r = {figures})." if figures else f"{said}."
