; Installs for one user, with no administrator, or else for all users. windows.py gives the ${VALUES}.
Unicode true
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh

!define NAME "Desktop Agent"
; The offline bundle, which is installed too if it lies beside the installer.
!define LIBRARIES "desktop-agent-${VERSION}-windows-libraries.zip"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\DesktopAgent"

Name "${NAME}"
OutFile "${OUTPUT}"
!if ${ALL_USERS}
  RequestExecutionLevel admin
  InstallDir "$PROGRAMFILES64\${NAME}"
!else
  RequestExecutionLevel user
  InstallDir "$LOCALAPPDATA\Programs\${NAME}"
  ; Only here: started by the other installer, the app would run as the administrator.
  !define MUI_FINISHPAGE_RUN "$INSTDIR\${NAME}.exe"
!endif
BrandingText "${NAME} ${VERSION}"
VIProductVersion "${VERSION_NUMBERS}"
VIAddVersionKey ProductName "${NAME}"
VIAddVersionKey FileDescription "${NAME} Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "See licences.txt"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Your tasks, presets, schedules and settings are kept."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Whose Start menu it is, and which part of the registry SHCTX stands for.
!macro ChooseUsers
  SetRegView 64
  !if ${ALL_USERS}
    SetShellVarContext all
  !endif
!macroend

; Windows does not delete a program that is running.
!macro DeleteProgram FILE
  ${Do}
    Delete "$INSTDIR\${FILE}"
    ${IfNot} ${FileExists} "$INSTDIR\${FILE}"
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${NAME} is running. Close it, then choose Retry." \
      /SD IDCANCEL IDRETRY +2
    Abort
  ${Loop}
!macroend

; By name, so that nothing else in the folder goes with it, such as the administrator's policy.
!macro DeleteApp
  !insertmacro DeleteProgram "${NAME}.exe"
  !insertmacro DeleteProgram "desktop-agent.exe"
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\licences.txt"
  Delete "$INSTDIR\libraries.zip"
!macroend

Section Install
  !insertmacro ChooseUsers
  !insertmacro DeleteApp
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}\*"
  File "${LICENCES}"
  ${If} ${FileExists} "$EXEDIR\${LIBRARIES}"
    CopyFiles /SILENT "$EXEDIR\${LIBRARIES}" "$INSTDIR\libraries.zip"
  ${EndIf}
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "$INSTDIR\${NAME}.exe"

  WriteRegStr SHCTX "${LISTING}" DisplayName "${NAME}"
  WriteRegStr SHCTX "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr SHCTX "${LISTING}" DisplayIcon "$INSTDIR\${NAME}.exe"
  WriteRegStr SHCTX "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr SHCTX "${LISTING}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr SHCTX "${LISTING}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD SHCTX "${LISTING}" NoModify 1
  WriteRegDWORD SHCTX "${LISTING}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro ChooseUsers
  !insertmacro DeleteApp
  Delete "$SMPROGRAMS\${NAME}.lnk"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey SHCTX "${LISTING}"
SectionEnd
