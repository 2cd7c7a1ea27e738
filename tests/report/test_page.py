import json
import re
from base64 import b64decode
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from altered import with_structures
from browser import numbers_of

import relocus
from relocus.core.base.genome import format_span
from relocus.report import comparison
from relocus.report.chains import smooth_chains
from relocus.report.comparison import report_html
from relocus.report.directions import DIRECTIONS
from relocus.report.methods import methods_text, references
from relocus.simulate.sample import sample_folder

# Uses the page as a reader would, and leaves what it saw in the title.
READER = """<script type="module">
const errors = [], one = (selector) => document.querySelector(selector), canvas = one("#view");
addEventListener("error", (event) => errors.push(event.message));
const picture = () => (dispatchEvent(new Event("beforeprint")), canvas.toDataURL());
const pictures = [picture()];
one("#regions [data-site='region 2'] td").click();
pictures.push(picture());
canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
pictures.push(picture());
const { x, y, width } = one("#track .shade.chosen").getBoundingClientRect();
const middle = { clientX: x + width / 2, clientY: y };
one("#track svg").dispatchEvent(new PointerEvent("pointermove", middle));
const seen = { errors, pictures: new Set(pictures).size, tip: one("#tip").textContent };
document.title = JSON.stringify({ ...seen, charts: document.querySelectorAll("svg.chart").length });
</script></body>"""


def text_of(page):
    prose = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(unescape(prose).split())


def test_the_page_says_what_the_result_says(regions, tmp_path):
    page = relocus.write_report(regions, tmp_path / "x.html").read_text("utf-8")
    assert all(line in text_of(page) for line in (*regions.findings(), *regions.pair.findings()))
    (numbers,) = numbers_of(page)
    assert np.reshape(numbers["points"], (2, -1, 3)) == pytest.approx(
        smooth_chains(regions.pair), abs=1e-3
    )
    assert numbers["region"] == regions.loci["region"].fillna(0).tolist()
    assert not re.search(r'(src|href)="(?!#|data:)|url\(|@import', page)
    assert str(sample_folder()) not in page


def test_the_page_says_where_each_region_went(regions):
    text = text_of(report_html(regions))
    for row in regions.table.itertuples():
        assert row.description in text
        assert f"axis {row.along:+.2f} {row.along_low:+.2f} to {row.along_high:+.2f}" in text
    assert len(regions.partners) * len(regions.probe_pairs)
    for each in regions.partners.itertuples():
        assert f"{format_span(each.start, each.end)} {each.change} {each.distance_a:.2f}" in text
    for each in regions.probe_pairs.itertuples():
        probes = format_span(each.start1, each.end1), format_span(each.start2, each.end2)
        assert f"{' '.join(probes)} {each.role}" in text
    assert "FISH test pair" in " ".join(methods_text(regions))


def test_gene_tables_and_categories_have_their_tests_and_their_colours(annotated):
    names = annotated.pair.genes["name"]
    expression = pd.DataFrame({"gene": names, "log2FoldChange": np.arange(len(names)) / 50})
    calls = annotated.intervals.iloc[:, :3].assign(name="called")
    result = relocus.annotate(
        annotated, gene_tables={"RNA": expression}, categories={"Other": calls}
    )
    page = report_html(result)
    test = result.mark_tests.query("mark == 'RNA'").iloc[0]
    assert f"Region 1 chrS RNA {test['n_values']} {test['mean_value']:.3g}" in text_of(page)
    n_bins = result.table["n_bins"].sum()
    assert f"Other called {n_bins} of {n_bins}" in text_of(page)
    codes = numbers_of(page)[0]["colourings"]["Other"]["codes"][0]
    assert codes == (result.searched[0].membership > 0).tolist()


def test_the_page_holds_the_figures_and_names_the_assembly(fit, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_FIGURES", 3)
    monkeypatch.setattr(
        "relocus.core.base.assemblies.known_lengths", lambda _: {fit.pair.chrom_length: "hg38"}
    )
    page = report_html(fit, most_regions=1)  # as a command writes it
    region, fish = (b64decode(each).decode() for each in re.findall(r'base64,([^"]+)"', page))
    assert re.search(r">Region 1, chrS:.*, hg38:", region)
    assert "FISH distance (µm)" in fish
    assert "at 100 kb · hg38" in text_of(page)
    assert "at 100 kb (hg38)" in methods_text(fit.result)[0]


def test_names_stay_text_in_every_section(hostile):
    page = report_html(hostile)
    assert {"fish", "marks", "peaks", "evidence"} <= set(re.findall(r'<section id="(\w+)', page))
    for name in (*hostile.pair.labels, "<i>gene", "<u>mark"):
        assert name in text_of(page)
        assert name not in page


def test_a_pair_made_elsewhere_claims_no_search_and_no_fit(planted):
    text = text_of(report_html(planted))
    assert "not yet searched" in text
    assert "no maps to check" in text
    assert not re.search("multiMDS|Friedman|Could noise", text)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"min_effect": 3}, "with an effect of at least 3 radii"),
        ({"max_volume": 0.0001, "max_q": np.float32(0.05)}, "2 regions moved"),
        ({"max_volume": 0.0001, "preset": "published"}, "no correction for multiple testing"),
        ({"track": "compartment_a"}, "compartment_a was searched"),
        ({"response": "residual"}, "beyond any change of compartment"),
    ],
)
def test_every_kind_of_search_has_a_page(pair, options, says):
    found = relocus.find_regions(pair, resamples=20, rotations=0, **options)
    assert says in text_of(report_html(found))


