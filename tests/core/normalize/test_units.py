import numpy as np
import pytest

import relocus
from relocus import InputError
from relocus.core.model.bins import separations
from relocus.core.model.pixels import square
from relocus.core.normalize.balance import balancing_weights
from relocus.core.normalize.units import convert, sample
from relocus.core.normalize.units.convert import InReads
from relocus.simulate.chromosomes import contact_rates, pair_from_matrices, pixels_of, sequence

SEPARATION = separations(np.arange(150))
FAR = SEPARATION > 1


@pytest.fixture
def rates(structure, rng):
    bias = rng.lognormal(0, 0.3, len(structure))
    return contact_rates(structure) * np.outer(bias, bias)


@pytest.fixture
def smooth_rates(rng):
    """Rates without the fine structure that an estimate takes for noise."""
    bias = rng.lognormal(0, 0.3, len(SEPARATION))
    return np.outer(bias, bias) / (1.0 + SEPARATION)


def balanced(counts):
    weights = balancing_weights(counts, SEPARATION)
    return counts * np.outer(weights, weights) / np.median(weights) ** 2


def to_digits(values, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values)


def converted(values):
    chunks = zip(*(np.array_split(part, 3) for part in pixels_of(values)), strict=True)
    reads = InReads(chunks, len(values))
    return square(reads, len(values)), reads.treatment


@pytest.mark.parametrize("depth", [3e4, 1e6, 1e9])
@pytest.mark.parametrize("roughness", [0, 0.5])
def test_counts_are_unchanged_whatever_their_depth_and_fine_structure(rates, rng, depth, roughness):
    counts = sequence(rates * rng.lognormal(0, roughness, rates.shape), depth, rng)
    counts[20:40, 100:] = counts[100:, 20:40] = 0
    reads, treatment = converted(counts)
    assert treatment == ""
    np.testing.assert_array_equal(reads, counts)


@pytest.mark.parametrize("depth", [5e4, 3e6])
@pytest.mark.parametrize(
    "written",
    [
        lambda counts: balanced(counts) * 1e-5,
        lambda counts: to_digits(balanced(counts), 5),
        lambda counts: (balanced(counts) * 200).round(),
        lambda counts: (counts * 1.85).round(),
    ],
    ids=["floats", "five digits", "rounded", "one factor"],
)
def test_the_very_counts_are_recovered(rates, rng, depth, written):
    counts = sequence(rates, depth, rng)
    reads, treatment = converted(written(counts))
    assert treatment == "recovered"
    assert np.mean(reads[FAR] == counts[FAR]) > 0.995


def test_a_long_map_is_recovered_from_some_of_its_columns(rates, rng, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_COLUMNS", 50)
    counts = sequence(rates, 3e5, rng)
    np.testing.assert_array_equal(converted(balanced(counts))[0], counts)


@pytest.mark.parametrize("most_held", [100, 200])
def test_a_stray_fraction_is_rounded(rates, rng, monkeypatch, most_held):
    monkeypatch.setattr(convert, "_MOST_HELD", most_held)
    counts = sequence(rates, 1e5, rng)
    values = counts.astype(float)
    values[140, 145] += 0.3
    reads, treatment = converted(values)
    assert treatment == "rounded"
    np.testing.assert_array_equal(reads, counts)


# Fine structure is taken for noise, so the deep map gets fewer reads than it could bear.
@pytest.mark.parametrize(("depth", "least"), [(2e5, 0.6), (3e6, 0.25)])
@pytest.mark.parametrize("is_rounded", [True, False])
def test_other_values_get_no_more_noise_than_counts(rates, rng, depth, least, is_rounded):
    def reads():
        if is_rounded:
            return converted((2 * balanced(sequence(rates, depth, rng))).round())
        return converted(sum(balanced(sequence(rates, depth / 2, rng)) for _ in "ab") / 77)

    (first, treatment), (second, _) = reads(), reads()
    assert treatment == "estimated"
    scales = np.ones(len(first))
    for _ in range(30):  # each map has its own weights, and so its own coverage
        scales = np.sqrt(scales * (first * FAR).sum(axis=1) / ((second * FAR) @ scales))
    ratio = np.outer(scales, scales)
    dispersion = (
        np.square(first - ratio * second)[FAR].sum() / (first + ratio**2 * second)[FAR].sum()
    )
    assert least < dispersion < 1.25


@pytest.mark.parametrize("digits", [2, 3])
@pytest.mark.parametrize("scale", [1e-6, 1, 30])
def test_the_last_significant_digit_does_not_pass_for_a_read(smooth_rates, rng, digits, scale):
    counts = sequence(smooth_rates, 3e6, rng)
    reads, treatment = converted(to_digits(balanced(counts) * scale, digits))
    assert treatment == "estimated"
    assert 0.5 < reads[FAR].sum() / counts[FAR].sum() < 1.1


def test_reads_are_no_finer_than_the_rounding(smooth_rates, rng):
    steps = (balanced(sequence(smooth_rates, 3e7, rng)) / 30).round()
    reads, treatment = converted(steps / 1000)
    assert treatment == "estimated"
    np.testing.assert_array_equal(reads, steps)


def test_a_nearly_empty_bin_stays_so_in_estimated_reads(smooth_rates, rng):
    smooth_rates[70] = smooth_rates[:, 70] = smooth_rates[70] / 300
    counts = sequence(smooth_rates, 1e6, rng)
    reads, treatment = converted(to_digits(balanced(counts), 2))
    assert treatment == "estimated"
    assert reads[70].sum() == pytest.approx(counts[70].sum(), rel=0.5)


@pytest.mark.parametrize("blocks", [2600, 50])
def test_a_balanced_map_gives_the_result_of_its_counts(rates, rng, blocks):
    rates[70] = rates[:, 70] = rates[70] / 20
    a, b = (sequence(rates, 1e6, rng) for _ in "ab")
    raw = pair_from_matrices([a], [b], starts=4, blocks=blocks)
    pair = pair_from_matrices([a], [balanced(b)], starts=4, blocks=blocks)
    assert 70 not in pair.bins
    np.testing.assert_allclose(pair.coordinates, raw.coordinates, atol=1e-3)
    assert "B holds balanced or scaled values; its " in " ".join(pair.findings())


def test_estimated_reads_are_named_and_saved(rates, rng, tmp_path):
    a, b = (sequence(rates, 1e6, rng) for _ in "ab")
    relocus.save(pair_from_matrices([a], [balanced(b).round()], starts=4), tmp_path / "x.relocus")
    pair = relocus.load(tmp_path / "x.relocus")
    assert [each.is_counts for each in pair.contacts.libraries] == [True, False]
    assert "B holds balanced or scaled values with the noise of" in " ".join(pair.findings())


def test_observed_over_expected_is_still_refused(rates, rng):
    counts = sequence(rates, 1e6, rng)
    values = balanced(counts)
    decay = np.bincount(SEPARATION.ravel(), values.ravel()) / np.bincount(SEPARATION.ravel())
    with pytest.raises(InputError, match="do not fall with distance"):
        pair_from_matrices([counts], [values / (decay[SEPARATION] + 1e-9)])
