"""Join all that a result holds into its tables of regions, intervals, genes and loci."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from relocus.core.features.gene_moves import gene_table_column
from relocus.core.features.genes import genes_at, in_core, touching
from relocus.core.model.analysis import Frame
from relocus.core.model.region_tests import REGION_COLUMNS, at_longest_intervals
from relocus.report.effects import with_cores
from relocus.results.pair import Pair
from relocus.results.regions import Regions
from relocus.results.whereabouts import WHERE_COLUMNS, loci_of_regions

_MOVE = ["effect", "effect_low", "effect_high", "q"]
_LEADING = ["region", "chrom", "start", "end", "n_bins", "direction", *_MOVE, "p", "description"]
_STATISTICS = {
    "value": "value",
    "level": "mean expression",
    "p": "p-value",
    "q": "adjusted p-value",
}

type Loci = tuple[Frame, np.ndarray, np.ndarray]  # their indices in the frame, and among all loci


class JoinedTables:
    """The four tables of one result. ``meanings`` explains the columns that annotations add."""

    def __init__(self, result: Pair | Regions) -> None:
        self._result = result
        self._frames = result.analysis.frames
        self._features = pd.concat([pair.feature_table for pair in result.pairs], ignore_index=True)
        if isinstance(result, Regions):
            self._regions = at_longest_intervals(with_cores(result))
            self._loci = result.loci
        else:
            self._regions = pd.DataFrame(columns=list(REGION_COLUMNS | WHERE_COLUMNS))
            self._loci = result.loci.join(self._features)
        self._has_genes = any(frame.annotations.genes is not None for frame in self._frames)
        self.meanings = {name: text for pair in result.pairs for name, text in _meanings(pair)}

    def regions(self) -> pd.DataFrame:
        rows = {}
        for number, (frame, loci, among_all) in self._each_region():
            row = {}
            if self._has_genes:
                genes = genes_at(frame, loci)
                core = genes_at(frame, loci[in_core(frame)[loci]])
                row = {"n_genes": len(genes), "core_genes": ",".join(core)}
                row["genes"] = ",".join(genes)
            rows[number] = row | self._summary(among_all) | _fish_at(frame, loci)
        added = pd.DataFrame(list(rows.values()), list(rows)).join(self._tests())
        if isinstance(self._result, Regions):
            added = added.join(_best_probes(self._result.probe_pairs))
        added = added.drop(columns=self._regions.columns, errors="ignore")
        leading = [*_LEADING, *(["n_genes", "core_genes", "genes"] if self._has_genes else [])]
        # A region can enter a compartment with under half of its loci, and still be "within" there.
        regions = self._regions.drop(columns="compartment")
        return _led_by(regions.join(added, on="region"), leading)

    def intervals(self) -> pd.DataFrame:
        moves = self._loci.filter(["relocalization", *_MOVE])
        rows = []
        for number, (frame, loci, among_all) in sorted(self._each_region()):
            for run in frame.bins.runs(loci):
                own = run + (among_all[0] - loci[0])
                row = {"region": number, **vars(frame.bins.spans(run)[0]), "n_bins": len(run)}
                row |= moves.iloc[own].mean().to_dict()
                row |= moves.filter(["q"]).iloc[own].min().to_dict()
                if self._has_genes:
                    row["genes"] = ",".join(genes_at(frame, run))
                rows.append(row | self._summary(own))
        table = pd.DataFrame(rows, columns=None if rows else _LEADING[:5])
        return _led_by(self._with_direction(table), _LEADING)

    def genes(self) -> pd.DataFrame:
        genes = self._result.gene_moves
        if not (genes["id"] != "").any():
            genes = genes.drop(columns="id")
        # A gene has its own value in a gene table, which says more than its locus's mean.
        means = [_column(name) for pair in self._result.pairs for name in pair.gene_tables]
        features = self._features.drop(columns=list(set(means)))
        genes = genes.join(features, on="locus", suffixes=("", "_of_locus"))
        starts = genes["locus"].map(self._loci["start"]).astype("Int64")
        genes = genes.assign(locus=starts).rename(columns={"locus": "locus_start"})
        leading = ["gene", "id", "chrom", "start", "end", "region", "direction", "in_core", *_MOVE]
        return _led_by(self._with_direction(genes), leading)

    def loci(self) -> pd.DataFrame:
        loci = self._with_direction(self._loci) if "region" in self._loci else self._loci
        if self._has_genes:
            loci = loci.assign(genes=pd.concat(map(_genes_by_locus, self._frames)).to_numpy())
        leading = ["chrom", "start", "end", "region", "direction", *_MOVE, "p", "relocalization"]
        return _led_by(loci, [*leading, "genes"])

    def _each_region(self) -> Iterator[tuple[int, Loci]]:
        first = 0
        for frame in self._frames:
            for number, loci in loci_of_regions(frame).items():
                yield number, (frame, loci, first + loci)
            first += len(frame.bins)

    def _summary(self, loci: np.ndarray) -> dict[str, object]:
        """Give the mean of each feature over some loci, and each track's commonest label."""
        features = self._features.iloc[loci]
        summary = features.select_dtypes("number").mean().to_dict()
        for name, labels in features.select_dtypes(exclude="number").items():
            counts = labels[labels != ""].value_counts()
            summary[name] = counts.index[0] if len(counts) else ""
            summary[f"{name}_share"] = counts.iloc[0] / len(loci) if len(counts) else np.nan
        return summary

    def _tests(self) -> pd.DataFrame:
        """Give each region the test of each mark and gene table."""
        tests = self._result.mark_tests.query("kind == 'region'")
        columns = {
            _column(f"{mark} {name}"): own.set_index("number")[column]
            for mark, own in tests.groupby("mark", sort=False)
            for column, name in (("change", "test change"), ("p", "test p"), ("q", "test q"))
        }
        return pd.DataFrame(columns)

    def _with_direction(self, table: pd.DataFrame) -> pd.DataFrame:
        directions = table["region"].map(self._regions.set_index("region")["direction"])
        return table.assign(direction=directions.astype(str).fillna(""))


