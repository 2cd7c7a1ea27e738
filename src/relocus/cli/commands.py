"""These commands import what they need only when they run, so that ``--help`` answers at once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

import relocus
from relocus.cli.cohort import cohort
from relocus.cli.follow_up import COMMANDS
from relocus.cli.measure import measure
from relocus.cli.nucleus import nucleus
from relocus.cli.options import (
    exclude_flag,
    given,
    memory_flag,
    orient_flag,
    output_flags,
    preset_flag,
    radial_flag,
    region_flag,
    scheduler_flag,
    seed_flag,
    settings_flags,
    stacked,
)
from relocus.cli.searching import conclude, print_found, search_into
from relocus.cli.standard_output import watched_output
from relocus.cli.study import study
from relocus.cli.window import why_no_window
from relocus.core.base.errors import ExistsError, InputError
from relocus.core.settings import Reconstruction, Search
from relocus.simulate.sample import LABELS, sample_maps

_FOLDER = click.Path(path_type=Path)


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        with watched_output():
            return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, ending a user's mistake in one line with no traceback or usage text."""
        try:
            return super().invoke(ctx)
        except ExistsError as error:
            remedy = "Use another folder, or --overwrite."
            raise click.ClickException(f"{error.problem} {remedy}") from error
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:  # such as a full disk under a library's cache
            where = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{where}.") from error
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from error


@click.group(
    cls=_Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="relocus")
def main() -> None:
    """Find the parts of a chromosome that move in 3D between Hi-C conditions."""


main.add_command(cohort)
main.add_command(measure)
main.add_command(study)
main.add_command(nucleus)


def _place_options(about_resolution: str) -> Callable:
    return stacked(
        region_flag,
        click.option("--resolution", help=about_resolution),
        click.option("--label-a", help="A name for the first condition.  [default: its file's]"),
        click.option("--label-b", help="A name for the second.  [default: its file's]"),
    )


_MAPS: dict[str, Any] = {"multiple": True, "required": True, "metavar": "FILE"}
_map_options = stacked(
    click.option("-a", help="The first condition's map. Repeat for replicates.", **_MAPS),
    click.option("-b", help="The second's map: cooler, .hic or text.", **_MAPS),
    _place_options("Such as 100kb.  [default: one that both maps support]"),
    exclude_flag,
)


@main.command()
@_map_options
@output_flags
@seed_flag
@preset_flag
@orient_flag
@radial_flag
@click.option(
    "--similarity-weights", metavar="BEDGRAPH", help="Multiply the similarity weight by locus."
)
@memory_flag
@scheduler_flag
@settings_flags(Reconstruction, Search)
def compare(output: Path, overwrite: bool, label_a: str, label_b: str, **options: Any) -> None:
    """Build both structures and find the regions that moved.

    Chromosomes run in parallel. After a break, the same command resumes. The exit status is 3 if
    results were written without a chromosome that failed.
    """
    regions = _compare(
        relocus.compare, output, overwrite, labels=(label_a, label_b), **given(options)
    )
    conclude(regions, output)


@main.command()
@click.option(
    "-a", required=True, metavar="FILE", help="multiMDS, 3dg, n3d, g3d, cmm, PDB, mmCIF or xyz."
)
@click.option(
    "-b", required=True, metavar="FILE", help="The second structure. It may be in the same file."
)
@_place_options("A g3d file's, or that of beads without positions.")
@click.option("--model-a", help="The first's homologue, model or chain, if it has several: mat, 2.")
@click.option("--model-b", help="The second's homologue, model or chain.")
@click.option("--bins", metavar="BED", help="A row for each bead, for files without positions.")
@click.option(
    "--align/--as-aligned",
    default=None,
    help="Scale the second and lay it over the first, or leave it.  [default: align]",
)
@output_flags
@seed_flag
@preset_flag
@memory_flag
@scheduler_flag
@settings_flags(Search)
def structures(output: Path, overwrite: bool, **options: Any) -> None:
    """Find the regions that moved between two structures made elsewhere.

    Chromosomes run in parallel and resume, as for compare.
    """
    for name in "label", "model":
        options[f"{name}s"] = options.pop(f"{name}_a"), options.pop(f"{name}_b")
    regions = _compare(relocus.compare_structures, output, overwrite, **given(options))
    conclude(regions, output)


