"""Cohorts with known answers, from real maps: by thinning, or with negative-binomial counts."""

import itertools
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from cases import HIC, SHEET

from relocus.cohort import read_cohort
from relocus.core.base.genome import Interval, parse_region
from relocus.core.model.bands import Bands
from relocus.core.model.cohort import Cohort
from relocus.core.model.sheet import Sheet
from relocus.core.pipeline.cohort_counts import count_bands
from relocus.core.read.maps import open_map

LEVELS = ["p < 0.05", "p < 0.001", "p < 0.00001", "Runs with any call"]
CELLS = 100
SIZE = 100_000  # the bins of the maps that counts are drawn from


def rates(results):
    """The shares of all p-values under 0.05, and times their due under smaller levels."""
    runs = [(each.tests["p"].to_numpy(), len(each.hits) > 0) for each in results]
    p = np.concatenate([p for p, _ in runs])
    calls = sum(called for _, called in runs)
    tails = (f"{np.mean(p < level) / level:.1f}x" for level in (1e-3, 1e-5))
    return [f"{np.mean(p < 0.05):.1%}", *tails, f"{calls} of {len(runs)}"]


@cache
def real():
    return read_cohort(SHEET, bands=210)


def real_conditions(count):
    """Made-up conditions: 3 or 4 of 7 individuals, and both in the one batch that has several."""
    cohort = real()
    labels = np.array(list(itertools.product("AB", repeat=7)))
    in_b = labels == "B"
    people = cohort.sheet.codes("individual")
    fit = np.isin(in_b.sum(axis=1), (3, 4)) & (np.ptp(in_b[:, 3:].astype(int), axis=1) > 0)
    for each in np.random.default_rng(0).permutation(labels[fit & ~in_b[:, 0]])[:count]:
        yield replace(cohort, sheet=cohort.sheet.assign(condition=each[people]))


def real_genotypes(seed, count):
    rng = np.random.default_rng(seed)
    people = sorted(set(real().sheet.column("individual")))
    dosages = rng.binomial(2, rng.uniform(0.1, 0.5, (count, 1)), (count, len(people)))
    positions = np.sort(rng.integers(16_000_000, 51_200_000, count))
    return pd.DataFrame(
        {"chrom": "22", "position": positions} | dict(zip(people, dosages.T, strict=True))
    )


def real_planted(cohort, share, seed):
    """Leave ``share`` of B's reads in cells within 5 bins of the diagonal that average 10."""
    rng = np.random.default_rng(seed)
    raw = cohort.parts[0].bands
    pooled = cohort.parts[0].pooled()
    rows, columns = raw.positions()
    near = (columns > rows) & (columns - rows <= 5) & (pooled >= 10 * raw.n_samples)
    cells = rng.choice(np.flatnonzero(near), CELLS, replace=False)
    bands = Bands(raw.region, raw.resolution, raw.kept, raw.n_bands, raw.n_samples)
    for k, condition in enumerate(cohort.sheet.column("condition")):
        counts = raw.sample(k)
        counts[cells] = rng.binomial(counts[cells].astype(int), share if condition == "B" else 1)
        bands.put(k, counts)
    truth = pd.DataFrame({"bin1": rows[cells], "bin2": columns[cells]})
    return replace(cohort, parts=(replace(cohort.parts[0], bands=bands),)), truth


@cache
def _template(name, chrom, bands):
    """A real map's pixels up to ``bands`` apart, each with its share of the chromosome's reads."""
    file = open_map(HIC / f"{name}.cool")
    matrix = np.triu(file.read(parse_region(chrom, file.sizes, name), SIZE))
    rows, columns = np.nonzero(np.tril(matrix, bands))
    return len(matrix), rows, columns, matrix[rows, columns] / matrix.sum()


class Drawn:
    """Samples whose expected counts are a real map's, times the effects that are added to them.

    ``design`` has ``sample batch individual condition``. Each library has its own depth, P(s) and
    bin bias, and each individual its own pixels.
    """

    def __init__(self, source, design, seed, *, depth=4e6, bias=0.05, bands=100):
        self.rng = rng = np.random.default_rng(seed)
        self.chrom = source[1]
        self.bands = bands
        self.n, self.rows, self.columns, shares = _template(*source, bands)
        self.apart = self.columns - self.rows
        self.usual = depth * shares
        self.sheet = Sheet("drawn", design.assign(path=design["sample"] + ".cool"))
        self.in_b = (design["condition"] == "B").to_numpy()
        samples = len(design)
        self.logs = rng.normal(0, 0.15, (samples, 1))
        self.logs = self.logs + rng.normal(0, 0.03, (samples, 1)) * np.log1p(self.apart)
        self.add_bins(rng.normal(0, bias, (samples, self.n)))
        if design["individual"].duplicated().any():
            self.add_pixels("individual", 0.05)

    def add_bins(self, logs):
        self.logs += logs[:, self.rows] + logs[:, self.columns]

    def add_pixels(self, column, sd):
        """Give each level of a column its own effect on each pixel. ``sd`` may be by pixel."""
        codes = self.sheet.codes(column)
        self.logs += (sd * self.rng.normal(size=(codes.max() + 1, len(self.rows))))[codes]

    def plant(self, pixels, fold, doses=None):
        """Multiply some pixels by ``fold`` in B, or for each of ``doses`` (samples, pixels)."""
        self.logs[:, pixels] += np.log(fold) * (self.in_b[:, None] if doses is None else doses)
        return pd.DataFrame({"bin1": self.rows[pixels], "bin2": self.columns[pixels]})

    def strong_pixels(self, count=CELLS):
        """Choose among the pixels 2 to 20 bins apart that expect 100 reads or more."""
        fit = (self.apart >= 2) & (self.apart <= 20) & (self.usual >= 100)
        return self.rng.choice(np.flatnonzero(fit), count, replace=False)

    def genotypes(self, bins):
        """Draw a common variant in each of ``bins``: the table, and (samples, variants) dosages."""
        people = sorted(set(self.sheet.column("individual")))
        dosages = self.rng.binomial(2, 0.5, (len(bins), len(people)))
        sites = pd.DataFrame(
            {"chrom": self.chrom, "position": bins * SIZE + 1 + np.arange(len(bins))}
        )
        table = sites.join(pd.DataFrame(dosages, columns=people))
        return table, dosages.T[self.sheet.codes("individual")]

    def cohort(self, dispersion=0.005):
        means = self.usual * np.exp(self.logs)
        counts = self.rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * means))
        chunks = [[(self.rows, self.columns, each.astype(float))] for each in counts]
        region = Interval(self.chrom, 0, self.n * SIZE)
        part = count_bands(self.sheet, chunks, region=region, resolution=SIZE, bands=self.bands)
        return Cohort(sheet=self.sheet, parts=(part,), sizes={self.chrom: region.end})
