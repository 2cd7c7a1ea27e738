"""Reading structures made elsewhere: multiMDS, 3dg, n3d, g3d, cmm, PDB, mmCIF, xyz and tables.

Each gives a row per bead: ``x y z``, its ``chrom``, ``model`` and ``assembly`` ("" if the file
names none), and its ``start`` and ``end``. Where the file has one position, that is a ``start``, a
``centre``, or a ``point`` that may be either. Where it has none, there is a ``number`` from 0.
"""

import pickle
import re
import zlib
from collections.abc import Iterable
from io import BytesIO
from typing import Any, NoReturn
from xml.etree import ElementTree

import gemmi
import msgpack
import numpy as np
import pandas as pd

from relocus.core.base.assemblies import agreed_assembly, measured_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import format_size
from relocus.core.base.paths import PathLike, existing
from relocus.core.base.words import counted
from relocus.core.read.bead_bins import POSITIONS, position_column
from relocus.core.read.cells import Table, whole_number
from relocus.core.read.damage import reporting_damage
from relocus.core.read.intervals import CHROM, END, START
from relocus.core.read.kinds import MAP_SUFFIXES, MOLECULES, coordinate_columns, suffixes
from relocus.core.read.missing_codes import XYZ
from relocus.core.read.tables import Source, read_table
from relocus.core.read.text import read_text

FORMATS = (
    "a multiMDS structure, 3dg, n3d, g3d, cmm, PDB, mmCIF, xyz, or a table of chrom start end x y z"
)
_CENTRE = r"(bin )?(cent(re|er)|mid( ?point)?|middle)( .*)?"
_POINT = r"(pos|position|locus)( \w+\d)?"
_BEAD_ID = r"(?P<chrom>.+?)(?:_(?P<model>[A-Z]))?:(?P<start>\d{1,15})-(?P<end>\d{1,15})"
_USUAL_RESOLUTION = 100_000
_G3D_HEADER = 64_000  # bytes
_COORDINATE = re.compile(r"(?i)[-+]?(\d+\.?\d*|\.\d+|nan|inf)(e[-+]?\d+)?")
_OWN_TITLE = re.compile(r"(.+?) in .*, by Relocus \S+ Residue n is bin n of (\d+) bp")


def read_beads(source: Source, resolution: int = 0) -> pd.DataFrame:
    """Read a structure as a row per bead. ``resolution`` chooses among those of a g3d file."""
    if isinstance(source, pd.DataFrame):
        beads = _from_table(read_table(source.replace([np.inf, -np.inf], np.nan)))
    elif not existing(source).stat().st_size:
        raise InputError(f"{source} is empty.")
    elif set(suffixes(source)) & set(MAP_SUFFIXES):
        raise InputError(f"{source} is a contact map, not a structure. Compare like with like.")
    elif ".g3d" in suffixes(source)[-1:]:
        beads = _from_g3d(source, resolution)
    elif ".cmm" in suffixes(source):
        beads = _from_markers(read_text(source), str(source))
    elif ".n3d" in suffixes(source):
        beads = _from_n3d(read_table(source))
    elif MOLECULES.intersection(suffixes(source)):
        is_cif = "cif" in "".join(suffixes(source))
        beads = _from_molecule(read_text(source), str(source), is_cif=is_cif)
    else:
        table = read_table(source)
        if _has_numbered_header(table):
            table = read_table(source, heading=r"\d")
        beads = _from_table(table)
    return beads.assign(**{name: beads.get(name, "") for name in ("chrom", "model", "assembly")})


def _has_numbered_header(table: Table) -> bool:
    """Tell whether the first row is the header 0, 1, 2 that pandas writes over an array."""
    first = [cell for cell in table.cells.iloc[0] if cell]  # an index has no name
    return not table.header and first == [str(k) for k in range(max(3, len(first)))]


