"""All chromosomes in one frame: who lies at the periphery, and who moved there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.input_files import input_files, notes_inputs
from relocus.core.base.progress import Progress, portion, silent
from relocus.core.model.annotations import Track
from relocus.core.model.bins import Bins
from relocus.core.model.design import contrasts_of
from relocus.core.model.nucleus import NuclearModel
from relocus.core.pipeline.nucleus import analyse_nucleus
from relocus.core.pipeline.nucleus_inputs import check_design, read_nucleus, track_of
from relocus.core.read.samples import Samples, read_samples
from relocus.core.read.tables import Source
from relocus.core.settings import SEED, Positioning, checked_seed
from relocus.core.settings.keywords import PositioningOptions, takes_options
from relocus.results.nucleus import Nucleus

type Tracks = Source | Sequence[Source] | Mapping[str, Source]

_READING = 0.2  # its share of the time


@takes_options(Positioning)
@takes_client
@notes_inputs
def nucleus(
    samples: Samples,
    resolution: int | str | None = None,
    *,
    contrasts: Sequence[Sequence[str]] = (),
    check: Tracks = (),
    orient: Source | None = None,
    exclude: Source | None = None,
    seed: int = SEED,
    client: Client = None,
    progress: Progress = silent,
    **options: Unpack[PositioningOptions],
) -> Nucleus:
    """Build a whole nucleus for each condition, and test which loci moved inward or outward.

    Parameters
    ----------
    samples
        A sheet or table of ``sample path condition``, with ``time``, ``individual`` and ``batch``
        if they apply; or a mapping from each condition to its maps. The maps need trans contacts.
    resolution
        By default the finest that gives at most 3,300 bins, and that the trans contacts support.
    contrasts
        Pairs of conditions, each with its reference first. By default, each against the first.
    check
        Measurements of position to compare the result with, as for `check_nucleus`.
    orient
        GC content or genes, which tell active from inactive. By default the maps do.
    exclude
        Intervals whose bins are to be masked.
    seed
        This chooses the arrangements. Where the lamina rule holds, no position or call uses it.
    client
        A Dask client, a scheduler's address or a scheduler file, to run the fits on.
    options
        Any setting of `relocus.core.settings.Positioning`.
    """
    seed = checked_seed(seed)
    settings = Positioning(**options)
    design, sources = read_samples(samples)
    asked = contrasts_of(design, contrasts)
    check_design(design, asked)
    reading = portion(progress, 0, _READING)
    contacts, left_out = read_nucleus(design, sources, resolution, settings, exclude, reading)
    # A track that cannot be read is refused now, and not after the fits.
    tracks = _read_tracks(check, contacts.bins)
    guide = None if orient is None else track_of(orient, contacts.bins)
    model = analyse_nucleus(contacts, asked, settings, seed, guide, portion(progress, _READING, 1))
    model = replace(model, left_out=(*left_out, *(guide.left_out if guide else ())))
    maps = input_files(design.samples["path"].tolist())
    return Nucleus(_with_tracks(model, tracks)).with_inputs(maps)


@takes_options()
@notes_inputs
def check_nucleus(result: Nucleus, tracks: Tracks) -> Nucleus:
    """Compare the radial positions with measured ones. See the result's ``checks``.

    No position changes. Each correlation is given beside that of the trans eigenvector alone.

    Parameters
    ----------
    tracks
        Lamin DamID, lamina domains, TSA-seq or any other track, where ``"file::column"`` chooses
        the signal; or a 3D model of a whole nucleus, such as Dip-C's. A dictionary names them.
    """
    if not isinstance(result, Nucleus):
        raise InputError("check_nucleus takes a result of relocus.nucleus, and then tracks.")
    if not (read := _read_tracks(tracks, result.bins)):
        raise InputError("Give a track or a model to check the nucleus against.")
    return replace(result, model=_with_tracks(result.model, read))


def _read_tracks(given: Tracks, bins: Bins) -> list[Track]:
    if isinstance(given, Mapping):
        tracks = [track_of(source, bins, str(name)) for name, source in given.items()]
    else:
        sources: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
        tracks = [track_of(source, bins) for source in sources]
    for track in tracks:
        if len(np.unique(track.values[np.isfinite(track.values)])) < 2:
            raise InputError(
                f"{track.name} does not vary over the loci, so no position can follow it. Give a "
                'track of the whole genome, and choose its signal as "file::column".'
            )
    names = [track.name for track in tracks]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"Two tracks are both named {repeated[0]}. Rename one, or give a dict of names."
        )
    return tracks


def _with_tracks(model: NuclearModel, tracks: Sequence[Track]) -> NuclearModel:
    """Add tracks, in place of any that have their names."""
    names = {track.name for track in tracks}
    kept = (track for track in model.tracks if track.name not in names)
    left_out = [*model.left_out, *(each for track in tracks for each in track.left_out)]
    return replace(model, tracks=(*kept, *tracks), left_out=tuple(dict.fromkeys(left_out)))
