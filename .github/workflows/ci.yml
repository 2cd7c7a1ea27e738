name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  OPENBLAS_NUM_THREADS: "1"

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with: {python-version: "3.14", activate-environment: true}
      - run: uv pip install --editable ".[gui,lint,docs]"
      - run: scripts/lint

  test:
    name: ${{ matrix.os }}, ${{ matrix.qt }}, ${{ matrix.resolution }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        qt: [PySide6, PyQt6]
        resolution: [highest]
        include:
          - {os: ubuntu-latest, qt: PySide6, resolution: lowest-direct}
    env:
      EXTRAS: ${{ matrix.qt == 'PySide6' && 'gui' || 'plugin' }},test
      RESOLUTION: ${{ matrix.resolution }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.14"
          activate-environment: true
      # Xvfb and Qt's libraries on Linux, and software OpenGL on Windows.
      - uses: pyvista/setup-headless-display-action@v4
        with: {qt: true}
      - run: uv pip install --resolution "$RESOLUTION" --editable ".[$EXTRAS]"
      - if: matrix.qt == 'PyQt6'
        run: uv pip install PyQt6
      - run: python -m pytest --numprocesses=2 --dist=loadgroup
      - if: matrix.qt == 'PySide6' && matrix.resolution == 'highest'
        run: python scripts/check_install.py
