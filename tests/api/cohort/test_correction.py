import tracemalloc
from dataclasses import replace

import cooler
import numpy as np
import pandas as pd
import pytest

from relocus import InputError
from relocus.cohort import correct, read_cohort
from relocus.core.model import bands
from relocus.core.model.cohort import TALLIES
from relocus.core.pipeline import cohort_counts as counts
from relocus.core.read import maps as map_files
from relocus.simulate.cohort import Effects, make_design, simulate_cohort


def everything(corrected, part=0):
    return np.array([corrected.parts[part].sample(k) for k in range(len(corrected.sheet))])


def same(first, second):
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_the_published_preset_matches_the_package_on_the_chromosome(shared, real_sheet):
    part = correct(real_sheet, preset="published").parts[0]
    for name, theirs in np.load(shared / "reference/bnbc/chromosome_bnbc.npz").items():
        same(part.band(int(name[1:])), np.where(theirs == 0, np.nan, theirs))


@pytest.mark.parametrize(("name", "smoother"), [("rounded", "box"), ("unsmoothed", "none")])
def test_the_published_preset_matches_the_package_on_the_window(shared, real_sheet, name, smoother):
    part = correct(real_sheet, "22:41.6-49.6Mb", preset="published", smoother=smoother).parts[0]
    theirs = np.load(shared / "reference/bnbc/window_bnbc.npz")[f"from_{name}"]
    ours = [part.matrix(k)[np.triu_indices(200)] for k in range(14)]
    np.testing.assert_allclose(ours, np.where(theirs == 0, np.nan, theirs), atol=1e-4)


def test_hicrep_chooses_the_papers_width_on_its_cohort(real_sheet):
    assert correct(real_sheet, width="auto", bands=125).settings.width == 5


def test_shallow_maps_get_a_wider_smoother_than_deep_ones():
    cohorts = (simulate_cohort(bins=60, depth=depth).cohort for depth in (5e3, 5e6))
    shallow, deep = (correct(cohort, width="auto") for cohort in cohorts)
    assert shallow.settings.smoother == "box"
    assert shallow.settings.reach > deep.settings.reach
    assert np.diff(shallow.width_curve)[-1] < 0.01 <= np.diff(shallow.width_curve)[:-1].min()


def test_batch_effects_go_and_the_condition_stays_only_if_protected():
    effects = Effects(condition_move=0, batch_move=0, qtls=0, batch_cells=0.4, condition_cells=30)
    simulated = simulate_cohort(make_design(((5, 1), (1, 5))), effects, bins=60, depth=2e6)
    design = np.c_[np.ones(24), simulated.cohort.sheet.model_matrix(["batch", "condition"])]
    i, j = simulated.cells[["start1", "start2"]].to_numpy().T // 100_000

    def fitted(**options):
        done = correct(simulated.cohort, **options)
        batch = (np.linalg.pinv(design) @ everything(done))[1]
        condition = (np.linalg.pinv(design[:, ::2]) @ everything(done))[1]
        planted = done.parts[0].dense(condition)[i, j] * np.log(2) / simulated.cells["effect"]
        return np.nanstd(batch), np.nanmedian(planted)

    raw, _ = fitted(combat=False)
    left, kept = fitted()
    assert left < raw / 5
    assert 0.8 < kept < 1.1
    assert fitted(protect_condition=False)[1] < 0.85 * kept


def test_with_every_step_off_the_values_are_counts_per_million(simulated):
    off = {"quantile": False, "combat": False, "min_reads": 0, "min_coverage": 0}
    done = correct(simulated.cohort, log="none", **off)
    reads = simulated.maps[3]
    assert np.allclose(done.parts[0].matrix(3), 1e6 * reads / np.triu(reads, 1).sum())
    assert done.scale == "linear"


@pytest.mark.parametrize("log", ["usual", "sparse", "package", "none"])
def test_values_turn_back_into_shares_of_the_reads(simulated, log):
    done = correct(simulated.cohort, log=log, quantile=False, combat=False, min_coverage=0)
    raw = simulated.cohort.parts[0]
    assert np.allclose(done.contacts(0)(2) * raw.library_sizes[2], raw.bands.sample(2), atol=2e-3)


