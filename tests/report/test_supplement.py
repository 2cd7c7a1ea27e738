from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import relocus
from relocus.report import workbook
from relocus.report.supplement import supplement_sheets
from relocus.report.workbook import Sheet, legend_of, workbook_bytes


def sheets_in(source):
    return pd.read_excel(source, None, engine="calamine", keep_default_na=False, na_values=[""])


@pytest.fixture(scope="module")
def full(annotated, fit):
    """Regions with all that can be added. One gene lies beyond the chromosome's loci."""
    genes = annotated.pair.frame.annotations.genes
    table = pd.DataFrame({"gene": genes["name"], "logFC": genes["start"] / 1e7, "FDR": 1e-9})
    calls = annotated.intervals.query("region == 1").drop(columns="region")
    result = relocus.annotate(annotated, gene_tables={"RNA": table}, categories={"calls": calls})
    return result.with_frames([result.analysis.frames[0].annotated(fish=fit.agreement)])


def test_the_sheets_hold_the_result_and_equal_their_tsv(full, tmp_path):
    book, *texts = relocus.export(full, tmp_path, parts=["table"])
    sheets = sheets_in(book)
    assert list(sheets)[:4] == ["regions", "intervals", "genes", "loci"]
    for (name, sheet), path in zip(sheets.items(), texts, strict=True):
        assert path.name == f"supplement_{name}.tsv"
        pd.testing.assert_frame_equal(sheet, pd.read_csv(path, sep="\t"), check_dtype=False)
    regions, intervals, genes, loci = list(sheets.values())[:4]
    assert "compartment" not in regions  # its "within" could contradict the direction
    columns = ["region", "q", "effect", "direction", "description"]
    pd.testing.assert_frame_equal(regions[columns], full.table[columns], check_dtype=False)
    pd.testing.assert_frame_equal(intervals[list(full.intervals)], full.intervals)
    tests = full.mark_tests.query("kind == 'region' and mark == 'mark'")
    np.testing.assert_allclose(regions["mark_test_q"], tests["q"])
    np.testing.assert_allclose(regions["mark_Simulated_B"], tests["mean_b"])
    assert regions["calls_share"].dropna().to_dict() == {0: 1}
    tested = sheets["probe_pairs"].query("role == 'test' and region == 1")["predicted_change"]
    assert abs(regions["probe_change"][0]) == tested.abs().max()
    assert regions["fish_probes"].sum() > 0
    np.testing.assert_allclose(genes["RNA_logFC"], genes["start"] / 1e7)
    own = genes[genes["region"] == 1]
    assert ",".join(own["gene"]) == regions["genes"][0]
    assert ",".join(own["gene"][own["in_core"]]) == regions["core_genes"][0]
    np.testing.assert_allclose(own["q"], loci.set_index("start")["q"][own["locus_start"]])


def test_the_legend_explains_every_column(full, hostile, inverted, earlier, planted, two_ranges):
    for result in full, hostile, inverted, earlier, planted, two_ranges:
        sheets = supplement_sheets(result)
        legend = legend_of(sheets).table
        assert len(legend) == sum(1 + sheet.table.shape[1] for sheet in sheets)
        assert legend[~legend["meaning"].str.endswith(".")].to_numpy().tolist() == []
        assert not legend["meaning"].str.contains(r"\{(?:first|second|condition)\}").any()


def test_text_stays_text_and_the_header_in_view():
    names = ["MARCH1", "=X", "1-Mar", "007", "2E3", "http://a.b", "{=1}", "<r>x</r>", "a\x01b"]
    table = pd.DataFrame({"=gene": names, "q": 1e-300})
    image = workbook_bytes([Sheet("genes", "About.", table, {})])
    pd.testing.assert_frame_equal(sheets_in(BytesIO(image))["genes"], table, check_exact=True)
    page = ZipFile(BytesIO(image)).read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in page
    assert 'state="frozen"' in page


def test_nothing_is_lost_beyond_excels_limits(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 2)
    long = ",".join(f"GENE{k}" for k in range(9000))
    table = pd.DataFrame({"n": range(5), "genes": [long, "a", "", "b", "x" * 40_000]})
    sheets = sheets_in(BytesIO(workbook_bytes([Sheet("regions", "About.", table, {})])))
    rows = pd.concat(sheets[name] for name in ("regions", "regions (2)", "regions (3)"))
    assert rows["n"].tolist() == [0, 1, 2, 3, 4]
    cells = rows.drop(columns="n").astype(object).fillna("").to_numpy()
    assert ["".join(row) for row in cells] == table["genes"].tolist()
    assert "genes (3)" in pd.concat(sheets.values())["column"].tolist()


def test_the_background_is_the_genes_that_could_have_been_called(
    many_regions, inverted, regions, tmp_path
):
    def lists(result, **starts):
        places = pd.Series(starts) * 100_000
        genes = {"chrom": result.pair.chrom, "start": places, "end": places + 9}
        result = relocus.annotate(result, genes=pd.DataFrame(genes).reset_index(names="name"))
        paths = relocus.export(result, tmp_path, parts="genes", overwrite=True)
        return {path.stem: path.read_text().split() for path in paths}

    found = lists(many_regions, still=5, masked=25, moved=35, beyond=700)
    assert (found["moved"], found["background"]) == (["moved"], ["moved", "still"])
    assert found["regions"][::2] == ["region_1", "moved"]
    assert lists(inverted, still=5, inverted=240)["background"] == ["still"]
    with pytest.raises(relocus.InputError, match="add genes"):
        relocus.export(regions, tmp_path, parts="genes")
