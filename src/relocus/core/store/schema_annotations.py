"""The part of format version 3 that holds a frame's annotations."""

import math

from relocus.core.model.agreement import Agreement
from relocus.core.model.annotations import Annotations, Compartments, Peaks, RadialPositions, Track
from relocus.core.model.categories import Categories
from relocus.core.model.gene_tables import GeneTable
from relocus.core.model.left_out import LeftOut
from relocus.core.settings.comparison import Imaging, Wavelet
from relocus.core.store.hdf5 import Tree


def annotations_tree(annotations: Annotations) -> Tree:
    compartments = annotations.compartments
    return {
        "peaks": _peaks_tree(annotations.peaks) if annotations.peaks else None,
        "compartments": _compartments_tree(compartments) if compartments else None,
        "tracks": [
            {"info": {"name": track.name, "sources": track.sources}, "values": track.values}
            for track in annotations.tracks
        ],
        "genes": annotations.genes,
        "gene_tables": list(map(_gene_table_tree, annotations.gene_tables)),
        "categories": list(map(_categories_tree, annotations.categories)),
        "links": annotations.links,
        "radial": _radial_tree(annotations.radial) if annotations.radial else None,
        "fish": _fish_tree(annotations.fish) if annotations.fish else None,
    }


def annotations_of(tree: Tree) -> Annotations:
    compartments = tree.get("compartments")
    return Annotations(
        peaks=_peaks(peaks) if (peaks := tree.get("peaks")) else None,
        compartments=_compartments(compartments) if compartments else None,
        tracks=tuple(
            Track(track["info"]["name"], tuple(track["info"]["sources"]), track["values"])
            for track in tree["tracks"]
        ),
        genes=tree.get("genes"),
        gene_tables=tuple(map(_gene_table, tree.get("gene_tables", ()))),
        categories=tuple(map(_categories, tree.get("categories", ()))),
        links=tree.get("links"),
        radial=_radial(radial) if (radial := tree.get("radial")) else None,
        fish=_fish(fish) if (fish := tree.get("fish")) else None,
    )


def _radial_tree(positions: RadialPositions) -> Tree:
    return {
        "start": positions.starts,
        "end": positions.ends,
        "radial": positions.radial,
        "errors": positions.errors,
    }


def _radial(tree: Tree) -> RadialPositions:
    return RadialPositions(tree["start"], tree["end"], tree["radial"], tree["errors"])


def _gene_table_tree(table: GeneTable) -> Tree:
    return {
        "info": {"name": table.name, "source": table.source, "titles": table.titles},
        "rows": table.rows,
        "values": table.values,
    }


def _gene_table(tree: Tree) -> GeneTable:
    info = tree["info"]
    return GeneTable(info["name"], info["source"], tree["rows"], info["titles"], tree["values"])


def _categories_tree(categories: Categories) -> Tree:
    return {
        "info": {
            "name": categories.name,
            "source": categories.source,
            "labels": categories.labels,
            "colours": categories.colours,
        },
        "codes": categories.codes,
    }


def _categories(tree: Tree) -> Categories:
    info = tree["info"]
    return Categories(
        name=info["name"],
        source=info["source"],
        labels=tuple(info["labels"]),
        codes=tree["codes"],
        colours=tuple(info["colours"]),
    )


def _peaks_tree(peaks: Peaks) -> Tree:
    return {
        "info": {"preset": peaks.preset, "settings": vars(peaks.settings)},
        "table": peaks.table,
        "scales": peaks.scales,
        "scalogram": peaks.scalogram,
    }


def _peaks(tree: Tree) -> Peaks:
    return Peaks(
        preset=tree["info"]["preset"],
        settings=Wavelet(**tree["info"]["settings"]),
        table=tree["table"],
        scales=tree["scales"],
        scalogram=tree["scalogram"],
    )


def _compartments_tree(compartments: Compartments) -> Tree:
    correlation = [None if math.isnan(each) else each for each in compartments.correlation]
    return {
        "info": {"track": compartments.track, "correlation": correlation},
        "scores": compartments.scores,
    }


def _compartments(tree: Tree) -> Compartments:
    info = tree["info"]
    correlation = tuple(math.nan if each is None else each for each in info["correlation"])
    return Compartments(scores=tree["scores"], track=info["track"], correlation=correlation)


def left_out_of(info: Tree) -> LeftOut:
    """Read one record of what was left out, of a frame's inputs or of its traces."""
    return LeftOut(
        source=info["source"],
        kind=info["kind"],
        count=info["count"],
        reason=info["reason"],
        examples=tuple(info["examples"]),
    )


def _fish_tree(fish: Agreement) -> Tree:
    return {
        "info": {
            "source": fish.source,
            "fingerprint": fish.fingerprint,
            "settings": vars(fish.settings),
            "seed": fish.seed,
            "names": fish.names,
            "medoid": fish.medoid,
            "clipped": fish.clipped,
            "dropped": fish.dropped,
            "outside": fish.outside,
            "assembly": fish.assembly,
            "unit": fish.unit,
            "least_lead": fish.least_lead,
            "left_out": [vars(each) for each in fish.left_out],
        },
        "probes": fish.probes,
        "traces": fish.traces,
        "reference": fish.reference,
        "dissimilarity": fish.dissimilarity,
        "scale": fish.scale,
        "correlations": fish.correlations,
    }


def _fish(tree: Tree) -> Agreement:
    info = tree["info"]
    return Agreement(
        source=info["source"],
        fingerprint=info["fingerprint"],
        settings=Imaging(**info["settings"]),
        seed=info["seed"],
        names=info["names"],
        medoid=info["medoid"],
        clipped=info["clipped"],
        dropped=info["dropped"],
        outside=info["outside"],
        assembly=info["assembly"],
        unit=info["unit"],
        least_lead=info["least_lead"],
        left_out=tuple(map(left_out_of, info.get("left_out", ()))),
        probes=tree["probes"],
        traces=tree["traces"],
        reference=tree["reference"],
        dissimilarity=tree["dissimilarity"],
        scale=tree["scale"],
        correlations=tree["correlations"],
    )
