"""Simulate chromosomes and reads, with known answers. Structures are in radii of gyration."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from relocus.core.base.genome import Interval
from relocus.core.fit.geometry import radius_of_gyration
from relocus.core.model.bins import Bins, separations
from relocus.core.model.design import Design
from relocus.core.model.pixels import Pixels
from relocus.core.normalize.masking import masked_contacts
from relocus.core.pipeline.frames import Fitting, fitted_frame
from relocus.core.pipeline.inputs import Reads
from relocus.core.settings import SEED, Reconstruction
from relocus.core.settings.keywords import ReconstructionOptions
from relocus.core.settings.options import Preset
from relocus.results.pair import Pair

RESOLUTION = 100_000


def smooth_field(n: int, width: float, rng: np.random.Generator, axes: int = 3) -> np.ndarray:
    """Draw (n, axes) Gaussian noise, blurred over ``width`` bins, of mean square length 1."""
    margin = int(4 * width) + 1
    field = gaussian_filter1d(rng.normal(size=(n + 2 * margin, axes)), width, axis=0)
    return field[margin:-margin] * (2 * np.pi**0.5 * width / axes) ** 0.5


def polymer(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw a compact (n, 3) chain, and the compartment score that lies along its first axis."""
    compartment = np.tanh(2 * smooth_field(n, max(1, n / 80), rng, axes=1)[:, 0])
    turns = np.linspace(0, 1, n)[:, np.newaxis] * np.pi * [1, 2, 3]
    chain = np.cos(turns) * [0.3, 0.5, 0.45] + 0.45 * smooth_field(n, n / 30, rng)
    chain[:, 0] += 0.5 * compartment
    chain += 0.12 * smooth_field(n, 1, rng)
    return (chain - chain.mean(axis=0)) / radius_of_gyration(chain[np.newaxis]), compartment


def contact_rates(structure: np.ndarray) -> np.ndarray:
    """Take distance to the power -4, with a spread between cells that grows with separation."""
    separation = separations(np.arange(len(structure))) / len(structure)
    return (cdist(structure, structure, "sqeuclidean") + 0.08 + 0.2 * separation**0.5) ** -2


def sequence(rates: np.ndarray, depth: float, rng: np.random.Generator) -> np.ndarray:
    """Draw a symmetric map of about ``depth`` reads."""
    upper = np.triu(rates)
    reads = rng.poisson(upper * depth / upper.sum())
    return reads + np.triu(reads, 1).T


def moved(structure: np.ndarray, loci: np.ndarray, step: np.ndarray) -> np.ndarray:
    shifted = structure.copy()
    shifted[loci] += step
    return shifted


def traces(
    structure: np.ndarray, count: int, rng: np.random.Generator, step: int = 10
) -> pd.DataFrame:
    """Draw single-cell traces in micrometres, of probes ``step`` bins long; 5% are missed.

    Each cell has its own bends, orientation, handedness and place, around a radius of 0.8.
    """
    probes = len(structure) // step
    mean = structure[: probes * step].reshape(probes, step, 3).mean(axis=1)
    cells = np.array([mean + 0.7 * smooth_field(probes, 0.7, rng) for _ in range(count)])
    turns = np.linalg.qr(rng.normal(size=(count, 3, 3))).Q
    x, y, z = (0.8 * cells @ turns + rng.uniform(5, 50, (count, 1, 3))).reshape(-1, 3).T
    trace, probe = np.divmod(np.arange(len(x)), probes)
    start = probe * step * RESOLUTION
    end = (probe + 1) * step * RESOLUTION
    spots = {
        "trace": trace + 1,
        "chrom": "chrS",
        "start": start,
        "end": end,
        "x": x,
        "y": y,
        "z": z,
    }
    return pd.DataFrame(spots)[rng.random(len(x)) > 0.05]


def pixels_of(matrix: np.ndarray) -> Pixels:
    rows, columns = map(np.ascontiguousarray, np.nonzero(np.triu(matrix)))
    return rows, columns, matrix[rows, columns].astype(float)


def pair_from_matrices(
    a: Sequence[np.ndarray],
    b: Sequence[np.ndarray],
    *,
    preset: Preset = "default",
    seed: int = SEED,
    **options: Unpack[ReconstructionOptions],
) -> Pair:
    """Reconstruct lists of symmetric matrices, which are taken as ``chrS`` at 100 kb."""
    settings = Reconstruction.from_preset(preset, **options)
    names = [[f"A{k + 1}" for k in range(len(a))], [f"B{k + 1}" for k in range(len(b))]]
    bins = Bins.tiling(Interval("chrS", 0, len(a[0]) * RESOLUTION), RESOLUTION)
    contacts = masked_contacts(
        Design.of_maps(("A", "B"), names),
        [[pixels_of(matrix)] for matrix in (*a, *b)],
        bins,
        np.zeros(len(bins), bool),
        settings,
    )
    return Pair.of(fitted_frame(Reads.of(contacts), Fitting(preset, settings, seed)))
