from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import relocus
from relocus import InputError
from relocus.core.read import long_tables
from relocus.core.read.tracks import TrackFile, read_genes

STARTS = np.array([0, 100, 200, 400])
NAN = np.nan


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
        "chr1\t10\t90\tTP53\t+\nchr1\t10\t90\tTP53\t+\n",
        '#!build 1\nchr1\tx\tgene\t11\t90\t.\t+\t.\tgene_id "E1"; gene_name "TP53";\n'
        'chr1\tx\texon\t11\t20\t.\t+\t.\tgene_id "E1"; gene_name "TP53";\n',
        'chr1\tx\texon\t11\t20\t.\t+\t.\tgene_id "TP53";\n'
        'chr1\tx\texon\t70\t90\t.\t+\t.\tgene_id "TP53";\n',
        "##gff-version 3\nchr1\tx\tgene\t11\t90\t.\t+\t.\tID=gene:E1;Name=TP53\n",
    ],
)
def test_genes_come_from_bed_gtf_and_gff(tmp_path, text):
    (tmp_path / "genes").write_text(text)
    assert read_genes(tmp_path / "genes").to_numpy().tolist() == [["chr1", 10, 90, "TP53"]]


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
    with pytest.raises(InputError, match=r"x.csv needs its signal in a column named value.*e1"):
        TrackFile(path)


@pytest.mark.parametrize(
    "text",
    [
        ",chrom,start,end,width,strand,label\n0,21,100,900,800,+,APP",
        "ensembl_gene_id,hgnc_symbol,chromosome_name,start_position,end_position\nE,APP,21,100,900",
        "Gene name,Chromosome/scaffold name,Gene start (bp),Gene end (bp)\nAPP,21,100,900",
    ],
)
def test_genes_from_pandas_and_biomart(tmp_path, text):
    (path := tmp_path / "x.csv").write_text(text)
    assert read_genes(path).to_numpy().tolist() == [["21", 100, 900, "APP"]]


def test_percentages_are_not_taken_for_names(pair, tmp_path):
    (path := tmp_path / "gc.csv").write_text("chrS;0;100000;3.6%\nchrS;100000;200000;5.2%\n")
    with pytest.raises(relocus.InputError, match="% sign"):
        relocus.annotate(pair, tracks=path)


def test_a_bedgraph_is_the_same_in_any_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(long_tables, "_CHARACTERS_AT_ONCE", 20)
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
    path.write_text("\n".join([*rows, "1 600 600 1"]))
    with pytest.raises(InputError, match="line 8: expected an end after the start"):
        on_bins(path)
