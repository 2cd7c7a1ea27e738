"""Format version 3: the model as a plain tree, and back. ``docs/schema.md`` specifies it.

Every name in the file is written out here, so renaming a class or a field changes no file. A new
entry must be optional, and any other change needs a new version with a converter.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from relocus.core.base.genome import Interval
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.artefacts import artefact_table
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Blocks, Contacts, Library, MapChecks
from relocus.core.model.design import Contrast, Design
from relocus.core.model.masked_bins import unrecorded_table
from relocus.core.model.nucleus import NuclearModel
from relocus.core.model.region_tests import RegionCalls, RegionTest
from relocus.core.model.structures import Convergence, Fitted, Imported, Structures
from relocus.core.settings.comparison import Reconstruction, Search
from relocus.core.store.hdf5 import Tree
from relocus.core.store.schema_annotations import annotations_of, annotations_tree, left_out_of
from relocus.core.store.schema_gaps import gaps_of, gaps_tree
from relocus.core.store.schema_moves import moves_of, moves_tree, paths_of, paths_tree
from relocus.core.store.schema_nucleus import nucleus_of, nucleus_tree
from relocus.core.store.schema_view import nucleus_state, nucleus_view_tree, view_state, view_tree
from relocus.core.store.view_state import NucleusState, ViewState


@dataclass(frozen=True, eq=False)
class Saved:
    """All that one file holds.

    Attributes
    ----------
    view, shown_frame
        How the analysis was shown, and which of its frames, if it was saved from a viewer.
    fish_frame
        The frame that was compared with FISH, if the file is that comparison's result.
    is_study
        True for a study. One of two conditions is otherwise the same as their comparison.
    source
        A study's sheet, file of cells and column of conditions.
    nucleus, nucleus_view
        A whole nucleus, and how it was shown. The analysis then has no frames.
    """

    analysis: Analysis
    view: ViewState | None = None
    shown_frame: int = 0
    fish_frame: int | None = None
    is_study: bool = False
    nucleus: NuclearModel | None = None
    source: tuple[str, ...] = ("", "", "")
    nucleus_view: NucleusState | None = None


def to_tree(saved: Saved) -> Tree:
    analysis = saved.analysis
    return {
        "info": {
            "skipped": analysis.skipped,
            "failed": analysis.failed,
            "fish_frame": saved.fish_frame,
            "is_study": saved.is_study,
            "source": saved.source,
        },
        "frames": [_frame_tree(frame) for frame in analysis.frames],
        "regions": _calls_tree(analysis.calls) if analysis.calls else None,
        "view": view_tree(saved.view, saved.shown_frame) if saved.view else None,
        "nucleus": _nucleus_tree(saved.nucleus) if saved.nucleus else None,
        "nucleus_view": nucleus_view_tree(saved.nucleus_view) if saved.nucleus_view else None,
    }


def from_tree(tree: Tree) -> Saved:
    info = tree["info"]
    analysis = Analysis(
        frames=tuple(map(_frame, tree["frames"])),
        calls=_calls(regions) if (regions := tree.get("regions")) else None,
        skipped=tuple(info["skipped"]),
        failed=tuple(info["failed"]),
    )
    view = tree.get("view")
    return Saved(
        analysis,
        view=view_state(view) if view else None,
        shown_frame=view["info"]["frame"] if view else 0,
        fish_frame=info["fish_frame"],
        is_study=info.get("is_study", False),
        source=tuple(info.get("source", Saved.source)),
        nucleus=_nucleus(nucleus) if (nucleus := tree.get("nucleus")) else None,
        nucleus_view=nucleus_state(look) if (look := tree.get("nucleus_view")) else None,
    )


def _nucleus_tree(model: NuclearModel) -> Tree:
    maps = {"bins": _bins_tree(model.bins), "contacts": _contacts_tree(model.contacts)}
    return maps | nucleus_tree(model)


def _nucleus(tree: Tree) -> NuclearModel:
    conditions = tuple(tree["info"]["conditions"])
    return nucleus_of(tree, _contacts(tree["contacts"], _bins(tree["bins"]), conditions))


def _frame_tree(frame: Frame) -> Tree:
    return {
        "bins": _bins_tree(frame.bins),
        "structures": _structures_tree(frame.structures),
        "contacts": _contacts_tree(frame.contacts) if frame.contacts else None,
        "checks": _checks_tree(frame.checks) if frame.checks else None,
        "annotations": annotations_tree(frame.annotations),
        "tests": [_test_tree(test) for test in frame.tests],
        "left_out": [{"info": vars(each)} for each in frame.left_out],
        "whole": _frame_tree(frame.whole) if frame.whole else None,
    }


def _frame(tree: Tree) -> Frame:
    bins = _bins(tree["bins"])
    structures = _structures(tree["structures"], bins)
    contacts = tree.get("contacts")
    checks = tree.get("checks")
    return Frame(
        structures,
        contacts=_contacts(contacts, bins, structures.conditions) if contacts else None,
        checks=_checks(checks) if checks else None,
        annotations=annotations_of(tree["annotations"]),
        tests=tuple(map(_test, tree["tests"])),
        left_out=tuple(left_out_of(each["info"]) for each in tree.get("left_out", ())),
        whole=_frame(whole) if (whole := tree.get("whole")) else None,
    )


def _bins_tree(bins: Bins) -> Tree:
    regions = [
        {"chrom": region.chrom, "start": region.start, "end": region.end, "chrom_length": length}
        for region, length in zip(bins.regions, bins.chrom_lengths, strict=True)
    ]
    return {
        "info": {"resolution": bins.resolution, "regions": regions},
        "region": bins.region_ids,
        "start": bins.starts,
        "end": bins.ends,
    }


def _bins(tree: Tree) -> Bins:
    regions = tree["info"]["regions"]
    return Bins(
        regions=tuple(Interval(each["chrom"], each["start"], each["end"]) for each in regions),
        chrom_lengths=tuple(each["chrom_length"] for each in regions),
        resolution=tree["info"]["resolution"],
        region_ids=tree["region"],
        starts=tree["start"],
        ends=tree["end"],
    )


def _structures_tree(structures: Structures) -> Tree:
    return {
        "info": {
            "conditions": structures.conditions,
            "axes": structures.axes,
            "axes_seed": structures.axes_seed,
        },
        "coordinates": structures.coordinates,
        "pull": structures.pull,
        "fitted": _fitted_tree(structures.fitted) if structures.fitted else None,
        "imported": _imported_tree(structures.imported) if structures.imported else None,
    }


def _structures(tree: Tree, bins: Bins) -> Structures:
    fitted = tree.get("fitted")
    return Structures(
        bins=bins,
        conditions=tuple(tree["info"]["conditions"]),
        coordinates=tree["coordinates"],
        source=_fitted(fitted) if fitted else _imported(tree["imported"]),
        axes=tree["info"]["axes"],
        axes_seed=tree["info"]["axes_seed"],
        pull=tree.get("pull"),
    )


def _fitted_tree(fitted: Fitted) -> Tree:
    return {
        "info": {
            "preset": fitted.preset,
            "settings": vars(fitted.settings),
            "seed": fitted.seed,
            "radius": fitted.radius,
            "neighbour_tie": fitted.neighbour_tie,
            "converged": fitted.convergence.converged,
            "stress": fitted.convergence.stress,
            "gradient": fitted.convergence.slope,
            "evaluations": fitted.convergence.evaluations,
        },
        "similarity": fitted.similarity,
        "exponent_curve": fitted.exponent_curve,
        "similarity_curve": fitted.similarity_curve,
        "variances": fitted.variances,
        **gaps_tree(fitted.contrast_gaps),
    }


def _fitted(tree: Tree) -> Fitted:
    info = tree["info"]
    return Fitted(
        preset=info["preset"],
        settings=Reconstruction(**info["settings"]),
        seed=info["seed"],
        similarity=tree["similarity"],
        radius=info["radius"],
        convergence=Convergence(
            converged=info["converged"],
            stress=info["stress"],
            slope=info["gradient"],
            evaluations=info["evaluations"],
        ),
        exponent_curve=tree.get("exponent_curve"),
        similarity_curve=tree.get("similarity_curve"),
        contrast_gaps=gaps_of(tree),
        variances=tree.get("variances"),
        neighbour_tie=info.get("neighbour_tie", 0.0),
    )


def _imported_tree(imported: Imported) -> Tree:
    return {
        "info": {
            "sources": imported.sources,
            "fingerprints": imported.fingerprints,
            "models": imported.models,
            "aligned": imported.aligned,
            "dropped": imported.dropped,
            "numbered": imported.numbered,
        }
    }


def _imported(tree: Tree) -> Imported:
    info = tree["info"]
    return Imported(
        sources=tuple(info["sources"]),
        fingerprints=tuple(info["fingerprints"]),
        models=tuple(info["models"]),
        aligned=info["aligned"],
        dropped=info["dropped"],
        numbered=info["numbered"],
    )


def _contacts_tree(contacts: Contacts) -> Tree:
    libraries = [
        {
            "info": {
                "fingerprint": library.fingerprint,
                "is_counts": library.is_counts,
                "treatment": library.treatment,
            },
            "reads": library.reads,
            "coverage": library.coverage,
            "rows": library.rows,
        }
        for library in contacts.libraries
    ]
    return {
        "info": {"correction": contacts.correction},
        "samples": contacts.design.samples.assign(condition=contacts.design.condition_ids),
        "null_contrasts": contacts.design.null_contrasts,
        "mean_covariance": contacts.design.mean_covariance,
        "libraries": libraries,
        "blocks": _bins_tree(contacts.bins) if contacts.blocks else None,
        "block_of_locus": contacts.blocks.of_locus if contacts.blocks else None,
        "artefacts": contacts.artefacts,
        "masked": contacts.masked,
        "cells": _contacts_tree(contacts.cells) if contacts.cells else None,
    }


def _contacts(tree: Tree, loci: Bins, conditions: tuple[str, ...]) -> Contacts:
    samples: pd.DataFrame = tree["samples"]
    design = Design(
        conditions=conditions,
        condition_ids=samples["condition"].to_numpy(),
        samples=samples.drop(columns="condition"),
        null_contrasts=tree.get("null_contrasts"),
        mean_covariance=tree.get("mean_covariance"),
    )
    libraries = tuple(
        Library(
            fingerprint=library["info"]["fingerprint"],
            reads=library["reads"],
            coverage=library["coverage"],
            is_counts=library["info"]["is_counts"],
            rows=library.get("rows"),
            treatment=library["info"].get("treatment", ""),
        )
        for library in tree["libraries"]
    )
    blocks = tree.get("blocks")
    return Contacts(
        bins=_bins(blocks) if blocks else loci,
        design=design,
        libraries=libraries,
        blocks=Blocks(loci, tree["block_of_locus"]) if blocks else None,
        correction=tree["info"]["correction"],
        artefacts=tree.get("artefacts", artefact_table()),
        masked=tree["masked"] if "masked" in tree else unrecorded_table(loci),
        cells=_contacts(cells, loci, conditions) if (cells := tree.get("cells")) else None,
    )


def _checks_tree(checks: MapChecks) -> Tree:
    return {
        "info": {
            "whole_refusal": checks.whole_refusal,
            "supported_resolution": checks.supported_resolution,
        },
        "table": checks.table,
        "separations": checks.separations,
        "decay": checks.decay,
    }


def _checks(tree: Tree) -> MapChecks:
    return MapChecks(
        table=tree["table"],
        separations=tree["separations"],
        decay=tree["decay"],
        whole_refusal=tree.get("info", {}).get("whole_refusal", ""),
        supported_resolution=tree.get("info", {}).get("supported_resolution", 0),
    )


def _test_tree(test: RegionTest) -> Tree:
    return {
        "info": {
            "contrast": test.contrast.name,
            "weights": test.contrast.weights,
            "null": test.null,
            "search": test.search,
            "global_p": None if np.isnan(test.global_p) else test.global_p,
            "on_condition": test.on_condition,
            "track": test.track,
            "constants": test.constants,
        },
        "loci": test.loci,
        "boxes": test.boxes,
        "null_values": test.null_values,
        "resampled_scores": test.resampled_scores,
        "region": test.membership,
        "moves": moves_tree(test.moves) if test.moves else None,
        "paths": paths_tree(test.paths) if test.paths else None,
    }


def _test(tree: Tree) -> RegionTest:
    info = tree["info"]
    return RegionTest(
        contrast=Contrast(info["contrast"], tuple(info["weights"])),
        null=info["null"],
        search=info["search"],
        loci=tree["loci"],
        boxes=tree["boxes"],
        null_values=tree["null_values"],
        membership=tree["region"],
        global_p=np.nan if info["global_p"] is None else info["global_p"],
        on_condition=info["on_condition"],
        track=info["track"],
        constants=info["constants"],
        resampled_scores=tree.get("resampled_scores"),
        moves=moves_of(moves) if (moves := tree.get("moves")) else None,
        paths=paths_of(paths) if (paths := tree.get("paths")) else None,
    )


def _calls_tree(calls: RegionCalls) -> Tree:
    return {
        "info": {"preset": calls.preset, "settings": vars(calls.settings), "seed": calls.seed},
        "table": calls.table,
    }


def _calls(tree: Tree) -> RegionCalls:
    info = tree["info"]
    return RegionCalls(
        table=tree["table"],
        preset=info["preset"],
        settings=Search(**info["settings"]),
        seed=info["seed"],
    )
