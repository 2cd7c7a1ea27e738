"""Word what several results of a cohort have to say about its counts."""

from relocus.core.model.cohort import Cohort
from relocus.results.left_out import left_out_findings


def cohort_cautions(cohort: Cohort) -> list[str]:
    """Say which samples and regions were left out, and which maps may not hold raw counts."""
    found = left_out_findings(cohort.sheet.left_out)
    scaled = dict.fromkeys(name for part in cohort.parts for name in part.scaled)
    if scaled:
        found.append(
            f"The values of {', '.join(scaled)} are not whole numbers. They were taken for raw "
            "counts; if they are balanced, that will look like a difference between samples."
        )
    return found + [f"Skipped: {why}" for why in cohort.skipped]


def thinning(labels: tuple[str, str], ratio: float) -> str:
    """Say which condition was thinned, given the second's depth over the first's."""
    deeper = labels[1] if ratio > 1 else labels[0]
    return f"{deeper} had {max(ratio, 1 / ratio):.1f} times the reads, and was thinned to match"
