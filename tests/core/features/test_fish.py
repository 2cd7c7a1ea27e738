import gzip

import numpy as np
import pandas as pd
import pytest
from altered import with_bins, with_structures
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist

import relocus
from relocus import InputError
from relocus.core.features.fish.procrustes import dissimilarities, medoid
from relocus.core.features.fish.residuals import residual_correlations
from relocus.core.read.chain import ChainFile
from relocus.simulate.chromosomes import polymer, traces
from relocus.simulate.sample import sample_file

HG19_CHR21 = 48_129_895
HG38_CHR21 = 46_709_983


@pytest.fixture(scope="module")
def spots():
    return pd.read_csv(sample_file("traces.csv")).rename(columns=lambda c: c.removesuffix("_um"))


@given(st.integers(0, 10_000), st.floats(0, 0.4))
def test_dissimilarity_is_procrustes_on_the_shared_spots(seed, missing):
    rng = np.random.default_rng(seed)
    shapes = rng.normal(size=(3, 30, 3)) * [1, 2, 0.3] + 1000
    shapes[0, :, 1:] = 0  # a straight line has two singular values of 0
    shapes[rng.random((3, 30)) < missing] = np.nan
    found = dissimilarities(shapes, shapes)
    for i, j in (0, 1), (1, 2), (2, 2):
        both = np.isfinite(shapes[i, :, 0] + shapes[j, :, 0])
        expected = procrustes(shapes[i, both], shapes[j, both])[2] if both.sum() > 4 else np.nan
        assert found[i, j] == pytest.approx(expected, abs=2e-4, nan_ok=True)


def test_the_medoid_is_the_central_trace_and_not_the_emptiest(structure, rng):
    cells = structure[::5] + rng.normal(0, 0.4, (20, 30, 3))
    cells[7] = structure[::5] @ np.diag([2, 2, -2])
    cells[3] = structure[::5]
    cells[3, 5:] = np.nan
    assert medoid(cells) == 7


def test_residual_correlation_follows_its_definition(structure, rng):
    model = structure[::5]
    centres = np.sort(rng.uniform(0, 1e7, 30))
    cells = model + rng.normal(0, 0.5, (40, 30, 3))
    cells[rng.random((40, 30)) < 0.2] = np.nan
    separation = np.log(pdist(centres[:, None]))
    mean = np.nanmean([*map(pdist, cells)], axis=0)
    left = [d - np.polyval(np.polyfit(separation, d, 3), separation) for d in (pdist(model), mean)]
    found, scale = residual_correlations(model[np.newaxis], cells, centres, 200, rng)
    assert found[0, 0] == pytest.approx(np.corrcoef(left)[0, 1], abs=1e-4)
    assert scale[0] == pytest.approx(pdist(model) @ mean / np.square(pdist(model)).sum(), rel=1e-4)
    assert 0 < found[1:].std() < 0.05


def test_the_traced_condition_wins_only_by_a_clear_lead(pair, spots, fit, rng):
    other = np.stack([polymer(len(pair.starts), rng)[0], pair.coordinates[0]])
    assert (
        relocus.compare_fish(with_structures(pair, coordinates=other), spots).agreement.better
        == "b"
    )
    assert fit.agreement.lead(0, 1)[0] > 0
    assert fit.agreement.better is None  # two small moves are within what libraries differ by


def test_the_interval_holds_the_estimate_with_few_traces(pair, spots):
    row = relocus.compare_fish(pair, spots[spots["trace"] <= 20]).table.loc["a"]
    assert (
        row["residual_correlation_low"]
        < row["residual_correlation"]
        < row["residual_correlation_high"]
    )


def test_the_traced_structure_is_recovered_with_its_scale(fit):
    assert fit.table.loc["a", "percentile"] < 10
    assert (
        fit.table.loc["a", "residual_correlation"]
        > 0.8
        > 0.3
        > fit.table.loc["line", "residual_correlation"]
    )
    assert 0.7 < fit.table.loc["a", "micrometres_per_radius"] < 1.2


def test_traces_that_cannot_tell_say_so(pair, maps, spots, rng):
    rod = np.outer(np.linspace(-5, 5, 360), [1, 0, 0])
    other = relocus.compare_fish(pair, traces(rod, 40, rng))
    assert "neither structure" in other.findings()[0]
    same = relocus.compare_fish(relocus.reconstruct(maps[0], maps[0]), spots)
    assert "cannot tell whether" in same.findings()[0]


def as_fofct(spots, assembly="simulated", unit="nm"):
    rows = spots.assign(spot=range(len(spots)), **{a: spots[a] * 1000 for a in "xyz"})
    columns = ["spot", "trace", "x", "y", "z", "chrom", "start", "end"]
    return (
        f"##FOF-CT_Version=v1.0\n##Genome_Assembly={assembly}\n##XYZ_Unit={unit}\n"
        '#Description: 3 µm, 2 "cells\n'
        "##Columns=(Spot_ID, Trace_ID, X, Y, Z, Chrom, Chrom_Start, Chrom_End)\n"
    ) + rows[columns].to_csv(header=False, index=False).replace(",", ", ")


