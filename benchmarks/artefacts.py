"""How well artefacts are named and set aside, for docs/artefacts.md. Seeded; needs ../shared.

python benchmarks/artefacts.py [TABLE ...]
"""

import itertools
import time
from functools import partial

import cases
import numpy as np
from cases import HIC, MAPS, real_map, thinned
from pages import publish, rewrite_named
from scipy.ndimage import gaussian_filter1d

import relocus
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
from relocus.core.model.design import Design
from relocus.core.normalize.artefacts.affected import affected_loci, affected_pixels
from relocus.core.normalize.masking import masked_contacts
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.settings import Reconstruction
from relocus.simulate.chromosomes import (
    RESOLUTION,
    contact_rates,
    moved,
    pair_from_matrices,
    pixels_of,
    polymer,
    sequence,
)
from relocus.simulate.rearrangements import derivatives, rearranged

CASES = HIC.parents[1] / "cases" / "artefacts"
TUNED = ("chr21", "chr22")
UNTOUCHED = ("chr19", "chr20", "chr10")
KINDS = ("translocation", "inversion", "insertion", "deletion", "duplication", "gain")
LENGTHS = (20, 30, 50, 100)  # bins
PLANTINGS = 12
SHALLOW = 1.5e6  # contacts
TOLERANCE = 500_000  # at each breakpoint
report = partial(publish, "artefacts.md")


def contacts_of(a, b):
    bins = Bins.tiling(Interval("chrS", 0, len(a) * RESOLUTION), RESOLUTION)
    design = Design.of_maps(("A", "B"), [["a"], ["b"]])
    pixels = [[pixels_of(a)], [pixels_of(b)]]
    return masked_contacts(design, pixels, bins, np.zeros(len(a), bool), Reconstruction())


def halves(matrix, rng):
    half = thinned(matrix, 0.5, rng)
    return half, matrix - half


def planted(matrix, kind, share, rng):
    """Rearrange a map with breakpoints on covered bins, 3 Mb apart from each other and the ends."""
    coverage = matrix.sum(axis=1)
    covered = np.flatnonzero(coverage > np.median(coverage[coverage > 0]) / 2)[30:-30]
    length = rng.choice(LENGTHS)
    while True:
        start, target = rng.choice(covered, 2)
        end = start + length
        if end in covered and not start - max(length, 30) < target < end + max(length, 30):
            break
    molecules = derivatives(kind, len(matrix), start, end, target)
    place = np.array([start, start if kind == "translocation" else end]) * RESOLUTION
    return rearranged(matrix, molecules, share, rng), place


def is_named(table, kind, place):
    near = np.abs(table[["start", "end"]] - place).max(axis=1) <= TOLERANCE
    kinds = [kind, "gain"] if kind == "duplication" else [kind]
    return (near & table["kind"].isin(kinds) & (table["condition"] == "B") & table["differs"]).any()


def largest_move(pair):
    """Give the largest relocalization, smoothed with an sd of 150 kb, outside the artefacts."""
    outside = ~affected_loci(pair.contacts)
    spread = pair.spread(np.column_stack([pair.relocalization * outside, outside]))
    sums = gaussian_filter1d(np.nan_to_num(spread), 150_000 / pair.resolution, axis=0)
    total, weight = sums[pair.bins[outside] - pair.bins[0]].T
    return (total / weight).max()


def power():
    def backgrounds(chrom, rng):
        gm12878 = real_map("GM12878", chrom)
        imr90 = real_map("IMR90", chrom)
        shallow = thinned(gm12878, 2 * SHALLOW / np.triu(gm12878).sum(), rng)
        return [halves(shallow, rng)], [(imr90, gm12878), (gm12878, imr90)]

    rows = []
    for chroms in TUNED, UNTOUCHED:
        rng = np.random.default_rng(0)
        pairs = [backgrounds(chrom, rng) for chrom in chroms]
        for kind in KINDS:
            row = [kind, ", ".join(chroms)]
            for share, background in itertools.product((1, 0.5), (0, 1)):
                maps = itertools.cycle([each for own in pairs for each in own[background]])
                hits = 0
                for a, b in itertools.islice(maps, PLANTINGS):
                    changed, place = planted(b, kind, share, rng)
                    hits += is_named(contacts_of(a, changed).artefacts, kind, place)
                row.append(f"{hits} of {PLANTINGS}")
            rows.append(row)
    header = ["Planted", "In", "Both copies, halves", "Both copies, two cell types"]
    report("power", [*header, "One copy, halves", "One copy, two cell types"], rows)


def normal():
    def found(a, b):
        reader = MapReader(Design.of_maps(("A", "B"), [[str(a)], [str(b)]]), None, None, settings)
        return [reader.read(region).contacts.artefacts for region in reader.regions]

    def row(name, tables):
        named = [
            f"{each.kind} {each.chrom}:{each.start / 1e6:g}-{each.end / 1e6:g} Mb"
            for table in tables
            for each in table.itertuples()
            if each.differs
        ]
        shared = sum((~table["differs"]).sum() for table in tables)
        return name, len(tables), "; ".join(named) or "none", shared

    def every_pair(paths):
        return [table for pair in itertools.combinations(paths, 2) for table in found(*pair)]

    settings = Reconstruction()
    rng = np.random.default_rng(0)
    genome = HIC / "genome"
    chroms = (*TUNED, *UNTOUCHED)
    splits = [halves(real_map(name, c), rng) for name in ("GM12878", "IMR90") for c in chroms]
    noisy = [found(CASES / "half_a.cool", each)[0] for each in sorted(CASES.glob("*_noise*"))]
    rows = [
        row("IMR90 and GM12878, 100 kb", found(*MAPS)),
        row("Halves of one library", [contacts_of(*each).artefacts for each in splits]),
        row("Random ligations on one side", noisy),
        row("GM12878 and HCT116 libraries", every_pair(sorted(HIC.glob("replicates/*_100kb*")))),
        row("GM12878 and IMR90, 40 kb", every_pair(sorted(HIC.glob("sparse/*")))),
        row("GM12878 replicates, 2.5 Mb", every_pair(sorted(genome.glob("*_2500kb*")))),
        row("GM12878, HMEC and IMR90, 1 Mb", every_pair(sorted(genome.glob("*_1Mb*")))),
    ]
    report("normal", ["Maps", "Chromosomes compared", "Artefacts that differ", "Shared"], rows)


