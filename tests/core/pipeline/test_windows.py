"""A range as a window on its chromosome: its loci must be what they are in the whole."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes
from specimens import cool, dump

import relocus
from relocus import InputError
from relocus.core.base.progress import silent
from relocus.core.pipeline import budget
from relocus.core.stats.forces import Forces
from relocus.report.methods import methods_text
from relocus.simulate.chromosomes import contact_rates, moved, polymer, sequence
from relocus.simulate.cohort import make_design, simulate_cohort

N = 240
SIZE = 100_000
RANGE = "chrS:9.1-14.9Mb"  # its ends lie within blocks of four
INSIDE = slice(91, 149)
MOVED = np.arange(110, 122)
THIN = [30, 100]
FIT = {"resolution": SIZE, "starts": 8}
QUICK = {"resamples": 99, "rotations": 0}


@pytest.fixture(scope="module")
def matrices():
    rng = np.random.default_rng(5)
    structure, _ = polymer(N, rng)
    coverage = np.exp(rng.normal(0, 0.2, N))
    coverage[THIN] = 0.02
    both = structure, moved(structure, MOVED, np.array([0, 0.4, 0]))
    return [sequence(contact_rates(x) * np.outer(coverage, coverage), 4e6, rng) for x in both]


def written(folder, matrices, writer=cool, end="cool"):
    named = zip("ab", matrices, strict=True)
    return [str(writer(folder, matrix, SIZE, name=f"{name}.{end}")) for name, matrix in named]


@pytest.fixture(scope="module")
def paths(matrices, tmp_path_factory):
    return written(tmp_path_factory.mktemp("maps"), matrices)


@pytest.fixture(scope="module", params=[N, N // 4], ids=["bins", "blocks"])
def fits(paths, request):
    return [relocus.reconstruct(*paths, x, blocks=request.param, **FIT) for x in ("chrS", RANGE)]


def shared_loci(whole, window):
    return np.flatnonzero(np.isin(whole.starts, window.starts))


def responses(pair):
    """Give the linear answer to the maps' difference, and each locus's counting noise."""
    forces = Forces(pair.frame.as_fitted, silent)
    counting = forces.of_counting([(512, np.random.default_rng(0))], silent)
    noise = np.sqrt(np.square(forces.displacements(counting)).sum(axis=2).mean(axis=0))
    loci = pair.frame.fitted_loci
    return forces.displacements(forces.between()[np.newaxis])[0, loci], noise[loci]


def test_a_window_has_the_moves_scores_and_noise_of_its_chromosome(fits):
    whole, window = fits
    loci = shared_loci(whole, window)
    assert list(window.bins) == [k for k in range(N)[INSIDE] if k in whole.bins]
    assert THIN[1] not in window.bins
    assert list(window.contacts.loci.numbers) == list(window.bins)
    np.testing.assert_allclose(window.coordinates.mean(axis=(0, 1)), 0, atol=1e-9)
    turn, _ = orthogonal_procrustes(whole.displacement[loci], window.displacement)
    assert np.linalg.det(turn) > 0
    np.testing.assert_allclose(window.displacement, whole.displacement[loci] @ turn, atol=0.005)
    assert window.bins[window.relocalization.argmax()] in MOVED
    scores = whole.compartments.scores[:, loci]
    np.testing.assert_allclose(window.compartments.scores, scores, atol=0.05)
    (linear, noise), (in_whole, noise_in_whole) = responses(window), responses(whole)
    np.testing.assert_allclose(linear, in_whole[loci] @ turn, atol=0.005)
    np.testing.assert_allclose(noise, noise_in_whole[loci], rtol=0.1)


def test_a_window_is_saved_turned_and_searched_again_with_its_chromosome(fits, tmp_path):
    window = fits[1]
    relocus.save(window, tmp_path / "window.relocus")
    opened = relocus.load(tmp_path / "window.relocus")
    regions = relocus.find_regions(opened, **QUICK)
    pd.testing.assert_frame_equal(regions.loci, relocus.find_regions(window, **QUICK).loci)
    assert regions.loci["region"].notna()[np.isin(window.bins, MOVED)].mean() > 0.5
    turned = relocus.rotate(opened, "random")
    frame = turned.frame
    np.testing.assert_allclose(
        frame.whole.structures.coordinates[:, frame.fitted_loci], turned.coordinates, atol=1e-12
    )
    turn, _ = orthogonal_procrustes(window.midpoint, turned.midpoint)
    assert not np.allclose(turn, np.eye(3), atol=0.1)
    np.testing.assert_allclose(responses(turned)[0], responses(window)[0] @ turn, atol=0.002)
    assert "chrS:9.1-14.9 Mb is a window on chrS:0-23.8 Mb" in " ".join(opened.findings())
    assert "the rest of the chromosome" in methods_text(opened)[0]


def test_a_track_orients_a_window_as_it_does_the_chromosome(paths, fits):
    whole, window = fits
    track = whole.loci[["chrom", "start", "end"]].assign(value=-whole.compartments.scores[0])
    flipped = relocus.rotate(window, orient=track).compartments.scores
    np.testing.assert_allclose(flipped, -window.compartments.scores)
    blocks = window.origin.settings.blocks
    at_once = relocus.reconstruct(*paths, RANGE, blocks=blocks, orient=track, **FIT)
    np.testing.assert_allclose(at_once.compartments.scores, flipped)


def test_weights_and_exclusions_outside_a_window_count(paths):
    stretch = pd.DataFrame({"chrom": ["chrS"], "start": [200_000], "end": [6_000_000]})
    tables = {
        "similarity_weights": stretch.assign(value=5.0),
        "exclude": stretch.assign(start=17_000_000, end=21_000_000),
    }
    whole, window = (
        relocus.reconstruct(*paths, x, blocks=N // 4, **tables, **FIT) for x in ("chrS", RANGE)
    )
    expected = whole.relocalization[shared_loci(whole, window)]
    np.testing.assert_allclose(window.relocalization, expected, atol=0.005)


def test_only_the_window_counts_towards_the_limit_of_bins(paths, monkeypatch):
    monkeypatch.setattr(budget, "MAX_BINS", 100)
    whole = relocus.reconstruct(*paths, RANGE, blocks=N // 4, **FIT).frame.whole
    on_window = (whole.bins.numbers >= 88) & (whole.bins.numbers < 152)
    assert set(whole.bins.widths[on_window]) == {1}
    assert np.count_nonzero(~on_window) == (N - 64) / 4
    with pytest.raises(InputError, match="the limit is 100"):
        relocus.reconstruct(*paths, "chrS", **FIT)


@pytest.mark.parametrize("options", [{"window": False}, {"preset": "published"}])
def test_a_range_can_be_fitted_alone(paths, options):
    alone = relocus.reconstruct(*paths, RANGE, **options, **FIT)
    assert alone.frame.whole is None
    assert alone.coordinates.var(axis=1).sum(axis=1).mean() == pytest.approx(1)


def test_a_dump_of_a_range_is_fitted_alone_and_says_so(matrices, paths, tmp_path):
    is_inside = np.isin(np.arange(N), np.arange(N)[INSIDE])
    cut = [matrix * np.outer(is_inside, is_inside) for matrix in matrices]
    dumps = written(tmp_path, cut, dump, "RAWobserved")
    alone = relocus.reconstruct(*paths, RANGE, window=False, **FIT)
    pair = relocus.reconstruct(*dumps, RANGE, **FIT)
    np.testing.assert_allclose(pair.relocalization, alone.relocalization, atol=1e-6)
    assert "fitted alone" in pair.findings()[-1]
    assert "nothing usable outside" in pair.findings()[-1]


def test_a_chromosome_that_gives_no_structure_is_named_as_the_reason(matrices, tmp_path):
    near = [np.tril(np.triu(matrix, -70), 70) for matrix in matrices]
    relocus.save(
        relocus.reconstruct(*written(tmp_path, near), RANGE, **FIT), tmp_path / "x.relocus"
    )
    finding = relocus.load(tmp_path / "x.relocus").findings()[-1]
    assert "fitted alone" in finding
    assert "no contacts beyond 7 Mb" in finding


def test_groups_of_a_cohort_have_windows_on_what_was_corrected():
    corrected = relocus.cohort.correct(simulate_cohort(make_design(((3, 3),))).cohort)
    options = {"starts": 8} | QUICK
    whole = relocus.cohort.compare(corrected, **options).pair
    window = relocus.cohort.compare(corrected, regions="chrS:3-8Mb", **options).pair
    loci = shared_loci(whole, window)
    assert list(window.bins) == [k for k in whole.bins if 30 <= k < 80]
    np.testing.assert_allclose(window.relocalization, whole.relocalization[loci])
    expected = whole.contacts.matrices()[0][np.ix_(loci, loci)]
    np.testing.assert_allclose(window.contacts.matrices()[0], expected)
    alone = relocus.cohort.compare(corrected, regions="chrS:3-8Mb", window=False, **options).pair
    assert alone.frame.whole is None
    assert alone.frame.bins.region == window.frame.bins.region
    with pytest.raises(InputError, match="overlap"):
        relocus.cohort.compare(corrected, regions=["chrS:3-8Mb", "chrS:7-9Mb"])
