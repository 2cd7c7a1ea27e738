"""A study's page in a real browser, and its exported files."""

import gemmi
import numpy as np
import pandas as pd
import pytest
from browser import PHONE, PICTURE, UNREADABLE

import relocus
from relocus.report.comparison import report_html
from relocus.simulate.sample import sample_file, sample_time_course

PLACES = "all('#regions td.place').length"


@pytest.fixture(scope="module")
def course(time_course):
    mark = {"0h": sample_file("mark_a.narrowPeak"), "48h": sample_file("mark_b.narrowPeak")}
    return relocus.annotate(time_course, genes=sample_file("genes.bed"), marks={"mark": mark})


@pytest.fixture(scope="module")
def page(course):
    return report_html(course)


@pytest.fixture(scope="module")
def ten_long_names():
    paths = pd.read_csv(sample_time_course(), sep="\t")["path"].repeat(2)
    names = [f"</script><b>$x$_HCT116_RAD21-mAID_auxin_withdrawn_{k}" for k in range(10)]
    maps = {
        name: sample_time_course().with_name(path) for name, path in zip(names, paths, strict=True)
    }
    return relocus.study(maps, resolution="400kb", resamples=20, rotations=0, starts=1)


def click(tab, selector):
    box = tab.reach(selector)
    tab.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_the_slider_and_play_run_through_the_conditions(tab, page):
    tab.open(page)
    last = tab.read(PICTURE)
    box = tab.reach("#slider")
    tab.click(box["x"] + box["width"] * 0.75, box["y"] + box["height"] / 2)
    assert tab.read("one('#condition').textContent") == "24h"
    assert tab.read(PICTURE) != last
    click(tab, "#play")
    assert tab.read("[one('#condition').textContent, one('#play').textContent]") == ["48h", "Play"]
    assert tab.read(PICTURE) == last
    click(tab, "#play")
    assert tab.read("one('#play').textContent") == "Pause"
    assert tab.read("one('#condition').textContent") != "48h"


def test_a_contrast_drives_the_tables_and_a_region_shows_its_path(tab, page, course):
    tab.open(page)
    counts = course.extents.set_index("contrast")["n_regions"]
    assert tab.read(PLACES) == counts["any difference"]
    click(tab, "#regions tbody:nth-of-type(2)")
    assert tab.read("one('#path-said').textContent") == course.table["description"][1]
    assert tab.read("all('#path-chart .interval').length") == 5
    click(tab, f"#tests [data-open='{course.tests.index('6h vs 0h')}']")
    assert tab.read(PLACES) == counts["6h vs 0h"] < counts["any difference"]
    assert tab.read("one('#condition').textContent") == "6h"
    assert "Mean in" not in tab.read("one('#follow-ups').innerText")
    click(tab, f"#tests [data-open='{course.tests.index('48h vs 0h')}']")
    assert "Mean in 48h" in tab.read("one('#follow-ups').innerText")


def test_ten_long_names_can_be_read_on_a_phone_and_print_light(tab, ten_long_names):
    page = report_html(ten_long_names)
    printed = []
    for theme in "light", "dark":
        tab.open(page, PHONE, theme)
        assert tab.read(UNREADABLE) == []
        assert tab.read("innerWidth") == PHONE
        tab.read(f"addEventListener('beforeprint', () => (window.printed = {PICTURE}))")
        tab.call("Page.printToPDF", pageRanges="1")
        printed.append(tab.read("window.printed"))
    assert printed[0] == printed[1]
    assert tab.read("all('#test option')[1].text") == ten_long_names.tests[1]


def test_one_condition_has_a_page_and_files(tab, tmp_path):
    path = sample_time_course().with_name("sim_0h.cool")
    alone = relocus.study({"0h": path}, resolution="400kb", starts=1)
    tab.open(report_html(alone))
    assert tab.read("[one('#slider').offsetWidth, all('#heat-maps svg').length]") == [0, 1]
    names = [each.name for each in relocus.export(alone, tmp_path, parts=["table", "cif", "bed"])]
    assert {"chrS.cif", "supplement_structures.tsv"} <= set(names)


def test_the_export_explains_every_column_and_has_a_model_for_each_condition(course, tmp_path):
    relocus.export(course, tmp_path)
    legend = pd.read_csv(tmp_path / "supplement_legend.tsv", sep="\t")
    assert legend["meaning"].notna().all()
    assert not legend["meaning"].str.contains("{", regex=False).any()
    assert {"regions", "paths", "genes", "marks", "sample_distances"} <= set(legend["sheet"])
    models = gemmi.read_structure(str(tmp_path / "chrS.cif"))
    points = np.array([[site.atom.pos.tolist() for site in model.all()] for model in models])
    due = course.frames[0].structures.coordinates
    assert np.allclose(points / points.std(), due / due.std(), atol=1e-3)
    figures = {path.stem for path in (tmp_path / "figures").iterdir()}
    assert figures == {"chrS_heat_map", "paths", "path_groups", "samples"}
    bed = pd.read_csv(tmp_path / "1_any_difference/regions.bed", sep="\t", skiprows=1, header=None)
    assert len(bed) == (course.intervals["contrast"] == "any difference").sum()
