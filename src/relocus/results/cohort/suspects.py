"""Word what the checks of a cohort's samples found."""

from collections.abc import Sequence

from relocus.core.base.words import counted
from relocus.core.model.sample_checks import HiddenGroups, SampleChecks, Swap
from relocus.core.stats.cohort.likeness import LEAST_FOR_SWAPS

_MOST_NAMES = 8
_LEANING = 0.25  # from this R2 for the condition, a hidden factor may be the response to it


def unchecked_findings(checks: SampleChecks) -> list[str]:
    """Say what could not be checked, so that silence is not taken for a clean result."""
    if not checks.pixels:
        return [
            "The samples or their reads are too few to check for swaps, outliers or hidden groups."
        ]
    if len(checks.scores) < LEAST_FOR_SWAPS:
        return [f"Swaps were not looked for: that takes {LEAST_FOR_SWAPS} samples."]
    return []


def suspects_summary(checks: SampleChecks) -> str:
    """Say briefly whether the samples fit the sheet."""
    unchecked = unchecked_findings(checks)
    if not checks.pixels:
        return unchecked[0]
    problems = []
    if swapped := len({each.sample for each in checks.swaps}):
        problems.append(f"{counted(swapped, 'sample looks', 'samples look')} swapped")
    if outliers := sum(len(each.samples) for each in checks.outliers):
        problems.append(counted(outliers, "sample is an outlier", "samples are outliers"))
    if checks.groups:
        problems.append("the samples fall into groups that the design does not explain")
    if problems:
        summary = f"Check the samples: {'; '.join(problems)}."
    else:
        swaps = "" if unchecked else "looks swapped or "
        summary = f"No sample {swaps}is an outlier, and no hidden group stands out."
    return " ".join([summary, *unchecked])


def suspect_findings(checks: SampleChecks, by: str = "condition", adjusted: int = 0) -> list[str]:
    """Name each sample that looks swapped, each outlier and each hidden group, with a remedy.

    ``by`` is the column of the conditions. The first ``adjusted`` hidden factors are passed over.
    """
    found = []
    for sample in dict.fromkeys(each.sample for each in checks.swaps):
        like = " and ".join(_resembled(each, by) for each in checks.swaps if each.sample == sample)
        found.append(f"{sample} looks swapped: its map is like {like}. Check its row of the sheet.")
    left = checks.beyond(adjusted)
    doubt = "If the sheet is right, the samples fall into groups that it does not have."
    found += [f"{doubt} {_hidden(each, by)}" for each in left if each in checks.unless_swapped]
    for outlier in checks.outliers:
        one = len(outlier.samples) == 1
        subject = "is an outlier: it strays" if one else "are outliers: they stray"
        found.append(
            f"{_listed(outlier.samples)} {subject} from the rest {outlier.times:.1f} times as much "
            "as is usual. That may be another culture or protocol, or a poor library."
        )
    return found + [_hidden(each, by) for each in left if each in checks.groups]


def _resembled(swap: Swap, by: str) -> str:
    if swap.column == "sample":
        return f"that of {swap.resembles}, more than its own replicates'"
    return f"those of {by if swap.column == 'condition' else swap.column} {swap.resembles}"


def _hidden(groups: HiddenGroups, by: str) -> str:
    apart = (
        f"Hidden factor {groups.number} sets {_listed(groups.smaller)} apart from the other "
        f"samples, with {groups.times:.1f} times the usual variance."
    )
    if groups.column:
        remedy = f"It follows the column {groups.column}: adjust the tests for that."
    else:
        remedy = (
            "No other column of the sheet explains it. To adjust a test for it, set the number of "
            f"hidden factors to {groups.number}."
        )
    if groups.lean >= _LEANING:
        remedy += (
            f" It leans on the {by} (R² {groups.lean:.0%}), so it can make false calls. But if it "
            "is a stronger or weaker response, adjusting for it removes real differences."
        )
    return f"{apart} {remedy}"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
