import gzip
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import specimens as make
from damage import DAMAGE, damaged
from hypothesis import given, settings
from hypothesis import strategies as st

from relocus import InputError
from relocus.core.read.genotypes import read_genotypes
from relocus.core.stats.cohort.variants import usable

VCF = """##fileformat=VCFv4.2
##contig=<ID=1,length=5000>
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann other Bob-2
1 100 rs1 A G . PASS AF=0.5 GT 0/1 1/1 1|1
1 200 . A G,T . . . GT:DP 1/2:7 0/0:3 2|2
1 250 poor A G . LowQual . GT 0/1 0/1 0/1

1 260 fixed A . . . . GT 0/0 0/0 0/0
1 300 gap A G . . . GT ./. 0/0 ./1
X 400 haploid A G . . . GT 1 0 0
X 500 imputed A G . . . GQ:DS 9:0.25 9:1 9
""".replace(" ", "\t")


def read(source, people=("Bob-2", "ann")):
    chunks = list(read_genotypes(source, people))
    return pd.concat(each.sites for each in chunks), np.vstack([each.dosages for each in chunks])


@pytest.mark.parametrize("name", ["a.vcf", "a.VCF.gz", "windows.vcf"])
def test_vcf(tmp_path, name):
    data = ("\ufeff" + VCF.replace("\n", "\r\n") if "windows" in name else VCF).encode()
    blocks = gzip.compress(data[:200]) + gzip.compress(data[200:])  # as bgzip writes
    (tmp_path / name).write_bytes(blocks if name.endswith("gz") else data)
    sites, dosages = read(tmp_path / name)
    assert list(sites["variant"]) == ["rs1", "1:200:A:G", "1:200:A:T", "gap", "haploid", "imputed"]
    assert list(sites["position"]) == [100, 200, 200, 300, 400, 500]
    expected = [[2, 1], [0, 1], [2, 1], [np.nan, np.nan], [0, 2], [np.nan, 0.25]]
    np.testing.assert_array_equal(dosages, expected)


def test_a_long_vcf_is_read_whole(tmp_path):
    rows = (f"1\t{k}\t.\tA\tG\t.\t.\t.\tGT\t0/{k % 2}\t0/0\t0/0\n" for k in range(1, 5001))
    (tmp_path / "a.vcf").write_text(VCF[: VCF.index("1\t100")] + "".join(rows))
    sites, dosages = read(tmp_path / "a.vcf")
    np.testing.assert_array_equal(dosages[:, 1], np.arange(1, 5001) % 2)
    assert list(sites["position"]) == list(range(1, 5001))


