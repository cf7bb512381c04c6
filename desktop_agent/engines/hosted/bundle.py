"""The offline bundle: the sandbox's wheels in one ZIP file, for a computer that reaches no index.

It needs no trust, since every wheel must match its hash in the app's own lock.
"""

import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import EngineError

RIGHT_BUNDLE = "Get the bundle for this version of the app and this system, then try again."


def unpack(bundle: Path, wheels: Path, progress: Progress, cancel: Cancel) -> None:
    """Put the wheels of a ZIP file or a folder in `wheels`."""
    if not bundle.exists():
        raise EngineError(f"There is no bundle of libraries at {bundle}.", "Check the path.")
    try:
        if bundle.is_dir():
            _copy(list(bundle.glob("*.whl")), wheels, progress, cancel)
        else:
            with zipfile.ZipFile(bundle) as archive:
                names = [name for name in archive.namelist() if name.endswith(".whl")]
                _copy([zipfile.Path(archive, name) for name in names], wheels, progress, cancel)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise EngineError(f"{bundle} is damaged, or is no bundle.", RIGHT_BUNDLE) from error


def _copy(
    found: Sequence[Path | zipfile.Path], wheels: Path, progress: Progress, cancel: Cancel
) -> None:
    if not found:
        raise zipfile.BadZipFile
    wheels.mkdir(parents=True, exist_ok=True)
    for done, wheel in enumerate(found):
        cancel.check()
        progress("Unpacking the bundle of libraries", 0.2 * done / len(found))
        with wheel.open("rb") as source, open(wheels / Path(wheel.name).name, "wb") as target:
            shutil.copyfileobj(source, target)
