name: Windows and macOS

on:
  workflow_dispatch:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The whole contract with its isolation, the example, and the tests that Wine also runs.
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-latest, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      # The Windows runner has a Docker, which an analyst has not.
      DOCKER_HOST: unix:///nowhere
      # As in the installed app.
      PYTHONUTF8: 1
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - name: Install
        env:
          # Not in the runner's profile, which is closed to other users.
          UV_PYTHON_INSTALL_DIR: ${{ github.workspace }}/build/python
          UV_LINK_MODE: copy
        run: |
          uv venv --managed-python --python 3.11
          uv pip install --compile-bytecode --require-hashes -r requirements/dev.lock
          uv pip install --no-deps -e .
      - name: Test as a user who is no administrator
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $password = ConvertTo-SecureString "Aa1!$(New-Guid)" -AsPlainText -Force
          New-LocalUser analyst -Password $password | Add-LocalGroupMember Users
          icacls . /grant "analyst:(OI)(CI)F" /Q
          $own = "C:\Users\analyst"
          $variables = @{
            QT_QPA_FONTDIR = "$env:WINDIR\Fonts"
            USERNAME = "analyst"; USERPROFILE = $own; APPDATA = "$own\AppData\Roaming"
            LOCALAPPDATA = "$own\AppData\Local"; UV_CACHE_DIR = "$own\AppData\Local\uv"
            TEMP = "$own\AppData\Local\Temp"; TMP = "$own\AppData\Local\Temp"
          }
          $failed = 0
          foreach ($arguments in "-m desktop_agent demo", "-m pytest @tests/windows/suite.txt") {
            $done = Start-Process .venv\Scripts\python.exe $arguments -Wait -PassThru `
              -Credential ([pscredential]::new("analyst", $password)) -LoadUserProfile `
              -Environment $variables -WorkingDirectory $PWD `
              -RedirectStandardOutput build\out.txt -RedirectStandardError build\errors.txt
            Get-Content build\out.txt, build\errors.txt
            if ($done.ExitCode) { $failed = 1 }
          }
          exit $failed
      - name: Test
        if: runner.os == 'macOS'
        run: |
          .venv/bin/python -m desktop_agent demo
          .venv/bin/python -m pytest @tests/windows/suite.txt