def real_moves():
    """Count the true moves that are taken for artefacts."""

    def pushed(chrom, rng, harsh):
        (a,), (b,), _ = cases.planted("GM12878", chrom, "run", rng, harsh)
        return a, b

    def swapped(chrom, rng, length):
        own, other = (real_map(name, chrom) for name in ("GM12878", "IMR90"))
        own, other = (each / np.triu(each, 1).sum() for each in (own, other))
        start = rng.choice(np.flatnonzero(own.any(axis=1))[30:-length])
        is_swapped = np.isin(np.arange(len(own)), start + np.arange(length))
        changed = np.where(np.logical_or.outer(is_swapped, is_swapped), other, own)
        return sequence(own, SHALLOW, rng), sequence(changed, SHALLOW, rng)

    def simulated(chrom, rng, length):
        structure, _ = polymer(350, rng)
        loci = rng.integers(350 - length) + np.arange(length)
        sides = structure, moved(structure, loci, cases.MOVE * cases.direction(rng))
        return [sequence(contact_rates(side), SHALLOW, rng) for side in sides]

    rows = []
    for name, draw in {
        "12 loci of a real map moved by 0.3 radii": partial(pushed, harsh=False),
        "The same, with neighbours hit harder": partial(pushed, harsh=True),
        "12 loci given the other cell type's contacts": partial(swapped, length=12),
        "30 loci given the other cell type's contacts": partial(swapped, length=30),
        "12 loci of a simulated chain moved by 0.3 radii": partial(simulated, length=12),
        "40 loci of a simulated chain moved by 0.3 radii": partial(simulated, length=40),
    }.items():
        rng = np.random.default_rng(0)
        tables = [contacts_of(*draw(chrom, rng)).artefacts for chrom in TUNED * 20]
        rows.append((name, f"{sum(table['differs'].any() for table in tables)} of {len(tables)}"))
    report("real_moves", ["Planted move", "Taken for an artefact"], rows)


def moves():
    def row(name, build):
        try:
            pair = build()
        except InputError:
            return name, "refused", "", f"{largest_move(build(artefacts=False)):.2f}", ""
        ignored = affected_pixels(pair.contacts)
        share = f"{0 if ignored is None else ignored.mean():.0%}"
        kinds = ", ".join(pair.artefacts["kind"]) or "nothing"
        before = largest_move(build(artefacts=False))
        return name, kinds, share, f"{before:.2f}", f"{largest_move(pair):.2f}"

    rows = []
    for a, b in (
        ("half_a", "half_b"),
        ("half_a", "half_b_translocation_het"),
        ("sv_control", "inversion_25-30Mb"),
        ("sv_control", "insertion_het"),
        ("half_a", "half_b_deletion"),
        ("half_a", "half_b_hichip"),
    ):
        paths = CASES / f"{a}.cool", CASES / f"{b}.cool"
        rows.append(row(f"`{b}`, chr21", partial(relocus.reconstruct, *paths)))
    rng = np.random.default_rng(0)
    a, b = halves(real_map("GM12878", "chr20"), rng)
    for kind in KINDS:
        changed, _ = planted(b, kind, 1, rng)
        rows.append(
            row(f"{kind} of both copies, chr20", partial(pair_from_matrices, [a], [changed]))
        )
    header = ["B", "Found", "Pixels ignored", "Largest move without", "Largest move with"]
    report("moves", header, rows)


def cost():
    def seconds(run):
        started = time.process_time()
        run()
        return time.process_time() - started

    def read(paths, chroms, **options):
        design = Design.of_maps(("A", "B"), [[str(path)] for path in paths])
        reader = MapReader(design, chroms, None, Reconstruction(**options))
        for region in reader.regions:
            reader.read(region)

    genomes = HIC / "genome" / "GM12878_1Mb_patched.cool", HIC / "genome" / "HMEC_1Mb.cool"
    relocus.compare(*MAPS, regions="chr22")  # loads the kernels
    rows = []
    for name, paths, chroms in (
        ("chr21, 100 kb", MAPS, ["chr21"]),
        ("chr10, 100 kb", MAPS, ["chr10"]),
        ("chr1, 1 Mb, with the genome's trans contacts", genomes, ["chr1"]),
    ):
        on, off = (
            min(seconds(partial(read, paths, chroms, artefacts=wanted)) for _ in range(3))
            for wanted in (True, False)
        )
        whole = seconds(partial(relocus.compare, *paths, regions=chroms))
        rows.append((name, f"{on - off:.2f}", f"{whole:.1f}"))
    report("cost", ["Maps", "The search (CPU s)", "The whole comparison (CPU s)"], rows)


if __name__ == "__main__":
    rewrite_named(power, normal, real_moves, moves, cost)
