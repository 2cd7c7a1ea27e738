"""These commands take a saved result further. RESULT is a .relocus file, or its folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

import relocus
from relocus.cli.options import (
    contrast_flag,
    given,
    orient_flag,
    output_flags,
    preset_flag,
    seed_flag,
    settings_flags,
    stacked,
)
from relocus.cli.searching import conclude, print_found
from relocus.core.base.errors import InputError
from relocus.core.settings import Axes, Imaging, Reconstruction, Search, Wavelet
from relocus.report.parts import DEFAULT_PARTS, PARTS

_result = click.argument("result", type=click.Path(path_type=Path))


def _load(path: Path, *, takes_nucleus: bool = False) -> Any:
    from relocus.results.fish import unwrapped

    loaded = relocus.load(path)
    if isinstance(loaded, relocus.Nucleus) and not takes_nucleus:
        raise InputError(f"{path} holds a whole nucleus. This takes a comparison or a study.")
    return loaded if isinstance(loaded, relocus.Study | relocus.Nucleus) else unwrapped(loaded)


def _run(step: Callable[[Any, Callable], Any], result: Path, output: Path, overwrite: bool) -> Any:
    from relocus.cli.terminal import say_written, working
    from relocus.core.store.folders import (
        FILES,
        REPORT,
        STUDY_FILES,
        check_folder,
        check_not_inputs,
    )
    from relocus.report.folders import write_folder

    with working(output, FILES, overwrite=overwrite, updates=FILES[0]) as progress:
        loaded = _load(result)
        is_study = isinstance(loaded, relocus.Study)
        if is_study:
            check_folder(output, STUDY_FILES, inputs=loaded.inputs, overwrite=overwrite)
        changed = step(loaded, progress)
        if is_study and not isinstance(changed, relocus.Study):  # one contrast cannot replace it
            check_not_inputs([output / FILES[0]], loaded.inputs)
        write_folder(changed, output, overwrite=overwrite)
    say_written(output, REPORT)
    return changed


def _shown(result: Any, contrast: tuple | None) -> Any:
    """Give the two conditions whose tables are printed. A study's files hold every contrast's."""
    from relocus.cli.terminal import say

    if not isinstance(result, relocus.Study):
        return result
    if not result.contrasts:
        return None
    shown = result.contrast(*contrast or ())
    if len(result.contrasts) > 1:
        say("From {} to {}; the files hold every contrast:".format(*shown.pairs[0].labels))
    return shown


def _say_left_out(result: Any) -> None:
    from relocus.cli.terminal import say

    for sentence in result.left_out_findings():
        say(sentence)


@click.command()
@_result
@click.option(
    "--axes", type=click.Choice(get_args(Axes)), default=Reconstruction.axes, show_default=True
)
@orient_flag
@seed_flag
@output_flags
def rotate(result: Path, output: Path, overwrite: bool, **options: Any) -> None:
    """Turn a result to other axes, and find its regions again."""
    from relocus.cli.terminal import print_regions, say

    def step(loaded: Any, progress: Callable) -> Any:
        return relocus.rotate(loaded, progress=progress, **given(options))

    turned = _run(step, result, output, overwrite)
    for pair in () if isinstance(turned, relocus.Study) else turned.pairs:
        say(f"{pair.chrom}: {' '.join(pair.compartment_findings())}")
    if isinstance(turned, relocus.Regions | relocus.Study):
        print_regions(turned)
    else:
        _say_left_out(turned)


@click.command()
@_result
@click.option("--track", help="Find the 3D hotspots of this file, or of this column of loci.tsv.")
@click.option(
    "--contrast",
    "contrasts",
    nargs=2,
    multiple=True,
    metavar="FIRST SECOND",
    help="Of a study: test these in place of its own, or search one for hotspots. Repeatable.",
)
@output_flags
@seed_flag
@preset_flag
@settings_flags(Search)
def regions(result: Path, output: Path, overwrite: bool, **options: Any) -> None:
    """Search a result again: with other settings, or for a track's hotspots."""
    from relocus.cli.terminal import print_regions
    from relocus.results.study import one_contrast

    def step(loaded: Any, progress: Callable) -> Any:
        needs_pair = options["track"] or options["test"] == "shuffle"
        if needs_pair and isinstance(loaded, relocus.Study):
            asked = options.pop("contrasts")
            loaded = one_contrast(loaded, asked[0] if len(asked) == 1 else None)
        return relocus.find_regions(loaded, progress=progress, **given(options))

    print_regions(_run(step, result, output, overwrite))


@click.command()
@_result
@output_flags
@preset_flag
@settings_flags(Wavelet)
def peaks(result: Path, output: Path, overwrite: bool, **options: Any) -> None:
    """Call wavelet peaks, and set them beside the 3D regions."""
    from relocus.cli.terminal import print_sites

    def step(loaded: Any, progress: Callable) -> Any:
        return relocus.find_peaks(loaded, **given(options))

    called = _run(step, result, output, overwrite)
    if shown := _shown(called, None):
        print_sites(shown)
    _say_left_out(called)


