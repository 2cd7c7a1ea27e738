import bz2
import gzip
import lzma
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relocus import InputError
from relocus.core.read import text
from relocus.core.read.tables import read_table, table_blocks

SEEDED = settings(max_examples=40, derandomize=True, deadline=None)
PACKERS = [bytes, gzip.compress, bz2.compress, lzma.compress]
NAMES = st.text("abéèñßµ€", min_size=1, max_size=6)


@SEEDED
@given(
    rows=st.lists(st.tuples(NAMES, st.integers(0, 10**9), st.floats(-0.9, 0.9)), min_size=1),
    separator=st.sampled_from(["\t", ",", ";", "|", " ", "   ", ", "]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n# a, b\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    pack=st.sampled_from(PACKERS),
)
def test_a_table_comes_back_from_each_layout(
    tmp_path_factory, rows, separator, newline, encoding, pack
):
    lines = [separator.join(map(str, row)) for row in [("Name", "Start", "x_(µm)"), *rows]]
    path = tmp_path_factory.mktemp("layout") / "table.TXT"
    path.write_bytes(pack(newline.join(lines).encode(encoding)))
    table = read_table(path)
    assert table.header == ("name", "start", "x µm")
    columns = table.texts(0, "a name"), table.positions(1, "a start"), table.numbers(2, "an x")
    assert list(zip(*columns, strict=True)) == rows


PIECES = [*'\t\t\n\n,; "#-.', "1", "20", "1,5", "1e400", "é", "chr1", "start", "track", "NA", "\r"]


@settings(SEEDED, max_examples=150)
@given(
    st.binary(max_size=40)
    | st.lists(st.sampled_from(PIECES), max_size=40).map("".join).map(str.encode),
    st.sampled_from(["", "start"]),
)
def test_any_bytes_give_a_table_or_a_refusal(tmp_path_factory, data, heading):
    (path := tmp_path_factory.mktemp("fuzz") / "x").write_bytes(data)
    with suppress(InputError):
        table = read_table(path, heading)
        assert len(table.numbers(1, "a value")) == len(table.positions(0, "a start"))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"# nothing\ntrack name=x\n", "is empty"),
        (b"chrom\tstart\tend\n", "has a header, but no rows"),
        (b"just words\n", "no rows of numbers. It starts with 'just words'"),
        (text.BIGBED + bytes(60), "a bigBed. Convert it with bigBedToBed"),
        (gzip.compress(b"BAM\1" + bytes(60)), "a BAM file"),
        (bytes(range(256)), "binary data"),
        (gzip.compress(b"1 2 3\n" * 99)[:-9], "cut short"),
        (bytes.fromhex("1f8b08040000000000ff060042430200") + bytes(40), "BGZF's end marker"),
    ],
    ids=range(9),
)
def test_a_refusal_says_what_the_file_looks_like(tmp_path, data, words):
    (path := tmp_path / "x.bed").write_bytes(data)
    with pytest.raises(InputError, match=words):
        read_table(path)


def test_a_folder_is_called_one(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize("name", ["track one", "track", "browser b", "tracking"])
def test_a_name_like_a_browser_line_is_a_row(tmp_path, name):
    (path := tmp_path / "x.tsv").write_text(f"sample\tpath\n{name}\ta\nb\tb\n{name}\tc\n")
    assert list(read_table(path, "sample|path").texts(0, "a sample")) == [name, "b", name]


def test_blocks_hold_the_rows_and_lines_of_the_whole(tmp_path, monkeypatch):
    rows = [f"chr1\t{k}\t{k + 1}" + "\tnote" * (k % 7 == 0) for k in range(60)]
    rows[20:20] = ["# a remark", "", "chrom\tstart\tend", "track name=again", "Lignée\t1\t2"]
    lines = [*["## a long header"] * 20, "chrom\tstart\tend", *rows]
    (path := tmp_path / "x.bed").write_text("\n".join(lines), "cp1252")
    whole = read_table(path).cells
    monkeypatch.setattr(text, "_BYTES_AT_ONCE", 200)
    blocks = pd.concat(each.cells for each in table_blocks(path)).fillna("")
    pd.testing.assert_frame_equal(blocks, whole)
    np.testing.assert_array_equal(whole.index, np.r_[22:42, 46:87])
    assert whole.loc[46, 0] == "Lignée"


def test_an_empty_first_cell_does_not_shift_the_columns(tmp_path):
    (path := tmp_path / "x.bed").write_text("\t1\t2\nchr1\t3\t4\nchr1\t5\t6\n")
    assert list(read_table(path).positions(1, "a start")) == [1, 3, 5]


@pytest.mark.parametrize("length", [900_000, 1_500_000, 2_500_000])
def test_a_line_may_be_megabytes_long(tmp_path, length):
    rows = ["chr1\t1\t2\ta"] * 30_000
    (path := tmp_path / "x.bed").write_text(
        "\n".join([*rows, "chr1\t3\t4\t" + "A" * length, *rows])
    )
    assert len(read_table(path).cells.loc[30_001, 3]) == length


@pytest.mark.parametrize("digits", [16, 19, 30])
def test_a_position_of_too_many_digits_is_refused(tmp_path, digits):
    (path := tmp_path / "x.bed").write_text(f"chr1\t1\t2\nchr1\t{'9' * digits}\t4\n")
    with pytest.raises(InputError, match="line 2: expected a start"):
        read_table(path).positions(1, "a start")


def test_a_long_column_may_have_missing_values(tmp_path):
    (path := tmp_path / "x.txt").write_text("100000\t200000\t2.5\n0\t0\tNaN\n" * 60_000)
    table = read_table(path)
    np.testing.assert_array_equal(table.numbers(2, "a value"), [2.5, np.nan] * 60_000)
    assert table.positions(0, "a start").flags.writeable
