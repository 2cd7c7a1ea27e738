"""The command that says whether given intervals or genes moved."""

from pathlib import Path
from typing import Any

import click

import relocus
from relocus.cli.options import contrast_flag, output_flags

_TABLE = "measure.tsv"


@click.command()
@click.argument("result", type=click.Path(path_type=Path))
@click.option(
    "--at",
    "where",
    required=True,
    metavar="FILE",
    help="A BED, a table or a list of gene names; or one gene or range.",
)
@click.option("--genes", metavar="FILE", help="Where the genes lie, if the result has none.")
@contrast_flag
@output_flags
def measure(
    *,
    result: Path,
    where: str,
    genes: str | None,
    contrast: tuple | None,
    output: Path,
    overwrite: bool,
) -> None:
    """Say whether some intervals or genes moved, how far, and where to."""
    from relocus.cli.terminal import print_table, say, working
    from relocus.core.base.input_files import input_files
    from relocus.core.store.batches import writing
    from relocus.core.store.folders import tab_separated
    from relocus.report.effects import format_interval, format_p
    from relocus.results.measurements import measurement_findings

    with working(output, [_TABLE], overwrite=overwrite) as progress:
        loaded: Any = relocus.load(result)
        table = relocus.measure(loaded, where, contrast=contrast, genes=genes, progress=progress)
        inputs = input_files(loaded, where, genes)
        with writing(output, inputs=inputs, overwrite=overwrite) as batch:
            batch.write(_TABLE, "measure", tab_separated(table))
    say("\n".join(measurement_findings(table)))
    if "contrast" in table:
        table["name"] += " in " + table["contrast"]
    rows = [
        (
            *(row.name, f"{row.effect:.2f}", format_interval(row.effect_low, row.effect_high)),
            *(format_p(row.q), row.direction if row.moved else "did not move"),
        )
        for row in table.dropna(subset="effect").sort_values("effect", ascending=False).itertuples()
    ]
    print_table(("Name", "Effect", "Interval", "q", "Direction"), rows, _TABLE)
    say(f"The table is {output.absolute() / _TABLE}")
