"""The structure files of a comparison: placing their beads, and the loci that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import known_lengths
from relocus.core.base.errors import InputError
from relocus.core.base.genome import (
    UNBOUNDED,
    Interval,
    check_apart,
    find_chromosome,
    format_size,
    is_main_chromosome,
    listed,
    matches,
    named_region,
    parse_size,
)
from relocus.core.model.intervals import on_chromosome
from relocus.core.read.beads import XYZ, read_beads
from relocus.core.read.intervals import read_intervals
from relocus.core.read.placing import even_bins, labels_of, named_chromosome, named_size, spans
from relocus.core.read.tables import Source

Model = str | int | None

BEADS = "beads"  # in place of a chromosome
_HOW_TO_PLACE = "Give their bins as a BED, or the range and resolution that they fill."


@dataclass(frozen=True, eq=False)
class BeadFile:
    name: str
    beads: pd.DataFrame

    def own_name(self, chrom: str) -> str:
        return find_chromosome(chrom, self.beads["chrom"].unique(), self.name)

    def loci(self, region: Interval, model: Model) -> tuple[pd.DataFrame, str]:
        """Give the sorted ``start end x y z`` in a region, and the model that they are from."""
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
        beads = beads[beads["model"] == chosen[0]].sort_values("start")
        steps = np.diff(beads["start"])
        if not steps.all():
            raise InputError(f"{self.name} lists a locus of {chrom} twice. Give one structure.")
        if (step := np.gcd.reduce(steps)) > 2 and (beads["start"] % step == 1).all():
            beads = beads.assign(start=beads["start"] - 1)  # they were counted from 1
        if "end" not in beads:
            beads = beads.assign(end=beads["start"] + min(steps, default=1))
        inside = (beads["end"] > region.start) & (beads["start"] < region.end)
        known = np.isfinite(beads[XYZ]).all(axis=1)
        return beads.loc[inside & known, ["start", "end", *XYZ]], chosen[0]


class StructureFiles:
    """The files of A and B; see `relocus.from_structures`.

    ``regions`` are those asked for, or else the main chromosomes that both have. If ``numbered``,
    neither has positions, and the numbers of the beads stand in for them.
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
            side if isinstance(s, pd.DataFrame) else str(s)
            for side, s in zip("AB", (a, b), strict=True)
        ]
        self.labels = labels_of(*files)
        self.names = tuple(f"Table {name}" if name in ("A", "B") else name for name in files)
        read = [read_beads(each, size) for each in (a, b)]
        for name, beads in zip(self.names, read, strict=True):
            beads["chrom"] = beads["chrom"].replace("", named_chromosome(name))
        stated = {chrom for beads in read for chrom in beads["chrom"].unique()} - {""}
        candidates = {each.chrom for each in asked} or stated
        only = candidates.pop() if len(candidates) == 1 else ""
        table = None if bins is None else read_intervals(bins)
        self.sides = []
        for name, beads in zip(self.names, read, strict=True):
            beads["chrom"] = beads["chrom"].replace("", only)
            if "start" not in beads:
                beads = _placed(name, beads, asked, size, table)
            elif not beads["chrom"].iloc[0]:
                raise InputError(f"{name} does not name its chromosome. Give it as the region.")
            self.sides.append(BeadFile(name, beads))
        bare = [side for side in self.sides if "start" not in side.beads]
        if len(bare) == 1:
            raise InputError(
                f"{bare[0].name} does not say where its beads lie in the genome. {_HOW_TO_PLACE}"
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
        self.chromosomes = [*filter(is_main_chromosome, shared)] or shared
        self.regions = asked or [Interval(chrom, 0, UNBOUNDED) for chrom in self.chromosomes]

    @property
    def models(self) -> list[list[str]]:
        """The homologues or models of A and of B; none where a file names none."""
        return [[*filter(None, side.beads["model"].unique())] for side in self.sides]

    def shared(self, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
        """Keep the loci that are in both, with B's coordinates as ``x_b y_b z_b``."""
        both = " and ".join(self.names)
        if self.numbered and a["start"].max() != b["start"].max():
            raise InputError(
                f"{both} have {a['start'].max():,} and {b['start'].max():,} beads and no "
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


def _placed(
    name: str, beads: pd.DataFrame, asked: list[Interval], size: int, table: pd.DataFrame | None
) -> pd.DataFrame:
    """Give positions to beads that have only numbers, if all of them can be given one."""
    if asked and beads["chrom"].iloc[0]:
        wanted = [find_chromosome(each.chrom, beads["chrom"].unique(), name) for each in asked]
        beads = beads[beads["chrom"].isin(wanted)].copy()
    parts = []
    for chrom, part in beads.groupby("chrom", sort=False):
        numbers = part["number"].to_numpy(np.int64)
        if table is None:
            ranges = [r for r in asked if r.end < UNBOUNDED and matches([r.chrom], [chrom])]
            if (places := _counted(name, chrom, numbers, size, ranges)) is None:
                return beads
        elif len(rows := on_chromosome(table, chrom) if chrom else table) == numbers.max() + 1:
            places = rows.iloc[numbers]
        else:
            where = f" on {chrom}" if chrom else ""
            raise InputError(
                f"{name} has {numbers.max() + 1:,} beads, but the table of bins has {len(rows):,} "
                f"rows{where}. Give a row for each bead."
            )
        parts.append(part.assign(**{key: places[key].to_numpy() for key in places}))
    return pd.concat(parts)


def _counted(
    name: str, chrom: str, numbers: np.ndarray, size: int, ranges: list[Interval]
) -> pd.DataFrame | None:
    """Place beads that just fill a range or a chromosome. Most programs skip masked bins."""
    count = numbers.max() + 1
    step = size or named_size(name)
    wholes = [Interval(chrom, 0, length) for length in known_lengths(chrom)]
    if step and chrom:
        for place in *wholes, *ranges[:1]:
            if spans(place, step, count):
                return even_bins(chrom, step, place.start, numbers)
        if size and not wholes and not ranges:  # nothing to check it against
            return even_bins(chrom, step, 0, numbers)
    if size or ranges:
        fit = f", which do not fill {ranges[0] if ranges else chrom} at {format_size(step)}"
        why = fit if step and chrom else ""
        raise InputError(f"{name} has {count:,} beads without positions{why}. {_HOW_TO_PLACE}")
    return None
