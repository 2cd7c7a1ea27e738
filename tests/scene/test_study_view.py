"""A study on screen: its slider, its contrasts, and what is added to them."""

from dataclasses import replace

import numpy as np
import pytest
from napari.components import ViewerModel

import relocus
from relocus.core.base.errors import InputError
from relocus.scene.layers import SCALE
from relocus.scene.study_colouring import TIMINGS
from relocus.simulate.sample import sample_file, sample_time_course


@pytest.fixture
def view(time_course):
    return relocus.show(time_course, ViewerModel())


def test_the_slider_takes_the_chain_through_the_fitted_places(view, time_course):
    places = time_course.frames[0].structures.coordinates * SCALE
    view.tube = False
    for step, due in (0, places[0]), (20, places[2]), (25, places[2:4].mean(axis=0)):
        view.viewer.dims.set_current_step(0, step)
        np.testing.assert_allclose(view.layers("beads")[0].data, due, atol=1e-3)
    assert view.legend().title == "chrS: between 12h and 24h (interpolated)"
    with pytest.raises(InputError, match="Choose from 0h"):
        view.condition = "3h"


def test_colours_tell_the_planted_timings(view):
    assert view.colour == "timing"
    for position, timing in (6.5e6, "early"), (21.2e6, "late"), (30.5e6, "there and back"):
        assert view.colouring.word(np.searchsorted(view.pair.starts, position), 0) == timing
        assert (timing, TIMINGS[timing]) in view.legend().keys


def test_a_contrast_keeps_the_selected_place_and_the_camera(view, time_course):
    rows = view.regions.table
    view.region = int(rows["region"][rows["timing"] == "there and back"].iloc[0])
    loci, zoom = view.selection.loci, view.viewer.scene.camera.zoom
    assert view.clearest(view.region)[1] == "12h vs 0h"
    view.contrast = "12h vs 0h"
    assert view.result is time_course.contrast("12h vs 0h")
    assert (view.condition, view.colour) == ("12h", "direction")
    assert view.region
    assert np.isin(view.selection.loci, loci).mean() > 0.7
    view.contrast = "48h vs 0h"  # by when it is back
    assert view.region is None
    assert np.isin(view.selection.loci, loci).mean() > 0.7
    assert view.viewer.scene.camera.zoom == zoom


def test_what_is_added_to_a_contrast_stays_and_is_saved(view, time_course, tmp_path):
    added = relocus.annotate(time_course.contrast("6h vs 0h"), genes=sample_file("genes.bed"))
    assert relocus.show(added, view.viewer) is view
    assert view.contrast == "6h vs 0h"
    view.contrast = "24h vs 0h"
    view.condition = "12h"
    again = ViewerModel()
    opened = relocus.show(relocus.load(view.save(tmp_path / "course.relocus")), again)
    assert (opened.contrast, opened.condition) == ("24h vs 0h", "12h")
    assert again.dims.current_step[0] == 20
    assert opened.pair.genes.equals(added.pair.genes)
    assert opened.study.source[0] == str(sample_time_course())


def test_a_contrast_that_is_searched_again_is_listed_apart(view, time_course):
    searched = relocus.find_regions(time_course.contrast(), resamples=100, rotations=0)
    assert relocus.show(searched, view.viewer) is not view
    assert relocus.show(replace(time_course), view.viewer) is view


@pytest.mark.parametrize("names", [["0h"], ["0h", "48h"]])
def test_one_and_two_conditions(names):
    maps = {name: sample_time_course().with_name(f"sim_{name}.cool") for name in names}
    study = relocus.study(maps, "chrS:0-10Mb", resamples=100, rotations=0, starts=2)
    view = relocus.show(study, ViewerModel())
    assert view.viewer.dims.ndim == 2 + len(names)
    assert view.colour == ("position", "direction")[len(names) - 1]
    for colour in view.colourings:
        view.colour = colour
        assert np.isfinite(view.layers("beads")[0].face_color).all()
    view.select("6-7Mb")
    assert len(view.selection.loci) == 10
