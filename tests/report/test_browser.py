"""The pages as a reader uses them, on a desk and on a phone."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from browser import PHONE, PICTURE, UNREADABLE, numbers_of

import relocus
from relocus.core.base.genome import named_region
from relocus.report.cohort import diagnosis_html
from relocus.report.cohort_tests import associations_html
from relocus.report.comparison import report_html

LISTS = "[one('#section').selectedOptions[0].text, one('#colouring').value]"


@pytest.fixture(scope="module")
def page(annotated):
    return report_html(annotated)


def middle(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_phone_shows_a_cohorts_charts_and_every_q(tab, simulated, corrected):
    differences = relocus.cohort.diff(simulated.cohort)
    for page in diagnosis_html(relocus.cohort.diagnose(corrected)), associations_html(differences):
        tab.open(page, PHONE)
        assert tab.read("all('svg text').length") > 20
        assert tab.read(UNREADABLE) == []
        assert "assembly not known" in tab.read("one('header').innerText")
    assert tab.read("one('td[data-name=q]').innerText") == f"{differences.links['q'].iloc[0]:.2g}"


def test_long_names_cover_no_chart_and_push_out_no_column(tab, long_named):
    page = report_html(long_named)
    for width in PHONE, 1280:
        tab.open(page, width)
        assert tab.read(UNREADABLE) == []
        assert tab.read("innerWidth") == width
        assert max(tab.read("all('#fish text.label').map((text) => text.getBBox().width)")) <= 150


def test_printing_from_the_dark_theme_draws_what_the_light_one_does(tab, page):
    printed, shown = [], []
    for theme in "light", "dark":
        tab.open(page, theme=theme)
        shown.append(tab.read(PICTURE))
        tab.read(f"addEventListener('beforeprint', () => (window.printed = {PICTURE}))")
        tab.call("Page.printToPDF", pageRanges="1")
        printed.append(tab.read("window.printed"))
        assert tab.read(PICTURE) == shown[-1]
    assert printed[0] == printed[1] == shown[0] != shown[1]


def test_back_returns_to_what_was_open_with_lists_that_agree(tab, two_ranges):
    page = report_html(two_ranges)
    tab.open(page)
    for name, index in ("section", "1 - list.selectedIndex"), ("colouring", "list.length - 1"):
        change = f"list.selectedIndex = {index}; list.dispatchEvent(new Event('change'))"
        tab.read(f"const list = one('#{name}'); {change}")
    tab.settle()
    lists, picture = tab.read(LISTS), tab.read(PICTURE)
    tab.open("<p>Elsewhere")
    tab.back()
    assert (tab.read(LISTS), tab.read(PICTURE)) == (lists, picture)
    assert tab.read("one('.section-name').textContent") == lists[0]


def test_keys_and_ctrl_zoom_and_the_wheel_alone_scrolls_the_page(tab, page):
    tab.open(page)
    x, y = middle(tab.reach("#view"))
    pictures = [tab.read(PICTURE)]
    for key in "+-":
        tab.press(key)
        pictures.append(tab.read(PICTURE))
    assert pictures[0] == pictures[2] != pictures[1]
    top = tab.read("scrollY")
    tab.wheel(x, y, -100, ctrl=True)
    assert tab.read(PICTURE) != pictures[0]
    assert tab.read("scrollY") == top
    tab.read("window.scrolled = new Promise((done) => addEventListener('scroll', done)); 0")
    tab.wheel(x, y, 100)
    assert tab.read("scrolled.then(() => scrollY)") > top


def test_a_tap_names_a_locus_until_the_next_touch(tab, page):
    tab.open(page.replace("const view = ", "const view = window.view = "), PHONE)
    box = tab.reach("#view")
    x, y, _ = tab.read("view.spots[0]")
    tab.tap(box["x"] + x, box["y"] + y)
    assert re.match(r"chrS:0(\.\d)?-0\.\d Mb", tab.read("one('#tip').innerText"))
    assert tab.read("one('#tip').checkVisibility()")
    tab.tap(*middle(tab.reach("#structures h2")))
    assert tab.read("one('#tip').hidden")
    tab.tap(*middle(tab.reach("#track svg")))
    assert tab.read(
        "!one('#tip').hidden && one('#tip').getBoundingClientRect().right <= innerWidth"
    )


@pytest.fixture(scope="module")
def crowded(many_regions):
    """Region 1 also has loci of region 3, and each bin has a gene that is named by its start."""
    starts = many_regions.pair.starts
    genes = pd.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 500})
    result = relocus.annotate(many_regions, genes=genes.assign(name=[f"G{at}" for at in starts]))
    frame, test = result.analysis.frames[0], result.searched[0]
    membership = test.membership.copy()
    membership[np.flatnonzero(membership == 3)[:12]] = 1
    return report_html(
        result.with_frames([replace(frame, tests=(replace(test, membership=membership),))])
    )


def test_opening_genes_moves_nothing_and_each_stretch_has_its_own(tab, crowded):
    tab.open(crowded)
    spot = middle(tab.reach("#peaks .genes summary .item"))
    top = tab.read("scrollY")
    tab.click(*spot)
    assert tab.read("[scrollY, all('.chosen[data-site]').length]") == [top, 0]
    assert tab.read("one('#peaks .genes details').open")
    stretches = tab.read(
        "all('.stretch').map((each) => "
        "['.place', '.genes'].map((part) => each.querySelector(part).textContent))"
    )
    assert tab.read("all('#regions .parts .stretch').length") > 0
    for place, genes in stretches:
        span = named_region(place)
        assert all(span.start <= int(at) < span.end for at in re.findall(r"G(\d+)", genes))


def test_the_view_is_quiet_outside_the_regions_and_has_an_arrow_for_the_strongest(crowded):
    (numbers,) = numbers_of(crowded)
    name, colouring = next(iter(numbers["colourings"].items()))
    colours = np.array(colouring["colours"])[colouring["codes"][0]]
    assert name == "effect"
    assert ((colours != colours[0]) == (np.array(numbers["region"]) > 0)).mean() > 0.97
    assert all(numbers["arrows"][str(region)]["gene"] for region in numbers["leading"])


def test_the_page_of_a_fish_check_opens_on_the_traces(tab, two_ranges, fit, tmp_path):
    frames = list(two_ranges.analysis.frames)
    traced = 1 - int(1 in frames[1].membership)
    frames[traced] = frames[traced].annotated(fish=fit.agreement)
    checked = relocus.FishFit(two_ranges.with_frames(frames), traced)
    tab.open(relocus.write_report(checked, tmp_path / "fish.html").read_text("utf-8"))
    assert tab.read("one('#section').selectedIndex") == traced
    assert tab.read("one('#fish h2').textContent").startswith(f"FISH on {tab.read(LISTS)[0]}")
