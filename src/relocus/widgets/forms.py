"""Make magicgui fields for the core's settings, and for the inputs that have no stock field."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from magicgui.widgets import (
    CheckBox,
    ComboBox,
    Container,
    FloatSpinBox,
    LineEdit,
    PushButton,
)
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QFormLayout, QLabel, QWidget

from relocus.core.settings import SEED, Option, Preset, Settings

_LABEL_LETTERS = 20  # on a line; a longer one would leave its field no room


def form(*fields: Any) -> QWidget:
    """Lay out magicgui fields in rows. magicgui's own Container leaves their labels ragged."""
    sheet = QWidget()
    rows = QFormLayout(sheet)
    rows.setContentsMargins(0, 0, 0, 0)
    rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for field in fields:
        if isinstance(field, CheckBox):  # it has its own text, which needs the whole width
            rows.addRow(field.native)
            continue
        label = QLabel(field.label)
        label.setTextFormat(Qt.TextFormat.PlainText)
        label.setToolTip(field.tooltip)
        rows.addRow(label, field.native)
    return sheet


def relabel(field: Any, text: str) -> None:
    """Change the label of a field that lies in a `form`, as to name a condition."""
    field.label = text
    lines = [""]
    for word in re.findall(rf"[^\s_.-]{{0,{_LABEL_LETTERS}}}[\s_.-]?", text):
        if len(lines[-1] + word) > _LABEL_LETTERS and word:
            lines.append("")
        lines[-1] += word
    label = field.native.parent().layout().labelForField(field.native)
    label.setText("\n".join(filter(None, lines)))


class SettingsFields:
    """These are the fields of the preset, the seed and each setting. A preset fills in the rest."""

    def __init__(self, settings: type[Settings], preset: ComboBox | None = None) -> None:
        self._settings = settings
        self._options = settings.options()
        self.preset = preset or ComboBox(
            choices=get_args(Preset),
            label="Preset",
            tooltip="Use default for new work. published is the papers' own recipe.",
        )
        self.seed = seed_field()
        self.fields = {option.name: option_field(option) for option in self._options}
        self.preset.changed.connect(lambda preset: self.fill(settings.from_preset(preset)))

    def fill(self, settings: Settings) -> None:
        for option in self._options:
            field = self.fields[option.name]
            value = getattr(settings, option.name)
            field.value = field.min if option.limits and isinstance(value, str) else value

    def others(self, *shown: str) -> list[Any]:
        return [field for name, field in self.fields.items() if name not in shown]

    def options(self, preset: str = "default", seed: int = SEED) -> dict[str, Any]:
        """Give the keyword arguments that differ from what the function would take by itself."""
        values = {option.name: _value(option, self.fields[option.name]) for option in self._options}
        return (
            ({"preset": self.preset.value} if self.preset.value != preset else {})
            | ({"seed": self.seed.value} if self.seed.value != seed else {})
            | self._settings(**values).changes(self.preset.value)
        )


class WholeSpinBox(FloatSpinBox):
    """This box holds an integer. magicgui's SpinBox grabs the keyboard, and cannot show a word."""

    value: int

    def __init__(self, **options: Any) -> None:
        super().__init__(step=options.pop("step", 1), **options)
        self.native.setDecimals(0)

    def get_value(self) -> int:
        return round(super().get_value())


def text_field(label: str, tooltip: str, hint: str) -> LineEdit:
    field = LineEdit(label=label, tooltip=tooltip)
    field.native.setPlaceholderText(hint)
    return field


def seed_field() -> WholeSpinBox:
    tooltip = "The same seed gives the same result."
    return WholeSpinBox(value=SEED, min=0, max=2**31 - 1, label="Seed", tooltip=tooltip)


