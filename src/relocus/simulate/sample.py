"""The simulated sample data that ships with Relocus."""

from pathlib import Path

LABELS = ("Simulated A", "Simulated B")


def sample_folder() -> Path:
    """Inside the package when installed from a wheel; at the project's root in a checkout."""
    package = Path(__file__).parents[1]
    packaged = package / "sample_data"
    return packaged if packaged.is_dir() else package.parents[1] / "sample_data"


def sample_maps() -> tuple[Path, Path]:
    return sample_folder() / "simulated_a.cool", sample_folder() / "simulated_b.cool"


def sample_file(name: str) -> str:
    """One of traces.csv, gc.bedGraph, genes.bed, mark_a.narrowPeak and mark_b.narrowPeak."""
    return str(sample_folder() / f"simulated_{name}")


def sample_cohort() -> Path:
    """The simulated cohort's sheet. ``genotypes.vcf`` and the truth are beside it."""
    return sample_folder() / "cohort" / "samples.tsv"
