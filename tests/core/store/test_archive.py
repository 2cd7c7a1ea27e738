import json
import os
import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from altered import with_structures, without_maps

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.analysis import Analysis, Frame
from relocus.core.model.bins import Bins
from relocus.core.model.contacts import Contacts
from relocus.core.model.design import Design
from relocus.core.model.structures import Imported, Structures
from relocus.core.normalize.square_maps import library_of
from relocus.core.store.archive import read_archive, write_archive
from relocus.core.store.schema import Saved
from relocus.simulate.chromosomes import sequence
from relocus.simulate.sample import sample_folder

FIXTURES = Path(__file__).parents[2] / "fixtures"


def assert_same(first, second):
    if is_dataclass(first):
        assert type(first) is type(second)
        for name in (field.name for field in fields(first) if field.compare):
            assert_same(getattr(first, name), getattr(second, name))
    elif isinstance(first, tuple):
        assert isinstance(second, tuple)
        for one, other in zip(first, second, strict=True):
            assert_same(one, other)
    elif isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    else:
        np.testing.assert_array_equal(first, second, strict=isinstance(first, np.ndarray))


def test_every_kind_of_result_comes_back_whole(pair, regions, annotated, fit, tmp_path):
    elsewhere = with_structures(without_maps(pair), conditions=("=1+1 é", "<b>/x</b>"))
    empty = relocus.find_regions(pair, min_effect=2, resamples=20, rotations=0)
    published = relocus.find_regions(pair, preset="published", resamples=50)
    for result in pair, regions, elsewhere, empty, published, annotated, fit:
        assert_same(relocus.load(relocus.save(result, tmp_path / "new é" / "x.relocus")), result)


def test_a_reopened_pair_can_be_searched_without_its_maps(maps, regions, tmp_path):
    copies = [shutil.copy(path, tmp_path) for path in maps]
    path = relocus.save(
        relocus.reconstruct(*copies, labels=regions.pair.labels), tmp_path / "x.relocus"
    )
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
    assert regions.pair.contacts.libraries[0].rows.shape == (120, 40)
    again = relocus.find_regions(regions, resamples=100, rotations=0)
    assert again.table["intervals"][0].startswith("chrS:6000000-")
    assert again.failed == regions.failed == ("chrT",)


def test_results_of_format_version_3_still_open():
    regions = relocus.load(FIXTURES / "version_3.relocus")
    assert list(regions.table["intervals"]) == ["chrS:6000000-7200000"]
    assert regions.pair.relocalization.sum() == pytest.approx(8.3643395)
    assert regions.loci["effect"].sum() == pytest.approx(6.159225)
    assert any("is a window on chrS" in line for line in regions.pair.findings())


@pytest.mark.parametrize(
    ("node", "value", "blocks"),
    [("seed", 0, 2600), ("checks/n_bins", 5000, 6500), ("preset", "published", 6500)],
)
def test_a_version_1_result_gets_the_blocks_under_which_it_was_fitted(
    node, value, blocks, tmp_path
):
    path = shutil.copyfile(FIXTURES / "version_1_pair.relocus", tmp_path / "x.relocus")
    with h5py.File(path, "r+") as file:
        origin = file["result/origin"]
        del origin[node]
        origin[node] = np.frombuffer(json.dumps(value).encode(), np.uint8)
        origin[node].attrs["kind"] = "json"
    assert relocus.load(path).origin.settings.blocks == blocks


def datasets(path):
    """Every array of a file that is not text, with its numbers as bytes."""
    found = {}

    def note(name, node):
        is_text = node.attrs.get("kind") == "json" or name.endswith("info")
        if isinstance(node, h5py.Dataset) and not is_text:
            found[name] = node[()].tobytes()

    with h5py.File(path) as file:
        file.visititems(note)
    return found


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.glob("*.relocus")))
def test_an_old_file_loses_no_number_and_can_be_saved_and_searched_again(name, tmp_path):
    opened = relocus.load(FIXTURES / name)
    path = relocus.save(opened, tmp_path / "x.relocus")
    assert_same(relocus.load(path), opened)
    kept = datasets(path).values()
    # These are the numbers of bins, which are now kept as their starts.
    old = {k: v for k, v in datasets(FIXTURES / name).items() if not k.endswith("/bins")}
    assert [key for key, data in old.items() if not any(data in each for each in kept)] == []
    again = relocus.find_regions(getattr(opened, "result", opened), resamples=50, rotations=0)
    assert len(again.table) > 0


def nucleus(n_conditions, rng):
    """A frame of two chromosomes, with a contrast over all conditions and a design with times."""
    parts = [Bins.tiling(Interval(chrom, 0, 950), 100, 950) for chrom in ("chr1", "chr2")]
    bins = Bins.joined([parts[0].take(np.arange(10) != 4), parts[1]])
    names = tuple(f"t{k}" for k in range(n_conditions))
    samples = pd.DataFrame({"sample": names, "batch": "b", "time": range(n_conditions)})
    design = Design.of_samples(names, range(n_conditions), samples)
    maps = [sequence(np.ones((19, 19)), 1e4, rng) for _ in names]
    libraries = tuple(library_of(each, "0", is_counts=True) for each in maps)
    blank = ("",) * n_conditions
    source = Imported(names, blank, blank, aligned=True, dropped=0, numbered=False)
    structures = Structures(bins, names, rng.normal(size=(n_conditions, 19, 3)), source)
    return Frame(structures, Contacts(bins, design, libraries))


@pytest.mark.parametrize("n_conditions", [1, 3])
def test_any_number_of_conditions_and_chromosomes_is_stored(n_conditions, rng, tmp_path):
    saved = Saved(Analysis((nucleus(n_conditions, rng),)))
    write_archive(saved, path := tmp_path / "x.relocus")
    assert_same(read_archive(path), saved)
    with pytest.raises(InputError, match=f"These structures have {n_conditions} on 2"):
        relocus.load(path)


def test_the_file_names_no_class(fit, tmp_path):
    content = relocus.save(fit, tmp_path / "x.relocus").read_bytes()
    assert [name for name in (b"FishFit", b"Frame", b"Library") if name in content] == []


def test_the_shipped_result_is_the_samples(regions):
    shipped = relocus.load(sample_folder() / "simulated.relocus")
    assert set(shipped.table["intervals"]) == set(regions.table["intervals"])
    assert (
        shipped.pair.contacts.libraries[1].fingerprint
        == regions.pair.contacts.libraries[1].fingerprint
    )


def test_newer_damaged_and_foreign_files_are_refused(pair, maps, tmp_path):
    path = relocus.save(pair, tmp_path / "x.relocus")
    whole = path.read_bytes()
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 99
        middle = file["frames/0/structures/coordinates"].id.get_chunk_info(0).byte_offset + 100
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
