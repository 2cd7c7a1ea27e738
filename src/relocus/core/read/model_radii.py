"""The distance from the centre of each bead of a whole-genome model, such as Dip-C's."""

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.read.bead_bins import position_column
from relocus.core.read.beads import read_beads
from relocus.core.read.kinds import is_structure
from relocus.core.read.missing_codes import XYZ
from relocus.core.read.tables import Source


def is_model(source: Source) -> bool:
    """Tell a 3D model from a track."""
    if isinstance(source, pd.DataFrame):
        return set(XYZ) <= {str(name).lower() for name in source}
    return "::" not in str(source) and is_structure(source)


def model_radii(source: Source) -> pd.DataFrame:
    """Read a model of one nucleus as a track of ``chrom position value``, with all homologues."""
    name = "The table" if isinstance(source, pd.DataFrame) else source
    beads = read_beads(source).dropna(subset=XYZ)
    column = position_column(beads)
    if not column or beads["chrom"].nunique() < 2:
        raise InputError(
            f"{name} is no model of a whole nucleus. Give one with several chromosomes and each "
            "bead's position in the genome, such as a .3dg file."
        )
    points = beads[XYZ].to_numpy(float)
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    places = beads[column].to_numpy(np.int64)
    if column != "start":  # a bead's centre may lie beyond the end of its chromosome
        places = (places - int(np.median(np.abs(np.diff(places)))) // 2).clip(min=0)
    return pd.DataFrame({"chrom": beads["chrom"], "position": places + 1, "value": radii})
