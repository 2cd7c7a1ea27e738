"""Find the simulated sample data that ships with Relocus."""

from pathlib import Path

LABELS = ("Simulated A", "Simulated B")


def sample_folder() -> Path:
    """Find the sample's folder: inside the package in a wheel, or at the root of a checkout."""
    package = Path(__file__).parents[1]
    packaged = package / "sample_data"
    return packaged if packaged.is_dir() else package.parents[1] / "sample_data"


def sample_maps() -> tuple[Path, Path]:
    return sample_folder() / "simulated_a.cool", sample_folder() / "simulated_b.cool"


def sample_file(name: str) -> str:
    """Find a sample file: traces.csv, gc.bedGraph, genes.bed or mark_{a,b}.narrowPeak."""
    return str(sample_folder() / f"simulated_{name}")


def sample_cohort() -> Path:
    """Find the simulated cohort's sheet. ``genotypes.vcf`` and the truth are beside it."""
    return sample_folder() / "cohort" / "samples.tsv"


def sample_time_course() -> Path:
    """Find the simulated time course's sheet. Its truth is beside it."""
    return sample_folder() / "time_course" / "samples.tsv"
