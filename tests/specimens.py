"""Maps and structures written as other programs write them, and files with faults."""

import gzip
import pickle
import zlib
from pathlib import Path

import cooler
import h5py
import msgpack
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

SIZE = 100_000


def write(path, rows, separator="\t", head=""):
    text = head + "".join(separator.join(map(str, row)) + "\n" for row in rows)
    path.write_bytes(gzip.compress(text.encode(), 1) if path.suffix == ".gz" else text.encode())
    return path


def cells(matrix, part=np.triu):
    i, j = np.nonzero(part(matrix))
    return list(zip(i.tolist(), j.tolist(), matrix[i, j].tolist(), strict=True))


def cool(folder, matrix, size=SIZE, name="map.cool", chrom="chrS", short=0):
    pixels = pd.DataFrame(cells(matrix), columns=["bin1_id", "bin2_id", "count"])
    bins = cooler.binnify(pd.Series({chrom: len(matrix) * size - short}), size)
    cooler.create_cooler(str(folder / name), bins, pixels, dtypes={"count": matrix.dtype})
    return folder / name


def hicpro(folder, matrix, size=SIZE, first_id=1, first_start=0, part=np.triu, end=".matrix"):
    """After three bins of another chromosome, with a contact between the two."""
    places = [("chr9", k) for k in range(3)] + [("chrS", k) for k in range(len(matrix))]
    bins = [
        (c, k * size + first_start, (k + 1) * size, n) for n, (c, k) in enumerate(places, first_id)
    ]
    write(folder / "map_abs.bed", bins)
    rows = [(0, 1, 7), (1, 5, 9)] + [(i + 3, j + 3, v) for i, j, v in cells(matrix, part)]
    return write(folder / f"map{end}", [(i + first_id, j + first_id, v) for i, j, v in rows])


def dump(folder, matrix, size=SIZE, name="map.RAWobserved", part=np.triu):
    return write(folder / name, [(i * size, j * size, float(v)) for i, j, v in cells(matrix, part)])


def multimds(folder, matrix, size=SIZE, name="map.bed", chrom="chrS"):
    rows = [
        (chrom, i * size, (i + 1) * size, chrom, j * size, (j + 1) * size, v)
        for i, j, v in cells(matrix)
    ]
    return write(folder / name, [*rows, ("chr9", 0, size, chrom, 0, size, 5)])


def dense(folder, matrix, size=SIZE, name="map.txt", separator=" "):
    return write(folder / name, matrix.tolist(), separator)


def labelled(folder, matrix, size=SIZE, label="chrS:{0}-{1}", **options):
    names = [label.format(k * size, (k + 1) * size, k) for k in range(len(matrix))]
    pd.DataFrame(matrix, names, names).to_csv(folder / "map.csv", **options)
    return folder / "map.csv"


def topdom(folder, matrix, size=SIZE):
    rows = [("S", k * size, (k + 1) * size, *row) for k, row in enumerate(matrix.tolist())]
    return write(folder / "map.tsv", rows)


def homer(folder, matrix, size=SIZE):
    names = [f"chrS-{k * size}" for k in range(len(matrix))]
    rows = [(name, name, *row) for name, row in zip(names, matrix.tolist(), strict=True)]
    path = write(folder / "map.gz", [("HiCMatrix (directory=tags/)", "Regions", *names), *rows])
    return path.rename(folder / "map.homer")


def cworld(folder, matrix, size=SIZE):
    names = [f"b{k}|hg|chrS:{max(1, k * size)}-{(k + 1) * size - 1}" for k in range(len(matrix))]
    pd.DataFrame(matrix, names, names).to_csv(folder / "map.txt", sep="\t")
    return folder / "map.txt"


def hicexplorer(folder, matrix, size=SIZE):
    import hdf5plugin

    upper = csr_array(np.triu(matrix))
    starts = np.arange(len(matrix)) * size
    arrays = {f"matrix/{key}": getattr(upper, key) for key in ("data", "indices", "indptr")}
    arrays["intervals/chr_list"] = np.array([b"chrS"] * len(matrix))
    arrays |= {"intervals/start_list": starts, "intervals/end_list": starts + size}
    with h5py.File(folder / "map.h5", "w") as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=array, **hdf5plugin.Blosc())
    return folder / "map.h5"


