import pandas as pd
import pytest

from relocus import InputError
from relocus.cohort import correct, read_sheet

PLAIN = "sample,path,batch,condition,age\n001,a.cool,1,none,41.5\nx y,sub/b.cool,2,drug,38\n"


def sheet_of(**columns):
    """Its maps do not exist, so an error that is not about them came before any was read."""
    names = [f"s{k}" for k in range(len(columns["batch"]))]
    return pd.DataFrame({"sample": names, "path": names} | {k: list(v) for k, v in columns.items()})


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace(",", "\t").replace("\n", "\r\n").replace("/", "\\"),
        "My samples, 2024\n\n" + PLAIN.replace(",", ";").replace("41.5", "41,5") + "#z;z;2;drug;1",
        'Age,Batch,"Sample ID",File,Condition\n41.5,1,001,a.cool,none\n\n38,2,x y,sub/b.cool,drug',
    ],
)
def test_a_sheet_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "sheet.csv").write_bytes(text.encode())
    assert read_sheet(tmp_path / "sheet.csv").table.to_dict("list") == {
        "sample": ["001", "x y"],
        "path": [str((tmp_path / name).resolve()) for name in ("a.cool", "sub/b.cool")],
        "batch": ["1", "2"],
        "individual": ["001", "x y"],
        "condition": ["none", "drug"],
        "age": [41.5, 38],
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("batch", "lot", "needs a column named batch"),
        ("x y", "001", "line 3: expected a sample that no other row has"),
        ("sub/b.cool", "sub/../a.cool", "line 3: expected a path that no other row has"),
        ("drug", "NA", "line 3: expected the condition"),
        ("drug", "None", "line 3: expected the condition spelled as"),
        ("age", "Batch", "two columns named batch"),
        ("x y,sub/b.cool,2,drug,38", "", "lists one sample"),
    ],
)
def test_a_faulty_sheet_is_refused(tmp_path, old, new, message):
    (tmp_path / "sheet.csv").write_text(PLAIN.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_sheet(tmp_path / "sheet.csv")


def test_a_faulty_covariate_stops_only_the_work_that_uses_it():
    sheet = read_sheet(sheet_of(batch="aab", age=["3", "4", "about 5"], sex=["F", "", "M"]))
    assert sheet.model_matrix(["Batch"]).to_dict("list") == {"batch=b": [0, 0, 1]}
    for name, message in ("age", "line 3: expected a number"), ("sex", "no sex for s1"):
        with pytest.raises(InputError, match=message):
            sheet.model_matrix([name])


@pytest.mark.parametrize("preset", ["default", "published"])
@pytest.mark.parametrize(
    ("batch", "condition", "message"),
    [("xxxy", "ABAB", "Batch y has one sample"), ("xxyyzz", "AABBBB", "confounded with condition")],
)
def test_a_design_that_cannot_be_corrected_is_refused_with_its_table(
    batch, condition, message, preset
):
    table = sheet_of(batch=batch, condition=condition)
    with pytest.raises(InputError, match=message) as refusal:
        correct(table, preset=preset)
    assert str(refusal.value).endswith(pd.crosstab(table["batch"], table["condition"]).to_string())


def test_protected_columns_must_be_told_from_the_batches_and_each_other():
    table = sheet_of(batch="xxxyyy", condition="ABABAB", sex="FMFMFM", dose=[1, 1, 1, 2, 2, 2])
    for name, message in ("dose", "confounded with dose"), ("sex", "cannot tell"), ("z", "no col"):
        with pytest.raises(InputError, match=message):
            correct(table, protect=name)


def test_a_workbook_is_read_past_its_margins_and_its_sheet_of_notes(request, tmp_path):
    (tmp_path / "sheet.csv").write_text(PLAIN)
    paths = tmp_path / "sheet.csv", request.config.rootpath / "tests/fixtures/sheet.xlsx"
    pd.testing.assert_frame_equal(*(read_sheet(path).table.drop(columns="path") for path in paths))


def test_a_covariate_that_is_spelled_in_two_ways_is_not_two_levels():
    sheet = read_sheet(sheet_of(batch="aabb", sex="MFmF"))
    with pytest.raises(InputError, match="line 3: expected the sex spelled as"):
        sheet.model_matrix(["sex"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protect": "Batch"}, "batch cannot be protected"),
        ({"width": 5}, "width needs a smoother"),
        ({"sigma": 3}, "sigma needs a smoother"),
    ],
)
def test_an_option_that_would_not_do_what_it_says_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        correct(sheet_of(batch="aaabbb"), **options)


def test_a_quoted_cell_may_hold_several_lines(tmp_path):
    text = 'sample,path,batch,"my\nnotes"\na,a,1,"redo,\n\n""this"" one"\nb,b,1,ok\n'
    (path := tmp_path / "sheet.csv").write_text(text)
    assert read_sheet(path).table["my_notes"].tolist() == ['redo,  "this" one', "ok"]
    path.write_text(text + "a,c,1,\n")
    with pytest.raises(InputError, match="line 7: expected a sample that no other row has"):
        read_sheet(path)


def test_stray_quotes_do_not_take_in_the_rows_between_them(tmp_path):
    (path := tmp_path / "sheet.csv").write_text('sample,path,batch,x\na,a,1,"\nb,b,1,\nc,c,1,"\n')
    assert read_sheet(path).samples == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("names", "kept"),
    [("#1 a #2", "#1 a #2"), ("#1 #2", "#1 #2"), ("a #b c", "a c"), ("#1 2 3", "2 3")],
)
def test_a_numbered_sample_is_not_a_comment(tmp_path, names, kept):
    rows = "".join(f"{name},{k}.cool,1\n" for k, name in enumerate(names.split()))
    (path := tmp_path / "sheet.csv").write_text(f"sample,path,batch\n{rows}#1 is the control\n")
    sheet = read_sheet(path)
    left_out = [name for name in names.split() if name not in kept]
    assert (sheet.samples, list(sheet.commented)) == (kept.split(), left_out)
    assert [name for each in sheet.left_out for name in each.examples] == left_out


