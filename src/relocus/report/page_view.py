"""The numbers from which the page draws its 3D view, for any number of conditions."""

from typing import Any

import numpy as np

from relocus.core.base.genome import longest_stretches
from relocus.core.features.genes import genes_at
from relocus.core.model.annotations import Compartments
from relocus.report import palette
from relocus.report.artefacts import set_aside
from relocus.report.chains import arms, smooth_chains
from relocus.report.directions import DIRECTIONS
from relocus.report.effects import LEAST_TOP
from relocus.report.focus import is_catalogue_number
from relocus.report.landmarks import landmarks
from relocus.report.scales import usual_range
from relocus.report.sections import Section
from relocus.report.units import position_unit
from relocus.results.locate import loci_in
from relocus.results.pair import Pair
from relocus.results.whereabouts import direction_of

_SHADES = 24
_MOVING = (palette.QUIET, "#d3c5a0", "#f0ae48", "#ea6a30", "#c9222a")
_SIGNED = (*palette.SIGNED[:2], palette.QUIET, *palette.SIGNED[-2:])

type Colouring = dict[str, Any]


def view_data(section: Section) -> dict[str, Any]:
    """Describe the structures, the arrows between two of them, and each way to colour them."""
    pair = section.pair
    chains = smooth_chains(pair)
    return {
        "conditions": pair.frame.structures.conditions,
        "points": chains.reshape(len(chains), -1).round(3),
        "contrast": [0, len(chains) - 1],
        "arms": [[arm[0], arm[-1]] for arm in arms(pair)],
        "landmarks": landmarks(pair.frame.bins, position_unit(pair)),
        "micrometres": pair.fish.scale[:2].mean() if pair.fish else None,
        "arrows": {number: _arrow(section, loci) for number, loci in section.regions.items()},
        "colourings": colourings(section),
    }


def _arrow(section: Section, loci: np.ndarray) -> dict[str, Any]:
    """Give the loci of a region's longest stretch, and the gene that leads them."""
    frame = section.frame
    start, end = longest_stretches((span.start, span.end) for span in frame.bins.spans(loci))[0]
    own = np.intersect1d(loci, loci_in(section.pair, start, end))
    genes = genes_at(frame, own) if section.membership[loci[0]] in section.leading else []
    return {"loci": own, "gene": min(genes, key=is_catalogue_number, default="")}


def colourings(section: Section) -> dict[str, Colouring]:
    """Give each colouring by its name in the page's list. The view opens with the first."""
    pair = section.pair
    searched = section.searched
    found = {}
    if searched and searched.tests_loci:
        effect = np.where(section.membership > 0, searched.loci["effect"], 0)
        found["effect"] = _moved(pair, effect, "radii; grey did not move")
    if section.regions:
        noun = "hotspot" if searched and searched.track else "region"
        codes = np.isin(section.membership, section.leading) + (section.membership > 0).astype(int)
        colours = palette.QUIET, palette.WEAK_REGION, palette.REGION
        found[noun] = _labelled(codes, (f"no {noun}", f"weaker {noun}", noun), colours)
        if pair.compartments and len(section.frame.structures.conditions) == 2:
            found["direction"] = _by_direction(section, noun)
    found["relocalization"] = _moved(pair, pair.relocalization, "radii, noise included")
    for name in found:
        found[name] = _with_loci_set_aside(found[name], pair)
    if pair.compartments:
        found["compartment"] = compartment_colouring(pair.compartments)
    found["condition"] = condition_colouring(pair.labels, palette.SIDES, len(pair.starts))
    for name, table in pair.gene_tables.items():
        reach = usual_range(np.abs(table.values))[1]
        found[name] = shaded(table.values, _SIGNED, (-reach, reach), table.titles.get("value", ""))
    for name, each in pair.categories.items():
        colours_of_labels = (palette.QUIET, *palette.category_colours(each))
        found[name] = _labelled(each.codes + 1, ("none", *each.labels), colours_of_labels)
    return found


def _by_direction(section: Section, noun: str) -> Colouring:
    codes = np.full(len(section.membership), len(DIRECTIONS))
    for loci in section.regions.values():
        codes[loci] = list(DIRECTIONS).index(direction_of(section.frame, loci))
    words, colours = zip(*DIRECTIONS.values(), (f"no {noun}", palette.QUIET), strict=True)
    return _labelled(codes, words, colours)


def compartment_colouring(compartments: Compartments) -> Colouring:
    words = ("inactive", "active") if compartments.is_oriented else ("negative", "positive")
    return _labelled(compartments.scores > 0, words, (palette.INACTIVE_CHAIN, palette.ACTIVE_CHAIN))


def condition_colouring(names: tuple[str, ...], colours: tuple[str, ...], n_loci: int) -> Colouring:
    return _labelled(np.arange(len(names))[:, np.newaxis].repeat(n_loci, 1), names, colours)


def _moved(pair: Pair, lengths: np.ndarray, unit: str) -> Colouring:
    return shaded(lengths, _MOVING, (0, lengths[~set_aside(pair)].max(initial=LEAST_TOP)), unit)


def shaded(
    values: np.ndarray, ramp: tuple[str, ...], limits: tuple[float, float], unit: str
) -> Colouring:
    """Colour by a number. Code 0 is for loci that have none."""
    levels = np.interp(values, limits, (1, _SHADES + 1)).round()
    return {
        "colours": [palette.QUIET, *palette.shades(ramp, _SHADES + 1)],
        "codes": np.atleast_2d(np.nan_to_num(levels)).astype(int),
        "scale": {"ramp": ramp, "low": f"{limits[0]:.2g}", "high": f"{limits[1]:.2g} {unit}"},
        "keys": [],
    }


def _labelled(codes: np.ndarray, labels: tuple[str, ...], colours: tuple[str, ...]) -> Colouring:
    """Colour by ``codes``, which have one row, or one for each condition."""
    keys = [[labels[code], colours[code]] for code in np.unique(codes).astype(int)]
    return {"colours": colours, "codes": np.atleast_2d(codes).astype(int), "keys": keys}


def _with_loci_set_aside(colouring: Colouring, pair: Pair) -> Colouring:
    if not (is_aside := set_aside(pair)).any():
        return colouring
    return colouring | {
        "colours": [*colouring["colours"], palette.UNKNOWN],
        "codes": np.where(is_aside, len(colouring["colours"]), colouring["codes"]),
        "keys": [*colouring["keys"], ["set aside", palette.UNKNOWN]],
    }
