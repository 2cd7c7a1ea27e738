"""The inputs of an analysis of structures that another program made."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.base.progress import Progress
from relocus.core.fit.alignment import in_one_frame
from relocus.core.model.analysis import Frame
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import MIN_BINS
from relocus.core.model.intervals import on_chromosome
from relocus.core.model.structures import Imported, Structures
from relocus.core.pipeline.budget import memory_of_structures
from relocus.core.pipeline.frames import imported_frame, leaving_out, track_on
from relocus.core.pipeline.inputs import Built, Input, Inputs
from relocus.core.read.missing_codes import XYZ
from relocus.core.read.structure_files import BEADS, Model, StructureFiles
from relocus.core.read.tracks import TrackFile

MAX_LOCI = 30_000
_MOST_BINS_SPANNED = 5_000_000


@dataclass(frozen=True, eq=False)
class StructureReader:
    """Two structure files, and how they are paired. See `relocus.from_structures`."""

    files: StructureFiles
    align: bool
    models: Sequence[Model]
    labels: Sequence[str | None]

    def inputs(self, *, are_named: bool, track: TrackFile | None = None) -> Inputs:
        """Give an input for each region. If the user named them, a bad one ends the run."""
        each = []
        for region in self.files.regions:
            n_beads = len(on_chromosome(self.files.sides[0].beads, region.chrom))
            n_bins = min(max(n_beads, 1), MAX_LOCI)
            memory = memory_of_structures(n_bins)
            each.append(
                _StructureInput(
                    reader=self, track=track, region=region, n_bins=n_bins, memory=memory
                )
            )
        identity = self.files.names, tuple(self.models)
        return Inputs(each, identity=identity, fatal=(InputError,) if are_named else ())

    def read(self, region: Interval) -> Frame:
        """Bring the loci that both structures have in ``region`` into one frame."""
        files = self.files
        chains = [
            side.chain(region, model) for side, model in zip(files.sides, self.models, strict=False)
        ]
        model_a, model_b = (chain.model for chain in chains)
        chrom = files.sides[0].own_name(region.chrom)
        loci = files.shared(chains)
        bins = self._bins(chrom, loci)
        given = np.stack([loci[XYZ], loci[[f"{axis}_b" for axis in XYZ]]]).astype(float)
        for name, points in zip(files.names, given, strict=True):
            if not np.ptp(points, axis=0).any():
                raise InputError(f"{name} has all of its loci in one place.")
        are_of_one_file = files.names[0] == files.names[1] and model_a != model_b
        usual = (model_a, model_b) if are_of_one_file else files.labels
        source = Imported(
            sources=files.names,
            fingerprints=tuple(hashlib.sha256(points.tobytes()).hexdigest() for points in given),
            models=(model_a, model_b),
            aligned=bool(self.align),
            dropped=sum(len(chain.loci) for chain in chains) - 2 * len(loci),
            numbered=files.numbered,
        )
        conditions = self.labels[0] or usual[0], self.labels[1] or usual[1]
        coordinates = in_one_frame(given, align=self.align)
        frame = imported_frame(Structures(bins, conditions, coordinates, source))
        unplaced = chains[0].left_out + chains[1].left_out
        return replace(frame, left_out=files.left_out + unplaced + files.unmatched(chrom, chains))

    def _bins(self, chrom: str, loci: pd.DataFrame) -> Bins:
        names = self.files.names
        if not MIN_BINS <= len(loci) <= MAX_LOCI:
            raise InputError(
                f"{' and '.join(names)} share {len(loci):,} loci of {chrom}, and a pair needs "
                f"from {MIN_BINS} to {MAX_LOCI:,}. Use another region or resolution."
            )
        starts = loci["start"].to_numpy(np.int64)
        length = self.files.length(chrom, loci)
        ends = loci["end"].to_numpy(np.int64).clip(max=length or None)
        resolution = int(np.diff(starts).min())
        if np.ptp(starts) > _MOST_BINS_SPANNED * resolution:
            raise InputError(f"The loci of {names[0]} are too unevenly spaced. Drop the closest.")
        if self.files.numbered and chrom != BEADS:
            chrom += f"_{BEADS}"  # so that no track or probe is matched with a number
        return Bins(
            regions=(Interval(chrom, int(starts[0]), int(ends[-1])),),
            chrom_lengths=(length,),
            resolution=resolution,
            region_ids=np.zeros(len(loci), np.int32),
            starts=starts,
            ends=ends,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class _StructureInput(Input):
    reader: StructureReader
    track: TrackFile | None

    def read(self, progress: Progress) -> Built:
        frame = self.reader.read(self.region)
        if self.track is None:
            return Built(frame, None)
        (track,) = track_on(self.track, [frame.bins])
        return Built(leaving_out(frame, track.left_out), track)

    def for_worker(self) -> Input:
        return self.already_read()
