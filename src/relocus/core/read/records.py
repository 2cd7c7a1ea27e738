"""What an annotation file holds, what was left out of it, and what it says of its assembly."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from relocus.core.base.accessions import stated_length
from relocus.core.base.assemblies import (
    length_in,
    measured_assembly,
    named_assembly,
    same_length,
)
from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed, same_chromosome
from relocus.core.model.left_out import LeftOut

_BUILD = re.compile(r"(?im)^(?:#[#!]\s*(?:genome-(?:build|version)|description)|track .*\bdb=)(.*)")
_REMEDY = "Use a file on the maps' assembly, or lift this one over."
_FAR_LONGER = 1.1  # than a chromosome grows from one assembly to the next


@dataclass(frozen=True, eq=False)
class Records:
    """The usable rows of one file.

    Attributes
    ----------
    rows
        These have a ``chrom``, and a ``start`` and ``end`` or else a ``position``.
    lengths
        The length that the file states for each chromosome.
    preamble
        The comments above the rows, which may name the assembly.
    aliases
        The accession of each chromosome, where the file gives both.
    """

    source: str
    rows: pd.DataFrame
    left_out: tuple[LeftOut, ...] = ()
    lengths: dict[str, int] = field(default_factory=dict)
    preamble: str = ""
    aliases: dict[str, str] = field(default_factory=dict)

    @cached_property
    def chromosomes(self) -> list[str]:
        return list(self.rows["chrom"].unique())

    def spellings(self, chrom: str) -> list[str]:
        """List the file's names for a chromosome."""
        direct = same_chromosome(chrom, dict.fromkeys([*self.chromosomes, *self.lengths]))
        return direct or [self.aliases[name] for name in same_chromosome(chrom, self.aliases)]

    def on(self, chrom: str) -> pd.DataFrame:
        return self.rows[self.rows["chrom"].isin(self.spellings(chrom))]

    def require_some(self, what: str, chroms: Sequence[str]) -> None:
        if not any(len(self.on(chrom)) for chrom in chroms):
            raise InputError(
                f"{self.source} has no {what} on {listed(chroms)}. "
                f"Its chromosomes are {listed(self.chromosomes, 8)}."
            )

    def check_assembly(self, chrom: str, length: int, resolution: int) -> None:
        """Refuse a file that is not on the assembly in which ``chrom`` has this length."""
        if not length:
            return
        assembly = measured_assembly(chrom, length, resolution)
        own = self.spellings(chrom)
        in_maps = f"{length:,} bp in the maps" + (f" ({assembly})" if assembly else "")
        for stated in (self.lengths.get(name) or stated_length(name) for name in own):
            if stated and _conflict(chrom, stated, length, resolution):
                theirs = measured_assembly(chrom, stated, resolution)
                raise InputError(
                    f"{self.source} is on another assembly: {chrom} has {stated:,} bp in it"
                    f"{f' ({theirs})' if theirs else ''}, and {in_maps}. {_REMEDY}"
                )
        if assembly and (named := self._named_assembly()) not in ("", assembly):
            raise InputError(
                f"{self.source} says that it is on {named}, but {chrom} has {in_maps}. {_REMEDY}"
            )
        # Maps of a part of a chromosome give the end of their last bin for its length.
        ends = dict.fromkeys(own, length) if assembly or length % 1000 else {}
        if assembly:  # any other chromosome may show the difference
            ends = {name: length_in(assembly, name) for name in self.chromosomes} | ends
        for name, end in ends.items():
            if 0 < end <= (start := self._last_starts.get(name, 0)):
                raise InputError(
                    f"{self.source} is on another assembly: it has a record at {name}:{start:,}, "
                    f"and {name} ends at {end:,} in {assembly or 'the maps'}. {_REMEDY}"
                )

    def _named_assembly(self) -> str:
        # GENCODE names both assemblies of a release that it has lifted.
        lines = (line.rpartition("mapped to")[2] for line in _BUILD.findall(self.preamble))
        return next(filter(None, map(named_assembly, lines)), "")

    @cached_property
    def _last_starts(self) -> dict[str, int]:
        rows = self.rows
        column = "start"
        if "position" in rows:  # the last may be the middle of a bin that overhangs the end
            column = "position"
            rows = rows[rows[column] < rows.groupby("chrom")[column].transform("max")]
        return rows.groupby("chrom")[column].max().to_dict()


def joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the rows of a file's blocks, and keep their chromosomes as categories."""
    chroms = [part["chrom"].astype("category") for part in parts]
    names = list(dict.fromkeys(name for each in chroms for name in each.cat.categories))
    return pd.concat(
        part.assign(chrom=each.cat.set_categories(names))
        for part, each in zip(parts, chroms, strict=True)
    )


def _conflict(chrom: str, one: int, other: int, resolution: int) -> bool:
    """Tell whether two lengths are of two assemblies. A round one may be that of a part."""
    shorter, longer = sorted((one, other))
    if same_length(shorter, longer, resolution):
        return False
    if shorter % 1000 or measured_assembly(chrom, shorter, resolution):
        return True
    return not (measured_assembly(chrom, longer, resolution) or longer > _FAR_LONGER * shorter)
