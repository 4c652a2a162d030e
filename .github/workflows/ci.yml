name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      - name: Install the programs that the tests start (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb caddy tinyproxy-bin p7zip-full
          # Chromium's sandbox needs these, and Ubuntu grants them only to installed apps.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Ubuntu's package is too old. The Go action has put Go's programs on the PATH.
      - name: Build the NATS server
        run: go install github.com/nats-io/nats-server/v2@v2.10.27
      - name: Install the programs that the tests start (macOS)
        if: runner.os == 'macOS'
        run: brew install caddy
      - name: Install the programs that the tests start (Windows)
        if: runner.os == 'Windows'
        run: go install github.com/caddyserver/caddy/v2/cmd/caddy@latest

      - run: .ci/run

      - name: Package, and sign where the secrets are set
        env:
          PACKAGE_HOMEPAGE: ${{ github.server_url }}/${{ github.repository }}
          CSC_LINK: ${{ secrets.MAC_CERTIFICATE }}
          CSC_KEY_PASSWORD: ${{ secrets.MAC_CERTIFICATE_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_APP_SPECIFIC_PASSWORD: ${{ secrets.APPLE_APP_SPECIFIC_PASSWORD }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          AZURE_TENANT_ID: ${{ secrets.AZURE_TENANT_ID }}
          AZURE_CLIENT_ID: ${{ secrets.AZURE_CLIENT_ID }}
          AZURE_CLIENT_SECRET: ${{ secrets.AZURE_CLIENT_SECRET }}
          AZURE_SIGNING_ENDPOINT: ${{ secrets.AZURE_SIGNING_ENDPOINT }}
          AZURE_SIGNING_ACCOUNT: ${{ secrets.AZURE_SIGNING_ACCOUNT }}
          AZURE_SIGNING_PROFILE: ${{ secrets.AZURE_SIGNING_PROFILE }}
          WINDOWS_PUBLISHER: ${{ secrets.WINDOWS_PUBLISHER }}
        run: |
          # A secret that is not set arrives empty, which the builder would read as a path.
          [ "$RUNNER_OS" = macOS ] && [ -n "$CSC_LINK" ] || unset CSC_LINK CSC_KEY_PASSWORD
          npm run package

      - uses: actions/upload-artifact@v4
        with:
          name: intray-${{ runner.os }}
          if-no-files-found: error
          path: |
            dist/intray-*
            dist/latest*.yml
