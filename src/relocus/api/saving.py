"""Save a result, and open one."""

from pathlib import Path

from relocus.core.base.errors import InputError
from relocus.core.base.paths import PathLike, existing
from relocus.core.model.analysis import Analysis
from relocus.core.settings.keywords import takes_options
from relocus.core.store.archive import SUFFIX, read_archive, write_archive
from relocus.core.store.schema import Saved
from relocus.results.fish import FishFit, Result, unwrapped
from relocus.results.nucleus import Nucleus
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.study import Study


@takes_options()
def save(result: Result | Study | Nucleus, path: PathLike) -> Path:
    """Write ``result`` to a .relocus file, which needs nothing else to be reopened or searched.

    A result already at ``path`` is replaced, but only once the new one is whole.
    """
    path = Path(path).expanduser()
    if not isinstance(result, Result | Study | Nucleus):
        raise InputError("save takes a result of Relocus, and then a path.")
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"A result's file name must end in {SUFFIX}; got {path.name}.")
    write_archive(as_saved(result), path)
    return path


def as_saved(result: Result | Study | Nucleus) -> Saved:
    if isinstance(result, Study):
        return Saved(
            result.analysis, result.look, result.shown, is_study=True, source=result.source
        )
    if isinstance(result, Nucleus):
        return Saved(Analysis(()), nucleus=result.model, nucleus_view=result.look)
    comparison = unwrapped(result)
    return Saved(
        comparison.analysis,
        view=comparison.look,
        shown_frame=comparison.shown,
        fish_frame=result.index if isinstance(result, FishFit) else None,
    )


@takes_options()
def load(path: PathLike) -> Result | Study | Nucleus:
    """Open a .relocus file, or the one in a folder: ``result.relocus`` if there are several."""
    path = Path(path).expanduser()
    if path.is_dir():
        held = list(path.glob(f"*{SUFFIX}"))
        path = held[0] if len(held) == 1 else path / f"result{SUFFIX}"
    saved = read_archive(existing(path))
    if saved.is_study:
        return Study(saved.analysis, saved.view, saved.shown_frame, saved.source).with_inputs(
            (path,)
        )
    if saved.nucleus:
        return Nucleus(saved.nucleus, saved.nucleus_view).with_inputs((path,))
    comparison: Pair | Regions
    if saved.analysis.calls:
        comparison = Regions(saved.analysis, saved.view, saved.shown_frame)
    elif len(saved.analysis.frames) == 1:
        comparison = Pair.of(saved.analysis.frames[0], saved.view)
    else:
        raise InputError(f"{path} holds several frames that were not searched, and no result.")
    comparison = comparison.with_inputs((path,))
    return comparison if saved.fish_frame is None else FishFit(comparison, saved.fish_frame)
