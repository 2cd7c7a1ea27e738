"""The result of `relocus.nucleus`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from relocus.core.base.errors import InputError
from relocus.core.base.genome import listed
from relocus.core.base.input_files import Files, input_files
from relocus.core.model.bins import Bins
from relocus.core.model.nucleus import NuclearModel
from relocus.core.settings.nucleus import Positioning
from relocus.core.store.view_state import NucleusState
from relocus.results import nucleus_findings, nucleus_tables
from relocus.results.left_out import left_out_table
from relocus.results.notebook import notebook_html


@dataclass(frozen=True, eq=False, repr=False)
class Nucleus:
    """All chromosomes of each condition in a nucleus of radius 1, and what moved between them.

    The maps determine each locus's distance from the centre, but not which chromosome lies beside
    which: the `coordinates` are one of many arrangements. Homologues are not told apart. An effect
    is positive outward. ``docs/nucleus.md`` describes the columns of the tables.
    """

    model: NuclearModel
    look: NucleusState | None = None

    @property
    def bins(self) -> Bins:
        """The n loci, in the order of every array."""
        return self.model.bins

    @property
    def resolution(self) -> int:
        return self.bins.resolution

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.model.contacts.design.conditions

    @property
    def contrasts(self) -> tuple[str, ...]:
        """The names of the contrasts that were tested, such as ``"KO vs WT"``."""
        return tuple(test.contrast.name for test in self.model.tests)

    @property
    def settings(self) -> Positioning:
        return self.model.settings

    @property
    def seed(self) -> int:
        return self.model.seed

    @property
    def has_lamina(self) -> bool:
        """Whether the maps follow the rule by which outward means toward the lamina."""
        return self.model.positions.rule.holds

    @property
    def radial(self) -> np.ndarray:
        """The (K, n) distances from the centre, from 0 to 1."""
        return self.model.positions.radial

    @property
    def eigenvector(self) -> np.ndarray:
        """The (K, n) trans eigenvectors. With `has_lamina`, positive values are active."""
        return self.model.positions.eigenvector

    @property
    def fits(self) -> np.ndarray:
        """The (fits, K, n, 3) arrangements that were kept, from the best."""
        return self.model.arrangements.coordinates

    @property
    def coordinates(self) -> np.ndarray:
        """The (K, n, 3) best arrangement, which is one of many that fit as well."""
        return self.fits[0]

    @property
    def tracks(self) -> dict[str, np.ndarray]:
        """The tracks that it was checked against, on the loci. NaN is unknown."""
        return {track.name: track.values[0] for track in self.model.tracks}

    @cached_property
    def structures(self) -> pd.DataFrame:
        """A row per condition and locus: its place, and its ``radial`` position with a spread."""
        return nucleus_tables.structures(self.model)

    @cached_property
    def loci(self) -> pd.DataFrame:
        """A row per contrast and locus: its radial change, with an interval and a q."""
        return nucleus_tables.loci(self.model)

    @cached_property
    def regions(self) -> pd.DataFrame:
        """A row per region that moved inward or outward, from each contrast's largest move."""
        table = nucleus_tables.regions(self.model)
        said = [nucleus_findings.description(row, self.model) for row in table.itertuples()]
        return table.assign(description=pd.Series(said, dtype=str))

    @property
    def table(self) -> pd.DataFrame:
        """The `regions`, under the name that other results have for them."""
        return self.regions

    @cached_property
    def boxes(self) -> pd.DataFrame:
        """A row per region: the core that PRIM finds, on the mean of the `coordinates`."""
        return nucleus_tables.boxes(self.model)

    @cached_property
    def territories(self) -> pd.DataFrame:
        """A row per condition and chromosome: its mean radial position and its size."""
        return nucleus_tables.territories(self.model)

    @cached_property
    def chromosomes(self) -> pd.DataFrame:
        """A row per contrast and chromosome: whether it moved as a whole."""
        return nucleus_tables.chromosomes(self.model)

    @cached_property
    def chromosome_pairs(self) -> pd.DataFrame:
        """A row per contrast and pair of chromosomes: the log2 fold change of their contact."""
        return nucleus_tables.pairs(self.model)

    @cached_property
    def hubs(self) -> pd.DataFrame:
        """A row per contrast and trans hub: the log2 fold change of the contact within it."""
        return nucleus_tables.hubs(self.model)

    @cached_property
    def checks(self) -> pd.DataFrame:
        """A row per track and condition or contrast: Spearman's r, beside the eigenvector's."""
        return nucleus_tables.checks(self.model)

    @property
    def libraries(self) -> pd.DataFrame:
        """A row per sample: its contacts, and the random ligations that made it equal."""
        design = self.model.contacts.design
        conditions = [self.conditions[k] for k in design.condition_ids]
        names = pd.DataFrame({"sample": design.names, "condition": conditions})
        return names.join(self.model.libraries)

    @property
    def artefacts(self) -> pd.DataFrame:
        """A row per translocation end or copy change. None counts as a move."""
        return self.model.contacts.artefacts

    @property
    def masked_bins(self) -> pd.DataFrame:
        """A row per bin that has no place: its ``reason``, and in which ``samples``."""
        return self.model.contacts.masked

    @property
    def left_out(self) -> pd.DataFrame:
        """A row per input and reason: what was in it and was not used."""
        return left_out_table(self.model.left_out)

    def contact_map(self, condition: str | int, *, over_expected: bool = False) -> np.ndarray:
        """Give a condition's (n, n) reads on the loci. Their diagonal is empty.

        With ``over_expected``, they are balanced and divided by P(s) in cis, and by their mean in
        trans.
        """
        # Opening any result imports this module, and must not wait for these.
        from relocus.core.normalize.nucleus.artefacts import counted_in_trans
        from relocus.core.normalize.nucleus.trans_maps import observed_over_expected

        libraries = self.model.contacts.libraries_of(self._index_of(condition))
        reads = squareform(np.sum([library.reads for library in libraries], axis=0))
        if not over_expected:
            return reads
        return observed_over_expected(reads, self.bins, counted_in_trans(self.bins, self.artefacts))

    def _index_of(self, condition: str | int) -> int:
        if condition in self.conditions:
            return self.conditions.index(str(condition))
        if condition in range(len(self.conditions)):
            return int(condition)
        raise InputError(
            f"There is no condition {condition!r}. Choose from {listed(self.conditions)}."
        )

    @property
    def inputs(self) -> Files:
        """The files that this was made from or opened from, which no writer will replace."""
        return self.model.inputs

    def with_inputs(self, files: Files) -> Self:
        """Add to the `inputs`."""
        return replace(self, model=replace(self.model, inputs=input_files(self, files)))

    def verdict(self) -> str:
        """Say how many regions moved each way, in a sentence for each contrast."""
        return " ".join(nucleus_findings.verdicts(self))

    def findings(self) -> list[str]:
        """Give the verdict and what qualifies it, in sentences."""
        return nucleus_findings.findings(self)

    def _repr_html_(self) -> str:
        if not self.contrasts:
            return notebook_html([self.verdict()], self.territories, "territories")
        columns = ["contrast", "region", "chrom", "start", "end", "direction", "effect", "q"]
        return notebook_html([self.verdict()], self.regions[columns], "regions")

    def __repr__(self) -> str:
        return f"<Nucleus: {self.verdict()}>"