def _from_table(table: Table) -> pd.DataFrame:
    if not (axes := coordinate_columns(table)):
        table.require_no_empty_column()
        raise InputError(f"{table.name} is not a structure. Give {FORMATS}.")
    beads = pd.DataFrame(
        {a: table.numbers(k, "a coordinate") for a, k in zip(XYZ, axes, strict=True)}
    )
    blank = np.column_stack([table.cells[k] == "" for k in axes])
    table.require(~blank[:, 2] | blank[:, 0], "three coordinates (is it cut short?)", axes[2])
    named = {
        "chrom": table.find(CHROM),
        **_position_columns(table),
        "model": table.find("(model|homolog(ue)?|haplotype|category|copy|trace)( id)?"),
    }
    columns = {name: found[0] for name, found in named.items() if found}
    unnamed = columns.keys() <= {"end", "model"} and columns.get("model", axes[0]) >= axes[0]
    if unnamed and axes[0] >= 2:
        names = ("chrom", "point") if axes[0] == 2 else ("chrom", "start", "end")
        columns = {name: k for k, name in enumerate(names)}
        if (last := axes[2] + 1) in table.cells and not table.is_numeric(last):
            columns["model"] = last
    for name, k in columns.items():
        read = table.texts if name in ("chrom", "model") else table.positions
        beads[name] = read(k, f"the {name}")
    if "end" in beads:
        table.require(
            (beads["start"] < beads["end"]).to_numpy(), "an end after the start", columns["end"]
        )
    if "chrom" in beads and "model" not in beads:  # Dip-C's 1(mat)
        beads[["chrom", "model"]] = beads["chrom"].str.extract(r"^(.+?)(?:\((\w+)\))?$").fillna("")
    if not (position := position_column(beads)):
        return _with_bead_numbers(table, beads, number_column=axes[0] - 1)
    if "end" not in beads and _are_consecutive(beads[position].to_numpy()):
        return _with_bead_numbers(table, beads.drop(columns=position), columns[position])
    return beads.assign(assembly=_stated_assembly(table, columns[position]))


def _are_consecutive(values: np.ndarray) -> bool:
    """Tell the numbers of beads, most of which follow one another, from positions."""
    steps = np.diff(np.unique(values))
    return bool(2 * np.count_nonzero(steps == 1) >= len(steps))


def _position_columns(table: Table) -> dict[str, list[int]]:
    """Find the columns that say most about where the beads lie."""
    if (ends := table.find(END)) and (starts := table.find(START, _POINT)):
        return {"start": starts, "end": ends}
    patterns = zip(POSITIONS, (START, _CENTRE, _POINT), strict=True)
    return next(({name: found} for name, each in patterns if (found := table.find(each))), {})


def _stated_assembly(table: Table, position: int) -> str:
    """Name the assembly in a column's name or a comment, or that of hickit's lengths."""
    comments = re.findall(r"(?im)^#.*\b(?:genome|assembly|build).*", table.preamble)
    lengths = re.findall(r"(?m)^#chromosome: (\w+?)[ab]? (\d+)$", table.preamble)
    measured = [measured_assembly(chrom, int(length)) for chrom, length in lengths]
    return agreed_assembly([*table.header[position : position + 1], *comments, *measured])


def _from_n3d(table: Table) -> pd.DataFrame:
    """Read NucDynamics' blocks: ``chrom beads models``, then a position and each model's x y z."""
    is_head = (table.cells.reindex(columns=[3], fill_value="")[3] == "").to_numpy()
    table.require(np.maximum.accumulate(is_head), "a chromosome, its beads and its models", 0)
    heads = table.only(is_head)
    blocks = zip(
        heads.texts(0, "a chromosome"),
        heads.positions(1, "the number of beads"),
        heads.positions(2, "the number of models"),
        strict=True,
    )
    parts = []
    for number, (chrom, count, models) in enumerate(blocks, 1):
        rows = table.only((is_head.cumsum() == number) & ~is_head)
        widths = (rows.cells != "").sum(axis=1)
        if not count or len(widths) != count or (widths != 1 + 3 * models).any():
            raise InputError(
                f"{table.name} does not have the {count:,} beads in {counted(models, 'model')} "
                f"that it announces for {chrom}. Is it cut short?"
            )
        points = rows.positions(0, "a position")
        for model in range(models):
            axes = {a: rows.numbers(k, "a coordinate") for k, a in enumerate(XYZ, 1 + 3 * model)}
            name = str(model + 1) if models > 1 else ""
            parts.append(pd.DataFrame(axes).assign(chrom=chrom, point=points, model=name))
    return pd.concat(parts, ignore_index=True)


