"""The colours of the viewer, the figures and the report.

They differ along the blue-orange axis, which every common colour vision keeps, and none is near
black or white, so they read on dark and light backgrounds.
"""

import numpy as np

from relocus.core.model.categories import Categories

BATCHES = ("#3d8fd1", "#e69f00", "#20a37c", "#cc79a7", "#d55e00", "#8fd0f5", "#9b7fe0", "#b5ad3c")
SIDES = ("#56b4e9", "#e58fc4")  # conditions A and B
RISING = ("#4a6a94", "#a9bfd1", "#f7e08c", "#f4983c", "#e0342c")
SIGNED = ("#2f6fc0", "#92b8dd", "#dcdad5", "#f0a078", "#d2302a")
ALONG = ("#5a52b8", "#4790cf", "#52bfae", "#a3d25f", "#f7d428")  # lighter along the chromosome
HEAT = ("#f6f1e4", "#f7cf7a", "#ee8434", "#c22d26", "#5c1220")  # for contact maps
CURVE = "#5b88cf"  # for a track that belongs to neither condition
CALLING = "#d2302a"  # for the effect from which a locus is called
REGION = "#e8663a"
WEAK_REGION = "#f2b9a3"  # for those that are not among the strongest
ARTEFACT = "#20a37c"
PEAK = "#9b7fe0"
TRACE = "#3fb984"
# On paper the conditions differ in lightness too, for any colour vision and for grey print.
PRINTED_SIDES = ("#14609f", "#ea8bbd")
FOCUS = "#efece4"  # behind the loci that a figure is about, on paper
MASKED = "#e4e4e4"  # in a map, on paper
GHOST = "#cfd6dd"  # for the other condition's chain, on paper
ACTIVE_CHAIN = "#e3b04b"  # the compartments on a chain, beside the colours of the conditions
INACTIVE_CHAIN = "#6f7a86"
QUIET = "#a3abb5"  # for a chain where nothing moved
NEUTRAL = "#8a939e"
UNKNOWN = "#55595e"
# Neighbours in the list differ in hue and in lightness, and none is so strong that it stands out.
_CHROMOSOMES = (
    *("#4e8fd6", "#f2a541", "#3fb39d", "#e5626b", "#9a7fd9", "#b5cc5c", "#ef8fb4", "#62c3e3"),
    *("#e9774a", "#5fae6b", "#c667b0", "#f2d264", "#5f6fc9", "#8fd6b8", "#c94f6d", "#d9a877"),
    *("#2f97ad", "#c3a6ec", "#ee5340", "#8fb4ee", "#c9962f", "#f5b3a0", "#86a84a", "#8c5fb0"),
)


def shades(ramp: tuple[str, ...], count: int) -> tuple[str, ...]:
    """Give ``count`` colours at even steps along a ``ramp``."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in ramp])
    places = np.linspace(0, len(ramp) - 1, count)
    channels = np.array([np.interp(places, range(len(ramp)), channel) for channel in stops.T])
    return tuple("#" + bytes(shade).hex() for shade in channels.T.round().astype(int).tolist())


def category_colours(categories: Categories) -> tuple[str, ...]:
    """Give a colour for each label: the file's own, or else the batches' and then darker ones."""
    shades = [
        "#" + "".join(f"{round(part * brightness):02x}" for part in bytes.fromhex(colour[1:]))
        for brightness in (1, 0.6, 0.8, 0.45)
        for colour in BATCHES
    ]
    return categories.colours or tuple(shades[: len(categories.labels)])


def chromosome_colours(count: int) -> tuple[str, ...]:
    """Give each chromosome a colour. Beyond two dozen, they come round again."""
    return tuple(_CHROMOSOMES[k % len(_CHROMOSOMES)] for k in range(count))
