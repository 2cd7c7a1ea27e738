"""Simulate a cohort with known batch, condition and genotype effects.

Each sample is sequenced from a 3D structure of its own. Moves are in radii of gyration, and
effects on single pixels in natural logs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.bins import separations
from relocus.core.model.cohort import Cohort
from relocus.core.model.sheet import Sheet
from relocus.core.normalize.balance import balancing_weights
from relocus.core.pipeline.cohort_counts import count_bands
from relocus.core.settings import SEED
from relocus.core.settings.keywords import takes_options
from relocus.core.store.atomic import write_file
from relocus.core.store.cooler_image import cooler_image
from relocus.simulate.chromosomes import (
    RESOLUTION,
    contact_rates,
    pixels_of,
    polymer,
    sequence,
    smooth_field,
)

_CHROM = "chrS"
# bins between the anchors of a planted pixel
_NEAREST = 2
_FURTHEST = 20
_LEAST_CARRIERS = 2  # of each genotype that occurs, or the paper would not test the variant


@dataclass(frozen=True)
class Effects:
    """These are the sizes of the planted effects. Set one to 0 to leave it out.

    Attributes
    ----------
    batch_decay, batch_coverage, batch_cells, batch_spread
        The sd between batches: of the exponent of P(s), of each bin's and each pixel's log
        contact, and of the log of ``culture_cells``.
    batch_move, condition_move
        How far a run of loci lies from its place in the last batch, and another in condition B.
    individual_move
        The sd between individuals of the place of a third run, along one line.
    individual_shape, individual_cells, culture_shape, culture_cells
        How much the structure and each pixel differ between individuals, and between samples.
    condition_cells, condition_effect
        The number of single pixels that B changes, up or down, and by how much.
    qtls, qtl_effect
        The number of variants that change a pixel of their bin, and by how much for each allele.
    """

    batch_decay: float = 0.1
    batch_coverage: float = 0.1
    batch_cells: float = 0.2
    batch_spread: float = 0.3
    batch_move: float = 0.5
    individual_move: float = 0.0
    individual_shape: float = 0.05
    individual_cells: float = 0.08
    culture_shape: float = 0.02
    culture_cells: float = 0.05
    condition_move: float = 0.5
    condition_cells: int = 20
    condition_effect: float = 0.8
    qtls: int = 10
    qtl_effect: float = 0.6


@dataclass(frozen=True, eq=False)
class Simulated:
    """This holds a simulated cohort and its truth.

    Attributes
    ----------
    maps
        Each sample's symmetric counts.
    loci
        A row per bin: its position, its ``compartment``, and the ``move`` that it takes part in.
    cells
        A row per planted pixel, as in BEDPE, with its ``cause`` ("condition" or a variant's
        name) and its ``effect``.
    variants
        ``chrom``, ``position`` (from 1) and ``variant``, then each individual's dosage.
    """

    cohort: Cohort
    maps: tuple[np.ndarray, ...]
    loci: pd.DataFrame
    cells: pd.DataFrame
    variants: pd.DataFrame

    def write(self, folder: Path) -> Path:
        """Write the maps, ``genotypes.vcf`` and the truth, and return the sheet's path."""
        table = self.cohort.sheet.table
        bins = self.loci[["chrom", "start", "end"]]
        size = self.cohort.resolution
        for name, matrix in zip(table["path"], self.maps, strict=True):
            image = cooler_image(bins, size, [pixels_of(matrix)], np.int32, "simulated")
            write_file(folder / name, image.getbuffer())
        tables = {"samples": table, "truth_loci": self.loci, "truth_cells": self.cells}
        for name, each in tables.items():
            text = each.to_csv(sep="\t", index=False, float_format="%.4f", lineterminator="\n")
            write_file(folder / f"{name}.tsv", text)
        fixed = {"REF": "A", "ALT": "G", "QUAL": ".", "FILTER": "PASS", "INFO": ".", "FORMAT": "GT"}
        sites = self.variants.iloc[:, :3].set_axis(["#CHROM", "POS", "ID"], axis=1).assign(**fixed)
        calls = self.variants.iloc[:, 3:].map(("0/0", "0/1", "1/1").__getitem__)
        write_file(
            folder / "genotypes.vcf",
            "##fileformat=VCFv4.2\n##source=Simulated by Relocus\n"
            f"##contig=<ID={_CHROM},length={self.cohort.sizes[_CHROM]}>\n"
            '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
            + sites.join(calls).to_csv(sep="\t", index=False, lineterminator="\n"),
        )
        return folder / "samples.tsv"