def _from_markers(text: str, name: str) -> pd.DataFrame:
    """Read Chimera's markers. Chrom3D's say where they lie, in a beadID like chr1_A:0-200000."""
    with reporting_damage(name, ElementTree.ParseError, KeyError, ValueError):
        sets = list(ElementTree.fromstring(text).iter("marker_set"))
        rows = [
            (str(number), marker.get("beadID", ""), *(float(marker.attrib[a]) for a in XYZ))
            for number, each in enumerate(sets, 1)
            for marker in each.iter("marker")
        ]
    if not rows:
        raise InputError(f"{name} holds no markers, so it is not a structure.")
    markers = pd.DataFrame(rows, columns=["set", "id", *XYZ])
    places = markers["id"].str.extract(f"^{_BEAD_ID}$")
    if places["start"].isna().all():
        models = markers["set"] if len(sets) > 1 else ""
        return markers[XYZ].assign(model=models, number=markers.groupby("set").cumcount())
    places = places.fillna({"model": "", "start": "0", "end": "0"})
    places = places.astype({"start": np.int64, "end": np.int64})
    if len(wrong := markers["id"][places["start"] >= places["end"]]):
        raise InputError(
            f"{name}: expected a beadID like chr1:0-200000; got {wrong.iloc[0][:40]!r}."
        )
    return markers[XYZ].join(places)


def _with_bead_numbers(table: Table, beads: pd.DataFrame, number_column: int) -> pd.DataFrame:
    """Number or place the beads of a multiMDS structure or an xyz file.

    An xyz file may lack both its count of beads and its first column.
    """
    lines = [line.strip() for line in table.preamble.splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    stated = [whole_number(line) for line in lines]
    if number_column < 0 or not table.is_numeric(number_column):
        if stated and stated[0] not in (None, len(beads)):
            raise InputError(
                f"{table.name} announces {stated[0]:,} beads but has {len(beads):,}. "
                "Is it cut short, or several frames? Save one whole frame."
            )
        return beads.assign(number=np.arange(len(beads)))
    numbers = table.positions(number_column, "the bead's number")
    # multiMDS writes three lines above the beads: chromosome, resolution and first position.
    for k in reversed(range(len(lines) - 2)):
        size = stated[k + 1]
        first = stated[k + 2]
        if size and first is not None:
            # Otherwise nothing tells beads that were renumbered from rows that were deleted.
            if numbers.min():
                raise InputError(
                    f"{table.name} numbers its beads from {numbers.min():,}, and multiMDS from 0, "
                    "so their positions are unknown. Give a table of chrom start end x y z."
                )
            starts = first + size * numbers
            return beads.assign(chrom=lines[k], start=starts, end=starts + size)
    if not _are_consecutive(numbers):
        return beads.assign(point=numbers)
    return beads.assign(number=numbers - min(1, numbers.min()))


def _from_molecule(text: str, name: str, *, is_cif: bool) -> pd.DataFrame:
    """Read a bead for each atom of a PDB or mmCIF text.

    Relocus's own mmCIF has a chain for each run of bins, in one model.
    """
    with reporting_damage(name, ValueError, RuntimeError, IndexError):
        if is_cif:
            structure = gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])
        else:
            structure = gemmi.read_pdb_string(text)
            _require_pdb_columns(text, name)
    rows = [
        (model.num, at.chain.name, at.residue.seqid.num, at.atom.serial, *at.atom.pos.tolist())
        for model in structure
        for at in model.all()
    ]
    if not rows:
        raise InputError(f"{name} holds no atoms, so it is not a structure.")
    atoms = pd.DataFrame(rows, columns=["model", "chain", "residue", "serial", *XYZ])
    if own := _OWN_TITLE.match(dict(structure.info).get("_struct.title", "")):
        chrom = own[1].encode().decode("unicode_escape")
        size = int(own[2])
        starts = (atoms["residue"] - 1) * size
        return atoms[XYZ].assign(chrom=chrom, start=starts, end=starts + size)
    parts = [atoms[key].astype(str) for key in ("model", "chain") if atoms[key].nunique() > 1]
    if len(parts) == 2:
        atoms["model"] = parts[0] + "/" + parts[1]
    else:
        atoms["model"] = parts[0] if parts else ""
    if atoms["residue"].isna().any() or atoms.duplicated(["model", "residue"]).any():
        atoms = atoms.sort_values("serial", kind="stable")  # residues mean nothing here
        atoms["residue"] = atoms.groupby("model").cumcount()
    first = atoms.groupby("model")["residue"].transform("min").clip(upper=1)
    return atoms[[*XYZ, "model"]].assign(number=atoms["residue"] - first)


