"""What a figure is about: a region, a gene or a range, with the words that name it."""

import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_longest, longest_stretches
from relocus.core.base.progress import silent
from relocus.core.base.words import counted
from relocus.core.features.partners import CLOSER, FARTHER
from relocus.report.artefacts import set_aside
from relocus.report.effects import INTERVAL_NAME, format_interval, format_p
from relocus.report.sections import Section, sections_of
from relocus.results.locate import locate
from relocus.results.measurements import measurement_table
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
        return f"{self.pair.chrom}:{format_longest(sorted(self.stretches))}"


def is_catalogue_number(gene: str) -> bool:
    """Tell a name such as LOC284825, which says less to a reader than any other gene's."""
    return bool(re.match(r"(LOC|LINC|MIR|SNOR[AD]|ENS[A-Z]*G|Gm)\d", gene))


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
    return Focus(section, selection.loci, name, _of_loci(result, index, selection.loci))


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
    return f"{row['description']} {_evidence(row, 'q')}"


def _of_loci(result: Pair | Regions, index: int, loci: np.ndarray) -> str:
    """Say what `relocus.measure` would, if every locus has been tested."""
    pair = result.pairs[index]
    if not len(loci := loci[~set_aside(pair)[loci]]):
        return "It lies at a rearrangement or a copy change, so its move is not counted."
    if not (isinstance(result, Regions) and result.searched[index].tests_loci):
        return f"Mean relocalization {pair.relocalization[loci].mean():.2f} radii, noise included."
    frames = result.analysis.frames[index : index + 1]
    table = measurement_table(frames, [{"frame": 0, "loci": loci}], result.settings.max_q, silent)
    row = table.iloc[0]
    return f"{row['description']} {_evidence(row, 'p')}"


def _evidence(row: Any, name: str) -> str:
    """Word a row's effect and interval, with its "p" or its "q"."""
    value = format_p(row[name])
    said = f"{name} < {value[1:]}" if value.startswith("<") else f"{name} = {value}"
    if np.isfinite(row.get("effect_low", np.nan)):
        said = f"{INTERVAL_NAME} {format_interval(row['effect_low'], row['effect_high'])}, {said}"
    return f"Effect {row['effect']:.2f} ({said})."
