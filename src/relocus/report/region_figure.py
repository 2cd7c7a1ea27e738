"""One figure of a region, a gene or a range, for a journal."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from relocus.core.features.fish.probes import map_assembly
from relocus.core.settings.keywords import takes_options
from relocus.report.focus import Focus, focus_on
from relocus.report.layout import LARGE, MARGIN, WIDTH, Layout
from relocus.report.region_maps import draw_maps, draw_profile, pyramid_of
from relocus.report.region_structure import draw_structure
from relocus.report.region_tracks import draw_tracks
from relocus.report.style import styled
from relocus.results.fish import Result
from relocus.results.study import Study, one_contrast

_TRACKS_WIDTH = 94  # millimetres, as are the next two
_LEAST_STRUCTURE_HEIGHT = 68
_MOST_STRUCTURE_HEIGHT = 90


@takes_options()
def plot_region(
    result: Result | Study, where: int | str, *, contrast: str | Sequence[str] | None = None
) -> Figure:
    """Draw where a region, a gene or a range went, in one figure that is 180 mm wide.

    It has both maps, their log ratio, the contact profile in each condition, the tracks, the genes
    and the move in 3D, as far as the result holds them. It needs no display.

    Parameters
    ----------
    where
        A region's number, a gene's name, or a range such as ``"chr21:28-29Mb"``.
    contrast
        For a study: the name of one, or its two conditions.

    Returns
    -------
    figure
        Its ``savefig`` keeps text editable in SVG and PDF. Each of its ``axes`` has a label.
    """
    return region_figure(focus_on(one_contrast(result, contrast), where))


def region_figure(focus: Focus) -> Figure:
    # Other threads may draw while the maps are balanced.
    pyramid = pyramid_of(focus.pair.contacts) if focus.pair.contacts else None
    with styled():
        layout = Layout()
        top = layout.paragraph(_title(focus), 0.5, LARGE, weight="bold")
        top = layout.paragraph(focus.sentence, top + 0.5) + 1.5
        if pyramid:
            top = draw_maps(layout, focus, pyramid, top)
            top = draw_profile(layout, focus, pyramid, top)
        bottom = draw_tracks(layout, focus, top, _TRACKS_WIDTH, _LEAST_STRUCTURE_HEIGHT)
        left = MARGIN + _TRACKS_WIDTH + 5
        height = min(bottom - top, _MOST_STRUCTURE_HEIGHT)
        draw_structure(layout, focus, left, top, WIDTH - left - 1, height)
        return layout.finished(bottom + 0.5)


def _title(focus: Focus) -> str:
    pair = focus.pair
    place = f"{focus.name}, {focus.place}" if focus.name else focus.place
    assembly = map_assembly(pair.frame.bins)
    return f"{place}{f', {assembly}' if assembly else ''}: {pair.labels[0]} to {pair.labels[1]}"
