"""Choosing the main chromosomes of some maps, and naming those that are left out."""

import re
from collections.abc import Mapping, Sequence

from relocus.core.base.genome import Interval, bare_name, matches
from relocus.core.model.contacts import MIN_BINS
from relocus.core.model.left_out import LeftOut
from relocus.core.read.map_file import MapFile

# These may be long, but are pools of unplaced contigs, second copies, or outside the nucleus.
_NO_CHROMOSOME = re.compile(
    r"m|mito\w*|c|pt|pltd|chloroplast|ebv|0|u|uextra|un(known|placed)?([_.].*)?"
    r"|.*_(random|alt|fix|decoy|hap\d+|patch)|_?hschr.*"
)
_NUMBERED = re.compile(r"\d\d?[a-z]?|[xyzw]")
_LEAST_SHARE = 0.05  # of the longest chromosome
_MOST_EXAMPLES = 10
_NO_NUCLEAR = "the name is that of an organelle, a second haplotype or unplaced sequence"
_SHORT = "the length is that of a scaffold; name one as a region to use it"
_EMPTY = "a map has no contacts there"


def reasons_to_leave_out(sizes: Mapping[str, int], files: Sequence[MapFile]) -> dict[str, str]:
    """Give the reason for each of the shared chromosomes that is no main one.

    A main one is long, and has contacts in every map. One that the assembly numbers is always
    tried, as the fly's fourth and a bird's smallest are short.
    """
    reasons = {chrom: _NO_NUCLEAR for chrom in sizes if _NO_CHROMOSOME.fullmatch(bare_name(chrom))}
    others = [chrom for chrom in sizes if chrom not in reasons]
    finest = max(file.resolutions[0] for file in files)
    least = max(_LEAST_SHARE * max(map(sizes.__getitem__, others), default=0), MIN_BINS * finest)
    for chrom in others:
        if _NUMBERED.fullmatch(bare_name(chrom)):
            continue
        if sizes[chrom] < least:
            reasons[chrom] = _SHORT
        elif not all(_has_contacts(file, Interval(chrom, 0, sizes[chrom])) for file in files):
            reasons[chrom] = _EMPTY
    return reasons if len(reasons) < len(sizes) else {}


def _has_contacts(file: MapFile, region: Interval) -> bool:
    return any(values.any() for *_, values in file.pixels(region, file.resolutions[-1]))


def chromosomes_left_out(
    sizes: Mapping[str, int], files: Sequence[MapFile], reasons: Mapping[str, str]
) -> list[LeftOut]:
    """Name the shared chromosomes that have ``reasons``, and those that only some maps have."""
    found = []
    for reason in dict.fromkeys(reasons.values()):
        chroms = {chrom: sizes[chrom] for chrom in reasons if reasons[chrom] == reason}
        found.append(_left_out("the maps", chroms, reason))
    named: set[str] = set()  # once, though many samples may have it
    for file in files:
        shared = matches(file.sizes, sizes)
        own = {c: size for c, size in file.sizes.items() if c not in shared and c not in named}
        if own:
            found.append(_left_out(file.name, own, "not every map has that name"))
            named.update(own)
        if lone := {c: 0 for c in file.only_in_trans if c not in named}:
            found.append(_left_out(file.name, lone, "all contacts there are in trans"))
            named.update(lone)
    return found


def _left_out(source: str, sizes: Mapping[str, int], reason: str) -> LeftOut:
    longest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_EXAMPLES]
    return LeftOut(source, "chromosome", len(sizes), reason, tuple(longest))
