"""The dock widgets show their tables with these helpers."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from qtpy.QtCore import QEvent, Qt, Signal
from qtpy.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QResizeEvent
from qtpy.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QMenu,
    QTableWidget,
    QTableWidgetItem,
)
from superqt.utils import signals_blocked

from relocus.core.base.genome import format_span, longest_stretches
from relocus.core.model.region_tests import interval_spans
from relocus.core.store.folders import tab_separated
from relocus.widgets.plots import small_font

SITE_HEADERS = {
    "Site": "A 3D region, or a wavelet peak along the genome.",
    "Where": "Its stretches of the chromosome, from the longest.",
}
_MOST_STRETCHES = 2
_NO_BREAK = "\N{NO-BREAK SPACE}"
# These are in pixels.
_ROW_HEIGHT = 21
_PADDING = 10
_KEYS = QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.SelectAll


class Rows(QTableWidget):
    """This table shows read-only text under ``headers``, which maps each name to its tooltip.

    Text wraps, and is never cut. ``chosen`` gives the clicked row's key, or None when the selection
    is cleared. ``entered_row`` gives that of a double click. Ctrl+C copies the selected rows.
    """

    chosen = Signal(object)
    entered_row = Signal(object)

    def __init__(self, headers: Mapping[str, str], most_rows: int = 7) -> None:
        super().__init__(0, len(headers))
        self._keys: list[Any] = []
        self._cells: list[list[str]] = []
        self._whole = pd.DataFrame()
        self._most_rows = most_rows
        self.set_headers(headers)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setMinimumSectionSize(_PADDING)
        self.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.verticalHeader().hide()
        self.setStyleSheet(
            "QHeaderView::section { padding: 2px; } QHeaderView, QTableView { font-size: 8pt; }"
        )
        self.setFont(small_font())
        self.setToolTip("Ctrl+C copies the selected rows, with every column. Ctrl+A selects all.")
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.itemSelectionChanged.connect(self._announce)
        self.cellDoubleClicked.connect(self._enter)
        self.hide()

    def set_headers(self, headers: Mapping[str, str]) -> None:
        self._headers = list(headers)
        with signals_blocked(self):  # dropping a column changes the selection
            self.setColumnCount(len(headers))
        for column, (name, meaning) in enumerate(headers.items()):
            header = QTableWidgetItem(name)
            header.setToolTip(meaning)
            self.setHorizontalHeaderItem(column, header)

    def fill(
        self, rows: Sequence[Sequence], keys: Sequence = (), whole: pd.DataFrame | None = None
    ) -> None:
        """Show ``rows``. If they abridge the rows of a table, that ``whole`` is what is copied."""
        self._keys = list(keys) or [None] * len(rows)
        self._cells = [list(map(str, cells)) for cells in rows]
        self._whole = _as_table(self._cells, self._headers) if whole is None else whole
        with signals_blocked(self):
            self.setRowCount(0)
            self.setRowCount(len(rows))
            for index, cells in enumerate(self._cells):
                for column, cell in enumerate(cells):
                    self.setItem(index, column, QTableWidgetItem(cell))
        if rows:
            self._measure()
            self._fit()
        self.setHidden(not rows)

    def _measure(self) -> None:
        """Find each cell's width on one line, and the least that each column can wrap to."""
        self.ensurePolished()
        measure = self.fontMetrics().horizontalAdvance
        widths = [[max(map(measure, cell.split("\n"))) for cell in row] for row in self._cells]
        self._widths = np.reshape(widths, (-1, len(self._headers))) + _PADDING
        least = []
        for column, header in enumerate(self._headers):
            words = {word for row in self._cells for word in re.split("[ \n]", row[column])}
            bold = 1.15 * max(map(measure, header.split("\n")))
            least.append(max([bold, *map(measure, words)]) + _PADDING)
        self._least = np.ceil(least)

    def _fit(self) -> None:
        """Share the width among the columns, and make each row as high as its text."""
        if not self._cells:
            return
        shown = np.array([not self.isColumnHidden(k) for k in range(self.columnCount())])
        room = self.maximumViewportSize().width()
        if len(self._cells) > self._most_rows:
            room -= self.verticalScrollBar().sizeHint().width()
        wanted = np.maximum(self._widths.max(axis=0), self._least) * shown
        widths = wanted
        widest = wanted.max()
        while widths.sum() > room and widest > 0:  # the widest columns wrap first
            widest -= 2
            widths = np.maximum(np.minimum(wanted, widest), self._least * shown)
        widths = widths + max(room - widths.sum(), 0) // shown.sum()
        for column in np.flatnonzero(shown).tolist():
            self.setColumnWidth(column, int(widths[column]))
        wraps = (self._widths > widths)[:, shown].any(axis=1)
        for row, cells in enumerate(self._cells):
            if wraps[row] or any("\n" in cell for cell in cells):
                self.resizeRowToContents(row)
            else:
                self.setRowHeight(row, _ROW_HEIGHT)
        height = sum(map(self.rowHeight, range(min(len(self._cells), self._most_rows))))
        sideways = Qt.ScrollBarPolicy.ScrollBarAlwaysOff  # or a stale bar may cover the last row
        if self.horizontalHeader().length() > room:
            sideways = Qt.ScrollBarPolicy.ScrollBarAsNeeded
            height += self.horizontalScrollBar().sizeHint().height()
        self.setHorizontalScrollBarPolicy(sideways)
        header = self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(height + header + 2 * self.frameWidth())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    @property
    def _selected(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def _announce(self) -> None:
        if len(rows := self._selected) < 2:  # several are selected only to be copied
            self.chosen.emit(self._keys[rows[0]] if rows else None)

    def _enter(self, row: int) -> None:
        self.entered_row.emit(self._keys[row])

    def highlight(self, key: Any) -> None:
        with signals_blocked(self):
            if key is None or key not in self._keys:
                self.clearSelection()
            elif all(self._keys[row] != key for row in self._selected):
                row = self._keys.index(key)
                flags = self.selectionModel().SelectionFlag
                self.setCurrentCell(row, 0, flags.ClearAndSelect | flags.Rows)

    def copy(self, rows: Sequence[int] = ()) -> None:
        """Put ``rows``, or else all, on the clipboard: tab-separated, under their headers."""
        table = self._whole.iloc[list(rows)] if rows else self._whole
        QApplication.clipboard().setText(tab_separated(table))

    def event(self, event: Any) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and any(map(event.matches, _KEYS)):
            event.accept()  # napari has its own use for these keys
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy(self._selected)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        selected = menu.addAction("Copy the selected rows")
        selected.setEnabled(bool(self._selected))
        menu.addAction("Copy the whole table")
        if action := menu.exec(event.globalPos()):
            self.copy(self._selected if action is selected else ())
        menu.deleteLater()


def _as_table(cells: list[list[str]], headers: list[str]) -> pd.DataFrame:
    """Read the columns of numbers back, or a negative one would be copied as guarded text."""
    table = pd.DataFrame(cells, columns=headers, dtype=str).replace(
        f"[\n{_NO_BREAK}]", " ", regex=True
    )
    for name, texts in table.items():
        numbers = pd.to_numeric(texts, errors="coerce")
        if (numbers.notna() | (texts == "")).all():
            table[name] = numbers
    return table


def where(row: Any, *, named: bool) -> str:
    """Write a row's stretches, one on a line; ``named`` adds the chromosome."""
    spans = longest_stretches(interval_spans(row.intervals))
    lines = [unbroken(format_span(*span)) for span in spans]
    if len(lines) > _MOST_STRETCHES:
        lines[1:] = [f"and {len(lines) - 1} shorter parts"]
    return f"{row.chrom}: " * named + "\n".join(lines)


def unbroken(text: str) -> str:
    return text.replace(" ", _NO_BREAK)


def number(value: float, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)
