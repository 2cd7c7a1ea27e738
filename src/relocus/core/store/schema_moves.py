"""The part of format version 3 that holds the tested moves and their noise."""

from relocus.core.model.moves import Moves
from relocus.core.model.paths import Paths
from relocus.core.store.hdf5 import Tree


def moves_tree(moves: Moves) -> Tree:
    return {"smoothed": moves.smoothed, "draws": moves.draws, "variation": moves.variation}


def moves_of(tree: Tree) -> Moves:
    return Moves(smoothed=tree["smoothed"], draws=tree["draws"], variation=tree["variation"])


def paths_tree(paths: Paths) -> Tree:
    return {
        "moves": paths.moves,
        "covariances": paths.covariances,
        "sample_distances": paths.sample_distances,
    }


def paths_of(tree: Tree) -> Paths:
    return Paths(tree["moves"], tree["covariances"], tree["sample_distances"])
