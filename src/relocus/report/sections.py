"""A result, pair by pair: what the page, the figures and the exported files all start from."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from relocus.core.base.digests import digest
from relocus.core.base.genome import format_span
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import RegionTest
from relocus.report.effects import leading_regions
from relocus.results.comparison import Comparison
from relocus.results.pair import Pair
from relocus.results.study import Study

_LONGEST_STEM = 80


@dataclass(frozen=True, eq=False)
class Section:
    """One pair.

    Attributes
    ----------
    name, stem
        For people and for file names. Both tell two ranges of one chromosome apart.
    searched
        None if the pair was not searched.
    peak_numbers
        The numbers of its peaks, which are counted over all pairs.
    """

    name: str
    stem: str
    pair: Pair
    searched: RegionTest | None
    peak_numbers: range

    @property
    def frame(self) -> Frame:
        """The pair's frame with its test, by which genes are ranked."""
        return replace(self.pair.frame, tests=(self.searched,) if self.searched else ())

    @property
    def membership(self) -> np.ndarray:
        """The region of each locus, or 0."""
        return self.searched.membership if self.searched else self.pair.frame.membership

    @property
    def regions(self) -> dict[int, np.ndarray]:
        """The loci of each region, by its number."""
        numbers = np.unique(self.membership[self.membership > 0]).tolist()
        return {number: np.flatnonzero(self.membership == number) for number in numbers}

    @property
    def leading(self) -> list[int]:
        """The regions that are numbered and boxed, strongest first."""
        return leading_regions(self.searched) if self.searched else []

    @property
    def spans(self) -> list[tuple[int, int, int]]:
        """Number, start and end of each unbroken piece of a region."""
        return [
            (number, int(self.pair.starts[run[0]]), int(self.pair.ends[run[-1]]))
            for number, loci in self.regions.items()
            for run in self.pair.runs(loci)
        ]


def sections_of(result: Comparison | Study) -> list[Section]:
    """Give a section for each frame. A study's has its outer conditions and its first test."""
    # Compared in lower case, as Windows and macOS compare file names.
    counts = Counter(safe_name(pair.chrom).lower() for pair in result.pairs)
    taken = set()
    sections: list[Section] = []
    for pair, frame in zip(result.pairs, result.analysis.frames, strict=True):
        name = pair.chrom
        stem = safe_name(pair.chrom)
        span = (pair.starts[0], pair.ends[-1])
        if counts[stem.lower()] > 1:
            name = f"{name}:{format_span(*span)}"
            stem = f"{stem}_{span[0]}-{span[1]}"
        while stem.lower() in taken:
            stem += f"_{len(sections) + 1}"
        taken.add(stem.lower())
        first_peak = sections[-1].peak_numbers.stop if sections else 1
        peak_numbers = range(first_peak, first_peak + len(pair.peaks.table))
        sections.append(Section(name, stem, pair, frame.test, peak_numbers))
    return sections


def subject_of(result: Comparison | Study) -> str:
    """Hash the structures, regions and peaks, which all files that are made of a result show."""
    calls = result.analysis.calls
    shown = [(pair.labels, pair.coordinates, pair.peaks.table) for pair in result.pairs]
    return digest(shown, calls.table if calls else None)


def safe_name(name: str) -> str:
    """No separator, nothing that hides a file or reads as a flag, and no device of Windows."""
    stem = re.sub(r"[^\w.-]|^[.-]+", "_", name, flags=re.ASCII)[:_LONGEST_STEM] or "_"
    return re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", r"\1_", stem)
