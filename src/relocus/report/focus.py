"""What a figure is about: a region, a gene or a range, with the words that name it."""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_span, longest_stretches
from relocus.core.base.words import counted
from relocus.core.features.partners import CLOSER, FARTHER
from relocus.report.effects import INTERVAL_NAME, format_interval, format_p
from relocus.report.sections import Section, sections_of
from relocus.results.locate import locate
from relocus.results.pair import Pair
from relocus.results.regions import Regions


class Partner(NamedTuple):
    """A stretch that a region came closer to, or left."""

    start: int
    end: int
    is_closer: bool

    @property
    def word(self) -> str:
        return CLOSER if self.is_closer else FARTHER


@dataclass(frozen=True, eq=False)
class Focus:
    """Sorted ``loci`` of a section.

    Attributes
    ----------
    name
        Such as "Region 3" or a gene's name. A range has none.
    sentence
        What is known of the move of these loci.
    region
        The region's number, or 0 for a gene or a range.
    """

    section: Section
    loci: np.ndarray
    name: str
    sentence: str
    region: int = 0
    partners: tuple[Partner, ...] = ()

    @property
    def pair(self) -> Pair:
        return self.section.pair

    @property
    def in_words(self) -> str:
        """The name, as it stands inside a sentence."""
        return self.name.lower() if self.region else self.name or "the range"

    @property
    def stretches(self) -> list[tuple[int, int]]:
        """The start and end of each stretch, from the longest."""
        spans = self.pair.frame.bins.spans(self.loci)
        return longest_stretches((span.start, span.end) for span in spans)

    @property
    def place(self) -> str:
        longest, *others = self.stretches
        more = f" and {counted(len(others), 'more stretch', 'more stretches')}" if others else ""
        return f"{self.pair.chrom}:{format_span(*longest)}{more}"


def focus_on(result: Pair | Regions, where: int | str) -> Focus:
    """Find a region by its number, a gene by its name, or a range."""
    if isinstance(where, Integral) and not isinstance(where, bool):
        return _region(result, int(where))
    if not isinstance(where, str):
        raise InputError(
            f"Cannot plot {where!r}. Give a region's number, a gene's name, or a range such as "
            "'chr21:28-29Mb'."
        )
    index, selection = locate(result.pairs, where)
    if selection is None:
        raise InputError(
            f"{where!r} is a whole chromosome. Give a range on it, a gene's name, or a region's "
            "number without quotes."
        )
    section = sections_of(result)[index]
    is_gene = selection.label.lower() == where.strip().lower() and ":" not in where
    name = selection.label if is_gene else ""
    return Focus(section, selection.loci, name, _of_loci(section, selection.loci))


def strongest(result: Pair | Regions, most: int) -> list[int]:
    """Number the strongest regions, chromosome by chromosome, so that each is balanced once."""
    if not isinstance(result, Regions):
        return []
    return result.table.head(most).sort_values("chrom", kind="stable")["region"].tolist()


def _region(result: Pair | Regions, number: int) -> Focus:
    if not isinstance(result, Regions):
        raise InputError("This pair has no regions yet. Search it, or give a gene or a range.")
    noun = "hotspot" if result.hotspots_of else "region"
    for section in sections_of(result):
        if number > 0 and len(loci := np.flatnonzero(section.membership == number)):
            sentence = _of_region(result, number)
            rows = result.partners[result.partners["region"] == number].itertuples()
            partners = tuple(Partner(row.start, row.end, row.change == CLOSER) for row in rows)
            return Focus(section, loci, f"{noun.capitalize()} {number}", sentence, number, partners)
    raise InputError(
        f"There is no {noun} {number}: the result has {counted(len(result.table), noun)}, "
        "numbered from 1. A gene or a range can be plotted too."
    )


def _of_region(regions: Regions, number: int) -> str:
    row = regions.table.set_index("region").loc[number]
    q = format_p(row["q"])
    evidence = f"q < {q[1:]}" if q.startswith("<") else f"q = {q}"
    if regions.searched[0].tests_loci:
        interval = format_interval(row["effect_low"], row["effect_high"])
        evidence = f"{INTERVAL_NAME} {interval}, {evidence}"
    return f"{row['description']} Effect {row['effect']:.2f} ({evidence})."


def _of_loci(section: Section, loci: np.ndarray) -> str:
    moved = section.pair.relocalization[loci].mean()
    return f"Mean relocalization {moved:.2f} radii, noise included."