def _require_pdb_columns(text: str, name: str) -> None:
    """Refuse a coordinate that has slipped out of its columns: gemmi would read part of it."""
    for number, line in enumerate(text.splitlines(), 1):
        fields = (line[at : at + 8].strip() for at in (30, 38, 46))
        if line.startswith(("ATOM", "HETATM")) and not all(map(_COORDINATE.fullmatch, fields)):
            raise InputError(
                f"{name}, line {number}: expected x, y and z in columns 31 to 54, eight each; got "
                f"{line[30:54]!r}. Are they too large for PDB? Save them as xyz or mmCIF."
            )


class _PlainData(pickle.Unpickler):
    """This unpickler reads version 1 of g3d. It finds no class or function, so runs no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def _nearest_to_usual(resolutions: Iterable[int]) -> int:
    return min(resolutions, key=lambda size: abs(np.log(size / _USUAL_RESOLUTION)))


def _from_g3d(source: PathLike, resolution: int) -> pd.DataFrame:
    # Damaged bytes can fail in either decoder in any way.
    with reporting_damage(source, Exception), existing(source).open("rb") as file:
        start = file.read(_G3D_HEADER)
        pickled = start[0] == pickle.PROTO[0]

        def unpacked(data: bytes) -> Any:
            if pickled:
                return _PlainData(BytesIO(data)).load()
            return msgpack.Unpacker(BytesIO(data), strict_map_key=False, max_buffer_size=0).unpack()

        def block(place: dict) -> Any:
            file.seek(place["offset"])
            return unpacked(zlib.decompress(file.read(place["size"])))

        header = unpacked(start)
        offsets = header["offsets"]
        assembly = str(header.get("genome") or "").strip()
        if pickled:  # a PDB text for each chromosome
            return pd.concat(
                _from_molecule(block(place), str(source), is_cif=False).assign(chrom=chrom)
                for chrom, place in offsets.items()
            ).assign(assembly=assembly)
        stored = {int(size): place for size, place in offsets.items()}
        size = resolution or _nearest_to_usual(stored)
        if size not in stored:
            held = ", ".join(map(format_size, sorted(stored)))
            raise InputError(f"{source} has nothing at {format_size(size)}. It has {held}.")
        beads = pd.concat(
            pd.DataFrame({key: arrays[key] for key in ("start", *XYZ)}).assign(
                chrom=chrom, model=category
            )
            for category, chromosomes in block(stored[size]).items()
            for chrom, arrays in chromosomes.items()
        ).astype({"start": np.int64} | dict.fromkeys(XYZ, float))
        return beads.assign(end=beads["start"] + size, assembly=assembly)
