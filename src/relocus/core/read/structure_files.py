"""The structure files of a comparison: placing their beads, and the loci that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import digits

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import known_lengths, named_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import (
    UNBOUNDED,
    Interval,
    check_apart,
    find_chromosome,
    format_size,
    listed,
    matches,
    named_region,
    parse_size,
)
from relocus.core.model.contacts import MIN_BINS
from relocus.core.model.intervals import on_chromosome
from relocus.core.model.left_out import LeftOut
from relocus.core.model.omissions import Omissions
from relocus.core.read.bead_bins import HOW_TO_PLACE, position_column, with_bins, with_numbered_bins
from relocus.core.read.beads import read_beads
from relocus.core.read.intervals import read_intervals
from relocus.core.read.missing_codes import CODED, XYZ, is_coded
from relocus.core.read.placing import labels_of, named_chromosome
from relocus.core.read.tables import Source

Model = str | int | None

BEADS = "beads"  # in place of a chromosome


@dataclass(frozen=True, eq=False)
class Chain:
    """This holds the sorted ``start end x y z`` of one model in one region.

    ``last`` is the start of its last bead, with or without coordinates.
    """

    loci: pd.DataFrame
    last: int
    model: str
    left_out: tuple[LeftOut, ...]


@dataclass(frozen=True, eq=False)
class BeadFile:
    """This holds a file's beads, and the ``bins`` that the user gave for them."""

    name: str
    beads: pd.DataFrame
    bins: pd.DataFrame | None

    def own_name(self, chrom: str) -> str:
        return find_chromosome(chrom, self.beads["chrom"].unique(), self.name)

    def chain(self, region: Interval, model: Model) -> Chain:
        """Give the beads of a model in a region, without those that have no coordinates."""
        chrom = self.own_name(region.chrom)
        beads = on_chromosome(self.beads, chrom)
        wanted = "" if model is None else str(model)
        held = list(beads["model"].unique())
        chosen = [name for name in held if name == wanted] or [
            name for name in held if wanted.strip().lower() in ("", name.lower())
        ]
        if len(chosen) != 1:
            problem = f"no model {wanted!r}" if wanted else "several homologues or models"
            offer = f"Choose from {listed(held)}" if any(held) else "It has only one"
            raise InputError(f"{self.name} has {problem} of {chrom}. {offer}.")
        column = position_column(beads)
        beads = beads[beads["model"] == chosen[0]].sort_values(column)
        if not beads[column].is_unique:
            raise InputError(f"{self.name} lists a locus of {chrom} twice. Give one structure.")
        beads = with_bins(self.name, beads, self.bins)
        known = np.isfinite(beads[XYZ].to_numpy(float)).all(axis=1)
        coded = np.zeros(len(beads), bool)
        coded[known] = is_coded(beads[known].assign(chain=0, locus=beads["start"].array[known]))
        inside = ((beads["end"] > region.start) & (beads["start"] < region.end)).to_numpy()
        omissions = Omissions(self.name, "bead")
        omissions.add_names(_names(chrom, beads[inside & ~known]), "they have no coordinates")
        omissions.add_names(_names(chrom, beads[inside & coded]), CODED)
        loci = beads.loc[inside & known & ~coded, ["start", "end", *XYZ]]
        return Chain(loci, beads["start"].iloc[-1], chosen[0], omissions.left_out)


def _names(chrom: str, beads: pd.DataFrame) -> list[str]:
    return [f"{chrom}:{start}" for start in beads["start"]]


