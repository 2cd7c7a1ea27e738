"""Each task of the Cohort dock widget has its fields here, and the calls that they make."""

from typing import Any

from magicgui.widgets import ComboBox

from relocus.core.base.errors import InputError
from relocus.core.model.sheet import Sheet
from relocus.core.settings import (
    DECIDED_BY_A_TEST,
    GROUP_SEARCH,
    Correction,
    DiffTesting,
    QtlTesting,
    Search,
)
from relocus.widgets.call import Call, Name, parts_folder
from relocus.widgets.forms import FileField, SettingsFields
from relocus.widgets.sheet_fields import Checklist, Groups, usable_columns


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

    def offer(self, sheet: Sheet | None) -> None:
        """List the columns of this sheet, wherever one is to be chosen."""
        raise NotImplementedError

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        raise NotImplementedError


class CorrectionTask(Task):
    title = "Correct and diagnose"
    action = "Correct"

    def __init__(self, preset: ComboBox) -> None:
        self.protect = Checklist(
            "Protect", "Columns whose effects must stay.", "only the condition"
        )
        self.models = Checklist("Also explain by", "Further models to give the R² of.", "nothing")
        self.settings = SettingsFields(Correction, preset)
        self.first = [self.protect]
        self.folded = [self.models, *(self.settings.fields[name] for name in DECIDED_BY_A_TEST)]

    def offer(self, sheet: Sheet | None) -> None:
        columns = usable_columns(sheet, but=("batch", "condition", "individual"))
        self.protect.offer({name: name for name in columns})
        forms = {"{}": "{}", "batch+{}": "batch and {}", "batch|{}": "batch given {}"}
        self.models.offer(
            {
                model.format(name): text.format(name)
                for name in columns
                for model, text in forms.items()
            }
        )

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        options = shared | self.protect.option("protect") | self.settings.options()
        writes = ("write_corrected", "corrected"), ("write_diagnosis", "diagnosis")
        return [
            _step("corrected", "correct", sheet, **options),
            _step("diagnosis", "diagnose", Name("corrected"), **self.models.option("models")),
            *(_step("", write, Name(what), **writing) for write, what in writes if writing),
        ]


class PixelTestTask(Task):
    action = "Test"

    def __init__(self, settings: SettingsFields) -> None:
        self.settings = settings
        self.covariates = Checklist("Adjust for", "Columns of the sheet.", "only the batch")
        self.hidden = settings.fields["hidden"]
        self.first = [self.covariates, self.hidden]
        self.folded = settings.others("hidden")

    def offer(self, sheet: Sheet | None) -> None:
        columns = usable_columns(sheet, but=("batch", "condition", "individual"))
        self.covariates.offer({name: name for name in columns})

    def _calls(self, writing: dict[str, Any], *call: Any, **options: Any) -> list[Call]:
        options |= self.covariates.option("covariates") | self.settings.options()
        written = [_step("", "write_associations", Name("found"), **writing)] if writing else []
        return [_step("found", *call, **options), *written]


class DiffTask(PixelTestTask):
    title = "Differential contacts"

    def __init__(self, preset: ComboBox) -> None:
        super().__init__(SettingsFields(DiffTesting, preset))
        self.groups = Groups()
        self.first = [*self.groups.fields, *self.first]
        self.folded.append(self.settings.seed)

    def offer(self, sheet: Sheet | None) -> None:
        super().offer(sheet)
        self.groups.offer(sheet)

    def calls(self, sheet: str, shared: dict[str, Any], writing: dict[str, Any]) -> list[Call]:
        contrast = {"contrast": named} if (named := self.groups.named) else {}
        return self._calls(writing, "diff", sheet, **shared, **self.groups.column, **contrast)


class QtlTask(PixelTestTask):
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
        self.first = self.groups.fields
        own = (self.settings.fields[name] for name in GROUP_SEARCH)
        self.folded = [*own, self.settings.seed]

    def offer(self, sheet: Sheet | None) -> None:
        self.groups.offer(sheet)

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
