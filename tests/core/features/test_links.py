import numpy as np
import pytest

import relocus


def test_a_bedpe_is_placed_on_loci_and_saved(pair, tmp_path):
    gap = pair.ends[np.argmax(np.diff(pair.bins) > 1)]
    rows = [
        "#chrom1 start1 end1 chrom2 start2 end2 name effect",
        "chrS 900000 940000 S 200000 240000 reversed -1.5",
        "chrS 200000 240000 chrS 900000 940000 again 3",
        f"chrS 200000 240000 chrS {gap} {gap + 100} masked 1",
        "chrS 200000 240000 chr2 900000 940000 trans 1",
        "chrS 300000 340000 chrS 500000 540000 plain 2",
    ]
    (path := tmp_path / "x.bedpe").write_text("\n".join(rows).replace(" ", "\t"))
    linked = relocus.annotate(pair, links=path)
    links = relocus.load(relocus.save(linked, tmp_path / "x.relocus")).links
    assert pair.bins[links[["i", "j"]]].tolist() == [[2, 9], [3, 5]]
    assert links["effect"].tolist() == [-1.5, 2]
    path.write_text(rows[4])
    with pytest.raises(relocus.InputError, match="No link joins two loci of chrS"):
        relocus.annotate(pair, links=path)
