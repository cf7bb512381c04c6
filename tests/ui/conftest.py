from functools import partial

import pytest
from PySide6.QtCore import QDir, QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices

from tests.ui.driver import Person
from tests.ui.recorded import record


@pytest.fixture
def open_window(qtbot, places, service):
    people = []

    def open_window(service=service, size=(1360, 900)):
        people.append(Person(qtbot, places, service, size))
        return people[-1]

    yield open_window
    for person in people:
        person.quit()


@pytest.fixture
def person(open_window):
    return open_window()


@pytest.fixture
def past(places, folder):
    return partial(record, places, folder)


@pytest.fixture
def handed_over(qapp):
    """The addresses that the window asks the system to open. None of them is opened."""

    class Desktop(QObject):
        @Slot(QUrl)
        def take(self, url):
            addresses.append(QDir.toNativeSeparators(url.toLocalFile()) or url.toString())

    addresses, desktop, schemes = [], Desktop(), ("file", "http", "https")
    for scheme in schemes:
        QDesktopServices.setUrlHandler(scheme, desktop, "take")
    yield addresses
    for scheme in schemes:
        QDesktopServices.unsetUrlHandler(scheme)
