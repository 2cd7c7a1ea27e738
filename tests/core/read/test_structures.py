import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import specimens as make
from damage import DAMAGE, damaged
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from specimens import SIZE, STRUCTURES

import relocus
from relocus import InputError
from relocus.core.read.beads import read_beads
from relocus.core.read.missing_codes import XYZ
from relocus.simulate.sample import sample_file

seeds = st.integers(0, 2**32 - 1)


def two_walks(seed, n=40):
    """To three decimals, which is all that PDB keeps."""
    rng = np.random.default_rng(seed)
    a = rng.normal(0, 3, (n, 3)).cumsum(axis=0)
    return a.round(3), (a + rng.normal(0, 1, (n, 3))).round(3)


def table(points, size=SIZE):
    starts = np.arange(len(points)) * size
    return pd.DataFrame(points, columns=[*"xyz"]).assign(
        chrom="chrS", start=starts, end=starts + size
    )


@pytest.mark.parametrize("kind", STRUCTURES)
@settings(max_examples=3)
@given(seeds)
def test_every_format_gives_back_what_was_written(tmp_path_factory, kind, seed):
    folder = tmp_path_factory.mktemp("structure")
    points = np.stack(two_walks(seed))
    a, b = (STRUCTURES[kind](folder / side, each) for side, each in zip("ab", points, strict=True))
    pair = relocus.from_structures(a, b, "chrS:0-4Mb", SIZE, align=False)
    np.testing.assert_array_equal([pair.starts, pair.ends - SIZE], [np.arange(40) * SIZE] * 2)
    radius = np.sqrt(points.var(axis=1).sum(axis=1).mean())
    distances = (pdist(each.reshape(-1, 3)) for each in (pair.coordinates * radius, points))
    np.testing.assert_allclose(*distances, atol=1e-9)


@settings(max_examples=4)
@given(seeds, st.floats(1e-3, 1e3), st.booleans())
def test_regions_are_unchanged_by_rigid_motion_and_the_order_of_rows(seed, scale, mirrored):
    rng = np.random.default_rng(seed)
    a, b = two_walks(seed, 120)
    b[50:62] += 12

    def moved(points):
        turned = Rotation.random(rng=rng).apply(points) + rng.normal(0, 100, 3)
        return table(turned).sample(frac=1, random_state=seed)

    pairs = (table(a), table(b)), (moved(a), moved(b * scale * (-1) ** mirrored))
    one, other = (relocus.compare_structures(*p, resamples=99, rotations=0) for p in pairs)
    np.testing.assert_allclose(one.pair.coordinates, other.pair.coordinates, atol=1e-8)
    pd.testing.assert_frame_equal(one.table, other.table, atol=1e-6)
    pd.testing.assert_frame_equal(one.boxes, other.boxes, atol=1e-6)


@pytest.mark.parametrize("name", ["chrS_{}.cif", "multimds/chrS_{}_structure.tsv"])
def test_our_own_exports_come_back_in_place(pair, tmp_path, name):
    relocus.export(pair, tmp_path, parts=["cif", "multimds"])
    back = relocus.from_structures(*(tmp_path / name.format(side) for side in "ab"), align=False)
    assert len(pair.runs()) > 1
    without_reads = pair.loci.assign(coverage_ratio=np.nan)
    pd.testing.assert_frame_equal(back.loci, without_reads, atol=1e-3)


def test_every_step_runs_on_structures(pair, fit, tmp_path):
    files = [tmp_path / f"multimds/chrS_{side}_structure.tsv" for side in "ab"]
    relocus.export(pair, tmp_path, parts="multimds")
    made = relocus.rotate(relocus.from_structures(*files), "principal_b")
    found = relocus.find_regions(made, resamples=200, rotations=0)
    assert len(found.table) >= 1
    assert found.loci.dropna(subset="region")["relocalization"].mean() > 3 * np.median(
        pair.relocalization
    )
    traced = relocus.compare_fish(found, sample_file("traces.csv"))
    pd.testing.assert_frame_equal(traced.table, fit.table, atol=0.01)
    relocus.export(traced, tmp_path / "out", parts=["report", "bed", "cif", "spacewalk"])
    assert "chrS_a_structure.tsv" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize("preset", ["default", "published"])
def test_a_structure_against_itself_says_so_and_has_no_region(preset):
    a = two_walks(0, 120)[0]
    turned = table(Rotation.random(rng=0).apply(a))
    found = relocus.compare_structures(table(a), turned, preset=preset, resamples=50, rotations=0)
    assert found.table.empty
    assert "The two structures are identical." in found.pair.findings()