class StructureFiles:
    """The files of both conditions; see `relocus.from_structures`.

    ``regions`` are those asked for, or else the chromosomes that both have enough beads on, and
    ``left_out`` then has the others. If ``numbered``, neither has positions, and the numbers of the
    beads stand in for them. ``assembly`` is the one that they state, or "".
    """

    def __init__(
        self,
        a: Source,
        b: Source,
        regions: Sequence[str] = (),
        resolution: int | str | None = None,
        bins: Source | None = None,
    ) -> None:
        asked = [*map(named_region, regions)]
        size = parse_size(resolution) if resolution else 0
        check_apart(asked)
        files = [
            f"Table {number}" if isinstance(each, pd.DataFrame) else str(each)
            for number, each in enumerate((a, b), 1)
        ]
        self.labels = labels_of(*files)
        self.names = tuple(files)
        read = [read_beads(each, size) for each in (a, b)]
        self.assembly = _common_assembly(self.names, read)
        for name, beads in zip(self.names, read, strict=True):
            beads["chrom"] = beads["chrom"].replace("", named_chromosome(name))
        stated = {chrom for beads in read for chrom in beads["chrom"].unique()} - {""}
        candidates = {each.chrom for each in asked} or stated
        only = candidates.pop() if len(candidates) == 1 else ""
        table = None if bins is None else read_intervals(bins)
        self.sides = []
        for name, beads in zip(self.names, read, strict=True):
            beads["chrom"] = beads["chrom"].replace("", only)
            if not position_column(beads):
                beads = with_numbered_bins(name, beads, asked, size, table)
            elif not beads["chrom"].iloc[0]:
                raise InputError(f"{name} does not name its chromosome. Give it as the region.")
            self.sides.append(BeadFile(name, beads, table))
        bare = [side for side in self.sides if not position_column(side.beads)]
        if len(bare) == 1:
            raise InputError(
                f"{bare[0].name} does not say where its beads lie in the genome. {HOW_TO_PLACE}"
            )
        for side in bare:
            side.beads["chrom"] = side.beads["chrom"].replace("", BEADS)
            side.beads["start"] = side.beads["number"].astype(np.int64) + 1
        first, second = (side.beads["chrom"].unique() for side in self.sides)
        if not (shared := list(matches(first, second))):
            raise InputError(
                f"The structures have no chromosome in common: {self.names[0]} has "
                f"{listed(first)}; {self.names[1]} has {listed(second)}."
            )
        self.numbered = bool(bare)
        sizes = self.sides[0].beads["chrom"].value_counts()
        self.chromosomes = [chrom for chrom in shared if sizes[chrom] >= MIN_BINS] or shared
        self.regions = asked or [Interval(chrom, 0, UNBOUNDED) for chrom in self.chromosomes]
        self.left_out = () if asked else self._other_chromosomes(shared)

    def _other_chromosomes(self, shared: list[str]) -> tuple[LeftOut, ...]:
        found: list[LeftOut] = []
        for side in self.sides:
            own = side.beads["chrom"].unique()
            in_both = matches(own, shared)
            short = [name for name, same in in_both.items() if same not in self.chromosomes]
            alone = [name for name in own if name not in in_both]
            omissions = Omissions(side.name, "chromosome")
            omissions.add_names(alone, "the other structure lacks them")
            omissions.add_names(short, f"they have under {MIN_BINS} beads")
            found += omissions.left_out
        return tuple(found)

    def length(self, chrom: str, loci: pd.DataFrame) -> int:
        """Give a chromosome's length in the stated assembly, or 0, and refuse loci beyond it."""
        lengths = {name: size for size, name in known_lengths(chrom).items()}
        length = 0 if self.numbered else lengths.get(self.assembly, 0)
        if 0 < length <= (last := loci["start"].max()):
            raise InputError(
                f"{' and '.join(self.names)} have a bead at {chrom}:{last:,}, but {chrom} is "
                f"{length:,} bp long in {self.assembly}. Mend the assembly that they state."
            )
        return length

    def unmatched(self, chrom: str, chains: Sequence[Chain]) -> tuple[LeftOut, ...]:
        """Count the beads of A and of B that the other has no position for."""
        found: list[LeftOut] = []
        for name, own, other in zip(self.names, chains, reversed(chains), strict=True):
            alone = own.loci[~own.loci["start"].isin(other.loci["start"])]
            omissions = Omissions(name, "bead")
            omissions.add_names(_names(chrom, alone), "the other structure lacks them")
            found += omissions.left_out
        return tuple(found)

    @property
    def models(self) -> list[list[str]]:
        """The homologues or models of A and of B; none where a file names none."""
        return [[*filter(None, side.beads["model"].unique())] for side in self.sides]

    def shared(self, chains: Sequence[Chain]) -> pd.DataFrame:
        """Keep the loci that are in both, with B's coordinates as ``x_b y_b z_b``."""
        both = " and ".join(self.names)
        a, b = (chain.loci for chain in chains)
        if self.numbered and chains[0].last != chains[1].last:
            raise InputError(
                f"{both} have {chains[0].last:,} and {chains[1].last:,} beads and no "
                "positions, so nothing says which is which. Is one cut short?"
            )
        loci = a.merge(b, on="start", suffixes=("", "_b"))
        # The last bin may end with the chromosome in one file and on the grid in the other.
        if (abs(loci["end"] - loci["end_b"]) > 1).iloc[:-1].any():
            sizes = (format_size(int((each["end"] - each["start"]).median())) for each in (a, b))
            raise InputError(
                f"{both} have different bins ({' and '.join(sizes)}). Build both at one resolution."
            )
        return loci.assign(end=loci[["end", "end_b"]].min(axis=1))


def _common_assembly(names: Sequence[str], read: Sequence[pd.DataFrame]) -> str:
    """Name the assembly that the files state, or give "", and refuse two that differ."""
    first, second = (beads["assembly"].iloc[0] for beads in read)
    known = named_assembly(first), named_assembly(second)
    # Of other species' assemblies, only names like dm3 and dm6 are sure to differ.
    versions = first.rstrip(digits) == second.rstrip(digits) and first != second
    if (known[0] != known[1]) if all(known) else versions:
        raise InputError(
            f"{names[0]} is on {first} and {names[1]} on {second}, so their positions do not "
            "match. Build both on one assembly."
        )
    return known[0] or known[1]
