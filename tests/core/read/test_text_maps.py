import h5py
import numpy as np
import pandas as pd
import pytest
import specimens as make
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens import MAPS, SIZE

import relocus
from relocus import InputError
from relocus.core.base import memory
from relocus.core.base.genome import Interval, is_main_chromosome, same_chromosome
from relocus.core.read.given_maps import given_maps
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_map, open_maps
from relocus.core.read.tables import read_table


@pytest.fixture
def small(counts):
    return counts[:40, :40]


def opened(a, b, regions=None, resolution=None):
    return MapSet(open_maps([a, b], regions, resolution))


def read(path, n=40, size=SIZE, chrom="chrS"):
    (file,) = open_maps([path], chrom, size)
    return file.read(Interval(chrom, 0, n * size), size)


def random_map(seed, n, balanced):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.poisson(rng.choice([0.7, 3000]), (n, n))) + np.eye(n, dtype=int)
    matrix = upper + np.triu(upper, 1).T
    weights = rng.uniform(1e-3, 1, n) * (rng.random(n) > 0.1)
    weights[[0, 1, -1]] = 0.5
    return matrix * np.outer(weights, weights) if balanced else matrix


maps_drawn = st.builds(random_map, st.integers(0, 2**32), st.integers(14, 30), st.booleans())


@pytest.mark.parametrize("kind", MAPS)
@settings(max_examples=4)
@given(maps_drawn, st.sampled_from([500, 40_000, 1_000_000]))
def test_every_format_gives_back_what_was_written(tmp_path_factory, kind, matrix, size):
    path = MAPS[kind](tmp_path_factory.mktemp("map"), matrix, size)
    np.testing.assert_allclose(read(path, len(matrix), size), matrix, rtol=1e-12)


@pytest.mark.parametrize("writer", [make.hicpro, make.dump, make.multimds])
@settings(max_examples=4)
@given(maps_drawn, st.randoms())
def test_the_order_of_rows_and_of_mates_is_free(tmp_path_factory, writer, matrix, random):
    path = writer(tmp_path_factory.mktemp("map"), matrix)
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    half = len(rows[0]) // 2
    rows = [[*r[half:-1], *r[:half], r[-1]] if random.random() < 0.5 else r for r in rows]
    make.write(path, random.sample(rows, len(rows)))
    np.testing.assert_allclose(read(path, len(matrix)), matrix, rtol=1e-12)


def test_the_same_map_in_any_format_gives_the_same_pair(counts, small, tmp_path):
    b = make.cool(tmp_path, counts[50:90, 50:90], name="b.cool")
    pairs = [relocus.reconstruct(write(tmp_path, small), b, starts=4) for write in MAPS.values()]
    for pair in pairs[1:]:
        pd.testing.assert_frame_equal(pair.loci.iloc[:, 1:], pairs[0].loci.iloc[:, 1:])
        assert pair.contacts.is_counts


def _lines(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


SAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "european": lambda text: text.replace("\t", ";").replace(".", ","),
    "titled": lambda text: "Données Hi-C\n\n# a remark\n" + text + "\n\t\t\n",
    "padded": lambda text: text.replace("\t", " , "),
    "aligned": _lines(lambda line: "  " + line.replace("\t", "    ")),
    "quoted": _lines(lambda line: '"' + line.replace("\t", '","') + '"'),
    "margins": _lines(lambda line: f"\t{line}\t\t"),
    "remarks": lambda text: text.replace("\n", "\n\n# checked\n", 25),
}


@pytest.mark.parametrize("writer", [make.dump, make.multimds, make.topdom])
def test_text_as_people_save_it(small, tmp_path, writer, monkeypatch):
    monkeypatch.setattr("relocus.core.read.text._BYTES_AT_ONCE", 3000)
    matrix = small[:24, :24] / 4
    text = writer(tmp_path, matrix).read_text()
    for name, save in SAVED.items():
        (path := tmp_path / f"{name}.txt").write_bytes(save(text).encode())
        np.testing.assert_array_equal(read(path, 24), matrix, name)


