import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from relocus.cli import main
from relocus.cohort import diff, qtl, simulate_cohort, write_associations
from relocus.report import cohort_tests
from relocus.simulate.cohort import Effects, make_design


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    made = simulate_cohort(make_design(((2, 2), (1, 2)), 1), Effects(qtls=0), bins=40, depth=1e6)
    return made.write(tmp_path_factory.mktemp("cohort"))


def run(*words):
    return CliRunner().invoke(main, ["cohort", *map(str, words)], catch_exceptions=False)


def test_diff_writes_what_the_console_finds(sheet, tmp_path, monkeypatch):
    monkeypatch.setattr(cohort_tests, "_ROWS_AT_ONCE", 100)
    words = "diff", sheet, "-o", tmp_path, "--bands", 12, "--contrast", "B", "A", "--adjust", "bh"
    said = run(*words)
    found = diff(sheet, bands=12, contrast="BA", adjust="bh")
    assert said.exit_code == 0
    assert found.findings()[0] in said.output
    calls = pd.read_csv(tmp_path / "diff.bedpe", sep="\t")
    assert len(calls) == len(found.hits) > 0
    assert list(calls)[:10] == [
        *("#chrom1", "start1", "end1", "chrom2", "start2", "end2"),
        *("name", "score", "strand1", "strand2"),
    ]
    np.testing.assert_allclose(calls["score"], -np.log10(found.hits["q"]), atol=0.01)
    tests = pd.read_csv(tmp_path / "diff_tests.tsv.gz", sep="\t")
    pd.testing.assert_frame_equal(tests, found.table(), check_dtype=False, rtol=1e-6, atol=0)
    assert json.loads((tmp_path / "diff.json").read_text())["testing"]["bands"] == 12
    page = (tmp_path / "diff.html").read_text("utf-8")
    assert page.count("<svg") == 3 + bool(found.suspects())
    assert "adjusted by the method of Benjamini and Hochberg" in page
    assert "doi:10.1101/214361" in page
    assert (tmp_path / "diff_copy_changes.tsv").read_text().startswith("kind\tchrom\tstart")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "already holds" in run(*words).output
    assert run(*words, "--overwrite").exit_code == 0
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize("preset", ["default", "published"])
def test_qtl_from_a_vcf(sheet, tmp_path, preset):
    vcf = sheet.with_name("genotypes.vcf")
    said = run("qtl", sheet, "--genotypes", vcf, "-o", tmp_path, "--preset", preset, "--pcs", 1)
    assert ("ComBat ran before the test" in said.output) == (preset == "published")
    tests = pd.read_csv(tmp_path / "qtl_tests.tsv.gz", sep="\t")
    np.testing.assert_allclose(tests["p"], qtl(sheet, vcf, preset=preset, pcs=1).tests["p"])
    if preset == "default":  # none is planted
        assert "0 contacts with a QTL" in said.output
        assert (tmp_path / "qtl.bedpe").read_text().count("\n") == 1


def test_a_refusal_writes_nothing(sheet, tmp_path):
    said = run("diff", sheet, "-o", tmp_path / "out", "--covariate", "individual")
    assert said.exit_code == 1
    assert "confounded" in said.output
    assert not (tmp_path / "out").exists()


def test_names_stay_text(planted, tmp_path):
    table = planted.variants
    found = qtl(planted.cohort, table.assign(variant='=<b>"../\t%s' + table["variant"]))
    page = write_associations(found, tmp_path).read_text("utf-8")
    assert "=&lt;b&gt;" in page
    assert "=<b>" not in page
    for file, column in ("qtl.bedpe", "name"), ("qtl_tests.tsv.gz", "variant"):
        names = pd.read_csv(tmp_path / file, sep="\t")[column]
        assert len(names) > 0
        assert names.str.fullmatch(r"""'=<b>"\.\./ %svar\d+""").all()
