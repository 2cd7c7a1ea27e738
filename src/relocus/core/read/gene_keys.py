"""Matching the rows of a table to genes, by name or by id."""

import pandas as pd

# An Ensembl id may come with a prefix, a version or a symbol: gene:ENSG00000141510.17_2|TP53.
_ENSEMBL = r"^(?:gene:)?(ENS[A-Z]*\d{6,})(?:\.\d+(?:_\d+)?)?(?:(_PAR_Y)|[|_:].*)?$"


def plain_keys(keys: pd.Series) -> pd.Series:
    """Drop the versions of Ensembl ids. Names such as AC004471.10 are not versions, and stay."""
    return keys.astype(object).str.replace(_ENSEMBL, r"\1\2", regex=True).astype(str)


def respelled(keys: pd.Series, known: pd.Series) -> pd.Series:
    """Give each key that differs from a ``known`` one only in case the spelling of that one.

    Genes can differ in case alone, as the fly's Dl and dl do. So a key keeps its spelling if it
    could mean several genes, or if another key spells that gene exactly.
    """
    names = known.drop_duplicates()
    names = names[~names.str.casefold().duplicated(keep=False) & ~names.isin(keys)]
    spellings = dict(zip(names.str.casefold(), names, strict=True))
    return keys.map(lambda key: spellings.get(key.casefold(), key))


def best_keys(keys: pd.DataFrame, genes: pd.DataFrame) -> tuple[pd.Series, str]:
    """Choose the column of ``keys`` that finds most ``genes``, and their "id" or "name" for it.

    An id is preferred, since genes may share a name.
    """
    columns = [plain_keys(column) for _, column in keys.items()]
    known = {field: set(plain_keys(genes[field]).str.casefold()) - {""} for field in ("id", "name")}
    pairings = [(column, field) for field in known for column in columns]
    return max(pairings, key=lambda each: len(known[each[1]].intersection(each[0].str.casefold())))
