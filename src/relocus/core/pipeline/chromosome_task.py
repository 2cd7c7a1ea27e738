"""One chromosome's whole analysis, as a job that any executor can run."""

import os
from copy import copy
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from relocus.api.reconstruct import Reconstructor
from relocus.core.base.digests import code_version, digest, file_digest
from relocus.core.base.genome import Interval
from relocus.core.base.paths import existing
from relocus.core.base.progress import Announce, Progress, portion
from relocus.core.read.map_sets import Maps, Paths
from relocus.core.settings import Search
from relocus.core.stats.region_test import Candidates, find_candidates

READING = 0.1  # its share of the time
_BYTES_PER_RESAMPLE = 65  # of one bin, measured at the peak
_TABLES = ("exclude", "similarity_weights", "orient")
_ARITHMETIC = ("numpy", "scipy", "numba", "pandas", "scikit-learn")


class ChromosomeTask:
    """The arguments are those of `compare`.

    Attributes
    ----------
    known
        The keys of the inputs whose results are at hand already.
    """

    def __init__(
        self,
        a: Paths,
        b: Paths,
        regions: list[str] | None,
        resolution: int | str | None,
        options: dict[str, Any],
    ) -> None:
        searching = {x.name: options.pop(x.name) for x in Search.options() if x.name in options}
        # A bigWig is read as it is needed, perhaps by a worker in another folder.
        if isinstance(orient := options.get("orient"), str | os.PathLike):
            options["orient"] = existing(orient).absolute()
        self.builder = Reconstructor(a, b, regions, resolution, **options)
        self.search = Search.from_preset(self.builder.preset, **searching)
        self.known = frozenset[str]()
        self._tables = {name: options.get(name) for name in _TABLES}
        maps = self.builder.maps
        sides = ([_absolute(file.name) for file in side] for side in (maps.a, maps.b))
        self._opening: tuple = (*sides, regions, resolution)
        self._names = [file.name for file in maps.files]

    @property
    def files(self) -> list[Path]:
        """Those that a job reads."""
        maps = [Path(_absolute(name).partition("::")[0]) for name in self._names]
        return maps + [each for each in [self._tables["orient"]] if isinstance(each, Path)]

    def memory_needed(self, region: Interval) -> float:
        """Bytes at the peak of a job. The maps' estimate allows for the usual resamples."""
        builder = self.builder
        search = self.search
        usual = builder.maps.memory_needed(region, builder.resolution, builder.settings)
        more = 0 if search.test == "shuffle" else max(0, search.resamples - Search.resamples)
        return usual + _BYTES_PER_RESAMPLE * more * (region.end - region.start) / builder.resolution

    def identity(self) -> str:
        """Of all that a result depends on, but for the reads: those are in each job's key."""
        builder = self.builder
        tables = [
            each if each is None or isinstance(each, pd.DataFrame) else _content(each)
            for each in self._tables.values()
        ]
        software = code_version(), *map(version, _ARITHMETIC)
        settings = builder.preset, builder.settings, self.search, builder.seed, builder.labels
        return digest(software, settings, builder.resolution, self._names, tables)

    def __call__(
        self, region: Interval, progress: Progress, announce: Announce
    ) -> tuple[str, Candidates | None]:
        """The key of what was read, and the result unless that key is known.

        Reading again takes far less than hashing a deep map would, and misses no change.
        """
        builder = self.builder
        contacts, checks = builder.read(region, portion(progress, 0, READING))
        key = digest(contacts, builder.maps.length(region.chrom))
        if key in self.known:
            return key, None
        announce(checks.summary(builder.labels))
        pair = builder.fit(contacts, checks, portion(progress, READING, 0.3))
        return key, find_candidates(pair, self.search, builder.seed, portion(progress, 0.3, 1))

    def __getstate__(self) -> dict[str, Any]:
        """Without the maps: text is unpacked into a file that only this machine has."""
        builder = copy(self.builder)
        del builder.maps
        return vars(self) | {"builder": builder}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.builder.maps = Maps(*self._opening)
        for file, name in zip(self.builder.maps.files, self._names, strict=True):
            file.name = name


def _absolute(name: str) -> str:
    location, mark, address = name.partition("::")
    return f"{Path(location).expanduser().absolute()}{mark}{address}"


def _content(source: Any) -> tuple[str, str]:
    return existing(source).name, file_digest(existing(source))
