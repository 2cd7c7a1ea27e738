"""Find the loci of what can be selected in a nucleus, and say in a line what is known of it."""

from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_span, parse_region, same_chromosome
from relocus.core.base.words import counted
from relocus.core.store.view_state import Selection
from relocus.results.nucleus import Nucleus
from relocus.results.nucleus_findings import rounded_end

# Each kind of site, and the result's table of them. Sites are numbered from 1, by their rows.
TABLES = {
    "region": "regions",
    "chromosome": "chromosomes",
    "pair": "chromosome_pairs",
    "hub": "hubs",
}


def names_of(result: Nucleus) -> list[str]:
    return [region.chrom for region in result.bins.regions]


def rows_of(result: Nucleus, kind: str, contrast: str | None) -> pd.DataFrame:
    """Give one contrast's table of a kind of site, indexed by the sites' numbers."""
    table = getattr(result, TABLES[kind])
    own = table[table["contrast"] == contrast]
    return own.set_axis(range(1, len(own) + 1))


def span(chrom: str, start: int, end: int) -> str:
    return f"{chrom}:{format_span(start, rounded_end(start, end))}"


def span_of(result: Nucleus, loci: np.ndarray) -> str:
    """Write the stretch from the first of some loci to the last."""
    bins = result.bins
    first, last = loci[[0, -1]]
    if bins.region_ids[first] == bins.region_ids[last]:
        return span(bins.chrom_of(first), int(bins.starts[first]), int(bins.ends[last]))
    return f"{bins.chrom_of(first)} to {bins.chrom_of(last)}"


def stretch(result: Nucleus, loci: np.ndarray) -> Selection | None:
    return Selection(span_of(result, loci), loci) if len(loci) else None


def site(result: Nucleus, contrast: str | None, kind: str, number: int) -> Selection:
    names = names_of(result)
    ids = result.bins.region_ids
    rows = rows_of(result, kind, contrast).index if kind in TABLES else ()
    if number not in (range(1, len(names) + 1) if kind == "chromosome" else rows):
        raise InputError(f"There is no {kind} {number} in {contrast or 'this nucleus'}.")
    label = f"{kind.capitalize()} {number}"
    if kind == "region":
        test = result.model.tests[result.contrasts.index(str(contrast))]
        is_own = test.loci["region"].to_numpy() == number
    elif kind == "hub":
        is_own = result.model.hub_of_locus == number
    else:
        pairs = np.column_stack(np.triu_indices(len(names), 1))
        chosen = pairs[number - 1] if kind == "pair" else [number - 1]
        label = " with ".join(names[k] for k in chosen)
        is_own = np.isin(ids, chosen)
    return Selection(label, np.flatnonzero(is_own), (kind, int(number)))


def located(result: Nucleus, text: str) -> Selection:
    """Find a chromosome, or a range such as ``chr19:10-20Mb``."""
    names, bins = names_of(result), result.bins
    if same := same_chromosome(text.strip(), names):
        return site(result, None, "chromosome", names.index(same[0]) + 1)
    sizes = {region.chrom: region.end for region in bins.regions}
    wanted = parse_region(text.strip(), sizes, "this nucleus", position=True)
    loci = np.flatnonzero(bins.within(wanted) & (bins.region_ids == names.index(wanted.chrom)))
    if not (found := stretch(result, loci)):
        raise InputError(f"{text} has no loci: its bins were masked.")
    return found


def described(result: Nucleus, contrast: str | None, selection: Selection) -> str:
    """Say where the selection lies in each condition, and how that changed."""
    loci = selection.loci
    kind, number = selection.site or ("", 0)
    row: Any = rows_of(result, kind, contrast).loc[number] if kind and contrast else None
    if kind == "region":
        return f"Region {number} of {contrast}: {row['description']} {_tested(row, 'Change')}"
    if kind in ("pair", "hub"):
        change = _tested(row, f"{contrast}: log2 change in contact")
        return f"{selection.label}, {counted(len(loci), 'bin')}. {change}"
    radii = zip(result.conditions, result.radial[:, loci].mean(axis=1), strict=True)
    text = f"{selection.label}: radial position {', '.join(f'{r:.2f} in {c}' for c, r in radii)}."
    if contrast and len(loci) == 1 and not kind:
        row = result.model.tests[result.contrasts.index(contrast)].loci.iloc[loci[0]]
    return text if row is None else f"{text} {_tested(row, f'{contrast}:')}"


def _tested(row: pd.Series, subject: str) -> str:
    if not row.get("tested", True):
        return f"{subject} not tested, since an artefact or too few reads would decide it."
    interval = f"{row['effect_low']:+.2f} to {row['effect_high']:+.2f}"
    return f"{subject} {row['effect']:+.2f} ({interval}), q = {row['q']:.2g}."
