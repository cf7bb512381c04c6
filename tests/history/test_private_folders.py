"""A folder keeps the privacy that the person chose for it."""

import pytest

from desktop_agent.history.private_folders import PrivateFolders
from tests.marks import needs_links


@pytest.fixture
def office(tmp_path):
    for name in ("Payroll/2025", "Payroll old", "Sales"):
        (tmp_path / "Office" / name).mkdir(parents=True)
    return tmp_path / "Office"


@pytest.fixture
def folders(places, office):
    PrivateFolders(places).choose(office / "Payroll", "structure")
    return PrivateFolders(places)


@pytest.mark.parametrize(
    ("name", "files", "privacy", "explained"),
    [
        ("Payroll", {}, "structure", False),
        ("Sales/../Payroll", {}, "structure", False),
        ("Payroll", {"only": ["pay.csv"]}, "structure", False),
        ("Payroll/2025", {}, "structure", True),
        (".", {}, "structure", True),
        (".", {"only": ["Sales/a.csv", "Payroll/2025/pay.csv"]}, "structure", True),
        (".", {"without": ["Payroll/2025"]}, "structure", True),
        (".", {"without": ["Payroll"]}, "full", False),
        (".", {"only": ["Sales/a.csv"]}, "full", False),
        ("Payroll old", {}, "full", False),
    ],
)
def test_every_task_that_takes_in_a_private_folders_files_is_private(
    folders, office, name, files, privacy, explained
):
    ruling = folders.ruling(office / name, "full", **files)
    assert (ruling.privacy, "Payroll" in ruling.reason) == (privacy, explained)


@needs_links
def test_a_link_to_a_private_folder_is_private(folders, office, tmp_path):
    (tmp_path / "link").symlink_to(office / "Payroll")
    assert folders.ruling(tmp_path / "link", "full").privacy == "structure"


@pytest.mark.parametrize("other", ["Sales", ".", "Payroll/2025"])
def test_full_data_for_one_folder_loosens_no_other(folders, office, other):
    folders.choose(office / other, "full")
    assert folders.ruling(office / "Payroll", "full").privacy == "structure"
    assert folders.ruling(office, "full").privacy == "structure"
    assert folders.ruling(office / "Payroll old", "structure").privacy == (
        "full" if other == "." else "structure"
    )


def test_choosing_structure_again_covers_a_subfolder_that_had_full_data(folders, office):
    folders.choose(office / "Payroll/2025", "full")
    assert folders.ruling(office / "Payroll/2025", "full").privacy == "full"
    folders.choose(office / "Payroll", "structure")
    assert folders.ruling(office / "Payroll/2025", "full").privacy == "structure"


def test_a_damaged_record_makes_every_folder_private_and_says_so(folders, office, places):
    (places.config / "privacy.json").write_text("{")
    ruling = folders.ruling(office / "Sales", "full")
    assert (ruling.privacy, "privacy.json" in ruling.reason) == ("structure", True)
