"""Write a result as files for other programs, and as figures."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from relocus.core.base.errors import InputError
from relocus.core.base.input_files import Files, input_files
from relocus.core.base.paths import PathLike
from relocus.core.base.progress import Progress, silent
from relocus.core.settings.keywords import takes_options
from relocus.core.store.batches import writing
from relocus.core.store.folders import REPORT, check_folder
from relocus.report.browser_tracks import (
    bed_rows,
    effect_bedgraph,
    regions_bed,
    relocalization_bedgraph,
    relocalization_table,
    significance_bedgraph,
)
from relocus.report.comparison import report_html
from relocus.report.gene_lists import gene_lists
from relocus.report.nucleus import files as nucleus_files
from relocus.report.parts import DEFAULT_PARTS, PARTS
from relocus.report.sections import sections_of, subject_of
from relocus.report.structure_formats import mmcif, multimds_structure, spacewalk
from relocus.report.supplement import supplement_sheets
from relocus.report.where_tracks import where_files
from relocus.report.workbook import supplement_files
from relocus.results.fish import Result, unwrapped
from relocus.results.nucleus import Nucleus
from relocus.results.pair import Pair
from relocus.results.regions import Regions

# A file's part, its name, and what makes its content.
_File = tuple[str, str, Callable[[], str | bytes]]


@takes_options()
def export(
    result: Result | Nucleus,
    folder: PathLike,
    *,
    parts: str | Iterable[str] = DEFAULT_PARTS,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write tables, tracks, structures and figures to ``folder``, and return their paths.

    Parameters
    ----------
    parts
        Any of `PARTS`: by default all but "pdf" and "report".
    overwrite
        Replace files of the same names, and remove the other files of earlier exports that no
        longer fit: those of these parts, and all of another result. No input is replaced.

    Notes
    -----
    Nothing is written until every file is made, so a cancelled export leaves the folder as it was.
    """
    folder = Path(folder).expanduser()
    wanted = {parts} if isinstance(parts, str) else set(parts)
    if not wanted or not wanted <= PARTS.keys():
        problem = (
            f"There is no part {min(wanted - PARTS.keys())!r}" if wanted else "No part is chosen"
        )
        raise InputError(f"{problem}. Choose from {', '.join(PARTS)}.")
    if isinstance(result, Nucleus):
        files, inputs, subject = _of_nucleus(result, wanted)
    else:
        files, inputs, subject = _of_comparison(unwrapped(result), wanted)
    names = [name for _, name, _ in files]
    check_folder(folder, names, inputs=inputs, overwrite=overwrite)
    contents = []
    for done, (part, name, make) in enumerate(files):
        progress(done / len(files), f"Making {name}")
        contents.append((name, part, make()))
    with writing(
        folder, inputs=inputs, overwrite=overwrite, subject=subject, outdates=PARTS
    ) as batch:
        for name, part, content in contents:
            batch.write(name, part, content)
    return [folder / name for name in names]


def _of_comparison(result: Pair | Regions, wanted: set[str]) -> tuple[list[_File], Files, str]:
    """Give the wanted files, the inputs that they must not replace, and what they show."""
    files = [*_data_files(result), *(_figure_files(result) if wanted & {"svg", "pdf"} else ())]
    files += _table_files(result, wanted)
    files = [file for file in files if file[0] in wanted]
    if not files and "genes" in wanted:
        raise InputError("Gene lists need regions and genes. Find regions, and add genes first.")
    return files, _inputs(result), subject_of(result)


def _of_nucleus(result: Nucleus, wanted: set[str]) -> tuple[list[_File], Files, str]:
    files = [*nucleus_files.exported_files(result, wanted)]
    files += _figure_files(result) if wanted & {"svg", "pdf"} else ()
    if not (files := [file for file in files if file[0] in wanted]):
        raise InputError(
            f"This nucleus has no part {min(wanted)!r}. Choose from table, bedgraph, cif, svg, "
            "pdf and report; and bed, if it has a contrast."
        )
    return files, result.inputs, nucleus_files.subject_of(result)


def _inputs(result: Pair | Regions) -> Files:
    """Add the structures, tracks and tables that a saved result names, which an export could be."""
    structures = [pair.imported.sources for pair in result.pairs if pair.imported]
    tracks = [track.sources for pair in result.pairs for track in pair.tracks]
    held = [frame.annotations for frame in result.analysis.frames]
    tables = [each.source for added in held for each in added.gene_tables]
    labels = [each.source for added in held for each in added.categories]
    return input_files(result, structures, tracks, tables, labels)


def _data_files(result: Pair | Regions) -> Iterator[_File]:
    yield "report", REPORT, partial(report_html, result)
    yield "bed", "regions.bed", partial(regions_bed, result)
    yield "bedgraph", "relocalization.bedgraph", partial(relocalization_bedgraph, result)
    if isinstance(result, Regions) and result.searched[0].tests_loci:
        yield "bedgraph", "effect.bedgraph", partial(effect_bedgraph, result)
        yield "bedgraph", "significance.bedgraph", partial(significance_bedgraph, result)
    yield from where_files(result)
    for section in sections_of(result):
        pair = section.pair
        stem = section.stem
        for side, letter in enumerate("ab"):
            yield "cif", f"{stem}_{letter}.cif", partial(mmcif, pair, side)
            name = f"multimds/{stem}_{letter}_structure.tsv"
            yield "multimds", name, partial(multimds_structure, pair, side)
        name = f"multimds/{stem}_relocalization.bed"
        yield "multimds", name, partial(bed_rows, relocalization_table(pair))
        yield "spacewalk", f"{stem}.sw", partial(spacewalk, pair)


def _table_files(result: Pair | Regions, wanted: set[str]) -> Iterator[_File]:
    """Work out only the tables that are wanted, since what they hold decides their files."""
    if "table" in wanted:
        for name, make in supplement_files(supplement_sheets(result)).items():
            yield "table", name, make
    if "genes" in wanted and isinstance(result, Regions) and len(result.gene_moves):
        for name, text in gene_lists(result).items():
            yield "genes", name, partial(str, text)


def _figure_files(result: Pair | Regions | Nucleus) -> Iterator[_File]:
    # Only these parts wait for matplotlib to load.
    from relocus.report.figures import figures_of
    from relocus.report.nucleus.figures import nucleus_figures
    from relocus.report.style import figure_bytes, styled

    @styled()
    def drawn(draw: Callable[[], Any], kind: str) -> bytes:
        return figure_bytes(draw(), kind)

    figures = nucleus_figures(result) if isinstance(result, Nucleus) else figures_of(result)
    for stem, draw in figures.items():
        for kind in "svg", "pdf":
            yield kind, f"figures/{stem}.{kind}", partial(drawn, draw, kind)
