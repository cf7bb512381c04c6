"""The controls that change a chart's form, order, series and title."""

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu

from desktop_agent.history.charts import ChartLook, Form, Order
from desktop_agent_ui.charts.data import by_panel, can_redraw, distinct_names, forms_for
from desktop_agent_ui.charts.drawing import Original
from desktop_agent_ui.controls import Line, button, column, drop_down, literal, row, say

FORMS: dict[Form, str] = {
    "": "As drawn",
    "bar": "Bars",
    "stacked": "Stacked bars",
    "line": "Lines",
    "pie": "Pie",
}
ORDERS: dict[Order, str] = {
    "": "Not sorted",
    "largest": "Largest first",
    "smallest": "Smallest first",
    "label": "By label",
}


class Changer(QFrame):
    # A `ChartLook`.
    changed = Signal(object)

    def __init__(self, original: Original, look: ChartLook) -> None:
        super().__init__()
        self.setProperty("role", "footer")
        self._original, self._look = original, look
        self._title = QLineEdit(placeholderText="Title", maxLength=300)
        self._title.setAccessibleName("Title of the chart")
        self._form, self._order = drop_down("Kind of chart"), drop_down("Order of the chart")
        for order, text in ORDERS.items():
            self._order.addItem(text, order)
        self._series, self._menu = button("Series ▾", None, "chip", "Series to show"), QMenu(self)
        self._series.setMenu(self._menu)
        self._reset = button("Reset", lambda: self._change(ChartLook()), "chip", "Reset chart")
        self._note = Line(role="small")
        choices = row(self._form, self._order, self._series)
        for at in (0, 1):
            choices.setStretch(at, 1)
        titling = row(self._title, self._reset)
        self.setLayout(column(choices, titling, self._note, gap=6, margins=(12, 10, 12, 8)))
        self._places = self._list_series() if can_redraw(original.plot) else []
        self._series.setVisible(len(self._places) > 1)
        self._show_look()
        self._title.textChanged.connect(self._retitle)
        self._form.activated.connect(lambda: self._set(form=self._form.currentData()))
        self._order.activated.connect(lambda: self._set(order=self._order.currentData()))
        self._menu.triggered.connect(self._hide_series)

    def _list_series(self) -> list[list[int]]:
        """An item for each name, which hides that series in every panel. Gives their places."""
        series = self._original.plot.series
        place_of = {id(each): at for at, each in enumerate(series)}
        places: dict[str, list[int]] = {}
        for panel in by_panel(series):
            for each, name in zip(panel, distinct_names(panel), strict=True):
                places.setdefault(name, []).append(place_of[id(each)])
        for name in places:
            self._menu.addAction(literal(name)).setCheckable(True)
        return list(places.values())

    def _forms(self, look: ChartLook) -> list[Form]:
        shown = [
            each for at, each in enumerate(self._original.plot.series) if at not in look.hidden
        ]
        return forms_for(shown) if self._places else []

    def _hide_series(self) -> None:
        pairs = zip(self._menu.actions(), self._places, strict=True)
        self._set(
            hidden=tuple(at for item, places in pairs if not item.isChecked() for at in places)
        )

    def _retitle(self, text: str) -> None:
        if (title := None if text == self._original.title else text) != self._look.title:
            self._set(title=title)

    def _set(self, **changes: object) -> None:
        self._change(replace(self._look, **changes))

    def _change(self, look: ChartLook) -> None:
        # A series that is shown again may rule a form out.
        if not (forms := self._forms(look)):
            look = replace(look, order="")
        self._look = look if look.form in forms else replace(look, form="")
        self._show_look()
        self.changed.emit(self._look)

    def _show_look(self) -> None:
        look, forms = self._look, self._forms(self._look)
        self._form.clear()
        for form, text in FORMS.items():
            if not form or form in forms:
                self._form.addItem(text, form)
        for box, value in ((self._form, look.form), (self._order, look.order)):
            box.setCurrentIndex(box.findData(value))
            box.setVisible(bool(forms))
        shown = [places[0] not in look.hidden for places in self._places]
        for item, is_shown in zip(self._menu.actions(), shown, strict=True):
            item.setChecked(is_shown)
            item.setEnabled(not is_shown or sum(shown) > 1)
        if self._title.text() != (
            title := self._original.title if look.title is None else look.title
        ):
            with QSignalBlocker(self._title):
                self._title.setText(title)
        self._reset.setEnabled(look != ChartLook())
        note = "Drawn again from its data, without any notes, guide lines or error bars."
        if not forms and len(self._places) < 2:
            say(
                self._note,
                "Only the title of this chart can be changed here. Ask for anything else.",
            )
        else:
            say(self._note, note if look.redraws else "")
