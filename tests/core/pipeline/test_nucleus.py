"""The tests of a nucleus, on matrices and with no fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

from relocus.core.fit.nucleus.radial import radii_by_rule
from relocus.core.model.annotations import Track
from relocus.core.model.design import Contrast, Design
from relocus.core.normalize.artefacts.trans import trans_joins
from relocus.core.normalize.nucleus.artefacts import genome_artefacts
from relocus.core.normalize.nucleus.masking import genome_contacts, in_trans, symmetric_reads
from relocus.core.pipeline.nucleus import Genome
from relocus.core.settings import Positioning
from relocus.core.stats.nucleus.contacts import find_hubs
from relocus.core.stats.nucleus.null import OF_LOCI
from relocus.core.stats.nucleus.radial_test import radial_test
from relocus.simulate.chromosomes import sequence
from relocus.simulate.nucleus import INWARD


@pytest.fixture
def bins(planted_nucleus):
    return planted_nucleus.bins


@pytest.fixture
def rates(planted_nucleus):
    return planted_nucleus.rates[0]


def contacts_of(bins, every_rates, depths=1e7, conditions=(0, 1), **columns):
    rng = np.random.default_rng(0)
    depths = np.broadcast_to(depths, len(every_rates))
    maps = [
        sequence(*each, rng).astype(np.float32) for each in zip(every_rates, depths, strict=True)
    ]
    samples = pd.DataFrame({"sample": [f"s{k}" for k in range(len(maps))], **columns})
    design = Design.of_samples("AB", conditions, samples)
    contacts = genome_contacts(
        design, maps, [True] * len(maps), bins, np.ones(len(bins), bool), 0.1
    )
    joins = [trans_joins(np.triu(each), bins) for each in maps]
    return replace(contacts, artefacts=genome_artefacts(contacts, joins))


def run_test(contacts, **options):
    genome = Genome.of(contacts)
    hubs = find_hubs(genome.maps, genome.inward)
    evidence = genome.evidence(radii_by_rule(genome.maps, genome.inward), hubs)
    points = np.random.default_rng(0).normal(size=(len(hubs), 3))
    return radial_test(
        evidence, Contrast.between("AB", 0, 1), points, Positioning(**options), 0
    ), hubs


def n_called(test):
    return sum(
        (each["q"] <= 0.05).sum() for each in (test.loci, test.chromosomes, test.pairs, test.hubs)
    )


@pytest.mark.parametrize(
    "kind", ["coverage", "trans share", "decay", "ligations", "even ligations"]
)
def test_a_technical_difference_moves_nothing(bins, rates, kind):
    rng = np.random.default_rng(1)
    bias = np.exp(rng.normal(0, 0.3, len(bins)) + rng.normal(0, 0.1, 10)[bins.region_ids])
    biased = rates * np.outer(bias, bias)
    coverage = rates.sum(axis=1)
    a, b = {
        "coverage": (rates, biased),
        "trans share": (rates, np.where(in_trans(bins), 0.4, 1) * rates),
        "decay": (rates, np.where(in_trans(bins), 0.3, (1 + bins.pixel_classes()) ** -0.4) * rates),
        "ligations": (rates, rates + 0.25 * np.outer(coverage, coverage) / coverage.sum()),
        "even ligations": (biased, biased + 0.25 * biased.mean()),
    }[kind]
    test, _ = run_test(contacts_of(bins, [a, b], (3e7, 1e7)))
    assert n_called(test) == 0
    assert test.loci["effect"].std() < OF_LOCI.least


def test_counting_noise_alone_is_calibrated(bins, rates):
    test, _ = run_test(contacts_of(bins, [rates, rates], (4e6, 1e6)), culture_variation=0)
    assert 0.02 < np.mean(test.loci["p"] < 0.05) < 0.08


def test_a_pair_and_a_hub_are_found(bins, rates):
    ids = bins.region_ids
    hub = np.isin(
        np.arange(len(bins)), [[each.start + 8, each.start + 9] for each in bins.chains[:4]]
    )
    pair = np.outer(ids == 4, ids == 6)
    changed = rates * (1 + (pair | pair.T))
    changed += 20 * rates[in_trans(bins)].mean() * np.outer(hub, hub) * in_trans(bins)
    test, hubs = run_test(contacts_of(bins, [rates, changed]))
    assert np.array_equal(hubs == 1, hub)
    assert test.hubs["effect_low"][0] > 2
    first, second = np.triu_indices(10, 1)
    strongest = test.pairs["effect"].idxmax()
    assert (first[strongest], second[strongest]) == (4, 6)
    assert test.pairs["q"][strongest] < 0.001


def test_a_chromosome_that_leaves_the_active_compartment_moves_outward(
    planted_nucleus, bins, rates
):
    inner = np.outer(bins.region_ids == 7, planted_nucleus.radial[0] < 0.7) & in_trans(bins)
    buried = np.where(inner | inner.T, 0.6, 1)
    chromosomes = run_test(contacts_of(bins, [rates, rates * buried]))[0].chromosomes
    assert chromosomes["effect"].idxmax() == 7
    assert list(np.flatnonzero(chromosomes["q"] < 0.001)) == [7]


def test_reads_mismapped_between_a_few_repeats_move_no_locus(bins, rates):
    is_repeat = np.isin(np.arange(len(bins)), [each.start + 12 for each in bins.chains[::2]])
    spikes = np.outer(is_repeat, is_repeat) & in_trans(bins)
    mismapped = rates + 25 * spikes * rates[in_trans(bins)].mean()
    test, _ = run_test(contacts_of(bins, [rates, mismapped]))
    assert test.loci["effect"][is_repeat].abs().max() < OF_LOCI.least


def test_pools_of_cells_with_their_own_neighbours_change_no_pair(bins, rates):
    ids = bins.region_ids
    # In a pool of 50 cells, the contact of two chromosomes has an sd of 20%.
    draws = np.random.default_rng(0).gamma(25, 1 / 25, (2, 45))
    pools = [rates * (squareform(each) + np.eye(10))[np.ix_(ids, ids)] for each in draws]
    assert run_test(contacts_of(bins, pools))[0].pairs["q"].min() > 0.05


def test_a_translocation_and_a_lost_chromosome_are_named_and_move_nothing(bins, rates):
    first, second = bins.chains[0], bins.chains[2]
    joined = rates.copy()
    apart = np.add.outer(np.arange(30)[::-1], np.arange(second.stop - second.start - 25)) + 1
    joined[:30, second.start + 25 : second.stop] += 3 * np.diag(rates, 1).mean() / apart
    joined[:30, 30 : first.stop] *= 0.7
    joined = np.triu(joined) + np.triu(joined, 1).T
    is_lost = bins.region_ids == 5
    joined *= np.where(np.logical_or.outer(is_lost, is_lost), 0.5, 1)
    contacts = contacts_of(bins, [rates, joined])
    found = contacts.artefacts[["kind", "chrom", "condition"]].to_numpy().tolist()
    assert found == [
        ["translocation", "chrS1", "B"],
        ["translocation", "chrS3", "B"],
        ["loss", "chrS6", "B"],
    ]
    test, _ = run_test(contacts)
    assert n_called(test) == 0
    assert not test.loci["tested"][is_lost].any()
    assert (~test.pairs["tested"]).sum() == 1


def test_what_differs_between_individuals_is_no_move_and_pairing_recovers_power(
    planted_nucleus, bins
):
    a, b = planted_nucleus.rates
    moved = planted_nucleus.loci_in(INWARD)
    unpaired = contacts_of(bins, [a, a, b, a], conditions=(0, 0, 1, 1))
    test, _ = run_test(unpaired)
    assert test.null == "replicated"
    assert test.regions.empty

    # Three libraries of one individual are one unit, and cannot outvote the other.
    people = {"conditions": (0, 0, 1, 1, 1, 1), "individual": [*"pqrrrs"]}
    assert run_test(contacts_of(bins, [a, a, b, b, b, a], **people))[0].regions.empty

    rows = np.isin(np.arange(len(bins)), moved)
    own = np.where(in_trans(bins) & np.logical_or.outer(rows, rows), 5, 1)
    four = [a, a * own, b, b * own]
    paired, _ = run_test(contacts_of(bins, four, conditions=(0, 0, 1, 1), individual=[*"pqpq"]))
    alone, _ = run_test(contacts_of(bins, four, conditions=(0, 0, 1, 1)))
    assert (paired.loci["p"][moved] < alone.loci["p"][moved]).all()


def test_a_track_orients_only_if_it_follows_the_compartments(planted_nucleus, bins, rates):
    contacts = contacts_of(bins, [rates, rates])
    genes = -planted_nucleus.radial[:1]
    assert Genome.of(contacts, Track("genes", (), genes)).rule.holds
    for values in -genes, np.random.default_rng(0).normal(size=genes.shape):
        assert not Genome.of(contacts, Track("other", (), values)).rule.holds


def test_balanced_values_are_turned_back_into_reads(rates):
    reads = sequence(rates, 1e6, np.random.default_rng(0))
    weights = 1 / reads.sum(axis=1)
    found, is_counts = symmetric_reads(
        np.triu(reads * np.outer(weights, weights)).astype(np.float32)
    )
    assert not is_counts
    assert found.sum() == pytest.approx(reads.sum(), rel=0.1)
