"""Word the captions of a view: its title, its legend, a locus and the selection."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from relocus.core.base.genome import format_longest, format_span
from relocus.core.base.words import counted
from relocus.core.features.genes import genes_at
from relocus.core.store.view_state import RELOCALIZATION
from relocus.report.artefacts import artefact_of_locus
from relocus.results.pair import Pair
from relocus.scene.colouring import CONDITION, OF_MOVES, POSITION, residual_colouring
from relocus.scene.overlays import Legend

if TYPE_CHECKING:
    from relocus.scene.view import View

_MOST_NAMED = 4
_LONGEST_LABEL = 60  # letters


def short_labels(pair: Pair, letters: int = _LONGEST_LABEL) -> tuple[str, str]:
    first, second = short_names(pair.labels, letters)
    return first, second


def short_names(names: Sequence[str], letters: int = _LONGEST_LABEL) -> list[str]:
    """Shorten names of more than so many ``letters`` to the part in which they differ."""
    if (longest := max(map(len, names))) <= letters:
        return list(names)
    columns = enumerate(zip(*names, strict=False))
    shared = next((k for k, letters in columns if len(set(letters)) > 1), min(map(len, names)))
    start = max(0, min(shared - 3, longest - letters))
    end = start + letters
    return ["…" * bool(start) + name[start:end] + "…" * (len(name) > end) for name in names]


def title(view: View) -> str:
    first, second = short_labels(view.pair)
    chrom = view.pair.chrom
    if view.side_by_side:
        return f"{chrom}: {first} (left) and {second} (right)"
    if view.trace:
        return f"{chrom}: {(first, second)[view.trace[0]]}"
    if view.morph == 0:
        return f"{chrom}: {first}"
    if view.morph not in (None, 1):
        return f"{chrom}: {view.morph:.0%} of the way from {first} to {second} (interpolated)"
    return f"{chrom}: {second}, with {first} as a ghost" if view.ghost else f"{chrom}: {second}"


def legend(view: View, titled: str, notes: list[str]) -> Legend:
    fish = view.pair.fish
    micrometres = None
    colouring = view.colouring
    if fish:
        side = view.trace[0] if view.trace else fish.correlations[0, :2].argmax()
        micrometres = float(fish.scale[side]) if fish.scale[side] > 0 else None
    if fish and view.trace:
        colouring = residual_colouring(view.pair, np.empty(0))
        medoid = " (the medoid)" if view.trace[1] == fish.medoid else ""
        notes = [f"FISH trace {fish.names[view.trace[1]]}{medoid} is laid over it, in green."]
    return Legend(titled, " ".join(notes), colouring.caption, colouring.keys, micrometres)


def notes(view: View) -> list[str]:
    first, second = short_labels(view.pair)
    has_arrows = view.leading and view.arrows and not view.side_by_side
    arrows = [f"Arrows: from {first} to {second}."] if has_arrows else []
    return [*region_notes(view, "Boxed"), *arrows, *chain_notes(view)]


def region_notes(view: View, marked: str) -> list[str]:
    notes = []
    n_regions = len(np.unique(view.membership[view.membership > 0]))
    n_leading = len(view.leading)
    if n_regions > n_leading:
        notes.append(f"{marked}: the {n_leading} strongest of {n_regions} regions.")
    elif n_regions:
        notes.append(f"{marked}: {counted(n_regions, 'region')}.")
    elif view.searched:
        notes.append("No region was found here.")
    return notes


def chain_notes(view: View) -> list[str]:
    notes = []
    if view.tube:
        notes.append("The chain is smoothed.")
    if view.drawing.is_aside.any() and (artefacts := _artefacts_at(view, slice(None))):
        look = ", in dark grey" if view.colour in OF_MOVES else ""
        notes.append(f"Set aside{look}: {_some(artefacts)}.")
    if view.pair.links is not None:
        notes.append("Links: red if up, blue if down.")
    return notes


def _artefacts_at(view: View, loci: np.ndarray | slice) -> list[str]:
    names = artefact_of_locus(view.pair, short_labels(view.pair))[loci]
    return list(dict.fromkeys(filter(None, names)))


def locus(view: View, index: int, side: int) -> str:
    pair = view.pair
    region = view.membership[index]
    text = f"{pair.chrom}:{format_span(pair.starts[index], pair.ends[index])}"
    text += view.moved(np.array([index]), " moved")
    if region:
        text += f", region {region}"
    if artefacts := _artefacts_at(view, np.array([index])):
        return f"{text}, set aside: {artefacts[0]}"
    if view.colour not in (RELOCALIZATION, POSITION, CONDITION):
        text += f", {view.colour}: {view.colouring.word(index, view.drawing.blend(side))}"
    return text


def selection(view: View) -> str:
    """Say where the selection is, how far it moved, and which genes it holds."""
    pair = view.pair
    chosen = view.selection
    loci = chosen.loci
    text = chosen.label
    if not text.startswith(f"{pair.chrom}:"):
        spans = ((pair.starts[run[0]], pair.ends[run[-1]]) for run in pair.runs(loci))
        text += f", {pair.chrom}:{format_longest(spans)}"
    if artefacts := _artefacts_at(view, loci):
        text += view.moved(loci, ": moved") + f" (set aside: {_some(artefacts)})"
    elif view.searched and view.searched.tests_loci:
        effect = view.searched.loci["effect"].to_numpy()[loci].mean()
        text += f": effect {effect:.2f} radii" + view.moved(loci, ", relocalization")
    else:
        text += view.moved(loci, ": moved")
    if view.searched and view.region is None:
        touched = [str(number) for number in np.unique(view.membership[loci]) if number]
        text += f", touches region {_some(touched)}" if touched else ", in no region"
    if (
        view.regions
        and view.region
        and (flags := view.regions.table["flags"].iloc[view.region - 1])
    ):
        text += f". Flagged: {flags}"
    genes = genes_at(view.result.analysis.frames[view.index], loci)
    return f"{text}. Genes: {_some(genes)}." if genes else f"{text}."


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    named = ", ".join(names[:_MOST_NAMED])
    return f"{named} and {rest:,} more" if rest > 0 else named
