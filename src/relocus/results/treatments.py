"""The sentences about maps whose values were not counts."""

from relocus.core.model.contacts import Contacts

_SENTENCES = {
    "rounded": "{} holds counts with a few fractions, which were rounded.",
    "recovered": "{} holds balanced or scaled values; its {:,.0f} reads were recovered.",
    "estimated": (
        "{} holds balanced or scaled values with the noise of about {:,.0f} reads, and was turned "
        "into so many; raw counts would allow a better test."
    ),
}


def treatment_findings(contacts: Contacts) -> list[str]:
    """Say what was done to each such map. A replicate goes by its own name."""
    design = contacts.design
    found = []
    for condition, label in enumerate(design.conditions):
        members = design.members(condition)
        for sample in members:
            library = contacts.libraries[sample]
            if library.treatment:
                name = label if len(members) == 1 else design.names[sample]
                reads = library.reads.sum(dtype=float)
                found.append(_SENTENCES[library.treatment].format(name, reads))
    return found
