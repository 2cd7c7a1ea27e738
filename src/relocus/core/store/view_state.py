"""How a result was last shown. It is saved beside the analysis, and nothing is computed from it."""

from dataclasses import dataclass

import numpy as np

RELOCALIZATION = "relocalization"


@dataclass(frozen=True, eq=False)
class Selection:
    """Sorted ``loci`` of one frame; ``site`` is ("region", 2) or ("peak", 1) if they are one."""

    label: str
    loci: np.ndarray
    site: tuple[str, int] | None = None


@dataclass(frozen=True)
class Camera:
    """The fields of napari's camera that place it, and the canvas's shorter side in pixels."""

    center: tuple[float, ...]
    zoom: float
    angles: tuple[float, ...]
    perspective: float
    canvas: int


@dataclass(frozen=True, eq=False)
class ViewState:
    """The attributes of the same names on the view that `relocus.show` returns.

    ``hidden`` names the layers that the user hid, such as "boxes b".
    Only a study has a ``contrast``.
    """

    colour: str = RELOCALIZATION
    selection: Selection | None = None
    side_by_side: bool = False
    arrows: bool = True
    ghost: bool = True
    tube: bool = True
    morph: float | None = None
    trace: tuple[int, int] | None = None
    hidden: tuple[str, ...] = ()
    camera: Camera | None = None
    contrast: str | None = None


@dataclass(frozen=True, eq=False)
class NucleusState:
    """The attributes of the same names on the view of a nucleus.

    The cut opens toward the unit vector ``facing``.
    """

    condition: str
    contrast: str | None = None
    colour: str = "chromosome"
    style: str = "territories"
    arrangement: int = 1
    chromosomes: tuple[str, ...] = ()
    cut: float = 1.0
    facing: tuple[float, ...] = (0.0, 0.0, 1.0)
    side_by_side: bool = False
    selection: Selection | None = None
    camera: Camera | None = None
