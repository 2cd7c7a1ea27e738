"""Write a result to a command's folder: the file itself, its tables, findings and page."""

import json
from pathlib import Path

import pandas as pd

from relocus.api.saving import as_saved
from relocus.core.features.partners import PARTNER_COLUMNS
from relocus.core.model.region_tests import REGION_COLUMNS, at_longest_intervals, interval_table
from relocus.core.store.archive import archive_bytes
from relocus.core.store.batches import writing
from relocus.core.store.folders import FILES, FISH_FILES, STUDY_FILES, tab_separated
from relocus.report.comparison import report_html
from relocus.report.parts import PARTS
from relocus.report.sections import subject_of
from relocus.report.summary import summary_json
from relocus.results.fish import FishFit
from relocus.results.fish_findings import fish_findings, fish_numbers
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study
from relocus.results.whereabouts import WHERE_COLUMNS


def write_folder(result: Pair | Regions | Study, folder: Path, *, overwrite: bool = False) -> None:
    """Write all of `FILES`, the empty ones too, so that none is left from an earlier result.

    A study has the `STUDY_FILES` too.
    With ``overwrite`` the folder's FISH and exported files go, if they show another result.
    """
    if isinstance(result, Regions | Study):
        loci = result.loci
        regions = at_longest_intervals(result.table)  # 0.2.0 saved the span of all intervals
        partners = result.partners
    else:
        pair = result.pairs[0]
        loci = pair.loci.join(pair.feature_table)
        regions = pd.DataFrame(columns=list(REGION_COLUMNS | WHERE_COLUMNS))
        partners = pd.DataFrame(columns=list(PARTNER_COLUMNS))
    intervals = result.intervals if isinstance(result, Study) else interval_table(regions)
    tables = [loci, regions, intervals, partners, result.sites]
    tables += [result.mark_tests, result.overlaps]
    tables += [result.artefacts, result.masked_bins, result.left_out]
    texts = *map(tab_separated, tables), summary(result), summary_json(result), _page(result)
    contents: list[str | memoryview] = [archive_bytes(as_saved(result)), *texts]
    files = dict(zip(FILES, contents, strict=True))
    if isinstance(result, Study):
        own = result.structures, result.paths, result.path_groups, result.sample_pairs
        files |= zip(STUDY_FILES, map(tab_separated, own), strict=True)
    with writing(
        folder,
        inputs=result.inputs,
        overwrite=overwrite,
        subject=subject_of(result),
        outdates=("fish", *PARTS),
    ) as batch:
        for name, content in files.items():
            batch.write(name, "result", content)


def write_fish(fit: FishFit, folder: Path, study: Study | None = None) -> None:
    """Write the `FISH_FILES`. If the fit is of a contrast, its whole ``study`` is what is saved."""
    kept = study.updated(fit) if study else fit
    numbers = json.dumps(fish_numbers(fit.agreement, fit.pair.labels), indent=2) + "\n"
    tables = map(tab_separated, (fit.probes, fit.left_out))
    texts = numbers, *tables, _page(fit)
    contents: list[str | memoryview] = [archive_bytes(as_saved(kept)), *texts]
    subject = subject_of(study or fit.result)
    with writing(folder, inputs=fit.inputs, overwrite=False, subject=subject) as batch:
        for name, content in zip(FISH_FILES, contents, strict=True):
            batch.write(name, "fish", content)


def _page(result: Pair | Regions | FishFit | Study) -> str:
    """Every command waits for its page, so this one draws only the strongest region's figure."""
    return report_html(result, most_regions=1)


def summary(result: Pair | Regions | Study) -> str:
    """Write the findings of the search, and then those of each chromosome, as paragraphs."""
    found = _of_study(result) if isinstance(result, Study) else _of_comparison(result)
    return "\n\n".join("\n".join(lines) for lines in found if lines) + "\n"


def _of_study(study: Study) -> list[list[str]]:
    by_frame = [
        [study.checks(k).summary(study.conditions), *study.structure_findings(k)]
        for k in range(len(study.frames))
    ]
    return [study.findings(), *by_frame]


def _of_comparison(result: Pair | Regions) -> list[list[str]]:
    paragraphs = [result.findings() if isinstance(result, Regions) else result.left_out_findings()]
    for pair in result.pairs:
        checks = pair.checks.summary(pair.labels) if pair.checks else pair.chrom
        fish = fish_findings(pair.fish, pair.labels) if pair.fish else []
        paragraphs.append([checks, *pair.structure_findings(), *pair.compartment_findings(), *fish])
    return paragraphs