def test_a_fault_in_a_later_block_has_its_line(small, tmp_path, monkeypatch):
    monkeypatch.setattr("relocus.core.read.text._BYTES_AT_ONCE", 3000)
    rows = [(i * SIZE, j * SIZE, value) for i, j, value in make.cells(small)]
    rows[700] = (*rows[700][:2], "1O")
    with pytest.raises(InputError, match=r"line 703: expected a number of contacts.*'1O'"):
        read(make.write(tmp_path / "x.txt", rows, head="title\nx\ty\tcounts\n"))


def test_nan_marks_masked_bins(small, tmp_path):
    masked = small / 3
    masked[[0, 1, 17, 39]] = masked[:, [0, 1, 17, 39]] = np.nan
    masked[np.diag_indices(40)] = np.nan
    for writer in make.dense, make.dump, make.labelled:
        np.testing.assert_allclose(read(writer(tmp_path, masked)), np.nan_to_num(masked))


def test_a_wide_matrix_that_starts_with_a_long_gap(counts, tmp_path):
    masked = counts / 3
    masked[:60] = masked[:, :60] = np.nan
    for writer in make.dense, make.labelled, MAPS["dense, positions"]:
        np.testing.assert_allclose(read(writer(tmp_path, masked), 150), np.nan_to_num(masked))


def test_a_changed_file_is_read_again(small, tmp_path):
    for matrix in small, small[::-1, ::-1]:
        np.testing.assert_array_equal(read(make.dump(tmp_path, matrix)), matrix)


def test_a_dump_takes_its_chromosome_from_its_name_the_region_or_the_other_map(small, tmp_path):
    bare = make.dump(tmp_path, small)
    named = make.dump(tmp_path, small, name="wt_chr2L.txt")
    assert opened(bare, named).chromosomes == ["chr2L"]
    assert opened(bare, bare, "7:1-3Mb").chromosomes == ["7"]
    assert opened(f"{bare}::chrIV", bare).chromosomes == ["chrIV"]
    for regions in None, ["chr1", "chr2"]:
        with pytest.raises(InputError, match=r"map\.RAWobserved does not say which chromosome"):
            opened(bare, bare, regions)
    with pytest.raises(InputError, match="no chromosome in common"):
        relocus.reconstruct(named, bare, "chr3")


def test_a_matrix_is_placed_only_where_it_fits(small, tmp_path):
    bare = make.dense(tmp_path, small)
    whole = make.cool(tmp_path, small, short=123)
    assert opened(bare, whole, None, "200kb").files[0].resolutions == [SIZE]
    with pytest.raises(InputError, match="does not say its bin size"):
        opened(bare, bare, "chr21")
    with pytest.raises(InputError, match="40 rows, which is not all of chr21 at 100 kb"):
        opened(bare, bare, "chr21", SIZE)
    with pytest.raises(InputError, match="40 rows, which is not all of chrS"):
        opened(bare, make.multimds(tmp_path, small[:20, :20]))
    part = relocus.reconstruct(bare, bare, "chr21:20-24Mb", SIZE, starts=1)
    assert (part.starts[0], part.chrom_length) == (20_000_000, 0)
    named = make.dense(tmp_path, small, name="chr21_20-24Mb_100kb.txt")
    np.testing.assert_array_equal(read(f"{named}::21:1-5Mb", 50, chrom="21")[10:, 10:], small)


def test_hicpro_finds_its_bins(small, tmp_path):
    raw, iced = (tmp_path / kind / "100000" for kind in ("raw", "iced"))
    for folder in raw, iced:
        folder.mkdir(parents=True)
    moved = make.hicpro(raw, small).rename(iced / "map_iced.matrix")
    np.testing.assert_array_equal(read(moved), small)
    (raw / "map_abs.bed").rename(iced / "bins.bed")
    np.testing.assert_array_equal(read(f"{moved}::bins.bed"), small)
    from_0 = make.hicpro(tmp_path, small, first_id=0)
    np.testing.assert_array_equal(read(f"{from_0}::{iced / 'bins.bed'}"), small)
    with pytest.raises(InputError, match=r"has the bin 44, .* ids run from 1 to 43"):
        read(f"{make.hicpro(tmp_path, small, first_id=2)}::{iced / 'bins.bed'}")


