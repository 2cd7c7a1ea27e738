"""Write the report and the files of differential contacts and contact QTLs."""

import gzip
import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from relocus.core.base.genome import format_size, format_span
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress, silent
from relocus.core.settings.keywords import takes_options
from relocus.core.store.batches import writing
from relocus.core.store.folders import check_folder, tab_separated
from relocus.report.cohort_captions import CAPTIONS
from relocus.report.cohort_methods import association_methods
from relocus.report.methods import references
from relocus.report.page import assembly_of, inline, render
from relocus.results.cohort.associations import Associations

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_AT_ONCE = 100_000
_MOST_ROWS = 200


def file_names(kind: str) -> tuple[str, ...]:
    """Name the report, the calls, all tests, the parameters, what was left out and copy changes."""
    endings = ".html", ".bedpe", "_tests.tsv.gz", ".json", "_left_out.tsv", "_copy_changes.tsv"
    return tuple(kind + ending for ending in endings)


@takes_options()
def write_associations(
    found: Associations, folder: PathLike, *, overwrite: bool = False, progress: Progress = silent
) -> Path:
    """Write `file_names`, and return the report's path.

    No file takes its place until all of them are whole.
    """
    folder = Path(folder).expanduser()
    names = file_names(found.kind)
    inputs = found.corrected.inputs
    check_folder(folder, names, inputs=inputs, overwrite=overwrite)
    page, calls, tests, record, left_out, copies = names
    notes = {"findings": found.findings()} | found.parameters()
    texts = {page: associations_html(found), calls: bedpe(found)}
    texts[record] = json.dumps(notes, indent=2, default=np.generic.item) + "\n"
    texts[left_out] = tab_separated(found.left_out_table())
    texts[copies] = tab_separated(found.copy_changes)
    with writing(folder, inputs=inputs, overwrite=overwrite) as batch:
        for name, text in texts.items():
            batch.write(name, found.kind, text)
        temporary = batch.path(tests, found.kind)
        # Neither named nor dated inside, so that the same result gives the same bytes.
        with temporary.open("wb") as raw, gzip.GzipFile("", "wb", 1, raw, mtime=0) as file:
            file.write(tab_separated(found.table(slice(0))).encode())
            for start in range(0, len(found.tests), _ROWS_AT_ONCE):
                progress(start / len(found.tests), "Writing the tests")
                file.write(
                    _tab_separated_rows(found.table(slice(start, start + _ROWS_AT_ONCE))).encode()
                )
    return folder / page


@takes_options()
def plot_hit(found: Associations, number: int = 1) -> "Figure":  # noqa: UP037  (matplotlib is slow)
    """Draw one of ``found.links``, counted from 1, as a matplotlib figure.

    It has each sample's value by group or genotype, before and after correction, and the groups'
    maps around the contact. ``found.hit(number)`` has the numbers.
    """
    from relocus.report.cohort_test_figures import hit_figure  # it loads matplotlib

    return hit_figure(found, found.hit(number))


def _tab_separated_rows(table: pd.DataFrame) -> str:
    """Format rows as `tab_separated` does, which itself would take longer than the tests did."""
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
    """Format the calls as BEDPE, with -log10 q as the score and the statistics after it."""
    hits = found.hits
    names = hits["variant"] if found.genotypes else [f"diff{k + 1}" for k in range(len(hits))]
    scores = np.abs(np.log10(hits["q"].clip(1e-300))).round(2)
    standard = hits.iloc[:, :6].assign(name=names, score=scores, strand1=".", strand2=".")
    return "#" + tab_separated(standard.join(hits.loc[:, "effect":]))


def hit_rows(found: Associations, most: int) -> tuple[list[str], list[list[str]]]:
    """Format a header and the strongest calls for people to read."""
    variant_header = ["Variant"] if found.genotypes else []
    rows = []
    for link in found.links.head(most).itertuples():
        first_bin = f"{link.chrom1}:{format_span(link.start1, link.end1)}"
        second_bin = format_span(link.start2, link.end2)
        variant = [link.variant] if found.genotypes else []
        statistics = [f"{link.effect:+.2f}", f"{link.p:.2g}", f"{link.q:.2g}"]
        rows.append([first_bin, second_bin, *variant, *statistics])
    return ["First bin", "Second bin", *variant_header, "Effect", "p", "q"], rows


def associations_html(found: Associations) -> str:
    # These load matplotlib.
    from relocus.report.cohort_test_figures import FIGURES
    from relocus.report.style import styled

    corrected = found.corrected
    header, rows = hit_rows(found, _MOST_ROWS)
    suspects = found.suspects()
    names = ["calibration"] + ["calls", "hit"] * bool(rows) + ["checks"] * bool(suspects)
    with styled():
        figures = {name: inline(figure) for name in names if (figure := FIGURES[name](found))}
    numbers = {
        "Contacts called": f"{len(found.links):,}",
        "Tests": f"{len(found.tests):,}",
        "With p < 0.05": f"{(found.tests['p'] < 0.05).mean():.1%}",
        "Lambda": f"{found.inflation:.2f}",
    }
    cautions = found.cautions()
    methods = association_methods(found)
    copies = [
        [
            f"{row.chrom}:{format_span(row.start, row.end)}",
            *([f"{row.variant}, {row.allele}".removesuffix(", .")] if found.genotypes else []),
            row.kind,
            f"{row.fold:.2g}",
            f"{row.q:.2g}",
        ]
        for row in found.copy_changes.nsmallest(_MOST_ROWS, "q").itertuples()
    ]
    return render(
        "cohort_tests.html",
        found=found,
        name=Path(corrected.sheet.name).name,
        chromosomes=list(found.tests["chrom"].cat.categories),
        resolution=format_size(corrected.cohort.resolution),
        assembly=assembly_of(corrected.cohort.lengths, corrected.cohort.resolution),
        numbers=numbers,
        findings=[each for each in found.findings() if each not in (*suspects, *cautions)],
        suspects=suspects,
        copies=copies,
        captions=CAPTIONS,
        methods=methods,
        references=references(methods),
        cautions=cautions,
        figures=figures,
        header=header,
        rows=rows,
        files=file_names(found.kind),
        settings={"Test": vars(found.settings), "Values": vars(corrected.settings)},
    )
