# PyInstaller's recipe for all three systems. build.py runs it.
import os
import sys
from pathlib import Path

from uv import find_uv_bin

sys.path.insert(0, SPECPATH)
import contents
import icons
import linux
import macos
import notices
import sandbox_python
import windows
from product import BUNDLE as FROZEN_APP
from product import COMMAND, HERE, LICENCES, NAME, VERSION

libraries = contents.library_files()


def of_kind(kind):
    return [entry for entry in libraries if entry[2] == kind]


analysis = Analysis(
    [str(HERE / "launcher.py")],
    hiddenimports=[*contents.standard_modules(), *contents.hooked_modules()],
    # PyInstaller would add the last itself, and then find that its cache does not match.
    excludes=[*contents.unwanted_modules(), "setuptools", "pkg_resources", "__main__"],
    # uv's own module looks for its program in bin/.
    binaries=[(find_uv_bin(), "bin")]
    + [(source, os.path.dirname(place) or ".") for place, source, _ in of_kind("BINARY")],
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(linux.CARRIED_LIBRARIES)

# Both would slow every start. The launcher imports Qt's when it is to open the window.
(qt_hook,) = [entry for entry in analysis.scripts if entry[0] == "pyi_rth_pyside6"]
scripts = [
    each for each in analysis.scripts if each[0] not in (qt_hook[0], "pyi_rth_multiprocessing")
]
modules = PYZ(analysis.pure, of_kind("PYMODULE"), [(*qt_hook[:2], "PYMODULE")])

files = [
    each for each in analysis.binaries + analysis.datas if not contents.UNWANTED_QT.search(each[0])
]
notices.write(Path(source) for _, source, kind in files if kind == "BINARY")
files += of_kind("DATA") + contents.own_files()
files += [(os.path.join("desktop_agent_ui", LICENCES.name), str(LICENCES), "DATA")]


def program(name, **options):
    # As in a Python whose locale is UTF-8, whatever the system's is.
    flags = [("X utf8", None, "OPTION")]
    return EXE(modules, scripts, flags, name=name, exclude_binaries=True, upx=False, **options)


if sys.platform == "win32":
    # A Windows program either always has a console or never has one.
    looks = {"icon": str(icons.for_windows()), "version": str(windows.version_resource())}
    programs = [program(COMMAND, **looks), program(NAME, console=False, **looks)]
elif sys.platform == "darwin":
    entitlements = str(HERE / "entitlements.plist")
    programs = [
        program(
            COMMAND, console=False, codesign_identity=macos.IDENTITY, entitlements_file=entitlements
        )
    ]
else:
    programs = [program(COMMAND)]

bundle = COLLECT(*programs, files, name=COMMAND, upx=False)

# The sandbox's Python goes in afterwards, since PyInstaller would rearrange it.
if sys.platform == "win32":
    sandbox_python.copy_into(FROZEN_APP / "_internal")
elif sys.platform == "darwin":
    BUNDLE(
        bundle,
        name=macos.APP.name,
        icon=str(icons.for_macos()),
        bundle_identifier=macos.IDENTIFIER,
        version=VERSION,
        info_plist={
            "CFBundleVersion": VERSION,
            "NSHighResolutionCapable": True,
            # The oldest that the locked PySide6 runs on.
            "LSMinimumSystemVersion": "14.0",
        },
    )
    macos.adopt(sandbox_python.copy_into(macos.APP / "Contents/Resources"))
