"""Check a change to the view of a nucleus, and say what else goes with it."""

from dataclasses import fields
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.genome import find_chromosome, listed
from relocus.core.store.view_state import NucleusState, Selection
from relocus.scene.colouring import DIRECTION
from relocus.scene.nucleus import sites
from relocus.scene.nucleus.colouring import CHROMOSOME

if TYPE_CHECKING:
    from relocus.scene.nucleus.view import NucleusView


def implied(view: NucleusView, attributes: dict[str, Any]) -> dict[str, Any]:
    """Give what else changes with ``attributes``, unless they say otherwise."""
    others: dict[str, Any] = {}
    if "condition" in attributes:
        others["side_by_side"] = False
    if attributes.get("contrast", view.contrast) != view.contrast and view.region:
        others |= {"selection": None, "chromosomes": ()}  # each contrast numbers its own
    if (style := attributes.get("style", view.style)) != view.style:
        if style == "moves" and view.colour == CHROMOSOME:
            others["colour"] = DIRECTION
        elif view.style == "moves" and view.colour == DIRECTION:
            others["colour"] = CHROMOSOME
    return others


def checked(view: NucleusView, attributes: dict[str, Any]) -> dict[str, Any]:
    """Refuse what cannot be shown, and give names and directions in the form that is kept."""
    known = [field.name for field in fields(NucleusState) if field.name != "camera"]
    result = view.result
    choices = {
        "condition": result.conditions,
        "contrast": result.contrasts or (None,),
        "colour": view.colourings,
        "style": view.styles,
        "arrangement": range(1, len(result.fits) + 1),
        "side_by_side": (False, True) if result.contrasts else (False,),
    }
    for name, value in attributes.items():
        if name not in known:
            raise InputError(f"A nucleus's view has no {name}. Choose from {listed(known)}.")
        if value not in choices.get(name, [value]):
            allowed = listed(map(repr, choices[name]))
            raise InputError(f"{name} cannot be {value!r} here. Choose from {allowed}.")
    if not isinstance(attributes.get("selection"), Selection | None):
        raise InputError("To select a chromosome or a range, use view.select(text).")
    if not (isinstance(cut := attributes.get("cut", 1), Real) and 0 <= float(cut) <= 2):
        raise InputError(f"cut goes from 0 for none to 2, with the centre at 1; got {cut!r}.")
    if "facing" in attributes:
        way = np.ravel(attributes["facing"])
        if way.shape != (3,) or way.dtype.kind not in "if" or not np.linalg.norm(way) > 0:
            raise InputError("facing is a direction: three numbers that are not all 0.")
        attributes = attributes | {"facing": tuple((way / np.linalg.norm(way)).tolist())}
    if "chromosomes" not in attributes:
        return attributes
    given = attributes["chromosomes"] or ()
    names = sites.names_of(result)
    given = [given] if isinstance(given, str | int) else given
    found = (find_chromosome(str(each), names, "this nucleus") for each in given)
    return attributes | {"chromosomes": tuple(dict.fromkeys(found))}
