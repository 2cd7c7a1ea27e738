"""Place the probes of a set of traces on a structure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from relocus.core.base.assemblies import measured_assembly, same_length
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
from relocus.core.model.intervals import on_chromosome
from relocus.core.model.traces import Lift, Spots

MIN_PROBES = 6
MAX_PROBES = 3000
MAX_TRACES = 50_000
_MAX_SPOTS = 30_000_000
_MOST_LOST = 0.25
_LEAST_COVERED = 0.1  # of a probe, by unmasked bins


@dataclass(frozen=True, eq=False)
class Placed:
    """This holds ``traces`` (t, p, 3) on the ``probes`` that were placed.

    ``dropped`` and ``outside`` are the other probes as they were given. ``elsewhere`` and
    ``ambiguous`` are the lines of the spots on other chromosomes, and of those that share a probe.
    """

    probes: pd.DataFrame
    names: list[str]
    traces: np.ndarray
    clipped: int
    dropped: list[Interval]
    outside: list[Interval]
    elsewhere: pd.Index
    ambiguous: pd.Index


def map_assembly(bins: Bins) -> str:
    return measured_assembly(bins.chrom, bins.chrom_lengths[0], bins.resolution)


def expected_assembly(bins: Bins, lift: Lift | None) -> str:
    """Name the assembly that probes should be on: the chain's source, or else the maps'."""
    if lift is None:
        return map_assembly(bins)
    return measured_assembly(bins.chrom, lift.lengths[0])


def place(spots: Spots, bins: Bins, lift: Lift | None) -> Placed:
    """Lift the probes if there is a ``lift``, and refuse those that do not fit the map."""
    table = on_chromosome(spots.table, bins.chrom)
    elsewhere = spots.table.index.difference(table.index)
    probes = table[["start", "end"]].drop_duplicates().sort_values(["start", "end"])
    count = table["trace"].nunique()
    if len(probes) > MAX_PROBES or count > MAX_TRACES or len(probes) * count > _MAX_SPOTS:
        raise InputError(
            f"{count:,} traces of {len(probes):,} probes are too many: the limits are "
            f"{MAX_TRACES:,} traces, {MAX_PROBES:,} probes and {_MAX_SPOTS:,} for their product."
        )
    given = probes.to_numpy()
    if lift is None:
        _check_assemblies(spots.assembly, map_assembly(bins))
    spans = given if lift is None else _lifted(given, lift, spots.assembly, bins)
    usable = coarsening(bins, spans).sum(axis=1) > 0
    outside = _outside(bins, spans) & ~usable
    dropped = int((~usable & ~outside).sum())
    if dropped > _MOST_LOST * (~outside).sum():
        raise InputError(
            f"{dropped} of {(~outside).sum()} probes cannot be placed on {bins.chrom}: they do not "
            "lift, or fall in masked bins or past its end. Are they on the map's assembly?"
        )
    if usable.sum() < MIN_PROBES:
        raise InputError(
            f"Only {usable.sum()} probes lie on the structure of {bins.chrom}; a comparison needs "
            f"{MIN_PROBES}."
        )
    order = np.flatnonzero(usable)[np.argsort(spans[usable].mean(axis=1), kind="stable")]
    column = pd.MultiIndex.from_frame(probes.iloc[order]).get_indexer(
        pd.MultiIndex.from_frame(table[["start", "end"]])
    )
    table = table.assign(probe=column)[column >= 0]
    # Of two spots for one probe, nothing says which is right.
    table = table.drop_duplicates()
    ambiguous = table.index[table.duplicated(["trace", "probe"], keep=False)]
    table = table.drop(ambiguous)
    row, names = pd.factorize(table["trace"], sort=True)
    traces = np.full((len(names), len(order), 3), np.nan)
    traces[row, table["probe"]] = table[["x", "y", "z"]]
    clipped = (np.diff(spans) < 0.95 * np.diff(given))[order].sum()
    placed = pd.DataFrame({"chrom": bins.chrom, "start": spans[order, 0], "end": spans[order, 1]})
    return Placed(
        probes=placed,
        names=list(names),
        traces=traces,
        clipped=int(clipped),
        dropped=[Interval(bins.chrom, *span) for span in given[~usable & ~outside]],
        outside=[Interval(bins.chrom, *span) for span in given[outside]],
        elsewhere=elsewhere,
        ambiguous=ambiguous,
    )


def coarsening(bins: Bins, spans: np.ndarray) -> csr_array:
    """Make the (probes, loci) weights that average the loci under each probe; 0 if it has none.

    A probe shorter than a bin is widened to one, which interpolates between its two nearest loci.
    """
    centre = spans.mean(axis=1)
    lengths = np.diff(spans)[:, 0]
    reach = np.maximum(lengths, bins.resolution) / 2
    low = centre - reach
    high = centre + reach
    firsts = np.searchsorted(np.maximum.accumulate(bins.ends), low, "right")
    counts = (np.searchsorted(bins.starts, high) - firsts).clip(0) * (lengths > 0)
    probe = np.repeat(np.arange(len(spans)), counts)
    locus = np.arange(len(probe)) + (firsts + counts - counts.cumsum())[probe]
    overlap = np.minimum(high[probe], bins.ends[locus]) - np.maximum(low[probe], bins.starts[locus])
    covered = np.bincount(probe, overlap.clip(0), len(spans))
    enough = covered >= np.minimum(bins.resolution, _LEAST_COVERED * 2 * reach)
    weights = overlap.clip(0) * (enough / np.maximum(covered, 1))[probe]
    return csr_array((weights, (probe, locus)), (len(spans), len(bins.starts)))


def _outside(bins: Bins, spans: np.ndarray) -> np.ndarray:
    """Mark the probes that are on the chromosome, but not in the part of it that was asked for."""
    centre = spans.mean(axis=1)
    exists = (np.diff(spans)[:, 0] > 0) & (centre < (bins.chrom_lengths[0] or np.inf))
    return exists & ((centre < bins.region.start) | (centre >= bins.region.end))


def _check_assemblies(probes: str, maps: str) -> None:
    if maps and not probes:
        raise InputError(
            f"The maps are on {maps}, but nothing says which assembly the probes are on, and "
            f"another would give plausible but wrong numbers. Give their assembly as {maps}, if "
            "it is the same."
        )
    if probes and maps and probes != maps:
        raise InputError(
            f"The probes are on {probes} and the maps on {maps}, which would give plausible but "
            f"wrong numbers. Give a chain file from {probes} to {maps}."
        )


def _lifted(spans: np.ndarray, lift: Lift, assembly: str, bins: Bins) -> np.ndarray:
    """Lift each probe. One that does not lift becomes the empty interval 0-0."""
    source, target = (measured_assembly(bins.chrom, length) for length in lift.lengths)
    if source and assembly and source != assembly:
        raise InputError(f"{lift.source} lifts from {source}, but the probes are on {assembly}.")
    if map_assembly(bins) and not same_length(
        lift.lengths[1], bins.chrom_lengths[0], bins.resolution
    ):
        raise InputError(
            f"{lift.source} lifts to {target or 'another assembly'}, but the maps are on "
            f"{map_assembly(bins)}."
        )
    return np.array([lift(*span) or (0, 0) for span in spans])
