"""Each task of the Cohort dock widget has its fields here, and the calls that they make."""

from typing import Any

from magicgui.widgets import ComboBox, LineEdit

from relocus.core.base.errors import InputError
from relocus.core.settings import (
    DECIDED_BY_A_TEST,
    GROUP_SEARCH,
    Correction,
    DiffTesting,
    QtlTesting,
    Search,
)
from relocus.widgets.call import Call, Name, parts_folder
from relocus.widgets.forms import FileField, SettingsFields, text_field


def listed(name: str, field: LineEdit, mark: str = ",") -> dict[str, list[str]]:
    """Split a field's text at ``mark`` into a keyword argument, or give none if it is empty."""
    words = [word.strip() for word in field.value.split(mark) if word.strip()]
    return {name: words} if words else {}


class Groups:
    """These fields name the column that has the groups, and the two values to compare."""

    def __init__(self) -> None:
        about = "Needed only if the column has more than two values. Effects are B less A."
        self.by = text_field(
            "Group by", "The column of the sheet that has the groups.", "condition"
        )
        self.sides = [
            text_field("Group A", about, "the first"),
            text_field("Group B", about, "the second"),
        ]

    @property
    def column(self) -> dict[str, str]:
        return {"by": name} if (name := self.by.value.strip()) else {}

    @property
    def named(self) -> tuple[str, ...]:
        """Give the names of both groups, or none. Naming only one is an error."""
        values = tuple(filter(None, (field.value.strip() for field in self.sides)))
        if len(values) == 1:
            raise InputError("Name both groups, or neither.")
        return values


def _step(target: str, function: str, *arguments: Any, **options: Any) -> Call:
    return Call(target, f"cohort.{function}", {}, arguments, options, shown=False)


class Task:
    """A task turns its fields into calls.

    In `calls`, ``shared`` has the options of every task, and ``writing`` those of any folder.
    """

    title: str
    action: str
    first: list[Any]
    folded: list[Any]

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        raise NotImplementedError


class CorrectionTask(Task):
    title = "Correct and diagnose"
    action = "Correct"

    def __init__(self, preset: ComboBox) -> None:
        self.protect = text_field(
            "Protect", "Columns whose effects must stay.", "besides the condition"
        )
        self.models = text_field(
            "Also explain by",
            "A column, two together, or one given another.",
            "sex, batch+sex, batch|sex",
        )
        self.settings = SettingsFields(Correction, preset)
        self.first = [self.protect]
        self.folded = [self.models, *(self.settings.fields[name] for name in DECIDED_BY_A_TEST)]

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        options = shared | listed("protect", self.protect) | self.settings.options()
        writes = ("write_corrected", "corrected"), ("write_diagnosis", "diagnosis")
        return [
            _step("corrected", "correct", sheet, **options),
            _step("diagnosis", "diagnose", Name("corrected"), **listed("models", self.models)),
            *(_step("", write, Name(what), **writing) for write, what in writes if writing),
        ]


class _PixelTestTask(Task):
    action = "Test"

    def __init__(self, settings: SettingsFields) -> None:
        self.settings = settings
        self.covariates = text_field("Adjust for", "Columns of the sheet.", "besides the batch")
        self.first = [self.covariates]
        self.folded = settings.others()

    def _calls(self, writing: dict[str, Any], *call: Any, **options: Any) -> list[Call]:
        options |= listed("covariates", self.covariates) | self.settings.options()
        written = [_step("", "write_associations", Name("found"), **writing)] if writing else []
        return [_step("found", *call, **options), *written]


class DiffTask(_PixelTestTask):
    title = "Differential contacts"

    def __init__(self, preset: ComboBox) -> None:
        super().__init__(SettingsFields(DiffTesting, preset))
        self.groups = Groups()
        self.first.insert(0, self.groups.by)
        self.folded = [*self.groups.sides, *self.folded, self.settings.seed]

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        contrast = {"contrast": named} if (named := self.groups.named) else {}
        return self._calls(writing, "diff", sheet, **shared, **self.groups.column, **contrast)


class QtlTask(_PixelTestTask):
    title = "Contact QTLs"

    def __init__(self, preset: ComboBox) -> None:
        super().__init__(SettingsFields(QtlTesting, preset))
        self.genotypes = FileField("Genotypes", "On the maps' assembly.", "a VCF or a dosage table")
        self.first.insert(0, self.genotypes)

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        if not self.genotypes.paths:
            raise InputError("Choose a file of genotypes.")
        return self._calls(writing, "qtl", sheet, self.genotypes.paths[0], **shared)


class GroupsTask(Task):
    title = "Two groups in 3D"
    action = "Build and compare"

    def __init__(self, preset: ComboBox) -> None:
        self.groups = Groups()
        self.settings = SettingsFields(Search)
        self.first = [self.groups.by]
        own = (self.settings.fields[name] for name in GROUP_SEARCH)
        self.folded = [*self.groups.sides, *own, self.settings.seed]

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        groups = dict(zip("ab", self.groups.named, strict=False)) | self.groups.column
        place = {name: shared[name] for name in ("regions", "resolution") if name in shared}
        options = groups | self.settings.options() | {"resume": parts_folder()}
        return [
            _step("size", "plan", sheet, **groups, **place),
            _step("corrected", "correct", sheet, **shared | {"resolution": Name("size")}),
            Call("regions", "cohort.compare", {}, (Name("corrected"),), options),
        ]


TASKS = (CorrectionTask, DiffTask, QtlTask, GroupsTask)