@pytest.mark.parametrize("preset", ["default", "published"])
def test_every_cell_is_counted_and_none_is_set_to_zero(simulated, write_sheet, preset):
    holed = np.array(simulated.maps[::3])
    holed[:, 20:35] = holed[:, :, 20:35] = holed[:, 3, 9] = holed[:, 9, 3] = 0
    done = correct(write_sheet([{"chr1": each} for each in holed]), preset=preset)
    values = everything(done)
    total = done.tally[[*TALLIES]].sum()
    assert not (values == 0).any()
    assert np.array_equal(np.isnan(values).any(axis=0), np.isnan(values).all(axis=0))
    assert total.sum() == values.shape[1] == 60 * 61 / 2
    assert total[["dropped", "empty", "masked"]].sum() == np.isnan(values[0]).sum()
    assert total["masked"] > 0
    assert (total["uncorrected"] > 0) == ("NOT corrected" in " ".join(done.findings()))
    if preset == "default":
        assert not total["uncorrected"]
        assert not done.parts[0].kept[20:35].any()
        assert np.isnan(done.parts[0].matrix(0)[3, 9])


def test_the_decay_that_is_removed_is_reported():
    design = make_design(((3, 0), (3, 0)), 1)
    simulated = simulate_cohort(design, Effects(batch_decay=0.3, batch_move=0), bins=60)
    sheet = simulated.cohort.sheet.assign(condition=design["batch"], batch="one")
    done = correct(replace(simulated.cohort, sheet=sheet), top=0)
    spread = done.decay.groupby("separation")[["before", "after"]].std().mean()
    assert spread["after"] < 1e-6 < 0.1 < spread["before"]
    assert not done.removed_batches
    assert "removed too, even if it is biological" in done.findings()[-1]


def test_the_order_of_the_samples_and_the_size_of_the_pieces_change_nothing(
    sample_sheet, monkeypatch
):
    table = read_cohort(sample_sheet, bands=1).sheet.table[::3]
    usual = everything(correct(table, smoother="gaussian", width=2))
    monkeypatch.setattr(bands, "_IN_MEMORY", 0)
    monkeypatch.setattr(bands, "_BLOCK", 2000)
    monkeypatch.setattr("relocus.core.read.cooler_map.PIXELS_AT_ONCE", 999)
    same(everything(correct(table[::-1], smoother="gaussian", width=2))[::-1], usual)
    first = everything(correct(table, smoother="gaussian", width=2, bands=7))
    same(first, usual[:, : bands.band_offsets(100, 8)[-1]])


def test_a_hic_file_gives_the_same_bands_in_pieces(maps, request, monkeypatch):
    monkeypatch.setattr(map_files, "PIXELS_AT_ONCE", 5000)
    paths = maps[1], str(request.config.rootpath / "tests/fixtures/simulated_b.hic")
    both = pd.DataFrame({"sample": ["cool", "hic"], "path": paths, "batch": "x"})
    with pytest.raises(InputError, match="cool and hic hold the same reads in chrS:2000000"):
        read_cohort(both, "chrS:2-30Mb", "200kb")


