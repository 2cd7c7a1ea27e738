import numpy as np
import pandas as pd
import pytest

from relocus import InputError
from relocus.core.model.design import contrasts_of
from relocus.core.read.samples import design_of, read_samples, sample_sheet


@pytest.fixture
def sheet(tmp_path):
    """Make a table whose maps exist and are empty, so that opening one would fail."""

    def make(**columns):
        n = len(next(iter(columns.values())))
        paths = [tmp_path / f"{k}.cool" for k in range(n)]
        for path in paths:
            path.touch()
        return pd.DataFrame({"sample": [f"s{k}" for k in range(n)], "path": paths} | columns)

    return make


@pytest.mark.parametrize(
    ("columns", "conditions"),
    [
        ({"condition": ["day10", "day2", "day2"]}, ("day2", "day10")),
        ({"condition": ["KO", "rescue", "WT"]}, ("WT", "KO", "rescue")),
        ({"condition": ["a", "b", "c"], "time": [5, 1, 2]}, ("b", "c", "a")),
        ({"condition": ["0.5", "0.25", "-1", "10"]}, ("-1", "0.25", "0.5", "10")),
        ({"condition": ["a", "b"], "Time (hrs)": [5, 1]}, ("b", "a")),
        ({"time": [1_000_002, 1_000_001]}, ("1000001", "1000002")),
        ({"Time point": ["2 h", "0", "30min"]}, ("0", "30min", "2 h")),
    ],
)
def test_no_order_of_the_rows_changes_the_design(sheet, columns, conditions):
    table = sheet(**columns)
    design, paths = read_samples(table)
    again, same_paths = read_samples(table[::-1])
    assert design.conditions == again.conditions == conditions
    assert paths == same_paths


@pytest.mark.parametrize(
    ("texts", "times"),
    [
        (["0", "30min", "2 h"], [0, 30, 120]),
        (["t1", "t2", "t4"], [1, 2, 4]),
        (["D0", "D2,5"], [0, 2.5]),
        (["day0", "day-2", "day-4"], [0, 2, 4]),
        (["D-1", "D0", "D3"], [-1, 0, 3]),
        (["\N{MINUS SIGN}1 h", "0.0", "+30m"], [-60, 0, 30]),
    ],
)
def test_times_may_have_units(sheet, texts, times):
    np.testing.assert_allclose(read_samples(sheet(time=texts))[0].times, times)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"treatment": ["a", "b"]}, "needs a column named condition"),
        ({"condition": ["a", "a"], "time": [0, 1]}, "a has the times 0, 1"),
        ({"condition": ["a", "b"], "time": ["early", "late"]}, "gives the time 'early' for s0"),
        ({"condition": ["a", "b"], "time": ["3", "1 h"]}, "gives the time '3' for s0"),
        ({"time": ["10d", "3m"]}, "gives the time '3m'"),
        ({"condition": ["a", "b"], "time": [0, None]}, "gives no time for s1"),
        ({"condition": ["a", None]}, "expected the condition"),
        ({"condition": ["wt", "WT"]}, "spelled as in the rows above"),
        ({"condition": ["a", "b"], "path": ["absent.cool", "other.cool"]}, "There is no file"),
    ],
)
def test_a_bad_sheet_is_refused_with_the_reason(sheet, columns, reason):
    with pytest.raises(InputError, match=reason):
        read_samples(sheet(**columns))


def test_another_column_can_give_the_conditions(sheet):
    table = sheet(condition=["a", "a", "b"], dose=[10, 2, 2])
    assert design_of(sample_sheet(table, by="Dose")).conditions == ("2", "10")


def test_samples_need_no_names_and_no_other_column_replaces_theirs(sheet):
    table = sheet(condition=["a", "b"])
    assert sample_sheet(table.drop(columns="sample")).samples == ["0", "1"]
    assert sample_sheet(table.assign(cell="HCT116").iloc[:, ::-1]).samples == ["s0", "s1"]
    with pytest.raises(InputError, match="a path that no other row has"):
        sample_sheet(table.drop(columns="sample").assign(path=table["path"][0]))
    with pytest.raises(InputError, match="Name each map's condition"):
        sample_sheet(table["path"].tolist())


@pytest.mark.parametrize("name", ["cell", "barcode"])
def test_a_table_of_cells_finds_them_in_the_scool(tmp_path, name):
    scool = tmp_path / "cells.scool"
    scool.touch()
    table = tmp_path / "cells.tsv"
    table.write_text(f"sample\t{name}\tcell_type\tdonor\ns\tc1\tT\tx\ns\tc2\tB\ty\n")
    design = design_of(sample_sheet(table, scool=scool))
    assert design.conditions == ("B", "T")
    assert design.samples["path"].tolist() == [f"{scool}::/cells/c2", f"{scool}::/cells/c1"]
    assert design.samples["individual"].tolist() == ["y", "x"]


def test_a_mapping_keeps_its_order_and_gives_contrasts():
    design, paths = read_samples({"z": "z.cool", "a": ["a1.cool", "a2.cool"], "m": "m.cool"})
    assert paths == ["z.cool", "a1.cool", "a2.cool", "m.cool"]
    assert [each.name for each in contrasts_of(design)] == ["a vs z", "m vs z"]
    assert contrasts_of(design, [("m", "a")])[0].weights == (0, 1, -1)
    for asked, reason in ([("a", "x")], "no condition 'x'"), (["a", "m"], "as two conditions"):
        with pytest.raises(InputError, match=reason):
            contrasts_of(design, asked)
