import numpy as np
import pandas as pd
import pytest

from relocus.cohort import read_sheet
from relocus.core.base.genome import Interval
from relocus.core.model.analysis import Frame
from relocus.core.model.bins import Bins
from relocus.core.model.design import Contrast
from relocus.core.model.structures import Imported, Structures
from relocus.core.read.given_maps import given_maps
from relocus.core.read.samples import design_of


def test_two_lists_of_maps_and_a_sheet_give_the_same_design(tmp_path):
    a, b = [str(tmp_path / "wt1.cool"), str(tmp_path / "wt2.cool")], str(tmp_path / "ko.cool")
    paths = [a[0], b, a[1]]
    table = {"sample": paths, "path": paths, "batch": "x", "condition": ["wt", "ko", "wt"]}
    of_sheet = read_sheet(pd.DataFrame(table)).design("condition", ("wt", "ko"))
    of_maps, _ = given_maps(a, b, ("wt", None))
    for design in of_sheet, of_maps:
        assert design.conditions == ("wt", "ko")
        assert design.samples["path"].tolist() == [*a, b]
        assert design.pools.tolist() == [[1, 1, 0], [0, 0, 1]]
        assert design.has_replicates


def test_a_sheets_conditions_follow_their_times_and_keep_individuals_and_batches():
    table = {
        "sample": list("pqrs"),
        "path": list("pqrs"),
        "batch": ["b1", "b1", "b2", "b2"],
        "donor": ["x", "x", "y", "y"],
        "condition": ["late", "early", "middle", "early"],
        "time": [48, 0, 6, 0],
    }
    design = design_of(read_sheet(pd.DataFrame(table)))
    assert design.conditions == ("early", "middle", "late")
    assert design.samples[["sample", "individual", "batch", "time"]].to_numpy().tolist() == [
        ["q", "x", "b1", 0],
        ["s", "y", "b2", 0],
        ["r", "y", "b2", 6],
        ["p", "x", "b1", 48],
    ]


def structures(coordinates):
    names = tuple(f"t{k}" for k in range(len(coordinates)))
    source = Imported(names, names, names, aligned=False, dropped=0, numbered=False)
    return Structures(Bins.tiling(Interval("chr1", 0, 5), 1), names, coordinates, source)


def test_a_contrast_gives_the_displacement_among_any_number_of_structures(rng):
    start, step = rng.normal(size=(2, 5, 3))
    course = structures(np.stack([start, start + step, start + 2 * step]))
    contrast = Contrast.between(course.conditions, 0, 2)
    assert contrast.name == "t2 vs t0"
    np.testing.assert_allclose(course.displacement(contrast), 2 * step)
    np.testing.assert_allclose(course.displacement(Contrast("trend", (-0.5, 0, 0.5))), step)
    assert not Frame(structures(start[np.newaxis])).relocalization.any()


def test_coordinates_must_fit_the_conditions_and_the_bins():
    with pytest.raises(ValueError, match=r"must be \(2, 5, 3\)"):
        structures(np.zeros((2, 4, 3)))
