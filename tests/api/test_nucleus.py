import numpy as np
import pandas as pd
import pytest
from genomes import write_genome, write_sheet
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.base.progress import silent
from relocus.core.model.bins import Bins
from relocus.core.pipeline.nucleus_inputs import read_nucleus
from relocus.core.read.samples import read_samples
from relocus.core.settings import Positioning
from relocus.simulate.chromosomes import sequence
from relocus.simulate.nucleus import INWARD, OUTWARD

TABLES = "structures loci regions boxes territories chromosomes chromosome_pairs hubs checks"


def test_the_planted_moves_are_the_only_regions(nucleus, planted_nucleus):
    regions = nucleus.regions.set_index("direction")
    assert len(regions) == 2
    for way, planted in ("inward", INWARD), ("outward", OUTWARD):
        region = regions.loc[way]
        assert (region["chrom"], region["start"], region["end"]) == tuple(vars(planted).values())
        assert abs(region["effect"]) == pytest.approx(0.5, abs=0.06)
    assert "toward the lamina" in regions.loc["outward", "description"]
    assert (nucleus.chromosomes["direction"] == "").all()
    assert nucleus.loci["effect"].to_numpy() == pytest.approx(np.diff(nucleus.radial, axis=0)[0])
    boxed = nucleus.loci.dropna(subset="box")
    assert (boxed["box"] == boxed["region"]).all()
    assert len(nucleus.boxes) == 2


def test_the_loci_fill_a_unit_ball_in_territories_at_their_true_radii(nucleus, planted_nucleus):
    assert np.corrcoef(nucleus.radial.ravel(), planted_nucleus.radial.ravel())[0, 1] > 0.95
    radii = np.linalg.norm(nucleus.fits, axis=-1)
    assert radii.max() <= 1
    assert np.abs(radii - nucleus.radial).mean() < 0.02
    assert np.mean(radii**3 < 0.5) == pytest.approx(0.5, abs=0.05)
    points, chromosomes = nucleus.coordinates[0], nucleus.bins.region_ids
    nearest = KDTree(points).query(points, 2)[1][:, 1]
    assert np.mean(chromosomes[nearest] == chromosomes) > 0.9
    assert nucleus.structures["place_spread"].median() > 0.2


def test_the_findings_say_what_is_not_determined(nucleus):
    said = " ".join(nucleus.findings())
    assert "one of many arrangements" in said
    assert "this spread is not its error" in said
    assert "Homologues are not told apart" in said
    assert "the trans eigenvector alone scores" in said


def test_another_seed_changes_the_arrangement_and_no_call(nucleus, planted_nucleus):
    other = relocus.nucleus(planted_nucleus.maps(), fits=2, seed=1)
    assert np.abs(other.coordinates - nucleus.coordinates).mean() > 0.05
    assert other.radial == pytest.approx(nucleus.radial)
    assert other.loci["q"].to_numpy() == pytest.approx(nucleus.loci["q"].to_numpy())


def test_a_saved_nucleus_opens_whole(nucleus, planted_nucleus, tmp_path):
    opened = relocus.load(relocus.save(nucleus, tmp_path / "n.relocus"))
    assert opened.findings() == nucleus.findings()
    for name in TABLES.split():
        pd.testing.assert_frame_equal(getattr(opened, name), getattr(nucleus, name))
    reads = planted_nucleus.maps()[nucleus.conditions[1]][0]
    assert np.array_equal(opened.contact_map(1), reads - np.diag(np.diag(reads)))
    assert opened.contact_map(0, over_expected=True).mean() == pytest.approx(1, abs=0.02)


def test_a_diploid_model_is_checked_by_the_mean_radius_of_its_homologues(nucleus, tmp_path):
    table = nucleus.bins.table
    directions = nucleus.coordinates[0] / np.linalg.norm(nucleus.coordinates[0], axis=1)[:, None]
    wobble = np.random.default_rng(0).uniform(0, 0.2, len(table))
    lines = [
        f"{chrom}({copy})\t{start + 500_000}\t{x:.4f}\t{y:.4f}\t{z:.4f}\n"
        for copy, sign in (("pat", 1), ("mat", -1))
        for chrom, start, (x, y, z) in zip(
            table["chrom"],
            table["start"] + 1_000_000,
            50 + sign * directions * (1 + nucleus.radial[0] + sign * wobble)[:, np.newaxis],
            strict=True,
        )
    ]
    (model := tmp_path / "cell.3dg").write_text("".join(lines))
    checks = relocus.check_nucleus(nucleus, model).checks.set_index(["track", "of"])
    row = checks.loc["cell", nucleus.conditions[0]]
    assert row["radial"] > 0.999 > row["eigenvector"] > 0.5
    assert 0 < row["gain_low"] < row["gain"] < row["gain_high"]
    assert "truth" in checks.index


