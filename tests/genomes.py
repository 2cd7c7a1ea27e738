"""Writing genome-wide maps. The manual's examples need this too, where there is no pytest."""

import cooler
import numpy as np
import pandas as pd


def write_genome(path, matrix, bins, **options):
    rows, columns = np.nonzero(np.triu(matrix))
    pixels = pd.DataFrame({"bin1_id": rows, "bin2_id": columns, "count": matrix[rows, columns]})
    cooler.create_cooler(str(path), bins, pixels, ordered=True, **options)
    return path


def write_sheet(folder, maps):
    """Write a cooler for each condition's (matrix, bins), and ``nuclei.tsv``."""
    for k, (matrix, bins) in enumerate(maps.values()):
        write_genome(folder / f"genome{k}.cool", matrix, bins)
    numbers = range(len(maps))
    sheet = {"sample": [f"s{k}" for k in numbers], "path": [f"genome{k}.cool" for k in numbers]}
    pd.DataFrame(sheet | {"condition": list(maps)}).to_csv(
        folder / "nuclei.tsv", sep="\t", index=False
    )
    return folder / "nuclei.tsv"
