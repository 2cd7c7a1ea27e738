"""The unit in which positions along a chromosome are drawn."""

from relocus.results.pair import Pair


def position_unit(pair: Pair) -> tuple[str, float]:
    """Give the name and size of the unit on a pair's axis. Beads with no positions are counted."""
    return ("beads", 1) if pair.imported and pair.imported.numbered else ("Mb", 1e6)
