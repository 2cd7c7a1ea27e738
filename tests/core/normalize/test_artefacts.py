import cooler
import hictkpy
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag

import relocus
from relocus.core.base.errors import InputError
from relocus.core.base.genome import Interval
from relocus.core.model.artefacts import ARTEFACT_COLUMNS
from relocus.core.model.bins import Bins, separations
from relocus.core.model.design import Design
from relocus.core.normalize.artefacts.affected import affected_loci, affected_pixels
from relocus.core.normalize.distances import distances_of
from relocus.core.normalize.masking import masked_contacts
from relocus.core.normalize.within_blocks import within_block_residuals
from relocus.core.pipeline.map_inputs import MapReader
from relocus.core.read.genome_map import read_genome
from relocus.core.read.maps import open_map
from relocus.core.settings import Reconstruction
from relocus.report.folders import write_folder
from relocus.simulate.chromosomes import (
    RESOLUTION,
    contact_rates,
    moved,
    pair_from_matrices,
    pixels_of,
    polymer,
    sequence,
    smooth_field,
)
from relocus.simulate.rearrangements import derivatives, rearranged

N = 240
START, END, TARGET = 70, 100, 180
DEPTH = 3e6


def rates_of(compartment):
    """A power law, with compartments that show beyond the nearest bins."""
    separation = separations(np.arange(len(compartment)))
    strength = 0.5 * separation / (separation + 5)
    return np.exp(strength * np.outer(compartment, compartment)) / (separation + 1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def compartment(rng):
    return np.tanh(2 * smooth_field(N, 5, rng, axes=1)[:, 0])


@pytest.fixture
def draw(compartment, rng):
    def drawn(kind=None, share=1.0):
        matrix = sequence(rates_of(compartment), DEPTH, rng)
        if kind is None:
            return matrix
        return rearranged(matrix, derivatives(kind, N, START, END, TARGET), share, rng)

    return drawn


def contacts_of(a, b, **options):
    names = [[f"{side}{k}" for k in range(len(maps))] for side, maps in (("a", a), ("b", b))]
    bins = Bins.tiling(Interval("chrS", 0, len(a[0]) * RESOLUTION), RESOLUTION)
    pixels = [[pixels_of(matrix)] for matrix in (*a, *b)]
    design = Design.of_maps(("A", "B"), names)
    excluded = np.zeros(len(bins), bool)
    return masked_contacts(design, pixels, bins, excluded, Reconstruction(**options))


def read(paths, region=None):
    design = Design.of_maps(("A", "B"), [[str(path)] for path in paths])
    reader = MapReader(design, region and [region], None, Reconstruction())
    return pd.concat([reader.read(each).contacts.artefacts for each in reader.regions])


@pytest.mark.parametrize("share", [1.0, 0.5])
@pytest.mark.parametrize("kind", ["translocation", "inversion", "insertion", "deletion", "gain"])
def test_a_planted_artefact_is_named_once_at_its_place(draw, kind, share):
    (found,) = contacts_of([draw()], [draw(kind, share)]).artefacts.itertuples()
    assert (found.kind, found.condition, found.differs) == (kind, "B", True)
    wanted = (START - 1, START + 1) if kind == "translocation" else (START, END)
    assert np.divide((found.start, found.end), RESOLUTION) == pytest.approx(wanted, abs=1)
    if kind == "insertion":
        assert found.partner_start < TARGET * RESOLUTION < found.partner_end


@pytest.mark.parametrize("share", [1.0, 0.5])
def test_a_long_duplication_is_named_by_its_junction(draw, rng, share):
    duplicated = rearranged(draw(), derivatives("duplication", N, START, TARGET), share, rng)
    (found,) = contacts_of([draw()], [duplicated]).artefacts.itertuples()
    assert (found.kind, found.start, found.end) == ("duplication", 7_000_000, 18_000_000)


def test_a_short_duplication_is_named_a_gain(draw):
    (found,) = contacts_of([draw()], [draw("duplication", 0.5)]).artefacts.itertuples()
    assert (found.kind, found.start, found.end) == ("gain", 7_000_000, 10_000_000)


def test_a_deletion_without_a_junction_is_named_from_coverage(draw):
    emptied = draw()
    emptied[START:END] = emptied[:, START:END] = 0
    (found,) = contacts_of([emptied], [draw()]).artefacts.itertuples()
    assert (found.kind, found.condition, found.evidence) == ("deletion", "A", "coverage")
    assert (found.start, found.end) == (START * RESOLUTION, END * RESOLUTION)


def test_replicates_are_pooled(draw):
    contacts = contacts_of([draw("inversion"), draw("inversion")], [draw(), draw(), draw()])
    assert contacts.artefacts[["kind", "condition"]].to_numpy().tolist() == [["inversion", "A"]]


def test_a_shared_rearrangement_is_listed_and_sets_nothing_aside(draw, rng):
    molecules = derivatives("inversion", N, 40, 160)
    a, b = ([rearranged(draw(), molecules, 1, rng)] for _ in "ab")
    contacts = contacts_of(a, b)
    assert contacts.artefacts["condition"].tolist() == ["A", "B"]
    assert not contacts.artefacts["differs"].any()
    assert affected_pixels(contacts) is None
    assert not affected_loci(contacts).any()


def test_a_change_of_compartment_is_no_copy_change(rng):
    compartment = np.where(np.arange(N) % 60 < 50, 1.3, -1.3)
    switched = compartment.copy()
    switched[START:END] = -1.3
    a, b = (sequence(rates_of(each), DEPTH, rng) for each in (compartment, switched))
    assert np.median((b.sum(axis=1) / a.sum(axis=1))[START:END]) < 0.8
    assert contacts_of([a], [b]).artefacts.empty


@pytest.mark.parametrize("length", [12, 40])
def test_a_move_is_no_artefact(rng, length):
    for _ in range(5):
        structure, _ = polymer(N, rng)
        shifted = moved(structure, START + np.arange(length), np.array([0, 0.3, 0]))
        a, b = ([sequence(contact_rates(each), DEPTH, rng)] for each in (structure, shifted))
        assert not contacts_of(a, b).artefacts["differs"].any()


def test_an_enriched_library_is_refused_unless_both_are(compartment, rng, draw):
    bait = np.where(rng.random(N) < 0.15, 1, 0.1)
    rates = rates_of(compartment) * np.maximum.outer(bait, bait)
    enriched = [sequence(rates, DEPTH, rng) for _ in "ab"]
    with pytest.raises(InputError, match="B looks like an enriched library"):
        contacts_of([draw()], enriched[:1])
    assert contacts_of(enriched[:1], enriched[1:]).artefacts.empty


def test_coverage_that_is_merely_uneven_is_no_enrichment(compartment, rng, draw):
    bias = rng.lognormal(0, 0.7, N)
    uneven = sequence(rates_of(compartment) * np.outer(bias, bias), DEPTH, rng)
    assert contacts_of([draw()], [uneven]).artefacts.empty


def test_a_fold_that_random_ligations_flatten_in_one_map_is_no_junction_of_the_other(
    structure, rng
):
    rates = contact_rates(structure)
    ligated = 0.8 * rates / rates.mean() + 0.2
    a, b = ([sequence(each, 2e6, rng)] for each in (ligated, rates))
    assert not contacts_of(a, b).artefacts["differs"].any()


@pytest.mark.parametrize("kind", ["translocation", "inversion", "insertion", "deletion"])
def test_an_artefact_gives_no_region_where_it_would_unguarded(draw, kind):
    maps = [draw()], [draw(kind)]
    guarded, unguarded = (
        relocus.find_regions(pair_from_matrices(*maps, starts=4, artefacts=wanted), resamples=99)
        for wanted in (True, False)
    )
    assert guarded.table.empty
    assert not unguarded.table.empty


def test_the_inside_of_a_duplication_moves_no_other_locus(draw, rng):
    duplicated = rearranged(draw(), derivatives("duplication", N, START, TARGET), 1, rng)
    pair = pair_from_matrices([draw()], [duplicated], starts=4)
    loci = relocus.find_regions(pair, resamples=99).loci[~affected_loci(pair.contacts)]
    assert loci["p_counting"].median() > 0.1


def test_a_chromosome_with_no_contact_left_to_compare_is_refused(draw, rng):
    duplicated = rearranged(draw(), derivatives("duplication", N, 3, N - 3), 1, rng)
    with pytest.raises(InputError, match=r"\(duplication in B\) alter nearly every contact"):
        pair_from_matrices([draw()], [duplicated])


def test_affected_pixels_exert_no_force_on_blocks_or_on_their_loci(draw):
    contacts = contacts_of([draw()], [draw("inversion")], blocks=N // 2)
    ignored = affected_pixels(contacts)
    distances = distances_of(contacts, Reconstruction())
    ignored[np.diag_indices_from(ignored)] = False
    assert np.ptp(np.divide(*distances.targets[:, ignored])) < 1e-9  # each has a mean of 1
    assert not distances.slopes().sensitivity[ignored].any()
    block = (START + END) // 4
    residuals = within_block_residuals(
        *contacts.rows(contacts.blocks.runs[block]), block, distances.slopes()
    )
    assert not residuals.difference[:, ignored[block]].any()
    assert residuals.difference[:, ~ignored[block]].any()
    assert np.flatnonzero(affected_loci(contacts)).tolist() == list(range(START - 4, END + 4))


@pytest.mark.parametrize(
    ("kind", "share"), [("translocation", 0.5), ("insertion", 1.0), ("deletion", 1.0)]
)
def test_an_artefact_drags_no_other_locus(draw, kind, share):
    maps = [draw()], [draw(kind, share)]
    pair = pair_from_matrices(*maps, starts=8)
    outside = ~affected_loci(pair.contacts)
    assert outside.mean() > 0.8
    assert pair.relocalization[outside].max() < 0.1
    unguarded = pair_from_matrices(*maps, starts=8, artefacts=False)
    assert unguarded.artefacts.empty
    assert unguarded.relocalization[outside].max() > 0.1


def test_artefacts_are_told_written_and_saved(draw, tmp_path):
    pair = pair_from_matrices([draw()], [draw("inversion")], starts=8)
    assert "B has an inversion at chrS:7-10 Mb; it is not counted as a move." in pair.findings()
    write_folder(pair, tmp_path)
    written = pd.read_csv(tmp_path / "artefacts.tsv", sep="\t")
    assert list(written) == list(ARTEFACT_COLUMNS)
    assert written.iloc[0, :4].tolist() == ["inversion", "chrS", 7_000_000, 10_000_000]
    pd.testing.assert_frame_equal(relocus.load(tmp_path).artefacts, pair.artefacts)


def test_the_table_has_its_header_when_nothing_is_found(pair, tmp_path):
    write_folder(pair, tmp_path)
    assert (tmp_path / "artefacts.tsv").read_text() == "\t".join(ARTEFACT_COLUMNS) + "\n"
    assert relocus.load(tmp_path).artefacts.empty


def test_the_published_preset_does_not_look():
    assert not Reconstruction.from_preset("published").artefacts


def write_genome(path, matrix, n_bins):
    starts = np.tile(np.arange(n_bins), len(matrix) // n_bins) * RESOLUTION
    chroms = [f"chr{1 + k // n_bins}" for k in range(len(matrix))]
    bins = pd.DataFrame({"chrom": chroms, "start": starts, "end": starts + RESOLUTION})
    rows, columns, values = pixels_of(matrix)
    pixels = pd.DataFrame({"bin1_id": rows, "bin2_id": columns, "count": values.astype(int)})
    if path.suffix == ".cool":
        cooler.create_cooler(str(path), bins, pixels)
    else:
        pixels.to_csv(path, sep="\t", header=False, index=False)
        bins.assign(id=bins.index).to_csv(
            path.with_suffix(".bed"), sep="\t", header=False, index=False
        )
    return path


@pytest.mark.parametrize("suffix", [".cool", ".matrix"])
def test_trans_contacts_name_both_ends_of_a_translocation(rng, tmp_path, suffix):
    n = 100
    normal = block_diag(*[rates_of(np.zeros(n))] * 4) + 5e-4
    # In one copy, chr1 before bin 40 trades places with chr3 before bin 60.
    order = np.r_[200:260, 40:100, 100:200, 0:40, 260:300, 300:400]
    exchanged = np.empty_like(normal)
    chains = [rates_of(np.zeros(length)) for length in (120, 100, 80, 100)]
    exchanged[np.ix_(order, order)] = block_diag(*chains) + 5e-4
    paths = [
        write_genome(tmp_path / f"{name}{suffix}", sequence(rates, DEPTH, rng), n)
        for name, rates in (("a", normal), ("b", (normal + exchanged) / 2))
    ]
    columns = ["kind", "condition", "chrom", "start", "partner_chrom", "partner_start", "differs"]
    assert read(paths)[columns].to_numpy().tolist() == [
        ["translocation", "B", "chr1", 3_900_000, "chr3", 5_900_000, True],
        ["translocation", "B", "chr3", 5_900_000, "chr1", 3_900_000, True],
    ]
    assert read([paths[1], paths[1]], "chr1")["differs"].tolist() == [False, False]


def test_the_genome_map_of_a_hic_file_has_its_trans_contacts(shared):
    path = shared / "data" / "formats" / "hic" / "test_hic_miss_norms.hic"
    upper, bins = read_genome(open_map(path))
    wanted = hictkpy.File(str(path), bins.resolution).fetch("2", "5").to_numpy()
    assert wanted.any()
    assert np.array_equal(upper[bins.chains[1], bins.chains[4]], wanted)


@pytest.mark.parametrize(
    ("a", "b", "wanted"),
    [
        ("half_a", "half_b_noise20pct", []),
        ("half_a", "half_b_translocation_het", [["translocation", 34.9, 35.1]]),
        ("sv_control", "inversion_25-30Mb", [["inversion", 25, 30]]),
        ("sv_control", "insertion_het", [["insertion", 25, 27]]),
        ("half_a", "half_b_deletion", [["deletion", 28, 31]]),
    ],
)
def test_altered_real_maps(shared, a, b, wanted):
    found = read([shared / "cases" / "artefacts" / f"{name}.cool" for name in (a, b)])
    assert [[each.kind, each.start / 1e6, each.end / 1e6] for each in found.itertuples()] == wanted


def test_a_real_map_that_was_enriched_is_refused(shared):
    folder = shared / "cases" / "artefacts"
    with pytest.raises(InputError, match="enriched library"):
        read([folder / "half_a.cool", folder / "half_b_hichip.cool"])


def test_two_normal_karyotypes_have_no_artefact(shared):
    maps = [shared / "data" / "hic" / f"{name}.cool" for name in ("IMR90", "GM12878")]
    assert read(maps, "chr21").empty
    assert read(maps, "chr22").empty


def test_the_translocations_of_a_cancer_line_are_named(shared):
    folder = shared / "data" / "hic" / "cancer"
    found = read([folder / f"unnamed_{line}_5chroms_1Mb.cool" for line in ("healthy", "cancer")])
    assert set(found["condition"]) == {"B"}
    joined = found[found["evidence"] == "trans junction"].set_index("chrom")
    wanted = {"chr6": ("chrX", 58), "chrX": ("chr6", 62), "chr10": ("chr20", 57)}
    for chrom, (partner, megabases) in (wanted | {"chr20": ("chr10", 55)}).items():
        assert joined.loc[chrom, "partner_chrom"] == partner
        assert joined.loc[chrom, "start"] <= megabases * 1e6 <= joined.loc[chrom, "end"]
