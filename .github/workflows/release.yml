# Builds the release files for a version's tag, and attaches them to a draft release. CONTRIBUTING.md has the rest.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  machine:
    strategy:
      fail-fast: false
      matrix:
        # A Linux binary needs the glibc that it was built on, so these are the oldest runners.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: python packaging/build.py "$GITHUB_REPOSITORY" --only machine
      - name: Install the wheel, and read a page
        run: |
          python -m pip install --no-index --find-links target/dist occamflow
          test "$(occamflow --version)" = "occamflow ${GITHUB_REF_NAME#v}"
          occamflow read golden/pages/fixtures/table-colspan-rowspan.html | grep Ridge
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist

  release:
    needs: machine
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: target/dist
          merge-multiple: true
      - run: python3 packaging/build.py "$GITHUB_REPOSITORY" --only shared
      - run: gh release create "$GITHUB_REF_NAME" target/dist/* --draft --notes "CHANGELOG.md says what has changed."
        env:
          GH_TOKEN: ${{ github.token }}
