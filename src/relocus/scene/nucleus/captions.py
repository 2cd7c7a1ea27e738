"""Word the captions of a nucleus."""

from typing import TYPE_CHECKING

import numpy as np

from relocus.core.base.genome import listed
from relocus.core.base.words import counted
from relocus.report.palette import UNKNOWN
from relocus.scene.colouring import DIRECTION
from relocus.scene.nucleus import sites
from relocus.scene.nucleus.colouring import CHANGE, CHROMOSOME, RADIUS
from relocus.scene.nucleus.drawing import LEADING
from relocus.scene.overlays import Legend

if TYPE_CHECKING:
    from relocus.scene.nucleus.view import NucleusView

_MOST_KEYS = 8


def legend(view: NucleusView) -> Legend:
    names = [view.result.conditions[k] for k in view.panels]
    title = f"{names[0]} (left) and {names[1]} (right)" if names[1:] else names[0]
    if view.chromosomes:
        title += f": {listed(view.chromosomes, 4)}"
    fit = f"fit {view.arrangement} of {len(view.result.fits)}"
    notes = f"One of many arrangements ({fit}). Homologues are not told apart."
    if view.test and view.style == "moves":
        count = len(view.test.regions)
        notes += f" {view.contrast}: {counted(count, 'region')}"
        notes += f", with arrows on the {LEADING} largest moves." if count > LEADING else "."
    colouring = view.colouring(view.panels[0])
    heading, keys = colouring.caption, colouring.keys
    if view.colour in (CHANGE, DIRECTION):
        heading = f"{view.contrast}: {heading}"
    if np.isnan(colouring.values).any():
        keys = (*keys, ("not tested" if view.colour in (CHANGE, DIRECTION) else "none", UNKNOWN))
    if view.colour == CHROMOSOME:
        keys = tuple(key for key in keys if key[0] in view.chromosomes)
        if not 0 < len(keys) <= _MOST_KEYS:  # the names are on the chromosomes themselves
            heading, keys = "a colour for each chromosome", ()
    return Legend(title, notes, heading, keys)


def locus(view: NucleusView, index: int, condition: int) -> str:
    result = view.result
    text = sites.span_of(result, np.array([index]))
    text += f", at a radius of {result.radial[condition, index]:.2f}"
    if view.test and (region := view.test.loci["region"].iloc[index]):
        text += f", region {region}"
    if view.colour not in (CHROMOSOME, RADIUS):
        text += f", {view.colour}: {view.colouring(condition).word(index, 0)}"
    return text


def advice(view: NucleusView) -> str:
    if view.selection:
        return sites.described(view.result, view.contrast, view.selection)
    if view.test is None:
        return "Click a territory or a track to select a locus, or type a chromosome."
    if view.test.regions.empty:
        return f"{view.contrast}: no region moved inward or outward. That is a normal result."
    return "Press N to visit each region. Double-click a chromosome to compare it in detail."
