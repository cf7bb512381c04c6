from PySide6.QtWidgets import QComboBox

from desktop_agent.runs.web_tools import keep_search_key, search_key
from desktop_agent.settings import Web
from desktop_agent_ui.dialogs.settings import SettingsDialog

MATHS = '''
from desktop_agent import tool

@tool
def double(number: float):
    """Double a <b>number</b>."""
'''


def test_tools_are_listed_tested_switched_and_allowed(person, service, handed_over):
    folder = service.tools.folder()
    (folder / "maths.py").write_text(MATHS)
    (folder / "typo.py").write_text("def (:")
    person.click("Settings")
    pages = person.one(SettingsDialog).tabs
    pages.setCurrentIndex([pages.tabText(n) for n in range(pages.count())].index("Tools"))

    person.sees("Python · Runs on this computer, outside the sandbox")
    person.sees("typo.py, line 1")
    person.click("Test maths")
    person.sees("It loads, with 1 tool: double.")
    person.click("Open the tools folder")
    assert person.until(lambda: handed_over) == [str(folder)]
    person.click("Use bash")
    person.named("Consent for maths", QComboBox).setCurrentText("Always allow")

    access = person.named("Web access", QComboBox)
    access.setCurrentIndex(access.findData("searxng"))
    pages.setCurrentIndex(0)
    person.click("Save")
    person.sees("SearXNG needs its address")
    access.setCurrentIndex(access.findData("you"))
    person.fill("Search key", "dummy-key-4821")
    person.named("Use web_search")
    assert not person.named("Use bash").isChecked()
    assert service.settings.tools_off == ()
    person.click("Save")

    saved = person.until(lambda: service.settings.tools_off and service.settings)
    assert (saved.tools_off, saved.tools_allowed, saved.web) == (("bash",), ("maths",), Web("you"))
    assert search_key(saved.web) == "dummy-key-4821"
    keep_search_key(saved.web, "")