def test_maps_that_would_be_misread_are_refused(small, tmp_path):
    twice = make.dump(tmp_path, small, name="twice.txt")
    twice.write_text(twice.read_text() * 2)
    grouped = [
        (i * SIZE, j * SIZE, f"{v:,}".replace(",", ".")) for i, j, v in make.cells(small * 3)
    ]
    uneven = make.hicpro(tmp_path, small)
    edges = np.cumsum([0, *np.random.default_rng(0).integers(900, 5000, 43)])
    make.write(tmp_path / "map_abs.bed", [("chrS", *edges[k : k + 2], k + 1) for k in range(43)])
    for path, words in (
        (twice, "more than once"),
        (make.write(tmp_path / "grouped.txt", grouped), "line 1: .* no mark for thousands"),
        (make.write(tmp_path / "ref.txt", [("#REF!", 0, 9), *grouped]), "line 1: .*'#REF!'"),
        (make.write(tmp_path / "gap.txt", [(i, "", j, 1) for i, j, _ in grouped]), "column 2 is"),
        (uneven, "varying size. Bin it at a fixed resolution"),
        (make.dense(tmp_path, small + np.triu(small)), "triangles of .* differ"),
        (make.STRUCTURES["3dg"](tmp_path / "a", small[:, :3] / 7), "structure, not a contact map"),
    ):
        with pytest.raises(InputError, match=words):
            read(path)


def test_maps_of_unlike_resolutions_meet_at_a_common_one(counts, tmp_path):
    a = make.dump(tmp_path, counts, 40_000)
    b = make.cool(tmp_path, counts[:60, :60])
    contacts = relocus.reconstruct(a, b, starts=1).contacts
    assert contacts.bins.resolution == 200_000
    i, j = contacts.bins.numbers[[2, 9]] * 5
    assert contacts.matrices()[0][2, 9] == counts[i : i + 5, j : j + 5].sum()


@pytest.mark.parametrize(("length", "last"), [(46_944_323, 481), (48_129_895, 469)])
def test_a_text_map_of_another_assembly_is_caught(small, tmp_path, length, last):
    text = make.write(tmp_path / "chr21.txt", [(0, SIZE, 1), (0, last * SIZE, 1)])
    other = make.cool(tmp_path, small, chrom="21", short=40 * SIZE - length)
    with pytest.raises(InputError, match="different genome assemblies"):
        opened(text, other).region(None)


def test_counts_are_told_from_balanced_values(small, tmp_path, rng):
    weights = np.outer(*[rng.uniform(0.5, 2, 40)] * 2)
    restored = small * weights / weights
    balanced = small * weights / 1e4
    assert not np.array_equal(restored, small)
    a, b = make.cool(tmp_path, restored), make.multimds(tmp_path, balanced)
    pair = relocus.reconstruct(a, b, labels="AB", starts=4)
    assert list(pair.checks.table["values"]) == ["counts", "scaled"]
    assert "B holds balanced or scaled values" in " ".join(pair.findings())
    assert pair.relocalization.max() < 0.05


def test_chromosome_names():
    for chrom, other in ("1", "Chr01"), ("chr2L", "2l"), ("IV", "chrIV"), ("chrXII", "12"):
        assert same_chromosome(chrom, ["chr2", "chr2R", "chrVI", other]) == [other]
    human = [*map(str, range(1, 23))]
    assert (same_chromosome("chrX", human[:16]), same_chromosome("chrX", human)) == (["10"], [])
    assert not same_chromosome("chrX", ["10", "16"])
    assert all(map(is_main_chromosome, ("chrXVI", "2L", "chrX")))
    assert not any(map(is_main_chromosome, ("chrM", "MT", "Mito", "GL000220.1", "chr1_random")))


