from contextlib import suppress
from pathlib import Path

import bioframe
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import relocus
from relocus import InputError
from relocus.core.read import text as text_module
from relocus.core.read.genes import read_genes
from relocus.core.read.links import read_links
from relocus.core.read.tracks import TrackFile

STARTS = np.array([0, 100, 200, 400])
NAN = np.nan
SEEDED = settings(max_examples=30, derandomize=True, deadline=None)


def on_bins(path):
    return TrackFile(path).on_bins("chr1", STARTS, STARTS + 100)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("track type=bedGraph\n1\t50\t150\t4\n1\t280\t300\t10\n2\t0\t500\t9\n", [2, 2, 2, NAN]),
        ("chr1 0 100 NA\nchr1 100 150 nan\nchr1 150 200 3\n", [NAN, 3, NAN, NAN]),
        ("value,end,start,chrom\n4,150,50,chr1\n", [4, 4, NAN, NAN]),
        ("chr1\t0\t150\t-1\nchr1\t400\t500\t2\n", [-1, -1, NAN, 2]),
        ("chr1\t50\t150\t7157\t0\t+\n", [0.5, 0.5, 0, 0]),
        ("chr1\t50\t150\tgene\t+\t50,90,\t60,150,\t\tx\n", [0.5, 0.5, 0, 0]),
        ('chr1\tx\tgene\t51\t150\t.\t+\t.\tgene_id "E1";\n', [0.5, 0.5, 0, 0]),
        ("chr1\t50\t150\n", [0.5, 0.5, 0, 0]),
        ("chr1\t50\t150\tgene\t0\t+\n", [0.5, 0.5, 0, 0]),
        ("chr1\t50\t150\tA1\t2\t.\t50\t150\t34,139,34\n", [1, 1, 0, 0]),
        ("chr1\t50\t150\t.\t900\t.\t4.0\t13\t-1\n", [2, 2, 0, 0]),
        (
            "chr1\t50\t150\tp\t900\t.\t4.0\t13\t-1\t20\nchr1\t90\t100\tq\t9\t.\t10\t1\t1\t5\n",
            [3, 2, 0, 0],
        ),
        ("fixedStep chrom=chr1 start=1 step=100 span=100\n1\n2\n3\n", [1, 2, 3, NAN]),
        ("variableStep chrom=1 span=50\n1\t4\n251\t2\n", [2, 0, 1, NAN]),
        ("chr\tstart\tend\tpileup\tfold_enrichment\nchr1\t51\t150\t20\t4\n", [2, 2, 0, 0]),
        ("".join(f"chr1\t50\t150\tp\t9\t.\t{v}\t1\t1\t5\n" for v in (2, 4, 3)), [2, 2, 0, 0]),
        ("chr1\t0\t100\ta\t5\t.\n" + "chr1\t100\t200\tb\t0\t.\n" * 9, [5, 0, 0, 0]),
        ("fixedStep chrom=chr1 start=1 step=100\n1\n2\n3\n", [1, 2, 3, NAN]),
        ("variableStep chrom=1\n1 5\n101 1\n111 1\n121 4\n500 5\n", [5, 2, NAN, 5]),
        (
            "1 0 100 7\nfixedStep chrom=1 start=101 step=100 span=100\n2\n1 200 500 3\n",
            [7, 2, 3, 3],
        ),
        ("1 0 100 2\n1 0 100 4\n1 400 500 4\n", [3, 0, 0, 4]),
        ("1 0 100 2\n1 50 200 4\n1 0 300 NA\n", [2.5, 4, NAN, NAN]),
        (
            "chrom,start,end,is_boundary\n1,0,100,True\n1,100,200,FALSE\n1,200,300,NA\n",
            [1, 0, NAN, NAN],
        ),
        ("chrom,start,end,name,is_boundary\n1,0,100,a,False\n", [0, 0, 0, 0]),
        ("1\t20\t0.5\n1\t60\t0.3\n1\t420\t0.1\n", [0.4, NAN, NAN, 0.1]),
    ],
)
def test_each_format_goes_onto_the_bins_by_coordinates(tmp_path, text, expected):
    (tmp_path / "x.txt").write_text(text)
    np.testing.assert_allclose(on_bins(tmp_path / "x.txt"), expected)


def test_a_bigwig_reads_like_its_bedgraph(tmp_path):
    bigwig = Path(__file__).parents[2] / "fixtures" / "signal.bw"
    np.testing.assert_allclose(on_bins(bigwig), [2, 2, 2, NAN])
    assert np.isnan(TrackFile(bigwig).on_bins("chr2", STARTS, STARTS + 100)).all()
    (tmp_path / "x.bw").write_bytes(bigwig.read_bytes()[:70])
    with pytest.raises(InputError, match="damaged"):
        on_bins(tmp_path / "x.bw")


