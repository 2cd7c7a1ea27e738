"""The option ``radial`` of `relocus.compare` and `relocus.study`."""

from collections.abc import Callable, Sequence
from functools import partial

from relocus.core.base.progress import Progress, portion
from relocus.core.model.analysis import Analysis
from relocus.core.model.design import Design
from relocus.core.read.map_file import MapFile
from relocus.core.read.tables import Source


def radial_step(
    design: Design,
    sources: Sequence[str | MapFile],
    exclude: Source | None,
    progress: Progress,
    *,
    is_wanted: bool,
) -> Callable[[Analysis], Analysis]:
    """Measure the radial positions now, so that unsuitable maps are refused before any fit.

    Give what adds them to the finished analysis.
    """
    if not is_wanted:
        return lambda analysis: analysis
    # Only this option waits for the nucleus's code to load.
    from relocus.core.pipeline.radial_changes import radial_positions, with_radial

    positions = radial_positions(design, sources, exclude, portion(progress, 0, 0))
    return partial(with_radial, positions=positions)
