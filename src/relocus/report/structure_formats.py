"""Write a pair's structures as files for other programs: mmCIF, Spacewalk and multiMDS."""

from collections.abc import Iterable
from importlib.metadata import version
from io import BytesIO
from itertools import count, product
from string import ascii_uppercase
from typing import NamedTuple

import gemmi
import h5py
import numpy as np
import pandas as pd

from relocus.core.features.fish.probes import map_assembly
from relocus.report.browser_tracks import one_word
from relocus.results.pair import Pair

# Molecular viewers size beads, and join them or not, as they would a protein's alpha carbons.
_STEP = 3.8  # ångströms
_SPACEWALK_RADIUS = 1000  # its samples are traces in nanometres


class BeadChain(NamedTuple):
    """A chain of beads: each one's residue number, its place in ångströms, and its B factor."""

    name: str
    numbers: np.ndarray
    points: np.ndarray
    values: np.ndarray


def angstroms_per_radius(coordinates: np.ndarray) -> float:
    """Find one scale for (K, n, 3) structures, at which the median step is that of a protein."""
    steps = np.linalg.norm(np.diff(coordinates, axis=1), axis=2)
    return float(f"{_STEP / np.median(steps[steps > 0]):.3g}")


def mmcif(pair: Pair, side: int) -> str:
    """Format mmCIF: a residue per locus, numbered by bin from 1, and a chain per unbroken run."""
    scale = angstroms_per_radius(pair.coordinates)
    points, moved = scale * pair.coordinates[side], pair.relocalization
    names = ("".join(name) for n in count(1) for name in product(ascii_uppercase, repeat=n))
    chains = [
        BeadChain(name, pair.bins[run] + 1, points[run], moved[run])
        for name, run in zip(names, pair.runs(), strict=False)
    ]
    title = (
        f"{pair.chrom} in {pair.labels[side]}, by Relocus {version('relocus')}. Residue n is bin n "
        f"of {pair.resolution} bp. A radius of gyration is {scale:g} angstroms. The B factor is "
        "the relocalization, in radii."
    )
    return beads_as_mmcif("ab"[side], title, chains)


def beads_as_mmcif(name: str, title: str, chains: Iterable[BeadChain]) -> str:
    structure = gemmi.Structure()
    model = gemmi.Model(1)
    for beads in chains:
        chain = gemmi.Chain(beads.name)
        for k, bead in enumerate(zip(beads.numbers, beads.points, beads.values, strict=True), 1):
            chain.add_residue(_bead(beads.name, k, *bead))
        model.add_chain(chain)
        entity = gemmi.Entity(str(len(model)))
        entity.entity_type = gemmi.EntityType.Polymer
        entity.polymer_type = gemmi.PolymerType.PeptideL
        entity.subchains = [beads.name]
        entity.full_sequence = ["ALA"] * len(beads.numbers)
        structure.entities.append(entity)
    structure.add_model(model)
    structure.name = name
    structure.info["_struct.title"] = title.encode("unicode_escape").decode()  # CIF is ASCII
    # No cell or symmetry: a viewer would take the structure for a crystal's.
    document = structure.make_mmcif_document(
        gemmi.MmcifOutputGroups(True, cell=False, symmetry=False)
    )
    document[0].set_mmcif_category("_chem_comp.", {"id": ["ALA"], "type": ["L-peptide linking"]})
    # Viewers draw a chain through unbonded alpha carbons. Told of no bond at all, PyMOL would guess
    # some between loci that only touch.
    bond = {"comp_id": ["ALA"], "atom_id_1": ["N"], "atom_id_2": ["CA"], "value_order": ["sing"]}
    document[0].set_mmcif_category("_chem_comp_bond.", bond)
    return document.as_string()


def _bead(chain: str, place: int, number: int, point: np.ndarray, moved: float) -> gemmi.Residue:
    atom = gemmi.Atom()
    residue = gemmi.Residue()
    atom.name = "CA"
    atom.element = gemmi.Element("C")
    atom.occ = 1
    atom.pos = gemmi.Position(*point.round(3))
    atom.b_iso = moved
    residue.name = "ALA"
    residue.seqid = gemmi.SeqId(int(number), " ")
    residue.het_flag = "A"
    residue.subchain = chain
    residue.label_seq = place
    residue.entity_type = gemmi.EntityType.Polymer
    residue.add_atom(atom)
    return residue


def spacewalk(pair: Pair) -> bytes:
    """Make a Spacewalk file of one ensemble: trace 0 is A and trace 1 is B. Masked bins are NaN."""
    grid = _grid(pair)
    # Where loci differ in size, most places on the grid lie inside the locus before them.
    grid = grid[grid["x_a"].notna() | (grid["start"] >= grid["end"].cummax().shift())]
    regions = np.column_stack([[pair.chrom] * len(grid), grid[["start", "end"]].astype(str)])
    image = BytesIO()
    with h5py.File(image, "w", libver="earliest") as file:  # all that its reader knows
        file.create_group("Header").attrs.update(
            format="sw1",
            name="relocus",
            genome=map_assembly(pair.frame.bins) or "unknown",
            point_type="single_point",
            label_a=pair.labels[0],
            label_b=pair.labels[1],
        )
        ensemble = file.create_group("relocus")
        ensemble.create_dataset("genomic_position/regions", data=regions, dtype=h5py.string_dtype())
        for side in 0, 1:
            ensemble[f"spatial_position/t_{side}"] = _points(grid, side) * _SPACEWALK_RADIUS
    return image.getvalue()


def multimds_structure(pair: Pair, side: int) -> str:
    rows = _points(_grid(pair), side).to_csv(
        sep="\t", header=False, na_rep="nan", float_format="%.8g", lineterminator="\n"
    )
    return f"{one_word(pair.chrom)}\n{pair.resolution}\n{pair.starts[0]}\n{rows}"


def _grid(pair: Pair) -> pd.DataFrame:
    """Tabulate the coordinates of every bin from the first locus to the last, masked or not."""
    grid = pd.DataFrame(pair.spread(np.hstack([*pair.coordinates])), columns=pair.loci.columns[3:9])
    starts = pair.starts[0] + pair.resolution * np.arange(len(grid))
    ends = starts + pair.resolution
    placed = pair.bins - pair.bins[0]
    starts[placed] = pair.starts
    ends[placed] = pair.ends
    return grid.assign(start=starts, end=ends)


def _points(grid: pd.DataFrame, side: int) -> pd.DataFrame:
    return grid.iloc[:, 3 * side : 3 * side + 3]
