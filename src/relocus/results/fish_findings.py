"""Word a comparison with FISH in sentences, as a table of text, and as JSON."""

from typing import Any

import numpy as np

from relocus.core.model.agreement import MODELS, Agreement
from relocus.results.left_out import left_out_findings

FISH_HEADER = {
    "": "",
    "Residual r": "Agreement in distances beyond genomic separation, with its 95% interval.",
    "Misfit": "Procrustes dissimilarity to the medoid trace, from 0 to 1.",
    "Percentile": "The share of the traces that lie closer to the medoid.",
    "µm/radius": "The scale at which model distances best give the mean ones.",
}


def fish_verdict(fish: Agreement, labels: tuple[str, str]) -> str:
    if fish.better:
        side = MODELS.index(fish.better)
        return f"{labels[side]} fits the traces better than {labels[1 - side]}."
    if max(fish.lead(side, 2)[0] for side in (0, 1)) <= 0:
        return "The traces cannot tell: neither structure fits them better than a straight line."
    return f"The traces cannot tell whether {labels[0]} or {labels[1]} fits better."


def fish_findings(fish: Agreement, labels: tuple[str, str]) -> list[str]:
    """Give the verdict and what qualifies it, in sentences."""
    low, high = fish.lead(0, 1)
    lead = fish.correlations[0, 0] - fish.correlations[0, 1]
    lost = {
        "clipped": fish.clipped,
        "dropped": fish.dropped,
        "outside the region": fish.outside,
    }
    losses = ", ".join(f"{count} {what}" for what, count in lost.items() if count)
    size = (fish.probes["end"] - fish.probes["start"]).median() / 1000
    found = [
        fish_verdict(fish, labels),
        f"Residual correlation of {labels[0]} less that of {labels[1]}: {lead:.2f} "
        f"(95% interval {low:.2f} to {high:.2f} over traces). A lead under {fish.least_lead} "
        "may be noise in the maps.",
        f"{len(fish.traces):,} traces of {len(fish.probes):,} probes, about {size:,.0f} kb each"
        + (f" ({losses})" if losses else "")
        + f", read in {fish.unit.replace('u', 'µ')}; "
        f"{np.isnan(fish.traces).mean():.0%} of the spots are missing.",
        "A low percentile is easy to reach: compare it with the straight line's.",
    ]
    if not fish.assembly:
        found.append("Nothing shows that probes and maps share an assembly; make sure of it.")
    return found + left_out_findings(fish.left_out)


def fish_rows(fish: Agreement, labels: tuple[str, str]) -> list[list[str]]:
    """Write the agreement's table as text, to go under `FISH_HEADER`."""
    return [
        [
            label,
            f"{r:.2f} ({low:.2f} to {high:.2f})",
            f"{misfit:.2f}",
            f"{place:.0f}",
            "" if model == "line" else f"{size:.2f}",
        ]
        for label, (model, misfit, place, r, low, high, size) in zip(
            (*labels, "Straight line"), fish.table.itertuples(), strict=True
        )
    ]


def fish_numbers(fish: Agreement, labels: tuple[str, str]) -> dict[str, Any]:
    models = {name: dict(row) for name, row in fish.table.iterrows()}
    del models["line"]["micrometres_per_radius"]
    for name, label in zip("ab", labels, strict=True):
        models[name]["label"] = label
    counts = {name: getattr(fish, name) for name in ("clipped", "dropped", "outside")}
    return models | {
        "better": fish.better,
        "verdict": fish_verdict(fish, labels),
        "difference_interval": list(fish.lead(0, 1)),
        "chrom": fish.probes["chrom"].iloc[0],
        "traces": len(fish.traces),
        "medoid": fish.names[fish.medoid],
        "median_dissimilarity": np.nanmedian(fish.reference),
        "probes": {"used": len(fish.probes)} | counts,
        "left_out": [vars(each) for each in fish.left_out],
    }
