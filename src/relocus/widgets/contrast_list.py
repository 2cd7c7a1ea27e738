"""The list from which the Study form takes its contrasts."""

from collections.abc import Sequence

from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import (
    QComboBox,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from relocus.widgets.dock import row

type Pairs = list[tuple[str, str]]
_MOST_ROWS = 6
_ROW_HEIGHT = 20  # pixels


class ContrastList(QWidget):
    """Each ticked row is a contrast. It starts with each condition against the first."""

    def __init__(self) -> None:
        super().__init__()
        self.rows = QListWidget()
        self.other = QComboBox()
        self.reference = QComboBox()
        self.add_button = QPushButton("Add")
        self._conditions: Sequence[str] = ()
        self._pairs: Pairs = []
        self.rows.setToolTip("Untick a contrast to leave it out.")
        self.rows.setStyleSheet("QListWidget::item { margin: 0; padding: 1px; border: none; }")
        self.reference.setToolTip("The reference.")
        self.add_button.clicked.connect(
            lambda: self.add(self.reference.currentText(), self.other.currentText())
        )
        adding = row(self.other, QLabel("vs"), self.reference, self.add_button)
        for place, choice in (0, self.other), (2, self.reference):
            choice.setMinimumWidth(60)  # or a long name would widen the dock
            adding.setStretch(place, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(QLabel("Contrasts, beside the test of any difference"))
        layout.addWidget(self.rows)
        layout.addLayout(adding)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.hide()

    @property
    def _usual(self) -> Pairs:
        return [(self._conditions[0], other) for other in self._conditions[1:]]

    def offer(self, conditions: Sequence[str], pairs: Sequence[tuple[str, str]] = ()) -> None:
        """List ``pairs``, or else the usual ones. The same conditions keep what was chosen."""
        self.setHidden(len(conditions) < 3)
        if not conditions or (conditions == self._conditions and not pairs):
            return
        self._conditions = conditions
        self._pairs = []
        self.rows.clear()
        for choice in self.other, self.reference:
            choice.clear()
            choice.addItems(conditions)
        self.other.setCurrentIndex(len(conditions) - 1)
        self.reference.setCurrentIndex(len(conditions) - 2)
        for pair in pairs or self._usual:
            self.add(*pair)

    def add(self, reference: str, other: str) -> None:
        """Tick a contrast, in place of its reverse."""
        if reference == other:
            return
        pair = reference, other
        same = [k for k, each in enumerate(self._pairs) if set(each) == set(pair)]
        if not same:
            self._pairs.append(pair)
            self.rows.addItem(QListWidgetItem())
        index = same[0] if same else len(self._pairs) - 1
        self._pairs[index] = pair
        item = self.rows.item(index)
        item.setSizeHint(QSize(0, _ROW_HEIGHT))
        item.setText(f"{other} vs {reference}")
        item.setCheckState(Qt.CheckState.Checked)
        shown = min(_MOST_ROWS, len(self._pairs))
        self.rows.setFixedHeight(shown * _ROW_HEIGHT + 8)

    @property
    def ticked(self) -> Pairs:
        states = (self.rows.item(k).checkState() for k in range(len(self._pairs)))
        return [p for p, s in zip(self._pairs, states, strict=True) if s == Qt.CheckState.Checked]

    def option(self, conditions: Sequence[str]) -> dict[str, Pairs]:
        """Give the keyword argument for a study of ``conditions``, unless it is the usual."""
        is_own = conditions == self._conditions and self.ticked != self._usual
        return {"contrasts": self.ticked} if is_own else {}