def cooler_dump(folder, matrix, size=SIZE, join=False):
    """With its header and balanced values, of which the first bin has none."""
    bins = cooler.binnify(pd.Series({"chrS": len(matrix) * size}), size)
    pixels = pd.DataFrame(cells(matrix), columns=["bin1_id", "bin2_id", "count"])
    pixels["balanced"] = (pixels["count"] / 7).where(pixels["bin1_id"] > 0)
    if join:
        pixels = cooler.annotate(pixels, bins, replace=True)
    bins.assign(weight=0.25).to_csv(folder / "bins.tsv", sep="\t", index=False)
    pixels.to_csv(folder / "pixels.tsv", sep="\t", index=False)
    return f"{folder / 'pixels.tsv'}{'' if join else '::bins.tsv'}"


def _with(writer, **options):
    return lambda *given: writer(*given, **options)


MAPS = {
    "cool": cool,
    "hicpro": hicpro,
    "hicpro from 0, both triangles": _with(hicpro, first_id=0, part=np.asarray),
    "hicpro offset, starts from 1": _with(hicpro, first_id=4427, first_start=1, end=".matrix.gz"),
    "dump": dump,
    "dump, lower, packed": _with(dump, name="map.txt.gz", part=np.tril),
    "multimds": multimds,
    "dense": dense,
    "dense, upper, packed": lambda f, m, size=SIZE: dense(f, np.triu(m), size, "map.csv.gz", ","),
    "dense, labelled": labelled,
    "dense, header only": _with(labelled, index=False, sep=";", decimal=","),
    "dense, positions": _with(labelled, label="{0}"),
    "dense, numbered as by R": _with(labelled, label="{2}", index_label=False, sep=" "),
    "dense, with intervals": topdom,
    "homer, packed": homer,
    "cworld": cworld,
    "hicexplorer": hicexplorer,
    "cooler dump": cooler_dump,
    "cooler dump, joined": _with(cooler_dump, join=True),
}


def pdb_text(points, chain="A", numbered=True):
    return "".join(
        f"ATOM  {k:5d}  CA  ALA {chain}{k if numbered else '':>4}    {x:8.3f}{y:8.3f}{z:8.3f}"
        "  1.00  0.00           C\n"
        for k, (x, y, z) in enumerate(points, 1)
    )


def g3d(path, blocks, pack=msgpack.packb, **stated):
    packed = {key: zlib.compress(pack(block)) for key, block in blocks.items()}
    starts = 64_000 + np.cumsum([0, *map(len, packed.values())])
    offsets = {
        key: {"offset": int(start), "size": len(data)}
        for start, (key, data) in zip(starts, packed.items(), strict=False)
    }
    header = pack({"magic": "G3D", "offsets": offsets} | stated)
    path.write_bytes(header.ljust(64_000, b"\0") + b"".join(packed.values()))
    return path


def _beads(points):
    return [(k * SIZE, *point) for k, point in enumerate(points.tolist())]


def _g3d_2(path, points):
    arrays = dict(zip(("start", *"xyz"), zip(*_beads(points), strict=True), strict=True))
    return g3d(path.with_suffix(".g3d"), {SIZE: {"shared": {"chrS": arrays}}, 10 * SIZE: {}})


def _mmcif(path, points):
    tags = "id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_seq_id"
    tags += " Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv auth_seq_id"
    head = "data_x\nloop_\n" + "".join(f"_atom_site.{tag}\n" for tag in tags.split())
    rows = [(k, "C CA . ALA A", k, *point, 1, 0, k) for k, point in enumerate(points.tolist(), 1)]
    return write(path.with_suffix(".cif.gz"), rows, " ", head)


def _cmm(path, points):
    markers = "".join(
        f'<marker x="{x}" y="{y}" z="{z}" beadID="chrS_A:{start}-{start + SIZE}"/>\n'
        for start, x, y, z in _beads(points)
    )
    return write(path.with_suffix(".cmm"), [], head=f"<marker_set>\n{markers}</marker_set>\n")


