import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relocus import InputError
from relocus.core import prim, shuffle_test

CASES = ["paper_n331", "paper_n829", "paper_n2360", "mass05_n331", "median_n331", "tied_y_n331"]


@pytest.fixture
def reference(shared):
    return lambda name, **how: np.loadtxt(shared / "reference/prim" / name, **{"skiprows": 1} | how)


@pytest.mark.parametrize("name", [*CASES, "tied_xy_n331", "tied_mild_n331"])
def test_gives_the_reference_boxes(name, shared, reference):
    case = pd.read_csv(shared / "reference/prim/cases.tsv", sep="\t", index_col="case").loc[name]
    data = reference(case["input"])
    expected = reference(f"{name}.boxes.tsv")
    boxes = prim(
        data[:, :3], data[:, 3], peel=case.peel_alpha, min_mass=case.mass_min, summary=case.y_fun
    )
    assert boxes.n_boxes == case.n_boxes
    np.testing.assert_array_equal(boxes.labels, reference(f"{name}.labels.tsv"))
    np.testing.assert_allclose(boxes.values, expected[:, 4], rtol=1e-13)
    np.testing.assert_array_equal(boxes.limits.reshape(-1, 6), expected[:, 5:])


def test_shuffle_test_gives_the_reference_statistics(reference):
    data = reference("input_n331.tsv")
    shuffles = reference("perm_n331.indices.tsv", skiprows=0, dtype=int)
    test = shuffle_test(data[:, :3], data[:, 3], permutations=shuffles)
    np.testing.assert_allclose(test.null, reference("perm_n331.null.tsv")[:, 1:5], rtol=1e-13)
    np.testing.assert_allclose(test.observed, reference("perm_n331.observed.tsv", usecols=1))


@pytest.fixture
def hotspot(rng):
    points = rng.random((600, 3))
    hot = (np.abs(points - 0.6) < 0.2).all(axis=1)
    return points, hot + rng.normal(0, 0.05, 600), hot


@pytest.mark.parametrize("summary", ["mean", "median", "quartile"])
def test_first_box_lies_in_a_planted_hotspot(hotspot, summary):
    points, response, hot = hotspot
    boxes = prim(points, response + np.exp(-8 * ((points - 0.6) ** 2).sum(axis=1)), summary=summary)
    assert hot[boxes.labels == 1].all()


@pytest.mark.parametrize(("summary", "quantile"), [("median", 0.5), ("quartile", 0.25)])
def test_robust_summaries_are_quantiles_of_the_box(hotspot, summary, quantile):
    points, response, _ = hotspot
    boxes = prim(points, response, summary=summary, pasting=True)
    expected = [
        np.quantile(response[boxes.labels == k + 1], quantile) for k in range(boxes.n_boxes)
    ]
    np.testing.assert_allclose(boxes.values[: boxes.n_boxes], expected, atol=1e-12)


def test_pasting_wins_back_what_a_coarse_peel_cut_off():
    grew = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        points = rng.random((300, 3))
        response = rng.random(300)
        plain, pasted = (prim(points, response, min_mass=0.1, pasting=on) for on in (False, True))
        assert (pasted.labels[plain.labels == 1] == 1).all()
        assert pasted.values[0] >= plain.values[0]
        grew += pasted.sizes[0] > plain.sizes[0]
    assert grew >= 10


def test_volume_cap_disqualifies_only_sprawling_boxes(hotspot):
    points, response, _ = hotspot
    boxes = prim(points, response, max_volume=0.005)
    volumes = [np.ptp(points[boxes.labels == k + 1], axis=0).prod() for k in range(boxes.n_boxes)]
    over = np.array(volumes) > 0.005 * np.ptp(points, axis=0).prod()
    assert 0 < over.sum() < len(over)
    np.testing.assert_array_equal(np.isinf(boxes.values[: boxes.n_boxes]), over)


@given(
    seed=st.integers(0, 1000),
    n=st.integers(1, 120),
    levels=st.sampled_from([1, 2, 5, 10**6]),
    response_levels=st.sampled_from([1, 3, 10**6]),
    pasting=st.booleans(),
    summary=st.sampled_from(["mean", "median"]),
)
def test_ends_on_ties_and_each_point_is_in_the_first_box_around_it(
    seed, n, levels, response_levels, pasting, summary
):
    rng = np.random.default_rng(seed)
    points = rng.integers(levels, size=(n, 3))
    response = rng.integers(response_levels, size=n)
    boxes = prim(points, response, pasting=pasting, summary=summary)
    low, high = boxes.limits[:, None, :, 0], boxes.limits[:, None, :, 1]
    holds = ((low <= points) & (points <= high)).all(axis=2)
    holds[boxes.n_boxes :] = True
    np.testing.assert_array_equal(boxes.labels, holds.argmax(axis=0) + 1)


@given(seed=st.integers(0, 1000))
def test_the_order_of_points_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    points = rng.random((90, 3))
    response = rng.random(90)
    order = rng.permutation(90)
    shuffled = prim(points[order], response[order])
    np.testing.assert_array_equal(shuffled.labels, prim(points, response).labels[order])


def test_shuffle_test_is_seeded_and_sees_a_hotspot(hotspot):
    points, response, _ = hotspot
    first, again, other = (shuffle_test(points, response, 99, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.null, again.null)
    assert not np.array_equal(first.null, other.null)
    assert (first.p[:3] == 0.01).all()


@pytest.mark.parametrize(
    ("points", "response", "options", "words"),
    [
        (np.zeros((5, 2)), np.zeros(5), {}, "shape"),
        (np.full((5, 3), np.nan), np.zeros(5), {}, "finite"),
        (np.zeros((5, 3)), np.zeros(4), {}, "5 finite values"),
        (np.zeros((5, 3)), np.zeros(5), {"peel": 2}, "peel must be a number from 0.01 to 0.5"),
    ],
)
def test_refuses_bad_input(points, response, options, words):
    with pytest.raises(InputError, match=words):
        prim(points, response, **options)
