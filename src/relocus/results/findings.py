"""The sentences about a frame's structures and compartments."""

from relocus.core.model.analysis import Frame
from relocus.core.model.annotations import Compartments
from relocus.core.model.contacts import Contacts
from relocus.core.model.structures import Fitted, Imported
from relocus.results.checks import Checks
from relocus.results.contrast import contrast_findings
from relocus.results.treatments import treatment_findings


def structure_findings(frame: Frame) -> list[str]:
    """Say how the structures were made, and what to beware of."""
    source = frame.structures.source
    if isinstance(source, Imported):
        found = _import_findings(source)
        if not frame.displacement.any():
            found.append("The two structures are identical.")
        return found
    assert frame.contacts is not None
    assert frame.checks is not None
    return _fit_findings(source, frame.contacts, Checks.of(frame.contacts, frame.checks))


def _import_findings(imported: Imported) -> list[str]:
    how = "B was scaled and laid over A" if imported.aligned else "are taken as aligned"
    found = [f"The structures were made elsewhere, and {how}."]
    if imported.dropped:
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
    a, b = ({library.fingerprint for library in contacts.libraries_of(k)} for k in (0, 1))
    if a == b:
        found.append("The two maps are identical.")
    found += treatment_findings(contacts) or checks.value_findings(labels)
    found.append(checks.decay_finding(labels))
    if checks.decay_differs and fitted.settings.equalize:
        found[-1] += " That is not counted as movement."
    if fitted.contrast_gap:
        found += contrast_findings(fitted.contrast_gap, contacts)
    if fitted.exponent_curve is not None:
        found.append(f"Held-out reads chose the exponent {fitted.settings.exponent}.")
    if fitted.similarity_curve is not None:
        found.append(f"Reproducibility chose the similarity {fitted.settings.similarity}.")
    return found


def sign_finding(compartments: Compartments) -> str:
    if not compartments.track:
        return "The compartments' sign is arbitrary: a GC, gene or activity track orients it."
    a, b = compartments.correlation
    return f"Compartment A is positive, as oriented by {compartments.track} (r = {a:.2f}, {b:.2f})."
