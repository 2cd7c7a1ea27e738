"""Small simulated files, under the names that the manual's examples use."""

import shutil

import cooler
import numpy as np
import pandas as pd
import specimens
from genomes import write_sheet

import relocus
from relocus.simulate.chromosomes import RESOLUTION
from relocus.simulate.cohort import make_design
from relocus.simulate.nucleus import simulate_nucleus
from relocus.simulate.sample import sample_file, sample_maps

RESULT = "out"
# the start of the sample, which holds a planted move
_CHROM = "chr21"
_BINS = 100
_TRACKS = {
    "gc.bedGraph": "gc.bedGraph",
    "genes.bed": "genes.bed",
    "IMR90.narrowPeak": "mark_a.narrowPeak",
    "GM12878.narrowPeak": "mark_b.narrowPeak",
}


def write(folder):
    folder.mkdir(exist_ok=True)
    _maps(folder)
    _tracks(folder)
    _nuclei(folder)
    times = [(f"day{k}", f"{name}.cool", k) for k, name in enumerate(("wt1", "wt2", "ko1"))]
    specimens.write(folder / "course.tsv", times, head="sample\tpath\ttime\n")
    _cohort(cohort := folder / "sample_data" / "cohort")
    shutil.copytree(cohort, folder, dirs_exist_ok=True)
    regions = relocus.compare(folder / "IMR90.cool", folder / "GM12878.cool")
    relocus.save(regions, folder / RESULT / "result.relocus")
    for name, points in zip(("IMR90", "GM12878"), regions.pair.coordinates, strict=True):
        rows = [(k, *point) for k, point in enumerate(points.tolist())]
        specimens.write(folder / f"{name}_structure.tsv", rows, head=f"{_CHROM}\n{RESOLUTION}\n0\n")
    return folder


def _maps(folder):
    rng = np.random.default_rng(0)
    names = ("IMR90", "wt", "a"), ("GM12878", "ko", "b")
    for (name, strain, side), path in zip(names, sample_maps(), strict=True):
        counts = cooler.Cooler(str(path)).matrix(balance=False)[:_BINS, :_BINS]
        half = rng.binomial(counts, 0.5)
        for file, matrix in {name: counts, f"{strain}1": half, f"{strain}2": counts - half}.items():
            specimens.cool(folder, matrix, RESOLUTION, f"{file}.cool", _CHROM)
        zoomed = f"{folder / side}.mcool::resolutions/{RESOLUTION}"
        cooler.fileops.cp(str(folder / f"{name}.cool"), zoomed)
        specimens.multimds(folder, counts, RESOLUTION, f"{name}_21_100kb.bed", _CHROM)


def _tracks(folder):
    for name, source in _TRACKS.items():
        rows = pd.read_csv(sample_file(source), sep="\t", header=None)
        rows[0] = _CHROM
        specimens.write(folder / name, rows[rows[2] <= _BINS * RESOLUTION].to_numpy())
    genes = pd.read_csv(folder / "genes.bed", sep="\t", header=None)
    changes = pd.DataFrame({"log2FoldChange": np.sin(genes.index), "padj": 0.5})
    changes.set_axis(list(genes[3])).to_csv(folder / "deseq2.csv")
    labels = [(_CHROM, k * 10**6, (k + 1) * 10**6, ("A1", "B1")[k % 2]) for k in range(10)]
    specimens.write(folder / "subcompartments.bed", labels)
    spots = pd.read_csv(sample_file("traces.csv")).assign(chrom=_CHROM)
    spots[spots["end"] <= _BINS * RESOLUTION].to_csv(folder / "traces.csv", index=False)


def _nuclei(folder):
    """``nuclei.tsv``, of two genome-wide maps, and a track of the lamina."""
    made = simulate_nucleus()
    write_sheet(folder, dict(zip(("GM12878", "IMR90"), made.maps().values(), strict=True)))
    specimens.write(folder / "lamin.bedGraph", made.bins.table.assign(v=made.radial[1]).to_numpy())


def _cohort(folder, chrom="chr22", size=40_000):
    """``samples.tsv`` and ``genotypes.vcf.gz``, of eight individuals in duplicate."""
    folder.mkdir(parents=True)
    made = relocus.cohort.simulate_cohort(make_design([(2, 2), (2, 2)]), bins=30, variants=10)
    sheet = made.cohort.sheet.table
    for name, matrix in zip(sheet["path"], made.maps, strict=True):
        specimens.cool(folder, matrix, size, name, chrom)
    sheet.assign(
        condition=sheet["condition"].map({"A": "control", "B": "treated"}),
        sex=np.repeat([*"FMFMFMFM"], 2),
        population=np.repeat([*"PQQPPQQP"], 2),
    ).to_csv(folder / "samples.tsv", sep="\t", index=False)
    header = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    rows = [[*header, *made.variants.columns[3:]]]
    for _, position, name, *dosages in made.variants.to_numpy():
        site = chrom, position * size // RESOLUTION + 1, name, "A", "G", ".", "PASS", ".", "GT"
        rows.append([*site, *(("0/0", "0/1", "1/1")[dosage] for dosage in dosages)])
    specimens.write(folder / "genotypes.vcf.gz", rows, head="##fileformat=VCFv4.2\n")