def with_zeros(spots):
    full = pd.MultiIndex.from_product([spots["trace"].unique(), np.unique(spots["start"])])
    rows = spots.drop(columns="chrom").set_index(["trace", "start"]).reindex(full, fill_value=0)
    rows = rows.rename_axis(["trace", "start"]).reset_index()
    return rows.assign(chrom="S", end=rows["start"] + 800_000).to_csv(index=False)


FORMS = {
    "0, 0, 0 for missing": with_zeros,
    "FOF-CT": as_fofct,
    "shuffled, with a second spot": lambda s: (
        pd.concat([s, s[:1]]).sample(frac=1, random_state=0).to_csv(index=False)
    ),
    "decimal commas": lambda s: "My traces\n\n" + s.to_csv(sep=";", decimal=",", index=False),
    "nm, unstated": lambda s: s.assign(**{a: s[a] * 1000 for a in "xyz"}).to_csv(sep="\t"),
    "ids that restart": lambda s: as_fofct(s.assign(trace=s["trace"] % 50)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_traces_gives_the_same_fit(pair, spots, fit, form, tmp_path):
    (tmp_path / "x.csv").write_text(FORMS[form](spots), "utf-8")
    columns = ["dissimilarity", "percentile", "residual_correlation", "micrometres_per_radius"]
    found = relocus.compare_fish(pair, tmp_path / "x.csv").table[columns]
    pd.testing.assert_frame_equal(found, fit.table[columns], atol=1e-4)


def test_numbered_probes_come_from_a_table_or_a_tiled_region(pair, spots, fit, tmp_path):
    numbered = spots.assign(segment=spots["start"] // 800_000 + 1)
    published = numbered[["trace", "segment", "z", "x", "y"]]
    published.columns = ["Chromosome index", "Segment index", "Z", "X", "Y"]
    listed = numbered[["chrom", "start", "end", "segment"]].drop_duplicates()
    listed.to_csv(tmp_path / "probes.bed", sep="\t", header=False, index=False)
    for probes in listed, tmp_path / "probes.bed", "chrS:0-36Mb":
        found = relocus.compare_fish(pair, published, probes=probes).table
        pd.testing.assert_frame_equal(found, fit.table, atol=1e-4)
    with pytest.raises(InputError, match="does not say where its probes lie"):
        relocus.compare_fish(pair, published)
    with pytest.raises(InputError, match="not those of exactly one chromosome"):
        relocus.compare_fish(pair, published, probes=listed[:-1])


def test_a_chain_shifts_clips_reverses_and_drops(tmp_path):
    text = (
        "chain 9 1 1000 + 100 400 chr1 2000 + 600 950 1\n100 50 100\n150\n\n"
        "chain 5 1 1000 + 500 600 1 2000 - 0 100 2\n100\n\n"
        "chain 5 1 1000 + 700 800 2 500 + 0 100 3\n100\n"
    )
    (tmp_path / "x.chain.gz").write_bytes(gzip.compress(text.encode()))
    lift = ChainFile(tmp_path / "x.chain.gz").lift("chr1")
    spans = (120, 150), (50, 150), (150, 300), (510, 530), (210, 240), (700, 800)
    assert [lift(*span) for span in spans] == [
        *((620, 650), (600, 650), (650, 850), (1970, 1990), None, None)
    ]


def test_probes_on_another_assembly_are_refused_or_lifted(pair, spots, fit, tmp_path):
    human = with_bins(pair, chrom="chr21", chrom_length=HG19_CHR21)
    later = spots.assign(chrom="21", start=spots["start"] + 10**6, end=spots["end"] + 10**6)
    (tmp_path / "x.csv").write_text(as_fofct(later, "GRCh38"), "utf-8")
    with pytest.raises(InputError, match="on hg38 and the maps on hg19"):
        relocus.compare_fish(human, tmp_path / "x.csv")
    chain = f"chain 1 21 {HG38_CHR21} + 1000000 38000000 21 {{}} + 0 37000000 1\n37000000\n"
    (tmp_path / "x.chain").write_text(chain.format(HG19_CHR21))
    lifted = relocus.compare_fish(human, tmp_path / "x.csv", chain=tmp_path / "x.chain")
    pd.testing.assert_frame_equal(lifted.table, fit.table, atol=1e-4)
    (tmp_path / "x.chain").write_text(chain.format(46_944_323))
    with pytest.raises(InputError, match="lifts to hg18"):
        relocus.compare_fish(human, tmp_path / "x.csv", chain=tmp_path / "x.chain")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda s: s.assign(start=s["start"] + 15 * 10**6, end=s["end"] + 15 * 10**6),
            "cannot be placed",
        ),
        (lambda s: s.assign(chrom="chr9"), "traces are of chr9"),
        (lambda s: s.drop(columns="z"), "needs columns named"),
        (lambda s: s.rename(columns={"x": "x (px)"}), "not in nm or micrometres"),
        (lambda s: s.rename(columns={"x": "x (nm)"}), "says nm, but its traces are 0"),
        (lambda s: s[s["trace"] < 3], "Only 2 traces"),
        (lambda s: s[s["start"] < 3e6], "Only 4 probes"),
        (lambda s: s.assign(trace=1).sample(frac=1, random_state=0), "several spots"),
    ],
)
def test_unusable_traces_are_refused_with_the_cause(pair, spots, change, words):
    with pytest.raises(InputError, match=words):
        relocus.compare_fish(pair, change(spots))