@click.command()
@_result
@click.option(
    "--mark",
    nargs=3,
    multiple=True,
    metavar="NAME FIRST SECOND",
    help="A mark's track in each condition, or in those of a study's --contrast. Repeatable.",
)
@click.option(
    "--mark-in",
    nargs=3,
    multiple=True,
    metavar="NAME CONDITION FILE",
    help="A mark's track in one condition of a study. Repeat it for two or more.",
)
@contrast_flag
@click.option(
    "--track", "tracks", multiple=True, metavar="FILE[::COLUMN]", help="Another track. Repeatable."
)
@click.option("--genes", metavar="FILE", help="A BED with names, a GTF or a GFF3.")
@click.option(
    "--gene-table",
    "gene_tables",
    multiple=True,
    metavar="FILE[::COLUMN]",
    help="Values by gene name or id, such as DESeq2's. Repeatable.",
)
@click.option(
    "--categories",
    multiple=True,
    metavar="BED[::COLUMN]",
    help="Subcompartments, or another program's calls. Repeatable.",
)
@click.option("--links", metavar="BEDPE", help="Contacts to draw, as from cohort diff or qtl.")
@output_flags
def annotate(
    *,
    result: Path,
    output: Path,
    overwrite: bool,
    mark: tuple,
    mark_in: tuple,
    contrast: tuple | None,
    **options: Any,
) -> None:
    """List the genes of each region, and test marks, gene tables and categories there."""
    from relocus.cli.terminal import print_marks, print_overlaps, print_sites, say
    from relocus.results.findings import sign_finding
    from relocus.results.study import one_contrast

    if len({name for name, *_ in mark}) < len(mark):
        raise InputError("Two marks have the same name. Rename one.")

    def step(loaded: Any, progress: Callable) -> Any:
        marks: dict[str, dict[str, str]] = {}
        if mark or contrast:
            labels = one_contrast(loaded, contrast).pairs[0].labels
            marks = {name: dict(zip(labels, files, strict=True)) for name, *files in mark}
        for name, condition, file in mark_in:
            if marks.setdefault(name, {}).setdefault(condition, file) != file:
                raise InputError(f"{name} has two tracks in {condition}. Give one.")
        return relocus.annotate(loaded, marks=marks, progress=progress, **options)

    annotated = _run(step, result, output, overwrite)
    for frame in annotated.analysis.frames:
        if compartments := frame.annotations.compartments:
            say(f"{frame.bins.chrom}: {sign_finding(compartments)}")
    if shown := _shown(annotated, contrast):
        print_sites(shown)
        print_marks(shown)
        print_overlaps(shown)
    _say_left_out(annotated)


@click.command()
@_result
@click.option("--traces", required=True, metavar="FILE", help="FOF-CT, or a table of spots.")
@click.option("--probes", help="For numbered probes: their table, or the region that they tile.")
@click.option("--chain", metavar="FILE", help="Lift the probes to the maps' assembly.")
@click.option("--assembly", help="That of the probes. Needed if the files do not say.")
@click.option("--chrom", help="The chromosome, if the traces cover several.")
@contrast_flag
@output_flags
@seed_flag
@settings_flags(Imaging)
def fish(result: Path, output: Path, overwrite: bool, **options: Any) -> None:
    """Compare both structures with chromatin traces."""
    from relocus.cli.terminal import print_fish, say_written, working
    from relocus.core.store.folders import FISH_FILES
    from relocus.report.folders import write_fish

    with working(output, FISH_FILES, overwrite=overwrite, updates=FISH_FILES[0]) as progress:
        loaded = _load(result)
        fit = relocus.compare_fish(loaded, progress=progress, **given(options))
        write_fish(fit, output, loaded if isinstance(loaded, relocus.Study) else None)
    print_fish(fit)
    say_written(output, FISH_FILES[-1])


def _part_flag(name: str) -> Callable:
    text = f"{PARTS[name]}."
    if name not in DEFAULT_PARTS:
        text += " Not by default."
    return click.option(f"--{name}", is_flag=True, help=text)


@click.command()
@_result
@output_flags
@contrast_flag
@click.option("--all", "everything", is_flag=True, help="Every part.")
@stacked(*map(_part_flag, PARTS))
def export(
    *,
    result: Path,
    output: Path,
    overwrite: bool,
    contrast: tuple | None,
    everything: bool,
    **flags: bool,
) -> None:
    """Write tables, tracks, structures and figures for other programs.

    Name parts, such as --bed --pdf, to write only those.
    """
    from relocus.cli.terminal import say, working
    from relocus.core.store.folders import FISH_FILES
    from relocus.results.study import one_contrast

    parts = [name for name in PARTS if everything or flags[name]] or DEFAULT_PARTS
    with working(output, (), overwrite=overwrite) as progress:  # the result decides the names
        loaded = _load(result, takes_nucleus=not contrast)
        loaded = one_contrast(loaded, contrast) if contrast else loaded
        paths = relocus.export(loaded, output, parts=parts, overwrite=overwrite, progress=progress)
    noun = "files" if len(paths) > 1 else "file"
    say(f"Wrote {len(paths)} {noun} to {output.absolute()}")
    lacks_fish = not isinstance(loaded, relocus.Nucleus) and not any(p.fish for p in loaded.pairs)
    if lacks_fish and (traced := result / FISH_FILES[0]).exists():
        say(f"For the FISH figure too, export {traced}")


@click.command()
@click.argument(
    "results", nargs=-1, required=True, metavar="RESULT...", type=click.Path(path_type=Path)
)
@output_flags
def gather(results: tuple[Path, ...], output: Path, overwrite: bool) -> None:
    """Join the results of single chromosomes, with one q over all.

    Nothing is fitted or resampled. The exit status is 3 if a chromosome had failed.
    """
    from relocus.cli.terminal import working
    from relocus.core.store.folders import FILES, check_not_inputs
    from relocus.report.folders import write_folder

    with working(output, FILES, overwrite=overwrite):
        gathered = relocus.gather(results)
        check_not_inputs([output / FILES[0]], gathered.inputs)
        write_folder(gathered, output, overwrite=overwrite)
    print_found(gathered, output)
    conclude(gathered, output, remedy="Compare what failed again, and gather that too.")


COMMANDS = [gather, rotate, regions, peaks, annotate, fish, export]
