"""The result of testing one contrast in one frame, and the regions that were called."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.model.design import Contrast
from relocus.core.model.moves import Moves
from relocus.core.model.paths import Paths
from relocus.core.model.structures import Structures
from relocus.core.settings.comparison import Search

REGION_COLUMNS = {
    "region": int,
    "chrom": str,
    "intervals": str,
    "n_bins": int,
    "relocalization": float,
    "p": float,
    "q": float,
    "effect": float,
    "effect_low": float,
    "effect_high": float,
    "ratio_to_noise": float,
    "stability": float,
    "flags": str,
    "compartment": str,
    "start": int,
    "end": int,
}
INTERVAL_COLUMNS = ("effect_low", "effect_high")  # only where every locus was tested


@dataclass(frozen=True, eq=False)
class RegionTest:
    """The evidence that loci moved under one contrast.

    Attributes
    ----------
    null, search
        The names of the null and of the search that were used; never "auto".
    loci
        A row per locus: its ``noise``, the root mean square relocalization that counting gives
        (NaN if the null has none); the ``score`` that was searched; its ``box``, from 1, or 0; and
        its ``stability``. Where every locus is tested, it has an ``effect``, an interval and a
        ``q`` too. ``docs/formats.md`` describes them all.
    boxes
        A row per box: ``box``, ``n_bins``, ``value``, its limits, ``p`` and ``q``. Where every
        locus is tested, these are the regions' cores. Otherwise they are all the candidates.
    null_values
        A row per draw, with the score of a locus at random. Where boxes are tested, it has the
        value of the best box, or a column for each rank that is tested.
    membership
        Each locus's region, or 0. Regions are numbered over all frames of an analysis.
    global_p
        This tests the difference over all loci. It is NaN where the null can say nothing of that.
    on_condition
        The condition in whose structure the boxes lie, or None for the mean structure.
    track
        The name of the track that was searched in place of the movement, if one was.
    constants
        Every constant and estimate behind the p-values, by name.
    resampled_scores
        The (draws, n) scores that resampled reads would give, from which stability is measured.
    moves
        The tested moves and their noise, where every locus was tested. Earlier versions saved none.
    paths
        Those of the loci through all conditions. Only the first test of a frame has them.
    """

    contrast: Contrast
    null: str
    search: str
    loci: pd.DataFrame
    boxes: pd.DataFrame
    null_values: np.ndarray
    membership: np.ndarray
    global_p: float
    on_condition: int | None
    track: str
    constants: dict[str, float]
    resampled_scores: np.ndarray | None = None
    moves: Moves | None = None
    paths: Paths | None = None

    @property
    def noise(self) -> np.ndarray:
        return self.loci["noise"].to_numpy()

    @property
    def box_of_locus(self) -> np.ndarray:
        return self.loci["box"].to_numpy()

    @property
    def q(self) -> np.ndarray:
        """Each box's q."""
        return self.boxes["q"].to_numpy()

    @property
    def tests_loci(self) -> bool:
        """Whether every locus was tested. If not, boxes were."""
        return "q" in self.loci

    @property
    def q_of_locus(self) -> np.ndarray:
        """Each locus's q, or else that of its box; 1 if it has none."""
        if self.tests_loci:
            return self.loci["q"].to_numpy()
        return np.append(1, np.nan_to_num(self.q, nan=1))[self.box_of_locus]

    @property
    def tests_ranks(self) -> bool:
        """Whether boxes were tested against those of their own rank, and not against the best."""
        return self.null_values.shape[1] > 1

    def n_dropped(self, max_q: float) -> int:
        """Count the loci that were called, but whose regions moved under the least effect."""
        if not self.tests_loci:
            return 0
        return int(np.sum((self.q_of_locus <= max_q) & (self.membership == 0)))

    def points(self, structures: Structures) -> np.ndarray:
        """Give the structure that the boxes lie on."""
        if self.on_condition is not None:
            return structures.coordinates[self.on_condition]
        if self.contrast.is_any_difference:
            return structures.mean
        return structures.coordinates[list(self.contrast.ends)].mean(axis=0)

    def boxed_loci(self, max_q: float) -> pd.DataFrame:
        """List the ``box`` and ``region`` of each ``locus`` in both a called box and a region."""
        boxes = self.box_of_locus
        is_called = np.append(False, self.q <= max_q)
        loci = np.flatnonzero(is_called[boxes] & (self.membership > 0))
        return pd.DataFrame({"box": boxes[loci], "region": self.membership[loci], "locus": loci})

    def boxes_with_regions(self, max_q: float) -> pd.DataFrame:
        """Add to each called box the ``region`` that took most of its loci."""
        shares = self.boxed_loci(max_q).value_counts(["box", "region"]).reset_index()
        region = shares.drop_duplicates("box").set_index("box")["region"].astype("Int64")
        return self.boxes.join(region, on="box")


@dataclass(frozen=True, eq=False)
class RegionCalls:
    """The regions of all frames, strongest first, and the settings that they were called under."""

    table: pd.DataFrame
    preset: str
    settings: Search
    seed: int


def interval_spans(intervals: str) -> list[tuple[int, int]]:
    """Read the starts and ends in a value of the ``intervals`` column."""
    return [(int(start), int(end)) for start, end in re.findall(r":(\d+)-(\d+)(?:,|$)", intervals)]


def interval_table(regions: pd.DataFrame) -> pd.DataFrame:
    """Give the ``chrom start end region`` of each interval in a table of regions."""
    rows = [
        (row.chrom, start, end, row.region)
        for row in regions.itertuples()
        for start, end in interval_spans(row.intervals)
    ]
    columns = {name: REGION_COLUMNS[name] for name in ("chrom", "start", "end", "region")}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def at_longest_intervals(regions: pd.DataFrame) -> pd.DataFrame:
    """Set each region's ``start`` and ``end`` to its longest interval, the first of equals.

    The span of all its intervals would take in the genes between them, which did not move.
    """
    longest = [
        max(interval_spans(intervals), key=lambda span: span[1] - span[0])
        for intervals in regions["intervals"]
    ]
    starts, ends = np.array(longest, np.int64).reshape(-1, 2).T
    return regions.assign(start=starts, end=ends)
