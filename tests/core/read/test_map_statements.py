"""What a map, its address and its table of bins state is used, or else refused."""

import cooler
import hictkpy
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.given_maps import given_maps
from relocus.core.read.map_sets import MapSet
from relocus.core.read.maps import open_map, open_maps
from relocus.core.read.tracks import TrackFile
from relocus.core.settings.comparison import Reconstruction

SIZE = 100_000
WHOLE = Interval("chr21", 0, 40 * SIZE)
BINS = cooler.binnify(pd.Series({"chr21": WHOLE.end}), SIZE)


def pixels_of(seed=0):
    """The first and last bins are empty, so that the ids do not show where they start."""
    rows, columns = np.triu_indices(38)
    counts = 1 + np.random.default_rng(seed).poisson(300 / (1 + columns - rows))
    return pd.DataFrame({"bin1_id": rows + 1, "bin2_id": columns + 1, "count": counts})


def cool(folder, assembly, seed=0):
    path = str(folder / f"{seed}.cool")
    cooler.create_cooler(path, BINS, pixels_of(seed), assembly=assembly)
    return path


def reader_of(a, b, **tables):
    design, sources = given_maps(a, b)
    return MapReader(design, ["chr21"], SIZE, Reconstruction(), sources=sources, **tables)


@pytest.mark.parametrize(
    ("bins", "options"),
    [
        (BINS.assign(id=BINS.index + 1), {"header": False, "index": False}),
        (BINS.assign(gc=BINS.index[::-1]), {"index": False}),
        (BINS.assign(cov_cis_raw=0), {"index": False}),
        (BINS.assign(gc=7, bin_id=BINS.index)[::-1], {"index": False}),
        (BINS[1:], {}),
        (BINS.set_axis(BINS.index + 1), {}),
    ],
)
def test_a_cooler_dump_counts_its_bins_from_0(tmp_path, bins, options):
    pixels_of().to_csv(tmp_path / "pixels.csv", index=False)
    bins.to_csv(tmp_path / "bins.csv", **options)
    found = open_map(f"{tmp_path}/pixels.csv::bins.csv").read(WHOLE, SIZE)
    np.testing.assert_array_equal(found, open_map(cool(tmp_path, None)).read(WHOLE, SIZE))


def test_maps_must_not_state_different_assemblies(tmp_path):
    hg19 = cool(tmp_path, "hg19")
    for same in "GRCh37", "unknown", "mine":
        assert MapSet(open_maps([hg19, cool(tmp_path, same, 1)])).length("chr21") == 48_129_895
    hic = str(tmp_path / "x.hic")
    writer = hictkpy.hic.FileWriter(hic, {"chr21": WHOLE.end}, SIZE, "/hg19/hg38.chrom.sizes")
    writer.add_pixels(pixels_of())
    writer.finalize()
    for other in cool(tmp_path, "GRCh38", 1), hic:
        with pytest.raises(InputError, match=r"says hg19; .* says hg38"):
            MapSet(open_maps([hg19, other]))
    with pytest.raises(InputError, match="does not apply"):
        open_map(f"{hic}::chr21")


def test_annotations_must_be_on_the_stated_assembly(tmp_path):
    maps = [cool(tmp_path, "hg19", seed) for seed in range(2)]
    bed = tmp_path / "x.bed"
    bed.write_text("track name=x db=hg38\nchr21\t0\t100000\t2\n")
    sheet = pd.DataFrame({"sample": ["a", "b"], "path": maps, "batch": "one"})
    for use in (
        lambda: reader_of(*maps, exclude=bed),
        lambda: reader_of(*maps, similarity_weights=bed),
        lambda: relocus.cohort.correct(sheet, "chr21", exclude=bed),
        lambda: TrackFile(bed).on_all([reader_of(*maps).read(WHOLE).contacts.bins]),
    ):
        with pytest.raises(InputError, match="says that it is on hg38"):
            use()


def test_an_address_that_is_not_used_is_refused(tmp_path):
    source = cooler.Cooler(cool(tmp_path, None))
    joined = source.pixels(join=True)[:]
    labels = [f"chr21:{start}-{start + SIZE}" for start in BINS["start"]]
    pd.DataFrame(source.matrix(balance=False)[:], labels, labels).to_csv(tmp_path / "dense.csv")
    joined.to_csv(tmp_path / "joined.csv", index=False)
    joined[["start1", "start2", "count"]].to_csv(tmp_path / "dump.csv", index=False, header=False)
    for name in "joined.csv::chr22", "dense.csv::chr21:1-2Mb", "dump.csv::chr21:1-2Mb":
        with pytest.raises(InputError, match=r"does not apply|only a chromosome may follow"):
            open_map(f"{tmp_path}/{name}")


def test_fetched_pixels_that_leave_the_bins_are_counted(tmp_path):
    source = cooler.Cooler(path := cool(tmp_path, None))
    part = Interval("chr21", 10 * SIZE, 30 * SIZE)
    pixels, bins = source.pixels().fetch(str(part)), source.bins().fetch(str(part))
    reader = reader_of((pixels, bins), path)
    np.testing.assert_array_equal(*(file.read(part, SIZE) for file in reader.maps.files))
    assert [(each.kind, each.count) for each in reader.left_out] == [("pixel", 20 * 9)]
    with pytest.raises(InputError, match="no such id"):
        given_maps((pixels, bins.reset_index(drop=True)), path)


def test_refusals_name_the_format_and_the_map_at_fault(tmp_path):
    sparse.save_npz(tmp_path / "x.npz", sparse.eye_array(40).tocsr())
    with pytest.raises(InputError, match="numpy or scipy"):
        open_map(tmp_path / "x.npz")
    cut = pixels_of().query("bin1_id < 3")
    with pytest.raises(InputError, match="map of Condition 2 is at fault"):
        reader_of(cool(tmp_path, None), (cut, BINS)).read(WHOLE)
