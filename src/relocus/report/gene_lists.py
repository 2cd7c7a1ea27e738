"""Write the genes of the regions, and their matched background, for enrichment tools."""

from collections.abc import Iterable

from relocus.core.read.gene_keys import plain_keys
from relocus.results.descriptions import TOWARD_ACTIVE, TOWARD_INACTIVE
from relocus.results.regions import Regions


def gene_lists(regions: Regions) -> dict[str, str]:
    """Give each file's name and text: lists of names, those of any ids, and a GMT of regions."""
    genes = regions.gene_moves
    genes = genes[genes["in_background"] | genes["region"].notna()]
    moved = genes[genes["region"].notna()]
    direction = moved["region"].map(regions.table.set_index("region")["direction"])
    lists = {"moved": moved, "background": genes}
    for each in TOWARD_ACTIVE, TOWARD_INACTIVE:
        if (direction == each).any():
            lists[each.replace(" ", "_")] = moved[direction == each]
    files = {f"genes/{name}.txt": _lines(own["gene"]) for name, own in lists.items()}
    if (genes["id"] != "").any():
        files |= {
            f"genes/{name}_ids.txt": _lines(plain_keys(own["id"])) for name, own in lists.items()
        }
    files["genes/regions.gmt"] = _lines(
        "\t".join([f"region_{site.number}", site.intervals, *site.genes.split(",")])
        for site in regions.sites.itertuples()
        if site.kind == "region" and site.genes
    )
    return files


def _lines(texts: Iterable[str]) -> str:
    return "".join(f"{text}\n" for text in dict.fromkeys(texts) if text)
