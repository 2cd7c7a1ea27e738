import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.core.read.gene_tables import read_gene_table

STEP = 100_000


@pytest.fixture(scope="module")
def genes(regions):
    """A gene in each bin, with an Ensembl id, and one on another chromosome."""
    starts = np.append(regions.pair.starts, 0)
    return pd.DataFrame(
        {
            "chrom": ["chrS"] * (len(starts) - 1) + ["chr2"],
            "start": starts + 10,
            "end": starts + 900,
            "gene_name": [f"G{k}" for k in range(len(starts))],
            "gene_id": [f"ENSG{k:011d}.7" for k in range(len(starts))],
        }
    )


def left_out(result):
    rows = result.left_out.query("kind == 'row'").itertuples()
    return {row.reason: (row.count, row.examples) for row in rows}


@pytest.mark.parametrize(
    "text",
    [
        '"","baseMean","log2FoldChange","padj"\n"APP",9,1.5,NA\n"SOD1",0,NA,NA\n"NA1",3,-2,0.1\n',
        "baseMean\tlog2FoldChange\tpadj\nAPP\t9\t1.5\tNA\nSOD1\t0\tNA\tNA\nNA1\t3\t-2\t0.1\n",
        '"logFC" "logCPM" "FDR"\n"APP" 1.5 9 1\n"SOD1" NA 0 1\n"NA1" -2 3 0.1\n',
        "Table 2\n\nlogFC;AveExpr;adj.P.Val;Symbol\n1,5;9;1;APP\n;0;1;SOD1\n-2;3;0,1;NA1\n",
        ",logFC\nAPP,1.5\nSOD1,\nNA1,-2\n",
        '"logFC"\n"APP" 1.5\n"SOD1" NA\n"NA1" -2\n',
        "gene,mine\nAPP,1.5\nSOD1,\nNA1,-2\n",
        "APP\t1.5\nSOD1\tNA\nNA1\t-2\n",
    ],
)
def test_the_tables_of_deseq2_edger_and_limma_are_read(tmp_path, text):
    (path := tmp_path / "x.txt").write_text(text)
    rows = read_gene_table(path)
    assert rows.keys.iloc[:, 0].tolist() == ["APP", "SOD1", "NA1"]
    np.testing.assert_array_equal(rows.numbers["value"], [1.5, np.nan, -2])


def test_a_value_is_never_guessed(tmp_path):
    (path := tmp_path / "x.csv").write_text("gene,day1,day2\nAPP,1,2\n")
    with pytest.raises(relocus.InputError, match=r"::COLUMN.*day1, day2"):
        read_gene_table(path)
    assert read_gene_table(f"{path}::day2").numbers["value"].tolist() == [2]


def test_a_planted_change_is_found_in_its_region(regions, genes, rng, tmp_path):
    in_first = np.append(regions.searched[0].membership == 1, False)
    change = rng.normal(size=len(genes)) + 4 * in_first
    ids = genes["gene_id"].str.replace(".7", ".12")
    table = pd.DataFrame({"log2FoldChange": change, "padj": 0.5}).set_index(ids.rename(None))
    joined = relocus.annotate(regions, genes=genes, gene_tables={"RNA": table})
    joined = relocus.load(relocus.save(joined, tmp_path / "x.relocus"))
    np.testing.assert_allclose(joined.pair.features["RNA"], [change[:-1]])
    tests = joined.mark_tests.query("kind == 'region'").set_index("number")
    assert tests.loc[1, "mean_value"] == pytest.approx(change[in_first].mean())
    assert tests.loc[1, "p"] < 0.01 < tests["p"].drop(1).min()
    assert tests.loc[1, "change"] > 0.3


def test_every_row_is_joined_or_named(regions, genes):
    names = ["G1", "G1", "G2", "1-Mar", "", genes["gene_name"].iloc[-1]]
    table = pd.DataFrame({"gene": names, "logFC": [np.nan, 2, np.nan, 1, 1, 1]})
    joined = relocus.annotate(regions, genes=genes, gene_tables=table)
    assert left_out(joined) == {
        "no name is given": (1, "line 5"),
        "the result covers only chrS": (1, names[-1]),
        "no gene has that name": (1, "1-Mar"),
        "another row gives the same gene": (1, "G1"),
        "the gene has no value": (1, "G2"),
    }
    shifted = genes.assign(start=genes["start"] + STEP, end=genes["end"] + STEP)
    for result, locus in (joined, 1), (relocus.annotate(joined, genes=shifted), 2):
        assert result.loci["expression"].dropna().to_dict() == {locus: 2}


def test_a_gtf_gives_its_ids(pair, tmp_path):
    attributes = 'gene_id "ENSG00000000009.5_2"; gene_name "APP";'
    (path := tmp_path / "x.gtf").write_text(f"chrS\tx\tgene\t11\t90\t.\t+\t.\t{attributes}\n")
    table = pd.DataFrame({"id": ["ENSG00000000009"], "logFC": 3.0})
    joined = relocus.annotate(pair, genes=path, gene_tables=table)
    assert joined.gene_tables["expression"].rows[["name", "value"]].values.tolist() == [["APP", 3]]


def test_a_table_that_cannot_join_says_why(pair, genes):
    table = pd.DataFrame({"gene": ["ENSG00000000001"], "logFC": 1.0})
    with pytest.raises(relocus.InputError, match="needs genes"):
        relocus.annotate(pair, gene_tables=table)
    with pytest.raises(relocus.InputError, match=r"like ENSG0+1, and the genes like G0.*GTF"):
        relocus.annotate(pair, genes=genes.drop(columns="gene_id"), gene_tables=table)


def test_a_regions_genes_are_led_by_its_core(regions, genes):
    loci = regions.loci.assign(gene=genes["gene_name"], outside=regions.loci["box"].isna())
    due = loci[loci["region"] == 1].sort_values(["outside", "effect"], ascending=[True, False])
    listed = relocus.annotate(regions, genes=genes).sites["genes"][0].split(",")
    assert listed == due["gene"].tolist() != due.sort_index()["gene"].tolist()


def test_names_join_in_any_case_unless_case_tells_genes_apart(pair, genes):
    names = {"G1": "APP", "G2": "Dl", "G3": "dl", "G4": "b", genes["gene_name"].iloc[-1]: "B"}
    genes = genes.replace({"gene_name": names})
    table = pd.DataFrame({"gene": ["App", "dl", "DL", "B"], "logFC": [1.0, 2, 3, 4]})
    joined = relocus.annotate(pair, genes=genes, gene_tables=table)
    rows = joined.gene_tables["expression"].rows
    assert rows[["name", "value"]].values.tolist() == [["APP", 1], ["dl", 2]]
    assert left_out(joined) == {
        "the result covers only chrS": (1, "B"),
        "no gene has that name": (1, "DL"),
    }
