import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relocus import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.bins import Bins


def genome(*kept):
    """A chromosome of ten bins of 100 bp, the last one short, for each list of unmasked bins."""
    whole = (Bins.tiling(Interval(f"chr{k + 1}", 0, 950), 100) for k in range(len(kept)))
    return Bins.joined([bins.take(np.array(own)) for bins, own in zip(whole, kept, strict=True)])


def test_the_table_has_every_chromosomes_unmasked_bins():
    bins = genome([0, 2], [3, 9])
    assert bins.table.to_numpy().tolist() == [
        ["chr1", 0, 100],
        ["chr1", 200, 300],
        ["chr2", 300, 400],
        ["chr2", 900, 950],
    ]
    assert (bins.n_masked, bins.chains) == (16, [slice(0, 2), slice(2, 4)])


def test_a_chain_breaks_at_a_gap_and_where_its_chromosome_ends():
    bins = genome([0, 1, 3], [4, 5])  # chr2 goes on just where chr1 stops
    assert [run.tolist() for run in bins.runs()] == [[0, 1], [2], [3, 4]]
    assert bins.intervals(np.array([2, 3, 4])) == "chr1:300-400,chr2:400-600"


@given(st.lists(st.sets(st.integers(0, 9), min_size=1).map(sorted), min_size=1, max_size=4))
def test_cis_pixels_are_classed_by_separation_and_trans_ones_by_their_chromosomes(kept):
    bins = genome(*kept)
    classes = bins.pixel_classes()
    first, second = np.meshgrid(bins.region_ids, bins.region_ids)
    cis = first == second
    assert (classes == classes.T).all()
    assert (classes[cis] == abs(bins.numbers[:, None] - bins.numbers)[cis]).all()
    assert (cis == (classes < bins.n_cis_classes)).all()
    trans = {(a, b, c) for a, b, c in np.stack([first, second, classes])[:, first < second].T}
    assert len(trans) == len({c for *_, c in trans}) == len(kept) * (len(kept) - 1) // 2


def test_a_step_for_one_chromosome_refuses_several():
    with pytest.raises(InputError, match="one chromosome, and was given chr1, chr2"):
        _ = genome([0], [0]).chrom
