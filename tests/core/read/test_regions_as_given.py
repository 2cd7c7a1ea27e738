import bioframe
import numpy as np
import pytest

import relocus
from relocus import InputError
from relocus.core.read.regions import region_text, region_texts

VIEW = bioframe.make_viewframe([("chr1", 0, 500, "p"), ("chr1", 500, 900, "q")])
ARMS = ["chr1:0-500", "chr1:500-900"]


@pytest.mark.parametrize(
    ("given", "texts"),
    [
        (VIEW, ARMS),
        (VIEW.iloc[0], ARMS[:1]),
        (VIEW.itertuples(), ARMS),
        (("chr1", np.int64(0), 5e2), ARMS[:1]),
        ([("chr1", 0, 500), "chr2", ("chr3", None, None)], [ARMS[0], "chr2", "chr3"]),
        (("chr1", "chr2", "chr3"), ["chr1", "chr2", "chr3"]),
        (None, []),
    ],
)
def test_each_form_names_its_regions(given, texts):
    assert region_texts(given) == texts


@pytest.mark.parametrize("given", [VIEW, VIEW[:0], ("chr1", -5, 9), ("chr1", 0.5, 9), 1.5])
def test_what_is_not_one_region_is_refused(given):
    with pytest.raises(InputError, match="region"):
        region_text(given)


def test_a_tuple_is_read_like_its_text(maps):
    by_tuple = relocus.check_maps(*maps, ("chrS", 5_000_000, None))
    assert repr(by_tuple) == repr(relocus.check_maps(*maps, "chrS:5-999Mb"))