@pytest.mark.parametrize(("chrom", "published"), [("chr21", 0.58), ("chr22", 0.65)])
def test_imr90_fits_wangs_traces_of_imr90(shared, real_pairs, chrom, published):
    fit = relocus.compare_fish(
        real_pairs[chrom], shared / f"data/fish/wang2016_IMR90_{chrom}_traces.csv"
    )
    assert fit.table.loc["a", "percentile"] <= 10
    assert fit.table.loc["a", "residual_correlation"] >= published
    assert fit.agreement.better == "a"


def test_wangs_workbooks_lift_to_the_prepared_table(shared, real_pairs):
    folder = shared / "data/fish"
    pair = real_pairs["chr21"]
    files = {"traces": folder / "wang2016_chr21.xls", "probes": folder / "wang2016_mapping.xls"}
    with pytest.raises(InputError, match="hg18"):
        relocus.compare_fish(pair, **files)
    lifted = relocus.compare_fish(pair, **files, chain=folder / "NCBI36_to_GRCh37.chain.gz")
    prepared = relocus.compare_fish(pair, folder / "wang2016_IMR90_chr21_traces.csv")
    pd.testing.assert_frame_equal(lifted.probes, prepared.probes, rtol=1e-3)
    assert np.nanmedian(lifted.agreement.reference) == pytest.approx(0.70, abs=0.01)


def test_the_medoid_of_many_traces_is_that_of_all_pairs(structure, rng):
    cells = structure[:80:10] + rng.normal(0, 0.4, (2100, 8, 3))
    assert medoid(cells) == dissimilarities(cells, cells).mean(axis=1).argmin()


def test_a_reordered_probe_table_must_name_its_probes(pair, spots, fit, tmp_path):
    published = spots.assign(probe=spots["start"] // 800_000 + 1)[["trace", "probe", *"xyz"]]
    listed = spots[["chrom", "start", "end"]].drop_duplicates().sort_values("start")
    listed.reset_index(drop=True).to_csv(path := tmp_path / "probes.csv")
    pd.testing.assert_frame_equal(
        relocus.compare_fish(pair, published, probes=path).table, fit.table
    )
    listed.reset_index(drop=True)[::-1].to_csv(path)
    with pytest.raises(InputError, match="numbered, but not in that order"):
        relocus.compare_fish(pair, published, probes=path)


def test_the_assembly_is_asked_for_where_only_the_maps_show_one(pair, spots, fit):
    human = with_bins(pair, chrom="chr21", chrom_length=HG19_CHR21)
    with pytest.raises(InputError, match="nothing says which assembly the probes are on"):
        relocus.compare_fish(human, spots.assign(chrom="21"))
    named = relocus.compare_fish(human, spots.assign(chrom="21"), assembly="GRCh37")
    pd.testing.assert_frame_equal(named.table, fit.table)
    assert not any("assembly" in sentence for sentence in named.findings())


def test_probes_that_only_one_assembly_reaches_need_no_name(pair, spots, fit):
    human = with_bins(pair, chrom="chr21", chrom_length=HG19_CHR21)
    far = spots[:1].assign(start=48_000_000, end=48_100_000)
    shown = relocus.compare_fish(human, pd.concat([spots, far]).assign(chrom="21"))
    assert shown.agreement.assembly == "hg19"
    pd.testing.assert_frame_equal(shown.table, fit.table)


def test_what_is_left_out_is_shown_and_saved(pair, spots, fit, tmp_path):
    beyond = spots[:1].assign(start=90_000_000, end=90_800_000)
    extra = spots[:3].assign(chrom="chr9"), spots[:1].assign(x=0.123), beyond
    masked = fit.agreement.dropped
    fit = relocus.compare_fish(pair, pd.concat([spots, *extra]))
    assert fit.left_out["count"].tolist() == [3, 2, masked + 1]
    assert "chrS:90000000-90800000" in fit.findings()[-1]
    relocus.save(fit, tmp_path / "x.relocus")
    saved = relocus.load(tmp_path / "x.relocus")
    pd.testing.assert_frame_equal(saved.left_out[-3:].reset_index(drop=True), fit.left_out)