def test_a_banded_job_holds_no_dense_matrix(tmp_path, rng):
    n = 20_000
    rows = []
    bins = cooler.binnify(pd.Series({"chr1": n * 5000}), 5000)
    first, apart = np.divmod(np.arange(4 * (n - 4)), 4)
    for k in range(4):
        pixels = {"bin1_id": first, "bin2_id": first + apart, "count": rng.poisson(9, len(first))}
        cooler.create_cooler(path := str(tmp_path / f"{k}.cool"), bins, [pixels], ordered=True)
        rows.append({"sample": k, "path": path, "batch": k % 2})
    tracemalloc.start()
    correct(pd.DataFrame(rows), bands=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 2  # half of a dense matrix of single bytes
    with pytest.raises(InputError, match=f"limit is {counts.MAX_PIXELS:,}, or 2,500 bands"):
        correct(pd.DataFrame(rows))


def test_chromosomes_and_arms_are_corrected_by_themselves(simulated, write_sheet, tmp_path):
    gapped = np.array(simulated.maps[::4])
    empty = np.zeros((20, 20), int)
    gapped[:, 24:36] = gapped[:, :, 24:36] = 0
    maps = zip(gapped, simulated.maps[1::4], strict=True)
    sheet = write_sheet([{"chr1": one, "chr2": two, "chr3": empty} for one, two in maps])
    arms = correct(sheet, arms=True)
    regions = ["chr1:0-3000000", "chr1:3000000-6000000", "chr2:0-6000000"]
    assert [str(part.region) for part in arms.parts] == regions
    assert "Skipped: s0 has no contacts in chr3" in arms.findings()[-1]
    (bed := tmp_path / "arms.bed").write_text("1\t2950000\t6000000\n1\t0\t2950000\n")
    same(everything(correct(sheet, bed), 1), everything(arms, 1))
    assert np.flatnonzero(
        ~correct(
            sheet,
            "chr2",
            min_coverage=0,
            exclude=pd.DataFrame({"chrom": ["2"], "start": [150_000], "end": [300_000]}),
        )
        .parts[0]
        .kept
    ).tolist() == [1, 2]
    with pytest.raises(InputError, match="no contacts in chr3"):
        correct(sheet, ["chr2", "chr3"])


def test_ice_oe_gives_every_sample_the_mean_decay_and_removes_coverage(simulated):
    done = correct(simulated.cohort, method="ice-oe", log="none", min_coverage=0, min_reads=0)
    raw = simulated.cohort.parts[0]
    means = np.array([done.parts[0].band(d).sum(axis=0) for d in range(1, 30)])
    assert np.allclose(means, means[:, :1], rtol=1e-4)
    reads = np.array([raw.bands.band(d).sum() for d in range(1, 30)])
    assert np.allclose(means[:, 0], 1e6 * reads / raw.library_sizes.sum(), rtol=0.25)
    matrix = done.parts[0].matrix(0)
    rows = matrix.sum(axis=1) - matrix.diagonal()
    assert np.log(rows).std() < np.log(raw.coverage[0]).std() / 5


def test_ice_drops_the_bins_that_it_cannot_balance(simulated, write_sheet):
    maps = np.array(simulated.maps[::4])
    maps[1, 7] = maps[1, :, 7] = 0
    maps[1, 7, 8] = 1
    done = correct(write_sheet([{"1": each} for each in maps]), method="ice-oe", preset="published")
    assert np.flatnonzero(~done.parts[0].kept).tolist() == [7]


def test_hicnorm_removes_the_bias_that_its_features_explain(write_sheet, rng):
    features = pd.DataFrame({"chrom": "1", "start": np.arange(40) * 100_000})
    features["end"] = features["start"] + 100_000
    features[["length", "gc", "mappability"]] = rng.uniform(0.4, 1, (40, 3))
    factor = features.eval("length * mappability / gc").to_numpy()
    maps = [{"chr1": rng.poisson(5000 * np.outer(factor, factor))} for _ in range(2)]
    done = correct(
        sheet := write_sheet(maps), method="hicnorm", features=features[1:], min_coverage=0
    )
    assert done.parts[0].kept.tolist() == [False] + [True] * 39
    assert np.nanstd(everything(done)) < 0.1
    with pytest.raises(InputError, match="takes a table of bin features"):
        correct(sheet, method="hicnorm")
    with pytest.raises(InputError, match="one row for each bin"):
        correct(sheet, resolution="200kb", method="hicnorm", features=features)


def test_balanced_maps_and_settings_that_cannot_be_met_are_refused(
    simulated, write_sheet, sample_sheet
):
    with pytest.raises(InputError, match="s0 holds balanced values"):
        correct(write_sheet([{"chr1": each / each.sum()} for each in simulated.maps[:4]]))
    with pytest.raises(InputError, match="width needs a smoother"):
        correct(sample_sheet, width=2)
    with pytest.raises(InputError, match="more than the 12 bands that were read"):
        correct(read_cohort(sample_sheet, bands=12), bands=10, smoother="box")


def test_a_map_that_was_balanced_to_the_scale_of_counts_is_named(simulated, write_sheet):
    maps = list(simulated.maps[::4])
    weights = np.linspace(0.8, 1.2, len(simulated.maps[0]))
    maps[2] = maps[2] * np.outer(weights, weights)
    findings = correct(write_sheet([{"chr1": each} for each in maps])).findings()
    assert findings[-1].startswith("The values of s2 are not whole numbers")


def test_a_region_too_short_to_correct_asks_for_a_longer_one(sample_sheet):
    with pytest.raises(InputError, match="Use a longer region"):
        correct(sample_sheet, "chrS:1-1.8Mb")
