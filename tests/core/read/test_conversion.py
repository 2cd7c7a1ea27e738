"""Text and maps in memory become temporary coolers."""

import gc
import tempfile

import cooler
import numpy as np
import pandas as pd
import pytest
import specimens as make
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from specimens import SIZE

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.read.genome_map import read_genome
from relocus.core.read.given_maps import given_maps
from relocus.core.read.maps import open_map, open_maps

BINS = cooler.binnify(pd.Series({"chr1": 25 * SIZE - 7, "chr2": 15 * SIZE - 9}), SIZE)


def pixels_of(matrix, part=np.triu):
    return pd.DataFrame(make.cells(matrix, part), columns=["bin1_id", "bin2_id", "count"])


def joined(matrix, part=np.triu):
    return cooler.annotate(pixels_of(matrix, part), BINS, replace=True)


def opened(given):
    return open_map(given_maps(given, given)[1][0])


IN_MEMORY = {
    "array": lambda matrix: (matrix, BINS),
    "triangle": lambda matrix: (np.tril(matrix), BINS),
    "frame": lambda matrix: (pd.DataFrame(matrix), BINS),
    "sparse": lambda matrix: (sparse.csr_array(matrix), BINS),
    "bins first": lambda matrix: [BINS, sparse.coo_matrix(np.triu(matrix))],
    "pixels": lambda matrix: (pixels_of(matrix), BINS),
    "indexed": lambda m: (pixels_of(m) + np.array([70, 70, 0]), BINS.set_axis(BINS.index + 70)),
    "shuffled": lambda matrix: (matrix[::-1, ::-1], BINS[::-1]),
    "joined": joined,
}


@pytest.mark.parametrize("form", IN_MEMORY)
def test_a_map_in_memory_is_read(counts, form):
    file = opened(IN_MEMORY[form](counts[:40, :40]))
    assert file.sizes == {"chr1": 25 * SIZE - 7, "chr2": 15 * SIZE - 9}
    found = file.read(Interval("chr2", 0, 15 * SIZE), SIZE)
    np.testing.assert_array_equal(found, counts[25:40, 25:40])


def test_coolers_matrices_and_paths_may_be_mixed(maps):
    a, b = map(cooler.Cooler, maps)
    held = b.matrix(balance=False, sparse=True)[:], b.bins()[:]
    expected = relocus.check_maps(*maps).table
    pd.testing.assert_frame_equal(relocus.check_maps(a, held).table, expected)
    design, _ = given_maps([a, held], b)
    assert design.names == [maps[0], "map 2 of Condition 1", maps[1]]
    sheet = pd.DataFrame({"sample": ["s", "t"], "path": [a, b], "batch": "x"})
    assert list(relocus.cohort.read_sheet(sheet).table["path"]) == list(maps)
    with pytest.raises(InputError, match="create_cooler"):
        relocus.cohort.read_sheet(sheet.assign(path=[held, held]))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (5, "of the type int"),
        ({"chr1": 1}, "of the type dict"),
        ([None], "of the type NoneType"),
        (None, "Choose a map"),
        (np.ones(40), "of the type float64"),
        (np.ones((40, 40)), "does not say where its bins lie"),
        (pixels_of(np.ones((40, 40))), "does not say where its bins lie"),
        ((np.ones((39, 40)), BINS), r"shape \(39, 40\), but 40 bins"),
        ((np.full((40, 40), "x"), BINS), "Give numbers"),
        ((np.ones((40, 40)), BINS[:0]), "is empty"),
        ((np.zeros((40, 40)), BINS), "has no contacts"),
        ((-np.ones((40, 40)), BINS), "negative"),
        ((pixels_of(np.ones((41, 41))), BINS), "has the bin 40"),
    ],
)
def test_anything_else_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        relocus.check_maps(given, given, "chr1")


@pytest.mark.parametrize("part", [np.triu, np.asarray])
def test_text_is_converted_in_bands_with_its_trans_contacts(counts, tmp_path, monkeypatch, part):
    monkeypatch.setattr("relocus.core.read.text._BYTES_AT_ONCE", 9000)
    monkeypatch.setattr("relocus.core.read.conversion.PIXELS_AT_ONCE", 100)
    table = joined(counts[:40, :40], part).sample(frac=1, random_state=0)
    table.assign(balanced=table["count"] / 7).to_csv(
        path := tmp_path / "x.tsv", sep="\t", index=False, header=False
    )
    file = open_map(path)
    order = np.r_[:40] if next(iter(file.sizes)) == "chr1" else np.r_[25:40, :25]
    np.testing.assert_array_equal(read_genome(file)[0], np.triu(counts[np.ix_(order, order)]))


def test_temporary_files_go_with_their_map(counts, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    file = opened((counts[:40, :40], BINS))
    assert list(tmp_path.iterdir())
    del file
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("share", [0.5, 0.7])
def test_a_dump_cut_within_a_column_is_refused(counts, tmp_path, share):
    rows = sorted((j * SIZE, i * SIZE, value) for i, j, value in make.cells(counts))
    cut = next(k for k in range(int(share * len(rows)), len(rows)) if rows[k][1] == 40 * SIZE)
    path = make.write(tmp_path / "chr1.txt", [(i, j, value) for j, i, value in rows[:cut]])
    with pytest.raises(InputError, match="cut short"):
        open_map(path)


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ("r{k} chr1 {i} + chr1 {j} - 300 f1 f2 42 42", "-c1 2 -p1 3 -c2 5 -p2 6"),
        ("r{k} chr1 {i} chr1 {j} + -", "-c1 2 -p1 3 -c2 4 -p2 5"),
        ("0 1 {i} {k} 16 1 {j} {k}", "-c1 2 -p1 3 -c2 6 -p2 7"),
    ],
)
def test_read_pairs_get_the_command_that_bins_them(tmp_path, row, options):
    rows = [row.format(k=k, i=91_337 * (k + 1), j=77_773 * (k + 9)).split() for k in range(30)]
    with pytest.raises(InputError, match=f"read pairs.*cooler cload pairs {options} "):
        open_map(make.write(tmp_path / "reads.txt", rows))


CELLS = ["", "0", "1", "-1", "nan", "1e99", "0.5", "chr1", "chr1:5-3", "#", '"', "9" * 20, "1,000"]
EDITS = st.lists(
    st.tuples(st.integers(0, 200), st.integers(0, 20), st.sampled_from([*CELLS, None, ...])),
    max_size=4,
)


@pytest.mark.parametrize(
    "writer", [make.hicpro, make.dump, make.multimds, make.topdom, make.cworld, make.dense]
)
@settings(max_examples=8)
@given(EDITS, st.sampled_from([1, 2, 13, 999]))
def test_any_text_gives_a_map_or_a_refusal(tmp_path_factory, writer, edits, n_lines):
    path = writer(tmp_path_factory.mktemp("fuzz"), np.full((13, 13), 3))
    rows = [line.replace(" ", "\t").split("\t") for line in path.read_text().splitlines()][:n_lines]
    for line, column, cell in edits:
        row = rows[line % len(rows)]
        at = column % (len(row) + 1)
        row[at : None if cell is ... else at + 1] = [cell] if isinstance(cell, str) else []
    try:
        (file,) = open_maps([make.write(path, rows)], "chrS", SIZE)
        chrom, length = next(iter(file.sizes.items()))
        size = file.resolutions[0]
        matrix = file.read(Interval(chrom, 0, min(length, 20 * size)), size)
    except InputError:
        return
    assert (matrix >= 0).all()
