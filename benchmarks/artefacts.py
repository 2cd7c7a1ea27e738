"""How well artefacts are named and set aside, for docs/artefacts.md. Seeded; needs ../shared.

python benchmarks/artefacts.py [TABLE ...]
"""

import itertools
from functools import partial

import numpy as np
from cases import DEPTH, HIC, MAPS, MOVE, direction, planted_on_halves, real_map, thinned
from pages import publish, rewrite_named

import relocus
from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins
from relocus.core.model.design import Design
from relocus.core.normalize.balance import expected_contacts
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
UNTOUCHED = ("chr19", "chr20")
KINDS = ("translocation", "inversion", "insertion", "deletion", "duplication", "gain")
LENGTHS = (20, 30, 50, 100)  # bins
PLANTINGS = 12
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


def power():
    def splits(chrom, rng):
        deep = real_map("GM12878", chrom)
        shallow = thinned(deep, 2 * DEPTH / np.triu(deep).sum(), rng)
        return halves(shallow, rng), halves(deep, rng)

    def plantings(backgrounds, kind, share, rng):
        for a, b in itertools.islice(itertools.cycle(backgrounds), PLANTINGS):
            yield a, *planted(b, kind, share, rng)

    def n_named(backgrounds, kind, share, rng):
        drawn = plantings(backgrounds, kind, share, rng)
        return sum(is_named(contacts_of(a, b).artefacts, kind, place) for a, b, place in drawn)

    rows = []
    for chroms in TUNED, UNTOUCHED:
        rng = np.random.default_rng(0)
        one_library = [each for chrom in chroms for each in splits(chrom, rng)]
        cell_types = [
            (real_map(a, chrom), real_map(b, chrom))
            for chrom in chroms
            for a, b in itertools.permutations(("IMR90", "GM12878"))
        ]
        for kind in KINDS:
            named = with_region = 0
            for a, b, place in plantings(one_library, kind, 1, rng):
                pair = pair_from_matrices([a], [b])
                named += is_named(pair.artefacts, kind, place)
                with_region += not relocus.find_regions(pair).table.empty
            others = (one_library, 0.5), (cell_types, 1), (cell_types, 0.5)
            counts = [n_named(backgrounds, kind, share, rng) for backgrounds, share in others]
            rows.append((kind, ", ".join(chroms), named, with_region, *counts))
    header = [f"Planted, {PLANTINGS} times", "In", "Halves: named", "Halves: any region"]
    header += ["Halves, one copy: named", "Cell types: named", "Cell types, one copy: named"]
    report("power", header, rows)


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

    def pushed(chrom, rng):
        [a], [b], _ = planted_on_halves(chrom, "run", MOVE, rng)
        return a, b

    def switched(chrom, rng, length):
        """Turn the sign of a stretch in the leading eigenvector of log observed/expected."""
        matrix = real_map("GM12878", chrom)
        contacts = contacts_of(matrix, matrix)
        kept = np.ix_(contacts.bins.numbers, contacts.bins.numbers)
        rates = matrix[kept]
        weights, decay = expected_contacts(rates, contacts.bins, smooth=True, balance="coverage")
        expected = decay[contacts.bins.pixel_classes()] / np.outer(weights, weights)
        values, vectors = np.linalg.eigh(np.log((rates + 1) / (expected + 1)))
        before = vectors[:, -1] * np.sqrt(values[-1])
        after = before.copy()
        after[rng.integers(len(after) - length) + np.arange(length)] *= -1
        changed = matrix.astype(float)
        changed[kept] *= np.exp(np.outer(after, after) - np.outer(before, before))
        return sequence(matrix, DEPTH, rng), sequence(changed, DEPTH, rng)

    def swapped(chrom, rng, length):
        own, other = (real_map(name, chrom) for name in ("GM12878", "IMR90"))
        own, other = (each / np.triu(each, 1).sum() for each in (own, other))
        start = rng.choice(np.flatnonzero(own.any(axis=1))[30:-length])
        is_swapped = np.isin(np.arange(len(own)), start + np.arange(length))
        changed = np.where(np.logical_or.outer(is_swapped, is_swapped), other, own)
        return sequence(own, DEPTH, rng), sequence(changed, DEPTH, rng)

    def simulated(chrom, rng, length):
        structure, _ = polymer(350, rng)
        loci = rng.integers(350 - length) + np.arange(length)
        sides = structure, moved(structure, loci, MOVE * direction(rng))
        return [sequence(contact_rates(side), DEPTH, rng) for side in sides]

    rows = []
    for name, draw in {
        "12 loci of a real map moved by 0.3 radii": pushed,
        "30 loci of a real map switch compartment": partial(switched, length=30),
        "12 loci given the other cell type's contacts": partial(swapped, length=12),
        "30 loci given the other cell type's contacts": partial(swapped, length=30),
        "12 loci of a simulated chain moved by 0.3 radii": partial(simulated, length=12),
        "40 loci of a simulated chain moved by 0.3 radii": partial(simulated, length=40),
    }.items():
        rng = np.random.default_rng(0)
        tables = [contacts_of(*draw(chrom, rng)).artefacts for chrom in TUNED * 20]
        rows.append((name, f"{sum(table['differs'].any() for table in tables)} of {len(tables)}"))
    report("real_moves", ["Planted change", "Taken for an artefact"], rows)


if __name__ == "__main__":
    rewrite_named(power, normal, real_moves)
