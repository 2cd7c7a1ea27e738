"""What is refused, masked or left out of two maps is named, with its cause."""

import numpy as np
import pandas as pd
import pytest
import specimens as make

import relocus
from relocus import InputError
from relocus.simulate.chromosomes import contact_rates, sequence


@pytest.fixture
def biased(structure, rng):
    """Give two libraries that share their biases, as those of one assembly do."""
    biases = rng.lognormal(0, 0.3, 150)
    return [sequence(contact_rates(structure) * np.outer(biases, biases), 1e6, rng) for _ in "ab"]


@pytest.mark.parametrize(("shift", "words"), [(1, "100 kb higher"), (-14, "1.4 Mb lower")])
@pytest.mark.parametrize("region", [None, "chr1:5-9Mb"])
def test_shifted_maps_are_refused(biased, write_cool, shift, words, region):
    a, b = (np.pad(matrix, 15) for matrix in biased)
    paths = write_cool("a.cool", {"1": a}), write_cool("b.cool", {"1": np.roll(b, shift, (0, 1))})
    with pytest.raises(InputError, match=f"b.cool is shifted.*{words}.*assemblies"):
        relocus.check_maps(*paths, region)


def test_one_shifted_chromosome_ends_the_run_and_a_cohort(biased, write_cool):
    a, b = (np.pad(matrix, 5) for matrix in biased)
    paths = [
        write_cool("a.cool", {"1": a, "2": a[:30, :30]}),
        write_cool("b.cool", {"1": np.roll(b, 3, (0, 1)), "2": b[:30, :30]}),
    ]
    with pytest.raises(InputError, match="is shifted"):
        relocus.compare(*paths)
    sheet = pd.DataFrame({"sample": ["s", "t"], "path": paths, "batch": "x"})
    with pytest.raises(InputError, match="t is shifted against that of s"):
        relocus.cohort.read_cohort(sheet)


@pytest.mark.parametrize(
    "log", [np.log1p, lambda m: np.log10(m + 1).round(4), lambda m: np.log2(1.7 * m + 1)]
)
def test_logarithms_are_refused(counts, write_cool, log):
    with pytest.raises(InputError, match=r"b\.cool look like logarithms"):
        relocus.check_maps(
            write_cool("a.cool", {"1": counts}), write_cool("b.cool", {"1": log(counts)})
        )


def test_small_values_are_no_logarithms(counts, write_cool):
    path = write_cool("a.cool", {"1": 20 * counts / counts.max()})
    assert list(relocus.check_maps(path, path).table["values"]) == ["scaled"] * 2


def test_sparse_maps_are_told_a_resolution_that_both_support(counts, write_cool, rng):
    def thinned(share):
        upper = np.triu(rng.binomial(counts, share))
        return write_cool(f"{share}.cool", {"1": upper + np.triu(upper, 1).T})

    deep, sparse = thinned(1), thinned(0.012)
    assert not relocus.check_maps(deep, deep).coverage_findings()
    checks = relocus.check_maps(deep, sparse)
    assert "Both support a resolution of" in checks.coverage_findings()[0]
    assert not relocus.check_maps(
        deep, sparse, None, checks.supported_resolution
    ).coverage_findings()


def test_chromosomes_are_chosen_by_size_and_contacts(counts, write_cool):
    def part(n):
        return counts[:n, :n]

    shared = {"chrA1": part(40), "HiC_scaffold_1": part(30), "X": part(20), "chrM": part(15)}
    shared |= {"contig_7": part(3), "LG9": 0 * part(30)}
    a, b = write_cool("a.cool", shared | {"chrB2": part(20)}), write_cool("b.cool", shared)
    result = relocus.compare(a, b, starts=1, resamples=20)
    assert [pair.chrom for pair in result.pairs] == ["chrA1", "HiC_scaffold_1", "X"]
    reasons = result.left_out.set_index("examples")["reason"]
    assert len(reasons) == 4
    for chrom, word in {"chrM": "organelle", "contig_7": "scaffold", "LG9": "no contacts"}.items():
        assert word in reasons[chrom]
    assert "not every map" in reasons["chrB2"]
    sheet = pd.DataFrame(
        {
            "sample": ["s", "t"],
            "path": [a, write_cool("c.cool", {c: 2 * m for c, m in shared.items()})],
            "batch": "x",
        }
    )
    assert len(relocus.cohort.read_cohort(sheet).left_out) == 4


@pytest.mark.parametrize("options", [{}, {"blocks": 50}, {"region": "1:1-6Mb"}])
def test_masked_bins_have_their_reasons(counts, write_cool, tmp_path, options):
    scale = np.ones(150)
    scale[[20, 30, 40, 50]] = 0, 0.02, 0, 2
    poor = (counts * np.outer(scale, scale)).astype(int)
    poor[40, 45] = poor[45, 40] = 9
    a, b = write_cool("a.cool", {"1": counts}), write_cool("b.cool", {"1": poor})
    exclude = make.write(tmp_path / "x.bed", [("1", 1_200_000, 1_200_001)])
    pair = relocus.reconstruct(a, b, exclude=exclude, starts=1, **options)
    pair = relocus.load(relocus.save(pair, tmp_path / "x.relocus"))
    masked = pair.masked_bins.set_axis(pair.masked_bins["start"] // 100_000)
    assert len(masked) == pair.checks.n_masked
    reasons = ["excluded", "no contacts", "low coverage", "few pixels"]
    assert list(masked.loc[[12, 20, 30, 40], "reason"]) == reasons
    assert list(masked.loc[[12, 20], "samples"]) == ["all", b]
    ratios = pair.loci.set_axis(pair.bins)["coverage_ratio"]
    assert ratios[50] == pytest.approx(poor[50].sum() / counts[50].sum(), rel=0.03)
    assert ratios.median() == pytest.approx(1, rel=0.03)
