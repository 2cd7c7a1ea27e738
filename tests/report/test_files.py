from dataclasses import replace
from io import StringIO

import gemmi
import h5py
import numpy as np
import pandas as pd
import pytest
from altered import with_bins, with_structures

import relocus
from relocus.core.read.tracks import TrackFile
from relocus.core.store.batches import RECORD
from relocus.report.sections import sections_of

DATA = ("bed", "bedgraph", "cif", "spacewalk", "multimds")


def rows(path, skip=1):
    return pd.read_csv(path, sep="\t", header=None, skiprows=skip)


def test_the_bed_covers_the_planted_moves(regions, truth, tmp_path):
    (path,) = relocus.export(regions, tmp_path, parts="bed")
    bed = rows(path)
    covered = {s for start, end in bed[[1, 2]].to_numpy() for s in range(start, end, 100_000)}
    assert covered == set(truth.dropna()["start"])
    assert bed[1].is_monotonic_increasing
    q = regions.table.set_index("region")["q"][bed[3].str.removeprefix("region_").astype(int)]
    assert q.max() < 1e-10
    assert set(bed[4]) == {1000}  # the highest that BED allows


def test_the_beds_score_is_of_q(regions, tmp_path):
    calls = replace(regions.analysis.calls, table=regions.table.assign(q=[0.01, 0.001]))
    weaker = relocus.Regions(replace(regions.analysis, calls=calls))
    bed = rows(*relocus.export(weaker, tmp_path, parts="bed"))
    assert dict(bed[[3, 4]].to_numpy()) == {"region_1": 200, "region_2": 300}


def test_effect_and_q_are_tracks(regions, tmp_path):
    relocus.export(regions, tmp_path, parts="bedgraph")
    loci = regions.loci
    assert rows(tmp_path / "effect.bedgraph")[3].tolist() == pytest.approx(loci["effect"], abs=1e-6)
    q = 10 ** -rows(tmp_path / "significance.bedgraph")[3].to_numpy(float)
    np.testing.assert_allclose(q, loci["q"].clip(lower=1e-15), rtol=1e-4)


def test_loci_that_were_not_tested_have_no_effect_and_no_q(inverted, earlier, tmp_path):
    _, *tested = relocus.export(inverted, tmp_path, parts="bedgraph")
    assert len(tested) == 2
    for path in tested:
        assert len(rows(path)) > 250
        assert not rows(path)[1].between(22e6, 26.9e6).any()
    paths = relocus.export(earlier, tmp_path / "earlier", parts="bedgraph")
    assert [path.name for path in paths] == ["relocalization.bedgraph"]


def test_the_bedgraph_reads_back_as_a_track(planted, tmp_path):
    (path,) = relocus.export(planted, tmp_path, parts="bedgraph")
    assert path.read_text().startswith("track type=bedGraph ")
    values = TrackFile(path).on_bins("chr7", planted.starts, planted.ends)
    assert values == pytest.approx(planted.relocalization, abs=1e-7)


def test_mmcif_has_a_chain_between_gaps_and_the_move_as_b_factor(planted, tmp_path):
    paths = relocus.export(planted, tmp_path, parts="cif")
    assert [path.name for path in paths] == ["chr7_a.cif", "chr7_b.cif"]
    structures = [gemmi.read_structure(str(path)) for path in paths]
    numbers = [[residue.seqid.num for residue in chain] for chain in structures[0][0]]
    assert numbers == [list(range(6, 21)), list(range(24, 49))]
    atoms = [[each.atom for each in structure[0].all()] for structure in structures]
    assert [atom.b_iso for atom in atoms[1]] == pytest.approx(planted.relocalization, abs=1e-5)
    points = np.array([[atom.pos.tolist() for atom in side] for side in atoms])
    scale = float(structures[0].info["_struct.title"].split("gyration is ")[1].split()[0])
    assert points == pytest.approx(planted.coordinates * scale, abs=1e-3)
    assert np.median(np.linalg.norm(np.diff(points[0], axis=0), axis=1)) == pytest.approx(3.8, 0.01)


def test_mmcif_names_more_chains_than_there_are_letters(planted, tmp_path):
    apart = with_bins(planted, starts=planted.starts * 2, ends=planted.starts * 2 + 1000)
    path, _ = relocus.export(apart, tmp_path, parts="cif")
    assert len({chain.name for chain in gemmi.read_structure(str(path))[0]}) == 40


def test_spacewalk_has_a_trace_for_each_condition(planted, tmp_path):
    known = with_bins(planted, chrom_length=159_138_663)
    with h5py.File(*relocus.export(known, tmp_path, parts="spacewalk")) as file:
        header = file["Header"].attrs
        assert (header["point_type"], header["genome"]) == ("single_point", "hg19")
        bins = file["relocus/genomic_position/regions"].asstr()[:].tolist()
        traces = np.array([file[f"relocus/spatial_position/t_{k}"] for k in (0, 1)])
    assert bins == [["chr7", f"{k}000", f"{k + 1}000"] for k in range(5, 48)]
    assert np.isnan(traces[:, 15:18]).all()
    assert np.delete(traces, [15, 16, 17], axis=1) == pytest.approx(1000 * planted.coordinates)


