"""Report on a cohort's batch effects, before and after correction."""

from pathlib import Path

from relocus.core.base.genome import format_size
from relocus.core.base.paths import PathLike
from relocus.core.settings.keywords import takes_options
from relocus.core.store.batches import writing
from relocus.core.store.folders import check_folder, tab_separated
from relocus.report.cohort_captions import CAPTIONS
from relocus.report.cohort_methods import diagnosis_methods
from relocus.report.methods import references
from relocus.report.page import assembly_of, inline, number, render
from relocus.results.cohort.diagnosis import Diagnosis

_TABLES = (
    "summary",
    "decay",
    "distributions",
    "explained",
    "components",
    "scores",
    "correlations",
    "compartments",
    "samples",
)
FILES = ("report.html", *(f"qc_{name}.tsv" for name in _TABLES), "qc_left_out.tsv")


@takes_options()
def write_diagnosis(diagnosis: Diagnosis, folder: PathLike, *, overwrite: bool = False) -> Path:
    """Write the report and the tables behind it, and return the report's path."""
    folder = Path(folder).expanduser()
    inputs = diagnosis.corrected.inputs
    check_folder(folder, FILES, inputs=inputs, overwrite=overwrite)
    tables = *(getattr(diagnosis, name) for name in _TABLES), diagnosis.corrected.left_out
    texts = diagnosis_html(diagnosis), *map(tab_separated, tables)
    with writing(folder, inputs=inputs, overwrite=overwrite) as batch:
        for name, text in zip(FILES, texts, strict=True):
            batch.write(name, "qc", text)
    return folder / FILES[0]


def diagnosis_html(diagnosis: Diagnosis) -> str:
    # These load matplotlib.
    from relocus.report.cohort_figures import FIGURES
    from relocus.report.style import styled

    corrected = diagnosis.corrected
    kept = diagnosis.compartments_kept
    sheet = corrected.sheet
    table = corrected.sheet.batch_table()
    with styled():
        drawn = {name: draw(diagnosis) for name, draw in FIGURES.items()}
        figures = {name: inline(figure) for name, figure in drawn.items() if figure}
    suspects = diagnosis.suspects()
    methods = diagnosis_methods(diagnosis)
    named = ["sample", *sheet.table.columns.intersection(["batch", "individual", "condition"])]
    samples = [
        [
            *row[named],
            number(row["contacts"], ",.0f"),
            number(row["decay_slope"]),
            number(kept.get(row["sample"], float("nan"))),
        ]
        for _, row in corrected.samples.iterrows()
    ]
    return render(
        "cohort.html",
        diagnosis=diagnosis,
        corrected=corrected,
        name=Path(sheet.name).name,
        chromosomes=list(dict.fromkeys(part.region.chrom for part in corrected.parts)),
        resolution=format_size(corrected.cohort.resolution),
        assembly=assembly_of(corrected.cohort.lengths, corrected.cohort.resolution),
        captions=CAPTIONS,
        suspects=suspects,
        findings=[each for each in diagnosis.findings()[1:] if each not in suspects],
        methods=methods,
        references=references(methods),
        figures=figures,
        summary=[(m, number(x), number(y)) for m, x, y in diagnosis.summary.to_numpy()],
        design=(["Batch", *table.columns], table.reset_index(names="").to_numpy().tolist()),
        named=[each.capitalize() for each in named],
        samples=samples,
        changes=corrected.settings.changes(corrected.preset),
    )
