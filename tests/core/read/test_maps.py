import re
from pathlib import Path

import cooler
import numpy as np
import pytest

import relocus
from relocus import InputError
from relocus.core.base.genome import Interval, parse_region, parse_size, stretches
from relocus.core.read.maps import open_map

FIXTURES = Path(__file__).parents[2] / "fixtures"
SIZES = {"chr21": 48_129_895}


@pytest.mark.parametrize(
    "text",
    [
        "chr21:20,000,000-30,000,000",
        "21:20M-30M",
        "chr21:20-30Mb",
        " Chr21: 20 - 30 mb ",
        "chr21:20000kb-30Mb",
        "chr21:20000000-30Mb",
    ],
)
def test_regions_as_people_type_them(text):
    assert parse_region(text, SIZES, "x") == Interval("chr21", 20_000_000, 30_000_000)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chr2", "Choose from chr21"),
        ("chr21:30-20Mb", "empty"),
        ("chr21:50-60Mb", "48,129,895 bp long"),
        ("chr21:1,5-20Mb", "Cannot read"),
    ],
)
def test_bad_regions_are_explained(text, words):
    with pytest.raises(InputError, match=words):
        parse_region(text, SIZES, "x")


def test_sizes():
    assert {parse_size(each) for each in (100_000, "100kb", "100 KB", "0.1Mb", "100,000")} == {
        10**5
    }
    with pytest.raises(InputError, match="resolution"):
        parse_size("fine")


def test_a_range_and_a_coarser_resolution_are_cut_from_the_stored_map(counts, write_cool):
    file = open_map(write_cool("a.cool", {"chr9": counts[:30, :30], "chr1": counts}))
    part = file.read(Interval("1", 2_000_000, 9_000_000), 100_000)
    np.testing.assert_array_equal(part, counts[20:90, 20:90])
    coarse = file.read(Interval("chr1", 0, 15_000_000), 200_000)
    assert coarse[3, 9] == coarse[9, 3] == counts[6:8, 18:20].sum()
    assert np.triu(coarse).sum() == np.triu(counts).sum()


def test_square_storage_and_float_values_are_read_whole(counts, write_cool):
    file = open_map(write_cool("a.cool", {"chr1": counts / 7}, symmetric_upper=False))
    np.testing.assert_array_equal(file.read(Interval("chr1", 0, 15_000_000), 100_000), counts / 7)


def test_hic_gives_the_map_of_its_cooler(maps):
    hic = open_map(FIXTURES / "simulated_b.hic")
    cool = open_map(maps[1])
    for region in Interval("chrS", 0, 36_000_000), Interval("S", 5_000_000, 20_000_000):
        np.testing.assert_array_equal(hic.read(region, 100_000), cool.read(region, 100_000))


def test_real_hic_and_mcool_agree(shared):
    formats = shared / "data/formats"
    hic, cool = (open_map(formats / n) for n in ("hic/liver_18_10M.hic", "cool/liver_18_10M.mcool"))
    region = Interval(*next((chrom, 0, size) for chrom, size in cool.sizes.items()))
    np.testing.assert_array_equal(hic.read(region, 500_000), cool.read(region, 500_000))
    assert hic.read(region, 500_000).any()


def test_names_match_with_or_without_chr(counts, write_cool):
    a, b = write_cool("a.cool", {"chr1": counts}), write_cool("b é.cool", {"1": counts})
    assert relocus.check_maps(a, b, "1").chrom == "chr1"


@pytest.mark.parametrize(("share", "expected"), [(1, 50_000), (0.08, 100_000), (0.01, 200_000)])
def test_default_resolution_is_one_the_reads_support(counts, write_cool, rng, share, expected):
    thin = np.triu(rng.binomial(counts, share))
    paths = []
    for name, matrix in ("deep", counts), ("thin", thin + np.triu(thin, 1).T):
        fine = write_cool(f"{name}.cool", {"chr1": matrix}, 50_000)
        paths.append(fine.replace(".cool", ".mcool"))
        cooler.zoomify_cooler(fine, paths[-1], [50_000, 100_000, 200_000], chunksize=10**6)
    assert relocus.check_maps(*paths).resolution == expected


def test_poor_bins_are_masked_in_both_maps(counts, write_cool):
    poor = counts.copy()
    poor[20] //= 50
    poor[:, 20] = poor[20]
    pair = relocus.reconstruct(
        write_cool("a.cool", {"1": counts}), write_cool("b.cool", {"1": poor})
    )
    assert 20 not in pair.bins
    assert pair.checks.n_masked == 150 - len(pair.bins) < 10


def _blocks(counts):
    return counts * (np.arange(150)[:, None] // 75 == np.arange(150) // 75)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda m: m * 0 + np.eye(150, dtype=int), "no contacts in"),
        (lambda m: np.triu(np.tril(m, 20), -20), "no contacts beyond 2 Mb"),
        (_blocks, "blocks with no contacts between them"),
        (lambda m: np.pad(m[:9, :9], (0, 141)), "a structure needs 12"),
        (lambda m: np.minimum(np.triu(np.tril(m, 6), -6), 1), "contacts per bin"),
        (lambda m: m - 0.5, "negative"),
        (lambda m: m[:140, :140], "different genome assemblies"),
    ],
)
def test_maps_that_can_give_no_structure_are_refused(counts, write_cool, damage, words):
    a = write_cool("a.cool", {"1": counts})
    b = write_cool("bad.cool", {"1": damage(counts)})
    with pytest.raises(InputError, match=words) as refusal:
        relocus.reconstruct(a, b)
    assert "bad.cool" in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("HMEC_chr21_100kb_within_2Mb", "no contacts beyond"),
        ("IMR90_chr21_100kb_hg18", "assemblies"),
    ],
)
def test_awkward_real_maps_are_refused(shared, name, words):
    hic = shared / "data/hic"
    with pytest.raises(InputError, match=words):
        relocus.reconstruct(hic / "GM12878.cool", hic / f"awkward/{name}.cool", "chr21")


@pytest.mark.parametrize(
    ("cut", "words"),
    [(slice(0), "is empty"), (slice(5000), "cut short"), (slice(9, 99), "binary data")],
)
def test_unreadable_files_are_named(maps, tmp_path, cut, words):
    (tmp_path / "x.cool").write_bytes(Path(maps[0]).read_bytes()[cut])
    with pytest.raises(InputError, match=f"x.cool.*{words}"):
        relocus.reconstruct(maps[0], tmp_path / "x.cool")


def test_missing_things_are_answered_with_what_there_is(maps, two_chromosomes):
    with pytest.raises(InputError, match="It has 100 kb"):
        relocus.reconstruct(*maps, resolution="40kb")
    with pytest.raises(InputError, match=r"share chr1, chr2, chr3\.$"):
        relocus.reconstruct(*two_chromosomes)
    with pytest.raises(InputError, match="same reads"):
        relocus.reconstruct([maps[0], maps[0]], maps[1])


def test_too_many_bins_are_refused_with_a_resolution_that_fits(counts, write_cool):
    path = write_cool("a.cool", {"1": counts}, 1000, shorter_by=-100_000_000)
    with pytest.raises(InputError, match=re.escape("limit is 30,000") + ".*4 kb or coarser"):
        relocus.reconstruct(path, path, resolution=1000)


def test_spans_are_told_as_one_only_across_slight_gaps():
    spans = [(0, 2), (3, 50), (51, 60), (100, 110), (112, 120)]
    assert stretches(spans) == [(0, 60), (100, 110), (112, 120)]
