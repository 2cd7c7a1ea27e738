import gemmi
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from genomes import write_sheet

import relocus
from relocus.cli import main
from relocus.core.store.folders import NUCLEUS_FILES
from relocus.report.nucleus.sheets import supplement_sheets
from relocus.simulate.nucleus import INWARD

NAMES = "=WT <b>", "$KO_{1}$/x"


@pytest.fixture(scope="module")
def sheet(planted_nucleus, tmp_path_factory):
    maps = dict(zip(NAMES, planted_nucleus.maps().values(), strict=True))
    return write_sheet(tmp_path_factory.mktemp("nuclei"), maps)


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_the_command_writes_what_the_function_gives(sheet, nucleus, tmp_path):
    words = "nucleus", sheet, "-o", tmp_path, "--fits", 2, "--contrast", *NAMES
    assert "1 region moved inward and 1 outward" in run(*words).output
    assert set(NUCLEUS_FILES) <= {path.name for path in tmp_path.iterdir()}
    loci = pd.read_csv(tmp_path / "loci.tsv", sep="\t")
    assert loci["q"].to_numpy() == pytest.approx(nucleus.loci["q"].to_numpy(), rel=0.01, abs=1e-6)
    structures = pd.read_csv(tmp_path / "structures.tsv", sep="\t")
    assert list(structures)[:8] == ["condition", "chrom", "start", "end", "x", "y", "z", "radial"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "=WT &lt;b&gt;" in page
    assert NAMES[0] not in page
    assert page.count("<svg") == 3
    assert "already holds" in run(*words).output
    assert "holds a whole nucleus" in run("peaks", tmp_path, "-o", tmp_path / "x").output


def test_an_export_has_the_structures_the_tables_and_the_figures(nucleus, tmp_path):
    relocus.save(nucleus, tmp_path / "result.relocus")
    out = tmp_path / "x"
    assert run("export", tmp_path, "-o", out).exit_code == 0
    (model,) = gemmi.read_structure(str(out / "nucleus_2_Simulated_B.cif"))
    assert [chain.name for chain in model] == [f"S{k}" for k in range(1, 11)]
    radial = [residue[0].b_iso for chain in model for residue in chain]
    assert radial == pytest.approx(nucleus.radial[1], abs=0.006)
    (bed,) = out.glob("*.bed")
    assert bed.read_text().split("\t")[:3] == list(map(str, vars(INWARD).values()))
    assert (out / "supplement.xlsx").exists()
    assert len(list(out.glob("figures/*.svg"))) == 4
    for sheet in supplement_sheets(nucleus):
        assert set(sheet.table) <= set(sheet.legend)


def test_a_study_and_a_comparison_add_the_radial_change(sheet, nucleus, maps, tmp_path):
    paths = sorted(sheet.parent.glob("*.cool"))
    found = relocus.compare(*paths, INWARD.chrom, radial=True, starts=4, resamples=20)
    region = relocus.load(relocus.save(found, tmp_path / "x.relocus")).table.iloc[0]
    assert (region["start"], region["end"]) == (INWARD.start, INWARD.end)
    assert "seen at 2 Mb, it went away from the lamina" in region["description"]
    planted = nucleus.regions.set_index("direction").loc["inward"]
    columns = [f"radial_change{end}" for end in ("", "_low", "_high")]
    due = planted[["effect", "effect_low", "effect_high"]].to_numpy(float)
    assert region[columns].to_numpy(float) == pytest.approx(due, abs=0.01)

    options = {"contrasts": [NAMES[::-1]], "starts": 4, "resamples": 20}
    back = relocus.study(sheet, INWARD.chrom, radial=True, **options).table.iloc[0]
    assert np.isclose(back["radial_change"], -region["radial_change"], atol=0.01)
    with pytest.raises(relocus.InputError, match="0 trans contacts"):
        relocus.compare(*maps, radial=True)