def test_loci_of_unequal_size_stay_one_chain(planted, tmp_path):
    starts = np.cumsum([1000, 3000] * 20)
    uneven = with_bins(planted, starts=starts, ends=np.append(starts[1:], 90_000))
    cif, _, sw = relocus.export(uneven, tmp_path, parts=("cif", "spacewalk"))
    assert len(gemmi.read_structure(str(cif))[0]) == 1
    with h5py.File(sw) as file:
        assert file["relocus/genomic_position/regions"][:, 1].astype(int).tolist() == list(starts)


def test_multimds_files_keep_a_row_for_each_masked_bin(planted, tmp_path):
    _, b, moved = relocus.export(planted, tmp_path, parts="multimds")
    lines = b.read_text().splitlines()
    assert lines[:3] == ["chr7", "1000", "5000"]
    assert lines[3 + 15] == "15\tnan\tnan\tnan"
    assert rows(b, 3).dropna().to_numpy()[:, 1:] == pytest.approx(planted.coordinates[1])
    assert rows(moved, 0).nlargest(1, 3).iloc[0, :3].tolist() == ["chr7", 30_000, 31_000]


def test_multimds_itself_reads_them(planted, tmp_path):
    reader = pytest.importorskip("multimds.data_tools")
    structure = reader.structure_from_file(relocus.export(planted, tmp_path, parts="multimds")[0])
    assert structure.getGenCoords() == list(planted.starts)
    assert np.array(structure.getCoords()) == pytest.approx(planted.coordinates[0])


def test_two_ranges_of_one_chromosome_get_their_own_files(two_ranges, tmp_path):
    relocus.export(two_ranges, tmp_path, parts=DATA)
    names = sorted(path.name for path in tmp_path.glob("*.sw"))
    assert names == ["chrS_0-9500000.sw", "chrS_9000000-14000000.sw"]
    graph = rows(tmp_path / "relocalization.bedgraph").to_numpy()
    assert (graph[1:, 1] >= graph[:-1, 2]).all()
    twice = two_ranges.with_frames(two_ranges.analysis.frames[:1] * 2)
    assert len({section.stem for section in sections_of(twice)}) == 2


@pytest.mark.parametrize(
    ("chrom", "stem"),
    [
        ("../x", "__x"),
        ("C:\\x y", "C__x_y"),
        ("=1+1", "_1_1"),
        ("aux", "aux_"),
        ("NC_1.9", "NC_1.9"),
    ],
)
def test_a_name_is_never_a_path(planted, tmp_path, chrom, stem):
    named = with_structures(with_bins(planted, chrom=chrom), conditions=('it\'s "é"\n;', "#b"))
    paths = relocus.export(named, tmp_path / "out", parts=DATA)
    written = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {*paths, tmp_path / "out" / RECORD}
    assert len(gemmi.read_structure(str(tmp_path / f"out/{stem}_a.cif"))[0]) == 2
    header, *lines = (tmp_path / "out/relocalization.bedgraph").read_text("utf-8").splitlines()
    assert header.count('"') == 4
    assert pd.read_csv(StringIO("\n".join(lines)), sep=r"\s+", header=None).shape == (40, 4)


def test_a_cancelled_export_writes_nothing(planted, tmp_path):
    def cancel(done, message):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        relocus.export(planted, tmp_path / "out", parts=DATA, progress=cancel)
    assert not (tmp_path / "out").exists()


def test_a_failed_export_leaves_the_earlier_files(planted, regions, tmp_path):
    (bed,) = relocus.export(planted, tmp_path, parts="bed")
    before = bed.read_bytes()
    (tmp_path / "multimds").touch()
    with pytest.raises(relocus.InputError, match="Cannot write"):
        relocus.export(regions, tmp_path, parts=DATA, overwrite=True)
    assert bed.read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"regions.bed", "multimds", RECORD}


def test_mistakes_are_named(planted, tmp_path):
    with pytest.raises(relocus.InputError, match="no part 'png'"):
        relocus.export(planted, tmp_path, parts=["bed", "png"])
    with pytest.raises(relocus.InputError, match="No part is chosen"):
        relocus.export(planted, tmp_path, parts=[])
    with pytest.raises(relocus.InputError, match="result of Relocus"):
        relocus.export(tmp_path, planted)
    with pytest.raises(relocus.InputError, match=r"end in \.html"):
        relocus.write_report(planted, tmp_path / "result.relocus")
