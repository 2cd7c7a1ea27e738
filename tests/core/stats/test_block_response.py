"""The response of loci in blocks, against real refits and real splits of their reads."""

import numpy as np
import pytest

from relocus.core.base.progress import silent
from relocus.core.stats.forces import Forces
from relocus.simulate.chromosomes import contact_rates, pair_from_matrices, polymer, sequence

N = 150
BLOCKS = 50
SPLITS = 12


def pair_of_a_split(total, rng):
    upper = rng.binomial(np.triu(total), 0.5)
    a = upper + np.triu(upper, 1).T
    return pair_from_matrices([a], [total - a], blocks=BLOCKS, starts=4)


@pytest.fixture(scope="module")
def splits():
    rng = np.random.default_rng(0)
    total = sequence(contact_rates(polymer(N, rng)[0]), 4e6, rng)
    return [pair_of_a_split(total, rng) for _ in range(SPLITS)]


@pytest.fixture(scope="module")
def forces(splits):
    assert len(splits[0].contacts.bins) == BLOCKS
    return Forces(splits[0].frame, silent)


def within_blocks(fields):
    """Take each block's mean out of (fields, loci, 3)."""
    grouped = fields.reshape(len(fields), BLOCKS, -1, 3)
    return (grouped - grouped.mean(axis=2, keepdims=True)).reshape(fields.shape)


def size(fields):
    return np.sqrt(np.square(fields).sum(axis=-1).mean())


def test_the_fit_of_a_split_moves_as_predicted(splits, forces):
    predicted = forces.displacements(forces.between()[np.newaxis])
    fitted = -splits[0].displacement[np.newaxis]  # forces run from B to A
    assert size(predicted - fitted) < 0.1 * size(fitted)
    assert size(within_blocks(predicted - fitted)) < 0.1 * size(within_blocks(fitted))


def test_drawn_moves_are_as_long_as_those_of_refitted_splits(splits, forces, rng):
    drawn = forces.displacements(forces.of_counting([(500, rng)], silent))
    refitted = np.array([pair.displacement for pair in splits])
    assert size(drawn) == pytest.approx(size(refitted), rel=0.05)
    assert size(within_blocks(drawn)) == pytest.approx(size(within_blocks(refitted)), rel=0.05)


def test_a_fields_answer_does_not_depend_on_the_others_in_its_batch(forces, rng):
    fields = rng.normal(size=(150, N, 3)).astype(np.float32)
    together = forces.displacements(fields)
    for k in 0, 64, 149:
        alone = forces.displacements(fields[[k]])[0]
        np.testing.assert_allclose(together[k], alone, atol=1e-4 * size(alone))
