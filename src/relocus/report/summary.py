"""Summarize a result as strict JSON, for a pipeline's next step."""

import json
import math
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from relocus.core.base.assemblies import agreed_assembly, measured_assembly
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import at_longest_intervals
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study


def assembly_of(result: Pair | Regions | Study) -> str:
    """Name the assembly that the chromosomes' lengths show, or give "" if they show none."""
    return agreed_assembly(
        measured_assembly(pair.chrom, pair.chrom_length, pair.resolution) for pair in result.pairs
    )


def summary_json(result: Pair | Regions | Study) -> str:
    """Give the verdict, counts, settings and regions. A number that is not known is null."""
    frames = result.analysis.frames
    first = result.pairs[0]
    calls = result.analysis.calls
    searched = result if isinstance(result, Regions | Study) else None
    regions = at_longest_intervals(searched.table) if searched else pd.DataFrame({"direction": []})
    counted = (
        regions[regions["contrast"].isin(result.tests[:1])]
        if isinstance(result, Study)
        else regions
    )
    chromosomes = list(map(_chromosome, frames))
    summed = pd.DataFrame([each["counts"] for each in chromosomes]).sum().to_dict()
    summary = {
        "version": version("relocus"),
        "conditions": frames[0].structures.conditions,
        "verdict": searched.verdict() if searched else None,
        "complete": not result.analysis.failed,
        "global_p": searched.global_p if searched else None,
        "assembly": assembly_of(result) or None,
        "resolution": first.resolution,
        "counts": {"chromosomes": len({pair.chrom for pair in result.pairs}), **summed},
        "directions": counted["direction"].value_counts().to_dict(),
        "settings": {
            "reconstruction": _recipe(first.origin),
            "search": _recipe(calls),
            "peaks": {"preset": first.peaks.preset, **vars(first.peaks.settings)},
        },
        "findings": result.findings(),
        "skipped": result.analysis.skipped,
        "failed": result.analysis.failed,
        "left_out": result.left_out.to_dict("records"),
        "chromosomes": chromosomes,
        "regions": regions.to_dict("records"),
    }
    if isinstance(result, Study):
        summary |= {"times": result.times, "contrasts": result.extents.to_dict("records")}
    return json.dumps(_plain(summary), indent=2, allow_nan=False) + "\n"


def _recipe(made: Any) -> dict[str, Any] | None:
    return {"preset": made.preset, "seed": made.seed, **vars(made.settings)} if made else None


def _chromosome(frame: Frame) -> dict[str, Any]:
    membership = frame.membership
    fitted = frame.structures.fitted
    compartments = frame.annotations.compartments
    peaks = frame.annotations.peaks
    return {
        **vars(frame.bins.region),
        "counts": {
            "regions": len(np.unique(membership[membership > 0])),
            "loci": len(frame.bins),
            "loci_in_regions": np.count_nonzero(membership),
            "masked_bins": len(frame.contacts.masked) if frame.contacts else 0,
            "peaks": len(peaks.table) if peaks else 0,
            "artefacts": len(frame.contacts.artefacts) if frame.contacts else 0,
        },
        "oriented": bool(compartments and compartments.is_oriented),
        "converged": fitted.convergence.converged if fitted else None,
        "exponent": fitted.settings.exponent if fitted else None,
        "similarity": fitted.settings.similarity if fitted else None,
        "null": frame.test.null if frame.test else None,
        "constants": frame.test.constants if frame.test else None,
    }


def _plain(value: Any) -> Any:
    """Turn numpy's numbers into Python's, and those that JSON lacks into None."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
