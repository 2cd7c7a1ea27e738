import bioframe
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relocus import InputError
from relocus.core.read import text as text_module
from relocus.core.read.genes import read_genes


def genes_in(source):
    return read_genes(source).rows.to_numpy().tolist()


def feature(kind, start, end, attributes, chrom="chr1"):
    return f"{chrom}\tmade up\t{kind}\t{start + 1}\t{end}\t.\t+\t.\t{attributes}\n"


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
    assert genes_in(tmp_path / "genes") == [["chr1", 10, 90, "TP53"]]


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
    assert genes_in(path) == [["21", 100, 900, "APP"]]


def _lines(layout, number, start, name, kind):
    """Write a gene of 900 bp with two exons."""
    spans = [(start, start + 100), (start + 800, start + 900)]
    if layout == "gff3":
        return [
            feature(kind, start, start + 900, f"ID=g{number};Name={name}"),
            feature("lnc_RNA", start, start + 900, f"ID=t{number};Parent=g{number};Name={name}-1"),
            *(feature("exon", *span, f"Parent=t{number};Name=e") for span in spans),
            "###\n",
        ]
    gene = name if layout == "ucsc" else f"G{number}"
    attributes = f'gene_id "{gene}"; transcript_id "T{number}"; gene_name "{name}";'
    own = [feature("gene", start, start + 900, attributes)] * (layout == "gtf" and number % 2)
    return [*own, *(feature("exon", *span, attributes) for span in spans)]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["Y_RNA", "TP53", "NA"]),
            st.sampled_from(["gene", "ncRNA_gene", "pseudogene"]),
        ),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(["gff3", "gtf", "ucsc"]),
)
def test_genes_of_any_biotype_and_name_come_back(tmp_path_factory, genes, layout):
    lines = [line for k, gene in enumerate(genes) for line in _lines(layout, k, 1000 * k, *gene)]
    (path := tmp_path_factory.mktemp("genes") / "x").write_text("".join(lines))
    expected = [["chr1", 1000 * k, 1000 * k + 900, name] for k, (name, _) in enumerate(genes)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_module, "_BYTES_AT_ONCE", 170)
        assert genes_in(path) == expected
    assert genes_in(bioframe.read_table(path, schema="gtf", comment="#")) == expected


def test_all_of_a_gff3_is_used_or_counted(tmp_path):
    lines = [
        *(f"##sequence-region   S{k} 1 5000\n" for k in range(300)),
        feature("region", 0, 7000, "ID=r;chromosome=A1;genome=chromosome", "NC_018723.3"),
        feature("gene", 10, 90, "ID=g;description=a b c;Name=A%2CB", "NC_018723.3"),
        feature("enhancer", 10, 90, "ID=e"),
        feature("gene", 10, 90, "Note=nothing"),
        feature("gene", 90, 10, "ID=h"),
        "##FASTA\n>chr1\nACGT\n",
    ]
    (path := tmp_path / "x.gff3").write_text("".join(lines))
    genes = read_genes(path)
    assert genes.on("chrA1").to_numpy().tolist() == [["NC_018723.3", 10, 90, "A,B"]]
    assert (genes.lengths["S299"], genes.lengths["NC_018723.3"]) == (5000, 7000)
    assert {each.examples for each in genes.left_out} == {
        ("enhancer on line 303",),
        ("line 304",),
        ("line 305",),
    }
    assert genes_in(f"{path}::description")[0][3] == "a b c"


def test_names_are_whole_and_from_no_guessed_column(tmp_path):
    path = tmp_path / "x.txt"
    path.write_text('1\te\tgene\t1\t90\t.\t+\t.\tgene_id "g"; gene_name "CYCD3;1";\n')
    assert list(read_genes(path).rows["name"]) == ["CYCD3;1"]
    table = "chromosome_name start_position end_position {}\n1 1 90 protein_coding SOD1\n"
    path.write_text(table.format("gene_biotype external_gene_name"))
    assert list(read_genes(path).rows["name"]) == ["SOD1"]
    path.write_text(table.format("kind label"))
    with pytest.raises(InputError, match=r"x.txt::COLUMN.*kind, label"):
        read_genes(path)
    assert list(read_genes(f"{path}::label").rows["name"]) == ["SOD1"]