@pytest.mark.parametrize(
    "text",
    [
        "chrom,position,variant,ann,Bob-2\n1,1000,rs1,0.5,2\n1,2000,,NA,1\n",
        "Dosages\nSNP;Chr;BP;BOB_2;Ann\nrs1;1;1.000;2;0,5\n.;1;2.000;1;\n",
        "#chrom\tstart\tend\tid\tann\tBob-2\n1\t999\t1000\trs1\t.5\t2\n1\t1999\t2000\t.\t.\t1\n",
    ],
)
def test_dosage_tables(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    sites, dosages = read(tmp_path / "a.txt")
    assert sites.to_numpy().tolist() == [["1", 1000, "rs1", "."], ["1", 2000, "1:2000", "."]]
    np.testing.assert_array_equal(dosages, [[2, 0.5], [1, np.nan]])


def test_individuals_may_be_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("chr,pos,101,102\n1,5,0,2\n")
    assert read(tmp_path / "a.csv", ["102", "101"])[1].tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.vcf", VCF.replace("ann", "Anne"), "no genotypes for ann.*Anne, other"),
        ("a.vcf", VCF.replace("other", "ann"), "more than one name reads as ann"),
        ("a.vcf", VCF.replace("\t300", "\tx"), "not valid VCF, near line 9"),
        ("a.vcf", VCF.replace("1|1", "A|G"), "near line 4"),
        ("a.vcf", VCF.replace("9:0.25", "9:7"), "dosage 7 is not from 0 to 2"),
        ("a.vcf", VCF[:-8], "near line 11"),
        ("a.vcf", VCF[: VCF.index("1\t100")], "holds no variant"),
        ("a.vcf", "", "not valid VCF"),
        ("a.txt", "FID IID rs1_A\nann ann 2\n", "the columns chrom, position"),
        ("a.bcf", "", "Convert it to VCF"),
        ("a.csv", "chrom,pos,ann,Bob-2\n1,5,0,-9\n", "line 2: expected a dosage from 0 to 2"),
        ("a.csv", "chrom,pos,ann,Bob-2\n1,5,0,0/1\n", "line 2: expected a dosage"),
        ("a.csv", "chrom,start,ann,Bob-2\n1,5,0,1\n", "the columns chrom, position"),
    ],
    ids=range(13),
)
def test_refusals(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_genotypes(tmp_path / name, ["Bob-2", "ann"])


def test_the_papers_filter():
    cases = {
        (0, 0, 0, 0, 1, 1): True,
        (0, 0, 1, 1, 2, 2): True,
        (0.1, 0, 0, 0.2, 1.9, 1.7): True,
        (0, 0, 0, 1, 1, np.nan): True,
        (0, 0, 0, 0, 0, 1): False,
        (0, 0, 0, 1, 1, 2): False,
        (1, 1, 1, 1, 1, 1): False,
        (0, 0, 1, 1, np.nan, np.nan): False,
    }
    assert usable(np.array([*cases]), 2, 0.2).tolist() == [*cases.values()]


@pytest.mark.parametrize("name", ["a.vcf", "a.vcf.txt", "download"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_vcf_is_known_by_its_contents(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(VCF.encode()))
    assert len(read(tmp_path / name)[0]) == 6


def test_a_vcf_gives_its_chromosomes_lengths(tmp_path):
    others = '##contig=<assembly="a, b",length=7,ID=X>\n##contig=<ID=Y>\n#CHROM'
    (tmp_path / "a.vcf").write_text(VCF.replace("#CHROM", others))
    assert next(read_genotypes(tmp_path / "a.vcf", ["ann"])).lengths == {"1": 5000, "X": 7}


def test_each_record_and_individual_that_is_skipped_is_named(tmp_path):
    (tmp_path / "a.vcf").write_text(VCF.replace("PASS", "PASS;GENOTYPED").replace("GQ:DS", "GQ:GP"))
    (calls,) = read_genotypes(tmp_path / "a.vcf", ["Bob-2", "ann"])
    assert calls.sites["allele"].tolist() == [*"GGTGG"]
    assert [(each.examples, each.reason) for each in calls.omissions.left_out] == [
        (("other",), "the sheet does not list them"),
        (("poor",), "FILTER says LowQual"),
        (("fixed",), "there is no alternative allele"),
        (("imputed",), "there is neither GT nor DS"),
    ]


def as_vcf(dosages):
    calls = np.array(["0/0", "1|0", "1/1"])[dosages]
    rows = [(1, k, f"rs{k}", *"AG...", "GT", *each) for k, each in enumerate(calls, 1)]
    return [(*VCF.splitlines()[2].split()[:9], "ann", "Bob-2"), *rows]


def as_traw(dosages):
    rows = [(1, f"rs{k}", 0, k, "A", "G", *(2 - each)) for k, each in enumerate(dosages, 1)]
    return [("CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT", "0_ann", "Bob-2_Bob-2"), *rows]


def as_table(dosages):
    rows = [(1, k, "G", *each) for k, each in enumerate(dosages, 1)]
    return [("chrom", "pos", "effect allele", "ann", "Bob-2"), *rows]


LAYOUTS = {"a.vcf": as_vcf, "a.traw": as_traw, "a.tsv": as_table}


@pytest.mark.parametrize("name", LAYOUTS)
@settings(max_examples=5)
@given(st.lists(st.tuples(*[st.integers(0, 2)] * 2), min_size=1).map(np.array))
def test_each_layout_counts_the_same_allele(tmp_path_factory, name, written):
    path = make.write(tmp_path_factory.mktemp("calls") / name, LAYOUTS[name](written))
    sites, dosages = read(path, ["ann", "Bob-2"])
    np.testing.assert_array_equal(dosages, written)
    assert set(sites["allele"]) == {"G"}


@pytest.mark.parametrize("name", LAYOUTS)
@given(damage=DAMAGE)
def test_damaged_genotypes_give_dosages_or_a_refusal(tmp_path_factory, name, damage):
    path = make.write(
        tmp_path_factory.mktemp("fuzz") / name, LAYOUTS[name](np.eye(4, 2, dtype=int))
    )
    with suppress(InputError):
        assert not (np.abs(read(damaged(path, damage))[1] - 1) > 1.01).any()


def test_plinks_lengths_count_only_if_an_assembly_has_them(tmp_path):
    others = "##source=PLINKv1.90\n##contig=<ID=21,length=48129895>\n#CHROM"
    (tmp_path / "a.vcf").write_text(VCF.replace("#CHROM", others))
    assert next(read_genotypes(tmp_path / "a.vcf", ["ann"])).lengths == {"21": 48_129_895}


def test_a_bgzipped_vcf_needs_its_end_marker(tmp_path):
    def block(data):
        body = gzip.compress(data)[10:]
        head = bytes.fromhex("1f8b08040000000000ff060042430200")
        return head + (len(body) + 17).to_bytes(2, "little") + body

    (path := tmp_path / "a.vcf.gz").write_bytes(block(VCF.encode()) + block(b""))
    assert len(read(path)[0]) == 6
    path.write_bytes(block(VCF.encode()))
    with pytest.raises(InputError, match="end marker"):
        read(path)
