import pytest

from relocus import InputError
from relocus.core.read.genes import read_genes

HG19, HG38 = 48_129_895, 46_709_983
GENE = "\tx\tgene\t101\t900\t.\t+\t.\tID=g\n"


@pytest.mark.parametrize(
    ("text", "length", "words"),
    [
        (f"##sequence-region 21 1 {HG38}\n21{GENE}", HG19, r"46,709,983 bp in it \(hg38\)"),
        (f"##sequence-region 21 1 {HG38}\n21{GENE}", 48_200_000, "another assembly"),
        (f"##sequence-region 21 1 7654321\n21{GENE}", 7_654_329, "another assembly"),
        (f"NC_000021.9{GENE}", HG19, r"\(hg38\)"),
        (f"#!genome-build GRCh38.p14\n21{GENE}", HG19, "says that it is on hg38"),
        ("chr21\t47000000\t47001000\ta\n", HG38, "a record at chr21:47,000,000"),
        ("chr21\t1\t2\ta\nchr17\t83000000\t83001000\tb\n", HG19, "chr17 ends at 81,195,210"),
        (f"##sequence-region 21 1 {HG19}\n21{GENE}", HG19, None),
        (f"##sequence-region 21 1 {HG19}\n21{GENE}", 48_200_000, None),  # to the last bin's end
        (f"##sequence-region 21 1 {HG19}\n21{GENE}", 30_000_000, None),  # maps of a part
        (f"##sequence-region 21 1 500000\n21{GENE}", HG19, None),  # a file of a part
        (f"##description: genome (GRCh38), mapped to GRCh37\n21{GENE}", HG19, None),
        (f"NC_000021.8{GENE}", HG19, None),
        ("chr21\t48100000\t48200000\ta\n", HG19, None),
        ("chr21\t47000000\t47001000\ta\n", 30_000_000, None),
    ],
)
def test_what_a_file_shows_of_its_assembly_is_used(tmp_path, text, length, words):
    (path := tmp_path / "x").write_text(text)
    genes = read_genes(path)
    if words:
        with pytest.raises(InputError, match=words):
            genes.check_assembly("chr21", length, 100_000)
    else:
        genes.check_assembly("chr21", length, 100_000)
        assert len(genes.on("chr21")) == 1
