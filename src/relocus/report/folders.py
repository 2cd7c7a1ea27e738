"""Write a result to a command's folder: the file itself, its tables, findings and page."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from relocus.api.saving import save
from relocus.core.model.region_tests import REGION_COLUMNS
from relocus.core.store.atomic import staged
from relocus.core.store.folders import FILES, FISH_FILES, tab_separated
from relocus.report.comparison import report_html
from relocus.results.fish import FishFit, Result
from relocus.results.fish_findings import fish_findings, fish_numbers
from relocus.results.pair import Pair
from relocus.results.regions import Regions


def write_folder(result: Pair | Regions, folder: Path) -> None:
    """Write all of `FILES`, the empty ones too, so that none is left from an earlier result."""
    if isinstance(result, Regions):
        loci = result.loci
        regions = result.table
    else:
        pair = result.pairs[0]
        loci = pair.loci.join(pair.feature_table)
        regions = pd.DataFrame(columns=list(REGION_COLUMNS))
    tables = map(tab_separated, (loci, regions, result.sites, result.mark_tests, result.artefacts))
    texts = *tables, summary(result), report_html(result)
    _write(result, folder / FILES[0], dict(zip(FILES[1:], texts, strict=True)))


def write_fish(fit: FishFit, folder: Path) -> None:
    numbers = json.dumps(fish_numbers(fit.agreement, fit.pair.labels), indent=2) + "\n"
    texts = numbers, tab_separated(fit.probes), report_html(fit)
    _write(fit, folder / FISH_FILES[0], dict(zip(FISH_FILES[1:], texts, strict=True)))


def _write(result: Result, path: Path, texts: Mapping[str, str]) -> None:
    with staged({path.with_name(name): text for name, text in texts.items()}):
        save(result, path)


def summary(result: Pair | Regions) -> str:
    """Write the findings of the search, and then those of each chromosome, as paragraphs."""
    paragraphs = [result.findings()] if isinstance(result, Regions) else []
    for pair in result.pairs:
        checks = pair.checks.summary(pair.labels) if pair.checks else pair.chrom
        fish = fish_findings(pair.fish, pair.labels) if pair.fish else []
        paragraphs.append([checks, *pair.findings(), *pair.compartment_findings(), *fish])
    return "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n"
