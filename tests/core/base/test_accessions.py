import pytest

from relocus.core.base.accessions import stated_length
from relocus.core.base.genome import same_chromosome

NAMES = ["chr1", "chr2L", "chr4", "chr21", "chrX", "chrM", "NW_003315947.1"]


@pytest.mark.parametrize(
    ("accession", "chrom"),
    [
        ("NC_000021.8", "chr21"),
        ("NC_000021.7", "chr21"),
        ("nc_000023", "chrX"),
        ("CM000663.2", "chr1"),
        ("NC_000086.8", "chrX"),
        ("NT_033779.5", "chr2L"),
        ("NC_001136.10", "chr4"),
        ("NC_012920.1", "chrM"),
        ("NW_003315947.1", "NW_003315947.1"),
    ],
)
def test_an_accession_names_its_chromosome(accession, chrom):
    assert same_chromosome(accession, NAMES) == [chrom]
    assert same_chromosome(chrom, [accession]) == [accession]


def test_the_version_of_an_accession_states_a_length():
    names = "NC_000021.8", "NC_000021.9", "NC_000021", "chr21"
    assert list(map(stated_length, names)) == [48_129_895, 46_709_983, 0, 0]