@given(st.lists(st.tuples(st.integers(0, 600), st.integers(1, 300), st.integers(1, 9)), min_size=1))
def test_peaks_are_summed_base_by_base(tmp_path_factory, peaks):
    path = tmp_path_factory.mktemp("peaks") / "x.bed"
    bases = np.zeros(900)
    path.write_text("".join(f"chr1\t{s}\t{s + n}\tname\t{v}\n" for s, n, v in peaks))
    for start, length, value in peaks:
        bases[start : start + length] += value
    np.testing.assert_allclose(on_bins(path), bases.reshape(9, 100).mean(axis=1)[[0, 1, 2, 4]])


@pytest.mark.parametrize(
    "text",
    [
        ",chrom,start,end,gc\n0,1,0,10,0.4\n1,1,10,20,0.6",
        "seqnames,start,end,width,strand,gc\n1,0,10,10,*,0.4\n1,10,20,10,*,0.6",
        ",chrom,position,gc\n0,1,5,0.4\n1,1,15,0.6",
        "depth,chrom,position,value\n7,1,5,0.4\n8,1,15,0.6",
    ],
)
def test_row_numbers_and_widths_are_not_the_signal(tmp_path, text):
    (path := tmp_path / "x.csv").write_text(text)
    values = TrackFile(path).on_bins("1", np.array([0, 10]), np.array([10, 20]))
    np.testing.assert_allclose(values, [0.4, 0.6])


@pytest.mark.parametrize("place", ["start,end", "position,id"])
def test_a_signal_is_not_guessed_among_named_columns(tmp_path, place):
    (path := tmp_path / "x.csv").write_text(f"chrom,{place},weight,E1\n1,0,10,0.01,-0.4\n")
    with pytest.raises(InputError, match=r"x.csv::COLUMN.*weight, e1"):
        TrackFile(path)
    for column in "E1", "5":
        assert on_bins(f"{path}::{column}")[0] == -0.4
    assert TrackFile(f"{path}::E1").name == "x_E1"
    with pytest.raises(InputError, match=r"no column 'E2'. Choose from chrom"):
        TrackFile(f"{path}::E2")


def test_percentages_are_not_taken_for_names(pair, tmp_path):
    (path := tmp_path / "gc.csv").write_text("chrS;0;100000;3.6%\nchrS;100000;200000;5.2%\n")
    with pytest.raises(relocus.InputError, match="% sign"):
        relocus.annotate(pair, tracks=path)


def test_a_bedgraph_is_the_same_in_any_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(text_module, "_BYTES_AT_ONCE", 20)
    rows = [
        "2 0 500 9",
        "1 0 100 -1.5",
        "# a note",
        "",
        "1 100 200 NA",
        "1 200 300 4",
        "1 400 500 0",
    ]
    (path := tmp_path / "x.bedGraph").write_text("\n".join(rows))
    np.testing.assert_array_equal(on_bins(path), [-1.5, NAN, 4, 0])
    path.write_text("\n".join([*rows, "1 600 600 1", "1 ten 700 1", "1 700 800 #DIV/0!"]))
    np.testing.assert_array_equal(on_bins(path), [-1.5, NAN, 4, 0])
    assert {each.examples: each.reason for each in TrackFile(path).left_out()} == {
        ("line 8",): "the end is not after the start",
        ("line 9",): "a chromosome or position is missing or unreadable",
        ("line 10",): "the value is not a number",
    }


