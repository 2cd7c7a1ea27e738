"""Two aligned structures of one region: the result of a reconstruction."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from relocus.core.base.correlation import correlation
from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size
from relocus.core.features.compartments import Compartments, compartment_axis
from relocus.core.features.fish.agreement import Agreement
from relocus.core.features.marks import Track
from relocus.core.features.peaks import Peaks, call_peaks
from relocus.core.fit.geometry import principal_rotation, rotation_to, signed_axes
from relocus.core.fit.mds import Convergence
from relocus.core.model.contacts import Contacts
from relocus.core.normalize.checks import Checks
from relocus.core.read.tracks import TrackFile
from relocus.core.settings import SEED, Axes, Reconstruction, Wavelet, checked_seed
from relocus.core.store.view_state import ViewState

_OWN_COLUMNS = (
    *("chrom", "start", "end", "x", "y", "z", "relocalization", "region", "noise", "score"),
    *("box", "stability", "peak", "found_by", "locus", "bin"),
    *("significance", "position", "condition"),
)


@dataclass(frozen=True, eq=False)
class Origin:
    """How a pair was made from contact maps.

    Attributes
    ----------
    settings
        With numbers in place of "auto"; the curves that chose them are kept beside it.
    similarity
        The similarity weight of each locus.
    radius
        The pair's radius of gyration, in mean target distances.
    """

    contacts: Contacts
    checks: Checks
    preset: str
    settings: Reconstruction
    seed: int
    similarity: np.ndarray
    radius: float
    convergence: Convergence
    exponent_curve: pd.DataFrame | None = None
    similarity_curve: pd.DataFrame | None = None


@dataclass(frozen=True)
class Imported:
    """How a pair was made from two structures: ``dropped`` loci were in only one of them.

    If ``numbered``, the files had no positions, and the pair's are the numbers of its beads.
    """

    sources: tuple[str, ...]
    fingerprints: tuple[str, ...]
    models: tuple[str, ...]
    aligned: bool
    dropped: int
    numbered: bool

    def findings(self) -> list[str]:
        found = [
            "The structures were made elsewhere, and "
            + ("B was scaled and laid over A." if self.aligned else "are taken as aligned.")
        ]
        if self.dropped:
            found.append(f"Loci that only one of them has were dropped: {self.dropped:,}.")
        if self.numbered:
            found.append(
                "The files have no genomic positions, so loci go by the numbers of their beads; "
                "give their bins to use tracks, genes or FISH."
            )
        return found


@dataclass(frozen=True, eq=False, repr=False)
class Pair:
    """The structures of conditions A and B.

    Attributes
    ----------
    starts, ends
        The bin of each of the n placed loci. Masked bins are left out.
    coordinates
        (2, n, 3), centred, in radii of gyration of the pair.
    axes
        How the pair was last turned; ``axes_seed`` matters only if that was at random.
    origin, compartments
        None for structures made elsewhere, which have ``imported``.
    chrom_length
        As the maps state it, which tells their assembly; 0 if it is not known.
    tracks, genes, fish
        What `annotate` and `compare_fish` have added.
    links
        Pairs of loci to draw joined, such as differential contacts: the loci ``i`` and ``j``, the
        middles of the ``first`` and ``second`` anchor in base pairs, and a signed ``effect``.
    look
        How it was shown, if it was on screen when its result was saved from a viewer.
    """

    chrom: str
    resolution: int
    starts: np.ndarray
    ends: np.ndarray
    coordinates: np.ndarray
    labels: tuple[str, str]
    peaks: Peaks
    origin: Origin | None = None
    axes: str = "principal"
    axes_seed: int = SEED
    chrom_length: int = 0
    compartments: Compartments | None = None
    tracks: tuple[Track, ...] = ()
    genes: pd.DataFrame | None = None
    fish: Agreement | None = None
    links: pd.DataFrame | None = None
    look: ViewState | None = None
    imported: Imported | None = None

    def __post_init__(self) -> None:
        for array in (self.starts, self.ends, self.coordinates):
            array.flags.writeable = False

    @property
    def bins(self) -> np.ndarray:
        """Each locus's bin, counted from the start of the chromosome."""
        return self.starts // self.resolution

    @property
    def midpoint(self) -> np.ndarray:
        return self.coordinates.mean(axis=0)

    @property
    def displacement(self) -> np.ndarray:
        """(n, 3): from each locus in A to the same one in B."""
        return self.coordinates[1] - self.coordinates[0]

    @property
    def relocalization(self) -> np.ndarray:
        return np.linalg.norm(self.displacement, axis=1)

    @property
    def loci(self) -> pd.DataFrame:
        """A row per placed bin, with both positions and the distance between them."""
        positions = {
            f"{axis}_{side}": values
            for side, structure in zip("ab", self.coordinates, strict=True)
            for axis, values in zip("xyz", structure.T, strict=True)
        }
        bins = {"chrom": self.chrom, "start": self.starts, "end": self.ends}
        return pd.DataFrame(bins | positions | {"relocalization": self.relocalization})

    @property
    def features(self) -> dict[str, np.ndarray]:
        """Compartment scores and tracks by name: (2, n) if A and B differ in them, else (1, n)."""
        named = {}
        if self.compartments:
            named["compartment"] = self.compartments.scores
            named["compartment change"] = self.compartments.change[np.newaxis]
        for track in self.tracks:
            taken = track.name in (*named, *_OWN_COLUMNS)
            name = f"{track.name} track" if taken else track.name
            named[name] = track.values
            if track.is_mark:
                named[f"{name} change"] = track.change[np.newaxis]
        return named

    @property
    def feature_table(self) -> pd.DataFrame:
        """`features` with a row per locus."""
        columns = {
            name.replace(" ", "_") + (f"_{side}" if len(values) == 2 else ""): row
            for name, values in self.features.items()
            for side, row in zip("ab", values, strict=False)
        }
        return pd.DataFrame(columns, range(len(self.starts)))

    def breaks(self, loci: np.ndarray | None = None) -> np.ndarray:
        """Whether the chain is broken between each of sorted ``loci`` and the next."""
        chosen = slice(None) if loci is None else loci
        # Loci of a structure made elsewhere may span several bins.
        return (np.diff(self.bins[chosen]) > 1) & (self.starts[chosen][1:] > self.ends[chosen][:-1])

    def runs(self, loci: np.ndarray | None = None) -> list[np.ndarray]:
        """Sorted ``loci``, by default all, split wherever the chain is broken."""
        loci = np.arange(len(self.starts)) if loci is None else loci
        return np.split(loci, np.flatnonzero(self.breaks(loci)) + 1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """``values`` on every bin from the first locus to the last, with NaN in the gaps."""
        full = np.full((np.ptp(self.bins) + 1, *values.shape[1:]), np.nan)
        full[self.bins - self.bins[0]] = values
        return full

    def intervals(self, loci: np.ndarray) -> str:
        """Sorted ``loci`` as runs of bins: ``chr1:0-200000,chr1:500000-600000``."""
        runs = self.runs(loci)
        return ",".join(f"{self.chrom}:{self.starts[run[0]]}-{self.ends[run[-1]]}" for run in runs)

    def compartment_axis(self) -> np.ndarray:
        """The unit vector along which the compartment scores rise."""
        if self.compartments is None:
            raise InputError("Compartments come from contact maps, and this pair has none.")
        return compartment_axis(self.coordinates, self.compartments.scores)

    def compartment_report(self) -> dict[str, float]:
        """|r| of each structure's PC1 with its scores, and the share of movement on their axis."""
        along = np.square(self.displacement @ self.compartment_axis()).sum()
        first = (structure @ signed_axes(structure)[:, 0] for structure in self.coordinates)
        a, b = map(abs, map(correlation, first, self.features["compartment"]))
        share = along / max(np.square(self.displacement).sum(), 1e-30)
        return {"pc1_correlation_a": a, "pc1_correlation_b": b, "movement_along_axis": float(share)}

    def compartment_findings(self) -> list[str]:
        if self.compartments is None:
            return []
        a, b, share = self.compartment_report().values()
        return [
            f"PC1 correlates with the compartment scores at {a:.2f} in {self.labels[0]} and "
            f"{b:.2f} in {self.labels[1]}.",
            f"{share:.0%} of the movement is along the compartment axis; chance gives 33%.",
            self.compartments.sign_finding(),
        ]

    def findings(self) -> list[str]:
        """What a reader should know about the fit, in sentences."""
        if self.origin is None:
            same = ["The two structures are identical."] * (not self.displacement.any())
            return [*(self.imported.findings() if self.imported else ()), *same]
        fit = self.origin.convergence
        contacts = self.origin.contacts
        ending = "converged" if fit.converged else f"did NOT converge (gradient {fit.slope:.1g})"
        found = [
            f"The fit {ending} after {fit.evaluations} steps, at a stress of {fit.stress:,.1f}."
        ]
        if {each.fingerprint for each in contacts.a} == {each.fingerprint for each in contacts.b}:
            found.append("The two maps are identical.")
        found += self.origin.checks.value_findings(self.labels)
        found.append(self.origin.checks.decay_finding(self.labels))
        if self.origin.checks.decay_differs and self.origin.settings.equalize:
            found[-1] += " That is not counted as movement."
        if self.origin.exponent_curve is not None:
            found.append(f"Held-out reads chose the exponent {self.origin.settings.exponent}.")
        if self.origin.similarity_curve is not None:
            found.append(f"Reproducibility chose the similarity {self.origin.settings.similarity}.")
        return found

    def __repr__(self) -> str:
        return (
            f"<Pair {self.labels[0]} and {self.labels[1]}, {self.chrom} at "
            f"{format_size(self.resolution)}, {len(self.starts):,} loci>"
        )


def peaks_of(coordinates: np.ndarray, bins: np.ndarray, preset: str) -> Peaks:
    relocalization = np.linalg.norm(coordinates[1] - coordinates[0], axis=1)
    return call_peaks(relocalization, bins, preset, Wavelet.from_preset(preset))


def turned(pair: Pair, axes: Axes, seed: int) -> Pair:
    """See `relocus.rotate`."""
    if axes not in get_args(Axes):
        raise InputError(f"There are no axes {axes!r}. Choose from {', '.join(get_args(Axes))}.")
    references = {"principal_a": pair.coordinates[0], "principal_b": pair.coordinates[1]}
    turn = principal_rotation(references.get(axes, pair.midpoint))
    if axes == "compartment":
        turn = rotation_to(pair.compartment_axis(), pair.midpoint)
    if axes == "random":
        turn = turn @ Rotation.random(rng=checked_seed(seed)).as_matrix()
    still = np.allclose(turn, np.eye(3), rtol=0, atol=1e-9)
    coordinates = pair.coordinates if still else pair.coordinates @ turn
    look = pair.look if still else None  # its camera would look at the wrong place
    return replace(pair, coordinates=coordinates, axes=axes, axes_seed=seed, look=look)


def oriented(pair: Pair, track: TrackFile) -> Pair:
    if pair.compartments is None:
        raise InputError("Compartments come from contact maps, and this pair has none to orient.")
    (values,) = track.on_all([(pair.chrom, pair.starts, pair.ends)])
    return replace(pair, compartments=pair.compartments.oriented(values, track.name))
