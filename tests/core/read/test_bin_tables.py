"""A map's pixels lie where its table of bins says, whatever that lacks."""

import cooler
import h5py
import numpy as np
import pandas as pd
import pytest
import specimens as make
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens import SIZE

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.read.genome_map import read_genome
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_map


def symmetric(seed, n):
    upper = np.triu(np.random.default_rng(seed).poisson(3, (n, n)) + 1)
    return upper + np.triu(upper, 1).T


def cool_of(path, matrix, bins):
    pixels = pd.DataFrame(make.cells(matrix), columns=["bin1_id", "bin2_id", "count"])
    by_chrom = bins.groupby("chrom", observed=True)
    cooler.create_cooler(str(path), cooler.binnify(by_chrom.size() * SIZE, SIZE), pixels)
    with h5py.File(path, "r+") as file:  # cooler itself no longer writes such bins
        file["bins/start"][:] = bins["start"]
        file["bins/end"][:] = bins["end"]
        file["chroms/length"][:] = by_chrom["end"].max()
    return path


@settings(max_examples=8)
@given(st.sets(st.integers(0, 59), max_size=25), st.integers(0, 10), st.sampled_from([1, 2]))
def test_a_cooler_may_lack_any_bins(tmp_path_factory, lacking, first, factor):
    matrix = symmetric(0, 60)
    bins = cooler.binnify(pd.Series({"chr1": 30 * SIZE, "chr2": 30 * SIZE}), SIZE)
    kept = ~bins.index.isin(lacking - {29, 59})
    path = tmp_path_factory.mktemp("map") / "x.cool"
    file = open_map(cool_of(path, matrix[np.ix_(kept, kept)], bins[kept]))
    expected = matrix * np.outer(kept, kept)
    start = first * factor
    whole = open_map(cool_of(path.with_name("whole.cool"), expected, bins))
    for chrom in file.sizes:
        asked = Interval(chrom, start * SIZE, 30 * SIZE), factor * SIZE
        np.testing.assert_array_equal(file.read(*asked), whole.read(*asked))
    np.testing.assert_array_equal(file.read(Interval("2", 0, 30 * SIZE), SIZE), expected[30:, 30:])
    np.testing.assert_array_equal(read_genome(file)[0], np.triu(expected))


def test_a_cooler_of_a_range_goes_with_one_of_the_chromosome(counts, tmp_path):
    bins = cooler.binnify(pd.Series({"chrS": 150 * SIZE}), SIZE)
    part = cool_of(tmp_path / "part.cool", counts[60:110, 60:110], bins[60:110])
    pair = relocus.reconstruct(part, make.cool(tmp_path, counts), starts=1)
    assert (pair.starts[0], pair.ends[-1]) == (60 * SIZE, 110 * SIZE)
    assert pair.relocalization.max() < 1e-3
    assert "no contacts in " + str(part) in " ".join(pair.findings())


def test_bins_off_the_grid_are_refused(tmp_path):
    bins = cooler.binnify(pd.Series({"chrS": 20 * SIZE}), SIZE)
    bins[["start", "end"]] += 30_000
    file = open_map(cool_of(tmp_path / "x.cool", symmetric(0, 20), bins))
    with pytest.raises(InputError, match="do not start at multiples of 100 kb"):
        file.read(Interval("chrS", 0, 20 * SIZE), SIZE)


def test_an_mcool_of_links(tmp_path):
    matrix = symmetric(0, 20)
    linked = make.cool(tmp_path, matrix)
    with h5py.File(path := tmp_path / "x.mcool", "w") as file:
        file["resolutions/100000"] = h5py.ExternalLink(linked.name, "/")
    for address in "", "::resolutions/100000":
        found = open_map(f"{path}{address}").read(Interval("chrS", 0, 20 * SIZE), SIZE)
        np.testing.assert_array_equal(found, matrix)
    linked.unlink()
    with pytest.raises(InputError, match=r"links to map\.cool"):
        open_map(path)


def numbered(folder, matrix, chroms, first, name):
    places = [(chrom, k) for chrom, n in chroms.items() for k in range(n)]
    bins = [(c, k * SIZE, (k + 1) * SIZE, n) for n, (c, k) in enumerate(places, 1)]
    make.write(folder / "s_abs.bed", bins)
    return make.write(folder / name, [(i + first, j + first, v) for i, j, v in make.cells(matrix)])


@pytest.mark.parametrize("first", [0, 1])
def test_an_iced_matrix_is_placed_by_its_raw_one_or_refused(counts, tmp_path, first):
    raw = np.pad(np.triu(np.tril(counts[:36, :36], 30)), 2)
    raw[20] = raw[:, 20] = 0
    iced = raw / 3
    iced[:4] = iced[:, :4] = iced[-4:] = iced[:, -4:] = 0
    path = numbered(tmp_path, iced, {"chrS": 40}, first, "s_iced.matrix")
    with pytest.raises(InputError, match="count the bins of an iced matrix from 0"):
        open_map(path)
    numbered(tmp_path, raw, {"chrS": 40}, 1, "s.matrix")
    found = open_map(path).read(Interval("chrS", 0, 40 * SIZE), SIZE)
    np.testing.assert_array_equal(np.triu(found), iced)


@pytest.mark.parametrize("first", [0, 1])
def test_the_ends_of_chromosomes_show_where_ids_start(counts, tmp_path, first):
    matrix = np.zeros((40, 40), int)
    matrix[2:20, 2:20] = counts[:18, :18]
    matrix[20:38, 20:38] = counts[50:68, 50:68]
    file = open_map(numbered(tmp_path, matrix, {"chr1": 20, "chr2": 20}, first, "s.matrix"))
    np.testing.assert_array_equal(file.read(Interval("2", 0, 20 * SIZE), SIZE), matrix[20:, 20:])


def test_bins_without_ids_need_a_sign_of_where_ids_start(tmp_path):
    path = numbered(tmp_path, np.pad(symmetric(0, 16), 2), {"chrS": 20}, 0, "pixels.tsv")
    rows = [("chrS", k * SIZE, (k + 1) * SIZE) for k in range(20)]
    make.write(tmp_path / "plain.tsv", rows)
    with pytest.raises(InputError, match="cooler dump --join"):
        open_map(f"{path}::plain.tsv")
    make.write(tmp_path / "weights.tsv", [(*row, 0.25) for row in rows])
    found = open_map(f"{path}::weights.tsv").read(Interval("chrS", 0, 20 * SIZE), SIZE)
    np.testing.assert_array_equal(found, np.pad(symmetric(0, 16), 2))


def test_a_dump_ends_where_its_chromosome_does(tmp_path):
    rows = [(i * SIZE, j * SIZE, 1) for i, j in ((0, 0), (0, 1), (480, 481))]
    maps = MapSet([open_map(make.write(tmp_path / "chr21.txt", rows))])
    assert maps.on_bin_edges(maps.region(None), 5 * SIZE).end == 48_129_895
