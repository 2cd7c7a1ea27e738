import shutil
from pathlib import Path

import bioframe
import h5py
import pandas as pd
import pytest
from click.testing import CliRunner

import relocus
from relocus import InputError, cohort
from relocus.cli import main
from relocus.core.store.folders import FILES
from relocus.report.folders import write_fish, write_folder
from relocus.simulate.sample import sample_file


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    return pd.read_csv(path, sep="\t")


def visible(folder):
    return {path.name for path in Path(folder).glob("[!.]*")}


def test_a_plain_overlap_finds_the_loci_of_a_region_and_no_others(many_regions):
    write_folder(many_regions, Path("out"))
    loci = read("out/loci.tsv")
    intervals = read("out/region_intervals.tsv")
    assert len(intervals) > len(many_regions.table)
    pd.testing.assert_frame_equal(intervals, many_regions.intervals)
    found = bioframe.overlap(loci, intervals)
    assert found["region_"].fillna(0).tolist() == loci["region"].fillna(0).tolist()
    for table in read("out/regions.tsv"), many_regions.table:
        places = table[["chrom", "start", "end", "region"]]
        assert len(places.merge(intervals)) == len(places)
        longest = (intervals["end"] - intervals["start"]).groupby(intervals["region"]).max()
        assert (places["end"] - places["start"]).tolist() == longest.tolist()


def test_an_older_result_keeps_its_table_and_gains_the_intervals(earlier):
    write_folder(earlier, Path("out"))
    saved = relocus.load("out")
    pd.testing.assert_frame_equal(saved.table, earlier.table)
    spans = saved.intervals.groupby("region").agg({"start": "min", "end": "max"})
    assert saved.table[["start", "end"]].to_numpy().tolist() == spans.to_numpy().tolist()
    assert len(read("out/regions.tsv").merge(saved.intervals)) == len(saved.table)


def test_overwriting_clears_the_fish_and_exports_of_another_result(regions, fit):
    write_folder(regions, Path("out"))
    write_fish(fit, Path("out"))
    relocus.export(relocus.load("out"), "out", parts=["bed", "multimds"])
    Path("out/notes.txt").write_text("mine")
    before = visible("out")
    write_folder(
        relocus.annotate(regions, genes=sample_file("genes.bed")), Path("out"), overwrite=True
    )
    assert visible("out") == before
    write_folder(relocus.rotate(regions.pair, "random"), Path("out"), overwrite=True)
    assert visible("out") == {*FILES, "notes.txt"}


def test_an_export_clears_the_other_chromosomes_of_an_earlier_one(planted, pair):
    relocus.export(planted, "out", parts=["cif", "spacewalk"])
    relocus.export(pair, "out", parts="cif", overwrite=True)
    assert visible("out") == {"chrS_a.cif", "chrS_b.cif"}


def test_a_correction_clears_the_samples_of_an_earlier_one(write_sheet, simulated):
    for samples in 6, 4:
        sheet = write_sheet([{"chr1": each} for each in simulated.maps[:samples]])
        cohort.write_corrected(cohort.correct(sheet), "out", overwrite=True)
        assert len(list(Path("out").glob("*.cool"))) == samples


def test_an_export_never_replaces_the_structures_that_were_read(planted):
    files = relocus.export(planted, "out", parts="cif")
    made = relocus.rotate(relocus.from_structures(*files), "random")
    for result in made, relocus.load(relocus.save(made, "x.relocus")):
        with pytest.raises(InputError, match="is an input"):
            relocus.export(result, "out", parts="cif", overwrite=True)


def test_a_report_never_replaces_an_input(pair):
    genes = shutil.copy(sample_file("genes.bed"), "genes.html")
    with pytest.raises(InputError, match="is an input"):
        relocus.write_report(relocus.annotate(pair, genes=genes), genes)


def test_a_correction_never_replaces_the_coolers_that_a_map_links_to(write_sheet, simulated):
    sheet = pd.read_csv(write_sheet([{"chr1": each} for each in simulated.maps[:4]]))
    for sample in sheet["sample"]:
        with h5py.File(shutil.copy(f"{sample}.cool", f"{sample}_linked.cool"), "r+") as file:
            del file["pixels"]
            file["pixels"] = h5py.ExternalLink(f"{sample}.cool", "/pixels")
    corrected = cohort.correct(sheet.assign(path=sheet["sample"] + "_linked.cool"))
    with pytest.raises(InputError, match=r"s0\.cool is an input"):
        cohort.write_corrected(corrected, ".", overwrite=True)


def test_what_was_left_out_is_written_printed_and_reported(regions, tmp_path):
    genes = tmp_path / "genes.bed"
    genes.write_text(Path(sample_file("genes.bed")).read_text() + "chrQ\t1\t9\tlost\n")
    words = "annotate", relocus.save(regions, "x.relocus"), "--genes", genes, "-o", "out"
    printed = CliRunner().invoke(main, list(map(str, words))).output
    (row,) = read("out/left_out.tsv").to_dict("records")
    assert (row["source"], row["kind"], row["count"]) == (f"{genes} (genes)", "gene", 1)
    page, summary = (
        Path("out", name).read_text("utf-8") for name in ("report.html", "summary.txt")
    )
    for text in printed, page, summary:
        assert text.count("Left out of genes.bed (genes): 1 gene") == 1
    assert str(tmp_path) not in page


def test_a_cohort_writes_what_it_left_out(sample_sheet, tmp_path):
    sheet = read(sample_sheet)
    sheet["path"] = [Path(sample_sheet).parent / name for name in sheet["path"]]
    sheet.loc[0, "sample"] = "#failed"
    sheet.to_csv(path := tmp_path / "samples.tsv", sep="\t", index=False)
    corrected = cohort.correct(path, "chrS:0-4Mb")
    cohort.write_corrected(corrected, "out")
    found = cohort.qtl(path, Path(sample_sheet).with_name("genotypes.vcf"), "chrS:0-4Mb")
    page = cohort.write_associations(found, "out").read_text("utf-8")
    assert read("out/corrected_left_out.tsv")[["kind", "count"]].to_numpy().tolist() == [
        ["sample", 1]
    ]
    counts = read("out/qtl_left_out.tsv").groupby("kind")["count"].sum()
    assert (counts["sample"], counts.get("pixel", 0)) == (1, found.left_out["sparse"])
    assert counts["variant"] == found.genotypes.read - len(found.genotypes.sites)
    assert "Left out of samples.tsv: 1 sample" in page