def make_design(
    batches: Sequence[tuple[int, int]] = ((4, 2), (2, 4)),
    replicates: int = 2,
    *,
    crossed: bool = False,
) -> pd.DataFrame:
    """Make a sheet in which each batch has so many individuals of conditions A and B.

    If ``crossed``, each further replicate of an individual goes to the next batch.
    """
    people = [
        (batch, condition)
        for batch, sizes in enumerate(batches)
        for condition, size in zip("AB", sizes, strict=True)
        for _ in range(size)
    ]
    rows = []
    for number, (first_batch, condition) in enumerate(people, 1):
        individual = f"sim{number:02}"
        for replicate in range(replicates):
            batch = (first_batch + replicate) % len(batches) if crossed else first_batch
            sample = f"{individual}_{replicate + 1}"
            rows.append((sample, f"batch{batch + 1}", individual, condition))
    return pd.DataFrame(rows, columns=["sample", "batch", "individual", "condition"])


@takes_options()
def simulate_cohort(
    design: pd.DataFrame | None = None,
    effects: Effects | None = None,
    *,
    bins: int = 120,
    depth: float = 300_000,
    variants: int = 60,
    seed: int = SEED,
) -> Simulated:
    """Simulate ``chrS`` at 100 kb, with about ``depth`` reads a sample; batches differ in that.

    ``design`` has the columns of `make_design`, and any condition but "B" is the reference.
    """
    table = make_design() if design is None else design.copy()
    planted = effects or Effects()
    table.insert(1, "path", table["sample"] + ".cool")
    sheet = Sheet("The simulated sheet", table)
    rng = np.random.default_rng(seed)
    structure, compartment = polymer(bins, rng)
    starts = np.arange(bins) * RESOLUTION
    loci = pd.DataFrame({"chrom": _CHROM, "start": starts, "end": starts + RESOLUTION, "move": ""})
    loci[["x", "y", "z", "compartment"]] = np.column_stack([structure, compartment])
    moves = {}
    for name, first in (
        ("condition", bins // 5),
        ("individual", 3 * bins // 7),
        ("batch", 2 * bins // 3),
    ):
        run = np.arange(first, first + max(6, bins // 15))
        size = getattr(planted, f"{name}_move")
        # Around the centre: a step straight outwards looks partly like a loss of coverage.
        step = np.cross(structure[run].mean(axis=0), [0, 0, 1])
        moves[name] = np.zeros((bins, 3))
        moves[name][run] = size * step / np.linalg.norm(step)
        loci.loc[run, "move"] = name if size else ""
    coverage = rng.lognormal(0, 0.2, bins)
    usual = _rates(structure, coverage)
    genotypes, truth, by_pixel = _planted_pixels(
        sheet, planted, rates=usual, variants=variants, rng=rng
    )
    batch = sheet.codes("batch")
    person = sheet.codes("individual")
    in_b = sheet.column("condition") == "B"
    separation = separations(np.arange(bins))

    def noise(size: float) -> np.ndarray:
        upper = np.triu(rng.normal(0, size, (bins, bins)))
        return upper + np.triu(upper, 1).T

    def deformation(size: float) -> np.ndarray:
        return size * smooth_field(bins, bins / 40, rng)

    def batch_bias() -> np.ndarray:
        coverage = rng.normal(0, planted.batch_coverage, bins)
        decay = rng.normal(0, planted.batch_decay) * np.log1p(separation)
        return coverage[:, np.newaxis] + coverage + decay + noise(planted.batch_cells)

    by_batch = [(batch_bias(), *rng.lognormal(0, [planted.batch_spread, 0.3])) for _ in set(batch)]
    own = [
        (deformation(planted.individual_shape), noise(planted.individual_cells))
        for _ in set(person)
    ]
    maps = []
    places = rng.spawn(1)[0].normal(size=len(own))
    for k in range(len(sheet)):
        bias, spread, deeper = by_batch[batch[k]]
        shape, individual_bias = own[person[k]]
        shape = structure + shape + deformation(planted.culture_shape)
        if in_b.iloc[k]:
            shape += moves["condition"]
        shape += places[person[k]] * moves["individual"]
        if batch[k] == batch.max():
            shape += moves["batch"]
        rates = _rates(shape, coverage)
        logs = bias + individual_bias + noise(spread * planted.culture_cells)
        logs[truth["start1"] // RESOLUTION, truth["start2"] // RESOLUTION] += by_pixel[:, k]
        reads = depth * deeper * rng.lognormal(0, 0.15)
        maps.append(sequence(rates * np.exp(logs), reads, rng))
    region = Interval(_CHROM, 0, bins * RESOLUTION)
    chunks = [[pixels_of(each)] for each in maps]
    counts = count_bands(sheet, chunks, region=region, resolution=RESOLUTION)
    cohort = Cohort(sheet=sheet, parts=(counts,), sizes={_CHROM: region.end})
    return Simulated(cohort=cohort, maps=tuple(maps), loci=loci, cells=truth, variants=genotypes)


def _rates(structure: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """Give balanced contact rates: in an experiment, a locus has as many reads wherever it sits."""
    rates = contact_rates(structure)
    weights = coverage * balancing_weights(rates, np.full(rates.shape, len(rates)))
    return rates * np.outer(weights, weights)


def _planted_pixels(
    sheet: Sheet, planted: Effects, rates: np.ndarray, variants: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Draw the variants, the planted pixels, and each pixel's change in each sample."""
    people = sorted(set(sheet.column("individual")))
    qtls = min(planted.qtls, variants)
    count = qtls + planted.condition_cells
    bins = len(rates)
    near = np.triu(np.tril(rates, _FURTHEST), _NEAREST)
    # The stronger half: an effect on a pixel of two or three reads could never be seen.
    places = np.argwhere(near >= np.median(near[near > 0]))
    if count > len(places):
        raise InputError(f"{bins} bins have room for {len(places)} planted pixels, not {count}.")
    anchors = rng.choice(places, count, replace=False).T
    variant_bins = np.r_[
        anchors[rng.integers(2, size=qtls), range(qtls)], rng.choice(bins, variants - qtls)
    ]
    positions = variant_bins * RESOLUTION + rng.integers(1, RESOLUTION, variants)
    dosages = np.zeros((variants, len(people)), int)
    frequencies = rng.uniform(0.3, 0.5, variants)
    for _ in range(20):  # a handful of individuals may never pass
        carriers = (dosages[..., np.newaxis] == range(3)).sum(axis=1)
        too_rare = (carriers > 0) & (carriers < _LEAST_CARRIERS)
        poor = (too_rare | (carriers == len(people))).any(axis=1)
        dosages[poor] = rng.binomial(2, frequencies[poor, np.newaxis], dosages[poor].shape)
    names = [f"var{rank + 1}" for rank in positions.argsort().argsort()]
    genotypes = pd.DataFrame({"chrom": _CHROM, "position": positions, "variant": names})
    genotypes = genotypes.join(pd.DataFrame(dosages, columns=people))
    sizes = np.repeat([planted.qtl_effect, planted.condition_effect], [qtls, count - qtls])
    truth = pd.DataFrame(index=range(count))
    for side, starts in enumerate(anchors * RESOLUTION, 1):
        truth[f"chrom{side}"] = _CHROM
        truth[f"start{side}"] = starts
        truth[f"end{side}"] = starts + RESOLUTION
    truth["cause"] = names[:qtls] + ["condition"] * (count - qtls)
    truth["effect"] = sizes * rng.choice([-1, 1], count)
    in_b = np.tile(sheet.column("condition") == "B", (count - qtls, 1))
    doses = np.vstack([dosages[:qtls, sheet.codes("individual")] - 1, in_b])
    changes = truth["effect"].to_numpy()[:, np.newaxis] * doses
    return genotypes.sort_values("position", ignore_index=True), truth, changes
