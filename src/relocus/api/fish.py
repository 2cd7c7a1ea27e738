"""Comparing a pair of structures with multiplexed FISH."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import named_assembly
from relocus.core.base.errors import InputError
from relocus.core.base.genome import find_chromosome, same_chromosome
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.features.fish.agreement import Agreement
from relocus.core.features.fish.probes import (
    Placed,
    coarsening,
    expected_assembly,
    map_assembly,
    place,
)
from relocus.core.features.fish.procrustes import MIN_SPOTS, dissimilarities, medoid
from relocus.core.features.fish.residuals import residual_correlations
from relocus.core.fit.geometry import radius_of_gyration, superpose
from relocus.core.model.traces import Spots
from relocus.core.read.chain import ChainFile
from relocus.core.read.tables import Source
from relocus.core.read.traces import read_spots
from relocus.core.settings import SEED, Imaging, checked_seed
from relocus.results.pair import Pair
from relocus.results.regions import Regions, pairs_of, with_pairs

_MIN_TRACES = 3


@dataclass(frozen=True, eq=False, repr=False)
class FishFit:
    """What `compare_fish` was given, with the comparison added to its pair at ``index``."""

    result: Pair | Regions
    index: int

    @property
    def pair(self) -> Pair:
        return pairs_of(self.result)[self.index]

    @property
    def agreement(self) -> Agreement:
        assert self.pair.fish is not None
        return self.pair.fish

    @property
    def table(self) -> pd.DataFrame:
        """Dissimilarity, percentile, residual correlation and scale, for a, b and the line."""
        return self.agreement.table

    @property
    def probes(self) -> pd.DataFrame:
        return self.agreement.probes

    def findings(self) -> list[str]:
        return self.agreement.findings(self.pair.labels)

    def __repr__(self) -> str:
        return f"<FishFit: {self.findings()[0]}>"


def compare_fish(
    result: Pair | Regions,
    traces: Source,
    *,
    probes: Source | None = None,
    chain: PathLike | None = None,
    assembly: str | None = None,
    chrom: str | None = None,
    seed: int = SEED,
    progress: Progress = silent,
    **options: Any,
) -> FishFit:
    """Say how well each structure agrees with chromatin traces, beside a straight line.

    Parameters
    ----------
    result
        A pair, or its regions.
    traces
        A 4DN FOF-CT core table, or a table of ``trace chrom start end x y z``; text or Excel.
    probes
        For traces that only number their probes: a table of where those lie, or the region that
        they tile evenly, such as ``"chr21:20,000,032-21,950,032"``.
    chain
        A chain file that lifts the probes to the maps' assembly.
    assembly
        That of the probes, where the files do not say or offer several.
    chrom
        Needed only if the traces and the result share several chromosomes.
    options
        Any setting of `relocus.core.settings.Imaging`.

    Notes
    -----
    The intervals cover the choice of traces, not the noise in the maps. A structure is an average
    over cells, so it is not expected to look like any one trace.
    """
    pairs = list(pairs_of(result))
    settings = Imaging.from_preset("default", **options)
    stated = named_assembly(assembly or "")
    if assembly and not stated:
        raise InputError(f"The assembly {assembly!r} is not known. Name one like hg38, or none.")
    progress(0, "Reading the traces")
    lifts = None if chain is None else ChainFile(chain)
    spots = read_spots(traces, probes, settings.unit, stated or expected_assembly(pairs[0], lifts))
    if stated and spots.assembly not in ("", stated):
        raise InputError(f"The files say that the probes are on {spots.assembly}, not {stated}.")
    spots = replace(spots, assembly=stated or spots.assembly)
    index = _traced(pairs, spots, chrom)
    placed = place(spots, pairs[index], lifts)
    checked = map_assembly(pairs[index]) if spots.assembly or chain else ""
    about = {
        "source": "a table" if isinstance(traces, pd.DataFrame) else str(traces),
        "assembly": checked,
        "unit": spots.unit,
    }
    fit = _agreement(pairs[index], placed, settings, checked_seed(seed), about, progress)
    pairs[index] = replace(pairs[index], fish=fit)
    return FishFit(with_pairs(result, pairs), index)


def _traced(pairs: list[Pair], spots: Spots, chrom: str | None) -> int:
    built = [pair.chrom for pair in pairs]
    traced = spots.table["chrom"].unique()
    wanted = [find_chromosome(chrom, built, "the result")] if chrom else built
    shared = [name for name in dict.fromkeys(wanted) if same_chromosome(name, traced)]
    if not shared:
        raise InputError(
            f"The traces are of {', '.join(traced[:30]) or 'nothing'}, and the structures of "
            f"{', '.join(wanted)}."
        )
    if shared[1:]:
        raise InputError(f"The traces cover {', '.join(shared)}. Name one chromosome to compare.")
    starts = spots.table["start"]
    on_it = [k for k, name in enumerate(built) if name == shared[0]]
    return max(on_it, key=lambda k: starts.between(pairs[k].starts[0], pairs[k].ends[-1]).sum())


def _agreement(
    pair: Pair, placed: Placed, settings: Imaging, seed: int, about: dict, progress: Progress
) -> Agreement:
    spans = placed.probes[["start", "end"]].to_numpy()
    traces = placed.traces
    centres = spans.mean(axis=1)
    line = np.outer((centres - centres.mean()) / centres.std(), [1, 0, 0])
    models = np.stack([*(coarsening(pair, spans) @ side for side in pair.coordinates), line])
    spots = np.isfinite(traces[..., 0]).sum(axis=1)
    # The fewer its spots, the better anything fits a trace.
    full = np.flatnonzero(spots >= max(MIN_SPOTS, np.quantile(spots, 0.9) / 2))
    if len(full) < _MIN_TRACES:
        raise InputError(
            f"Only {len(full)} traces have {MIN_SPOTS} spots on the structure; a comparison needs "
            f"{_MIN_TRACES}."
        )
    middle = int(full[medoid(traces[full], portion(progress, 0.2, 0.7))])
    reference = np.full(len(traces), np.nan)
    reference[full] = dissimilarities(traces[[middle]], traces[full])[0]
    reference[middle] = np.nan
    if np.isnan(reference).all():
        raise InputError(f"No two traces have {MIN_SPOTS} distinct spots in common.")
    rng = np.random.default_rng(seed)
    step = portion(progress, 0.7, 1)
    correlations, scale = residual_correlations(
        models, traces, centres, settings.resamples, rng, step
    )
    residuals = {
        f"residual_{side}": np.linalg.norm(laid_over(traces[middle], model) - model, axis=1) * size
        for side, model, size in zip("ab", models, scale, strict=False)
    }
    return Agreement(
        fingerprint=hashlib.sha256(traces.data).hexdigest(),
        settings=settings,
        seed=seed,
        probes=placed.probes.assign(**residuals),
        traces=traces,
        names=placed.names,
        medoid=middle,
        reference=reference,
        dissimilarity=dissimilarities(models, traces[[middle]])[:, 0],
        scale=scale,
        correlations=correlations,
        clipped=placed.clipped,
        dropped=placed.dropped,
        outside=placed.outside,
        **about,
    )


def laid_over(trace: np.ndarray, model: np.ndarray) -> np.ndarray:
    """``trace`` turned, perhaps mirrored, and brought to the size of ``model``. NaN stays NaN."""
    seen = np.isfinite(trace[:, 0])
    laid = trace.copy()
    sizes = [radius_of_gyration(each[np.newaxis, seen]) for each in (trace, model)]
    laid[seen] = superpose(trace[seen] * sizes[1] / (sizes[0] or 1), model[seen])
    return laid
