"""Write a pair's structures as files for other programs: mmCIF, Spacewalk and multiMDS."""

from collections.abc import Sequence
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
from relocus.core.model.structures import Structures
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
    points, moved = pair.coordinates[[side]], pair.relocalization[np.newaxis]
    return _mmcif(pair, "ab"[side], pair.labels[side], points, moved, "the relocalization")


def mmcif_of_all(pair: Pair, structures: Structures) -> str:
    """Format mmCIF with a model for each condition of a study, of which ``pair`` has two."""
    points = structures.coordinates
    models = ", ".join(f"{name} (model {k})" for k, name in enumerate(structures.conditions, 1))
    moved = np.linalg.norm(points - points[0], axis=2)
    return _mmcif(pair, "study", models, points, moved, "the distance from model 1")


def _mmcif(
    pair: Pair, name: str, about: str, points: np.ndarray, moved: np.ndarray, b_factor: str
) -> str:
    scale = angstroms_per_radius(pair.coordinates)
    names = ("".join(name) for n in count(1) for name in product(ascii_uppercase, repeat=n))
    runs = list(zip(names, pair.runs(), strict=False))
    models = [
        [BeadChain(letters, pair.bins[run] + 1, places[run], lengths[run]) for letters, run in runs]
        for places, lengths in zip(points * scale, moved, strict=True)
    ]
    title = (
        f"{pair.chrom} in {about}, by Relocus {version('relocus')}. Residue n is bin n "
        f"of {pair.resolution} bp. A radius of gyration is {scale:g} angstroms. The B factor is "
        f"{b_factor}, in radii."
    )
    return beads_as_mmcif(name, title, models)


def beads_as_mmcif(name: str, title: str, models: Sequence[Sequence[BeadChain]]) -> str:
    """Format ``models`` that all have the same chains."""
    structure = gemmi.Structure()
    for k, chains in enumerate(models, 1):
        model = gemmi.Model(k)
        for beads in chains:
            chain = gemmi.Chain(beads.name)
            for place, bead in enumerate(zip(*beads[1:], strict=True), 1):
                chain.add_residue(_bead(beads.name, place, *bead))
            model.add_chain(chain)
        structure.add_model(model)
    for k, beads in enumerate(models[0], 1):
        entity = gemmi.Entity(str(k))
        entity.entity_type = gemmi.EntityType.Polymer
        entity.polymer_type = gemmi.PolymerType.PeptideL
        entity.subchains = [beads.name]
        entity.full_sequence = ["ALA"] * len(beads.numbers)
        structure.entities.append(entity)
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


def spacewalk(pair: Pair, structures: Structures) -> bytes:
    """Make a Spacewalk file of one ensemble, with a trace for each condition. Gaps are NaN."""
    grid = _grid(pair)
    # Where loci differ in size, most places on the grid lie inside the locus before them.
    grid = grid[grid["is_placed"] | (grid["start"] >= grid["end"].cummax().shift())]
    regions = np.column_stack([[pair.chrom] * len(grid), grid[["start", "end"]].astype(str)])
    conditions = structures.conditions
    sides = "ab" if len(conditions) == 2 else range(len(conditions))
    image = BytesIO()
    with h5py.File(image, "w", libver="earliest") as file:  # all that its reader knows
        file.create_group("Header").attrs.update(
            format="sw1",
            name="relocus",
            genome=map_assembly(pair.frame.bins) or "unknown",
            point_type="single_point",
            **{f"label_{side}": name for side, name in zip(sides, conditions, strict=True)},
        )
        ensemble = file.create_group("relocus")
        ensemble.create_dataset("genomic_position/regions", data=regions, dtype=h5py.string_dtype())
        for k, points in enumerate(structures.coordinates * _SPACEWALK_RADIUS):
            ensemble[f"spatial_position/t_{k}"] = pair.spread(points)[grid.index]
    return image.getvalue()


def multimds_structure(pair: Pair, points: np.ndarray) -> str:
    rows = pd.DataFrame(pair.spread(points)).to_csv(
        sep="\t", header=False, na_rep="nan", float_format="%.8g", lineterminator="\n"
    )
    return f"{one_word(pair.chrom)}\n{pair.resolution}\n{pair.starts[0]}\n{rows}"


def _grid(pair: Pair) -> pd.DataFrame:
    """Tabulate every bin from the first locus to the last, masked or not."""
    grid = pd.DataFrame({"is_placed": np.isfinite(pair.spread(pair.starts))})
    starts = pair.starts[0] + pair.resolution * np.arange(len(grid))
    ends = starts + pair.resolution
    placed = pair.bins - pair.bins[0]
    starts[placed] = pair.starts
    ends[placed] = pair.ends
    return grid.assign(start=starts, end=ends)
