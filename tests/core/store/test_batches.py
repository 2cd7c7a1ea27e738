import json

import pytest

from relocus import InputError
from relocus.core.store.batches import RECORD, writing


def write(folder, *names, kind="map", inputs=(), overwrite=True, **options):
    with writing(folder, inputs=inputs, overwrite=overwrite, **options) as batch:
        for name in names:
            batch.write(name, kind, f"the file {name}")


def listing(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")} - {RECORD}


def test_overwriting_removes_only_what_an_earlier_run_wrote(tmp_path):
    write(tmp_path, "again", "stale", "deep/stale", "edited", "read")
    write(tmp_path, "of another command", kind="qc")
    for name in "edited", "mine":
        (tmp_path / name).write_text("mine")
    write(tmp_path, "again", inputs=(tmp_path / "read",))
    assert listing(tmp_path) == {"again", "edited", "read", "mine", "of another command"}


def test_nothing_is_removed_without_overwriting(tmp_path):
    write(tmp_path, "first")
    write(tmp_path, "second", overwrite=False)
    assert listing(tmp_path) == {"first", "second"}


def test_files_that_show_a_result_go_when_it_changes(tmp_path):
    write(tmp_path, "figure", kind="svg", subject="one")
    write(tmp_path, "result", subject="one", outdates=["svg"])
    assert listing(tmp_path) == {"figure", "result"}
    write(tmp_path, "result", subject="two", outdates=["svg"])
    assert listing(tmp_path) == {"result"}


def test_the_temporary_files_of_killed_runs_are_cleared(tmp_path):
    for name in ".s1.cool.0123abcd.part", "download.part", ".notes.part":
        (tmp_path / name).touch()
    write(tmp_path, "new", overwrite=False)
    assert listing(tmp_path) == {"new", "download.part", ".notes.part"}


def test_a_failed_run_changes_nothing(tmp_path):
    write(tmp_path, "earlier")
    with pytest.raises(InputError, match="Cannot write"):
        write(tmp_path, "new", "earlier/below a file")
    assert listing(tmp_path) == {"earlier"}


def test_a_record_never_reaches_outside_its_folder(tmp_path):
    write(tmp_path, "outside")
    entry = json.loads((tmp_path / RECORD).read_text())["outside"]
    (folder := tmp_path / "out").mkdir()
    for record in json.dumps({"../outside": entry}), "{", "[]", '{"new": 1}':
        (folder / RECORD).write_text(record)
        write(folder, "new")
        assert listing(tmp_path) == {"outside", "out", "out/new", f"out/{RECORD}"}
