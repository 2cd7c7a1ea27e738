"""The bins of a map that names them by number, as HiC-Pro and cooler dump do."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.paths import unpacked_name
from relocus.core.read.cells import Table
from relocus.core.read.conversion import Spool
from relocus.core.read.intervals import intervals_of
from relocus.core.read.map_layouts import head_of, layout_of, spool_triplets
from relocus.core.read.tables import read_table

_ICED = re.compile(r"_iced$")
_ID = r"(bin ?)?(id|index)|bin"
_CLEAR_FOLD = 10


def _stem(path: Path) -> str:
    return Path(unpacked_name(path)).stem


def _beside(path: Path, endings: tuple[str, ...]) -> Path | None:
    """Find a matrix's companion. HiC-Pro keeps those of iced/SIZE/x_iced.matrix in raw/SIZE."""
    stems = dict.fromkeys([_stem(path), _ICED.sub("", _stem(path))])
    folder = path.absolute().parent
    folders = [folder, folder.parent.parent / "raw" / folder.name][: len(stems)]
    names = [f"{stem}{end}{packed}" for stem in stems for end in endings for packed in ("", ".gz")]
    candidates = (each / name for each in folders for name in names)
    return next((each for each in candidates if each.is_file() and not each.samefile(path)), None)


def bins_file(path: Path, address: str) -> Path | None:
    """Find the file of bins that ``address`` names, or else the BED beside the map."""
    if address:
        return path.parent / Path(address).expanduser()
    return _beside(path, ("_abs.bed", ".bed"))


def numbered_bins(spool: Spool, head: Table, path: Path, address: str) -> pd.DataFrame:
    """Read the ``chrom start end`` of each ``id`` by which the map at ``path`` names a bin."""
    if (bed := bins_file(path, address)) is None:
        raise InputError(
            f"{path} counts contacts between numbered bins, as HiC-Pro does, and needs their BED. "
            f"Put {_stem(path)}_abs.bed or {_stem(path)}.bed beside it, or name one, like "
            f"{path.name}::bins.bed."
        )
    table = read_table(bed)
    bins, others = intervals_of(table)
    # Where HiC-Pro has ids, cooler dump has weights.
    has_weights = bool(table.find("weight")) or (
        bool(others) and table.is_numeric(others[0]) and not table.is_whole(others[0])
    )
    is_cooler = bool(head.find("bin1 id"))
    if table.header:
        ids = table.find(_ID)
        if is_cooler and 0 in table.find("|unnamed 0"):  # pandas saves cooler's ids as its index
            ids.append(0)
    else:
        ids = [] if is_cooler or has_weights else others
    if ids:
        bins["id"] = table.positions(ids[0], "a bin's id")
        table.require(~bins["id"].duplicated().to_numpy(), "an id of its own", ids[0])
        if is_cooler:  # its first bin is 0, even if R has numbered the rows from 1
            bins["id"] -= int(bins["id"].min() == 1 and bins["start"][bins["id"].idxmin()] == 0)
        elif bins["id"].min() == 1:  # some versions of HiC-Pro's ice count from 0 even so
            bins["id"] += _first_hicpro_id(spool, bins, path, is_named=bool(address)) - 1
    else:
        bins["id"] = np.arange(len(bins))
        first = 0 if is_cooler else _first_id(spool, bins.assign(id=bins["id"] + 1))
        if first is None and not has_weights:
            raise InputError(
                f"Nothing shows whether {path} counts the rows of {bed} from 0 or from 1. Put each "
                "bin's id in a fourth column (named id, if there is a header), or write the map "
                "with cooler dump --join."
            )
        bins["id"] += first or 0
    require_known(spool, bins, str(bed))
    return bins


def require_known(spool: Spool, bins: pd.DataFrame, bins_name: str) -> None:
    if len(unknown := np.setdiff1d(spool.ids, bins["id"])):
        raise InputError(
            f"{spool.name} has the bin {unknown[0]}, but {bins_name} has no such id: its ids run "
            f"from {bins['id'].min()} to {bins['id'].max()}. Give the map's own bins."
        )


def _first_hicpro_id(spool: Spool, bins: pd.DataFrame, path: Path, *, is_named: bool) -> int:
    if (first := _first_id(spool, bins)) is not None:
        return first
    if not _ICED.search(_stem(path)):
        return 1
    raw = _beside(path, (".matrix",))
    if raw and (head := head_of(raw)) and layout_of(head) == "triplets":
        # Balancing drops pixels, but adds none.
        own = _first_pixels(spool)
        others = _first_pixels(spool_triplets(raw, head))
        own = own[own.real < others.real.max() - 1]
        fitting = [k for k in (0, 1) if np.isin(own + (1 - k) * (1 + 1j), others).all()]
        if len(fitting) == 1:
            return fitting[0]
    if is_named:
        return 1
    raise InputError(
        f"Some versions of HiC-Pro count the bins of an iced matrix from 0, and nothing shows "
        f"whether {path} does. Give the raw matrix, which is better in any case. If the ids are "
        f"those of the BED, name it, like {path.name}::bins.bed."
    )


def _first_pixels(spool: Spool) -> np.ndarray:
    """Give the ids of the first rows of a map, each pair as one complex number."""
    rows, columns, _ = spool.run(0, pd.Index(spool.ids))
    return spool.ids[rows] + 1j * spool.ids[columns]


def _first_id(spool: Spool, bins: pd.DataFrame) -> int | None:
    """Tell whether a map counts from 0 or 1, given ``bins`` from 1, or give None if unsure."""
    if spool.ids[0] == 0:
        return 0
    if spool.ids[-1] >= bins["id"].max():
        return 1
    # Neighbours touch far more than the last bin of a chromosome and the first of the next do.
    ordered = bins.sort_values("id")
    chroms = ordered["chrom"].to_numpy()
    lasts = ordered["id"].to_numpy()[:-1][chroms[:-1] != chroms[1:]]
    if not len(lasts):
        return None
    with_next = pd.Series(0.0, spool.ids)
    for k in range(len(spool)):
        rows, columns, values = spool.run(k, with_next.index)
        touching = abs(spool.ids[rows] - spool.ids[columns]) == 1
        with_next.iloc[np.minimum(rows, columns)[touching]] = np.nan_to_num(values[touching])
    across = [with_next.reindex(lasts - 1 + first).sum() for first in (0, 1)]
    if max(across) > max(_CLEAR_FOLD * min(across), with_next[with_next > 0].median() / 2):
        return int(np.argmin(across))
    return None
