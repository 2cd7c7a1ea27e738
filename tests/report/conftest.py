from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from altered import with_bins, with_structures
from browser import chromium

import relocus

LONG = tuple(f"Lymphoblastoid_cells_treated_for_{hours}_hours_with_auxin_" * 2 for hours in (0, 48))


@pytest.fixture(scope="session")
def planted():
    """Forty loci on a helix from bin 5, without bins 20-22. Only bin 30 moves."""
    bins = np.setdiff1d(np.arange(5, 48), [20, 21, 22])
    loci = {"chrom": "chr7", "start": bins * 1000, "end": bins * 1000 + 1000}
    a = pd.DataFrame(loci | {"x": np.cos(bins), "y": np.sin(bins), "z": bins / 8})
    b = a.assign(x=a["x"] + 2 * (bins == 30))
    return relocus.from_structures(a, b, align=False)


@pytest.fixture(scope="session")
def hostile(fit, annotated):
    """Everything that a result can hold, under names that look like markup, paths and formulas."""
    pair = annotated.pair
    named = with_structures(
        with_bins(pair, chrom="../x"), conditions=("<b>x</b></script>", '_$x^$ "=1+1"')
    )
    frame = named.frame.annotated(
        fish=fit.agreement,
        genes=pair.frame.annotations.genes.assign(name="<i>gene"),
        tracks=(replace(pair.tracks[0], name="<u>mark"),),
    )
    calls = replace(annotated.analysis.calls, table=annotated.table.assign(chrom="../x"))
    frames = (replace(frame, tests=annotated.searched),)
    return relocus.Regions(replace(annotated.analysis, frames=frames, calls=calls))


@pytest.fixture(scope="session")
def two_ranges(maps):
    """They overlap by half a megabase."""
    pairs = [relocus.reconstruct(*maps, f"chrS:{span}Mb") for span in ("0-9.5", "9-14")]
    return relocus.find_regions(pairs, resamples=20, rotations=0)


@pytest.fixture(scope="session")
def long_named(annotated, fit):
    frame = with_structures(annotated.pair, conditions=LONG).frame
    genes = frame.annotations.genes
    frame = frame.annotated(
        fish=fit.agreement,
        genes=genes.assign(name=genes["name"] + "-readthrough-antisense"),
        tracks=tuple(replace(track, name=track.name * 12) for track in frame.annotations.tracks),
    )
    return annotated.with_frames([replace(frame, tests=annotated.searched)])


@pytest.fixture(scope="session")
def _browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as tab:
        yield tab


@pytest.fixture
def tab(_browser):
    yield _browser
    assert not _browser.errors
