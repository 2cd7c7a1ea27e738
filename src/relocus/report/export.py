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
    bed_of,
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
from relocus.report.sections import safe_name, sections_of, subject_of
from relocus.report.structure_formats import mmcif, mmcif_of_all, multimds_structure, spacewalk
from relocus.report.study_supplement import study_sheets
from relocus.report.supplement import supplement_sheets
from relocus.report.where_tracks import where_files
from relocus.report.workbook import supplement_files
from relocus.results.fish import Result, unwrapped
from relocus.results.nucleus import Nucleus
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study

# A file's part, its name, and what makes its content.
_File = tuple[str, str, Callable[[], str | bytes]]


@takes_options()
def export(
    result: Result | Study | Nucleus,
    folder: PathLike,
    *,
    parts: str | Iterable[str] = DEFAULT_PARTS,
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write tables, tracks, structures and figures to ``folder``, and return their paths.

    A study's tracks and gene lists go in a folder for each test.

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
    result = result if isinstance(result, Study | Nucleus) else unwrapped(result)
    folder = Path(folder).expanduser()
    wanted = {parts} if isinstance(parts, str) else set(parts)
    if not wanted or not wanted <= PARTS.keys():
        problem = (
            f"There is no part {min(wanted - PARTS.keys())!r}" if wanted else "No part is chosen"
        )
        raise InputError(f"{problem}. Choose from {', '.join(PARTS)}.")
    if isinstance(result, Nucleus):
        files = [*nucleus_files.exported_files(result, wanted)]
        inputs, subject = result.inputs, nucleus_files.subject_of(result)
    else:
        files = _data_files(result, wanted)
        inputs, subject = _inputs(result), subject_of(result)
    if wanted & {"svg", "pdf"}:
        files += _figure_files(result)
    files = [file for file in files if file[0] in wanted]
    if not files and "genes" in wanted:
        raise InputError("Gene lists need regions and genes. Find regions, and add genes first.")
    if not files:
        raise InputError("This result has nothing to write for those parts. Choose others.")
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


def _data_files(result: Pair | Regions | Study, wanted: set[str]) -> list[_File]:
    files: list[_File] = [
        *_structure_files(result),
        ("report", REPORT, partial(report_html, result)),
    ]
    files += (
        _files_by_test(result, wanted)
        if isinstance(result, Study)
        else _files_of_two(result, wanted)
    )
    if "table" in wanted:
        sheets = study_sheets(result) if isinstance(result, Study) else supplement_sheets(result)
        files += [("table", *file) for file in supplement_files(sheets).items()]
    return files


def _inputs(result: Pair | Regions | Study) -> Files:
    """Add the structures, tracks and tables that a saved result names, which an export could be."""
    structures = [pair.imported.sources for pair in result.pairs if pair.imported]
    held = [frame.annotations for frame in result.analysis.frames]
    tracks = [track.sources for added in held for track in added.tracks]
    tables = [each.source for added in held for each in added.gene_tables]
    labels = [each.source for added in held for each in added.categories]
    return input_files(result, structures, tracks, tables, labels)


def _files_of_two(result: Pair | Regions, wanted: set[str]) -> Iterator[_File]:
    """List the tracks of two conditions, and their gene lists if those are wanted."""
    yield "bed", "regions.bed", partial(regions_bed, result)
    yield "bedgraph", "relocalization.bedgraph", partial(relocalization_bedgraph, result)
    if isinstance(result, Regions) and result.searched[0].tests_loci:
        yield "bedgraph", "effect.bedgraph", partial(effect_bedgraph, result)
        yield "bedgraph", "significance.bedgraph", partial(significance_bedgraph, result)
    yield from where_files(result)
    for section in sections_of(result):
        name = f"multimds/{section.stem}_relocalization.bed"
        yield "multimds", name, partial(bed_rows, relocalization_table(section.pair))
    if "genes" in wanted and isinstance(result, Regions) and len(result.gene_moves):
        for name, text in gene_lists(result).items():
            yield "genes", name, partial(str, text)


def _files_by_test(study: Study, wanted: set[str]) -> Iterator[_File]:
    for number, test in enumerate(study.tests, 1):
        folder = f"{number}_{safe_name(test)}"
        if test in study.contrasts:
            files = _files_of_two(study.contrast(test), wanted)
            yield from ((part, f"{folder}/{name}", make) for part, name, make in files)
        else:
            rows = study.table[study.table["contrast"] == test]
            yield "bed", f"{folder}/regions.bed", partial(bed_of, rows, study.verdict())


def _structure_files(result: Pair | Regions | Study) -> Iterator[_File]:
    for section, frame in zip(sections_of(result), result.analysis.frames, strict=True):
        pair, stem, structures = section.pair, section.stem, frame.structures
        if isinstance(result, Study):
            sides = [f"{k}_{safe_name(name)}" for k, name in enumerate(result.conditions, 1)]
            yield "cif", f"{stem}.cif", partial(mmcif_of_all, pair, structures)
        else:
            sides = ["a", "b"]
            for k, side in enumerate(sides):
                yield "cif", f"{stem}_{side}.cif", partial(mmcif, pair, k)
        for side, points in zip(sides, structures.coordinates, strict=True):
            name = f"multimds/{stem}_{side}_structure.tsv"
            yield "multimds", name, partial(multimds_structure, pair, points)
        yield "spacewalk", f"{stem}.sw", partial(spacewalk, pair, structures)


def _figure_files(result: Pair | Regions | Study | Nucleus) -> Iterator[_File]:
    # Only these parts wait for matplotlib to load.
    from relocus.report.figures import figures_of
    from relocus.report.nucleus.figures import nucleus_figures
    from relocus.report.study_figures import study_figures
    from relocus.report.style import figure_bytes, styled

    @styled()
    def drawn(draw: Callable[[], Any], kind: str) -> bytes:
        return figure_bytes(draw(), kind)

    if isinstance(result, Nucleus):
        figures = nucleus_figures(result)
    else:
        figures = study_figures(result) if isinstance(result, Study) else figures_of(result)
    for stem, draw in figures.items():
        for kind in "svg", "pdf":
            yield kind, f"figures/{stem}.{kind}", partial(drawn, draw, kind)