# Each takes a path without a suffix, and the points of chrS from its start.
STRUCTURES = {
    "multimds": lambda path, points: write(
        path.with_suffix(".tsv"),
        [(k, *point) for k, point in enumerate(points.tolist())],
        head=f"chrS\n{SIZE}\n0\n",
    ),
    "3dg": lambda path, points: write(
        path.with_suffix(".3dg.gz"), [("S(mat)", *bead) for bead in _beads(points)]
    ),
    "table": lambda path, points: write(
        path.with_suffix(".csv"),
        [(z, y, x, start + SIZE, start + 1, "ChrS") for start, x, y, z in _beads(points)],
        ";",
        "Z;Y;X;End;Start;Chromosome\n",
    ),
    "3dg of centres": lambda path, points: write(
        path.with_suffix(".3dg.gz"), [("S", at + SIZE // 2, *xyz) for at, *xyz in _beads(points)]
    ),
    "n3d": lambda path, points: write(
        path.with_suffix(".n3d"), [("chrS", len(points), 1), *_beads(points)]
    ),
    "cmm": _cmm,
    "g3d": _g3d_2,
    "g3d 1": lambda path, points: g3d(
        path.with_suffix(".g3d"), {"chrS": pdb_text(points, numbered=False)}, pickle.dumps
    ),
    "pdb": lambda path, points: write(path.with_suffix(".pdb"), [], head=pdb_text(points)),
    "mmcif": _mmcif,
    "xyz": lambda path, points: write(path.with_suffix(".xyz"), points.tolist(), "   "),
    "xyz, counted": lambda path, points: write(
        path.with_suffix(".xyz"), [("C", *p) for p in points.tolist()], " ", f"{len(points)}\nx\n"
    ),
}


def _raw(name, content):
    return lambda folder, matrix: (folder / name).write_bytes(content) * 0 or folder / name


def _cut(writer, share=0.6, *, at_line=False):
    def cut(folder, matrix):
        data = (path := writer(folder, matrix)).read_bytes()
        data = data[: int(share * len(data))]
        path.write_bytes(
            data[: data.rindex(b"\n" if at_line else b"\t") + 1] if b"\t" in data[:30] else data
        )
        return path

    return cut


def _holding(value, writer):
    def spoilt(folder, matrix):
        matrix = matrix.astype(float)
        matrix[3, 20] = matrix[20, 3] = value
        return writer(folder, matrix)

    return spoilt


def _blocks(matrix):
    half = np.arange(len(matrix)) < len(matrix) // 2
    return matrix * (half[:, None] == half)


def _over_expected(matrix):
    bins = np.arange(len(matrix))
    return matrix / np.array([matrix.diagonal(k).mean() for k in bins])[abs(bins[:, None] - bins)]


def _without_bed(folder, matrix):
    path = hicpro(folder, matrix)
    path.with_name("map_abs.bed").unlink()
    return path


# A map of B with a fault, and the words that must name its cause.
FAULTS = {
    "empty": (_raw("map.cool", b""), "is empty"),
    "picture": (_raw("map.hic", b"\x89PNG\r\n\x1a\n" + bytes(range(256))), "not a contact map"),
    "genes": (_raw("map.bed", b"chrS\t0\t900\tA1\nchrS\t950\t990\tB2\n"), "not a contact map"),
    "cut cooler": (_cut(cool), "cut short"),
    "cut gzip": (_cut(_with(dump, name="map.txt.gz")), "ended before"),
    "cut in a row": (_cut(multimds), "line [0-9]+: expected"),
    "cut after a row": (_cut(dump, at_line=True), "cut short"),
    "cut matrix": (_cut(_with(dense, separator="\t"), at_line=True), "cut short"),
    "negative": (_holding(-1, hicpro), "line [0-9]+: expected .*0 or more"),
    "infinite": (_holding(np.inf, dense), "line 4, column 21: expected"),
    "nan": (_holding(np.nan, dump), "missing values"),
    "nan in a cooler": (_holding(np.nan, cool), "missing or infinite"),
    "no contacts": (lambda folder, m: cool(folder, np.diag(m.diagonal())), "no contacts"),
    "five bins": (lambda folder, m: multimds(folder, m[:5, :5]), "no contacts|needs 12"),
    "blocks": (lambda folder, m: hicpro(folder, _blocks(m)), "blocks with no contacts"),
    "over expected": (lambda folder, m: dump(folder, _over_expected(m)), "do not fall with"),
    "no bins": (_without_bed, "needs their BED"),
}


def bad_results(folder):
    """A .relocus file from a newer version and a damaged one, each with the words for it."""
    whole = (Path(__file__).parent / "fixtures/version_1_pair.relocus").read_bytes()
    (damaged := folder / "cut.relocus").write_bytes(whole[: len(whole) // 2])
    (newer := folder / "next.relocus").write_bytes(whole)
    with h5py.File(newer, "r+") as file:
        file.attrs["version"] = 1000
    return {damaged: "is damaged", newer: "was saved by a newer Relocus"}


def awkward_folder(root: Path) -> Path:
    (folder := root / "mes données (2) ß").mkdir()
    return folder
