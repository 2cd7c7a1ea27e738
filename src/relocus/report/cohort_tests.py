"""The report and the files of differential contacts and contact QTLs."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size, format_span
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress, silent
from relocus.core.settings.keywords import takes_options
from relocus.core.store.atomic import replacing, write_files
from relocus.core.store.coolers import check_outputs
from relocus.core.store.folders import tab_separated
from relocus.report.page import inline, render
from relocus.results.cohort.associations import Associations

_ROWS_AT_ONCE = 100_000
_MOST_ROWS = 200


def file_names(kind: str) -> tuple[str, ...]:
    """The report, the calls, every test, and the parameters."""
    return f"{kind}.html", f"{kind}.bedpe", f"{kind}_tests.tsv.gz", f"{kind}.json"


@takes_options()
def write_associations(
    found: Associations, folder: PathLike, *, overwrite: bool = False, progress: Progress = silent
) -> Path:
    """Write `file_names`. None takes its place until all are whole. Returns the report's path."""
    folder = Path(folder).expanduser()
    names = file_names(found.kind)
    check_outputs(found.corrected.sheet, folder, names, overwrite=overwrite)
    page, calls, tests, record = map(folder.joinpath, names)
    notes = {"findings": found.findings()} | found.parameters()
    texts = {page: associations_html(found), calls: bedpe(found)}
    with replacing(tests) as temporary:
        # Neither named nor dated inside, so that the same result gives the same bytes.
        with temporary.open("wb") as raw, gzip.GzipFile("", "wb", 1, raw, mtime=0) as file:
            file.write(tab_separated(found.table(slice(0))).encode())
            for start in range(0, len(found.tests), _ROWS_AT_ONCE):
                progress(start / len(found.tests), "Writing the tests")
                file.write(_rows(found.table(slice(start, start + _ROWS_AT_ONCE))).encode())
        write_files(texts | {record: json.dumps(notes, indent=2, default=np.generic.item) + "\n"})
    return page


def _rows(table: pd.DataFrame) -> str:
    """The rows of `tab_separated`, which would take longer than the tests did."""
    columns = []
    for _, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            codes, names = pd.factorize(column)
            safe = tab_separated(pd.DataFrame({"name": names})).split("\n")[1:]
            column = pd.Series(safe).iloc[codes]
        columns.append(column.tolist())
    line = "\t".join("%.8g" if each.kind == "f" else "%s" for each in table.dtypes) + "\n"
    return "".join(map(line.__mod__, zip(*columns, strict=True)))


def bedpe(found: Associations) -> str:
    """The ten standard columns, with -log10 q as the score, and then the statistics."""
    hits = found.hits
    names = hits["variant"] if found.genotypes else [f"diff{k + 1}" for k in range(len(hits))]
    scores = np.abs(np.log10(hits["q"].clip(1e-300))).round(2)
    standard = hits.iloc[:, :6].assign(name=names, score=scores, strand1=".", strand2=".")
    return "#" + tab_separated(standard.join(hits.loc[:, "effect":]))


def hit_rows(found: Associations, most: int) -> tuple[list[str], list[list[str]]]:
    """The header and the strongest calls, for people to read."""
    named = bool(found.genotypes)
    rows = [
        [
            f"{row.chrom1}:{format_span(row.start1, row.end1)}",
            format_span(row.start2, row.end2),
            *([row.variant] if named else []),
            *(f"{row.effect:+.2f}", f"{row.p:.2g}", f"{row.q:.2g}"),
        ]
        for row in found.links.head(most).itertuples()
    ]
    return ["First bin", "Second bin", *["Variant"] * named, "Effect", "p", "q"], rows


def associations_html(found: Associations) -> str:
    # These load matplotlib.
    from relocus.report.cohort_figures import calibration_figure, calls_figure
    from relocus.report.style import styled

    corrected = found.corrected
    header, rows = hit_rows(found, _MOST_ROWS)
    with styled():
        figures = {"calibration": inline(calibration_figure(found))}
        if rows:
            figures["calls"] = inline(calls_figure(found))
    numbers = {
        "Contacts called": f"{len(found.links):,}",
        "Tests": f"{len(found.tests):,}",
        "With p < 0.05": f"{(found.tests['p'] < 0.05).mean():.1%}",
        "Lambda": f"{found.inflation:.2f}",
    }
    cautions = found.cautions()
    return render(
        "cohort_tests.html",
        found=found,
        name=Path(corrected.sheet.name).name,
        chromosomes=list(found.tests["chrom"].cat.categories),
        resolution=format_size(corrected.cohort.resolution),
        numbers=numbers,
        findings=[each for each in found.findings() if each not in cautions],
        cautions=cautions,
        figures=figures,
        header=header,
        rows=rows,
        files=file_names(found.kind),
        settings={"Test": vars(found.settings), "Values": vars(corrected.settings)},
    )