def _column(name: str) -> str:
    return name.replace(" ", "_")


def _led_by(table: pd.DataFrame, leading: list[str]) -> pd.DataFrame:
    first = [name for name in leading if name in table]
    return table[[*first, *table.columns.drop(first)]]


def _genes_by_locus(frame: Frame) -> pd.Series:
    names = pd.Series(dtype=str)
    if (genes := frame.annotations.genes) is not None:
        gene, locus = touching(frame.bins.starts, frame.bins.ends, genes)
        pairs = pd.DataFrame({"name": genes["name"].to_numpy()[gene], "locus": locus})
        names = pairs.drop_duplicates().groupby("locus")["name"].agg(",".join)
    return names.astype(str).reindex(range(len(frame.bins)), fill_value="")


def _best_probes(pairs: pd.DataFrame) -> pd.DataFrame:
    """Give each region the test pair whose distance should change most."""
    tests = pairs[pairs["role"] == "test"].sort_values("predicted_change", key=abs)
    best = tests.drop_duplicates("region", keep="last").set_index("region")
    places = [
        f"{row.chrom}:{row.start1}-{row.end1},{row.chrom}:{row.start2}-{row.end2}"
        for row in best.itertuples()
    ]
    return pd.DataFrame({"probe_pair": places, "probe_change": best["predicted_change"]})


def _fish_at(frame: Frame, loci: np.ndarray) -> dict[str, float]:
    if (fish := frame.annotations.fish) is None:
        return {}
    probe, _ = touching(frame.bins.starts[loci], frame.bins.ends[loci], fish.probes)
    probes = fish.probes.iloc[np.unique(probe)]
    residuals = probes[["residual_a", "residual_b"]].mean().add_prefix("fish_")
    return {"fish_probes": len(probes)} | residuals.to_dict()


def _meanings(pair: Pair) -> Iterator[tuple[str, str]]:
    """Explain each column that the pair's annotations add to any of the tables."""
    tested = [track.name for track in pair.tracks if track.is_mark]
    for name, track in pair.tracks_by_feature.items():
        if track.is_mark:
            yield f"{_column(name)}_{{condition}}", f"The mean signal of {name} in {{condition}}."
            yield (
                _column(f"{name} change"),
                f"The rank of {name} along the chromosome in {{second}} less that in {{first}}, "
                "from -1 to 1.",
            )
        else:
            yield _column(name), f"The mean signal of the track {name}."
    for name, table in pair.gene_tables.items():
        tested.append(table.name)
        title = table.titles["value"]
        yield _column(name), f"The mean {title} of the genes at each locus, from the table {name}."
        for role, title in table.titles.items():
            meaning = f"The gene's {_STATISTICS[role]}, from the column {title} of {name}."
            yield gene_table_column(table.name, title), meaning
    for name in tested:
        yield (
            _column(f"{name} test change"),
            f"How far the region's change of {name} is from the usual on its chromosome, in rank.",
        )
        yield (
            _column(f"{name} test p"),
            "The p-value of that, against the same loci slid along the chromosome. It is empty "
            "with fewer than five values.",
        )
        yield (
            _column(f"{name} test q"),
            "Its Benjamini-Hochberg q-value, over all regions, peaks, marks and gene tables.",
        )
    for name in pair.categories:
        yield _column(name), f"The label of {name} that covers most of it."
        yield _column(f"{name} share"), "The share of its loci that have that label."
