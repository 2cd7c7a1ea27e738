"""Describe each chromosome once it has been read."""

from relocus.core.pipeline.inputs import Built, Reads
from relocus.results.checks import Checks


def describe_input(data: Reads | Built) -> str:
    if isinstance(data, Reads):
        checks = Checks.of(data.contacts, data.checks)
        return checks.summary(data.contacts.design.conditions)
    return f"{data.frame.bins.chrom}: {len(data.frame.bins):,} loci in both structures."