def test_old_and_single_cell_coolers(small, tmp_path):
    old = make.cool(tmp_path, small)
    with h5py.File(old, "r+") as file, h5py.File(tmp_path / "x.scool", "w") as cells:
        del file.attrs["format"]
        for name in "one", "two":
            file.copy(file, cells, f"cells/{name}")
    np.testing.assert_array_equal(read(old), small)
    np.testing.assert_array_equal(read(f"{tmp_path}/x.scool::two"), small)
    cells = (f"{tmp_path}/x.scool::cells/{name}" for name in ("one", "two"))
    assert given_maps(*cells)[0].conditions == ("one", "two")
    for address in "", "::three":
        with pytest.raises(InputError, match=r"It has .*one, .*two"):
            open_map(f"{tmp_path}/x.scool{address}")


def test_too_little_memory_is_refused_with_a_resolution_that_fits(maps, monkeypatch):
    little = memory.psutil.virtual_memory()._replace(available=5_000_000)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: little)
    with pytest.raises(InputError, match=r"0\.005 GB is free.* 400 kb or coarser"):
        relocus.check_maps(*maps)
    assert relocus.check_maps(*maps, resolution="400kb").n_bins > 80


def test_real_text_maps_are_their_coolers(shared):
    data = shared / "data"
    for text, binary in (
        ("formats/juicer_dump/IMR90_chr21_100kb.RAWobserved", "hic/IMR90.cool"),
        ("formats/hicpro/liver_18_10M_500000.matrix", "formats/hic/liver_18_10M.hic"),
    ):
        maps = opened(data / text, data / binary)
        region = maps.region(None)
        (size,) = maps.resolutions
        np.testing.assert_array_equal(*(file.read(region, size) for file in maps.files))
    balanced = data / "formats/multimds/GM12878_combined_22_100kb.bed"
    assert relocus.reconstruct(balanced, data / "hic/GM12878.cool").relocalization.mean() < 0.02


def test_every_real_cooler_and_hic_is_read(shared):
    refused = {"toy.symm.upper.var.cool": "varying size", "scool_test_file.scool": "holds 5 maps"}
    for path in (
        each for kind in ("cool", "hic") for each in (shared / "data/formats" / kind).iterdir()
    ):
        if path.name in refused:
            with pytest.raises(InputError, match=refused[path.name]):
                open_map(path)
            continue
        file = open_map(path)
        totals = (
            sum(
                pixels[2].sum()
                for pixels in file.pixels(Interval(chrom, 0, size), file.resolutions[-1])
            )
            for chrom, size in file.sizes.items()
        )
        assert any(totals), path
    (restored,) = (shared / "data/formats/cool").glob("Rao2014*")
    assert set(relocus.check_maps(restored, restored).table["values"]) == {"counts"}


@pytest.mark.parametrize("names", [["21"], ["01", "X"], ["X", "1"]])
def test_chromosomes_that_are_named_by_number(small, tmp_path, monkeypatch, names):
    monkeypatch.setattr("relocus.core.read.text._BYTES_AT_ONCE", 3000)
    text = (path := make.multimds(tmp_path, small)).read_text()
    path.write_text("".join(text.replace("chrS", name) for name in names))
    assert list(open_map(path).sizes) == names
    assert [each.examples for each in opened(path, path).left_out] == [("chr9",)]
    for name in names:
        np.testing.assert_array_equal(read(path, chrom=name), small)


def test_quoted_labels_may_hold_the_separator(small, tmp_path):
    labels = [f"chrS:{k * SIZE:,}-{(k + 1) * SIZE:,}" for k in range(40)]
    pd.DataFrame(small, labels, labels).to_csv(tmp_path / "x.csv")
    np.testing.assert_array_equal(read(tmp_path / "x.csv"), small)


@pytest.mark.parametrize("row", ["{k} {i} {j} 5", "chr1 {i} {j} 5", "chr1 {i} chr1 {j} 0.5"])
def test_a_dump_with_more_columns_is_told_which_to_delete(tmp_path, row):
    rows = (row.format(k=k, i=k * SIZE, j=(k + 3) * SIZE) for k in range(20))
    (path := tmp_path / "x.txt").write_text("\n".join(rows))
    with pytest.raises(InputError, match="Delete any row numbers"):
        open_map(path)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_read(tmp_path, encoding):
    (path := tmp_path / "x.txt").write_text("\ufeff0\t100000\t5\n0\t200000\t3\n", encoding)
    assert read_table(path).numbers(2, "a count").tolist() == [5, 3]
