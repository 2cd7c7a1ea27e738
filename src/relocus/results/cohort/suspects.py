"""Word what the checks of a cohort's samples found."""

from collections.abc import Sequence

from relocus.core.base.words import counted
from relocus.core.model.sample_checks import HiddenGroups, SampleChecks, Swap

_MOST_NAMES = 8
UNCHECKED = "The samples or their reads are too few to check for swaps, outliers or hidden groups."


def suspects_summary(checks: SampleChecks) -> str:
    """Say in one sentence whether the samples fit the sheet."""
    if not checks.pixels:
        return UNCHECKED
    problems = []
    if swapped := len({each.sample for each in checks.swaps}):
        problems.append(f"{counted(swapped, 'sample looks', 'samples look')} swapped")
    if outliers := sum(len(each.samples) for each in checks.outliers):
        problems.append(counted(outliers, "sample is an outlier", "samples are outliers"))
    if checks.groups:
        problems.append("the samples fall into groups that the design does not explain")
    if not problems:
        return "No sample looks swapped or is an outlier, and no hidden group stands out."
    return f"Check the samples: {'; '.join(problems)}."


def suspect_findings(checks: SampleChecks) -> list[str]:
    """Name each sample that looks swapped, each outlier and each hidden group, with a remedy."""
    found = []
    for sample in dict.fromkeys(each.sample for each in checks.swaps):
        like = " and ".join(_resembled(each) for each in checks.swaps if each.sample == sample)
        found.append(f"{sample} looks swapped: its map is like {like}. Check its row of the sheet.")
    for outlier in checks.outliers:
        one = len(outlier.samples) == 1
        subject = "is an outlier: it strays" if one else "are outliers: they stray"
        found.append(
            f"{_listed(outlier.samples)} {subject} from the rest {outlier.times:.1f} times as much "
            "as is usual. That may be another culture or protocol, or a poor library."
        )
    return found + [_hidden(each) for each in checks.groups]


def _resembled(swap: Swap) -> str:
    if swap.column == "sample":
        return f"that of {swap.resembles}, more than its own replicates'"
    return f"those of {swap.column} {swap.resembles}"


def _hidden(groups: HiddenGroups) -> str:
    apart = (
        f"Hidden factor {groups.number} sets {_listed(groups.smaller)} apart from the other "
        f"samples, with {groups.times:.1f} times the usual variance."
    )
    if groups.column:
        return f"{apart} It follows the column {groups.column}: adjust the tests for that."
    return (
        f"{apart} No column of the sheet explains it. To adjust a test for it, set the number of "
        f"hidden factors to {groups.number}."
    )


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
