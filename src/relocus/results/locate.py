"""Find the loci of a gene's name or of a typed range."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
from numpy.typing import ArrayLike

from relocus.core.base.errors import InputError
from relocus.core.base.genome import (
    bare_name,
    find_chromosome,
    format_span,
    is_main_chromosome,
    parse_region,
)
from relocus.core.store.view_state import Selection
from relocus.results.pair import Pair

_NUMBERS = re.compile(r"\d[\d.,\s\N{EN DASH}kmgbp-]*", re.IGNORECASE)
_SURELY_UNITLESS = 1000


def loci_in(pair: Pair, start: float, end: float) -> np.ndarray:
    """Find the loci whose bins touch the range from ``start`` to ``end``."""
    return np.arange(np.searchsorted(pair.ends, start, "right"), np.searchsorted(pair.starts, end))


def stretch(pair: Pair, start: float, end: float) -> Selection | None:
    """Select the whole bins that a range touches, or give None if all of them are masked."""
    if not len(loci := loci_in(pair, start, end)):
        return None
    return Selection(f"{pair.chrom}:{format_span(pair.starts[loci[0]], pair.ends[loci[-1]])}", loci)


def locate(pairs: Sequence[Pair], text: str, shown: int = 0) -> tuple[int, Selection | None]:
    """Find the pair and the loci of a gene or a range. A whole chromosome has None for its loci.

    A range with no chromosome, and a gene with copies on several, are taken on the ``shown`` one.
    """
    text = text.strip()
    order = [shown, *range(len(pairs))]
    for index in order:
        if (genes := pairs[index].genes) is not None:
            copies = genes[genes["name"].str.lower() == text.lower()]
            if len(copies):
                return index, _gene(pairs[index], copies["name"].iloc[0], copies[["start", "end"]])
        if bare_name(pairs[index].chrom) == bare_name(text):
            return index, None
    if ":" not in text and not _NUMBERS.fullmatch(text):
        if text.lower().startswith("chr") and is_main_chromosome(text):
            find_chromosome(text, (pair.chrom for pair in pairs), "this result")
        raise InputError(_unknown(pairs, text))
    # A structure made elsewhere does not say how long its chromosome is.
    sizes = {p.chrom: max(p.chrom_length, int(p.ends[-1])) for p in sorted(pairs, key=_last_end)}
    named = text if ":" in text else f"{pairs[shown].chrom}:{text}"
    region = parse_region(named, sizes, "this result", position=True)
    for index in (k for k in order if pairs[k].chrom == region.chrom):
        if found := stretch(pairs[index], region.start, region.end):
            return index, found
    if region.end < _SURELY_UNITLESS:
        raise InputError(f"{named} was read in base pairs, and has no loci. Add a unit, like Mb.")
    raise InputError(f"{named} has no loci: its bins were masked, or lie outside the structure.")


def _last_end(pair: Pair) -> int:
    return pair.ends[-1]


def _gene(pair: Pair, name: str, spans: ArrayLike) -> Selection:
    loci = np.unique(np.concatenate([loci_in(pair, *span) for span in np.asarray(spans)]))
    if not len(loci):
        raise InputError(f"{name} has no loci: its bins were masked, or lie outside the structure.")
    return Selection(name, loci)


def gene_names(pairs: Sequence[Pair]) -> list[str]:
    return sorted({name for p in pairs if p.genes is not None for name in p.genes["name"].tolist()})


def _unknown(pairs: Sequence[Pair], text: str) -> str:
    first = pairs[0]
    example = f"{first.chrom}:{format_span(first.starts[0], first.ends[4])}"
    if not (names := {name.lower(): name for name in gene_names(pairs)}):
        return f"To find a gene, add a gene list first. A range is written like {example}."
    # Comparing with every name of a genome would hold up the window.
    near = get_close_matches(text.lower(), [n for n in names if n[:1] == text[:1].lower()], 3)
    hint = f"Did you mean {' or '.join(names[n] for n in near)}?" if near else ""
    return f"There is no gene {text!r} in this result. {hint or f'A range is like {example}.'}"
