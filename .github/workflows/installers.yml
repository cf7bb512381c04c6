name: Installers

on:
  workflow_dispatch:
  push:
    tags: ["v*"]
  pull_request:
    paths: ["packaging/**", "requirements/**", "tests/smoke/**", ".github/workflows/installers.yml"]

permissions:
  contents: read

env:
  DESKTOP_AGENT_RELEASE_ADDRESS: ${{ github.api_url }}/repos/${{ github.repository }}/releases/latest

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    # A build runs only where the C library is no older than the one that it was made on.
    container: python:3.11-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - name: Install what Qt needs
        run: |
          apt-get update
          apt-get install -y --no-install-recommends libegl1 libgl1 libdbus-1-3 libxkbcommon-x11-0 \
            libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libwayland-cursor0
      - run: make installers
      - uses: actions/upload-artifact@v5
        with: {name: linux, path: dist, if-no-files-found: error}

  linux-smoke:
    needs: linux
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with: {name: linux, path: dist}
      - name: Install on Ubuntu
        run: |
          (cd dist && sha256sum --check ./*.sha256)
          sudo apt-get update
          sudo apt-get install -y ./dist/*.deb xvfb xdotool
          make .venv/dev.installed
      - name: Try it with no Docker, under AppArmor's rule
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=1
          export DOCKER_HOST=unix:///nowhere CONTAINER_HOST=unix:///nowhere
          xvfb-run -a .venv/bin/python -m tests.smoke.installed /usr/bin/desktop-agent --sandbox
      - name: Try it in a clean Debian
        run: |
          # A container has no AppArmor profiles of its own.
          sudo apt-get purge -y desktop-agent
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          .venv/bin/python -m tests.smoke.linux
      - uses: actions/upload-artifact@v5
        if: always()
        with: {name: screenshots, path: build/smoke/*.png}

  windows:
    runs-on: windows-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - run: choco install nsis --no-progress -y
      - name: Take the certificate, if there is one
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          if (-not $env:CERTIFICATE) { exit 0 }
          $file = Join-Path $env:RUNNER_TEMP signing.pfx
          [IO.File]::WriteAllBytes($file, [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $taken = Import-PfxCertificate $file Cert:\CurrentUser\My -Password $password
          Remove-Item $file
          "WINDOWS_SIGNING_THUMBPRINT=$($taken.Thumbprint)" >> $env:GITHUB_ENV
      - run: uv run --no-project --python 3.11 packaging/build.py windows windows-all-users
      - run: uv run --no-project --python 3.11 packaging/offline.py windows
      - name: Install, try and uninstall each, with no Docker and the offline bundle beside it
        shell: pwsh
        env:
          DOCKER_HOST: unix:///nowhere
        run: |
          $homes = @{ "windows" = "$env:LOCALAPPDATA\Programs"; "all-users" = $env:ProgramFiles }
          foreach ($kind in $homes.Keys) {
            $app = "$($homes[$kind])\Desktop Agent"
            Start-Process (Get-Item "dist\*-$kind-setup.exe").FullName /S -Wait
            foreach ($program in "desktop-agent.exe", "Desktop Agent.exe") {
              build\environment\Scripts\python -m tests.smoke.installed "$app\$program" --keychain --sandbox
              if ($LASTEXITCODE) { exit 1 }
            }
            Start-Process "$app\Uninstall.exe" /S -Wait
            if (Test-Path $app) { throw "Uninstalling left $app" }
            # The next one then sets its own libraries up.
            Remove-Item -Recurse -Force "$env:LOCALAPPDATA\desktop-agent"
          }
      - uses: actions/upload-artifact@v5
        with: {name: windows, path: dist, if-no-files-found: error}

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
      - name: Make a keychain, with the certificate if there is one
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM: ${{ secrets.APPLE_TEAM }}
          APPLE_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          lock=$(uuidgen)
          security create-keychain -p "$lock" build.keychain
          security set-keychain-settings build.keychain
          security list-keychains -d user -s build.keychain
          security default-keychain -s build.keychain
          security unlock-keychain -p "$lock" build.keychain
          [ -n "$CERTIFICATE" ] || exit 0
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.p12"
          security import "$RUNNER_TEMP/signing.p12" -P "$PASSWORD" -T /usr/bin/codesign
          rm "$RUNNER_TEMP/signing.p12"
          security set-key-partition-list -S apple-tool:,apple: -k "$lock" build.keychain >/dev/null
          echo "MACOS_SIGNING_IDENTITY=Developer ID Application" >>"$GITHUB_ENV"
          [ -n "$APPLE_ID" ] || exit 0
          xcrun notarytool store-credentials notary \
            --apple-id "$APPLE_ID" --team-id "$APPLE_TEAM" --password "$APPLE_PASSWORD"
          echo MACOS_NOTARY_PROFILE=notary >>"$GITHUB_ENV"
      - run: uv run --no-project --python 3.11 packaging/build.py macos
      - run: uv run --no-project --python 3.11 packaging/offline.py macos
      - name: Install and try
        run: |
          app="/Applications/Desktop Agent.app"
          hdiutil attach dist/*.dmg -nobrowse -mountpoint "$RUNNER_TEMP/image"
          ditto "$RUNNER_TEMP/image/Desktop Agent.app" "$app"
          build/environment/bin/python -m tests.smoke.installed "$app/Contents/MacOS/desktop-agent" --keychain --sandbox
          codesign --verify --deep --strict "$app"
      - uses: actions/upload-artifact@v5
        with: {name: macos, path: dist, if-no-files-found: error}