def test_chromosomes_and_homologues_are_chosen(tmp_path):
    points = dict(
        zip(
            ("1(mat)", "1(pat)", "2(mat)", "2(pat)", "X(mat)"),
            map(two_walks, range(5)),
            strict=True,
        )
    )
    rows = [(name, k * SIZE, *p) for name, (a, _) in points.items() for k, p in enumerate(a)]
    path = make.write(tmp_path / "cell.3dg", rows)
    for region, models, words in (
        (None, (None, None), "share 1, 2, X"),
        ("chr3", ("mat", "pat"), "Choose from 1, 2, X"),
        ("chr2", (None, None), "Choose from mat, pat"),
        ("chr2", ("mat", "father"), "no model 'father'"),
    ):
        with pytest.raises(InputError, match=words):
            relocus.from_structures(path, path, region, models=models)
    pair = relocus.from_structures(path, path, "chr2:1-3Mb", models=("Mat", "pat"))
    expected = relocus.from_structures(*(table(points[f"2({m})"][0])[10:30] for m in pair.labels))
    np.testing.assert_allclose(pair.coordinates, expected.coordinates, atol=1e-9)
    found = relocus.compare_structures(path, path, models=("mat", "pat"), resamples=19, rotations=0)
    assert [each.chrom for each in found.pairs] == ["1", "2"]
    assert "no model 'pat' of X" in found.skipped[0]


def test_models_and_chains_of_a_pdb_are_chosen(tmp_path):
    a, b = two_walks(0)
    expected = relocus.from_structures(table(a), table(b)).coordinates
    models = "".join(f"MODEL     {k:4d}\n{make.pdb_text(p)}ENDMDL\n" for k, p in ((1, a), (2, b)))
    for text, chosen in (models, (1, 2)), (make.pdb_text(a) + make.pdb_text(b, "B"), "AB"):
        (path := tmp_path / "x.pdb").write_text(text)
        pair = relocus.from_structures(path, path, models=chosen)
        np.testing.assert_allclose(pair.coordinates, expected, atol=1e-9)


def test_beads_without_positions_are_never_placed_by_guess(tmp_path):
    points = two_walks(0)
    points[0][[0, 7]] = np.nan
    a, b = (
        STRUCTURES["xyz"](tmp_path / f"{s}_chr21_100kb", p)
        for s, p in zip("ab", points, strict=True)
    )
    kept = np.delete(np.arange(40), [0, 7])
    numbered = relocus.from_structures(a, b)
    np.testing.assert_array_equal(numbered.starts, kept + 1)
    assert numbered.chrom == "chr21_beads"
    assert "no genomic positions" in " ".join(numbered.findings())
    with pytest.raises(InputError, match="40 beads without positions, which do not fill chr21"):
        relocus.from_structures(a, b, "chr21", "100kb")
    with pytest.raises(InputError, match=r"40 beads without positions\. Give their bins"):
        relocus.from_structures(*(pd.DataFrame(p, columns=XYZ) for p in points), "chrS", SIZE)
    ranged = relocus.from_structures(a, b, "chr21:20-24Mb")
    np.testing.assert_array_equal(ranged.starts, (200 + kept) * SIZE)
    bins = table(points[1], 3000).assign(chrom="21")
    np.testing.assert_array_equal(relocus.from_structures(a, b, bins=bins).starts, kept * 3000)
    with pytest.raises(InputError, match="39 rows"):
        relocus.from_structures(a, b, bins=bins[1:])
    with pytest.raises(InputError, match="40 and 39 beads"):
        relocus.from_structures(a, STRUCTURES["pdb"](tmp_path / "chr21", points[1][1:]))


