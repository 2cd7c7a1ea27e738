import os
import shutil
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import relocus
from relocus import InputError
from relocus.simulate.sample import sample_folder

FIXTURES = Path(__file__).parents[2] / "fixtures"


def assert_same(first, second):
    if is_dataclass(first):
        assert type(first) is type(second)
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, tuple):
        assert isinstance(second, tuple)
        for one, other in zip(first, second, strict=True):
            assert_same(one, other)
    elif isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    else:
        np.testing.assert_array_equal(first, second, strict=isinstance(first, np.ndarray))


def test_every_kind_of_result_comes_back_whole(pair, regions, annotated, fit, tmp_path):
    elsewhere = replace(pair, origin=None, labels=("=1+1 é", "<b>/x</b>"))
    empty = relocus.find_regions(pair, min_effect=2, resamples=20, rotations=0)
    published = relocus.find_regions(pair, preset="published", resamples=50)
    for result in pair, regions, elsewhere, empty, published, annotated, fit:
        assert_same(relocus.load(relocus.save(result, tmp_path / "new é" / "x.relocus")), result)


def test_a_reopened_pair_can_be_searched_without_its_maps(maps, regions, tmp_path):
    copies = [shutil.copy(path, tmp_path) for path in maps]
    path = relocus.save(relocus.reconstruct(*copies), tmp_path / "x.relocus")
    for copy in copies:
        Path(copy).unlink()
    pd.testing.assert_frame_equal(relocus.find_regions(relocus.load(path)).table, regions.table)


def test_results_of_format_version_1_still_open():
    fit = relocus.load(FIXTURES / "version_1.relocus")
    regions = fit.result
    numbers = dict.fromkeys(("region", "box", "peak"), "Int64")
    expected = pd.read_csv(FIXTURES / "version_1_loci.tsv", sep="\t", dtype=numbers)
    pd.testing.assert_frame_equal(regions.loci[expected.columns], expected, atol=1e-6)
    assert "SIM35" in ",".join(regions.sites["genes"])
    assert regions.mark_tests["q"].min() < 0.05
    assert fit.agreement.traces.shape == (30, 14, 3)
    assert len(regions.pair.origin.similarity_curve) == 8


def test_a_saved_result_of_each_kind_still_opens():
    pair, regions, fit, elsewhere, seen = (
        relocus.load(FIXTURES / f"version_1_{kind}.relocus")
        for kind in ("pair", "regions", "fish", "structures", "look")
    )
    assert pair.relocalization.sum() == pytest.approx(4.788459)
    assert "chrS:6000000-7200000" in set(relocus.find_regions(pair, rotations=0).table["intervals"])
    assert "SIM35" in ",".join(regions.sites["genes"])
    assert regions.mark_tests["q"].min() < 0.05
    assert fit.table["dissimilarity"]["a"] == pytest.approx(0.296453, abs=1e-6)
    assert (elsewhere.pair.imported.dropped, len(elsewhere.table)) == (1, 2)
    look = seen.pair.look
    assert (look.colour, look.side_by_side, look.selection.site) == (
        "position",
        True,
        ("region", 1),
    )


def test_results_of_format_version_2_still_open():
    regions = relocus.load(FIXTURES / "version_2.relocus")
    assert regions.pair.relocalization.sum() == pytest.approx(11.987531)
    assert regions.pair.origin.contacts.a[0].rows.shape == (120, 40)
    again = relocus.find_regions(regions, resamples=100, rotations=0)
    assert again.table["intervals"][0].startswith("chrS:6000000-")
    assert again.failed == regions.failed == ("chrT",)


def test_a_version_1_result_gets_the_blocks_under_which_it_was_fitted(pair, tmp_path):
    long = replace(pair.origin.checks, n_bins=5000)
    for changes, blocks in ({}, 2600), ({"checks": long}, 6500), ({"preset": "published"}, 6500):
        old = replace(pair, origin=replace(pair.origin, **changes))
        with h5py.File(path := relocus.save(old, tmp_path / "x.relocus"), "r+") as file:
            file.attrs["version"] = 1
            del file["result/origin/settings/blocks"]
        assert relocus.load(path).origin.settings.blocks == blocks


def test_the_shipped_result_is_the_samples(regions):
    shipped = relocus.load(sample_folder() / "simulated.relocus")
    assert set(shipped.table["intervals"]) == set(regions.table["intervals"])
    assert (
        shipped.pair.origin.contacts.b[0].fingerprint
        == regions.pair.origin.contacts.b[0].fingerprint
    )


def test_newer_damaged_and_foreign_files_are_refused(pair, maps, tmp_path):
    path = relocus.save(pair, tmp_path / "x.relocus")
    whole = path.read_bytes()
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 99
        middle = file["result/coordinates"].id.get_chunk_info(0).byte_offset + 100
    with pytest.raises(InputError, match="newer Relocus"):
        relocus.load(path)
    for damaged in (
        whole[: len(whole) // 2],
        whole[:middle] + b"12345678" + whole[middle + 8 :],
        b"",
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            relocus.load(path)
    with pytest.raises(InputError, match="not a Relocus result"):
        relocus.load(maps[0])


def test_a_failed_save_leaves_the_earlier_result(pair, regions, tmp_path, monkeypatch):
    path = relocus.save(pair, tmp_path / "x.relocus")

    def disk_full(descriptor):
        raise OSError(28, "full")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match="No space left"):
        relocus.save(regions, path)
    assert_same(relocus.load(path), pair)
    assert list(tmp_path.iterdir()) == [path]


def test_a_map_cannot_be_saved_over(pair, tmp_path):
    with pytest.raises(InputError, match=r"must end in \.relocus"):
        relocus.save(pair, tmp_path / "input.cool")
