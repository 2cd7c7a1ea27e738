"""How fast each format is read, beside the bare library that parses it."""

import time

import cooler
import numpy as np
import pandas as pd
from measure import duration, fresh, ratio, scratch, sized

from relocus.core.base.genome import Interval
from relocus.core.read.genes import read_genes
from relocus.core.read.genotypes import read_genotypes
from relocus.core.read.maps import open_map
from relocus.core.read.tracks import TrackFile

BINS = sized(3000, 200)
SIZE = 10_000
ROWS = sized(5_000_000, 10_000)
PEOPLE = [f"p{k}" for k in range(20)]
_BARE = {"sep": "\t", "header": False, "index": False}


def _write_maps(rng):
    i, j = np.triu_indices(BINS)
    counts = 1 + rng.poisson(3000 / (1 + j - i))
    sizes = {"chrS": BINS * SIZE}
    pixels = pd.DataFrame({"bin1_id": i, "bin2_id": j, "count": counts})
    cooler.create_cooler(str(scratch("x.cool")), cooler.binnify(pd.Series(sizes), SIZE), pixels)
    fresh(_write_hic)
    pd.DataFrame({0: i * SIZE, 1: j * SIZE, 2: counts}).to_csv(scratch("chrS.txt"), **_BARE)
    ends = {0: "chrS", 1: i * SIZE, 2: (i + 1) * SIZE, 3: "chrS", 4: j * SIZE, 5: (j + 1) * SIZE}
    pd.DataFrame(ends | {6: (counts / 7).round(4)}).to_csv(scratch("multimds.bed"), **_BARE)
    dense = np.zeros((BINS, BINS), int)
    dense[i, j] = dense[j, i] = counts
    np.savetxt(scratch("dense_10kb.txt"), dense, "%d", "\t")


def _write_hic():
    import hictkpy  # whose logging thread keeps a core busy until the process ends

    source = cooler.Cooler(str(scratch("x.cool")))
    hic = hictkpy.hic.FileWriter(scratch("x.hic"), {"chrS": BINS * SIZE}, SIZE, compression_lvl=6)
    hic.add_pixels_from_dict(source.pixels()[:].to_dict("list"))
    hic.finalize()


def _write_tables(rng):
    starts = np.arange(ROWS) * 50
    track = pd.DataFrame(
        {0: "chrS", 1: starts, 2: starts + 50, 3: rng.gamma(1, size=ROWS).round(3)}
    )
    track.to_csv(scratch("x.bedGraph"), **_BARE)
    peaks = track[: ROWS // 20].set_axis([0, 1, 2, 6], axis=1).reindex(columns=range(10))
    peaks = peaks.astype(object).fillna({3: "peak", 4: 0, 5: ".", 7: -1, 8: -1, 9: 25})
    peaks.to_csv(scratch("x.narrowPeak"), **_BARE)
    calls = ["\t".join(rng.choice(["0|0", "0|1", "1|1"], len(PEOPLE))) for _ in range(100)]
    names = "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *PEOPLE])
    records = (f"S\t{k + 1}\t.\tA\tG\t.\t.\t.\tGT\t{calls[k % 100]}\n" for k in range(ROWS // 20))
    scratch("x.vcf").write_text(f"##fileformat=VCFv4.2\n{names}\n{''.join(records)}")


def _write_genes():
    with scratch("x.gtf").open("w") as file:
        for k in range(ROWS // 10):
            gene, part = divmod(k, 40)
            start = 1 + 20_000 * gene + 400 * part
            kind, end = ("exon", start + 200) if part else ("gene", start + 16_000)
            names = f'gene_id "G{gene:011}"; gene_type "protein_coding"; gene_name "N{gene}";'
            if part:
                names += f' transcript_id "T{gene:09}.{part % 3}"; exon_number {part}; level 2;'
            file.write(f"chrS\tmade\t{kind}\t{start}\t{end}\t.\t+\t.\t{names}\n")


def _map(path):
    address = "::chrS" * path.endswith(".txt")
    open_map(path + address).read(Interval("chrS", 0, BINS * SIZE), SIZE)


def _track(path):
    edges = np.arange(0, 50 * ROWS + 1, SIZE)
    TrackFile(path).on_bins("chrS", edges[:-1], edges[1:])


def _genotypes(path):
    for _ in read_genotypes(path, PEOPLE):
        pass


def _pandas(path):
    pd.read_csv(path, sep="\t", header=None, comment="#")


def _cooler(path):
    cooler.Cooler(path).matrix(balance=False).fetch("chrS")


def _hictkpy(path):
    import hictkpy

    hictkpy.File(path, SIZE).fetch("chrS").to_numpy()


_PIXELS = BINS * (BINS + 1) // 2
FORMATS = {
    "cooler": ("x.cool", _PIXELS, _map, _cooler),
    ".hic": ("x.hic", _PIXELS, _map, _hictkpy),
    "Juicer dump": ("chrS.txt", _PIXELS, _map, _pandas),
    "multiMDS": ("multimds.bed", _PIXELS, _map, _pandas),
    "Dense matrix": ("dense_10kb.txt", BINS, _map, _pandas),
    "bedGraph": ("x.bedGraph", ROWS, _track, _pandas),
    "narrowPeak": ("x.narrowPeak", ROWS // 20, _track, _pandas),
    "GTF": ("x.gtf", ROWS // 10, read_genes, _pandas),
    f"VCF of {len(PEOPLE)} people": ("x.vcf", ROWS // 20, _genotypes, _pandas),
}


def _seconds(name, is_ours):
    file, _, ours, peer = FORMATS[name]
    start = time.thread_time()
    (ours if is_ours else peer)(str(scratch(file)))
    return time.thread_time() - start


def reading():
    rng = np.random.default_rng(0)
    rows = []
    _write_maps(rng), _write_tables(rng), _write_genes()
    for name, (file, count, _, peer) in FORMATS.items():
        ours, usage = fresh(_seconds, name, True)
        theirs, _ = fresh(_seconds, name, False)
        cells = (
            duration(ours),
            f"{usage.gigabytes:.2f} GB",
            f"{duration(theirs)} ({peer.__name__[1:]})",
        )
        rows.append([name, f"{count:,}", *cells, ratio(ours, theirs)])
        scratch(file).unlink()
    return ["Format", "Rows", "Relocus", "Peak memory", "The library alone", "Ours over its"], rows