def _compare(
    work: Callable, output: Path, overwrite: bool, scheduler: str | None = None, **options: Any
) -> relocus.Regions:
    from relocus.cli.terminal import working
    from relocus.core.store.folders import FILES

    with working(output, FILES, overwrite=overwrite, scheduler=scheduler) as progress:
        regions = search_into(output, partial(work, **options), progress, overwrite=overwrite)
    print_found(regions, output)
    return regions


@main.command()
@_map_options
def check(
    *,
    a: list[str],
    b: list[str],
    regions: list[str],
    resolution: str | None,
    label_a: str,
    label_b: str,
    exclude: str | None,
) -> None:
    """Show depth, sparsity, P(s) and masked bins, without fitting."""
    from relocus.core.pipeline.map_inputs import MapReader
    from relocus.core.read.given_maps import given_maps
    from relocus.results.checks import Checks
    from relocus.results.left_out import left_out_findings

    design, _ = given_maps(a, b, (label_a, label_b))
    reader = MapReader(design, regions, resolution, Reconstruction(), exclude=exclude)
    problems = []
    for region in reader.regions:
        try:
            reads = reader.read(region)
        except InputError as error:
            problems.append(str(error))
            continue
        checks = Checks.of(reads.contacts, reads.checks)
        click.echo(checks.summary(design.conditions))
        findings = checks.decay_finding(design.conditions), *checks.coverage_findings()
        click.echo("\n".join(findings) + "\n")
    for finding in left_out_findings(reader.left_out):
        click.echo(finding)
    if problems:
        raise InputError("\n".join(problems))


@main.command()
@click.option("--no-window", is_flag=True, help="Only write the results.")
@click.option("-o", "--output", type=_FOLDER, default="relocus-demo", show_default=True)
def demo(no_window: bool, output: Path) -> None:
    """Analyse the simulated sample, and open the result."""
    earlier = output / "result.relocus"
    if earlier.exists():
        result = relocus.load(earlier)
        if not isinstance(result, relocus.Regions) or result.pairs[0].labels != LABELS:
            raise InputError(f"{output} holds the results of other maps. Use another folder.")
    a, b = sample_maps()
    regions = _compare(relocus.compare, output, earlier.exists(), a=a, b=b, labels=LABELS)
    if no_window:
        return
    if reason := why_no_window():
        click.echo(f"No window was opened: {reason}.")
        return
    from relocus.scene.actions import run_window

    run_window(regions, (a, b))


@main.command()
@click.argument("path", type=_FOLDER, required=False)
@click.option("--picture", type=_FOLDER, help="Save the result's view as this PNG, and quit.")
@click.option("--at", "where", help="The picture's chromosome, or a gene or range to label in it.")
@click.option("--width", type=int, help="The picture's width in pixels.  [default: 3000]")
@click.option("--theme", type=click.Choice(["light", "dark"]), help="[default: light]")
@click.option("--transparent", is_flag=True, default=None, help="Leave out its background.")
@click.option("--captions/--no-captions", default=None, help="Its title, notes and colour key.")
def view(path: Path | None, picture: Path | None, **look: Any) -> None:
    """Open napari on a result, its folder, a map or a structure, or on nothing."""
    from relocus.core.read.inputs import check_input
    from relocus.core.store.archive import SUFFIX

    is_input = path is not None and path.suffix.lower() != SUFFIX and not path.is_dir()
    if path and is_input:
        check_input(path)
    result = relocus.load(path) if path and not is_input else None
    look = {name: value for name, value in look.items() if value is not None}
    if look and not picture:
        raise InputError("These options are those of a picture. Name its file with --picture.")
    if picture and result is None:
        raise InputError("--picture needs a result, or its folder. Run relocus compare first.")
    if reason := why_no_window():
        raise InputError(f"Cannot open a window: {reason}.")
    from relocus.scene.actions import photograph, run_window

    if picture and result is not None:
        click.echo(f"Wrote {photograph(result, picture, **look)}.")
    else:
        run_window(result, [path] if path and is_input else [])