def test_a_note_of_several_lines_may_hold_many_commas(tmp_path):
    text = 'sample,path,batch,notes\na,a,1,"b, c\nd, e, f, g"\nb,b,1,\n'
    (path := tmp_path / "sheet.csv").write_text(text)
    assert read_sheet(path).samples == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "samples"),
    [
        ('"sample" "path" "batch"\n"1" "a" "a.cool" 1\n"2" "b" "b.cool" 1\n', ["a", "b"]),
        ("sample\tpath\tbatch\n1\ta\ta.cool\t1\n2\tb\tb.cool\t1\n", ["a", "b"]),
        ("sample,path,batch,\n1,a.cool,1,ok\n2,b.cool,1,ok\n", ["1", "2"]),
        ("sample,path,batch\n1,a.cool,1,ok\n2,b.cool,1\n", ["1", "2"]),
    ],
)
def test_the_row_names_of_r_do_not_shift_the_columns(tmp_path, text, samples):
    (path := tmp_path / "sheet.txt").write_text(text)
    assert read_sheet(path).samples == samples


def test_a_sample_may_be_named_like_a_track_line(tmp_path):
    (path := tmp_path / "s.csv").write_text("sample,path,batch\ntrack 1,a.cool,1\nb,b.cool,2\n")
    assert read_sheet(path).samples == ["track 1", "b"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_names_keep_their_accents_and_none_is_a_track_line(tmp_path, encoding):
    rows = "track one,a.cool,1,Lignée\ntrack,b.cool,1,Lignèe\nbrowser hide,c.cool,1,Ligneé\n"
    (tmp_path / "x.csv").write_text(f"sample,path,batch,individual\n{rows}", encoding)
    sheet = read_sheet(tmp_path / "x.csv")
    assert sheet.samples == ["track one", "track", "browser hide"]
    assert sheet.table["individual"].tolist() == ["Lignée", "Lignèe", "Ligneé"]


def test_a_sheet_without_a_header_is_told_the_columns(tmp_path):
    (tmp_path / "x.txt").write_text("a.matrix\ta.bed\tA_R1\tA\nb.matrix\tb.bed\tB_R1\tB\n")
    with pytest.raises(InputError, match="the columns sample, path and batch"):
        read_sheet(tmp_path / "x.txt")


def test_missing_maps_are_counted():
    with pytest.raises(InputError, match=r"lists for s0\. 4 of its 4 maps are missing"):
        correct(sheet_of(batch="xxyy"))
