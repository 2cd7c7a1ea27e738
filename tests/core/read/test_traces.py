from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import specimens as make
from damage import DAMAGE, damaged
from hypothesis import given, settings
from hypothesis import strategies as st

from relocus import InputError
from relocus.core.read.missing_codes import XYZ
from relocus.core.read.traces import read_spots

STEP = 50_000
PROBES = pd.DataFrame({"chrom": "chr2", "start": np.arange(8) * STEP + 1})
PROBES = PROBES.assign(end=PROBES["start"] + STEP, barcode=range(1, 9))
PLAIN = ["trace", "chrom", "start", "end", *XYZ]


def some_spots(seed=0):
    walks = 20 + np.random.default_rng(seed).normal(0, 0.2, (4, 8, 3)).cumsum(axis=1)
    spots = pd.concat([PROBES.assign(trace=str(k)) for k in range(1, 5)], ignore_index=True)
    return spots.join(pd.DataFrame(walks.reshape(-1, 3).round(3), columns=XYZ))


def fofct(spots, separator):
    head = f"##Genome_Assembly=GRCh38\n##XYZ_Unit=micron\n##Columns=(Spot_ID, {', '.join(PLAIN)})\n"
    return head + spots[PLAIN].to_csv(sep=separator, header=False)


def pyhim(spots):
    head = "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: x, datatype: float32}\n# meta: !!omap\n"
    head += "# - comments: [xyz_unit=micron, genome_assembly=hg38]\n# schema: astropy-2.0\n"
    rows = spots.assign(chrom="xxxxx", start=0, end=999_999_999)[[*PLAIN, "barcode"]]
    names = ["Trace_ID", "Chrom", "Chrom_Start", "Chrom_End", *XYZ, "Barcode #"]
    return head + rows.to_csv(sep=" ", header=names, index_label="Spot_ID")


def su_2020(spots):
    columns = {f"{axis.upper()}(nm)": (spots[axis] * 1000).round().astype(int) for axis in "zxy"}
    ranges = "chr2:" + spots["start"].astype(str) + "-" + spots["end"].astype(str)
    columns |= {"Genomic coordinate (hg38)": ranges, "Chromosome copy number": spots["trace"]}
    return pd.DataFrame(columns).to_csv(sep="\t", index=False)


LAYOUTS = {
    "plain": lambda spots: "On hg38\n" + spots[PLAIN].to_csv(index=False),
    "FOF-CT": lambda spots: fofct(spots, ","),
    "FOF-CT with spaces": lambda spots: fofct(spots, " "),
    "pyHiM": pyhim,
    "Su 2020": su_2020,
}


def read(source, probes=None, stated=""):
    return read_spots(source, probes, "auto", stated, "")


def counts(spots):
    return [(each.kind, each.count) for each in spots.left_out]


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=4)
@given(
    seed=st.integers(0, 1000),
    code=st.sampled_from([-1, 0, -9999]),
    rows=st.sets(st.integers(0, 23), max_size=9),
)
def test_each_layout_gives_back_its_spots_without_the_codes(
    tmp_path_factory, layout, seed, code, rows
):
    written = some_spots(seed)
    written.loc[[*rows], XYZ] = code / 1000 if layout == "Su 2020" else code
    path = make.write(
        tmp_path_factory.mktemp("traces") / "x.txt", [], head=LAYOUTS[layout](written)
    )
    spots = read(path, PROBES if layout == "pyHiM" else None)
    expected = written.drop(list(rows))
    assert spots.table[PLAIN[:4]].to_numpy().tolist() == expected[PLAIN[:4]].to_numpy().tolist()
    np.testing.assert_allclose(spots.table[XYZ], expected[XYZ])
    assert spots.assembly == "hg38"
    assert counts(spots) == ([("spot", len(rows))] if rows else [])


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=15)
@given(damage=DAMAGE)
def test_damaged_traces_give_spots_or_a_refusal(tmp_path_factory, layout, damage):
    path = make.write(tmp_path_factory.mktemp("fuzz") / "x", [], head=LAYOUTS[layout](some_spots()))
    with suppress(InputError):
        spots = read(damaged(path, damage), PROBES if layout == "pyHiM" else None)
        assert np.isfinite(spots.table[XYZ]).all(axis=None)


def test_traces_may_all_start_at_the_origin():
    spots = some_spots()
    spots[XYZ] -= spots.groupby("trace")[XYZ].transform("first")
    assert len(read(spots).table) == len(spots)


def test_spots_and_probes_that_are_left_out_are_named():
    spots = some_spots()
    spots.loc[[1, 2], "trace"] = "-1", ""
    spots.loc[4, "x"] = np.nan
    spots.loc[5, "z"] = -1
    spots.loc[spots["barcode"] == 7, XYZ] = 0
    found = read(spots[spots["barcode"] != 8], PROBES)
    assert [each.examples for each in found.left_out] == [
        ("line 2", "line 3"),
        ("chr2:350001-400001", "chr2:300001-350001"),
        ("line 5",),
        ("line 6", "line 7", "line 14", "line 21", "line 28"),
    ]


def test_pyhim_needs_its_barcodes_and_its_assembly_may_be_overruled(tmp_path):
    path = make.write(tmp_path / "x.ecsv", [], head=pyhim(some_spots()))
    with pytest.raises(InputError, match="does not say where its probes lie"):
        read(path)
    with pytest.raises(InputError, match="It lacks 8"):
        read(path, PROBES[:-1])
    assert read(path, PROBES, "hg19").assembly == "hg19"


def test_a_region_is_not_tiled_by_some_of_its_probes():
    spots = some_spots().query("barcode not in (3, 8)")
    with pytest.raises(InputError, match="6 of the probes numbered up to 7"):
        read(spots, "chr2:0-800kb")


def test_sus_traces_are_read(shared):
    spots = read(shared / "data/fish/Su2020_IMR90_chr2_9_traces_hg38.tsv.gz")
    assert (len(spots.table), spots.table["trace"].nunique(), spots.unit) == (8415, 9, "nm")
