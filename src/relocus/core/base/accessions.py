"""The chromosomes that RefSeq and GenBank accessions stand for, in bioframe's assemblies."""

import re
from functools import cache

_ACCESSION = re.compile(r"(?i)[a-z]{2}_?\d{6}(\.\d+)?")


@cache
def _versions() -> dict[str, dict[str, tuple[str, int]]]:
    """Give each version of each accession its chromosome and length."""
    import bioframe  # slow to load, and few files have accessions

    known: dict[str, dict[str, tuple[str, int]]] = {}
    for assembly in bioframe.assemblies_available().query("provider == 'ucsc'")["provider_build"]:
        for row in bioframe.assembly_info(assembly).seqinfo.fillna("").itertuples():
            for alias in filter(_ACCESSION.fullmatch, row.aliases.split(",")):
                accession, _, version = alias.partition(".")
                found = row.name, int(row.length)
                known.setdefault(accession, {}).setdefault(version, found)
    return known


def _look_up(name: str) -> tuple[dict[str, tuple[str, int]], str]:
    accession, _, version = name.strip().upper().partition(".")
    is_accession = _ACCESSION.fullmatch(name.strip())
    return (_versions().get(accession, {}) if is_accession else {}), version


def chromosome_of(name: str) -> str:
    """Return chr21 for any version of NC_000021. Any other name is returned as it is."""
    versions, _ = _look_up(name)
    return next((chrom for chrom, _ in versions.values()), name)


def stated_length(name: str) -> int:
    """Return the length that an accession's version stands for, or 0 if it is not known."""
    versions, version = _look_up(name)
    return versions[version][1] if version in versions else 0
