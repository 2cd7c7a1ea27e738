"""The dock widgets show their tables with these helpers."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem
from superqt.utils import signals_blocked

from relocus.core.base.genome import format_longest
from relocus.core.model.region_tests import interval_spans

SITE_HEADERS = {
    "Site": "A 3D region, or a wavelet peak along the genome.",
    "Where": "The longest interval, and how many others it has.",
}
_MOST_ROWS = 7
_ROW_HEIGHT = 22


class Rows(QTableWidget):
    """This table shows read-only text under ``headers``, which maps each name to its tooltip.

    ``chosen`` gives the clicked row's key, or None when the selection is cleared.
    """

    chosen = Signal(object)

    def __init__(self, headers: Mapping[str, str]) -> None:
        super().__init__(0, len(headers))
        self._keys: list[Any] = []
        self.set_headers(headers)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setMinimumSectionSize(10)
        self.horizontalHeader().setDefaultSectionSize(40)
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.verticalHeader().hide()
        self.setStyleSheet("QHeaderView::section { padding: 2px; } QTableView { font-size: 8pt; }")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setWordWrap(False)
        self.itemSelectionChanged.connect(lambda: self.chosen.emit(self._selected))
        self.hide()

    def set_headers(self, headers: Mapping[str, str]) -> None:
        with signals_blocked(self):  # dropping a column changes the selection
            self.setColumnCount(len(headers))
        for column, (name, meaning) in enumerate(headers.items()):
            header = QTableWidgetItem(name)
            header.setToolTip(meaning)
            self.setHorizontalHeaderItem(column, header)

    def fill(self, rows: Sequence[Sequence], keys: Sequence = ()) -> None:
        self._keys = list(keys) or [None] * len(rows)
        with signals_blocked(self):
            self.setRowCount(0)  # or every new cell would have the columns measured again
            self.setRowCount(len(rows))
            for index, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    item = QTableWidgetItem(str(cell))
                    item.setToolTip(f"<p>{escape(str(cell))}</p>" if cell else "")
                    self.setItem(index, column, item)
        self.setFixedHeight(_ROW_HEIGHT * min(len(rows), _MOST_ROWS) + 44)
        self.setHidden(not rows)

    @property
    def _selected(self) -> Any:
        return next((self._keys[row.row()] for row in self.selectionModel().selectedRows()), None)

    def highlight(self, key: Any) -> None:
        with signals_blocked(self):
            if key is None or key not in self._keys:
                self.clearSelection()
            elif key != self._selected:
                self.selectRow(self._keys.index(key))


def where(row: Any, *, named: bool) -> str:
    """Word a row's longest interval and the number of its others; ``named`` adds the chromosome."""
    longest = format_longest(interval_spans(row.intervals))
    return f"{row.chrom}:{longest}" if named else longest


def number(value: float, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)
