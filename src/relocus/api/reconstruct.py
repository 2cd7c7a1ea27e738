"""Build a `Pair` from contact maps, or only measure their `Checks`."""

from collections.abc import Sequence
from typing import Unpack

from relocus.core.base.input_files import notes_inputs
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.base.threads import one_blas_thread
from relocus.core.pipeline.frames import Fitting, fitted_frame
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.given_maps import Maps, given_maps
from relocus.core.read.regions import Region, region_text
from relocus.core.read.tables import Source
from relocus.core.settings.comparison import Reconstruction
from relocus.core.settings.keywords import ReconstructionOptions, takes_options
from relocus.core.settings.options import SEED, Preset, checked_seed
from relocus.results.checks import Checks
from relocus.results.pair import Pair


@takes_options(Reconstruction)
@one_blas_thread()
@notes_inputs
def reconstruct(
    a: Maps,
    b: Maps,
    region: Region | None = None,
    resolution: int | str | None = None,
    *,
    preset: Preset = "default",
    seed: int = SEED,
    labels: Sequence[str | None] = (None, None),
    exclude: Source | None = None,
    similarity_weights: Source | None = None,
    orient: Source | None = None,
    progress: Progress = silent,
    **options: Unpack[ReconstructionOptions],
) -> Pair:
    """Build two aligned 3D structures from the Hi-C maps of two conditions.

    Parameters
    ----------
    a, b
        A map in any format of ``docs/formats.md``, or a list of replicates. Raw counts are best.
        A map may also be a ``cooler.Cooler``, ``(matrix, bins)``, ``(pixels, bins)`` or a table of
        pixels with both intervals.
    region
        ``"chr21"`` or ``"chr21:20-30Mb"``. It may be left out if the maps share one chromosome.
    resolution
        Such as ``100_000`` or ``"100kb"``. By default, the one nearest 100 kb that the files have
        and their reads support.
    preset
        ``"published"`` gives the settings that you leave out the papers' own values.
    labels
        Names for the conditions. One that is None or empty comes from its file.
    exclude
        A BED file or table. Every bin that it touches is masked.
    similarity_weights
        A bedGraph file or table. Its values multiply the similarity weight of their bins.
    orient
        A track that is high in the active compartment, to fix the sign of the scores.
    options
        Any setting of `relocus.core.settings.Reconstruction`.

    Notes
    -----
    The structures are averages over cells and both homologues, and their handedness is arbitrary.
    """
    fitting = Fitting(preset, Reconstruction.from_preset(preset, **options), checked_seed(seed))
    design, sources = given_maps(a, b, labels)
    reader = MapReader(
        design,
        [region_text(region)],
        resolution,
        fitting.settings,
        sources=sources,
        exclude=exclude,
        similarity_weights=similarity_weights,
        orient=orient,
    )
    reads = reader.read(reader.regions[0], portion(progress, 0, 0.3))
    return Pair.of(fitted_frame(reads, fitting, portion(progress, 0.3, 1)))


@takes_options(Reconstruction)
def check_maps(
    a: Maps,
    b: Maps,
    region: Region | None = None,
    resolution: int | str | None = None,
    *,
    preset: Preset = "default",
    seed: int = SEED,
    labels: Sequence[str | None] = (None, None),
    exclude: Source | None = None,
    similarity_weights: Source | None = None,
    orient: Source | None = None,
    progress: Progress = silent,
    **options: Unpack[ReconstructionOptions],
) -> Checks:
    """Measure depth, sparsity, P(s) and masked bins, without a fit.

    It takes all that `reconstruct` takes, and finds what that would find.
    """
    checked_seed(seed)
    settings = Reconstruction.from_preset(preset, **options)
    design, sources = given_maps(a, b, labels)
    reader = MapReader(
        design,
        [region_text(region)],
        resolution,
        settings,
        sources=sources,
        exclude=exclude,
        similarity_weights=similarity_weights,
        orient=orient,
    )
    reads = reader.read(reader.regions[0], progress)
    return Checks.of(reads.contacts, reads.checks)
