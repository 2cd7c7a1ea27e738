"""False calls under counting noise and between cultures, on simulated maps."""

import numpy as np
import pandas as pd
import pytest
from planted import RUN, called, jaccard, library, search, sideways

import relocus
from relocus import InputError
from relocus.core.stats.cultures import LEAST_VARIATION, USUAL_VARIATION
from relocus.simulate.chromosomes import contact_rates, sequence, smooth_field


def cultures(structure, rng, count, size=0.08):
    shapes = (structure + size * smooth_field(len(structure), 6, rng) for _ in range(count))
    return [library(shape, rng) for shape in shapes]


def variation(regions):
    return regions.culture_variation["chrS"]


def test_p_is_uniform_against_counting_noise(structure, rng):
    runs = [
        search([library(structure, rng, 2e6)], [library(structure, rng, 2e5)], test="reads")
        for _ in range(40)
    ]
    loci = pd.concat([run.loci for run in runs])
    assert (loci["relocalization"] / loci["noise"]).pow(2).mean() == pytest.approx(1, abs=0.08)
    assert loci["p"].median() == pytest.approx(0.5, abs=0.05)
    assert np.mean(loci["p"] <= 0.05) == pytest.approx(0.05, abs=0.015)
    # Two runs are expected to fail each of these; six have a chance of 1.4%.
    assert sum(len(run.table) > 0 for run in runs) <= 5
    assert sum(run.loci["bound"].any() for run in runs) <= 5
    assert all((run.global_p <= 0.05) == (len(run.table) > 0) for run in runs)


@pytest.mark.slow
def test_replicates_cover_variation_between_cultures(structure, rng):
    runs = [search(cultures(structure, rng, 2), cultures(structure, rng, 2)) for _ in range(16)]
    assert "variation between replicates" in runs[0].noise_statement
    assert sum(len(run.table) > 0 for run in runs) <= 2
    assert np.median([run.global_p for run in runs]) > 0.2
    assert relocus.find_regions(runs[0].pair, test="reads", resamples=100).global_p < 0.01


def test_a_move_above_the_variation_between_cultures_is_found(structure, rng):
    regions = search(cultures(structure, rng, 3), cultures(sideways(structure, RUN, 0.6), rng, 3))
    assert jaccard(called(regions), np.intersect1d(RUN, regions.pair.bins)) >= 0.7


def test_a_stretch_where_replicates_disagree_is_not_called(structure, rng):
    overdispersed = [library(sideways(structure, RUN, by), rng) for by in (0, 0.8)]
    steady = [library(structure, rng) for _ in range(2)]
    assert search(steady, overdispersed).table.empty
    assert len(search(steady, overdispersed, test="reads").table) > 0


def test_only_close_conditions_lower_the_variation_between_cultures(structure, rng):
    a = [library(structure, rng) for _ in range(2)]
    other = structure + 0.4 * smooth_field(150, 6, rng)
    assert variation(search(a, [library(other, rng) for _ in range(2)])) == USUAL_VARIATION
    close = search(a[:1], a[1:])
    assert variation(close) == LEAST_VARIATION
    assert f"{LEAST_VARIATION} radii" in close.noise_statement


def test_replicates_raise_the_variation_even_if_it_was_given(structure, rng):
    a, b = (cultures(structure, rng, 2, size=0.3) for _ in range(2))
    assert variation(search(a, b)) > USUAL_VARIATION
    assert variation(search(a, b, culture_variation=0.01)) > USUAL_VARIATION
    assert variation(search(a[:1], b[:1], culture_variation=0.01)) == 0.01
    with pytest.raises(InputError, match="two or more maps"):
        search(a[:1], b[:1], test="replicates")


def test_swapped_labels_are_pointed_out(structure, rng):
    other = structure + 0.4 * smooth_field(150, 6, rng)
    a1, a2, b1, b2 = (library(shape, rng) for shape in (structure, structure, other, other))
    swapped = search([a1, b1], [a2, b2])
    assert swapped.table.empty
    assert any("labels are swapped" in line for line in swapped.findings())
    assert not any("swapped" in line for line in search([a1, a2], [b1, b2]).findings())


def test_a_thinly_covered_locus_must_move_further(structure, rng):
    kept = np.where(np.isin(np.arange(150), RUN), 0.33, 1)
    a, b = library(structure, rng), library(structure, rng)
    thinned = np.triu(rng.binomial(b, np.outer(kept, kept)))
    even, thin = (
        search([a], [each], culture_variation=0.2).loci.set_index("start")
        for each in (b, thinned + np.triu(thinned, 1).T)
    )
    widths = [loci["effect_high"] - loci["effect"] for loci in (even, thin)]
    widening = (widths[1] / widths[0]).dropna()
    assert widening.max() > 1.15
    assert widening.median() == pytest.approx(1, abs=0.01)


def test_pools_of_a_few_cells_give_no_region(structure, rng):
    def cell():
        # Each cell has its own shape, and its reads fall on the few pairs that touch in it.
        rates = contact_rates(structure + 0.4 * smooth_field(150, 3, rng))
        return sequence(rates * rng.gamma(0.2, size=rates.shape), 1.5e4, rng)

    def pool():
        return sum(cell() for _ in range(16))

    a, b = pool(), pool()
    regions = search([a], [b])
    assert regions.table.empty
    assert "come in clumps" in regions.noise_statement
    assert len(search([a], [b], test="reads").table) > 0
    bulk = search([library(structure, rng, 5e5)], [library(structure, rng, 5e5)])
    assert bulk.searched[0].constants["clumping"] == pytest.approx(1, abs=0.1)


def test_many_replicates_measure_each_locus_by_itself(structure, rng):
    def varying():
        return [library(sideways(structure, RUN, rng.normal(0, 0.15)), rng) for _ in range(5)]

    loci = search(varying(), varying()).loci
    widths = loci["effect_high"] - loci["effect"]
    in_run = (loci["start"] // 100_000).isin(RUN)
    assert widths[in_run].median() > 1.3 * widths[~in_run].median()
    assert loci["region"].isna().all()