def test_pairs_that_do_not_match_are_refused():
    a, b = map(table, two_walks(0))
    for other, words in (
        (table(two_walks(0, 80)[0], SIZE // 2), r"different bins \(100 kb and 50 kb\)"),
        (b.assign(chrom="chr2"), "no chromosome in common"),
        (b[:5], "share 5 loci"),
        (pd.concat([b, b]), "twice"),
        (b.assign(x=1, y=1, z=1), "in one place"),
    ):
        with pytest.raises(InputError, match=words):
            relocus.from_structures(a, other)


@pytest.mark.parametrize("kind", STRUCTURES)
def test_a_file_that_is_cut_short_or_empty_is_named(tmp_path, kind):
    a, b = (STRUCTURES[kind](tmp_path / s, p) for s, p in zip("ab", two_walks(0), strict=True))
    for content in b.read_bytes()[:-38], b"":
        b.write_bytes(content)
        with pytest.raises(InputError, match=b.name):
            relocus.from_structures(a, b)


def test_a_g3d_file_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    path = make.g3d(tmp_path / "x.g3d", {"chr1": Trap()}, pickle.dumps)
    with pytest.raises(InputError, match="asks to run"):
        relocus.from_structures(path, path)
    assert not (tmp_path / "ran").exists()


def test_real_structures(shared):
    folder = shared / "data/formats/structure"
    for name, options, loci in (
        ("*.3dg.txt", {"region": "chr21", "models": ("mat", "pat")}, 338),
        ("*.g3d", {"region": "chr2"}, 242),
        ("*.pdb", {}, 314),
        ("*.xyz", {}, 1182 - 61),  # 3DMax puts the centromere at the origin
    ):
        (path,) = folder.glob(name)
        assert len(relocus.from_structures(path, path, **options).starts) == loci


@pytest.mark.parametrize(
    "head", ["100000.0\n20000000.0", "1e+05\n2e+07", "1,00E+05\n2,00E+07", "100.000\n20.000.000"]
)
def test_a_multimds_header_as_other_programs_write_it(tmp_path, head):
    rows = pd.DataFrame(two_walks(0)[0]).to_csv(sep="\t", header=False)
    (path := tmp_path / "x.tsv").write_text(f"chr21\n{head}\n{rows}")
    assert read_beads(path)["start"].tolist() == [*range(20_000_000, 24_000_000, 100_000)]


@pytest.mark.parametrize("index", [False, True])
def test_the_header_that_pandas_gives_an_array_is_not_a_bead(tmp_path, index):
    points = two_walks(0)[0]
    pd.DataFrame(points).to_csv(tmp_path / "x.csv", index=index)
    beads = read_beads(tmp_path / "x.csv")
    np.testing.assert_allclose(beads[XYZ], points)
    assert beads["number"].tolist() == [*range(len(points))]


@pytest.mark.parametrize(("gap", "x"), [(4, -1234.567), (6, 1.234)])
def test_a_pdb_whose_numbers_leave_their_columns_is_refused(tmp_path, gap, x):
    atom = f"ATOM      1  CA  MET A   1{' ' * gap}{x:8.3f}{-12.345:8.3f}{6.789:8.3f}  1.00 75.00"
    (path := tmp_path / "x.pdb").write_text(f"REMARK\n{atom}\n")
    with pytest.raises(InputError, match=r"x.pdb, line 2: expected x, y and z in columns"):
        read_beads(path)


def left_out(result):
    return result.left_out[["kind", "count", "examples"]].to_numpy().tolist()


@pytest.mark.parametrize("code", [0, -1, -9999, 9999, (0.25, -3.5, 7.125), np.nan])
def test_beads_with_a_code_are_left_out_and_named(code):
    a, b = two_walks(0)
    b[[20, 21, 39]] = code
    pair = relocus.from_structures(table(a), table(b))
    expected = relocus.from_structures(*(table(each).drop([20, 21, 39]) for each in (a, b)))
    np.testing.assert_array_equal(pair.coordinates, expected.coordinates)
    assert left_out(pair) == [["bead", 3, "chrS:2000000, chrS:2100000, chrS:3900000"]] * 2


def test_one_bead_at_the_origin_is_judged_by_its_neighbours():
    a, b = two_walks(0)
    assert len(relocus.from_structures(table(a - a[0]), table(b - b[9])).starts) == 40
    b += 50
    b[9] = 0
    b[30, 2] = -9999
    pair = relocus.from_structures(table(a), table(b))
    assert left_out(pair)[0] == ["bead", 2, "chrS:900000, chrS:3000000"]


def at_positions(positions, column="pos"):
    return [table(p)[["chrom", *XYZ]].assign(**{column: positions}) for p in two_walks(0)]


STARTS = np.delete(np.arange(5, 47), [1, 10]) * SIZE


@pytest.mark.parametrize(
    ("positions", "column", "expected"),
    [
        (STARTS + 1, "pos", STARTS),
        (STARTS + SIZE // 2, "pos", STARTS),
        ([*STARTS[:-1] + SIZE // 2, STARTS[-1] + 14_947], "pos", STARTS),  # a short last bin
        (STARTS + SIZE // 2, "start", STARTS + SIZE // 2),
        (STARTS, "midpoint", STARTS - SIZE // 2),
    ],
)
def test_single_positions_are_starts_or_centres(positions, column, expected):
    pair = relocus.from_structures(*at_positions(positions, column))
    np.testing.assert_array_equal([pair.starts, pair.ends - SIZE], [expected] * 2)


def test_points_off_any_grid_need_their_bins():
    files = at_positions(STARTS + np.arange(40) ** 2)
    with pytest.raises(InputError, match="neither the starts nor the centres"):
        relocus.from_structures(*files)
    bins = table(np.zeros((50, 3)))
    np.testing.assert_array_equal(relocus.from_structures(*files, bins=bins).starts, STARTS)
    with pytest.raises(InputError, match="does not hold each position"):
        relocus.from_structures(*files, bins=bins[:30])


def test_the_numbers_of_bins_are_not_positions(tmp_path):
    rows = [(k, *point) for k, point in enumerate(two_walks(0)[0], 1)]
    path = make.write(tmp_path / "x.3dg", [("chr21", *row) for row in rows])
    assert relocus.from_structures(path, path).chrom == "chr21_beads"
    with pytest.raises(InputError, match="numbers its beads from 1, and multiMDS from 0"):
        read_beads(make.write(tmp_path / "x.tsv", rows, head=f"chr21\n{SIZE}\n0\n"))


def test_a_stated_assembly_is_compared_and_kept(tmp_path):
    def g3d(genome, first=0):
        beads = table(two_walks(0)[0]).assign(start=lambda rows: rows["start"] + first)
        blocks = {SIZE: {"shared": {"chr21": beads[["start", *XYZ]].to_dict("list")}}}
        return make.g3d(tmp_path / f"{genome}.g3d", blocks, genome=genome)

    for other in "GRCh37", "unknown":
        assert relocus.from_structures(g3d(other), g3d("hg19")).chrom_length == 48_129_895
    for one, other in ("hg19", "GRCh38"), ("dm3", "dm6"):
        with pytest.raises(InputError, match=f"is on {one} and .* on {other}"):
            relocus.from_structures(g3d(one), g3d(other))
    rows = table(two_walks(0)[0]).assign(chrom="chr21")[["chrom", "start", *XYZ]].to_numpy()
    hickit = make.write(tmp_path / "x.3dg", rows, head="#chromosome: chr21 46709983\n")
    with pytest.raises(InputError, match="on hg38"):
        relocus.from_structures(g3d("hg19"), hickit)
    with pytest.raises(InputError, match="46,709,983 bp long in hg38"):
        relocus.from_structures(*[g3d("hg38", first=44_000_000)] * 2)


def test_chromosomes_go_by_their_beads_and_the_others_are_named():
    def genome(points, extra):
        sizes = {"chrA1": 40, "chrX": 40, "chrM": 2, extra: 40}
        return pd.concat(table(points[:n]).assign(chrom=name) for name, n in sizes.items())

    files = map(genome, two_walks(0), ("chrY", "chrB2"), strict=True)
    found = relocus.compare_structures(*files, resamples=19, rotations=0)
    assert [pair.chrom for pair in found.pairs] == ["chrA1", "chrX"]
    assert found.left_out["examples"].tolist() == ["chrY", "chrM", "chrB2", "chrM"]


def test_an_n3d_file_has_chromosomes_and_models(tmp_path):
    a, b = two_walks(0)
    rows = [(k * SIZE, *both) for k, both in enumerate(np.hstack([a, b]))]
    path = make.write(tmp_path / "x.n3d", [("1", 15, 2), *rows[:15], ("2", 40, 2), *rows])
    np.testing.assert_allclose(
        relocus.from_structures(path, path, "chr2", models=(1, 2)).coordinates,
        relocus.from_structures(table(a), table(b)).coordinates,
    )


@pytest.mark.parametrize("kind", STRUCTURES)
@settings(max_examples=8)
@given(damage=DAMAGE)
def test_a_damaged_file_gives_a_pair_or_a_refusal(tmp_path_factory, kind, damage):
    path = STRUCTURES[kind](tmp_path_factory.mktemp("fuzz") / "x", two_walks(0, 14)[0])
    with suppress(InputError):
        pair = relocus.from_structures(damaged(path, damage), path)
        assert np.isfinite(pair.coordinates).all()
