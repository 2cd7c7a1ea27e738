"""What can be done with a result, in the console and as a command, as results grow."""

import numpy as np
from cases import HIC
from features import MARKS
from measure import command, duration, scratch, sized, timed
from results import FINE_LOCI, saved

import relocus
from relocus.simulate import chromosomes as simulate

TRACKS = HIC.parent / "tracks"
GC, GENES = TRACKS / "hg19.cg.20k.txt", TRACKS / "hg19.RefSeq.sorted.bed.gz"
MARK = [TRACKS / f"{name}.gz" for name in MARKS["H3K27ac"]]
FILES = "bed", "bedgraph", "cif", "spacewalk", "multimds"


def _traces(name, pair):
    """Real ones for chr21, and ten times as many for the others."""
    if name == "chr21":
        return HIC.parent / "fish/IMR90_chr21-18-20Mb.csv", "chr21:20,000,032-21,950,032"
    step = len(pair.starts) // 65
    path = scratch("traces.csv")
    spots = simulate.traces(pair.coordinates[0], sized(12_770, 50), np.random.default_rng(0), step)
    spots["probe"] = spots["start"] // (step * simulate.RESOLUTION)
    spots[["trace", "probe", "x", "y", "z"]].to_csv(path, index=False, float_format="%.3f")
    return path, f"{pair.chrom}:0-{pair.ends[-1]}"


def _column(name):
    path = saved(name)
    out = scratch("out")
    found = relocus.load(path)
    page = scratch("report.html")
    traces, probes = _traces(name, found.pairs[0])
    steps = {
        "Open": (lambda: relocus.load(path), ()),
        "Save": (lambda: relocus.save(found, scratch("copy.relocus")), ()),
        "Report": (lambda: relocus.write_report(found, page), ("export", "--report")),
        "Export tracks and structures": (
            lambda: relocus.export(found, out, parts=FILES, overwrite=True),
            ("export", *(f"--{part}" for part in FILES)),
        ),
        "Export figures": (lambda: relocus.export(found, out, parts="svg", overwrite=True), ()),
        "Wavelet peaks": (lambda: relocus.find_peaks(found).sites, ("peaks",)),
        "One mark and all RefSeq genes": (
            lambda: relocus.annotate(found, marks={"H3K27ac": MARK}, genes=GENES).mark_tests,
            ("annotate", "--mark", "H3K27ac", *MARK, "--genes", GENES),
        ),
        "FISH": (
            lambda: relocus.compare_fish(found, traces, probes=probes, assembly="hg19"),
            ("fish", "--traces", traces, "--probes", probes, "--assembly", "hg19"),
        ),
        "Compartment axis by GC, and a new search": (
            lambda: relocus.rotate(found, "compartment", orient=GC),
            ("rotate", "--axes", "compartment", "--orient", GC),
        ),
    }
    skipped = {"genome": ("FISH", "Compartment"), "fine": ("Compartment",)}.get(name, ())
    cells = {}
    for step, (call, words) in steps.items():
        if step.startswith(skipped):
            continue
        if name == "chr21":  # a session loads libraries and kernels only once
            call()
        cells[step] = duration(timed(lambda _, call=call: call())[0])
        if words:
            used = command(*words, path, "-o", out, "--overwrite")
            cells[step] += f" ({duration(used.seconds)}, {used.gigabytes:.1f} GB)"
    size = {"Loci, regions": f"{len(found.loci):,}, {len(found.table)}"}
    return size | cells | {"Size of the report": f"{page.stat().st_size / 1e6:.2f} MB"}


def follow_ups():
    columns = [_column(name) for name in ("chr21", "genome", "fine")]
    rows = [[step, *(cells.get(step, "") for cells in columns)] for step in columns[0]]
    return ["Step", "chr21", "23 chromosomes", f"One of {FINE_LOCI:,} loci"], rows
