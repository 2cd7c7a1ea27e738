import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import relocus
from relocus.cli.commands import main
from relocus.results.measurements import measurement_findings
from relocus.simulate.sample import sample_file

MOVED, STILL = "chrS:6000000-7200000", "chrS:12000000-13000000"


def test_a_planted_move_is_found_and_a_still_range_is_not(annotated):
    moved, still = relocus.measure(annotated, [MOVED, ("S", 12_000_000, 13_000_000)]).itertuples()
    assert moved.q < 1e-6 < 0.05 < still.q
    assert still.effect_low == 0 < moved.effect_low < moved.effect < moved.effect_high
    assert "did not move" in still.description


def test_the_regions_measure_as_their_table_has_them(annotated):
    columns = ["region", "n_bins", "effect", "effect_low", "along", "across_high", "direction"]
    found = relocus.measure(annotated, annotated.table)
    pd.testing.assert_frame_equal(found[columns], annotated.table[columns], check_dtype=False)


def test_what_matches_nothing_keeps_its_row_and_is_named(annotated):
    table = relocus.measure(annotated, ["sim35", "NOPE", "chr9:1-2Mb", "chrS:900-901Mb"])
    assert list(table["q"].notna()) == [True, False, False, False]
    said = " ".join(measurement_findings(table))
    assert "1 row (NOPE), because no gene on chrS has that name" in said
    assert "(chr9:1-2Mb), because the result covers only chrS" in said


def test_a_set_is_one_row(annotated):
    (row,) = relocus.measure(annotated, {"mine": [MOVED, STILL, "NOPE"]}).itertuples()
    assert (row.name, row.n_bins, row.note) == ("mine", 22, "1 of 3 match nothing (NOPE)")


@pytest.mark.parametrize(
    "text",
    [
        "SIM35\nSIM1\n",
        "SIM35, SIM1\n",
        "gene\nSIM35\nSIM1\n",
        '"","baseMean","log2FoldChange"\n"SIM35",3.5,1.2\n"SIM1",4.5,-1.1\n',
        "id;symbol\n7;SIM35\n8;SIM1\n",
    ],
)
def test_lists_of_names_are_read_from_files(annotated, tmp_path, text):
    (path := tmp_path / "mine.txt").write_text(text)
    expected = relocus.measure(annotated, ["SIM35", "SIM1"])
    pd.testing.assert_frame_equal(relocus.measure(annotated, path), expected)


def test_a_pair_or_an_earlier_result_is_tested_first(pair, regions, earlier):
    columns = ["effect", "q", "along_low"]
    expected = relocus.measure(regions, MOVED)[columns]
    pd.testing.assert_frame_equal(relocus.measure(pair, MOVED)[columns], expected)
    assert relocus.measure(earlier, earlier.table)["moved"].all()


def test_artefacts_are_not_measured(inverted):
    table = relocus.measure(inverted, ["chrS:24-25Mb", STILL])
    assert list(table["note"]) == ["it lies in a rearrangement or a copy change", ""]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (["SIM35"], "no genes to look names up in. Add them"),
        ([], "nothing to measure"),
        ("missing.bed", "no file missing.bed"),
        ("chrS:5-2Mb", "must start before its end"),
    ],
)
def test_bad_input_is_refused(regions, where, message):
    with pytest.raises(relocus.InputError, match=message):
        relocus.measure(regions, where)


def test_the_command_writes_the_same_table(regions, tmp_path):
    saved = relocus.save(regions, tmp_path / "x.relocus")
    genes = sample_file("genes.bed")
    words = "measure", saved, "--at", genes, "-o", tmp_path / "out"
    assert "moved." in CliRunner().invoke(main, list(map(str, words))).output
    written = pd.read_csv(tmp_path / "out/measure.tsv", sep="\t")
    np.testing.assert_allclose(written["q"], relocus.measure(regions, genes)["q"], rtol=1e-6)
    assert CliRunner().invoke(main, list(map(str, words))).exit_code == 1
