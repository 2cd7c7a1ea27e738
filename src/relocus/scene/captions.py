"""Word the captions of a view: its title, its legend, a locus and the selection."""

import numpy as np

from relocus.core.base.genome import format_longest, format_span
from relocus.core.features.genes import genes_at
from relocus.core.store.view_state import RELOCALIZATION
from relocus.report.artefacts import artefact_of_locus
from relocus.results.pair import Pair
from relocus.scene.colouring import CONDITION, OF_MOVES, POSITION
from relocus.scene.view import View

_MOST_NAMED = 4
_LONGEST_LABEL = 14


def short_labels(pair: Pair) -> tuple[str, str]:
    """Shorten long labels, such as files' names, to the part in which the two differ."""
    a, b = pair.labels
    if max(len(a), len(b)) <= _LONGEST_LABEL:
        return a, b
    shared = next((k for k, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(a))
    start = max(0, min(shared - 3, max(len(a), len(b)) - _LONGEST_LABEL))

    def cut(label: str) -> str:
        end = start + _LONGEST_LABEL
        before = "…" if start else ""
        after = "…" if len(label) > end else ""
        return before + label[start:end] + after

    return cut(a), cut(b)


def title(view: View) -> str:
    a, b = short_labels(view.pair)
    chrom = view.pair.chrom
    if view.morph in (0, 1):
        return f"{chrom}: {b if view.morph else a}"
    if view.morph is not None:
        return f"{chrom}: {view.morph:.0%} of the way from {a} to {b} (interpolated)"
    if view.side_by_side:
        return f"{chrom}: {a} (left) and {b} (right)"
    if view.tube and not view.trace and view.colour != CONDITION:
        return f"{chrom}: {a} and {b}"
    return f"{chrom}: {a} (blue chain) and {b} (pink chain)"


def legend(view: View) -> str:
    fish = view.pair.fish
    if fish and view.trace:
        side, trace = view.trace
        which = f"Trace {fish.names[trace]}"
        if trace == fish.medoid:
            which += " (the medoid)"
        over = "each" if view.side_by_side else short_labels(view.pair)[side]
        return f"{which} over {over}. Probes: residual, in µm"
    lines = [f"Colour: {view.colouring.caption}"]
    n_regions = len(np.unique(view.membership[view.membership > 0]))
    if n_regions > (n_boxed := len(view.leading)):
        lines.append(f"Boxes: the cores of the {n_boxed} strongest of {n_regions} regions")
    if artefacts := _artefacts_at(view, slice(None)):
        look = "Grey" if view.colour in OF_MOVES else "Small"
        lines.append(f"{look} beads are set aside: {_some(artefacts)}")
    if view.pair.links is not None:
        lines.append("Links: red if up, blue if down")
    return "\n".join(lines)


def _artefacts_at(view: View, loci: np.ndarray | slice) -> list[str]:
    names = artefact_of_locus(view.pair, short_labels(view.pair))[loci]
    return list(dict.fromkeys(filter(None, names)))


def locus(view: View, index: int, side: int) -> str:
    pair = view.pair
    region = view.membership[index]
    text = f"{pair.chrom}:{format_span(pair.starts[index], pair.ends[index])}"
    text += f" moved {pair.relocalization[index]:.2f} radii"
    if region:
        text += f", region {region}"
    if artefacts := _artefacts_at(view, np.array([index])):
        return f"{text}, set aside: {artefacts[0]}"
    if view.colour not in (RELOCALIZATION, POSITION, CONDITION):
        text += f", {view.colour} {view.colouring.at(side or view.morph or 0)[index]:.3g}"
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
    text += f": moved {pair.relocalization[loci].mean():.2f} radii"
    if artefacts := _artefacts_at(view, loci):
        text += f" (set aside: {_some(artefacts)})"
    elif view.searched and view.searched.tests_loci:
        text += f" (effect {view.searched.loci['effect'].to_numpy()[loci].mean():.2f})"
    if view.searched and view.region is None:
        touched = [str(number) for number in np.unique(view.membership[loci]) if number]
        text += f", touches region {_some(touched)}" if touched else ", in no region"
    if (
        view.regions
        and view.region
        and (flags := view.regions.table["flags"].iloc[view.region - 1])
    ):
        text += f". Flagged: {flags}"
    genes = genes_at(pair.frame, loci)
    return f"{text}. Genes: {_some(genes)}." if genes else f"{text}."


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    named = ", ".join(names[:_MOST_NAMED])
    return f"{named} and {rest:,} more" if rest > 0 else named
