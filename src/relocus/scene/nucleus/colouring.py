"""List what a nucleus can be coloured by, and give each colouring its values and scale."""

import numpy as np

from relocus.core.model.nucleus import RadialTest
from relocus.report import palette
from relocus.report.scales import usual_range
from relocus.results.nucleus import Nucleus
from relocus.scene.colouring import DIRECTION, QUIET, Colouring, categorical

CHROMOSOME = "chromosome"
RADIUS = "radius"
CHANGE = "radial change"
COMPARTMENT = "compartment"
EIGENVECTOR = "trans eigenvector"
INWARD = "#4aa3f5"
OUTWARD = "#f5583f"
_CENTRE_TO_EDGE = ("#fff0a8", "#f9b04a", "#e8636a", "#9159b8", "#4468c4")
_B_TO_A = ("#3f6fd0", "#86a9e6", "#e3ddd0", "#f7c65a", "#f0932b")
_OWN = CHROMOSOME, RADIUS, CHANGE, DIRECTION, COMPARTMENT, EIGENVECTOR
_CHANGES = 0.1, 0.2, 0.4  # at the scale's ends; noise alone must take no strong colour


def track_colouring(name: str) -> str:
    """Name the colouring of a track, apart from those that every nucleus has."""
    return f"{name} (track)" if name in _OWN else name


def colourings(result: Nucleus) -> list[str]:
    tested = [CHANGE, DIRECTION] if result.contrasts else []
    eigenvector = COMPARTMENT if result.has_lamina else EIGENVECTOR
    return [CHROMOSOME, RADIUS, *tested, eigenvector, *map(track_colouring, result.tracks)]


def colouring(result: Nucleus, name: str, condition: int, test: RadialTest | None) -> Colouring:
    """Make the colouring of one condition. All conditions have the same scale."""
    if name == CHROMOSOME:
        names = [region.chrom for region in result.bins.regions]
        colours = dict(zip(names, palette.chromosome_colours(len(names)), strict=True))
        return categorical(result.bins.region_ids[np.newaxis].astype(float), colours, name)
    if name == RADIUS:
        limits = min(0.8, np.floor(10 * usual_range(result.radial)[0]) / 10), 1
        return Colouring(result.radial[[condition]], limits, _CENTRE_TO_EDGE, "radial position")
    if name in (COMPARTMENT, EIGENVECTOR):
        caption = "compartment, from B to A" if name == COMPARTMENT else name
        return Colouring(result.eigenvector[[condition]], (-1.5, 1.5), _B_TO_A, caption)
    if test and name in (CHANGE, DIRECTION):
        return _of_moves(test, name)
    values = next(each for own, each in result.tracks.items() if track_colouring(own) == name)
    low, high = usual_range(values)
    if low < 0 < high:
        top = float(f"{max(-low, high):.1g}")
        return Colouring(values[np.newaxis], (-top, top), palette.SIGNED, name)
    return Colouring(values[np.newaxis], (low, high), palette.RISING, name)


def _of_moves(test: RadialTest, name: str) -> Colouring:
    """Colour by the change. A locus that was set aside has none."""
    effect = test.loci["effect"].where(test.loci["tested"]).to_numpy()[np.newaxis]
    if name == CHANGE:
        usual = np.abs(usual_range(effect)).max()
        top = next((each for each in _CHANGES if usual <= 1.25 * each), 1)
        return Colouring(effect, (-top, top), palette.SIGNED, "change, inward to outward")
    codes = np.where(test.loci["region"] > 0, effect > 0, 2) + 0 * effect
    return categorical(
        codes, {"inward": INWARD, "outward": OUTWARD, "no move found": QUIET}, "move"
    )
