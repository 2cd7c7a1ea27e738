"""Gather the results of separate runs, such as one for each chromosome, under one q."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from relocus.api.saving import load
from relocus.core.base.assemblies import measured_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import bare_name, format_size
from relocus.core.base.names import in_natural_order
from relocus.core.base.paths import PathLike
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.region_tests import RegionCalls
from relocus.core.settings.keywords import takes_options
from relocus.core.stats.calling import call_regions
from relocus.core.stats.region_test import NULLS
from relocus.results.fish import FishFit
from relocus.results.regions import Regions
from relocus.results.study import Study

type Given = Regions | Study | FishFit | PathLike

_RUN_AGAIN = "Run them again with the same options"


@dataclass(frozen=True, eq=False)
class _Part:
    """One frame, with the name of the result that it came from and the settings of its search."""

    source: str
    frame: Frame
    calls: RegionCalls | None


@takes_options()
def gather(results: Iterable[Given] | Given) -> Regions | Study:
    """Call regions over several results together, as if one run had made them all.

    Nothing is fitted or resampled: q is taken again over all their loci, and the regions are
    outlined and numbered by it. The chromosomes are sorted, so the order given does not matter.

    Parameters
    ----------
    results
        Regions or studies, or their files or folders. They must share their conditions, contrasts,
        resolution, settings and seed, and no locus.
    """
    is_one = isinstance(results, str | os.PathLike) or not isinstance(results, Iterable)
    given: list = [results] if is_one else list(results)  # type: ignore[arg-type]
    if not given:
        raise InputError("Give the results to gather.")
    named = [_opened(each, number) for number, each in enumerate(given, 1)]
    parts = [
        _Part(source, frame, each.analysis.calls)
        for source, each in named
        for frame in each.analysis.frames
    ]
    _check_alike(parts)
    _check_apart(parts)
    frames = sorted((_among_others(part.frame) for part in parts), key=_along_the_genome)
    analysis = Analysis(tuple(frames))  # a study of one condition has no tests
    if calls := parts[0].calls:
        analysis = call_regions(frames, calls.preset, calls.settings, calls.seed)
    held = {name for frame in frames for name in (frame.bins.chrom, str(frame.bins.region))}
    skipped = dict.fromkeys(reason for _, each in named for reason in each.skipped)
    failed = dict.fromkeys(name for _, each in named for name in each.failed)
    made_up_for = [rf"\b{re.escape(name)}\b" for name in failed if name in held]
    still_skipped = [why for why in skipped if not any(re.search(n, why) for n in made_up_for)]
    still_failed = [name for name in failed if name not in held]
    kind = Study if all(isinstance(each, Study) for _, each in named) else Regions
    return kind(replace(analysis, skipped=tuple(still_skipped), failed=tuple(still_failed)))


def _opened(given: Given, number: int) -> tuple[str, Regions | Study]:
    source = f"result {number}"
    result: object = given
    if isinstance(given, str | os.PathLike):
        source, result = str(given), load(given)
    if isinstance(result, FishFit):
        result = result.result
    if isinstance(result, Study):
        return source, result
    if not isinstance(result, Regions):
        raise InputError(
            f"Only a study, or a search for regions, can be gathered, and {source} is not one. "
            "Give what compare, find_regions or study returns, or its file or folder."
        )
    if any(NULLS.get(test.null, (None, ""))[1] != test.search for test in result.searched):
        raise InputError(
            f"The regions of {source} were found by a test of an earlier Relocus. "
            "Search it again, with relocus regions."
        )
    return source, result


def _facts(part: _Part) -> Iterator[tuple[str, object, str]]:
    """Yield what all parts must share: its name, this part's value, and the remedy."""
    frame, calls = part.frame, part.calls
    bins, structures = frame.bins, frame.structures
    yield "conditions", " to ".join(structures.conditions), "Give each run the same labels"
    yield "resolution", format_size(bins.resolution), "Give each run the same resolution"
    if assembly := measured_assembly(bins.chrom, bins.chrom_lengths[0], bins.resolution):
        yield "assembly", assembly, "Use maps of one assembly"
    yield "input", "maps" if structures.fitted else "structures", "Gather each kind by itself"
    if contacts := frame.contacts:
        counts = contacts.design.pools.sum(axis=1)
        yield "number of maps", " and ".join(f"{n:.0f}" for n in counts), "Use the same replicates"
        yield "correction", contacts.correction or "none", _RUN_AGAIN
    if fitted := structures.fitted:
        settings = {"preset": fitted.preset, "seed": fitted.seed, **vars(fitted.settings)}
        curves = {"exponent": fitted.exponent_curve, "similarity": fitted.similarity_curve}
        settings |= {name: "auto" for name, curve in curves.items() if curve is not None}
        yield from ((f"fit's {name}", value, _RUN_AGAIN) for name, value in settings.items())
    if imported := structures.imported:
        yield "setting align", imported.aligned, _RUN_AGAIN
    if calls is None:
        return
    if len(structures.conditions) > 2:
        yield "contrasts", ", ".join(test.contrast.name for test in frame.tests), _RUN_AGAIN
        weights = ", ".join(f"{weight:.3g}" for weight in frame.tests[-1].contrast.weights)
        yield "weights of the trend in time", weights, "Give each run the same times"
    yield "searched track", frame.tests[0].track or "none", _RUN_AGAIN
    settings = {"preset": calls.preset, "seed": calls.seed, **vars(calls.settings)}
    yield from ((f"search's {name}", value, _RUN_AGAIN) for name, value in settings.items())
    yield "null", frame.tests[0].null, _RUN_AGAIN


def _check_alike(parts: list[_Part]) -> None:
    first_seen: dict[str, tuple[object, str]] = {}
    for part in parts:
        for name, value, remedy in _facts(part):
            usual, source = first_seen.setdefault(name, (value, part.source))
            if value != usual:
                raise InputError(
                    f"These results differ in their {name}: {usual} in {source}, and {value} in "
                    f"{part.source}. {remedy}."
                )


def _check_apart(parts: list[_Part]) -> None:
    for one, other in combinations(parts, 2):
        first, second = one.frame.bins, other.frame.bins
        if bare_name(first.chrom) != bare_name(second.chrom):
            continue
        start, end = max(first.starts[0], second.starts[0]), min(first.ends[-1], second.ends[-1])
        if start < end:
            raise InputError(
                f"The loci of {one.source} and {other.source} overlap: both hold "
                f"{first.chrom}:{start:,}-{end:,}. Give each part of the genome once."
            )


def _among_others(frame: Frame) -> Frame:
    """Reword what was left out for lying outside one result, since the others may hold it."""
    left_out = (
        replace(each, reason=each.reason.replace("the result covers", "one gathered part covers"))
        for each in frame.left_out
    )
    return replace(frame, left_out=tuple(left_out))


def _along_the_genome(frame: Frame) -> tuple[str, int]:
    return in_natural_order(bare_name(frame.bins.chrom)), frame.bins.region.start
