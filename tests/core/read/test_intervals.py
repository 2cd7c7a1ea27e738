import gzip

import pytest

import relocus
from relocus import InputError
from relocus.core.read.intervals import read_intervals


@pytest.mark.parametrize(
    "text",
    [
        "chrS\t1000000\t1250000\t0.5\nchrS\t9000000\t9000001\t2\n",
        "track name=x\n# note\nchrS 1000000  1250000 0.5\n\nchrS 9000000 9000001 2",
        "\ufeffMy list\r\nChrom;Start;End;w\r\nchrS;1.000.000;1250000;0,5\r\n;;;\r\n"
        "chrS;9e6;9000001;2",
        'chrom,start,end,w\n"chrS","1,000,000",1250000.0,0.5\nchrS, 9000000, 9000001, 2\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "x.bed").write_bytes(text.encode())
    (tmp_path / "x.bed.gz").write_bytes(gzip.compress(text.encode()))
    for name in "x.bed", "x.bed.gz":
        assert read_intervals(tmp_path / name, with_weights=True).to_numpy().tolist() == [
            ["chrS", 1_000_000, 1_250_000, 0.5],
            ["chrS", 9_000_000, 9_000_001, 2],
        ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chrS\t1\t2\nchrS\tten\t20\n", "line 2"),
        ("chrS\t30\t20\nchrS\t1\t2\n", "line 1"),
        ("just words\n", "holds no rows"),
        ("NC_000021\t1\t2\n", "none of the chromosomes"),
    ],
)
def test_no_row_is_dropped_in_silence(maps, tmp_path, text, words):
    (tmp_path / "x.bed").write_text(text)
    with pytest.raises(InputError, match=words):
        relocus.check_maps(*maps, exclude=tmp_path / "x.bed")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("S;1000000;2000000;1,234\nS;2000000;3000000;2,500", [1.234, 2.5]),
        ("S;1;2;1,234\nS;2;3;2.5", [1234, 2.5]),
        ("S;1;2;1.234,5\nS;2;3;7", [1234.5, 7]),
        ("S;1;2;1,234\nS;2;3;2,500", "line 1: .* no mark for thousands"),
        ("S;1;2;1\nS;2;3;NaN", "line 2: expected a weight"),
        ("S;1;2;1\nS;2;;3", "line 2: expected an end"),
    ],
)
def test_a_comma_is_read_from_its_context_and_never_guessed(tmp_path, rows, expected):
    (tmp_path / "x.csv").write_text(rows)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_intervals(tmp_path / "x.csv", with_weights=True)
    else:
        assert list(read_intervals(tmp_path / "x.csv", with_weights=True)["value"]) == expected


def test_exclusion_masks_exactly_the_bins_it_touches(maps, pair, tmp_path):
    (tmp_path / "x.bed").write_text("S\t10000000\t10250000\nchr5\t0\t99000000\n")
    masked = relocus.reconstruct(*maps, exclude=tmp_path / "x.bed")
    assert set(pair.bins) - set(masked.bins) == {100, 101, 102}


def test_a_first_row_that_lost_a_number_is_not_taken_for_a_title(tmp_path):
    (path := tmp_path / "x.bed").write_text("chr1\t#REF!\t900\nchr1\t950\t990\n")
    with pytest.raises(InputError, match="line 1: expected a start"):
        read_intervals(path)


def test_row_numbers_are_not_weights(tmp_path):
    (path := tmp_path / "x.csv").write_text(",chrom,start,end,w\n0,1,0,10,0.5\n1,1,10,20,2\n")
    assert read_intervals(path, with_weights=True)["value"].tolist() == [0.5, 2]


@pytest.mark.parametrize("text", ["", "track name=x\n", "chrom\tstart\tend\n"])
def test_an_empty_exclusion_excludes_nothing(maps, tmp_path, text):
    (path := tmp_path / "x.bed").write_text(text)
    assert repr(relocus.check_maps(*maps, exclude=path)) == repr(relocus.check_maps(*maps))
