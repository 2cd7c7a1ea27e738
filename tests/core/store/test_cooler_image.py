import cooler
import numpy as np
import pandas as pd

from relocus.core.store.cooler_image import cooler_image


def test_cooler_reads_it_as_one_of_its_own(tmp_path, rng):
    bins = cooler.binnify(pd.Series({"chr2": 950, "chr1": 400}), 100).assign(weight=0.5)
    upper = np.triu(rng.poisson(1, (len(bins), len(bins))))
    rows, columns = np.nonzero(upper)
    pixels = pd.DataFrame({"bin1_id": rows, "bin2_id": columns, "count": upper[rows, columns]})
    chunks = [tuple(chunk.to_numpy().T) for chunk in (pixels[:20], pixels[20:])]
    (tmp_path / "a.cool").write_bytes(cooler_image(bins, 100, chunks, np.int32, "mm10").getvalue())
    cooler.create_cooler(str(tmp_path / "b.cool"), bins, pixels, assembly="mm10")
    ours, theirs = (cooler.Cooler(str(tmp_path / name)) for name in ("a.cool", "b.cool"))
    pd.testing.assert_frame_equal(ours.bins()[:], theirs.bins()[:], check_dtype=False)
    np.testing.assert_array_equal(*(each.matrix().fetch("chr1", "chr2") for each in (ours, theirs)))
    unshared = {"creation-date": None, "generated-by": None}
    assert ours.info | unshared == theirs.info | unshared
