"""The result of a study: any number of conditions in one frame, and the regions that moved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.paths import short_name
from relocus.core.features.genes import genes_at
from relocus.core.features.sites import blank_zeros
from relocus.core.features.trajectories import alike_paths, superposed, timing
from relocus.core.model.analysis import Frame
from relocus.core.model.design import ANY_DIFFERENCE, Contrast, Design, contrasts_of
from relocus.core.model.region_tests import REGION_COLUMNS, RegionTest, interval_table
from relocus.core.model.selection import pair_frame
from relocus.core.pipeline.frames import with_peaks
from relocus.core.pipeline.rejoining import rejoined
from relocus.results.analysis_view import AnalysisView, checked_view
from relocus.results.checks import Checks
from relocus.results.fish import FishFit, Result, unwrapped
from relocus.results.notebook import notebook_html
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study_findings import extents_of, frame_findings, study_findings, study_verdict
from relocus.results.study_tables import (
    Found,
    any_difference_table,
    path_table,
    regions_found,
    timing_sentence,
)
from relocus.results.whereabouts import WHERE_COLUMNS

_PATH_COLUMNS = {"from": str, "to": str, "timing": str, "path_group": int}


@dataclass(frozen=True, eq=False, repr=False)
class Study(AnalysisView):
    """The structures of K conditions, with a frame for each chromosome, and their tests.

    `contrast` gives any two as the `Regions` that every later step takes, and `updated` takes
    back what those steps added.

    Attributes
    ----------
    source
        Its sheet's file, its file of cells and its column of conditions; "" for any not given.
    """

    source: tuple[str, ...] = ("", "", "")

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self.analysis.frames

    @property
    def design(self) -> Design:
        """The samples, or the individuals where those were modelled, and their conditions."""
        contacts = self.frames[0].contacts
        assert contacts is not None
        return contacts.design

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.design.conditions

    @cached_property
    def times(self) -> np.ndarray | None:
        """The time of each condition, if the sheet gave times."""
        return self.design.times

    @property
    def is_time_course(self) -> bool:
        """Whether three or more conditions follow one another, so that a move has a timing."""
        return self.times is not None and len(set(self.times)) == len(self.times) > 2

    @property
    def tests(self) -> tuple[str, ...]:
        """The names of all that was tested, as the tables' column ``contrast`` has them."""
        return tuple(test.contrast.name for test in self.frames[0].tests)

    @property
    def contrasts(self) -> tuple[str, ...]:
        """Those of the `tests` that `contrast` takes: all but that of any difference."""
        return tuple(name for name in self.tests if name != ANY_DIFFERENCE)

    @property
    def skipped(self) -> tuple[str, ...]:
        return self.analysis.skipped

    @property
    def failed(self) -> tuple[str, ...]:
        return self.analysis.failed

    def contrast(self, name: str | None = None, other: str | None = None) -> Regions:
        """Give one contrast, with its q as the whole study took it.

        Name it, as in ``"t2 vs t0"`` or ``"trend"``, or give its reference and the ``other``
        condition. By default it is the last that sets two conditions against each other. A trend
        is shown on the first condition and the last.
        """
        if not self.contrasts:
            raise InputError("A study of one condition has no contrast.")
        if other is not None:
            name = self._between(str(name), other).name
        elif name is None:
            name = [each for each in self.contrasts if " vs " in each][-1]
        if name not in self.contrasts:
            raise InputError(
                f"The study has no contrast {name!r} of two conditions. Choose from "
                f"{listed(self.contrasts)}."
            )
        if name not in self._regions:
            self._regions[name] = self._as_regions(name)
        return self._regions[name]

    def pair(self, reference: str, other: str, index: int = 0) -> Pair:
        """Give any two conditions in the frame at ``index``, whether or not they were tested."""
        return Pair.of(_pair_frame(self.frames[index], self._between(reference, other).ends))

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        """The first and the last condition on each chromosome. A single one is there twice."""
        ends = 0, len(self.conditions) - 1
        return tuple(Pair.of(_pair_frame(frame, ends)) for frame in self.frames)

    def by_contrast(self, table_of: Callable[[Regions], pd.DataFrame]) -> pd.DataFrame:
        """Stack one table of each of the `contrasts`, as ``lambda regions: regions.gene_moves``."""
        tables = {name: table_of(self.contrast(name)) for name in self.contrasts}
        if not tables:
            return pd.DataFrame(columns=["contrast"])
        return pd.concat(tables, names=["contrast"]).reset_index(0).reset_index(drop=True)

    @property
    def partners(self) -> pd.DataFrame:
        """The `Regions.partners` of each of the `contrasts`."""
        return self.by_contrast(lambda regions: regions.partners)

    @property
    def sites(self) -> pd.DataFrame:
        """The regions and wavelet peaks of each of the `contrasts`, with their genes."""
        return self.by_contrast(lambda regions: regions.sites)

    @property
    def mark_tests(self) -> pd.DataFrame:
        """The tests of marks and gene tables in each of the `contrasts`, each with its own q."""
        return self.by_contrast(lambda regions: regions.mark_tests)

    @property
    def overlaps(self) -> pd.DataFrame:
        """The overlaps with categories in each of the `contrasts`, each with its own q."""
        return self.by_contrast(lambda regions: regions.overlaps)

    def updated(self, result: Result) -> Study:
        """Keep what was added to a `contrast` or a `pair`, so that every other one shows it.

        That is its genes, tracks, marks, gene tables, categories, links and FISH, the sign of its
        compartments and the settings of its peaks. A mark stays with its own two conditions.
        The study keeps its axes and tests: `rotate` and `find_regions` take it whole for those.
        """
        result = unwrapped(result)
        frames = list(self.frames)
        for pair in result.analysis.frames:
            index = self._index_of(pair)
            frames[index] = rejoined(frames[index], pair)
        return self.with_frames(frames)

    def _index_of(self, pair: Frame) -> int:
        """Find the frame that ``pair`` was taken from."""
        names = pair.structures.conditions
        radii = np.linalg.norm(pair.structures.coordinates, axis=2)  # which no turn changes
        for index, frame in enumerate(self.frames if set(names) <= set(self.conditions) else ()):
            places = frame.structures.coordinates[list(map(self.conditions.index, names))]
            if places.shape[:2] == radii.shape and np.allclose(
                np.linalg.norm(places, axis=2), radii
            ):
                return index
        raise InputError("This result was not taken from this study. Give one of its contrasts.")

    def _between(self, reference: str, other: str) -> Contrast:
        return contrasts_of(self.design, [(reference, other)])[0]

    @cached_property
    def _regions(self) -> dict[str, Regions]:
        return {}

    def _as_regions(self, name: str) -> Regions:
        assert self.analysis.calls is not None
        index = self.tests.index(name)
        ends = self.frames[0].tests[index].contrast.ends
        frames = tuple(_pair_frame(frame, ends, frame.tests[index]) for frame in self.frames)
        calls = replace(self.analysis.calls, table=self._called(name))
        return Regions(replace(self.analysis, frames=frames, calls=calls), shown=self.shown)

    def _called(self, name: str) -> pd.DataFrame:
        assert self.analysis.calls is not None
        table = self.analysis.calls.table
        if "contrast" not in table:
            return table
        return table[table["contrast"] == name].drop(columns="contrast").reset_index(drop=True)

    @cached_property
    def found(self) -> list[Found]:
        """The frame, the loci and the path of each row of the `table`."""
        return regions_found(self.frames)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per region and contrast. ``docs/study.md`` describes the columns."""
        columns = {"contrast": str} | REGION_COLUMNS | WHERE_COLUMNS | _PATH_COLUMNS
        parts = [self._table_of(name).assign(contrast=name) for name in self.tests]
        if not self.found:
            return pd.DataFrame(columns=list(columns)).astype(columns)
        table = pd.concat(parts, ignore_index=True)
        table[["from", "to"]] = np.array(self.conditions)[[each.ends for each in self.found]]
        table["path_group"] = alike_paths([each.path for each in self.found])
        table["timing"] = ""
        if self.is_time_course:
            table["timing"] = [timing(each.path.along) for each in self.found]
            table["description"] += [f" {timing_sentence(each)}" for each in self.found]
        if any(frame.annotations.genes is not None for frame in self.frames):
            table["genes"] = [
                ",".join(genes_at(replace(each.frame, tests=(each.test,)), each.loci))
                for each in self.found
            ]
        return table[[*columns, *table.columns.difference(list(columns))]].astype(columns)

    @property
    def intervals(self) -> pd.DataFrame:
        """The ``chrom start end region contrast`` of each interval of each region, for overlaps."""
        rows = self.table.assign(region=self.table.index)
        intervals = interval_table(rows)
        named = self.table.loc[intervals["region"], ["region", "contrast"]]
        return intervals.assign(**named.reset_index(drop=True))

    @property
    def extents(self) -> pd.DataFrame:
        """A row per test: its ``n_regions``, their ``share`` of the loci, and the ``least_q``."""
        return extents_of(self.frames)

    @property
    def global_p(self) -> float:
        """Whether any locus moved in any test (Simes); NaN for one condition."""
        return float(self.extents["least_q"].min())

    def _table_of(self, name: str) -> pd.DataFrame:
        if name != ANY_DIFFERENCE:
            return self.contrast(name).table
        own = [each for each in self.found if each.test.contrast.is_any_difference]
        return any_difference_table(self._called(name), own)

    @cached_property
    def paths(self) -> pd.DataFrame:
        """A row per region and condition: its ``move`` from the first, with an interval."""
        return path_table(self.found, self.times)

    @cached_property
    def path_groups(self) -> pd.DataFrame:
        """A row per group of like paths and condition, over the regions of the first test.

        ``move`` is their mean, with each region's furthest move taken as 1.
        """
        times = [np.nan] * len(self.conditions) if self.times is None else self.times
        first = self.table[self.table["contrast"].isin(self.tests[:1])]
        timings = first.groupby("path_group")["timing"].agg(lambda own: own.mode().iloc[0])
        rows = [
            (number, condition, time, move, len(paths), timings[number])
            for number, paths in self.grouped_paths.items()
            for condition, time, move in zip(
                self.conditions, times, paths.mean(axis=0), strict=True
            )
        ]
        columns = ["path_group", "condition", "time", "move", "n_regions", "timing"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def grouped_paths(self) -> dict[int, np.ndarray]:
        """The (regions, K) paths in each of the `path_groups`, the strongest first."""
        first = self.table[self.table["contrast"].isin(self.tests[:1])]
        return {
            number: superposed([self.found[k].path for k in rows.index])
            for number, rows in first.groupby("path_group")
        }

    @cached_property
    def structures(self) -> pd.DataFrame:
        """A row per condition and locus: its place, and its compartment score."""
        tables = []
        for k, condition in enumerate(self.conditions):
            for frame in self.frames:
                assert frame.annotations.compartments is not None
                columns = {"condition": condition, **_places(frame)}
                columns |= dict(zip("xyz", frame.structures.coordinates[k].T, strict=True))
                columns["compartment"] = frame.annotations.compartments.scores[k]
                tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def loci(self) -> pd.DataFrame:
        """A row per contrast and locus: its effect, interval, p, q and region."""
        tables = [
            _loci_of(frame, frame.tests[k]) for k in range(len(self.tests)) for frame in self.frames
        ]
        if not tables:
            return pd.DataFrame(columns=["contrast", "chrom", "start", "end", "region", *_MEASURES])
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def sample_distances(self) -> pd.DataFrame:
        """How far the loci lie apart between every two samples, in radii, beyond counting noise."""
        design = self.design
        conditions = np.array(design.conditions)[design.condition_ids]
        index = pd.MultiIndex.from_arrays(
            [conditions, self.sample_names], names=["condition", "sample"]
        )
        paths = [frame.tests[0].paths for frame in self.frames if frame.tests]
        if not paths:
            return pd.DataFrame(index=index[:0], columns=index[:0], dtype=float)
        squares = [np.square(each.sample_distances) for each in paths if each]
        weights = [len(frame.bins) for frame in self.frames]
        return pd.DataFrame(np.sqrt(np.average(squares, axis=0, weights=weights)), index, index)

    @property
    def sample_names(self) -> list[str]:
        """The samples' names. Those that go by their paths lose their folders."""
        samples = self.design.samples
        names = zip(samples["sample"], samples["path"], strict=True)
        return [short_name(name) if name == path else name for name, path in names]

    @property
    def sample_pairs(self) -> pd.DataFrame:
        """The `sample_distances`, with a row for every two samples."""
        table = self.sample_distances
        rows = [
            (*table.index[one][::-1], *table.index[other][::-1], table.iloc[one, other])
            for one, other in combinations(range(len(table)), 2)
        ]
        names = ["sample", "condition", "other_sample", "other_condition", "distance"]
        return pd.DataFrame(rows, columns=names)

    def verdict(self) -> str:
        """Say in one sentence how many regions moved."""
        return study_verdict(self.analysis)

    def findings(self) -> list[str]:
        """Give the verdict and what qualifies it, in sentences."""
        timings = self.table["timing"][self.table["contrast"] == ANY_DIFFERENCE]
        return [*study_findings(self.analysis, timings), *self.left_out_findings()]

    def structure_findings(self, index: int = 0) -> list[str]:
        """Say what a reader should know about the fit of the frame at ``index``."""
        return frame_findings(self.frames[index])

    def checks(self, index: int = 0) -> Checks:
        """Give the depth, sparsity and P(s) of the maps of the frame at ``index``."""
        frame = self.frames[index]
        assert frame.contacts is not None
        assert frame.checks is not None
        return Checks.of(frame.contacts, frame.checks)

    def _repr_html_(self) -> str:
        shown = ["contrast", "region", "intervals", "effect", "q", "direction", "timing"]
        return notebook_html([self.verdict()], self.table[shown], "table")

    def __repr__(self) -> str:
        return f"<Study: {self.verdict()}>"


