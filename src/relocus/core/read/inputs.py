"""Checking an input file of either kind, map or structure, before any work starts."""

from contextlib import suppress

from relocus.core.base.paths import PathLike
from relocus.core.read.beads import read_beads
from relocus.core.read.kinds import is_structure
from relocus.core.read.maps import open_map
from relocus.core.read.placing import UnplacedError


def check_input(source: PathLike) -> None:
    """Refuse a file that is neither a map nor a structure, or is damaged."""
    with suppress(UnplacedError):
        if is_structure(source):
            read_beads(source)
        else:
            open_map(source)