def test_a_damaged_bigwig_gives_one_refusal(tmp_path, capfd):
    sound = (Path(__file__).parents[2] / "fixtures" / "signal.bw").read_bytes()
    # In turn: the header, the data, the chromosomes, their count, the index and a block's size.
    for place in 9, 355, 385, 405, 430, 511:
        damaged = bytearray(sound)
        damaged[place] ^= 0xFF
        (tmp_path / "x.BigWig").write_bytes(damaged)
        with pytest.raises(InputError, match=r"x.BigWig is damaged"):
            on_bins(tmp_path / "x.BigWig")
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "schema", "rest", "expected"),
    [
        ("x.bed", "bed3", "", [0.5, 0.5, 0, 0]),
        ("x.bedGraph", "bedGraph", "\t4", [4, 4, NAN, NAN]),
        ("x.bed", "bed5", "\t1\t900", [450, 450, 0, 0]),
        ("x.bed", "bed6", "\t1\t900\t+", [450, 450, 0, 0]),
        ("x.bed", "bed12", "\ta\t8\t+\t50\t150\t0\t1\t100\t0", [4, 4, 0, 0]),
        ("x.NarrowPeak", "narrowPeak", "\tp\t900\t.\t80\t3\t2\t20", [40, 40, 0, 0]),
        ("x.bed", "broadPeak", "\tp\t900\t.\t6\t3\t2", [3, 3, 0, 0]),
        ("x.bed", "bed12", "\tp\t900\t.\t6\t3\t2\t20", [3, 3, 0, 0]),
        ("x.gappedPeak", "gappedPeak", "\tp\t9\t.\t50\t150\t0\t1\t100\t0\t6\t3\t2", [3, 3, 0, 0]),
    ],
)
def test_a_bioframe_table_reads_like_its_file(tmp_path, name, schema, rest, expected):
    (path := tmp_path / name).write_text(f"chr1\t50\t150{rest}\n")
    np.testing.assert_allclose(on_bins(path), expected)
    np.testing.assert_allclose(on_bins(bioframe.read_table(path, schema=schema)), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chr1\t0\t100\t0.5\t0.7\n", "which column is its value.*4, 5"),
        ("chr1\t500\t600\ta\t0\t+\t7.5\n", "which column is its value.*5, 7"),
        ("chr1\t0\t100\tchr1\t500\t600\n", "Give it as links"),
        ("read1\tchr1\t100\t+\tchr1\t500\t-\n", "read pairs"),
        ("chr1\t5\t5\ta\n", "no usable record .line 1: the end is not after"),
        (
            'track name=A\n1\t0\t9\t1\ntrack name="B b"\n1\t0\t9\t2\n',
            'A on line 1.*"B b" on line 3',
        ),
        ("variableStep chrom=1\n1 5\ntrack name=B\n2 5\n", "several tracks.*no name.*B on line 3"),
        ("fixedStep chrom=chr1 step=10\n1\n", "line 1: expected a line like fixedStep"),
    ],
)
def test_a_refused_track_is_called_what_it_is(tmp_path, text, words):
    (path := tmp_path / "x.txt").write_text(text)
    with pytest.raises(InputError, match=words):
        TrackFile(path)


@SEEDED
@given(st.lists(st.tuples(st.booleans(), st.lists(st.integers(1, 99), min_size=1)), min_size=1))
def test_a_wig_comes_back_from_any_sections_and_blocks(tmp_path_factory, sections):
    lines, values = ["track type=wiggle_0"], []
    for is_fixed, own in sections:
        start = 10 * len(values) + 1
        if is_fixed:
            lines += [f"fixedStep chrom=chr1 start={start} step=10 span=10", *map(str, own)]
        else:
            lines += ["variableStep span=10 chrom=chr1"]
            lines += [f"{start + 10 * k}\t{value}" for k, value in enumerate(own)]
        values += own
    (path := tmp_path_factory.mktemp("wig") / "x.wig").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_module, "_BYTES_AT_ONCE", 90)
        track = TrackFile(path)
    starts = 10 * np.arange(len(values))
    np.testing.assert_allclose(track.on_bins("chr1", starts, starts + 10), values)


CELLS = ["chr1", "0", "100", "250", "-1", "0.5", ".", "+", "", "gene", "ID=a", "inf", "1e30"]
FIRST_LINES = [
    "",
    "chrom\tstart\tend\tscore",
    "chrom\tpos\tvalue",
    "fixedStep chrom=1 start=1",
    "variableStep chrom=1",
    "chr1\t0\t100\tchr1\t200\t300",
    "chr1\t0\t100\tp\t9\t.\t6\t3\t2",
    "chr1\tx\texon\t1\t100\t.\t+\t.\tParent=a",
]


@settings(SEEDED, max_examples=60)
@given(st.sampled_from(FIRST_LINES), st.lists(st.lists(st.sampled_from(CELLS)), max_size=4))
def test_any_rows_give_annotations_or_a_refusal(tmp_path_factory, first, rows):
    (path := tmp_path_factory.mktemp("fuzz") / "x").write_text(
        "\n".join([first, *map("\t".join, rows)])
    )
    with suppress(InputError):
        assert not np.isinf(on_bins(path)).any()
    for read in read_genes, read_links:
        with suppress(InputError):
            assert read(path).rows.eval("0 <= start <= end").all()


def test_a_wig_or_bigwig_has_no_column_to_choose(tmp_path):
    (wig := tmp_path / "x.wig").write_text("variableStep chrom=1\n1 5\n")
    for path in wig, Path(__file__).parents[2] / "fixtures" / "signal.bw":
        with pytest.raises(InputError, match="without ::nope"):
            TrackFile(f"{path}::nope")