def test_clustered_centromeres_give_no_claim_about_a_lamina(planted_nucleus):
    bins = planted_nucleus.bins
    middles = np.array([(chain.start + chain.stop) // 2 for chain in bins.chains])
    loci = np.arange(len(bins))
    arm = np.abs(loci - middles[bins.region_ids])
    # Loci meet those that lie as far from their own centromere, as in yeast.
    height = np.sqrt(arm)
    rates = 0.02 + np.exp(-np.square(np.subtract.outer(height, height)))
    is_cis = np.equal.outer(bins.region_ids, bins.region_ids)
    rates *= 1 + 30 * is_cis / (1 + np.abs(np.subtract.outer(loci, loci))) ** 1.5
    rng = np.random.default_rng(0)
    maps = {name: (sequence(rates, 3e6, rng), bins.table) for name in "AB"}
    result = relocus.nucleus(maps, fits=2, min_coverage=0)
    assert not result.has_lamina
    assert "lamina" not in " ".join(result.findings())
    points = result.coordinates[0]
    assert pdist(points[middles]).mean() < 0.6 * pdist(points).mean()
    assert result.regions.empty


def test_one_condition_at_mixed_resolutions_names_what_is_left_out(planted_nucleus, tmp_path):
    (fine, bins), (other, _) = planted_nucleus.maps().values()
    firsts = np.flatnonzero(bins["start"] % 4_000_000 == 0)
    upper = np.add.reduceat(np.add.reduceat(np.triu(other), firsts, axis=1), firsts)
    coarse = bins.iloc[firsts].assign(end=lambda table: table["start"] + 4_000_000)
    organelle = pd.DataFrame({"chrom": ["chrM"], "start": 0, "end": 16_000})
    paths = [
        write_genome(tmp_path / "a.cool", np.pad(fine, (1, 0)), pd.concat([organelle, bins])),
        write_genome(tmp_path / "b.cool", upper, coarse),
    ]
    result = relocus.nucleus({"WT": paths}, fits=2, exclude=bins[bins["chrom"] == "chrS10"])
    assert result.resolution == 4_000_000
    assert result.has_lamina
    assert list(result.left_out["examples"]) == ["chrM", "chrS10"]
    assert result.loci.empty
    assert result.regions.empty
    assert len(result.territories) == 9
    assert set(paths) <= set(result.inputs)
    assert "9 chromosomes" in result._repr_html_()


def test_too_few_trans_contacts_are_refused_with_their_count(planted_nucleus, maps):
    reads, bins = planted_nucleus.maps(depth=2e4)["Simulated A"]
    count = reads[np.less.outer(*[planted_nucleus.bins.region_ids] * 2)].sum()
    with pytest.raises(InputError, match=f"has {count:,} trans contacts"):
        relocus.nucleus({"A": (reads, bins)})
    with pytest.raises(InputError, match="0 trans contacts"):
        relocus.nucleus({"A": maps[0]})


def test_a_shallow_map_gets_the_finest_resolution_that_it_supports():
    table = Bins.joined(
        [Bins.tiling(Interval(f"chrS{k}", 0, 520_000), 1000) for k in range(1, 6)]
    ).table
    # This has 1,660 trans contacts in a bin of 4 kb, and enough in one of 5 kb.
    reads = np.triu(np.random.default_rng(0).poisson(0.2, (len(table), len(table))))
    design, sources = read_samples({"A": (reads + np.triu(reads, 1).T, table)})
    contacts, _ = read_nucleus(design, sources, None, Positioning(artefacts=False), None, silent)
    assert contacts.bins.resolution == 5000


def test_what_cannot_be_tested_is_refused_with_its_cause(nucleus, planted_nucleus, tmp_path):
    (path := tmp_path / "cells.scool").touch()
    sheet = pd.DataFrame({"sample": [f"s{k}" for k in range(60)], "condition": [*"AB"] * 30})
    with pytest.raises(InputError, match="Pool them"):
        relocus.nucleus(sheet.assign(path=f"{path}::/cells/" + sheet["sample"]))
    sheet = pd.read_csv(write_sheet(tmp_path, planted_nucleus.maps()), sep="\t")
    paths = [str(tmp_path / each) for each in sheet["path"]]
    with pytest.raises(InputError, match="Simulated A and Simulated B share no batch"):
        relocus.nucleus(sheet.assign(path=paths, batch=["x", "y"]))
    with pytest.raises(InputError, match="Name each map's condition"):
        relocus.nucleus(paths)
    with pytest.raises(InputError, match="A Nucleus was given where a file's path"):
        relocus.from_structures(nucleus, nucleus)
    with pytest.raises(InputError, match="no whole nucleus"):
        relocus.find_peaks(nucleus)
    with pytest.raises(InputError, match="flat does not vary"):
        relocus.check_nucleus(nucleus, {"flat": nucleus.bins.table.assign(value=1.0)})


def test_real_nuclei_follow_the_lamina_and_two_enzymes_agree(shared):
    folder = shared / "data"
    names = "IMR90_2Mb", "IMR90_Dixon_HindIII_1Mb", "GM12878_2Mb_patched"
    result = relocus.nucleus(
        {name: folder / f"hic/genome/{name}.cool" for name in names},
        check=f"{folder}/position/tracks_2Mb_hg19.tsv.gz::HFF_DamID",
        fits=2,
    )
    assert result.checks["radial"][0] > 0.85
    radial = result.territories.pivot(index="chrom", columns="condition", values="radial")
    inner, outer = radial.loc[["chr17", "chr19", "chr22"]], radial.loc[["chr4", "chr13", "chr18"]]
    assert (inner.max() < outer.min()).all()
    enzymes, cell_lines = result.loci.groupby("contrast", sort=False)["region"].count()
    assert enzymes < cell_lines / 10