def option_field(option: Option) -> Any:
    described = {"label": option.label, "tooltip": option.help, "value": option.default}
    if option.limits is None:
        return (
            ComboBox(choices=option.choices, **described)
            if option.choices
            else CheckBox(**described)
        )
    low, high = option.limits
    usual = high if isinstance(option.default, str) else option.default  # a word has no size
    if isinstance(option.default, float | str) and usual < 10:
        step = 0.001 if 0 < low < 0.01 or 0 < usual < 0.01 else 0.01
        field = FloatSpinBox(step=step)
        field.native.setDecimals(4 if 0 < low < 0.001 else 3)
    else:
        field = WholeSpinBox()
        step = 1
    field.min = low - step if option.choices else low
    field.max = high
    if option.choices:  # one step under the least number stands for the word
        field.native.setSpecialValueText(option.choices[0])
        described["tooltip"] += f" Step below {low:g} for {option.choices[0]}."
        described["value"] = field.min if isinstance(option.default, str) else option.default
    for name, value in described.items():
        setattr(field, name, value)
    return field


def _value(option: Option, field: Any) -> Any:
    if option.choices and option.limits and field.value < option.limits[0]:
        return option.choices[0]
    return field.value


class FileField(Container):
    """This field holds a path, typed or browsed for; or ``several``, between semicolons."""

    def __init__(
        self, label: str, tooltip: str, hint: str = "", kinds: str = "", *, several: bool = False
    ) -> None:
        self.line = LineEdit()
        browse = PushButton(text="Browse…")
        self._kinds = f"{kinds};;All files (*)" if kinds else "All files (*)"
        self._several = several
        self._offered: list[str] = []
        self.line.native.setPlaceholderText(hint)
        super().__init__(
            widgets=[self.line, browse], layout="horizontal", labels=False, label=label
        )
        self.margins = (0, 0, 0, 0)
        self.tooltip = tooltip
        browse.clicked.connect(self._browse)

    def option(self, name: str) -> dict[str, Any]:
        """Give the path as the keyword argument ``name``, or nothing if the field is empty."""
        return {name: self.paths if self._several else self.paths[0]} if self.paths else {}

    @property
    def paths(self) -> list[str]:
        text = self.line.value.strip()
        parts = text.split(";") if self._several and not os.path.isfile(text) else [text]  # noqa: PTH113
        return [part.strip().strip('"') for part in parts if part.strip()]

    @paths.setter
    def paths(self, paths: list[Any]) -> None:
        self.line.value = "; ".join(map(str, paths))

    def offer(self, paths: Sequence[str]) -> None:
        """Fill in those of ``paths`` that still exist, unless the user has chosen others."""
        if self.paths in ([], self._offered):
            self.paths = self._offered = [path for path in paths if exists(path)]

    def _browse(self) -> None:
        folder = str(Path(self.paths[0]).parent) if self.paths else ""
        choose = QFileDialog.getOpenFileNames if self._several else QFileDialog.getOpenFileName
        if chosen := choose(self.native, self.label, folder, self._kinds)[0]:
            self.paths = list(chosen) if self._several else [chosen]


def orient_field() -> FileField:
    tooltip = (
        "A track that is high in the active compartment. Genes, GC content and active marks "
        "orient the compartments by themselves as they are added; this overrules them."
    )
    return FileField("Orient by", tooltip, "GC, genes or a mark")


def ask_where_to_save(parent: QWidget, stem: str, suffixes: Sequence[str]) -> Path | None:
    """Ask for a file's name, which starts as ``stem`` and takes the suffix that is chosen."""
    dialog = QFileDialog(parent, "Save as", "", ";;".join(f"*{each}" for each in suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffixes[0])  # added before the dialog asks about replacing
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(chosen.lstrip("*")))
    dialog.selectFile(stem)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def exists(path: str) -> bool:
    """Say whether there is such a file. A part of it may be named after ``::``."""
    return os.path.exists(path.partition("::")[0])  # noqa: PTH110


class FolderField(FileField):
    def _browse(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self.native, self.label, "".join(self.paths)):
            self.paths = [chosen]


def editable_choice(label: str, tooltip: str) -> ComboBox:
    """Make a list that also takes typed text. Read it through ``native.currentText()``."""
    field = ComboBox(label=label, tooltip=tooltip)
    field.native.setEditable(True)
    field.native.setInsertPolicy(field.native.InsertPolicy.NoInsert)
    return field
