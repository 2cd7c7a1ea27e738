"""The settings of a whole nucleus."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from relocus.core.settings.comparison import Reconstruction, Search
from relocus.core.settings.options import Settings, setting


def _as_in(group: type[Settings], name: str) -> Any:
    """Take over a setting of a comparison, with its default and its help."""
    field = next(each for each in fields(group) if each.name == name)
    return setting(field.default, **field.metadata)


@dataclass(frozen=True)
class Positioning(Settings):
    """These settings say how a nucleus is built, and how radial moves are called."""

    fits: int = setting(
        5,
        "Fits",
        "How many arrangements are fitted and kept, each from its own random start.",
        (2, 100),
    )
    min_coverage: float = _as_in(Reconstruction, "min_coverage")
    artefacts: bool = _as_in(Reconstruction, "artefacts")
    max_q: float = _as_in(Search, "max_q")
    culture_variation: float | Literal["auto"] = setting(
        "auto",
        "Culture variation",
        "How far a locus's radial position differs between two cultures of the same cells: the sd, "
        "in nuclear radii. auto takes that of real libraries, or less if the maps are closer than "
        "that at most loci. Replicates can raise either.",
        (0, 1),
    )
    min_effect: float = setting(
        0.0,
        "Least effect (nuclear radii)",
        "Keep only the regions that moved at least this far inward or outward.",
        (0, 1),
    )
