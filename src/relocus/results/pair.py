"""Two aligned structures of one region: the result of a reconstruction."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from relocus.core.base.correlation import correlation
from relocus.core.base.genome import format_size
from relocus.core.features.compartments import compartment_axis
from relocus.core.fit.geometry import radius_of_gyration, signed_axes
from relocus.core.model.agreement import Agreement
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.annotations import Compartments, Peaks, Track
from relocus.core.model.categories import Categories
from relocus.core.model.contacts import Contacts
from relocus.core.model.gene_tables import GeneTable
from relocus.core.model.structures import Fitted, Imported
from relocus.core.settings.comparison import Axes
from relocus.core.store.view_state import ViewState
from relocus.results.checks import Checks
from relocus.results.comparison import Comparison
from relocus.results.findings import sign_finding, structure_findings
from relocus.results.notebook import notebook_html

_OWN_COLUMNS = (
    *("chrom", "start", "end", "x", "y", "z", "relocalization", "region", "noise", "score"),
    *("box", "stability", "peak", "found_by", "locus", "bin"),
    *("effect", "effect_low", "effect_high", "p", "q", "p_counting", "bound"),
    *("direction", "significance", "position", "condition", "coverage_ratio"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Pair(Comparison):
    """The structures of two conditions on one chromosome, with n loci that have a place."""

    @classmethod
    def of(cls, frame: Frame, look: ViewState | None = None) -> Self:
        """View a frame as a pair, without its tests."""
        return cls(Analysis((replace(frame, tests=()),)), look)

    @property
    def frame(self) -> Frame:
        """The part of the data model that this is a view of."""
        return self.analysis.frames[0]

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return (self,)

    @property
    def chrom(self) -> str:
        return self.frame.bins.chrom

    @property
    def chrom_length(self) -> int:
        """The length that the maps state, which tells their assembly; 0 if it is not known."""
        return self.frame.bins.chrom_lengths[0]

    @property
    def resolution(self) -> int:
        return self.frame.bins.resolution

    @property
    def starts(self) -> np.ndarray:
        """Where each locus's bin starts. Masked bins are left out."""
        return self.frame.bins.starts

    @property
    def ends(self) -> np.ndarray:
        return self.frame.bins.ends

    @property
    def bins(self) -> np.ndarray:
        """Each locus's bin, counted from the start of the chromosome."""
        return self.frame.bins.numbers

    @property
    def identity(self) -> tuple:
        """What stays the same when these two structures are turned, annotated or searched."""
        return self.frame.lineage, self.labels

    @property
    def labels(self) -> tuple[str, str]:
        return self.frame.structures.conditions[0], self.frame.structures.conditions[1]

    @property
    def coordinates(self) -> np.ndarray:
        """The (2, n, 3) places of the loci, centred, in radii of gyration of the pair.

        A window is in those of its chromosome.
        """
        return self.frame.structures.coordinates

    @property
    def midpoint(self) -> np.ndarray:
        return self.frame.structures.mean

    @cached_property
    def radius(self) -> float:
        """The loci's own radius of gyration: 1, except in a window on a chromosome."""
        return radius_of_gyration(self.coordinates) if self.frame.whole else 1.0

    @property
    def displacement(self) -> np.ndarray:
        """The (n, 3) vectors from each locus in the first condition to its place in the second."""
        return self.frame.displacement

    @property
    def relocalization(self) -> np.ndarray:
        """The length of each locus's `displacement`."""
        return self.frame.relocalization

    @property
    def coverage_ratio(self) -> np.ndarray:
        """Each locus's reads in the second condition over those in the first; NaN without maps.

        The median is 1. A window has the ratios of its chromosome.
        """
        if (contacts := self.frame.as_fitted.contacts) is None:
            return np.full(len(self.starts), np.nan)
        a, b = contacts.locus_coverage
        ratios = b / a / np.median(b / a)
        return ratios[self.frame.fitted_loci]

    @property
    def axes(self) -> Axes:
        """How the pair was last turned."""
        return self.frame.structures.axes

    @property
    def axes_seed(self) -> int:
        """The seed of the last turn, which matters only if that was at random."""
        return self.frame.structures.axes_seed

    @property
    def origin(self) -> Fitted | None:
        """The settings, seed and convergence of the fit; None for structures made elsewhere."""
        return self.frame.structures.fitted

    @property
    def imported(self) -> Imported | None:
        """How structures made elsewhere were read; None for a fit."""
        return self.frame.structures.imported

    @property
    def contacts(self) -> Contacts | None:
        """The reads among the loci; None for structures made elsewhere."""
        return self.frame.contacts

    @property
    def compartments(self) -> Compartments | None:
        """The compartment scores; None for structures made elsewhere."""
        return self.frame.annotations.compartments

    @property
    def tracks(self) -> tuple[Track, ...]:
        """The tracks and marks that `annotate` has added."""
        return self.frame.annotations.tracks

    @property
    def fish(self) -> Agreement | None:
        """What `compare_fish` has added."""
        return self.frame.annotations.fish

    @property
    def links(self) -> pd.DataFrame | None:
        """Loci ``i`` and ``j`` to draw joined, at ``first`` and ``second``, with an ``effect``."""
        return self.frame.annotations.links

    @cached_property
    def checks(self) -> Checks | None:
        """The depth, sparsity and P(s) of the maps; None for structures made elsewhere."""
        frame = self.frame
        return Checks.of(frame.contacts, frame.checks) if frame.contacts and frame.checks else None

    @property
    def peaks(self) -> Peaks:
        """The wavelet peaks of the relocalization."""
        peaks = self.frame.annotations.peaks
        assert peaks is not None
        return peaks

    @cached_property
    def genes(self) -> pd.DataFrame | None:
        """The ``start end name`` of the genes that `annotate` has added, and any ``id``."""
        genes = self.frame.annotations.genes
        return None if genes is None else genes.drop(columns="chrom")

    @property
    def loci(self) -> pd.DataFrame:
        """A row per placed bin, with both positions, their distance and the `coverage_ratio`."""
        positions = {
            f"{axis}_{side}": values
            for side, structure in zip("ab", self.coordinates, strict=True)
            for axis, values in zip("xyz", structure.T, strict=True)
        }
        bins = {"chrom": self.chrom, "start": self.starts, "end": self.ends}
        measures = {"relocalization": self.relocalization, "coverage_ratio": self.coverage_ratio}
        return pd.DataFrame(bins | positions | measures)

    @cached_property
    def _by_feature(self) -> dict[str, Track | GeneTable | Categories]:
        """Name all that `annotate` has put on the loci, apart from the result's own columns."""
        taken = set(_OWN_COLUMNS)
        if self.compartments:
            taken |= {"compartment", "compartment change"}
        held = self.frame.annotations
        added: list[Track | GeneTable | Categories]
        added = [*held.tracks, *held.gene_tables, *held.categories]
        named = {}
        for each in added:
            name = each.name
            while name in taken:
                name += " track"
            named[name] = each
            is_mark = isinstance(each, Track) and each.is_mark
            taken |= {name, f"{name} change"} if is_mark else {name}
        return named

    @property
    def tracks_by_feature(self) -> dict[str, Track]:
        """Each of the `tracks`, under its name in `features`."""
        return {name: each for name, each in self._by_feature.items() if isinstance(each, Track)}

    @property
    def gene_tables(self) -> dict[str, GeneTable]:
        """Each table of genes that `annotate` has joined, under its name in `features`."""
        named = self._by_feature.items()
        return {name: each for name, each in named if isinstance(each, GeneTable)}

    @property
    def categories(self) -> dict[str, Categories]:
        """The tracks of labels by name. They are no numbers, so they stand beside `features`.

        Each has its ``labels``, and in ``codes`` the index of each locus's label, or -1 for none.
        `relocus.report.palette.category_colours` gives a colour for each label.
        """
        named = self._by_feature.items()
        return {name: each for name, each in named if isinstance(each, Categories)}

    @property
    def features(self) -> dict[str, np.ndarray]:
        """Compartment scores, tracks and gene tables by name: (1, n), or (2, n) by condition."""
        named = {}
        if self.compartments:
            named["compartment"] = self.compartments.scores
            named["compartment change"] = self.compartments.change[np.newaxis]
        for name, track in self.tracks_by_feature.items():
            named[name] = track.values
            if track.is_mark:
                named[f"{name} change"] = track.change[np.newaxis]
        return named | {name: table.values[np.newaxis] for name, table in self.gene_tables.items()}

    @property
    def feature_table(self) -> pd.DataFrame:
        """The `features` and `categories`, with a row per locus."""
        columns = {
            name.replace(" ", "_") + (f"_{side}" if len(values) == 2 else ""): row
            for name, values in self.features.items()
            for side, row in zip("ab", values, strict=False)
        }
        for name, categories in self.categories.items():
            columns[name.replace(" ", "_")] = categories.of_loci
        return pd.DataFrame(columns, range(len(self.starts)))

    def breaks(self, loci: np.ndarray | None = None) -> np.ndarray:
        """Say whether the chain is broken between each of sorted ``loci`` and the next."""
        return self.frame.bins.breaks(loci)

    def runs(self, loci: np.ndarray | None = None) -> list[np.ndarray]:
        """Split sorted ``loci``, by default all, wherever the chain is broken."""
        return self.frame.bins.runs(loci)

    def intervals(self, loci: np.ndarray) -> str:
        """Write sorted ``loci`` as runs of bins: ``chr1:0-200000,chr1:500000-600000``."""
        return self.frame.bins.intervals(loci)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Lay ``values`` on every bin from the first locus to the last, with NaN in the gaps."""
        full = np.full((np.ptp(self.bins) + 1, *values.shape[1:]), np.nan)
        full[self.bins - self.bins[0]] = values
        return full

    def compartment_axis(self) -> np.ndarray:
        """Find the unit vector along which the compartment scores rise."""
        return compartment_axis(self.frame)

    def compartment_report(self) -> dict[str, float]:
        """Give |r| of each structure's PC1 with its scores, and the share moved on their axis."""
        along = np.square(self.displacement @ self.compartment_axis()).sum()
        first = (structure @ signed_axes(structure)[:, 0] for structure in self.coordinates)
        a, b = map(abs, map(correlation, first, self.features["compartment"], strict=True))
        share = along / max(np.square(self.displacement).sum(), 1e-30)
        return {"pc1_correlation_a": a, "pc1_correlation_b": b, "movement_along_axis": float(share)}

    def compartment_findings(self) -> list[str]:
        """Say how the structures follow the compartments, in sentences."""
        if self.compartments is None:
            return []
        a, b, share = self.compartment_report().values()
        if self.labels[0] == self.labels[1] and a == b:  # a study's only condition
            said = f"The longest axis correlates with the compartment scores at {a:.2f}."
            return [said, sign_finding(self.compartments)]
        return [
            f"The structures' longest axis correlates with the compartment scores at {a:.2f} in "
            f"{self.labels[0]} and {b:.2f} in {self.labels[1]}.",
            f"{share:.0%} of the movement is along the compartment axis; chance gives 33%.",
            sign_finding(self.compartments),
        ]

    def structure_findings(self) -> list[str]:
        """Say what a reader should know about the fit, in sentences."""
        return structure_findings(self.frame)

    def findings(self) -> list[str]:
        """Give the `structure_findings`, and say what was left out of the inputs."""
        return [*self.structure_findings(), *self.left_out_findings()]

    def _repr_html_(self) -> str:
        title = f"{repr(self).removeprefix('<Pair ').removesuffix('>')}. These moved furthest:"
        table = self.loci[["chrom", "start", "end", "relocalization"]]
        return notebook_html([title], table.sort_values("relocalization", ascending=False), "loci")

    def __repr__(self) -> str:
        return (
            f"<Pair {self.labels[0]} and {self.labels[1]}, {self.chrom} at "
            f"{format_size(self.resolution)}, {len(self.starts):,} loci>"
        )