def one_contrast(result: Result | Study, contrast: str | Sequence[str] | None) -> Pair | Regions:
    """Give the two conditions that a step is to work on. A study of more needs a ``contrast``."""
    if not isinstance(result, Study):
        if contrast is not None:
            raise InputError("Only a study has contrasts to choose from, and this is none.")
        return checked_view(result.result if isinstance(result, FishFit) else result)
    if contrast is None and len(result.contrasts) > 1:
        raise InputError(
            "This step takes one contrast of a study: give its reference and the other condition. "
            f"Choose from {listed(result.contrasts)}."
        )
    if contrast is None or isinstance(contrast, str):
        return result.contrast(contrast)
    return result.contrast(contrasts_of(result.design, [contrast])[0].name)


_MEASURES = ("effect", "effect_low", "effect_high", "p", "q", "noise", "score", "stability")


def _pair_frame(frame: Frame, ends: tuple[int, int], test: RegionTest | None = None) -> Frame:
    peaks = frame.annotations.peaks
    assert peaks is not None
    return with_peaks(pair_frame(frame, ends, test), peaks.preset, peaks.settings)


def _places(frame: Frame) -> dict:
    return {"chrom": frame.bins.chrom, "start": frame.bins.starts, "end": frame.bins.ends}


def _loci_of(frame: Frame, test: RegionTest) -> pd.DataFrame:
    columns = {"contrast": test.contrast.name, **_places(frame)}
    table = pd.DataFrame(columns).assign(region=blank_zeros(test.membership))
    return table.join(test.loci[list(_MEASURES)])
