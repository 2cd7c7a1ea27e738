"""The files of a nucleus: those of the command's folder, and those for other programs."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.api.saving import as_saved
from relocus.core.base.digests import digest
from relocus.core.store.archive import archive_bytes
from relocus.core.store.batches import writing
from relocus.core.store.folders import NUCLEUS_FILES, NUCLEUS_TABLES, REPORT, tab_separated
from relocus.report.browser_tracks import bed_rows
from relocus.report.nucleus.page import nucleus_html
from relocus.report.nucleus.sheets import supplement_sheets
from relocus.report.parts import PARTS
from relocus.report.sections import safe_name
from relocus.report.structure_formats import BeadChain, angstroms_per_radius, beads_as_mmcif
from relocus.report.workbook import supplement_files
from relocus.results.nucleus import Nucleus


def subject_of(result: Nucleus) -> str:
    """Hash what all files that are made of a nucleus show."""
    return digest(result.conditions, result.coordinates, result.radial, result.regions)


def write_folder(result: Nucleus, folder: Path, *, overwrite: bool = False) -> None:
    """Write all of `NUCLEUS_FILES`, the empty ones too, so that none is left from another run."""
    contents: list[str | memoryview] = [
        archive_bytes(as_saved(result)),
        *(tab_separated(getattr(result, name)) for name in NUCLEUS_TABLES),
        "\n".join(result.findings()) + "\n",
        nucleus_html(result),
    ]
    with writing(
        folder,
        inputs=result.inputs,
        overwrite=overwrite,
        subject=subject_of(result),
        outdates=("fish", *PARTS),
    ) as batch:
        for name, content in zip(NUCLEUS_FILES, contents, strict=True):
            batch.write(name, "result", content)


def exported_files(
    result: Nucleus, wanted: set[str]
) -> Iterator[tuple[str, str, Callable[[], str | bytes]]]:
    """Give each file's part, its name, and what makes its content. Figures are not among them."""
    yield "report", REPORT, partial(nucleus_html, result)
    if "table" in wanted:
        for name, make in supplement_files(supplement_sheets(result)).items():
            yield "table", name, make
    # The number keeps apart names that differ only in case, or in what no file name may hold.
    for k, condition in enumerate(result.conditions):
        stem = f"{k + 1}_{safe_name(condition)}"
        yield "cif", f"nucleus_{stem}.cif", partial(mmcif, result, k)
        track = result.bins.table.assign(value=result.radial[k])
        yield "bedgraph", f"radial_{stem}.bedgraph", partial(bed_rows, track)
    for k, test in enumerate(result.model.tests):
        stem = f"{k + 1}_{safe_name(test.contrast.name)}"
        track = result.bins.table.assign(value=test.loci["effect"])[test.loci["tested"]]
        yield "bedgraph", f"radial_change_{stem}.bedgraph", partial(bed_rows, track)
        regions = result.regions[result.regions["contrast"] == test.contrast.name]
        yield "bed", f"regions_{stem}.bed", partial(bed_rows, _as_bed(regions))


def _as_bed(regions: pd.DataFrame) -> pd.DataFrame:
    """Name each region by its way and number. Its score is its move in thousandths of a radius."""
    return (
        regions[["chrom", "start", "end"]]
        .assign(
            name=regions["direction"] + "_" + regions["region"].astype(str),
            score=(1000 * regions["effect"].abs()).round().astype(int),
        )
        .sort_values(["chrom", "start"])
    )


def mmcif(result: Nucleus, condition: int) -> str:
    """Format mmCIF, with a chain for each chromosome and the radial position as the B factor."""
    scale = angstroms_per_radius(result.coordinates)
    bins = result.bins
    names = [re.sub(r"[^A-Za-z0-9]", "", each.chrom.removeprefix("chr")) for each in bins.regions]
    if len({name.lower() for name in names} - {""}) < len(names):
        names = [str(number) for number in np.arange(len(names)) + 1]
    points, radial = scale * result.coordinates[condition], result.radial[condition]
    chains = [
        BeadChain(name, bins.numbers[chain] + 1, points[chain], radial[chain])
        for name, chain in zip(names, bins.chains, strict=True)
    ]
    title = (
        f"The nucleus of {result.conditions[condition]}, by Relocus {version('relocus')}: one of "
        "many arrangements, with homologues merged. A chain is a chromosome, and its residue n is "
        f"bin n of {result.resolution} bp. The nuclear radius is {scale:g} angstroms. The B factor "
        "is the radial position."
    )
    return beads_as_mmcif("nucleus", title, [chains])
