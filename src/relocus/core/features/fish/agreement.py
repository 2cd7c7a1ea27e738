"""Measure how well two structures, and a straight line, agree with placed traces."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.features.fish.probes import Placed, coarsening
from relocus.core.features.fish.procrustes import MIN_SPOTS, dissimilarities, medoid
from relocus.core.features.fish.residuals import residual_correlations
from relocus.core.fit.geometry import radius_of_gyration, superpose
from relocus.core.model.agreement import (
    LEAST_LEAD,
    LEAST_LEAD_IF_MATCHED,
    Agreement,
    residual_columns,
)
from relocus.core.model.structures import Structures
from relocus.core.settings.comparison import Imaging

_MIN_TRACES = 3


def measure_agreement(
    structures: Structures,
    placed: Placed,
    settings: Imaging,
    *,
    seed: int,
    source: str,
    assembly: str,
    unit: str,
    progress: Progress,
) -> Agreement:
    """Compare the structures with the traces. ``source``, ``assembly`` and ``unit`` are kept."""
    traces = placed.traces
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
    step = portion(progress, 0.7, 1)
    fits = _fits(structures, placed.probes, traces, middle, settings, seed, step)
    is_matched = structures.fitted and structures.fitted.contrast_gap
    return Agreement(
        fingerprint=hashlib.sha256(traces.data).hexdigest(),
        settings=settings,
        seed=seed,
        traces=traces,
        names=placed.names,
        medoid=middle,
        reference=reference,
        clipped=placed.clipped,
        dropped=len(placed.dropped),
        outside=len(placed.outside),
        source=source,
        assembly=assembly,
        unit=unit,
        least_lead=LEAST_LEAD_IF_MATCHED if is_matched else LEAST_LEAD,
        **fits,
    )


def measured_again(fish: Agreement, structures: Structures) -> Agreement:
    """Set other structures on the same bins against the same traces and resamples."""
    probes = fish.probes[["chrom", "start", "end"]]
    fits = _fits(structures, probes, fish.traces, fish.medoid, fish.settings, fish.seed, silent)
    return replace(fish, **fits)


def _fits(
    structures: Structures,
    probes: pd.DataFrame,
    traces: np.ndarray,
    middle: int,
    settings: Imaging,
    seed: int,
    progress: Progress,
) -> dict[str, Any]:
    """Give the fields of an `Agreement` that depend on the structures."""
    spans = probes[["start", "end"]].to_numpy()
    centres = spans.mean(axis=1)
    line = np.outer((centres - centres.mean()) / centres.std(), [1, 0, 0])
    on_probes = coarsening(structures.bins, spans)
    models = np.stack([*(on_probes @ each for each in structures.coordinates), line])
    rng = np.random.default_rng(seed)
    correlations, scale = residual_correlations(
        models, traces, centres, resamples=settings.resamples, rng=rng, progress=progress
    )
    names = residual_columns(len(structures.conditions))
    residuals = {
        name: np.linalg.norm(laid_over(traces[middle], model) - model, axis=1) * size
        for name, model, size in zip(names, models, scale, strict=False)
    }
    return {
        "probes": probes.assign(**residuals),
        "dissimilarity": dissimilarities(models, traces[[middle]])[:, 0],
        "scale": scale,
        "correlations": correlations,
    }


def laid_over(trace: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Turn, perhaps mirror, and scale ``trace`` onto ``model``. NaN stays NaN."""
    seen = np.isfinite(trace[:, 0])
    laid = trace.copy()
    sizes = [radius_of_gyration(each[np.newaxis, seen]) for each in (trace, model)]
    laid[seen] = superpose(trace[seen] * sizes[1] / (sizes[0] or 1), model[seen])
    return laid
