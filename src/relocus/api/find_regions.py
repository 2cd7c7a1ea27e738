"""Find the regions that moved in structures that are already built."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap, zip_longest
from typing import Unpack

import numpy as np

from relocus.core.base.errors import InputError
from relocus.core.base.executors import Client, takes_client
from relocus.core.base.input_files import notes_inputs
from relocus.core.base.progress import Progress, silent
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.annotations import Track
from relocus.core.model.design import all_contrasts
from relocus.core.pipeline.driver import Recipe, Run, analyse
from relocus.core.pipeline.frames import leaving_out, track_on
from relocus.core.pipeline.inputs import InMemory, Inputs
from relocus.core.read.tables import Source
from relocus.core.read.tracks import TrackFile
from relocus.core.settings.comparison import Search
from relocus.core.settings.keywords import SearchOptions, takes_options
from relocus.core.settings.options import SEED, Preset, checked_seed
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study


@takes_options(Search)
@takes_client
@notes_inputs
def find_regions[Found: Regions | Study = Regions](
    pair: Pair | Sequence[Pair] | Found,
    *,
    contrasts: Sequence[Sequence[str]] = (),
    preset: Preset | None = None,
    seed: int | None = None,
    track: Source | None = None,
    client: Client = None,
    progress: Progress = silent,
    **options: Unpack[SearchOptions],
) -> Found:
    """Search for 3D regions that moved further than noise explains.

    Parameters
    ----------
    pair
        One pair, or one for each chromosome; q is taken over all of them. Earlier regions give
        their pairs, and the list of chromosomes that they lack. A study gives a study, with one q
        over all its tests.
    contrasts
        For a study: the pairs of conditions to test in place of its own, each reference first.
    preset, seed
        By default, those that the pair was built with.
    track
        A signal file, or a column of the pair's ``feature_table``, to search in place of the
        relocalization. The regions are then its 3D hotspots, tested against surrogates.
    client
        A Dask client, a scheduler's address or a scheduler file, to run on.
    options
        Any setting of `relocus.core.settings.Search`.

    Notes
    -----
    Each locus is tested against counting noise and the variation between cultures, whatever the
    rest of its chromosome did. ``noise_statement`` says what the p-values do and do not cover.
    """
    pairs = pair.contrast().pairs if isinstance(pair, Study) else _pairs(pair)
    usual_preset, usual_seed = inherited(pairs[0])
    chosen = preset or usual_preset
    recipe = Recipe(
        chosen,
        Search.from_preset(chosen, **options),
        usual_seed if seed is None else checked_seed(seed),
    )
    if isinstance(pair, Study):
        if track is not None:
            raise InputError("A track's hotspots are searched in one contrast. Choose one.")
        return _study_searched_again(pair, contrasts, recipe, progress)  # type: ignore[return-value]
    if contrasts:
        raise InputError("Only a study has contrasts to choose from, and this is none.")
    return _regions_of(pair, pairs, track, recipe, progress)  # type: ignore[return-value]


def _regions_of(
    pair: object, pairs: Sequence[Pair], track: Source | None, recipe: Recipe, progress: Progress
) -> Regions:
    tracks = [None] * len(pairs) if track is None else _tracks(pairs, track)
    frames = [
        leaving_out(each.frame, own.left_out) if own and own.left_out else each.frame
        for each, own in zip(pairs, tracks, strict=True)
    ]
    analysis = searched_again(frames, recipe, progress, tracks)
    if isinstance(pair, Regions):
        return replace(pair, analysis=replace(analysis, skipped=pair.skipped, failed=pair.failed))
    shown = next((k for k, each in enumerate(pairs) if each.look), 0)
    return Regions(analysis, pairs[shown].look, shown)


def _study_searched_again(
    study: Study, asked: Sequence[Sequence[str]], recipe: Recipe, progress: Progress
) -> Study:
    if recipe.search.test == "shuffle":
        raise InputError(
            "A study needs a test of each locus. For the shuffle test, search one of its contrasts."
        )
    tested = tuple(test.contrast for test in study.frames[0].tests)
    recipe = replace(recipe, contrasts=all_contrasts(study.design, asked) if asked else tested)
    found = searched_again(study.frames, recipe, progress)
    return replace(study, analysis=replace(found, skipped=study.skipped, failed=study.failed))


def searched_again(
    frames: Sequence[Frame], recipe: Recipe, progress: Progress, tracks: Sequence[Track | None] = ()
) -> Analysis:
    """Search frames that are in memory. Any error ends the run, so that no frame is ever lost."""
    each = list(starmap(InMemory.of_frame, zip_longest(frames, tracks)))
    return analyse(Inputs(each, fatal=(Exception,)), recipe, Run(progress=progress))


def inherited(pair: Pair) -> tuple[str, int]:
    """Give the preset and the seed that a search takes from its pair."""
    return (pair.origin.preset, pair.origin.seed) if pair.origin else ("default", SEED)


def _pairs(given: Pair | Sequence[Pair] | Regions) -> Sequence[Pair]:
    if isinstance(given, Pair | Regions):
        return given.pairs
    if isinstance(given, list | tuple) and given and all(isinstance(x, Pair) for x in given):
        return given
    raise InputError("find_regions takes what reconstruct returns, or a list of such pairs.")


def _tracks(pairs: Sequence[Pair], source: Source) -> Sequence[Track | None]:
    """Take a column that every pair has, or else read a file."""
    if isinstance(source, str) and source in pairs[0].categories:
        raise InputError(f"{source} holds labels, and a search needs numbers. Give another track.")
    tables = [pair.feature_table.select_dtypes("number") for pair in pairs]
    name = source.replace(" ", "_") if isinstance(source, str) else ""
    if all(f"{name}_a" in table for table in tables):
        raise InputError(f"{source} has values for each condition. Search {name}_a or {name}_b.")
    if all(name in table for table in tables):
        return [Track(name, (name,), table[name].to_numpy()[np.newaxis]) for table in tables]
    return track_on(TrackFile(source), [pair.frame.bins for pair in pairs])
