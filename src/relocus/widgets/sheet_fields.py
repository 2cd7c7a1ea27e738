"""These fields choose among a sample sheet's columns, and among the levels of one."""

from collections.abc import Mapping
from typing import Any

from magicgui.widgets import ComboBox, Container, PushButton
from qtpy.QtWidgets import QMenu, QSizePolicy

from relocus.core.base.errors import InputError
from relocus.core.model.sheet import Sheet


def usable_columns(sheet: Sheet | None, *, but: tuple[str, ...] = ()) -> list[str]:
    """List the columns that every sample has a value in, and that tell some samples apart."""
    if sheet is None:
        return []
    return [
        name
        for name in sheet.factors
        if name not in (*but, *sheet.faults)
        and sheet.table[name].notna().all()
        and sheet.table[name].nunique() > 1
    ]


class Choice(ComboBox):
    """This list is filled later. magicgui would put its first choices back when it is moved."""

    def __init__(self, label: str, tooltip: str, hint: str) -> None:
        self._offered: list[str] = []
        super().__init__(label=label, tooltip=tooltip, choices=lambda _: self._offered)
        self.native.setPlaceholderText(hint)
        self.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def offer(self, choices: list[str], usual: str | None) -> None:
        """List these, and choose the ``usual`` one unless the list stays as it was."""
        if choices != self._offered:
            self._offered = choices
            self.reset_choices()
            if usual is not None:
                self.value = usual


class Checklist(Container):
    """This button opens a list in which any number of entries can be ticked."""

    def __init__(self, label: str, tooltip: str, hint: str) -> None:
        self.button = PushButton(text=hint)
        super().__init__(widgets=[self.button], labels=False, label=label)
        self.margins = (0, 0, 0, 0)
        self.tooltip = tooltip
        self._hint = hint
        self.menu = QMenu(self.button.native)
        self.button.native.setMenu(self.menu)
        self.button.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.button.native.setStyleSheet("QPushButton { text-align: left; padding-left: 10px; }")
        self.offer({})

    def offer(self, entries: Mapping[str, str]) -> None:
        """List the texts of ``entries`` by their values. What was ticked stays ticked."""
        chosen = self.chosen
        self.menu.clear()
        for value, text in entries.items():
            action = self.menu.addAction(text.replace("&", "&&"))
            action.setData(value)
            action.setCheckable(True)
            action.toggled.connect(self._name_chosen)
        self.button.enabled = bool(entries)
        self.chosen = chosen

    @property
    def offered(self) -> list[str]:
        return [action.data() for action in self.menu.actions()]

    @property
    def chosen(self) -> list[str]:
        return [action.data() for action in self.menu.actions() if action.isChecked()]

    @chosen.setter
    def chosen(self, values: list[str]) -> None:
        for action in self.menu.actions():
            action.setChecked(action.data() in values)
        self._name_chosen()

    def option(self, name: str) -> dict[str, Any]:
        """Give what is ticked as the keyword argument ``name``, or nothing."""
        return {name: self.chosen} if self.chosen else {}

    def _name_chosen(self) -> None:
        texts = [action.text() for action in self.menu.actions() if action.isChecked()]
        self.button.native.setText(", ".join(texts) or self._hint)


class Groups:
    """These fields choose the column that has the groups, and the two levels to compare."""

    def __init__(self) -> None:
        self._sheet: Sheet | None = None
        self.by = Choice("Group by", "The column of the sheet that has the groups.", "")
        self.sides = [
            Choice("Reference", "The group that effects are measured from.", ""),
            Choice("Compared", "A positive effect is higher in this group.", ""),
        ]
        self.fields = [self.by, *self.sides]
        self.by.changed.connect(self._list_levels)

    def offer(self, sheet: Sheet | None) -> None:
        self._sheet = sheet
        columns = usable_columns(sheet, but=("batch", "individual"))
        if sheet is not None:  # a column with a value for each sample has no groups
            columns = [name for name in columns if sheet.table[name].duplicated().any()]
        self.by.offer(columns, "condition" if "condition" in columns else next(iter(columns), None))
        self._list_levels()

    def _list_levels(self) -> None:
        levels = []
        if self._sheet is not None and self.by.value in self._sheet.table:
            levels = sorted(set(self._sheet.levels(self.by.value)))
        for k, side in enumerate(self.sides):
            side.offer(levels, levels[k] if len(levels) > 1 else None)

    @property
    def column(self) -> dict[str, str]:
        return {} if self.by.value in (None, "condition") else {"by": self.by.value}

    @property
    def named(self) -> tuple[str, ...]:
        """Give both groups, or none if they are the column's only two in their order."""
        values = tuple(side.value for side in self.sides)
        if None in values or values == tuple(self.sides[0].choices):
            return ()
        if values[0] == values[1]:
            raise InputError("Choose two different groups.")
        return values