def test_several_pairs_get_an_overview(two_ranges, regions):
    page = report_html(two_ranges)
    assert re.findall(r"<option value=\"\d\">(.*?)<", page) == ["chrS:0-9.5 Mb", "chrS:9-14 Mb"]
    assert 'id="overview"' in page
    assert 'id="overview"' not in report_html(regions)
    peaks = [peak["number"] for each in numbers_of(page) for peak in each["peaks"]]
    assert peaks == two_ranges.sites.query("kind == 'peak'")["number"].tolist()


def test_a_fit_that_did_not_converge_is_a_warning(pair):
    stopped = replace(pair.origin, convergence=replace(pair.origin.convergence, converged=False))
    assert 'warning">The fit of chrS' in report_html(with_structures(pair, source=stopped))
    assert 'warning">The fit' not in report_html(pair)


def test_the_methods_give_the_settings_that_were_used(maps):
    options = {"seed": 7, "exponent": 0.33, "similarity": 0.2, "resamples": 21, "peel": 0.15}
    paragraphs = methods_text(relocus.compare(*maps, "chrS:0-9Mb", balance="rows", **options))
    text = " ".join(paragraphs)
    for said in "chrS:0-9000000", "minus 0.33", "weight 0.2,", "21 more", "share 0.15", "seed 7":
        assert said in text
    assert "equal row sums" in text
    assert "fitting coverage" not in text
    assert f"numpy {np.__version__}" in text
    assert [entry.split()[0] for entry in references(paragraphs)] == [
        *("Du", "Friedman", "Rieber", "Segal")
    ]


def test_the_page_works_in_a_browser(hostile, tab):
    tab.open(report_html(hostile).replace("</body>", READER))
    seen = json.loads(tab.read("document.title"))
    assert (seen["errors"], seen["pictures"], seen["charts"]) == ([], 3, 7)
    place, *values, region = seen["tip"].splitlines()[:6]
    assert re.fullmatch(r"\.\./x:[\d.]+-[\d.]+ Mb", place)
    names = [line.partition(":")[0] for line in values]
    assert names == ["Effect", "Threshold", "Relocalization", "95% interval"]
    assert region == "In region 2"


def test_each_region_has_its_interval_and_its_cores_bound(many_regions):
    text = text_of(report_html(many_regions))
    cores = many_regions.boxes.set_index("region")
    for row in many_regions.table.itertuples():
        core = cores.loc[row.region]
        assert (
            f"{row.effect:.2f} {row.effect_low:.2f}-{row.effect_high:.2f} <1e-15 100% "
            f"{row.n_bins} bins; core of {core['n_bins']} moved ≥ {core['bound']:.2f}"
        ) in text
    assert f"Culture variation {many_regions.culture_variation['chr1']:.2g} radii" in text


def test_an_artefact_is_named_under_the_verdict_listed_and_drawn(inverted, regions):
    page = report_html(inverted)
    assert "not counted as movement: 1 inversion." in text_of(page)
    assert "inversion B chrS:22-27 Mb yes" in text_of(page)
    aside = numbers_of(page)[0]["aside"]
    assert set(aside.values()) == {"inversion in B"}
    assert set(range(220, 270)) <= {inverted.pair.bins[int(locus)] for locus in aside}
    assert 'id="artefacts"' not in report_html(regions)


def test_a_result_that_tested_boxes_claims_no_interval_and_no_core(earlier):
    text = text_of(report_html(earlier))
    assert "Where Bins Effect p q Stability" in text
    assert "the best box of each draw" in text
    assert not re.search("95% interval|core of|Culture variation", text)


def test_the_view_can_be_coloured_by_direction(annotated):
    colouring = numbers_of(report_html(annotated))[0]["colourings"]["direction"]
    colours = np.array(colouring["colours"])[colouring["codes"][0]]
    for row in annotated.table.itertuples():
        own = colours[annotated.searched[0].membership == row.region]
        assert set(own) == {DIRECTIONS[row.direction][1]}
